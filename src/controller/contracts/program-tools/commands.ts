// The requests with which a program runs the tools that it gave a thread. The SDK sends them for you.

import { z } from 'zod';
import { httpCommand } from '../declaration.ts';
import { LIMITS, PROGRAM_TOOL_LIMITS } from '../limits.ts';
import { IdSchema, pageFields, pageOf, TimestampSchema } from '../primitives.ts';

/** The record of one call of a program's tool. It holds neither the arguments nor the result. */
export const ToolCallSchema = z.object({
  id: z.string(),
  threadId: z.string(),
  name: z.string(),
  /** `uncertain`: a program took the call, and did not say how it ended. */
  state: z.enum(['waiting', 'running', 'completed', 'failed', 'uncertain']),
  /** Why the model got an error in place of the tool's result. A call that ends late keeps its reason. */
  reason: z
    .enum([
      'invalid-arguments',
      'program-away',
      'program-lost',
      'threw',
      'result-too-large',
      'result-not-json',
      'timeout',
      'canceled',
      'controller-stopped',
    ])
    .nullable(),
  createdAt: TimestampSchema,
  /** When a program took the call. While this is null, the tool has not run. */
  startedAt: TimestampSchema.nullable(),
  updatedAt: TimestampSchema,
});
export type IToolCallRecord = z.infer<typeof ToolCallSchema>;

const programId = IdSchema.describe('A UUID that the program makes anew each time that it starts');
const callId = IdSchema.describe('The ID of a call');
const idList = z.array(IdSchema).max(PROGRAM_TOOL_LIMITS.threads);

export const PROGRAM_TOOL_COMMANDS = {
  'tool-calls': httpCommand(
    "List the calls of a thread's program tools, newest first",
    { threadId: IdSchema.describe('The ID of a thread'), ...pageFields },
    pageOf(ToolCallSchema),
  ),
  'tool-calls-wait': httpCommand(
    'Wait until a call of these threads needs a program, or a known call is over',
    {
      programId,
      threadIds: idList.describe('The threads whose tools the program runs'),
      knownCallIds: idList.optional().describe('The calls that earlier waits offered, and that are not over'),
      timeoutMs: z.int().min(0).max(LIMITS.waitMs).optional().describe('Return after this long, 30000 unless set'),
    },
    z.object({
      offered: z.array(ToolCallSchema.pick({ id: true, threadId: true, name: true })),
      /** The known calls whose results no model waits for any more. */
      endedCallIds: z.array(z.string()),
    }),
  ),
  'tool-call-claim': httpCommand(
    'Take a call. Only one program ever gets it',
    { programId, callId },
    z.object({ isClaimed: z.boolean(), arguments: z.record(z.string(), z.unknown()).nullable() }),
  ),
  'tool-call-finish': httpCommand(
    "Give a call's result to the model",
    {
      programId,
      callId,
      text: z.string().describe('The result, or what went wrong'),
      error: z
        .enum(['invalid-arguments', 'threw', 'result-not-json'])
        .optional()
        .describe('Why the text is an error, and not the result'),
    },
    ToolCallSchema,
  ),
};
