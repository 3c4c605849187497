import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { saveRequest } from './readiness.ts';
import { GRANTS, MEMBERS, TASKS, unfinishedRequests } from './rows.ts';
import { saveTask } from './tasks.ts';

/**
 * Pauses every task of a restored database. The original may have gone on since the snapshot, so nothing runs until the
 * task's owner resumes it.
 */
export function restoreTasks(db: IDatabase): void {
  for (const task of TASKS.where(db, '1')) {
    const { id, state, policy, revision } = task;
    for (const grant of GRANTS.where(db, 'task_id = ?', id))
      if (!grant.isRevoked) GRANTS.save(db, { ...grant, isRevoked: true, revision: grant.revision + 1 });
    if (state === 'stopped') continue;
    saveTask(db, { ...task, state: 'paused', policy: { ...policy, automaticDispatch: false }, revision: revision + 1 });
    for (const member of MEMBERS.where(db, "task_id = ? AND state = 'active'", id))
      MEMBERS.save(db, { ...member, state: 'paused', revision: member.revision + 1 });
    for (const request of unfinishedRequests(db, id).filter(({ pendingActionId }) => pendingActionId))
      saveRequest(db, { ...request, internal: { ...request.internal, isAuthorized: false } });
  }
}
