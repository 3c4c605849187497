import { z } from 'zod';
import { ActionPlanContextSchema, ExpectedPlanSchema } from '../plans/values.ts';
import {
  AbsolutePathSchema,
  IdSchema,
  NativeIdSchema,
  ProviderIdSchema,
  SessionIdSchema,
  TextSchema,
  ThreadNameSchema,
  WellFormedSchema,
} from '../primitives.ts';
import { ExpectedDigestSchema, RevisionSchema, undoFields, WorktreeOptionSchema } from '../worktrees/worktrees.ts';
import { ApprovalResponseSchema } from './approvals.ts';
import { InputSchema } from './inputs.ts';
import { RulesSchema, SessionSettingsSchema, SettingsChangeSchema, TurnSettingsSchema } from './settings.ts';

const threadId = IdSchema;
const isEvictable = z.boolean().optional();
const operatorConfirmation = z.string().trim().min(1, 'Say who confirmed this').max(1024);
const serverName = WellFormedSchema.trim().min(1).max(256);
const reopenFields = { threadId, operatorConfirmation, settings: SettingsChangeSchema.optional(), isEvictable };
const inputFields = {
  threadId,
  input: InputSchema,
  settings: TurnSettingsSchema.optional(),
  rules: RulesSchema.optional(),
  expectedPlan: ExpectedPlanSchema.nullish(),
};
const accountFields = { provider: ProviderIdSchema, operatorConfirmation };

function action<Kind extends string, Fields extends z.ZodRawShape>(
  kind: Kind,
  summary: string,
  fields: Fields,
): z.ZodObject<{ kind: z.ZodLiteral<Kind> } & Fields, z.core.$strict> {
  return z.strictObject({ kind: z.literal(kind), ...fields }).describe(summary);
}

// No field here may have a default. An action's digest covers its parsed command, so a default added later would
// turn the retry of a stored action into a conflict.
export const ActionCommandSchema = z.discriminatedUnion('kind', [
  action('thread-create', 'Start a thread', {
    provider: ProviderIdSchema,
    workspaceRoot: AbsolutePathSchema,
    name: ThreadNameSchema.optional(),
    ifExists: z.enum(['suffix', 'reuse']).optional(),
    rules: RulesSchema.optional(),
    closeWhenIdle: z.boolean().optional(),
    settings: SessionSettingsSchema.optional(),
    worktree: WorktreeOptionSchema.optional(),
    checkpoints: z.boolean().optional(),
    isEvictable,
  }),
  action('thread-adopt', 'Take over a session that another client started', {
    provider: ProviderIdSchema,
    workspaceRoot: AbsolutePathSchema,
    nativeId: SessionIdSchema,
    operatorConfirmation,
    name: ThreadNameSchema.optional(),
    isEvictable,
  }),
  action('thread-fork', 'Copy an idle or closed thread into a new one', {
    threadId,
    name: ThreadNameSchema.optional(),
    isEvictable,
  }),
  action('thread-rename', 'Rename a thread', { threadId, name: ThreadNameSchema }),
  action('thread-rules-set', "Replace a thread's approval rules", { threadId, rules: RulesSchema }),
  action('thread-close', 'End the processes of an idle thread', { threadId }),
  action('thread-resume', 'Open a closed thread', reopenFields),
  action('thread-recover', 'Open an uncertain or closed thread', reopenFields),
  action('thread-compact', 'Have the agent summarize its context, as a turn', { threadId }),
  action('thread-revert', 'Drop a turn and all after it from the conversation. Files stay as they are', {
    threadId,
    beforeTurnId: NativeIdSchema,
  }),
  action('thread-undo', "Put a turn's files back. The conversation stays as it is", {
    threadId,
    ...undoFields,
    expectedDigest: ExpectedDigestSchema.optional(),
  }),
  action('worktree-merge', "Merge a worktree's work into its checkout", {
    threadId,
    message: WellFormedSchema.trim()
      .regex(/^[^\0]+$/, 'Expected a commit message')
      .max(65_536)
      .optional(),
    into: RevisionSchema.optional(),
    expectedDigest: ExpectedDigestSchema.optional(),
  }),
  action('worktree-remove', "Delete a closed thread's worktree and branch", {
    threadId,
    force: z.boolean().optional(),
    expectedDigest: ExpectedDigestSchema.optional(),
  }),
  action('thread-archive', 'Archive an idle or closed thread, which closes it', { threadId }),
  action('thread-unarchive', 'Bring an archived thread back, still closed', { threadId }),
  action('message', 'Start a turn on an idle thread', inputFields),
  action('queue', 'Start a turn once the thread is idle', inputFields),
  action('queue-cancel', 'Withdraw a queued input', { threadId, actionId: IdSchema }),
  action('queue-resume', 'Let paused inputs run', { threadId }),
  action('steer', 'Add text to a running turn', { threadId, turnId: NativeIdSchema, text: TextSchema }),
  action('interrupt', 'Stop a turn, or withdraw the named input while it is queued', {
    threadId,
    turnId: NativeIdSchema.optional(),
    actionId: IdSchema.optional(),
  }),
  action('reply', 'Answer an approval, a question or a form', {
    threadId,
    approvalId: IdSchema,
    response: ApprovalResponseSchema,
    isAlways: z.boolean().optional(),
    expectedDigest: z.string().max(128).optional(),
  }),
  action('skills-reload', "Read a thread's skills from disk again", { threadId }),
  action('plugins-reload', "Read a thread's plugins from disk again", { threadId }),
  action('mcp-reload', 'Read the MCP settings again, for every thread of the provider', { threadId }),
  action('mcp-reconnect', 'Connect to an MCP server again', { threadId, serverName }),
  action('mcp-set-enabled', 'Turn an MCP server on or off', { threadId, serverName, isEnabled: z.boolean() }),
  action('mcp-login', 'Begin to sign in to an MCP server', { threadId, serverName }),
  action('account-login', "Begin to sign in to a provider's account", accountFields),
  action('account-login-cancel', 'Give up a pending sign-in', { ...accountFields, loginActionId: IdSchema }),
  action('account-logout', "Sign out of a provider's account", accountFields),
]);
export type IActionCommand = z.infer<typeof ActionCommandSchema>;
export type IActionCommandKind = IActionCommand['kind'];
export type IActionCommandOf<Kind extends IActionCommandKind> = Extract<IActionCommand, { kind: Kind }>;

export const ActionSchema = z.strictObject({
  /** One UUID for each intent. Sending it again with the same command returns the first receipt. */
  id: IdSchema,
  /** When set, the action is new only to the controller run with this epoch. */
  runtimeEpoch: IdSchema.optional(),
  /** When set, the action is new only to the ledger with this identity. */
  ledgerId: IdSchema.optional(),
  command: ActionCommandSchema,
  /** Binds the thread to a plan's authority. Null, on a resume or a fork, asks for none. */
  plan: ActionPlanContextSchema.nullish(),
});
export type IAction = z.infer<typeof ActionSchema>;
