import { z } from 'zod';
import { HOST_COMMANDS } from './browser-actions/commands.ts';
import { AccountSchema, LoginSchema, UsageSchema } from './catalog/accounts.ts';
import {
  ConfigurationSchema,
  catalogOf,
  McpResourceSchema,
  McpServerSchema,
  McpToolSchema,
  ModelSchema,
  SkillPreviewSchema,
  SkillSchema,
} from './catalog/catalog.ts';
import { NAMED_ACCOUNT_COMMANDS } from './catalog/named-accounts.ts';
import { CONFIG_COMMANDS } from './config/config.ts';
import { command, httpCommand, type ICommandDeclaration } from './declaration.ts';
import { type IEventStream, JournalEventSchema } from './events/events.ts';
import { SESSION_COMMANDS } from './history/commands.ts';
import { INBOX_COMMANDS } from './inbox/inbox.ts';
import { JOB_COMMANDS } from './jobs/commands.ts';
import { SCHEDULE_COMMANDS } from './jobs/schedules.ts';
import { LIMITS } from './limits.ts';
import { type IPlanResult, PlanCommandSchema } from './plans/commands.ts';
import { ActionPlanContextSchema } from './plans/values.ts';
import {
  AbsolutePathSchema,
  accountField,
  IdSchema,
  ProviderIdSchema,
  pageFields,
  pageOf,
  SequenceSchema,
  ThreadNameSchema,
  TimestampSchema,
} from './primitives.ts';
import { PROGRAM_TOOL_COMMANDS } from './program-tools/commands.ts';
import { STORAGE_COMMANDS, StorageUseSchema } from './storage/storage.ts';
import { CollaborationCommandSchema, type ICollaborationResult } from './tasks/commands.ts';
import { ActorSchema } from './tasks/values.ts';
import { ActionSchema } from './threads/actions.ts';
import { ApprovalSchema, ApprovalStateSchema } from './threads/approvals.ts';
import { DENIAL_COMMANDS } from './threads/denials.ts';
import { skillFields } from './threads/inputs.ts';
import { LiveItemsSchema } from './threads/items.ts';
import { ProviderCapabilitiesSchema, ProviderStatusSchema } from './threads/providers.ts';
import { ActionReceiptSchema, ReceiptSummarySchema } from './threads/receipts.ts';
import { StoredRulesSchema } from './threads/settings.ts';
import { COST_COMMANDS } from './threads/spending.ts';
import { ManagedThreadSchema } from './threads/threads.ts';
import { DELIVERY_COMMANDS } from './worktrees/delivery.ts';
import { WORKTREE_COMMANDS } from './worktrees/worktrees.ts';

export type { ICommandDeclaration };

export const StatusSchema = z.object({
  runtimeEpoch: z.string(),
  ledgerId: z.string(),
  pid: z.int(),
  version: z.string(),
  stateRoot: z.string(),
  allowedRoots: z.array(z.string()),
  providers: z.array(ProviderStatusSchema),
  startedAt: TimestampSchema,
  /** The rules that apply to every thread. */
  rules: StoredRulesSchema,
  /** How much room the state root takes. Null when the store does not answer within a second. */
  storage: StorageUseSchema.nullable(),
});
export type IStatus = z.infer<typeof StatusSchema>;

const StopResultSchema = z.object({
  state: z.enum(['stopping', 'stopped']),
  /**
   * The threads that had work in progress, as they were when the stop began. Null when the store did not answer within
   * a second.
   */
  threads: z
    .array(
      ManagedThreadSchema.pick({
        id: true,
        name: true,
        state: true,
        activeActionId: true,
        queuedCount: true,
        hasBackgroundWork: true,
      }),
    )
    .nullable(),
});

const threadId = IdSchema.describe('The ID of a thread');
const actionId = IdSchema.describe('The ID of an action');
const provider = ProviderIdSchema.describe('The provider');
const workspaceRoot = AbsolutePathSchema.describe('The workspace');
const mcpServerFields = {
  threadId,
  serverName: z.string().trim().min(1).describe('The name of an MCP server'),
  ...pageFields,
};
const journalFields = {
  afterSequence: SequenceSchema.optional().describe('Begin after this journal sequence'),
  threadId: threadId.optional(),
};

/**
 * Every request, declared once. Routing, client types, CLI flags and the reference tables derive from this.
 *
 * @example
 * for (const [kind, { summary }] of Object.entries(COMMANDS)) console.log(kind, summary);
 */
