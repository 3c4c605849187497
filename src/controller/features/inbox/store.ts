// Stores which threads' last turns failed and which items were dismissed, and reads the threads' share of the inbox.

import { derivedUuid } from '../../../shared/node/hash.ts';
import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IJournalEvent } from '../../contracts/events/events.ts';
import type { IInboxItem, IInboxSubject, IInboxWork } from '../../contracts/inbox/inbox.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { isReceiptFinal, needsReview, startsTurn } from '../../contracts/threads/receipt-state.ts';
import type { IReceiptSummary } from '../../contracts/threads/receipts.ts';
import {
  appendEvent,
  findReceipt,
  findThread,
  type IFeatureStore,
  type IInboxPart,
  IS_VISIBLE,
  type IThreadRecord,
  isHidden,
  journalled,
  listHeldUpReceipts,
  threadsIn,
} from '../../core/store.ts';

export const INBOX_TABLES: readonly string[] = [
  'CREATE TABLE hq_failed_turn (thread_id TEXT PRIMARY KEY, action_id TEXT NOT NULL, failed_at INTEGER NOT NULL) STRICT',
  'CREATE TABLE hq_dismissal (id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID',
];

function threadChanged(db: IDatabase, threadId: string, events: readonly IJournalEvent[]): void {
  for (const event of events) {
    if (event.type !== 'action-updated' || event.threadId !== threadId || !startsTurn(event.receipt.commandKind))
      continue;
    const { id, delivery, completion, updatedAt } = event.receipt;
    if (isReceiptFinal(event.receipt) && (delivery === 'failed' || completion === 'failed'))
      db.run('INSERT OR REPLACE INTO hq_failed_turn VALUES (?, ?, ?)', threadId, id, updatedAt);
    else if (delivery === 'submitted') db.run('DELETE FROM hq_failed_turn WHERE thread_id = ?', threadId);
  }
}

function subjectOf({ id, name }: IThreadRecord): IInboxSubject {
  return { type: 'thread', id, name };
}

function itemOf(thread: IThreadRecord, receipt: IReceiptSummary): IInboxItem {
  const { id, isPaused, failure, updatedAt: since } = receipt;
  const detail = failure?.message.replace('show THREAD', `show ${thread.name}`) ?? null;
  const common = { id, since, subject: subjectOf(thread), threadId: thread.id, detail };
  const nextCommand = `jg-agent-hq ${isPaused ? 'queue-resume' : 'show'} ${thread.name}`;
  if (isPaused) return { ...common, kind: 'paused', summary: 'Its queue is paused', nextCommand };
  if (!isReceiptFinal(receipt))
    return { ...common, kind: 'uncertain', summary: 'Its work was cut off, with an uncertain outcome', nextCommand };
  const isQuota = failure?.code === 'JG_AGENT_HQ_QUOTA_EXHAUSTED';
  return { ...common, kind: 'failed', summary: isQuota ? 'Its quota is used up' : 'Its last turn failed', nextCommand };
}

function readThreadInbox(db: IDatabase): IInboxPart {
  const failed = db.all<{ id: string }>(
    `SELECT action_id AS id FROM hq_failed_turn WHERE ${IS_VISIBLE} ORDER BY failed_at DESC LIMIT ?`,
    LIMITS.inboxItems,
  );
  const visible = (thread: IThreadRecord): boolean => !isHidden(db, thread.id);
  // A thread has one item for its paused queue, and one for the gravest of its other troubles.
  const items = new Map<string, IInboxItem>();
  for (const thread of threadsIn(db, ['uncertain']).filter(visible))
    items.set(thread.id, {
      id: derivedUuid(thread.id, `uncertain ${thread.lastTurnId} ${thread.restoredAsOf}`),
      kind: 'uncertain',
      subject: subjectOf(thread),
      threadId: thread.id,
      summary: 'Its agent may still be at work',
      detail: thread.failure?.message ?? null,
      nextCommand: `jg-agent-hq recover ${thread.name}`,
      since: thread.updatedAt,
    });
  for (const receipt of [
    ...listHeldUpReceipts(db, LIMITS.inboxItems),
    ...failed.flatMap(({ id }) => findReceipt(db, id) ?? []),
  ]) {
    const thread = findThread(db, receipt.threadId ?? '');
    if (!thread || thread.isArchived || thread.handedOffToThreadId || thread.state === 'failed') continue;
    const key = receipt.isPaused ? `${thread.id} paused` : thread.id;
    if (!items.has(key) && (receipt.isPaused || isReceiptFinal(receipt) || needsReview(receipt, thread)))
      items.set(key, itemOf(thread, receipt));
  }
  const working = threadsIn(db, ['running', 'waiting'])
    .filter(visible)
    .map((thread): IInboxWork => {
      const { id = thread.id, createdAt = thread.createdAt } = findReceipt(db, thread.activeActionId ?? '') ?? {};
      return { id, subject: subjectOf(thread), since: createdAt };
    });
  return { waiting: [...items.values()], working };
}

function nameThreads(db: IDatabase, ids: string[]): Record<string, string> {
  return Object.fromEntries(ids.map((id) => [id, findThread(db, id)?.name ?? id]));
}

function findDismissed(db: IDatabase, ids: string[]): string[] {
  const sql = 'SELECT id FROM hq_dismissal WHERE id IN (SELECT value FROM json_each(?))';
  return db.all<{ id: string }>(sql, JSON.stringify(ids)).map(({ id }) => id);
}

function dismiss(db: IDatabase, ids: string[]): void {
  for (const id of ids) {
    db.run('INSERT OR IGNORE INTO hq_dismissal VALUES (?)', id);
    db.run('DELETE FROM hq_failed_turn WHERE action_id = ?', id);
  }
  appendEvent(db, { type: 'inbox-dismissed', threadId: null });
}

export const INBOX_STORE = {
  operations: { readThreadInbox, nameThreads, findDismissed, dismiss: journalled(dismiss) },
  gate: { threadChanged },
} satisfies IFeatureStore;
