// The ways in which an agent request ends: with a response, a pause, or a failure that the hub declares.

import type { IHubEvent } from '../../contracts/index.ts';
import {
  canWrite,
  type INewEvent,
  type IRequestRow,
  type IWrite,
  SessionLog,
  selectReaders,
  selectSessions,
} from '../../core/index.ts';

export const UNFINISHED = ['open', 'claimed'] as const;

/** Records a request's final state and event, and notifies its runtime. */
export async function finishRequest(
  log: SessionLog,
  request: IRequestRow,
  state: IRequestRow['state'],
  event: IHubEvent,
): Promise<IHubEvent> {
  await log.db
    .updateTable('agent_requests')
    .set({ state, final_event_id: event.id, lease_expires_at: null })
    .where('event_id', '=', request.event_id)
    .execute();
  log.write.notices.add(`runtime ${request.runtime_id}`);
  return event;
}

/**
 * Ends an agent request with an event that the hub writes. The event is attributed to the request's author, and names
 * no agent or model.
 */
async function endByHub(
  log: SessionLog,
  request: IRequestRow,
  state: IRequestRow['state'],
  event: INewEvent,
): Promise<IHubEvent> {
  const { id: replyTo, actor_user_id: user_id, actor_display_name: display_name } = await log.event(request.event_id);
  return finishRequest(log, request, state, log.appendControl({ user_id, display_name }, { ...event, replyTo }));
}

export function pauseRequest(log: SessionLog, request: IRequestRow): Promise<IHubEvent> {
  return endByHub(log, request, 'paused', {
    type: 'agent_progress',
    payload: { phase: 'lifecycle', status: 'paused' },
  });
}

export function failRequest(
  log: SessionLog,
  request: IRequestRow,
  code: 'context_changed' | 'attempts_exhausted',
): Promise<IHubEvent> {
  return endByHub(log, request, 'failed', {
    type: 'agent_response',
    payload: { content: '', status: 'failed', error: { code } },
  });
}

/** Fails a session's unfinished requests as `context_changed`, oldest first, after a message has been deleted. */
export async function failUnfinishedRequests(log: SessionLog): Promise<void> {
  const requests = await log.db
    .selectFrom('agent_requests')
    .selectAll()
    .where('state', 'in', UNFINISHED)
    .where('session_id', '=', log.session.id)
    .orderBy('sequence')
    .execute();
  for (const request of requests) await failRequest(log, request, 'context_changed');
}

/**
 * Pauses each unfinished agent request whose author can no longer write to its hub session, or whose runtime is no
 * longer registered. Restoring access does not resume the request.
 */
export async function pauseUnauthorizedRequests(write: IWrite): Promise<void> {
  const { db } = write;
  const requests = await db
    .selectFrom('agent_requests as requests')
    .innerJoin(selectSessions(db).as('session'), 'session.id', 'requests.session_id')
    .leftJoin('runtimes', 'runtimes.id', 'runtime_id')
    .leftJoin(selectReaders(db).as('readers'), (join) =>
      join.onRef('readers.session_id', '=', 'requests.session_id').onRef('readers.user_id', '=', 'requests.user_id'),
    )
    .selectAll('requests')
    .select(['role', 'mode', 'session.state as session_state', 'creator_user_id', 'runtimes.id as found_runtime'])
    .where('requests.state', 'in', UNFINISHED)
    .orderBy('sequence')
    .execute();
  for (const { role, mode, session_state: state, creator_user_id, found_runtime, ...request } of requests) {
    if (found_runtime && role && canWrite({ mode, state, creator_user_id }, { user_id: request.user_id, role }))
      continue;
    const session = await selectSessions(db).where('id', '=', request.session_id).executeTakeFirstOrThrow();
    const log = new SessionLog(write, session);
    await pauseRequest(log, request);
    await log.flush();
  }
}
