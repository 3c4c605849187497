import { z } from 'zod';
import { COLLABORATION_LIMITS as LIMITS } from '../limits.ts';
import {
  AbsolutePathSchema,
  IdSchema,
  NativeIdSchema,
  ProviderIdSchema,
  Sha256Schema,
  WellFormedSchema,
} from '../primitives.ts';

// The task values that appear both in commands and in records.

export function textOfBytes(limit: number): z.ZodString {
  return WellFormedSchema.refine(
    (text: string): boolean => text.length <= limit && new TextEncoder().encode(text).length <= limit,
    `Expected at most ${limit} bytes of UTF-8`,
  );
}

export const LabelSchema = WellFormedSchema.trim().min(1).max(LIMITS.labelCharacters);
export const SummarySchema = textOfBytes(LIMITS.summaryBytes).regex(/\S/, 'Expected some text');
export const BodySchema = textOfBytes(LIMITS.bodyBytes);

/**
 * Who sends a task command: a host or an agent. The controller does not verify it, so a host must authenticate its own
 * users. An agent is identified by its credential.
 */
export const ActorSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('host'), operatorRef: LabelSchema }),
  z.strictObject({ kind: z.literal('agent'), agentId: IdSchema }),
]);
export type IActor = z.infer<typeof ActorSchema>;
/** The author of a message. `runtime` is the controller, which reports failures and never speaks for an agent. */
export type IAuthor = IActor | { kind: 'runtime' };

export const EffectSchema = z.enum(['read', 'write', 'commit', 'push']);
export type IWorkEffect = z.infer<typeof EffectSchema>;
export const EffectsSchema = z.array(EffectSchema).max(EffectSchema.options.length);

/** A relative path. Parsing removes each `.`, and any doubled or trailing slash. */
const RelativePathSchema = WellFormedSchema.max(1024)
  .refine(
    (path: string): boolean => !path.startsWith('/') && !path.includes('\0') && !path.split('/').includes('..'),
    'Expected a relative path that does not use ".."',
  )
  .overwrite((path: string): string =>
    path
      .split('/')
      .filter((part) => part !== '' && part !== '.')
      .join('/'),
  );

/** A part of a workspace. An empty `pathPrefix` is all of it. */
export const ScopeSchema = z.strictObject({ workspaceRoot: AbsolutePathSchema, pathPrefix: RelativePathSchema });
export type IScope = z.infer<typeof ScopeSchema>;
export const ScopesSchema = z.array(ScopeSchema).max(LIMITS.scopes);

/** What a piece of work may do, such as read or write, and the parts of workspaces in which it may do that. */
export interface IReach {
  effects: IWorkEffect[];
  scopes: IScope[];
}

const abilities = {
  canSpawn: z.boolean(),
  canManagePeerSubscriptions: z.boolean(),
  canExecuteRequests: z.boolean(),
};

export const PermissionsSchema = z.strictObject({ effects: EffectsSchema, scopes: ScopesSchema, ...abilities });
export type IPermissions = z.infer<typeof PermissionsSchema>;

export const TaskPolicySchema = z.strictObject({
  providers: z.array(ProviderIdSchema).min(1).max(32),
  workspaceRoots: z.array(AbsolutePathSchema).min(1).max(LIMITS.scopes),
  effects: EffectsSchema,
  ...abilities,
  /** Whether a task request runs as soon as it can. Otherwise each turn waits for `request-dispatch`. */
  automaticDispatch: z.boolean(),
  /** How many turns may run at once. */
  concurrencyLimit: z.int().min(1),
  /**
   * How many agents may be spawned over the task's whole life. `automaticTurnLimit` likewise limits the turns that the
   * host did not ask for.
   */
  spawnLimit: z.int().min(0),
  automaticTurnLimit: z.int().min(0),
});
export type ITaskPolicy = z.infer<typeof TaskPolicySchema>;

export const PlanReferenceSchema = z.strictObject({
  directory: AbsolutePathSchema,
  planDigest: Sha256Schema,
  breakdownDigest: Sha256Schema.nullable().default(null),
  milestoneId: IdSchema.nullable().default(null),
});
export type IPlanReference = z.infer<typeof PlanReferenceSchema>;

export const SkillSelectionSchema = z.strictObject({ name: LabelSchema, mode: LabelSchema });
export type ISkillSelection = z.infer<typeof SkillSelectionSchema>;

/** A pointer to evidence, such as a report or a file. It grants no access to it. */
export const ArtifactReferenceSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('report'), reportId: IdSchema, sha256: Sha256Schema }),
  z.strictObject({
    kind: z.literal('repository'),
    workspaceRoot: AbsolutePathSchema,
    path: RelativePathSchema,
    commit: LabelSchema.optional(),
    sha256: Sha256Schema.optional(),
    lines: z
      .strictObject({ start: z.int().min(1), end: z.int().min(1) })
      .refine(({ start, end }) => start <= end, 'The range ends before it starts')
      .optional(),
  }),
  z.strictObject({
    kind: z.literal('native'),
    provider: ProviderIdSchema,
    nativeId: NativeIdSchema,
    turnId: NativeIdSchema,
    itemId: NativeIdSchema,
    sha256: Sha256Schema,
  }),
  PlanReferenceSchema.extend({ kind: z.literal('plan') }),
]);
export type IArtifactReference = z.infer<typeof ArtifactReferenceSchema>;
export const ReferencesSchema = z.array(ArtifactReferenceSchema).max(LIMITS.references);

export const MessageKindSchema = z.enum(['information', 'request', 'reply', 'status']);
export type IMessageKind = z.infer<typeof MessageKindSchema>;

export const TaskStateSchema = z.enum(['active', 'paused', 'stopped']);
export type ITaskState = z.infer<typeof TaskStateSchema>;

export const MemberStateSchema = z.enum(['active', 'paused', 'revoked']);
export type IMemberState = z.infer<typeof MemberStateSchema>;

export const RequestStateSchema = z.enum([
  'open',
  'pending',
  'running',
  'waiting-children',
  'needs-input',
  'paused',
  'interrupted',
  'uncertain',
  'completed',
  'failed',
  'canceled',
]);
export type IRequestState = z.infer<typeof RequestStateSchema>;

export const BlockedReasonSchema = z.enum([
  'task-paused',
  'member-paused',
  'not-permitted',
  'grant-changed',
  'plan-closed',
  'awaiting-dispatch',
  'turn-limit',
  'agent-closed',
  'agent-uncertain',
  'provider-unavailable',
  'skill-unavailable',
  'terminal-held',
  'agent-busy',
  'concurrency-limit',
]);
export type IBlockedReason = z.infer<typeof BlockedReasonSchema>;
