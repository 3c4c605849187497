import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IJournalEvent } from '../../../contracts/events/events.ts';
import { findThread } from '../../../core/store.ts';
import { collect } from './collection.ts';
import { failByRuntime } from './outcomes.ts';
import { isStill, pendingOfAgent, pendingOfTask, review } from './readiness.ts';
import { currentRequestOf, REQUESTS } from './rows.ts';

const REOPENINGS = ['thread-resume', 'thread-recover'];
/** The actions after which a blocked turn is worth another try. */
const REMEDIES = [...REOPENINGS, 'skills-reload', 'plugins-reload'];

function findAcknowledged(events: readonly IJournalEvent[], threadId: string, kinds: string[]): string | null {
  const found = events.find(
    (event) =>
      event.type === 'action-updated' &&
      event.threadId === threadId &&
      event.receipt.delivery === 'acknowledged' &&
      kinds.includes(event.receipt.commandKind),
  );
  return found?.type === 'action-updated' ? found.actionId : null;
}

/** Updates an agent's task requests after its thread has changed. */
export function followThread(db: IDatabase, agentId: string, events: readonly IJournalEvent[] = []): void {
  const current = currentRequestOf(db, agentId);
  const isReleased = current && collect(db, current, findAcknowledged(events, agentId, REOPENINGS));
  const pending = pendingOfAgent(db, agentId);
  const thread = pending.length > 0 ? findThread(db, agentId) : undefined;
  if (thread?.state === 'failed') {
    const why = `${thread.name} never started. ${thread.failure?.message}`;
    for (const id of pending) failByRuntime(db, REQUESTS.get(db, id), 'not-delivered', why);
  } else review(db, pending, findAcknowledged(events, agentId, REMEDIES) !== null);
  if (current && (isReleased || isStill(db, agentId))) review(db, pendingOfTask(db, current.taskId));
}

/**
 * Updates all task requests after a restart. Those that were under way become uncertain, and those that were ready
 * become blocked.
 */
export function followAllThreads(db: IDatabase): void {
  const agents = db.all<{ assignee: string }>(
    `SELECT assignee FROM hq_request INDEXED BY hq_request_current WHERE current_action IS NOT NULL
     UNION SELECT assignee FROM hq_request INDEXED BY hq_request_pending WHERE pending_action IS NOT NULL`,
  );
  for (const { assignee } of agents) followThread(db, assignee);
}
