// Erases the text of deleted messages. The events keep their rows, so that sequences have no gaps.

import type { IHubErasureReason, IHubEvent } from '../../contracts/index.ts';
import type { SessionLog } from './session-log.ts';

const TOMBSTONE = JSON.stringify({ content: '[Message deleted]' });

const AGENT_TYPES = ['agent_response', 'agent_progress', 'tool_call', 'tool_result'] as const;

/** Erases a message, the agent events of its request, and every later agent event, since those may repeat its text. */
export async function eraseMessage({ db, session }: SessionLog, target: IHubEvent, deleted_at: string): Promise<void> {
  const eraseEvents = (deleted_reason: IHubErasureReason) =>
    db
      .updateTable('events')
      .set({ payload: TOMBSTONE, runtime_provenance: null, deleted_at, deleted_reason })
      .where('session_id', '=', session.id)
      .where('deleted_at', 'is', null);
  const eraseAgentEvents = (reason: IHubErasureReason) =>
    eraseEvents(reason).where('type', 'in', AGENT_TYPES).where('runtime_provenance', 'is not', null);
  await eraseEvents('author').where('id', '=', target.id).execute();
  const requestId = target.type === 'agent_response' ? target.reply_to_event_id : target.id;
  await eraseAgentEvents('request').where('reply_to_event_id', '=', requestId).execute();
  // An `owner_only` message is never given to an agent, so no agent can have repeated it.
  if (target.visibility === 'session')
    await eraseAgentEvents('summary_invalidated').where('sequence', '>', target.sequence).execute();
  const erased = db
    .selectFrom('events')
    .select('id')
    .where((eb) => eb.and({ session_id: session.id, deleted_at }));
  await db
    .updateTable('receipts')
    .set({ digest: null })
    .where('session_id', '=', session.id)
    .where('event_id', 'in', erased)
    .execute();
}

/** The IDs of the first `limit` events that the deletion at `deleted_at` erased. */
export async function listErasedIds({ db, session }: SessionLog, deleted_at: string, limit: number): Promise<string[]> {
  const rows = await db
    .selectFrom('events')
    .select('id')
    .where((eb) => eb.and({ session_id: session.id, deleted_at }))
    .orderBy('sequence')
    .limit(limit)
    .execute();
  return rows.map(({ id }) => id);
}
