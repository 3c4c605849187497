// Invitations, each of which lets one person join a project.

import { sha256 } from '../../../shared/node/hash.ts';
import { HUB_LIMITS, HubError, type IHubInvitation, INVITATION_LIFETIMES, notFound } from '../../contracts/index.ts';
import {
  changeAccess,
  findProjectName,
  findUserById,
  type IAnswer,
  type ICall,
  type IDb,
  type IInvitationRow,
  type IWrite,
  insertMember,
  membersOf,
  newSecret,
  requireProject,
  requireQuota,
  timestamp,
} from '../../core/index.ts';
import { audit } from './audit.ts';

function unavailable(): HubError {
  return new HubError('invitation_unavailable', 'This invitation has been used, was withdrawn or has expired.');
}

function unusedInvitations(db: IDb, projectId: string): Promise<IHubInvitation[]> {
  return db
    .selectFrom('invitations')
    .select(['id', 'role', 'created_at', 'expires_at'])
    .where('project_id', '=', projectId)
    .where('accepted_by', 'is', null)
    .where('expires_at', '>', timestamp())
    .orderBy('created_at')
    .execute();
}

/** Finds an invitation that has not expired, whether or not it has been used. */
async function requireInvitation(db: IDb, token: string): Promise<IInvitationRow> {
  const invitation = await db
    .selectFrom('invitations')
    .selectAll()
    .where('token_hash', '=', sha256(token))
    .where('expires_at', '>', timestamp())
    .executeTakeFirst();
  if (!invitation) throw unavailable();
  return invitation;
}

export async function listInvitations({
  hub: { store },
  actor,
  input,
}: ICall<'listInvitations'>): IAnswer<'listInvitations'> {
  await requireProject(store.db, actor.user_id, input.project_id, 'owner');
  return { invitations: await unusedInvitations(store.db, input.project_id) };
}

export function invite({ hub, actor, input: { project_id, role, ttl } }: ICall<'invite'>): IAnswer<'invite'> {
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'invite'> => {
    await requireProject(db, actor.user_id, project_id, 'owner');
    requireQuota(await unusedInvitations(db, project_id), HUB_LIMITS.invitationsPerProject, 'unused invitations');
    const { secret, token_hash } = newSecret('i');
    const invitation = {
      id: crypto.randomUUID(),
      role,
      created_at: timestamp(),
      expires_at: timestamp(INVITATION_LIFETIMES[ttl]),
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
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'revokeInvitation'> => {
    await requireProject(db, actor.user_id, project_id, 'owner');
    const deletion = db
      .deleteFrom('invitations')
      .where((eb) => eb.and({ id, project_id }))
      .where('accepted_by', 'is', null);
    if (!(await deletion.returning('id').executeTakeFirst())) throw notFound('unused invitation');
    await audit(db, project_id, actor.user_id, 'invitation_revoked', id);
  });
}

/**
 * Whoever used an invitation can still preview it. That tells them that they joined, if the acceptance's answer was
 * lost.
 */
export async function previewInvitation({
  hub: { store },
  actor,
  input,
}: ICall<'previewInvitation'>): IAnswer<'previewInvitation'> {
  const { project_id, created_by, role, created_at, expires_at, accepted_by } = await requireInvitation(
    store.db,
    input.invite_token,
  );
  const project = await findProjectName(store.db, project_id);
  const inviter = await findUserById(store.db, created_by);
  if (!project || !inviter) throw unavailable();
  const already_member = (await membersOf(store.db, project_id)).some(({ user_id }) => user_id === actor.user_id);
  if (accepted_by !== null && !(accepted_by === actor.user_id && already_member)) throw unavailable();
  return { project, inviter_display_name: inviter.display_name, role, created_at, expires_at, already_member };
}

export function acceptInvitation({ hub, actor, input }: ICall<'acceptInvitation'>): IAnswer<'acceptInvitation'> {
  const { user_id } = actor;
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'acceptInvitation'> => {
    const { id, project_id, role, accepted_by } = await requireInvitation(db, input.invite_token);
    if (accepted_by !== null) throw unavailable();
    const members = await membersOf(db, project_id);
    if (members.some((member) => member.user_id === user_id))
      throw new HubError('conflict', 'You are already a member. Someone else can still use the invitation.');
    requireQuota(members, HUB_LIMITS.membersPerProject, 'members in a project');
    await db.updateTable('invitations').set({ accepted_by: user_id }).where('id', '=', id).execute();
    await insertMember(db, project_id, user_id, role);
    await audit(db, project_id, user_id, 'joined', id, role);
    return { project: await requireProject(db, user_id, project_id) };
  });
}
