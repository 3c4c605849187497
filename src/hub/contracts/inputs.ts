import { z } from 'zod';
import { HUB_LIMITS, INVITATION_LIFETIMES } from './limits.ts';
import type { IHubParams, IHubRouteName } from './routes.ts';

export const HUB_ID_PATTERN = /^[\w.:-]{1,128}$/;

function bytesAtMost(limit: number): z.ZodString {
  return z
    .string()
    .refine((text: string) => new TextEncoder().encode(text).length <= limit, `Expected at most ${limit} bytes`);
}

function label(limit: number): z.ZodString {
  const expected = 'Expected one line of plain text';
  return z
    .string()
    .trim()
    .min(1)
    .max(limit)
    .regex(/^[^\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]*$/u, expected);
}

/** A number in a query. */
function whole(least: number = 0, most: number = 2 ** 31 - 1): z.ZodType<number, number | string> {
  return z
    .union([z.number(), z.string().regex(/^\d+$/, 'Expected a whole number').transform(Number)])
    .pipe(z.int().min(least).max(most));
}

const id = z.string().regex(HUB_ID_PATTERN, 'Expected 1 to 128 letters, digits or the characters _.:-');
const count = z.int32().min(0);
const token = z.string().trim().min(1).max(256);
const title = label(HUB_LIMITS.titleCharacters);
const content = bytesAtMost(HUB_LIMITS.contentBytes);
const spoken = content.regex(/\S/, 'Expected some text');
const password = bytesAtMost(512).refine(
  (text: string) => [...text].length >= 8 && [...text].length <= 128,
  'Expected 8 to 128 characters',
);
const locale = z.enum(['en', 'zh-CN']);
const code = z
  .string()
  .trim()
  .regex(/^\d{8}$/, 'Expected 8 digits');
const guestRole = z.enum(['participant', 'viewer']);
const mode = z.enum(['solo', 'multi']);
const keyed = { idempotency_key: id };
const pinned = { content_revision: count.optional() };

export const DisplayNameSchema = label(HUB_LIMITS.nameCharacters);
export const EmailSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .regex(z.regexes.html5Email, 'Expected an email address');

const signIn = { password, device_name: DisplayNameSchema, remember_device: z.boolean().default(false) };
const sendCode = z.strictObject({
  email: EmailSchema,
  challenge_token: z.string().max(4096).nullish(),
  idempotency_key: z.uuid(),
  locale,
});

const MentionSchema = z.strictObject({ user_id: id, start: count, end: count });
export type IHubMention = z.infer<typeof MentionSchema>;

const ProfileSchema = z.strictObject({
  runtime_id: id,
  harness: title,
  provider: title,
  model: title,
  reasoning_effort: title.optional(),
});
export type IHubProfile = z.infer<typeof ProfileSchema>;

const OfferSchema = z.strictObject({
  provider: title,
  model: title,
  reasoning_efforts: z.array(title).max(16).default([]),
});
export type IHubOffer = z.infer<typeof OfferSchema>;

const message = { content: spoken, mentions: z.array(MentionSchema).max(HUB_LIMITS.mentions).optional() };
const envelope = {
  ...keyed,
  ...pinned,
  reply_to_event_id: id
    .nullable()
    .transform((quoted) => quoted ?? undefined)
    .optional(),
};

const AppendSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('human_chat'),
    ...envelope,
    visibility: z.enum(['session', 'owner_only']).default('session'),
    payload: z.strictObject(message),
  }),
  z.strictObject({
    type: z.literal('agent_request'),
    ...envelope,
    visibility: z.literal('session').default('session'),
    payload: z.strictObject({ ...message, execution_profile: ProfileSchema }),
  }),
]);

const PlanStepSchema = z.strictObject({
  step: bytesAtMost(512),
  status: z.enum(['pending', 'in_progress', 'completed']),
});
const progressText = bytesAtMost(HUB_LIMITS.progressBytes);

const ProgressSchema = z.discriminatedUnion('phase', [
  z
    .strictObject({
      phase: z.literal('stream'),
      stream_id: z.uuid(),
      stream_mode: z.literal('snapshot'),
      stream_kind: z.enum(['answer', 'reasoning', 'tool', 'plan']),
      stream_revision: z.int().min(1).max(HUB_LIMITS.streamRevisions),
      stream_state: z.enum(['running', 'completed', 'failed']),
      content: progressText,
      title: bytesAtMost(256).optional(),
      plan: z.array(PlanStepSchema).max(64).optional(),
    })
    .refine(({ plan, stream_kind }) => !plan || stream_kind === 'plan', 'Only a plan stream has a plan'),
  z.strictObject({
    phase: z.literal('activity'),
    status: z.enum(['thinking', 'running', 'awaiting_approval']),
    content: progressText.optional(),
  }),
  z.strictObject({ phase: z.literal('commentary').optional(), content: progressText }),
]);
export type IHubProgress = z.infer<typeof ProgressSchema>;

const ResponseSchema = z
  .strictObject({
    content,
    status: z.enum(['completed', 'failed']).default('completed'),
    error: z.strictObject({ code: id }).optional(),
  })
  .refine(({ status, error }) => !error || status === 'failed', 'Only a failed response has an error');