export const COMMANDS = {
  status: httpCommand('Show the controller and its providers', {}, StatusSchema),
  stop: command('Shut the controller down', {}, StopResultSchema),
  action: httpCommand('Record an action and return its receipt', { action: ActionSchema }, ActionReceiptSchema),
  capabilities: httpCommand(
    'Show what a provider can do',
    { provider, threadId: threadId.optional() },
    ProviderCapabilitiesSchema,
  ),
  'managed-threads': httpCommand('List threads, newest first', pageFields, pageOf(ManagedThreadSchema)),
  'managed-thread': httpCommand('Read a thread', { threadId }, ManagedThreadSchema),
  'managed-thread-name': httpCommand(
    'Find a thread by its name',
    { name: ThreadNameSchema.describe('The name of a thread') },
    ManagedThreadSchema,
  ),
  'find-ids': httpCommand(
    'Find the threads, actions and approvals whose IDs start with a prefix, up to 8 of each',
    {
      prefix: z
        .string()
        .trim()
        .toLowerCase()
        .regex(/^[\da-f-]{1,36}$/, 'Expected the start of a UUID')
        .describe('The start of an ID'),
    },
    z.object({ data: z.array(z.object({ type: z.enum(['thread', 'action', 'approval']), id: z.string() })) }),
  ),
  'suggest-thread-name': httpCommand(
    'Suggest a free thread name',
    { topic: z.string().max(LIMITS.textCharacters).describe('What the thread is about') },
    z.object({ name: z.string() }),
  ),
  'live-items': httpCommand(
    "Read a thread's recent items from memory",
    {
      threadId,
      afterRevision: z.int().min(0).optional().describe('Return no items if the window is still at this revision'),
    },
    LiveItemsSchema,
  ),
  actions: httpCommand(
    "List a thread's receipts, newest first",
    { threadId, ...pageFields },
    pageOf(ReceiptSummarySchema),
  ),
  'action-receipt': httpCommand('Read a receipt with its result', { actionId }, ActionReceiptSchema),
  'action-wait': httpCommand(
    'Wait for a receipt to progress',
    {
      actionId,
      timeoutMs: z.int().min(0).max(LIMITS.waitMs).optional().describe('Return after this long, 30000 unless set'),
      until: z
        .enum(['native-id', 'delivered', 'settled'])
        .optional()
        .describe('What to wait for, native-id unless set'),
    },
    ActionReceiptSchema,
  ),
  approvals: httpCommand(
    'List approvals and questions, newest first',
    {
      threadId: threadId.optional(),
      state: ApprovalStateSchema.optional().describe('Only those in this state'),
      ...pageFields,
    },
    pageOf(ApprovalSchema),
  ),
  approval: httpCommand(
    'Read an approval or a question',
    { approvalId: IdSchema.describe('The ID of an approval') },
    ApprovalSchema,
  ),
  events: httpCommand(
    'Read a page of the journal',
    { ...journalFields, limit: pageFields.limit },
    z.object({ data: z.array(JournalEventSchema), hasMore: z.boolean() }),
  ),
  subscribe: httpCommand(
    'Replay the journal, then follow it and the live items',
    {
      ...journalFields,
      actionId: actionId.optional().describe('Only this action, and the approvals that can hold it up'),
      isPassive: z.boolean().optional().describe('Do not keep the controller from exiting when idle'),
    },
    z.custom<IEventStream>(),
  ),
  ...SESSION_COMMANDS,
  models: httpCommand(
    "List a provider's models and their efforts",
    { provider, ...accountField, ...pageFields },
    pageOf(ModelSchema),
  ),
  configuration: httpCommand(
    'Show the settings in effect in a workspace or a thread',
    { provider, workspaceRoot, threadId: threadId.optional(), ...pageFields },
    ConfigurationSchema,
  ),
  skills: httpCommand(
    'List the skills of an open thread, or those that a new thread in a workspace would have',
    {
      threadId: threadId.optional(),
      provider: provider.optional(),
      workspaceRoot: workspaceRoot.optional(),
      search: z.string().max(256).optional().describe('Only skills whose name or description has this text'),
      ...pageFields,
    },
    catalogOf(SkillSchema),
  ),
  'skill-preview': httpCommand(
    'Show what invoking a skill would send',
    { threadId, ...skillFields },
    SkillPreviewSchema,
  ),
  'mcp-servers': httpCommand(
    "List an open thread's MCP servers",
    { threadId, ...pageFields },
    catalogOf(McpServerSchema),
  ),
  'mcp-tools': httpCommand("List an MCP server's tools", mcpServerFields, catalogOf(McpToolSchema)),
  'mcp-resources': httpCommand("List an MCP server's resources", mcpServerFields, catalogOf(McpResourceSchema)),
  account: httpCommand('Show how a provider is signed in', { provider, ...accountField }, AccountSchema),
  usage: httpCommand("Show a provider's quota windows and credits", { provider, ...accountField }, UsageSchema),
  login: httpCommand('Read a sign-in, with its link while it is pending', { actionId }, LoginSchema),
  'uncertain-actions': httpCommand(
    'List the receipts, of every thread, whose delivery is uncertain or whose turn was lost, newest first',
    pageFields,
    pageOf(ReceiptSummarySchema),
  ),
  'provider-actions': httpCommand(
    'List the receipts of account actions, newest first',
    { provider: provider.optional().describe('Only this provider'), ...pageFields },
    pageOf(ReceiptSummarySchema),
  ),
  ...DENIAL_COMMANDS,
  ...INBOX_COMMANDS,
  ...COST_COMMANDS,
  ...JOB_COMMANDS,
  ...SCHEDULE_COMMANDS,
  ...NAMED_ACCOUNT_COMMANDS,
  ...PROGRAM_TOOL_COMMANDS,
  ...CONFIG_COMMANDS,
  ...WORKTREE_COMMANDS,
  ...DELIVERY_COMMANDS,
  ...STORAGE_COMMANDS,
  ...HOST_COMMANDS,
  plans: httpCommand(
    'List the directories of the plans that are in use',
    {},
    z.object({ data: z.array(z.object({ directory: z.string() })), isTruncated: z.boolean() }),
  ),
  plan: httpCommand('Read or change a plan', { command: PlanCommandSchema }, z.custom<IPlanResult>()),
  'thread-plan': httpCommand(
    'Read the plan scope that a thread is bound to',
    { threadId },
    ActionPlanContextSchema.nullable(),
  ),
  collaboration: httpCommand(
    'Read or change a task, as its owner or as one of its agents',
    { actor: ActorSchema, command: CollaborationCommandSchema },
    z.custom<ICollaborationResult>(),
  ),
  'agent-tool': command(
    'Call an agent tool as the session that a bridge credential stands for',
    {
      token: z.string().max(256),
      name: z.string().max(256),
      arguments: z.unknown().optional(),
      callId: IdSchema.optional().describe('A UUID for the call. While the result is pending, ask again with it'),
    },
    z.object({ text: z.string(), isError: z.boolean(), isPending: z.boolean().optional() }),
  ),
  'agent-hook': command(
    "Answer a hook that an agent's CLI runs before a tool call",
    { input: z.string() },
    z.record(z.string(), z.unknown()),
  ),
};

