// A project's members: their roles, removing them, and transferring ownership.

import { forbidden, HubError } from '../../contracts/index.ts';
import {
  changeAccess,
  deleteMember,
  findReceipt,
  type IAnswer,
  type ICall,
  type IWrite,
  keyedWriteOf,
  membersOf,
  requireProject,
  requireRole,
  saveReceipt,
  updateRole,
} from '../../core/index.ts';
import { audit } from './audit.ts';
import { requireOwnerQuota } from './projects.ts';

export async function listMembers({ hub: { store }, actor, input }: ICall<'listMembers'>): IAnswer<'listMembers'> {
  await requireProject(store.db, actor.user_id, input.project_id);
  return { members: await membersOf(store.db, input.project_id) };
}

export function setRole({ hub, actor, input: { project_id, user_id, role } }: ICall<'setRole'>): IAnswer<'setRole'> {
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'setRole'> => {
    await requireProject(db, actor.user_id, project_id, 'owner');
    const before = await requireRole(db, project_id, user_id);
    if (before === 'owner') throw forbidden("An owner's role changes only by a transfer of the project.");
    await updateRole(db, project_id, user_id, role);
    if (before !== role) await audit(db, project_id, actor.user_id, 'role_changed', user_id, role);
    return { user_id, role };
  });
}

export function removeMember({
  hub,
  actor,
  input: { project_id, user_id },
}: ICall<'removeMember'>): IAnswer<'removeMember'> {
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'removeMember'> => {
    await requireProject(db, actor.user_id, project_id, user_id === actor.user_id ? undefined : 'owner');
    if ((await requireRole(db, project_id, user_id)) === 'owner')
      throw forbidden('An owner cannot leave. Transfer or delete the project.');
    await deleteMember(db, project_id, user_id);
    await audit(db, project_id, actor.user_id, 'removed', user_id);
  });
}

export function transferProject({ hub, actor, input }: ICall<'transferProject'>): IAnswer<'transferProject'> {
  const { project_id, target_user_id } = input;
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'transferProject'> => {
    const project = await requireProject(db, actor.user_id, project_id);
    const attempt = keyedWriteOf('transferProject', actor.user_id, input);
    if (await findReceipt(db, attempt, project_id)) return { project };
    await requireProject(db, actor.user_id, project_id, 'owner');
    if ((await requireRole(db, project_id, target_user_id)) !== 'participant')
      throw new HubError('conflict', 'Only a participant can be made the owner.');
    await requireOwnerQuota(db, target_user_id);
    await updateRole(db, project_id, actor.user_id, 'participant');
    await updateRole(db, project_id, target_user_id, 'owner');
    // Invitations were issued on the former owner's authority, so they end with it.
    await db.deleteFrom('invitations').where('project_id', '=', project_id).execute();
    await audit(db, project_id, actor.user_id, 'ownership_transferred', target_user_id, 'owner');
    await saveReceipt(db, attempt, project_id);
    return { project: { ...project, role: 'participant' } };
  });
}
