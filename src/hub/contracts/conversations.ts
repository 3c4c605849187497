// The contract of the conversations feature: sessions, who can read them, and their messages.

import { z } from 'zod';
import {
  AppendedSchema,
  EventSchema,
  EventVisibilitySchema,
  MentionSchema,
  PageSchema,
  ProfileSchema,
  SessionModeSchema,
  SessionStateSchema,
} from './events.ts';
import {
  CountSchema,
  IdSchema,
  NonBlankContentSchema,
  queryInteger,
  TimeSchema,
  TitleSchema,
  TokenSchema,
} from './fields.ts';
import { HUB_LIMITS } from './limits.ts';
import { MemberSchema, RoleSchema } from './projects.ts';
import { type IHubRoutes, NO_CONTENT, NO_FIELDS } from './route.ts';

const SessionVisibilitySchema = z.enum(['project', 'private']);

export const SessionSchema = z
  .strictObject({
    id: IdSchema,
    project_id: IdSchema,
    title: z.string(),
    mode: SessionModeSchema.describe('Only its creator writes in a solo session'),
    state: SessionStateSchema,
    visibility: SessionVisibilitySchema.describe(
      'Whether members can read the session unless its creator has chosen otherwise for them',
    ),
    creator_user_id: IdSchema,
    current_sequence: CountSchema,
    content_revision: CountSchema.describe('Rises by one with each deleted message'),
    visibility_revision: CountSchema,
    created_at: TimeSchema,
    updated_at: TimeSchema,
    role: RoleSchema.describe("The caller's role in the project"),
    can_write: z.boolean().describe('Whether the caller can write in the session'),
  })
  .meta({ id: 'Session' });
export type IHubSession = z.infer<typeof SessionSchema>;

/** A message that mentions the caller. */
export const MentionEntrySchema = z
  .strictObject({
    id: IdSchema,
    session_id: IdSchema,
    sequence: CountSchema,
    created_at: TimeSchema,
    actor_display_name: z.string(),
    session_title: z.string(),
    excerpt: z.string(),
  })
  .meta({ id: 'MentionEntry' });
export type IHubMentionEntry = z.infer<typeof MentionEntrySchema>;

const MESSAGE_FIELDS = {
  content: NonBlankContentSchema,
  mentions: z.array(MentionSchema).max(HUB_LIMITS.mentions).optional(),
};

const ENVELOPE_FIELDS = {
  idempotency_key: IdSchema,
  content_revision: CountSchema.optional(),
  reply_to_event_id: IdSchema.nullable()
    .transform((quoted) => quoted ?? undefined)
    .optional(),
};

const AppendSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('human_chat'),
    ...ENVELOPE_FIELDS,
    visibility: EventVisibilitySchema.default('session'),
    payload: z.strictObject(MESSAGE_FIELDS),
  }),
  z.strictObject({
    type: z.literal('agent_request'),
    ...ENVELOPE_FIELDS,
    visibility: z.literal('session').default('session'),
    payload: z.strictObject({ ...MESSAGE_FIELDS, execution_profile: ProfileSchema }),
  }),
]);

