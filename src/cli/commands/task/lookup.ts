import { isUuid } from '../../../controller/client/sdk/channel.ts';
import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { Task } from '../../../controller/client/sdk/task.ts';
import type { IRequestSummary } from '../../../controller/contracts/tasks/records.ts';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { withClient } from '../common/client.ts';

/** How much of an ID is shown. Any start of one that is not ambiguous is taken. */
export function shortId(id: string): string {
  return id.slice(0, 8);
}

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

/** Runs a command's work on the task that its first argument names, or on the latest. */
export function withTask<Value>(
  invocation: Invocation,
  work: (task: Task, hq: HqClient) => Promise<Value>,
): Promise<Value> {
  const [given] = invocation.positionals;
  const owner = { operatorRef: invocation.text('operator') };
  return withClient(invocation, async (hq): Promise<Value> => {
    const tasks = hq.tasks.list(owner);
    const id =
      given === undefined
        ? (await tasks.next()).value?.id
        : isUuid(given)
          ? given
          : (await findByStart('task', tasks, given)).id;
    if (id === undefined) throw new HqError('JG_AGENT_HQ_NOT_FOUND', 'There is no task yet. "task run" starts one.');
    return work(await hq.tasks.get(id, owner), hq);
  });
}
