// The contract of the agents feature. A runtime is one person's agent, on one device, registered in one project.

import { z } from 'zod';
import { AppendedSchema, EventSchema, PlanStepSchema, StreamKindSchema, StreamStateSchema } from './events.ts';
import {
  bytesAtMost,
  ContentSchema,
  CountSchema,
  IdSchema,
  NonBlankContentSchema,
  queryInteger,
  TimeSchema,
  TitleSchema,
} from './fields.ts';
import { HUB_LIMITS } from './limits.ts';
import { type IHubRoutes, NO_FIELDS } from './route.ts';

/** A model that a runtime can answer with. */
export const OfferSchema = z.strictObject({
  provider: TitleSchema,
  model: TitleSchema,
  reasoning_efforts: z.array(TitleSchema).max(16).default([]),
});
export type IHubOffer = z.infer<typeof OfferSchema>;

export const RuntimeSchema = z
  .strictObject({
    id: IdSchema,
    project_id: IdSchema,
    device_id: IdSchema,
    device_name: z.string(),
    purpose: z.literal('execution'),
    harness: z.string().describe('The agent program, such as codex or claude-code'),
    provider: z.string(),
    model: z.string(),
    execution_profiles: z
      .array(OfferSchema)
      .nullable()
      .describe('Null when the runtime offers only its own provider and model'),
    status: z.enum(['online', 'offline']),
    last_seen_at: TimeSchema,
  })
  .meta({ id: 'Runtime' });
export type IHubRuntime = z.infer<typeof RuntimeSchema>;

/**
 * The answer to a runtime that asks to work on an agent request: a time-limited lease on the request, or the reason why
 * it needs no answer.
 */
export const ClaimSchema = z.discriminatedUnion('status', [
  z.strictObject({ status: z.enum(['paused', 'completed']) }),
  z.strictObject({
    status: z.literal('claimed'),
    attempt_count: CountSchema,
    lease_expires_at: TimeSchema,
    content_revision: CountSchema,
    request: EventSchema,
  }),
]);
export type IHubClaim = z.infer<typeof ClaimSchema>;

const ProgressTextSchema = bytesAtMost(HUB_LIMITS.progressBytes);

const ProgressSchema = z.discriminatedUnion('phase', [
  z
    .strictObject({
      phase: z.literal('stream'),
      stream_id: z.uuid(),
      stream_mode: z.literal('snapshot'),
      stream_kind: StreamKindSchema,
      stream_revision: z.int().min(1).max(HUB_LIMITS.streamRevisions),
      stream_state: StreamStateSchema,
      content: ProgressTextSchema,
      title: bytesAtMost(256).optional(),
      plan: z.array(PlanStepSchema).max(64).optional(),
    })
    .refine(({ plan, stream_kind }) => !plan || stream_kind === 'plan', 'Only a plan stream has a plan'),
  z.strictObject({
    phase: z.literal('activity'),
    status: z.enum(['thinking', 'running', 'awaiting_approval']),
    content: ProgressTextSchema.optional(),
  }),
  z.strictObject({ phase: z.literal('commentary').optional(), content: ProgressTextSchema }),
]);
export type IHubProgress = z.infer<typeof ProgressSchema>;

const ResponseSchema = z
  .strictObject({
    content: ContentSchema,
    status: z.enum(['completed', 'failed']).default('completed'),
    error: z.strictObject({ code: IdSchema }).optional(),
  })
  .refine(({ status, error }) => !error || status === 'failed', 'Only a failed response has an error');
export type IHubResponse = z.infer<typeof ResponseSchema>;

const ToolEventSchema = z.strictObject({
  type: z.enum(['tool_call', 'tool_result']),
  payload: z.strictObject({
    name: TitleSchema,
    content: ProgressTextSchema.optional(),
    is_error: z.boolean().optional(),
  }),
});

/** The input fields of a write by the runtime that holds a request's lease. */
const LEASE_FIELDS = {
  idempotency_key: IdSchema,
  content_revision: CountSchema.optional(),
  runtime_id: IdSchema,
  claim_attempt: CountSchema.min(1).optional(),
};

