import { HUB_LIMITS } from '../../contracts/limits.ts';
import type { IAnswer, ICall } from '../../core/call.ts';
import type { IWrite } from '../../core/database/store.ts';
import { type IDb, stamp } from '../../core/database/tables.ts';
import { changeAccess, requireRoom } from '../../core/permissions/change-access.ts';
import { requireProject } from '../../core/permissions/rules.ts';
import { attemptOf, findReceipt, saveReceipt } from '../../core/receipts.ts';

export function requireRoomToOwn(db: IDb, user_id: string): Promise<void> {
  const owned = db
    .selectFrom('project_members')
    .select('role')
    .where((eb) => eb.and({ user_id, role: 'owner' }));
  return requireRoom(owned, HUB_LIMITS.projectsPerOwner, 'projects with one owner');
}

export async function listProjects({ hub, actor }: ICall<'listProjects'>): IAnswer<'listProjects'> {
  const projects = await hub.store.db
    .selectFrom('project_members')
    .innerJoin('projects', 'id', 'project_id')
    .select(['id', 'title', 'role', 'created_at'])
    .where('user_id', '=', actor.user_id)
    .orderBy('joined_at')
    .execute();
  return { projects };
}

export function createProject({ hub, actor, input }: ICall<'createProject'>): IAnswer<'createProject'> {
  const { user_id } = actor;
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'createProject'> => {
    const attempt = attemptOf('createProject', user_id, input);
    const earlier = await findReceipt(db, attempt, null);
    const id = earlier?.project_id ?? crypto.randomUUID();
    if (!earlier) {
      await requireRoomToOwn(db, user_id);
      await db.insertInto('projects').values({ id, title: input.title, created_at: stamp() }).execute();
      await db
        .insertInto('project_members')
        .values({ project_id: id, user_id, role: 'owner', joined_at: stamp() })
        .execute();
      await saveReceipt(db, attempt, id);
    }
    return { project: await requireProject(db, user_id, id) };
  });
}

export async function readProject({ hub, actor, input }: ICall<'readProject'>): IAnswer<'readProject'> {
  return { project: await requireProject(hub.store.db, actor.user_id, input.project_id) };
}

export function renameProject({
  hub,
  actor,
  input: { project_id, title },
}: ICall<'renameProject'>): IAnswer<'renameProject'> {
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'renameProject'> => {
    const project = await requireProject(db, actor.user_id, project_id, 'owner');
    await db.updateTable('projects').set({ title }).where('id', '=', project_id).execute();
    return { project: { ...project, title } };
  });
}

export async function deleteProject({ hub, actor, input }: ICall<'deleteProject'>): IAnswer<'deleteProject'> {
  await changeAccess(hub.store, actor, async ({ db }: IWrite): Promise<void> => {
    await requireProject(db, actor.user_id, input.project_id, 'owner');
    await db.deleteFrom('projects').where('id', '=', input.project_id).execute();
  });
  await hub.store.engine.scrub();
}
