import { z } from 'zod';
import { ActionPlanContextSchema, ExpectedPlanSchema } from '../plans/values.ts';
import {
  AbsolutePathSchema,
  AccountNameSchema,
  IdSchema,
  NativeIdSchema,
  ProviderIdSchema,
  SessionIdSchema,
  TextSchema,
  ThreadNameSchema,
  WellFormedSchema,
} from '../primitives.ts';
import { WORKTREE_ACTIONS } from '../worktrees/delivery.ts';
import {
  CommitMessageSchema,
  ExpectedDigestSchema,
  RevisionSchema,
  ShellCommandSchema,
  undoFields,
  WorktreeOptionSchema,
} from '../worktrees/worktrees.ts';
import { action } from './action-declaration.ts';
import { ApprovalResponseSchema } from './approvals.ts';
import { InputSchema } from './inputs.ts';
import { RulesSchema, SessionSettingsSchema, SettingsChangeSchema, TurnSettingsSchema } from './settings.ts';
import { setupFields } from './setup.ts';

const threadId = IdSchema;
const isEvictable = z.boolean().optional();
/** Has the agent record its spending, and ask, before each model request. A job with a limit on spending sets it. */
const isMetered = z.boolean().optional();
const operatorConfirmation = z.string().trim().min(1, 'Say who confirmed this').max(1024);
const serverName = WellFormedSchema.trim().min(1).max(256);
const reopenFields = { threadId, operatorConfirmation, settings: SettingsChangeSchema.optional(), isEvictable };
const inputFields = {
  threadId,
  input: InputSchema,
  settings: TurnSettingsSchema.optional(),
  rules: RulesSchema.optional(),
  expectedPlan: ExpectedPlanSchema.nullish(),
  // An input's variables and servers change the thread's when its turn starts, and its metadata when it is accepted.
  env: setupFields.env,
  mcpServers: setupFields.mcpServers,
  metadata: setupFields.metadata,
};
const account = AccountNameSchema.optional();
const accountFields = { provider: ProviderIdSchema, account, operatorConfirmation };

/** The actions that a provider's `control` method carries out on an idle session. */
const SESSION_CONTROLS = [
  action('thread-revert', {
    summary: 'Drop a turn and all after it from the conversation. Files stay as they are',
    fields: {
      threadId,
      beforeTurnId: NativeIdSchema,
    },
    needs: 'capability',
    sessionUse: 'input',
  }),
  action('skills-reload', {
    summary: "Read a thread's skills from disk again",
    fields: { threadId },
    needs: 'capability',
  }),
  action('plugins-reload', {
    summary: "Read a thread's plugins from disk again",
    fields: { threadId },
    needs: 'capability',
  }),
  action('mcp-reload', {
    summary: 'Read the MCP settings again, for every thread of the provider',
    fields: { threadId },
    needs: 'capability',
  }),
  action('mcp-reconnect', {
    summary: 'Connect to an MCP server again',
    fields: { threadId, serverName },
    needs: 'capability',
  }),
  action('mcp-set-enabled', {
    summary: 'Turn an MCP server on or off',
    fields: { threadId, serverName, isEnabled: z.boolean() },
    needs: 'capability',
  }),
] as const;

/** A change to an idle session. */
export type ISessionControl = z.infer<(typeof SESSION_CONTROLS)[number]>;

