import type { ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import type { IGrant } from '../../../contracts/tasks/records.ts';
import type { IAccess } from './access.ts';
import { excessOf } from './permissions.ts';
import { pendingOfTask, review } from './readiness.ts';
import { checkRevision, collision, forbidden } from './refusals.ts';
import { GRANTS, MEMBERS } from './rows.ts';

type ITerms = Pick<IGrant, 'agentIds' | 'effects' | 'scopes' | 'plan'>;

export function checkTerms(
  { db, task, permissions }: IAccess,
  { agentIds = null, effects, scopes, plan = null }: ICollaborationCommand<'grant-create' | 'grant-update'>,
): ITerms {
  const excess = excessOf({ effects, scopes }, permissions);
  if (excess) throw forbidden(`The task's policy does not allow ${excess}.`);
  for (const agentId of agentIds ?? []) MEMBERS.require(db, task.id, task.id, agentId);
  return { agentIds, effects, scopes, plan };
}

export function createGrant(access: IAccess, command: ICollaborationCommand<'grant-create'>): IGrant {
  const { id, taskId, skill } = command;
  const terms = checkTerms(access, command);
  return GRANTS.save(access.db, { id, taskId, skill, ...terms, revision: 1, isRevoked: false, createdAt: Date.now() });
}

export function changeGrant(
  { db, task }: IAccess,
  { grantId, expectedRevision }: ICollaborationCommand<'grant-update' | 'grant-revoke'>,
  change: ITerms | { isRevoked: true },
): IGrant {
  const grant = GRANTS.require(db, task.id, grantId);
  checkRevision('grant', grant, expectedRevision);
  if (grant.isRevoked) throw collision(`Grant ${grantId} has been revoked, which is final.`);
  const changed = GRANTS.save(db, { ...grant, ...change, revision: grant.revision + 1 });
  review(db, pendingOfTask(db, task.id));
  return changed;
}
