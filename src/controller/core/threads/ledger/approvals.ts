import { HqError } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IApproval } from '../../../contracts/threads/approvals.ts';
import { appendEvent, journalHead } from '../../events/journal.ts';
import { allRecords, getRecord } from '../../store/records.ts';

/** An approval as it is stored: what was asked and what was answered stay out of the database. */
export type IApprovalRecord = Omit<IApproval, 'presentation'>;

export function requireApproval(db: IDatabase, id: string): IApprovalRecord {
  const approval = getRecord<IApprovalRecord>(db, 'SELECT record FROM hq_approval WHERE id = ?', id);
  if (!approval) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no approval ${id} in this state root.`);
  return approval;
}

export function pendingApprovals(db: IDatabase, threadId: string): IApprovalRecord[] {
  return allRecords(db, "SELECT record FROM hq_approval WHERE thread_id = ? AND state = 'pending'", threadId);
}

export function saveApproval(db: IDatabase, approval: Omit<IApprovalRecord, 'sequence' | 'updatedAt'>): void {
  const { id, threadId, actionId, kind, state, rule } = approval;
  db.run(
    'INSERT INTO hq_approval (id, thread_id, record) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record',
    id,
    threadId,
    JSON.stringify({ ...approval, sequence: journalHead(db) + 1, updatedAt: Date.now() }),
  );
  const event = { threadId, actionId, approvalId: id, kind };
  appendEvent(
    db,
    state === 'answered'
      ? { type: 'approval-answered', ...event, rule }
      : { type: state === 'pending' ? 'approval-requested' : 'approval-expired', ...event },
  );
}

export function expireApproval(db: IDatabase, approval: IApprovalRecord): void {
  if (approval.state !== 'expired') saveApproval(db, { ...approval, state: 'expired' });
}

/** Marks an approval as expired when its reply has failed or become uncertain. */
export function expireAnsweredBy(db: IDatabase, replyActionId: string): void {
  const approval = getRecord<IApprovalRecord>(
    db,
    'SELECT record FROM hq_approval WHERE reply_action_id = ?',
    replyActionId,
  );
  if (approval) expireApproval(db, approval);
}