export const CONVERSATION_ROUTES = {
  listSessions: {
    method: 'GET',
    path: '/v1/projects/:project_id/sessions',
    access: 'account',
    summary: "Lists the project's sessions that the caller can read",
    input: NO_FIELDS,
    result: z.strictObject({ sessions: z.array(SessionSchema) }),
  },
  createSession: {
    method: 'POST',
    path: '/v1/projects/:project_id/sessions',
    access: 'account',
    summary: 'Creates a session',
    input: z.strictObject({
      title: TitleSchema,
      mode: SessionModeSchema,
      visibility: SessionVisibilitySchema.default('project'),
      idempotency_key: IdSchema,
    }),
    result: z.strictObject({ session: SessionSchema }),
    status: 201,
  },
  readSession: {
    method: 'GET',
    path: '/v1/sessions/:session_id',
    access: 'account',
    summary: 'Reads a session',
    input: NO_FIELDS,
    result: z.strictObject({ session: SessionSchema }),
  },
  changeSession: {
    method: 'PATCH',
    path: '/v1/sessions/:session_id',
    access: 'account',
    summary: 'Renames or archives a session, or changes its mode',
    input: z.strictObject({
      title: TitleSchema.optional(),
      mode: SessionModeSchema.optional(),
      state: SessionStateSchema.optional(),
      idempotency_key: IdSchema.optional(),
    }),
    result: z.strictObject({ session: SessionSchema }),
  },
  deleteSession: {
    method: 'DELETE',
    path: '/v1/sessions/:session_id',
    access: 'browser',
    summary: 'Deletes a session',
    input: NO_FIELDS,
    result: NO_CONTENT,
  },
  discardEmpty: {
    method: 'POST',
    path: '/v1/sessions/:session_id/discard-empty',
    access: 'account',
    summary: 'Deletes a solo session if it is unused. Creator only',
    input: NO_FIELDS,
    result: z.strictObject({ session_id: IdSchema, discarded: z.boolean() }),
  },
  listReaders: {
    method: 'GET',
    path: '/v1/sessions/:session_id/members',
    access: 'account',
    summary: "Lists a session's readers. Its creator gets every member of the project",
    input: NO_FIELDS,
    result: z.strictObject({ members: z.array(MemberSchema) }),
  },
  setVisibility: {
    method: 'PUT',
    path: '/v1/sessions/:session_id/members/:user_id/visibility',
    access: 'account',
    summary: 'Shows a session to a member, or hides it. Creator only',
    input: z.strictObject({ visible: z.boolean(), expected_revision: CountSchema, idempotency_key: IdSchema }),
    result: z.strictObject({ user_id: IdSchema, visible: z.boolean(), revision: CountSchema, replayed: z.boolean() }),
    bodyBytes: 2048,
  },

  replay: {
    method: 'GET',
    path: '/v1/sessions/:session_id/events',
    access: 'account',
    summary: "Reads a page of a session's log",
    input: z.strictObject({
      after_sequence: queryInteger().default(0),
      limit: queryInteger(1, HUB_LIMITS.pageEvents).default(100),
    }),
    result: PageSchema,
  },
  readEvent: {
    method: 'GET',
    path: '/v1/sessions/:session_id/events/:event_id',
    access: 'account',
    summary: 'Reads one event',
    input: NO_FIELDS,
    result: z.strictObject({ event: EventSchema }),
  },
  readContext: {
    method: 'GET',
    path: '/v1/sessions/:session_id/context',
    access: 'account',
    summary: 'Reads the latest messages that an agent may be given',
    input: z.strictObject({ after_sequence: queryInteger().default(0), through_sequence: queryInteger().optional() }),
    result: z.strictObject({
      messages: z.array(EventSchema),
      truncated: z.boolean(),
      current_sequence: CountSchema,
      content_revision: CountSchema,
    }),
  },
  append: {
    method: 'POST',
    path: '/v1/sessions/:session_id/events',
    access: 'account',
    summary: 'Appends a chat message or an agent request',
    input: AppendSchema,
    result: AppendedSchema,
    status: 201,
    bodyBytes: HUB_LIMITS.eventBodyBytes,
  },
  deleteMessage: {
    method: 'POST',
    path: '/v1/sessions/:session_id/events/:event_id/delete',
    access: 'browser',
    summary: 'Erases a message. Author only',
    input: z.strictObject({ idempotency_key: IdSchema }),
    result: z.strictObject({
      event: EventSchema,
      target_event_id: IdSchema,
      content_revision: CountSchema,
      affected_event_ids: z.array(IdSchema),
      affected_truncated: z.boolean(),
    }),
    bodyBytes: 1024,
  },
  listMentions: {
    method: 'GET',
    path: '/v1/projects/:project_id/mentions',
    access: 'account',
    summary: 'Lists the messages that mention the caller, newest first',
    input: z.strictObject({ before_event_id: IdSchema.optional() }),
    result: z.strictObject({ mentions: z.array(MentionEntrySchema), next_before_id: IdSchema.nullable() }),
  },
  createTicket: {
    method: 'POST',
    path: '/v1/realtime-ticket',
    access: 'account',
    summary: 'Creates a ticket that opens one WebSocket',
    input: z.strictObject({ session_id: IdSchema }),
    result: z.strictObject({ ticket: TokenSchema, expires_at: TimeSchema }),
    status: 201,
  },
} as const satisfies IHubRoutes;