type ICommands = typeof COMMANDS;

export type IHqRequestKind = keyof ICommands;

/** zod types an object with no fields as one that may have no keys, which would rule out `kind`. */
type IFields<Shape extends z.ZodRawShape> = keyof Shape extends never ? unknown : z.infer<z.ZodObject<Shape>>;
type IRequests = { [Kind in IHqRequestKind]: { kind: Kind } & IFields<ICommands[Kind]['fields']> };

export type IHqRequest<Kind extends IHqRequestKind = IHqRequestKind> = IRequests[Kind];
export type IHqResult<Kind extends IHqRequestKind> = z.infer<ICommands[Kind]['result']>;
export type IHqResponse<Kind extends IHqRequestKind = IHqRequestKind> = {
  [Each in Kind]: { kind: Each; result: IHqResult<Each> };
}[Kind];

/** Sends one request. The response's type follows from the request's `kind`. */
export type IRequester = <Request extends IHqRequest>(
  request: Request,
  signal?: AbortSignal,
) => Promise<IHqResponse<Request['kind']>>;

/** One function for each command. A command without one is a type error. */
export type IHandlers = {
  [Kind in IHqRequestKind]: (request: IHqRequest<Kind>, signal?: AbortSignal) => Promise<IHqResult<Kind>>;
};

function unionOfCommands<Value>(
  variant: (kind: string, declaration: ICommandDeclaration) => z.ZodObject,
): z.ZodType<Value> {
  const variants = Object.entries(COMMANDS).map(([kind, declaration]) => variant(kind, declaration));
  return z.discriminatedUnion('kind', variants as [z.ZodObject, ...z.ZodObject[]]) as z.ZodType<Value>;
}

/** The schema of every request. An unknown field is an error. */
export const HqRequestSchema: z.ZodType<IHqRequest> = unionOfCommands((kind, { fields }) =>
  z.strictObject({ kind: z.literal(kind), ...fields }),
);

/** The schema of every response. A later version may add fields to a response. */
export const HqResponseSchema: z.ZodType<IHqResponse> = unionOfCommands((kind, { result }) =>
  z.object({ kind: z.literal(kind), result }),
);