// No field here may have a default. An action's digest covers its parsed command, so a default added later would
// turn the retry of a stored action into a conflict.
export const ActionCommandSchema = z.discriminatedUnion('kind', [
  action('thread-create', {
    summary: 'Start a thread',
    fields: {
      provider: ProviderIdSchema,
      account,
      workspaceRoot: AbsolutePathSchema,
      name: ThreadNameSchema.optional(),
      ifExists: z.enum(['suffix', 'reuse']).optional(),
      rules: RulesSchema.optional(),
      closeWhenIdle: z.boolean().optional(),
      settings: SessionSettingsSchema.optional(),
      worktree: WorktreeOptionSchema.optional(),
      checkpoints: z.boolean().optional(),
      /** Where the CLI has a sandbox on, hides the saved conversations of every CLI from the agent's commands. */
      hidesHistory: z.boolean().optional(),
      ...setupFields,
      isMetered,
      isEvictable,
    },
    needs: 'provider',
  }),
  action('thread-adopt', {
    summary: 'Take over a session that another client started',
    fields: {
      provider: ProviderIdSchema,
      account,
      workspaceRoot: AbsolutePathSchema,
      nativeId: SessionIdSchema,
      operatorConfirmation,
      name: ThreadNameSchema.optional(),
      isEvictable,
    },
    needs: 'capability',
  }),
  action('thread-fork', {
    summary: 'Copy an idle or closed thread into a new one',
    fields: {
      threadId,
      name: ThreadNameSchema.optional(),
      isEvictable,
    },
    needs: 'capability',
  }),
  action('thread-handoff', {
    summary: "Start a thread that takes over another's name, files and work",
    fields: {
      threadId,
      provider: ProviderIdSchema,
      account,
      settings: SessionSettingsSchema.optional(),
      env: setupFields.env,
      mcpServers: setupFields.mcpServers,
      metadata: setupFields.metadata,
      isMetered,
      isEvictable,
    },
    needs: 'provider',
  }),
  action('thread-rename', {
    summary: 'Rename a thread',
    fields: { threadId, name: ThreadNameSchema },
    needs: 'provider',
    isOpenToAgents: true,
  }),
  action('thread-rules-set', {
    summary: "Replace a thread's approval rules",
    fields: { threadId, rules: RulesSchema },
    needs: 'nothing',
  }),
  action('thread-update', {
    summary: "Change a thread's variables, MCP servers, tools or metadata, from its next turn on",
    fields: { threadId, ...setupFields, isMetered },
    needs: 'nothing',
    isOpenToAgents: true,
  }),
  action('thread-close', {
    summary: 'End the processes of an idle thread',
    fields: { threadId },
    needs: 'nothing',
    isOpenToAgents: true,
  }),
  action('thread-resume', {
    summary: 'Open a closed thread',
    fields: reopenFields,
    needs: 'provider',
    sessionUse: 'open',
    isOpenToAgents: true,
  }),
  action('thread-recover', {
    summary: 'Open an uncertain or closed thread',
    fields: reopenFields,
    needs: 'provider',
    sessionUse: 'recover',
  }),
  action('thread-compact', {
    summary: 'Have the agent summarize its context, as a turn',
    fields: { threadId },
    needs: 'capability',
    sessionUse: 'input',
    isOpenToAgents: true,
  }),
  action('thread-undo', {
    summary: "Put a turn's files back. The conversation stays as it is",
    fields: {
      threadId,
      ...undoFields,
      expectedDigest: ExpectedDigestSchema.optional(),
    },
    needs: 'files',
  }),
  action('worktree-merge', {
    summary: "Merge a worktree's work into its checkout",
    fields: {
      threadId,
      message: CommitMessageSchema.optional(),
      squash: z.boolean().optional(),
      /** A shell command that must succeed on the merged files before the branch moves. */
      check: ShellCommandSchema.optional(),
      into: RevisionSchema.optional(),
      expectedDigest: ExpectedDigestSchema.optional(),
    },
    needs: 'files',
  }),
  action('worktree-remove', {
    summary: "Delete a closed thread's worktree and branch",
    fields: {
      threadId,
      force: z.boolean().optional(),
      expectedDigest: ExpectedDigestSchema.optional(),
    },
    needs: 'files',
  }),
  ...WORKTREE_ACTIONS,
  action('thread-archive', {
    summary: 'Archive an idle or closed thread, which closes it',
    fields: { threadId },
    needs: 'capability',
  }),
  action('thread-unarchive', {
    summary: 'Bring an archived thread back, still closed',
    fields: { threadId },
    needs: 'capability',
  }),
  action('message', {
    summary: 'Start a turn on an idle thread',
    fields: inputFields,
    needs: 'provider',
    sessionUse: 'input',
    isOpenToAgents: true,
  }),
  action('queue', {
    summary: 'Start a turn once the thread is idle',
    fields: inputFields,
    needs: 'provider',
    sessionUse: 'input',
    isOpenToAgents: true,
  }),
  action('queue-cancel', {
    summary: 'Withdraw a queued input',
    fields: { threadId, actionId: IdSchema },
    needs: 'nothing',
    isOpenToAgents: true,
  }),
  action('queue-resume', {
    summary: 'Let paused inputs run',
    fields: { threadId },
    needs: 'provider',
    isOpenToAgents: true,
  }),
  action('steer', {
    summary: 'Add text to a running turn',
    fields: { threadId, turnId: NativeIdSchema, text: TextSchema },
    needs: 'capability',
    sessionUse: 'input',
    isOpenToAgents: true,
  }),
  action('interrupt', {
    summary: 'Stop a turn, or withdraw the named input while it is queued',
    fields: {
      threadId,
      turnId: NativeIdSchema.optional(),
      actionId: IdSchema.optional(),
    },
    needs: 'nothing',
    isOpenToAgents: true,
  }),
  action('reply', {
    summary: 'Answer an approval, a question or a form',
    fields: {
      threadId,
      approvalId: IdSchema,
      response: ApprovalResponseSchema,
      isAlways: z.boolean().optional(),
      expectedDigest: z.string().max(128).optional(),
    },
    needs: 'provider',
  }),
  action('mcp-login', {
    summary: 'Begin to sign in to an MCP server',
    fields: { threadId, serverName },
    needs: 'capability',
  }),
  action('account-login', {
    summary: "Begin to sign in to a provider's account",
    fields: accountFields,
    needs: 'capability',
  }),
  action('account-login-cancel', {
    summary: 'Give up a pending sign-in',
    fields: { ...accountFields, loginActionId: IdSchema },
    needs: 'capability',
  }),
  action('account-logout', {
    summary: "Sign out of a provider's account",
    fields: accountFields,
    needs: 'capability',
  }),
  ...SESSION_CONTROLS,
]);
export type IActionCommand = z.infer<typeof ActionCommandSchema>;
export type IActionCommandKind = IActionCommand['kind'];
export type IActionCommandOf<Kind extends IActionCommandKind> = Extract<IActionCommand, { kind: Kind }>;

export const ActionSchema = z.strictObject({
  /** One UUID for each intent. Sending it again with the same command returns the first receipt. */
  id: IdSchema,
  /**
   * When set, a new action is refused if the controller has restarted since `status` gave this value. A repeat still
   * returns its receipt.
   */
  runtimeEpoch: IdSchema.optional(),
  /** When set, a new action is refused unless the ledger has this identity. A repeat still returns its receipt. */
  ledgerId: IdSchema.optional(),
  command: ActionCommandSchema,
  /**
   * Binds the thread to authorized work on a plan. Null, on a resume or a fork, asks for a thread that is bound to no
   * plan.
   */
  plan: ActionPlanContextSchema.nullish(),
});
export type IAction = z.infer<typeof ActionSchema>;
