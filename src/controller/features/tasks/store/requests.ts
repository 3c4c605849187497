import { isDeepStrictEqual } from 'node:util';
import type { ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import { isRequestFinished } from '../../../contracts/tasks/request-state.ts';
import type { IRequestState } from '../../../contracts/tasks/values.ts';
import type { IEffect } from '../../../core/store.ts';
import { type IAccess, requireAgent } from './access.ts';
import { followThread } from './gate.ts';
import { notify, storeMessage } from './messages.ts';
import { cancel, finish } from './outcomes.ts';
import { assign } from './publishing.ts';
import { reserveTurn, saveRequest } from './readiness.ts';
import { collision, forbidden } from './refusals.ts';
import { type IRequestRecord, REQUESTS } from './rows.ts';

function requireIn(
  { db, task }: IAccess,
  { requestId }: { requestId: string },
  states: readonly IRequestState[] | 'unfinished',
  verb: string,
): IRequestRecord {
  const request = REQUESTS.require(db, task.id, requestId);
  if (states === 'unfinished' ? !isRequestFinished(request) : states.includes(request.state)) return request;
  throw collision(`Request ${requestId} is ${request.state}, so it cannot be ${verb}.`);
}

/**
 * Requires that an agent changes only a task request that it made, and only from within the work in which it made it.
 */
function checkRequester({ actor, member, invocation }: IAccess, request: IRequestRecord): void {
  const isOwn = isDeepStrictEqual(request.requester, actor) && request.parentRequestId === (invocation?.id ?? null);
  if (member && !isOwn) throw forbidden(`Request ${request.id} was not made for the work that you are doing.`);
}

/** Reviews the task requests that may be unblocked now that this one has ended. */
function afterEnd({ db }: IAccess, { id, assigneeAgentId }: IRequestRecord): IRequestRecord {
  if (assigneeAgentId) followThread(db, assigneeAgentId);
  return REQUESTS.get(db, id);
}

export function claimRequest(access: IAccess, command: ICollaborationCommand<'request-claim'>): IRequestRecord {
  const { agentId } = requireAgent(access);
  return assign(access, requireIn(access, command, ['open'], 'claimed'), agentId);
}

export function authorizeTurn(access: IAccess, command: ICollaborationCommand<'request-dispatch'>): IRequestRecord {
  const request = requireIn(access, command, ['pending', 'paused', 'interrupted'], 'dispatched');
  return saveRequest(access.db, reserveTurn(request, { isAuthorized: true }));
}

export function giveInput(access: IAccess, command: ICollaborationCommand<'request-input'>): IRequestRecord {
  const { db, task, actor: author, member } = access;
  const request = requireIn(
    access,
    command,
    member ? ['needs-input'] : ['needs-input', 'paused', 'interrupted'],
    'given input',
  );
  checkRequester(access, request);
  if (member && request.requiredAuthority !== 'requester')
    throw forbidden('Only the operator can answer that question.');
  const { id, text: body } = command;
  const link = { streamId: request.streamId, replyToMessageId: request.id };
  storeMessage(db, task, {
    id,
    ...link,
    messageKind: 'reply',
    author,
    summary: `Input for request ${request.id}`,
    body,
  });
  notify(db, task.id, id, request.assigneeAgentId ?? '');
  request.internal.inputMessageId = id;
  return saveRequest(db, reserveTurn(request, { isAuthorized: !member }));
}

export function resolveRequest(access: IAccess, command: ICollaborationCommand<'request-resolve'>): IRequestRecord {
  const request = requireIn(access, command, 'unfinished', 'resolved');
  if (request.state === 'running')
    throw collision(`Request ${request.id} has a turn running. Wait for it, or cancel it.`);
  const reply = { author: access.actor, body: command.summary };
  finish(access.db, request, command.outcome === 'failed' ? ['failed', 'host-resolved'] : ['completed'], reply);
  return afterEnd(access, request);
}

export function cancelRequest(
  access: IAccess,
  command: ICollaborationCommand<'request-cancel'>,
  effects: IEffect[],
): IRequestRecord {
  const request = requireIn(access, command, 'unfinished', 'canceled');
  checkRequester(access, request);
  effects.push(...cancel(access.db, request, access.actor, 'The request was canceled.'));
  return afterEnd(access, request);
}
