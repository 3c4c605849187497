// Creating, renaming and deleting projects.

import { HUB_LIMITS } from '../../contracts/index.ts';
import {
  changeAccess,
  findReceipt,
  type IAnswer,
  type ICall,
  type IDb,
  type IWrite,
  insertMember,
  insertProject,
  keyedWriteOf,
  projectsOf,
  projectsOwnedBy,
  removeProject,
  requireProject,
  requireQuota,
  saveReceipt,
  updateProjectTitle,
} from '../../core/index.ts';

/** Throws if the user already owns as many projects as one user may. */
export async function requireOwnerQuota(db: IDb, userId: string): Promise<void> {
  requireQuota(await projectsOwnedBy(db, userId), HUB_LIMITS.projectsPerOwner, 'projects with one owner');
}

export async function listProjects({ hub, actor }: ICall<'listProjects'>): IAnswer<'listProjects'> {
  return { projects: await projectsOf(hub.store.db, actor.user_id) };
}

export function createProject({ hub, actor, input }: ICall<'createProject'>): IAnswer<'createProject'> {
  const { user_id } = actor;
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'createProject'> => {
    const attempt = keyedWriteOf('createProject', user_id, input);
    const earlier = await findReceipt(db, attempt, null);
    const id = earlier?.project_id ?? crypto.randomUUID();
    if (!earlier) {
      await requireOwnerQuota(db, user_id);
      await insertProject(db, id, input.title);
      await insertMember(db, id, user_id, 'owner');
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
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'renameProject'> => {
    const project = await requireProject(db, actor.user_id, project_id, 'owner');
    await updateProjectTitle(db, project_id, title);
    return { project: { ...project, title } };
  });
}

export async function deleteProject({ hub, actor, input }: ICall<'deleteProject'>): IAnswer<'deleteProject'> {
  await changeAccess(hub, actor, async ({ db }: IWrite): Promise<void> => {
    await requireProject(db, actor.user_id, input.project_id, 'owner');
    await removeProject(db, input.project_id);
  });
  await hub.store.engine.purgeDeleted();
}
