// Queries of projects and their members, which every permission check starts from.

import { forbidden, type IHubMember, type IHubProject, type IHubRole, notFound } from '../../contracts/index.ts';
import { type IDb, timestamp } from '../database/tables.ts';

/** Returns a project with the user's role. Throws `not_found` for a non-member, and `forbidden` for a lesser role. */
export async function requireProject(
  db: IDb,
  user_id: string,
  project_id: string,
  needs?: 'owner',
): Promise<IHubProject> {
  const project = await db
    .selectFrom('project_members')
    .innerJoin('projects', 'id', 'project_id')
    .select(['id', 'title', 'role', 'created_at'])
    .where((eb) => eb.and({ user_id, project_id }))
    .executeTakeFirst();
  if (!project) throw notFound('project');
  if (needs && project.role !== needs) throw forbidden("Only the project's owner can do that.");
  return project;
}

/** The projects that a user is a member of, in the order of joining. */
export function projectsOf(db: IDb, userId: string): Promise<IHubProject[]> {
  return db
    .selectFrom('project_members')
    .innerJoin('projects', 'id', 'project_id')
    .select(['id', 'title', 'role', 'created_at'])
    .where('user_id', '=', userId)
    .orderBy('joined_at')
    .execute();
}

export async function projectsOwnedBy(db: IDb, userId: string): Promise<Pick<IHubProject, 'id' | 'title'>[]> {
  const projects = await projectsOf(db, userId);
  return projects.filter(({ role }) => role === 'owner').map(({ id, title }) => ({ id, title }));
}

/** Reads a project's ID and title without checking any permission. */
export function findProjectName(db: IDb, id: string): Promise<Pick<IHubProject, 'id' | 'title'> | undefined> {
  return db.selectFrom('projects').select(['id', 'title']).where('id', '=', id).executeTakeFirst();
}

export async function insertProject(db: IDb, id: string, title: string): Promise<void> {
  await db.insertInto('projects').values({ id, title, created_at: timestamp() }).execute();
}

export async function updateProjectTitle(db: IDb, id: string, title: string): Promise<void> {
  await db.updateTable('projects').set({ title }).where('id', '=', id).execute();
}

/** Deletes a project and, by cascade, everything in it. */
export async function removeProject(db: IDb, id: string): Promise<void> {
  await db.deleteFrom('projects').where('id', '=', id).execute();
}

/** A project's members, in the order of joining. */
export function membersOf(db: IDb, projectId: string): Promise<IHubMember[]> {
  return db
    .selectFrom('project_members')
    .innerJoin('users', 'id', 'user_id')
    .select(['user_id', 'display_name', 'role'])
    .where('project_id', '=', projectId)
    .orderBy('joined_at')
    .execute();
}

/** Returns a member's role. Throws `not_found` if the user is not a member. */
export async function requireRole(db: IDb, projectId: string, userId: string): Promise<IHubRole> {
  const member = (await membersOf(db, projectId)).find(({ user_id }) => user_id === userId);
  if (!member) throw notFound('member');
  return member.role;
}

export async function updateRole(db: IDb, project_id: string, user_id: string, role: IHubRole): Promise<void> {
  await db
    .updateTable('project_members')
    .set({ role })
    .where((eb) => eb.and({ project_id, user_id }))
    .execute();
}

export async function insertMember(db: IDb, project_id: string, user_id: string, role: IHubRole): Promise<void> {
  await db.insertInto('project_members').values({ project_id, user_id, role, joined_at: timestamp() }).execute();
}

/** Ends a membership and, by cascade, deletes the member's runtimes in the project. */
export async function deleteMember(db: IDb, project_id: string, user_id: string): Promise<void> {
  await db
    .deleteFrom('project_members')
    .where((eb) => eb.and({ project_id, user_id }))
    .execute();
}