export type IHubResponse = z.infer<typeof ResponseSchema>;

const ToolEventSchema = z.strictObject({
  type: z.enum(['tool_call', 'tool_result']),
  payload: z.strictObject({ name: title, content: progressText.optional(), is_error: z.boolean().optional() }),
});

const fromClaim = { ...keyed, ...pinned, runtime_id: id, claim_attempt: count.min(1).optional() };

/** The body of each route that has one, or for a GET its query. Every other route takes no fields. */
export const HUB_INPUTS = {
  sendRegistrationCode: sendCode,
  verifyRegistration: z.strictObject({
    registration_id: z.uuid(),
    code,
    display_name: DisplayNameSchema,
    ...signIn,
    privacy_acknowledged: z.literal(true),
  }),
  sendResetCode: sendCode,
  verifyReset: z
    .strictObject({ reset_id: z.uuid(), email: EmailSchema, code, password, password_confirmation: password, locale })
    .refine((fields) => fields.password === fields.password_confirmation, 'The two passwords differ'),
  previewLink: z.strictObject({ link_token: token }),
  redeemLink: z.strictObject({
    link_token: token,
    email: EmailSchema.optional(),
    display_name: DisplayNameSchema.optional(),
    ...signIn,
  }),
  login: z.strictObject({ email: EmailSchema, ...signIn }),
  renameAccount: z.strictObject({ display_name: DisplayNameSchema }),
  deleteAccount: z.strictObject({ confirmation: z.literal('DELETE') }),
  renameDevice: z.strictObject({ name: DisplayNameSchema }),
  claimGrant: z.strictObject({ authorization_token: token, device_name: DisplayNameSchema }),

  createProject: z.strictObject({ title, ...keyed }),
  renameProject: z.strictObject({ title }),
  transferProject: z.strictObject({ target_user_id: id, ...keyed }),
  setRole: z.strictObject({ role: guestRole }),
  listMentions: z.strictObject({ before_event_id: id.optional() }),
  invite: z.strictObject({
    role: guestRole.default('participant'),
    ttl: z.enum(Object.keys(INVITATION_LIFETIMES) as (keyof typeof INVITATION_LIFETIMES)[]).default('24h'),
  }),
  previewInvitation: z.strictObject({ invite_token: token }),
  acceptInvitation: z.strictObject({ invite_token: token }),

  createSession: z.strictObject({
    title,
    mode,
    visibility: z.enum(['project', 'private']).default('project'),
    ...keyed,
  }),
  changeSession: z.strictObject({
    title: title.optional(),
    mode: mode.optional(),
    state: z.enum(['active', 'archived']).optional(),
    idempotency_key: id.optional(),
  }),
  setVisibility: z.strictObject({ visible: z.boolean(), expected_revision: count, ...keyed }),

  replay: z.strictObject({ after_sequence: whole().default(0), limit: whole(1, HUB_LIMITS.pageEvents).default(100) }),
  readContext: z.strictObject({ after_sequence: whole().default(0), through_sequence: whole().optional() }),
  append: AppendSchema,
  deleteMessage: z.strictObject(keyed),
  commitLocalTurn: z.strictObject({
    ...keyed,
    ...pinned,
    runtime_id: id,
    base_sequence: count,
    request: z.strictObject({ content: spoken }),
    tool_events: z.array(ToolEventSchema).max(HUB_LIMITS.toolEvents).default([]),
    response: ResponseSchema,
  }),
  createTicket: z.strictObject({ session_id: id }),

  listRuntimes: z.strictObject({ project_id: id.optional() }),
  registerRuntime: z.strictObject({
    project_id: id,
    purpose: z.literal('execution').default('execution'),
    harness: title,
    provider: title,
    model: title,
    execution_profiles: z.array(OfferSchema).min(1).max(HUB_LIMITS.profiles).optional(),
    context_deletion_version: z.literal([0, 1]).default(0),
  }),
  listWork: z.strictObject({ unless_digest: id.optional() }),
  claim: z.strictObject({ runtime_id: id }),
  progress: z.strictObject({ ...fromClaim, payload: ProgressSchema }),
  complete: z.strictObject({ ...fromClaim, payload: ResponseSchema }),
  readExecution: z.strictObject({ runtime_id: id, claim_attempt: whole(1) }),
} satisfies Partial<Record<IHubRouteName, z.ZodType>>;

export const SubscribeSchema = z.strictObject({ type: z.literal('subscribe'), session_id: id, after_sequence: count });

type IInputs = typeof HUB_INPUTS;

/** A route's fields and the parameters of its path, as a caller gives them. */
export type IHubFields<Name extends IHubRouteName> = IHubParams<Name> &
  (Name extends keyof IInputs ? z.input<IInputs[Name]> : unknown);

/** The same, once they are checked. */
export type IHubInput<Name extends IHubRouteName> = IHubParams<Name> &
  (Name extends keyof IInputs ? z.output<IInputs[Name]> : unknown);
