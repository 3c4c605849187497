// Says how a task and its requests stand, in the words that a person would use.

import type { IInbox } from '../../contracts/inbox/inbox.ts';
import { awaitsReply } from '../../contracts/inbox/item-state.ts';
import type { IRequestSummary, ITaskSummary } from '../../contracts/tasks/records.ts';
import { isRequestFinished, needOfRequest } from '../../contracts/tasks/request-state.ts';

const MAX_ROWS = 512;

export async function firstRows<Row>(rows: AsyncIterable<Row>, count: number = MAX_ROWS): Promise<Row[]> {
  const found: Row[] = [];
  for await (const row of rows) if (found.push(row) >= count) break;
  return found;
}

export function standingOfRequest(request: IRequestSummary, { data }: IInbox): string {
  const isAsking =
    request.state === 'running' && data.some((item) => awaitsReply(item) && item.threadId === request.assigneeAgentId);
  return isAsking ? 'waiting' : needOfRequest(request) === 'turns' ? 'out-of-turns' : request.state;
}

/** `requests` are the task's, newest first. */
export function standingOfTask(
  { state }: Pick<ITaskSummary, 'state'>,
  requests: readonly IRequestSummary[],
  inbox: IInbox,
): string {
  if (state !== 'active') return state;
  const unfinished = requests.filter((request) => !isRequestFinished(request));
  const needy =
    unfinished.find((request) => needOfRequest(request) === 'answer') ??
    unfinished.find((request) => standingOfRequest(request, inbox) === 'waiting') ??
    unfinished.find(needOfRequest);
  if (needy) return standingOfRequest(needy, inbox).replace('pending', 'paused');
  return unfinished.length > 0
    ? 'running'
    : (requests.find(({ requester }) => requester.kind === 'host')?.state ?? 'idle');
}