export const AGENT_ROUTES = {
  listRuntimes: {
    method: 'GET',
    path: '/v1/runtimes',
    access: 'account',
    summary: "Lists the caller's own runtimes",
    input: z.strictObject({ project_id: IdSchema.optional() }),
    result: z.strictObject({ runtimes: z.array(RuntimeSchema) }),
  },
  registerRuntime: {
    method: 'POST',
    path: '/v1/runtimes',
    access: 'device',
    summary: 'Registers a runtime, or updates its models',
    input: z.strictObject({
      project_id: IdSchema,
      purpose: z.literal('execution').default('execution'),
      harness: TitleSchema,
      provider: TitleSchema,
      model: TitleSchema,
      execution_profiles: z.array(OfferSchema).min(1).max(HUB_LIMITS.profiles).optional(),
      context_deletion_version: z.literal([0, 1]).default(0),
    }),
    result: z.strictObject({ runtime: RuntimeSchema }),
    status: 201,
    bodyBytes: 256 * 1024,
  },
  heartbeat: {
    method: 'POST',
    path: '/v1/runtimes/:runtime_id/heartbeat',
    access: 'device',
    summary: 'Keeps a runtime online',
    input: NO_FIELDS,
    result: z.strictObject({ runtime: RuntimeSchema }),
  },
  listWork: {
    method: 'GET',
    path: '/v1/runtimes/:runtime_id/agent-requests',
    access: 'device',
    summary: "Lists a runtime's unfinished requests, or waits for that list to change",
    input: z.strictObject({ unless_digest: IdSchema.optional() }),
    result: z.strictObject({
      requests: z.array(z.strictObject({ event_id: IdSchema, session_id: IdSchema })),
      digest: IdSchema,
    }),
  },

  claim: {
    method: 'POST',
    path: '/v1/sessions/:session_id/agent-requests/:event_id/claim',
    access: 'device',
    summary: 'Takes the lease on a request',
    input: z.strictObject({ runtime_id: IdSchema }),
    result: ClaimSchema,
  },
  progress: {
    method: 'POST',
    path: '/v1/sessions/:session_id/agent-requests/:event_id/progress',
    access: 'device',
    summary: 'Appends progress, and renews the lease',
    input: z.strictObject({ ...LEASE_FIELDS, payload: ProgressSchema }),
    result: AppendedSchema.extend({ lease_expires_at: TimeSchema.nullable() }),
    status: 201,
    bodyBytes: HUB_LIMITS.eventBodyBytes,
  },
  complete: {
    method: 'POST',
    path: '/v1/sessions/:session_id/agent-requests/:event_id/complete',
    access: 'device',
    summary: 'Appends the response, which ends the request',
    input: z.strictObject({ ...LEASE_FIELDS, payload: ResponseSchema }),
    result: AppendedSchema,
    status: 201,
    bodyBytes: HUB_LIMITS.eventBodyBytes,
  },
  readExecution: {
    method: 'GET',
    path: '/v1/sessions/:session_id/agent-requests/:event_id/execution',
    access: 'device',
    summary: 'Tells whether a lease is still held',
    input: z.strictObject({ runtime_id: IdSchema, claim_attempt: queryInteger(1) }),
    result: z.strictObject({ active: z.boolean() }),
  },
  pause: {
    method: 'POST',
    path: '/v1/sessions/:session_id/agent-requests/:event_id/pause',
    access: 'account',
    summary: 'Stops a request permanently. Author only',
    input: NO_FIELDS,
    result: z.strictObject({ status: z.literal('paused'), event: EventSchema }),
  },
  commitLocalTurn: {
    method: 'POST',
    path: '/v1/sessions/:session_id/local-turns',
    access: 'device',
    summary: "Appends, in one transaction, a turn that ran on the caller's machine",
    input: z.strictObject({
      idempotency_key: IdSchema,
      content_revision: CountSchema.optional(),
      runtime_id: IdSchema,
      base_sequence: CountSchema,
      request: z.strictObject({ content: NonBlankContentSchema }),
      tool_events: z.array(ToolEventSchema).max(HUB_LIMITS.toolEvents).default([]),
      response: ResponseSchema,
    }),
    result: z.strictObject({
      request_event: EventSchema,
      tool_events: z.array(EventSchema),
      response_event: EventSchema,
      reconciliation_required: z
        .boolean()
        .describe('True when events were appended after base_sequence, which the agent has not seen'),
      replayed: z.boolean(),
    }),
    status: 201,
    bodyBytes: HUB_LIMITS.eventBodyBytes,
  },
} as const satisfies IHubRoutes;
