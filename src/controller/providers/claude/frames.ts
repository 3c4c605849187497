import { z } from 'zod';
import { knownMembers, optional, optionalFlag, optionalNumber, optionalText } from '../wire.ts';

const inputIds = knownMembers(z.string());

const MessageFrameSchema = z.object({
  type: z.enum(['user', 'assistant']),
  uuid: optionalText,
  session_id: optionalText,
  parent_tool_use_id: optionalText,
  agent_id: optionalText,
  /** Earlier messages that this one takes the place of. */
  supersedes: knownMembers(z.string()),
  /** The kind of an API error. */
  error: optionalText,
  isReplay: optionalFlag,
  isSynthetic: optionalFlag,
  is_api_error_message: optionalFlag,
  tool_use_result: z.unknown().optional(),
  message: optional(z.object({ content: z.unknown() })),
});
export type IMessageFrame = z.infer<typeof MessageFrameSchema>;

const StreamFrameSchema = z.object({
  type: z.literal('stream_event'),
  parent_tool_use_id: optionalText,
  event: optional(
    z.object({
      type: z.string(),
      delta: optional(z.object({ type: optionalText, text: optionalText, stop_reason: optionalText })),
    }),
  ),
});
export type IStreamFrame = z.infer<typeof StreamFrameSchema>;

const TaskSchema = z.object({ task_id: optionalText, task_type: optionalText, ambient: optionalFlag });

/**
 * A `system` frame. Each subtype has fields of its own, and the subtypes that only become notices are read in
 * `notices.ts`.
 */
const SystemFrameSchema = z.looseObject({
  type: z.literal('system'),
  subtype: optionalText,
  user_message_uuids: inputIds,
  tasks: knownMembers(TaskSchema),
  /** The subagents that have reported, and will be woken when a command of theirs ends. */
  waiting_task_ids: knownMembers(z.string()),
  ...TaskSchema.shape,
  tool_use_id: optionalText,
  state: optionalText,
  permissionMode: optionalText,
  retracted_message_uuids: knownMembers(z.string()),
});
export type ISystemFrame = z.infer<typeof SystemFrameSchema>;

const ResultFrameSchema = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  terminal_reason: optionalText,
  stop_reason: optionalText,
  num_turns: optionalNumber,
  modelUsage: z.unknown().optional(),
  result: optionalText,
  structured_output: z.unknown().optional(),
  errors: knownMembers(z.string()),
  permission_denials: knownMembers(z.unknown()),
  api_error: optionalText,
  api_error_status: optionalNumber,
  user_message_uuids: inputIds,
  origin: optional(z.object({ kind: z.string() })),
  usage: optional(
    z.object({
      input_tokens: z.number(),
      output_tokens: z.number(),
      cache_creation_input_tokens: optionalNumber,
      cache_read_input_tokens: optionalNumber,
    }),
  ),
});
export type IResultFrame = z.infer<typeof ResultFrameSchema>;

const FrameSchema = z.discriminatedUnion('type', [
  MessageFrameSchema,
  StreamFrameSchema,
  SystemFrameSchema,
  ResultFrameSchema,
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: optional(z.object({ status: optionalText, resetsAt: optionalNumber })),
  }),
  z.object({ type: z.literal('auth_status') }),
  z.object({ type: z.literal('conversation_reset') }),
  z.object({ type: z.literal('command_lifecycle'), command_uuid: z.string(), state: z.string() }),
  z.object({ type: z.literal('control_request'), request_id: z.string(), request: z.unknown() }),
  z.object({ type: z.literal('control_cancel_request'), request_id: z.string() }),
  z.object({
    type: z.literal('control_response'),
    response: z.object({
      subtype: z.string(),
      request_id: z.string(),
      response: z.unknown().optional(),
      error: optionalText,
    }),
  }),
]);
export type IFrame = z.infer<typeof FrameSchema>;

export const KNOWN_TYPES: ReadonlySet<unknown> = new Set(
  FrameSchema.options.flatMap(({ shape }) => [...(shape.type._zod.values ?? [])]),
);

/**
 * Parses a frame. It returns null for a type that we do not use, and throws when a frame lacks a field that we cannot
 * do without.
 */
export function parseFrame(frame: unknown): IFrame | null {
  return KNOWN_TYPES.has((frame as { type?: unknown } | null)?.type) ? FrameSchema.parse(frame) : null;
}
