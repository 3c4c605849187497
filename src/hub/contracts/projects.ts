// The contract of the projects feature: projects, their members, invitations and the audit log.

import { z } from 'zod';
import { CountSchema, IdSchema, TimeSchema, TitleSchema, TokenSchema } from './fields.ts';
import { INVITATION_LIFETIMES } from './limits.ts';
import { type IHubRoutes, NO_CONTENT, NO_FIELDS } from './route.ts';

export const RoleSchema = z.enum(['owner', 'participant', 'viewer']);
export type IHubRole = z.infer<typeof RoleSchema>;

/** The roles that an owner can give. Ownership changes only by a transfer. */
const GuestRoleSchema = RoleSchema.exclude(['owner']);

const LifetimeSchema = z.enum(Object.keys(INVITATION_LIFETIMES) as (keyof typeof INVITATION_LIFETIMES)[]);

export const ProjectSchema = z
  .strictObject({
    id: IdSchema,
    title: z.string(),
    role: RoleSchema.describe("The caller's role"),
    created_at: TimeSchema,
  })
  .meta({ id: 'Project' });
export type IHubProject = z.infer<typeof ProjectSchema>;

export const ProjectNameSchema = z.strictObject({ id: IdSchema, title: z.string() });

export const MemberSchema = z
  .strictObject({
    user_id: IdSchema,
    display_name: z.string(),
    role: RoleSchema,
    session_visible: z
      .boolean()
      .optional()
      .describe("Whether the member can read the session. Sent only to the session's creator"),
    visibility_revision: CountSchema.optional().describe('The expected_revision for changing session_visible'),
  })
  .meta({ id: 'Member' });
export type IHubMember = z.infer<typeof MemberSchema>;

export const InvitationSchema = z
  .strictObject({ id: IdSchema, role: RoleSchema, created_at: TimeSchema, expires_at: TimeSchema })
  .meta({ id: 'Invitation' });
export type IHubInvitation = z.infer<typeof InvitationSchema>;

export const AuditEntrySchema = z
  .strictObject({
    action: z.enum(['invited', 'invitation_revoked', 'joined', 'role_changed', 'removed', 'ownership_transferred']),
    actor_user_id: IdSchema,
    subject_id: IdSchema.describe('The ID of a member or of an invitation'),
    role: RoleSchema.nullable(),
    created_at: TimeSchema,
  })
  .meta({ id: 'AuditEntry' });
export type IHubAuditEntry = z.infer<typeof AuditEntrySchema>;

export const PROJECT_ROUTES = {
  listProjects: {
    method: 'GET',
    path: '/v1/projects',
    access: 'account',
    summary: "Lists the caller's projects",
    input: NO_FIELDS,
    result: z.strictObject({ projects: z.array(ProjectSchema) }),
  },
  createProject: {
    method: 'POST',
    path: '/v1/projects',
    access: 'account',
    summary: 'Creates a project that the caller owns',
    input: z.strictObject({ title: TitleSchema, idempotency_key: IdSchema }),
    result: z.strictObject({ project: ProjectSchema }),
    status: 201,
  },
  readProject: {
    method: 'GET',
    path: '/v1/projects/:project_id',
    access: 'account',
    summary: 'Reads a project',
    input: NO_FIELDS,
    result: z.strictObject({ project: ProjectSchema }),
  },
  renameProject: {
    method: 'PATCH',
    path: '/v1/projects/:project_id',
    access: 'account',
    summary: 'Renames a project. Owner only',
    input: z.strictObject({ title: TitleSchema }),
    result: z.strictObject({ project: ProjectSchema }),
  },
  deleteProject: {
    method: 'DELETE',
    path: '/v1/projects/:project_id',
    access: 'browser',
    summary: 'Deletes a project and its sessions. Owner only',
    input: NO_FIELDS,
    result: NO_CONTENT,
  },
  transferProject: {
    method: 'POST',
    path: '/v1/projects/:project_id/transfer-ownership',
    access: 'browser',
    summary: "Swaps the owner's role with a participant's. Owner only",
    input: z.strictObject({ target_user_id: IdSchema, idempotency_key: IdSchema }),
    result: z.strictObject({ project: ProjectSchema }),
  },

  listMembers: {
    method: 'GET',
    path: '/v1/projects/:project_id/members',
    access: 'account',
    summary: "Lists a project's members",
    input: NO_FIELDS,
    result: z.strictObject({ members: z.array(MemberSchema) }),
  },
  setRole: {
    method: 'PATCH',
    path: '/v1/projects/:project_id/members/:user_id',
    access: 'account',
    summary: "Changes a member's role. Owner only",
    input: z.strictObject({ role: GuestRoleSchema }),
    result: z.strictObject({ user_id: IdSchema, role: RoleSchema }),
  },
  removeMember: {
    method: 'DELETE',
    path: '/v1/projects/:project_id/members/:user_id',
    access: 'account',
    summary: 'Leaves a project, or lets its owner remove a member',
    input: NO_FIELDS,
    result: NO_CONTENT,
  },
  readAudit: {
    method: 'GET',
    path: '/v1/projects/:project_id/audit',
    access: 'account',
    summary: 'Lists the latest changes of membership. Owner only',
    input: NO_FIELDS,
    result: z.strictObject({ entries: z.array(AuditEntrySchema) }),
  },

  listInvitations: {
    method: 'GET',
    path: '/v1/projects/:project_id/invitations',
    access: 'account',
    summary: 'Lists the invitations that can still be used. Owner only',
    input: NO_FIELDS,
    result: z.strictObject({ invitations: z.array(InvitationSchema) }),
  },
  invite: {
    method: 'POST',
    path: '/v1/projects/:project_id/invitations',
    access: 'account',
    summary: 'Creates an invitation. Owner only',
    input: z.strictObject({ role: GuestRoleSchema.default('participant'), ttl: LifetimeSchema.default('24h') }),
    result: z.strictObject({ invitation: InvitationSchema, invite_token: TokenSchema }),
    status: 201,
  },
  revokeInvitation: {
    method: 'DELETE',
    path: '/v1/projects/:project_id/invitations/:invitation_id',
    access: 'account',
    summary: 'Withdraws an unused invitation. Owner only',
    input: NO_FIELDS,
    result: NO_CONTENT,
  },
  previewInvitation: {
    method: 'POST',
    path: '/v1/invitations/preview',
    access: 'browser',
    summary: 'Tells which project and role an invitation is for',
    input: z.strictObject({ invite_token: TokenSchema }),
    result: z.strictObject({
      project: ProjectNameSchema,
      inviter_display_name: z.string(),
      role: RoleSchema,
      created_at: TimeSchema,
      expires_at: TimeSchema,
      already_member: z.boolean(),
    }),
    bodyBytes: 1024,
  },
  acceptInvitation: {
    method: 'POST',
    path: '/v1/invitations/accept',
    access: 'account',
    summary: 'Joins the project of an invitation',
    input: z.strictObject({ invite_token: TokenSchema }),
    result: z.strictObject({ project: ProjectSchema }),
    bodyBytes: 1024,
  },
} as const satisfies IHubRoutes;
