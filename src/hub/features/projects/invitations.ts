import { sha256 } from '../../../shared/node/hash.ts';
import { HubError, notFound } from '../../contracts/errors.ts';
import { HUB_LIMITS, INVITATION_LIFETIMES } from '../../contracts/limits.ts';
import type { IHubInvitation } from '../../contracts/values.ts';
import { newSecret } from '../../core/authentication/credentials.ts';
import type { IAnswer, ICall } from '../../core/call.ts';
import type { IWrite } from '../../core/database/store.ts';
import { type IDb, type IInvitationRow, stamp } from '../../core/database/tables.ts';
import { changeAccess, requireRoom } from '../../core/permissions/change-access.ts';
import { requireProject } from '../../core/permissions/rules.ts';
import { audit, membersOf } from './members.ts';

function unavailable(): HubError {
  return new HubError('invitation_unavailable', 'This invitation has been used, was withdrawn or has expired.');
}

function unused(db: IDb, projectId: string): { execute(): Promise<IHubInvitation[]> } {
  return db
    .selectFrom('invitations')
    .select(['id', 'role', 'created_at', 'expires_at'])
    .where('project_id', '=', projectId)
    .where('accepted_by', 'is', null)
    .where('expires_at', '>', stamp())
    .orderBy('created_at');
}

async function findByToken(db: IDb, token: string): Promise<IInvitationRow & { title: string; display_name: string }> {
  const found = await db
    .selectFrom('invitations')
    .innerJoin('projects', 'projects.id', 'project_id')
    .innerJoin('users', 'users.id', 'created_by')
    .selectAll('invitations')
    .select(['title', 'display_name'])
    .where('token_hash', '=', sha256(token))
    .where('expires_at', '>', stamp())
    .executeTakeFirst();
  if (!found) throw unavailable();
  return found;
}

export async function listInvitations({
  hub: { store },
  actor,
  input,
}: ICall<'listInvitations'>): IAnswer<'listInvitations'> {
  await requireProject(store.db, actor.user_id, input.project_id, 'owner');
  return { invitations: await unused(store.db, input.project_id).execute() };
}

export function invite({ hub, actor, input: { project_id, role, ttl } }: ICall<'invite'>): IAnswer<'invite'> {
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'invite'> => {
    await requireProject(db, actor.user_id, project_id, 'owner');
    await requireRoom(unused(db, project_id), HUB_LIMITS.invitationsPerProject, 'unused invitations');
    const { secret, token_hash } = newSecret('i');
    const invitation = {
      id: crypto.randomUUID(),
      role,
      created_at: stamp(),
      expires_at: stamp(INVITATION_LIFETIMES[ttl]),
    };
    await db
      .insertInto('invitations')
      .values({ ...invitation, project_id, token_hash, created_by: actor.user_id })
      .execute();
    await audit(db, project_id, actor.user_id, 'invited', invitation.id, role);
    return { invitation, invite_token: secret };
  });
}

export function revokeInvitation({ hub, actor, input }: ICall<'revokeInvitation'>): IAnswer<'revokeInvitation'> {
  const { project_id, invitation_id: id } = input;
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'revokeInvitation'> => {
    await requireProject(db, actor.user_id, project_id, 'owner');
    const deletion = db
      .deleteFrom('invitations')
      .where((eb) => eb.and({ id, project_id }))
      .where('accepted_by', 'is', null);
    if (!(await deletion.returning('id').executeTakeFirst())) throw notFound('unused invitation');
    await audit(db, project_id, actor.user_id, 'invitation_revoked', id);
  });
}

/** Whoever used it can still preview it, which tells them that an acceptance whose answer was lost has held. */
export async function previewInvitation({
  hub: { store },
  actor,
  input,
}: ICall<'previewInvitation'>): IAnswer<'previewInvitation'> {
  const {
    project_id: id,
    title,
    display_name,
    role,
    created_at,
    expires_at,
    accepted_by,
  } = await findByToken(store.db, input.invite_token);
  const already_member = (await membersOf(store.db, id)).some(({ user_id }) => user_id === actor.user_id);
  if (accepted_by !== null && !(accepted_by === actor.user_id && already_member)) throw unavailable();
  return { project: { id, title }, inviter_display_name: display_name, role, created_at, expires_at, already_member };
}

export function acceptInvitation({ hub, actor, input }: ICall<'acceptInvitation'>): IAnswer<'acceptInvitation'> {
  const { user_id } = actor;
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'acceptInvitation'> => {
    const { id, project_id, role, accepted_by } = await findByToken(db, input.invite_token);
    if (accepted_by !== null) throw unavailable();
    const members = await membersOf(db, project_id);
    if (members.some((member) => member.user_id === user_id))
      throw new HubError('conflict', 'You are a member already. The invitation is still good for someone else.');
    await requireRoom({ execute: async () => members }, HUB_LIMITS.membersPerProject, 'members in a project');
    await db.updateTable('invitations').set({ accepted_by: user_id }).where('id', '=', id).execute();
    await db.insertInto('project_members').values({ project_id, user_id, role, joined_at: stamp() }).execute();
    await audit(db, project_id, user_id, 'joined', id, role);
    return { project: await requireProject(db, user_id, project_id) };
  });
}
