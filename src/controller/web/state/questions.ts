import type { IRequestSummary } from '../../contracts/tasks/records.ts';
import { connection } from './connection.ts';
import { useControllerQuery } from './queries.ts';

const MAX_TASKS = 32;

export interface ITaskQuestion {
  taskId: string;
  title: string;
  request: IRequestSummary;
}

async function readQuestions(): Promise<ITaskQuestion[]> {
  const found: ITaskQuestion[] = [];
  let count = 0;
  for await (const { id: taskId, title, state } of connection.hq.tasks.list()) {
    if (++count > MAX_TASKS) break;
    if (state === 'stopped') continue;
    const { data } = await (await connection.hq.tasks.get(taskId)).read('requests-list', { state: 'needs-input' });
    for (const request of data)
      if (request.requiredAuthority === 'operator' || request.parentRequestId === null)
        found.push({ taskId, title, request });
  }
  return found;
}

/** Lists the task requests, in the latest tasks, that wait for an answer which only a person can give. */
export function useTaskQuestions(): ITaskQuestion[] {
  return useControllerQuery('questions', readQuestions, 'tasks').value ?? [];
}
