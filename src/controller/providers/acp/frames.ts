import { z } from 'zod';
import { knownMembers, optional, optionalFlag, optionalNumber, optionalText } from '../wire.ts';

// The ACP message fields that we use, and no more. The SDK's own schemas refuse a whole message for one value that they
// do not know.

const offered = z.unknown().transform(Boolean).default(false);

const described = { name: optionalText, description: optionalText };

const AuthMethodSchema = z.object({
  id: z.string(),
  ...described,
  type: optionalText,
  /** The variables of a sign-in method of the type `env_var`, which drafts of the protocol had. */
  vars: knownMembers(z.object({ name: z.string() })),
  /** How agents marked a terminal method before the protocol had that type. */
  _meta: optional(z.object({ type: optionalText, 'terminal-auth': z.unknown().optional() })),
});
export type IAuthMethod = z.infer<typeof AuthMethodSchema>;

export const HandshakeSchema = z.object({
  protocolVersion: z.number(),
  agentInfo: optional(z.object({ name: optionalText, version: optionalText })),
  authMethods: knownMembers(AuthMethodSchema),
  agentCapabilities: optional(
    z.object({
      loadSession: optionalFlag,
      mcpCapabilities: optional(z.object({ http: optionalFlag, sse: optionalFlag })),
      promptCapabilities: optional(z.object({ image: optionalFlag })),
      sessionCapabilities: optional(z.object({ list: offered, resume: offered, fork: offered })),
    }),
  ),
});
export type IHandshake = z.infer<typeof HandshakeSchema>;

const ChoiceSchema = z.object({ value: z.string(), ...described });
export type IChoice = z.infer<typeof ChoiceSchema>;

const ConfigOptionSchema = z.object({
  id: z.string(),
  category: optionalText,
  currentValue: z.string(),
  options: knownMembers(z.union([ChoiceSchema, z.object({ options: knownMembers(ChoiceSchema) })])),
});

/**
 * The agent's response to opening a session or changing an option. `modes` and `models` are the protocol's older form
 * of `configOptions`.
 */
export const SessionStateSchema = z.object({
  sessionId: optionalText,
  configOptions: knownMembers(ConfigOptionSchema),
  modes: optional(
    z.object({ currentModeId: z.string(), availableModes: knownMembers(z.object({ id: z.string(), ...described })) }),
  ),
  models: optional(
    z.object({
      currentModelId: z.string(),
      availableModels: knownMembers(z.object({ modelId: z.string(), ...described })),
    }),
  ),
});
export type ISessionState = z.infer<typeof SessionStateSchema>;

const BlockSchema = z.object({
  type: z.string(),
  text: optionalText,
  data: optionalText,
  uri: optionalText,
  name: optionalText,
  resource: optional(z.object({ uri: optionalText, text: optionalText })),
});
export type IBlock = z.infer<typeof BlockSchema>;

export const ToolContentSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('content'), content: BlockSchema }),
  z.object({ type: z.literal('diff'), path: z.string(), oldText: optionalText, newText: z.string() }),
]);

/** A tool call: either all of it, or only the fields that have changed. */
const ToolCallSchema = z.object({
  toolCallId: z.string(),
  title: optionalText,
  name: optionalText,
  kind: optionalText,
  status: optionalText,
  content: optional(z.array(optional(ToolContentSchema))),
  locations: optional(z.array(optional(z.object({ path: z.string() })))),
  rawInput: z.unknown().optional(),
  rawOutput: z.unknown().optional(),
  _meta: z.unknown().optional(),
});
export type IToolCall = Partial<z.infer<typeof ToolCallSchema>> & { toolCallId: string };

const TodoSchema = z.object({ content: z.string(), status: optionalText });
export const TodoInputSchema = z.strictObject({ todos: z.array(TodoSchema) });

/** The kinds of update that we act on. */
export const UpdateSchema = z.discriminatedUnion('sessionUpdate', [
  z.object({
    sessionUpdate: z.literal(['user_message_chunk', 'agent_message_chunk']),
    content: BlockSchema,
    messageId: optionalText,
    /** Gemini CLI sets `reset` when it begins a broken message again. */
    _meta: optional(z.object({ reset: optionalFlag })),
  }),
  ToolCallSchema.extend({ sessionUpdate: z.literal(['tool_call', 'tool_call_update']) }),
  z.object({
    sessionUpdate: z.literal('plan'),
    entries: knownMembers(TodoSchema),
  }),
  z.object({
    sessionUpdate: z.literal('notice'),
    severity: optionalText,
    title: z.string(),
    description: optionalText,
  }),
  z.object({
    sessionUpdate: z.literal('compaction_update'),
    compactionId: z.string(),
    status: z.string(),
    error: optionalText,
  }),
  z.object({ sessionUpdate: z.literal('current_mode_update'), currentModeId: z.string() }),
  SessionStateSchema.extend({ sessionUpdate: z.literal('config_option_update') }),
]);
export type IUpdate = z.infer<typeof UpdateSchema>;

/** A request or a notification, as opposed to a response. */
export const CallFrameSchema = z.object({
  method: z.string(),
  id: z.unknown().optional(),
  params: z.unknown().optional(),
});

export const UpdateParamsSchema = z.object({ sessionId: z.string(), update: UpdateSchema });

/** Reads only the kind of a session update and the types of its content, whether or not we know them. */
export const UpdateKindsSchema = z.object({
  update: z.object({ sessionUpdate: z.string(), content: knownMembers(z.object({ type: z.string() })) }),
});

export const PermissionRequestSchema = z.object({
  sessionId: z.string(),
  toolCall: ToolCallSchema,
  options: knownMembers(z.object({ optionId: z.string(), name: optionalText, kind: optionalText })),
});
export type IPermissionRequest = z.infer<typeof PermissionRequestSchema>;

export const PromptAnswerSchema = z.object({
  stopReason: z.string(),
  usage: optional(
    z.object({
      totalTokens: optionalNumber,
      inputTokens: z.number(),
      outputTokens: z.number(),
      cachedReadTokens: optionalNumber,
      cachedWriteTokens: optionalNumber,
    }),
  ),
});
export type IPromptAnswer = z.infer<typeof PromptAnswerSchema>;

export const SessionListSchema = z.object({
  sessions: knownMembers(
    z.object({ sessionId: z.string(), cwd: z.string(), title: optionalText, updatedAt: optionalText }),
  ),
  nextCursor: optionalText,
});
