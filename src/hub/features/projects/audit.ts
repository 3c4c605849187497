// The audit log, which records every change to a project's membership.

import type { IHubAuditEntry, IHubRole } from '../../contracts/index.ts';
import { DELETED_USER, type IAnswer, type ICall, type IDb, requireProject, timestamp } from '../../core/index.ts';

const AUDIT_ROWS = 200;

/** Adds an entry. `subject_id` is the member or the invitation that the action was about. */
export async function audit(
  db: IDb,
  project_id: string,
  actor_user_id: string,
  action: IHubAuditEntry['action'],
  subject_id: string,
  role: IHubRole | null = null,
): Promise<void> {
  const entry = { project_id, actor_user_id, action, subject_id, role, created_at: timestamp() };
  await db.insertInto('project_audit').values(entry).execute();
}

/** Replaces a user with `DELETED_USER` in every audit entry, when their account is deleted. */
export async function anonymizeAudit(db: IDb, userId: string): Promise<void> {
  for (const column of ['actor_user_id', 'subject_id'] as const)
    await db.updateTable('project_audit').set(column, DELETED_USER.id).where(column, '=', userId).execute();
}

export async function readAudit({ hub: { store }, actor, input }: ICall<'readAudit'>): IAnswer<'readAudit'> {
  await requireProject(store.db, actor.user_id, input.project_id, 'owner');
  const entries = await store.db
    .selectFrom('project_audit')
    .select(['action', 'actor_user_id', 'subject_id', 'role', 'created_at'])
    .where('project_id', '=', input.project_id)
    .orderBy('created_at', 'desc')
    .limit(AUDIT_ROWS)
    .execute();
  return { entries };
}
