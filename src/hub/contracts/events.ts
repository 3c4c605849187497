// The events of a session's log, which both the conversations and the agents features append.

import { z } from 'zod';
import { EVENT_TYPES } from './event-types.ts';
import { bytesAtMost, CountSchema, IdSchema, TimeSchema, TitleSchema } from './fields.ts';

export const SessionModeSchema = z.enum(['solo', 'multi']);
export const SessionStateSchema = z.enum(['active', 'archived']);
export const EventVisibilitySchema = z.enum(['session', 'owner_only']);
export const StreamKindSchema = z.enum(['answer', 'reasoning', 'tool', 'plan']);
export const StreamStateSchema = z.enum(['running', 'completed', 'failed']);

export const PlanStepSchema = z.strictObject({
  step: bytesAtMost(512),
  status: z.enum(['pending', 'in_progress', 'completed']),
});

/** The range of a message, in UTF-16 units, that holds `@` and the name of a user. */
export const MentionSchema = z.strictObject({ user_id: IdSchema, start: CountSchema, end: CountSchema });
export type IHubMention = z.infer<typeof MentionSchema>;

/** The agent and model that a request asks for. */
export const ProfileSchema = z.strictObject({
  runtime_id: IdSchema,
  harness: TitleSchema,
  provider: TitleSchema,
  model: TitleSchema,
  reasoning_effort: TitleSchema.optional(),
});
export type IHubProfile = z.infer<typeof ProfileSchema>;

/** Every field that an event's payload can have. Which of them are present depends on the event's type. */
export const PayloadSchema = z
  .strictObject({
    // Messages
    content: z.string().optional(),
    mentions: z.array(MentionSchema).optional(),
    execution_profile: ProfileSchema.optional(),
    content_revision: CountSchema.optional(),
    is_local_turn: z.literal(true).optional(),
    // Progress and responses
    phase: z.enum(['stream', 'activity', 'commentary', 'lifecycle']).optional(),
    status: z.enum(['thinking', 'running', 'awaiting_approval', 'paused', 'completed', 'failed']).optional(),
    error: z.strictObject({ code: IdSchema }).optional(),
    stream_id: z.uuid().optional(),
    stream_mode: z.literal('snapshot').optional(),
    stream_kind: StreamKindSchema.optional(),
    stream_revision: CountSchema.optional(),
    stream_state: StreamStateSchema.optional(),
    plan: z.array(PlanStepSchema).optional(),
    // Tool calls and their results
    name: z.string().optional(),
    is_error: z.boolean().optional(),
    // Changes to the session. A stream can have a title too.
    title: z.string().optional(),
    mode: SessionModeSchema.optional(),
    state: SessionStateSchema.optional(),
    target_event_id: IdSchema.optional(),
  })
  .meta({ id: 'Payload' });
export type IHubPayload = z.infer<typeof PayloadSchema>;

/** Which agent and model wrote an event. */
export const ProvenanceSchema = z
  .strictObject({
    runtime_id: IdSchema,
    harness: z.string(),
    provider: z.string(),
    model: z.string(),
    capture_fidelity: z.literal('harness_transcript'),
  })
  .meta({ id: 'Provenance' });
export type IHubProvenance = z.infer<typeof ProvenanceSchema>;

/**
 * Why an event was erased: its `author` deleted it, it belongs to a deleted `request`, or an agent wrote it after a
 * deleted message and may have repeated that message (`summary_invalidated`).
 */
export const ErasureReasonSchema = z.enum(['author', 'request', 'summary_invalidated']);
export type IHubErasureReason = z.infer<typeof ErasureReasonSchema>;

export const EventSchema = z
  .strictObject({
    id: IdSchema,
    session_id: IdSchema,
    sequence: CountSchema.min(1),
    type: z.enum(EVENT_TYPES),
    actor_user_id: IdSchema,
    actor_display_name: z.string().describe("The author's name when the event was written"),
    visibility: EventVisibilitySchema,
    reply_to_event_id: IdSchema.nullable().describe(
      "The event that a message quotes, or the request that an agent's event belongs to",
    ),
    payload: PayloadSchema,
    runtime_provenance: ProvenanceSchema.nullable(),
    created_at: TimeSchema,
    content_revision: CountSchema.describe("The session's content revision when the event was read"),
    deleted: z.strictObject({ deleted_at: TimeSchema, reason: ErasureReasonSchema }).optional(),
  })
  .meta({ id: 'Event' });
export type IHubEvent = z.infer<typeof EventSchema>;

/** The result of a write that appends one event. */
export const AppendedSchema = z
  .strictObject({
    event: EventSchema,
    replayed: z.boolean().describe('True when the idempotency key matched an earlier write'),
  })
  .meta({ id: 'Appended' });
export type IHubAppended = z.infer<typeof AppendedSchema>;

/** A page of consecutive events from a session's log. */
export const PageSchema = z
  .strictObject({
    events: z.array(EventSchema),
    cursor: CountSchema.describe('The last sequence that the page covers, counting events that the caller may not see'),
    has_more: z.boolean(),
    current_sequence: CountSchema,
    content_revision: CountSchema,
  })
  .meta({ id: 'Page' });
export type IHubPage = z.infer<typeof PageSchema>;
