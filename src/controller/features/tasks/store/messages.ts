import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { COLLABORATION_LIMITS } from '../../../contracts/limits.ts';
import type { IPage } from '../../../contracts/primitives.ts';
import type { ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import type { IMessage, IMessageHit, INotification, ITask } from '../../../contracts/tasks/records.ts';
import { appendEvent } from '../../../core/store.ts';
import type { IAccess } from './access.ts';
import { boundedPage } from './pages.ts';
import { excerptAround } from './reports.ts';
import { FANOUTS, MEMBERS, MESSAGES, NOTIFICATIONS, REPORTS, STREAMS, SUBSCRIPTIONS } from './rows.ts';
import { messageSummary } from './views.ts';
import { scopeWord, toWords } from './words.ts';

export type IDraft = Pick<IMessage, 'id' | 'streamId' | 'messageKind' | 'author' | 'summary' | 'body'> &
  Partial<Pick<IMessage, 'references' | 'replyToMessageId' | 'reportId'>>;

export function notify(db: IDatabase, taskId: string, messageId: string, agentId: string): void {
  if (NOTIFICATIONS.find(db, agentId, messageId)) return;
  NOTIFICATIONS.save(db, { taskId, messageId, agentId, nativeActionId: null, deliveredAt: null, acknowledgedAt: null });
}

/** Stores a message and indexes it, with its report if it has one. Its subscribers are told afterwards, in batches. */
export function storeMessage(db: IDatabase, task: ITask, draft: IDraft, report: string = ''): IMessage {
  const { id: messageId, streamId, author, summary, body } = draft;
  const taskId = task.id;
  const sequence = MESSAGES.lastPosition(db) + 1;
  const defaults = { references: [], replyToMessageId: null, reportId: null };
  const message = MESSAGES.save(db, { ...defaults, ...draft, taskId, sequence, createdAt: Date.now() });
  db.run(
    'INSERT INTO hq_message_words (rowid, scope, summary, body, report) VALUES (?, ?, ?, ?, ?)',
    sequence,
    `${scopeWord('task', taskId)} ${scopeWord('stream', streamId)}`,
    ...[summary, body, report].map(toWords),
  );
  if (db.get('SELECT 1 FROM hq_subscription WHERE stream_id = ? AND is_subscribed = 1', streamId)) {
    const exceptAgentId = author.kind === 'agent' ? author.agentId : null;
    FANOUTS.save(db, { taskId, messageId, streamId, exceptAgentId, after: 0, until: SUBSCRIPTIONS.lastPosition(db) });
  }
  appendEvent(db, { type: 'message-published', threadId: null, taskId, streamId, messageId }, task.workspaceRoot);
  return message;
}

/** Notifies one batch of the oldest message's subscribers, and says whether any message has more. */
export function fanOut(db: IDatabase): boolean {
  const [fanout] = FANOUTS.where(db, 'position = (SELECT min(position) FROM hq_fanout)');
  if (!fanout) return false;
  const { taskId, messageId, streamId, exceptAgentId, after, until } = fanout;
  const batch = db.all<{ position: number; agentId: string }>(
    `SELECT position, agent_id AS agentId FROM hq_subscription
     WHERE stream_id = ? AND is_subscribed = 1 AND position > ? AND position <= ? ORDER BY position LIMIT ?`,
    ...[streamId, after, until, COLLABORATION_LIMITS.fanoutBatch],
  );
  for (const { agentId } of batch) {
    if (agentId !== exceptAgentId && MEMBERS.get(db, taskId, agentId).state !== 'revoked')
      notify(db, taskId, messageId, agentId);
  }
  if (batch.length < COLLABORATION_LIMITS.fanoutBatch) FANOUTS.remove(db, fanout);
  else FANOUTS.save(db, { ...fanout, after: batch.at(-1)?.position ?? until });
  return FANOUTS.lastPosition(db) > 0;
}

export function acknowledge(db: IDatabase, taskId: string, agentId: string, messageId: string): INotification {
  const notification = NOTIFICATIONS.require(db, taskId, agentId, messageId);
  return NOTIFICATIONS.save(db, { ...notification, acknowledgedAt: notification.acknowledgedAt ?? Date.now() });
}

export function searchMessages(access: IAccess, command: ICollaborationCommand<'messages-search'>): IPage<IMessageHit> {
  const { db, task } = access;
  const { text, streamId } = command;
  const scope = streamId ? scopeWord('stream', STREAMS.require(db, task.id, streamId).id) : scopeWord('task', task.id);
  // No token holds a quote, so nothing in the text can end the phrase.
  const phrase = `"${toWords(text)}"`;
  const words = 'hq_message_words WHERE hq_message_words MATCH ?';
  const fetch = (before: number, count: number): { position: number }[] =>
    db.all(
      `SELECT rowid AS position FROM ${words} AND rowid < CAST(? AS INTEGER) ORDER BY rowid DESC LIMIT ?`,
      ...[`scope : ${scope} AND {summary body report} : ${phrase}`, before, count],
    );
  return boundedPage(access, command, fetch, ({ position }): IMessageHit => {
    const message = messageSummary(MESSAGES.where(db, 'position = ?', position)[0] as IMessage);
    const { reportId } = message;
    const sql = `SELECT 1 FROM ${words} AND rowid = CAST(? AS INTEGER)`;
    if (!reportId || !db.get(sql, `report : ${phrase}`, position)) return message;
    const { sha256 } = REPORTS.get(db, reportId);
    return { ...message, reportMatch: { reportId, sha256, excerpt: excerptAround(db, reportId, text.trim()) } };
  });
}
