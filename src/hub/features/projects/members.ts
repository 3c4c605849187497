import { forbidden, HubError, notFound } from '../../contracts/errors.ts';
import type { IHubAuditEntry, IHubMember, IHubRole } from '../../contracts/values.ts';
import type { IAnswer, ICall } from '../../core/call.ts';
import type { IWrite } from '../../core/database/store.ts';
import { type IDb, stamp } from '../../core/database/tables.ts';
import { changeAccess } from '../../core/permissions/change-access.ts';
import { requireProject } from '../../core/permissions/rules.ts';
import { attemptOf, findReceipt, saveReceipt } from '../../core/receipts.ts';
import { requireRoomToOwn } from './projects.ts';

const AUDIT_ROWS = 200;

export async function audit(
  db: IDb,
  project_id: string,
  actor_user_id: string,
  action: IHubAuditEntry['action'],
  subject_id: string,
  role: IHubRole | null = null,
): Promise<void> {
  const entry = { project_id, actor_user_id, action, subject_id, role, created_at: stamp() };
  await db.insertInto('project_audit').values(entry).execute();
}

export function membersOf(db: IDb, projectId: string): Promise<IHubMember[]> {
  return db
    .selectFrom('project_members')
    .innerJoin('users', 'id', 'user_id')
    .select(['user_id', 'display_name', 'role'])
    .where('project_id', '=', projectId)
    .orderBy('joined_at')
    .execute();
}

export async function requireRole(db: IDb, projectId: string, userId: string): Promise<IHubRole> {
  const member = (await membersOf(db, projectId)).find(({ user_id }) => user_id === userId);
  if (!member) throw notFound('member');
  return member.role;
}

async function assign(db: IDb, project_id: string, user_id: string, role: IHubRole): Promise<void> {
  await db
    .updateTable('project_members')
    .set({ role })
    .where((eb) => eb.and({ project_id, user_id }))
    .execute();
}

export async function listMembers({ hub: { store }, actor, input }: ICall<'listMembers'>): IAnswer<'listMembers'> {
  await requireProject(store.db, actor.user_id, input.project_id);
  return { members: await membersOf(store.db, input.project_id) };
}

export function setRole({ hub, actor, input: { project_id, user_id, role } }: ICall<'setRole'>): IAnswer<'setRole'> {
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'setRole'> => {
    await requireProject(db, actor.user_id, project_id, 'owner');
    const before = await requireRole(db, project_id, user_id);
    if (before === 'owner') throw forbidden("An owner's role changes only by a transfer of the project.");
    await assign(db, project_id, user_id, role);
    if (before !== role) await audit(db, project_id, actor.user_id, 'role_changed', user_id, role);
    return { user_id, role };
  });
}

export function removeMember({
  hub,
  actor,
  input: { project_id, user_id },
}: ICall<'removeMember'>): IAnswer<'removeMember'> {
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'removeMember'> => {
    await requireProject(db, actor.user_id, project_id, user_id === actor.user_id ? undefined : 'owner');
    if ((await requireRole(db, project_id, user_id)) === 'owner')
      throw forbidden('An owner cannot leave. Transfer or delete the project.');
    await db
      .deleteFrom('project_members')
      .where((eb) => eb.and({ project_id, user_id }))
      .execute();
    await audit(db, project_id, actor.user_id, 'removed', user_id);
  });
}

export function transferProject({ hub, actor, input }: ICall<'transferProject'>): IAnswer<'transferProject'> {
  const { project_id, target_user_id } = input;
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'transferProject'> => {
    const project = await requireProject(db, actor.user_id, project_id);
    const attempt = attemptOf('transferProject', actor.user_id, input);
    if (await findReceipt(db, attempt, project_id)) return { project };
    await requireProject(db, actor.user_id, project_id, 'owner');
    if ((await requireRole(db, project_id, target_user_id)) !== 'participant')
      throw new HubError('conflict', 'Only a participant can be made the owner.');
    await requireRoomToOwn(db, target_user_id);
    await assign(db, project_id, actor.user_id, 'participant');
    await assign(db, project_id, target_user_id, 'owner');
    // They were the former owner's to give.
    await db.deleteFrom('invitations').where('project_id', '=', project_id).execute();
    await audit(db, project_id, actor.user_id, 'ownership_transferred', target_user_id, 'owner');
    await saveReceipt(db, attempt, project_id);
    return { project: { ...project, role: 'participant' } };
  });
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
