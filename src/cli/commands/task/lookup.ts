import { type HqClient, type ITaskOwner, isUuid, type Task } from '../../../controller/client/index.ts';
import type { IRequestSummary } from '../../../controller/contracts/tasks/records.ts';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IInvocation } from '../../framework/index.ts';
import { withClient } from '../common/index.ts';

async function findByStart<Row extends { id: string }>(
  noun: string,
  rows: AsyncIterable<Row>,
  given: string,
): Promise<Row> {
  const start = given.trim().toLowerCase();
  if (start === '') throw invalidRequest(`The ${noun}'s ID is empty.`);
  let found: Row | undefined;
  for await (const row of rows) {
    if (!row.id.startsWith(start)) continue;
    if (found) throw invalidRequest(`More than one ${noun} starts with "${start}". Give more of its ID.`);
    found = row;
  }
  if (found) return found;
  throw new HqError(
    'JG_AGENT_HQ_NOT_FOUND',
    `No ${noun} starts with "${start}". See "task ${noun === 'task' ? 'list' : 'show'}".`,
  );
}

export function findRequest(task: Task, given: string): Promise<IRequestSummary> {
  return findByStart('request', task.requests(), given);
}

/** The flags and arguments that every task command takes, except `task run` and `task list`. */
export interface ITaskValues {
  task: string | undefined;
  operator: string | undefined;
}

async function findTaskId(hq: HqClient, given: string | undefined, owner: ITaskOwner): Promise<string> {
  if (given !== undefined) return isUuid(given) ? given : (await findByStart('task', hq.tasks.list(owner), given)).id;
  const { value: latest } = await hq.tasks.list(owner).next();
  if (latest) return latest.id;
  throw new HqError('JG_AGENT_HQ_NOT_FOUND', 'There is no task yet. "task run" starts one.');
}

/** Runs a command's work on the task that `TASK` names, or on the latest. */
export function withTask<Value>(
  invocation: IInvocation<ITaskValues>,
  work: (task: Task, hq: HqClient) => Promise<Value>,
): Promise<Value> {
  const owner = { operatorRef: invocation.values.operator };
  return withClient(invocation, async (hq) =>
    work(await hq.tasks.get(await findTaskId(hq, invocation.values.task, owner), owner), hq),
  );
}
