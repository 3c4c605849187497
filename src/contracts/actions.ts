import { z } from 'zod';
import { ApprovalResponseSchema } from './approvals.ts';
import {
  AbsolutePathSchema,
  IdSchema,
  NativeIdSchema,
  ProviderIdSchema,
  TextSchema,
  ThreadNameSchema,
} from './primitives.ts';

export const InputSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('text'), text: TextSchema }),
]);
export type IInput = z.infer<typeof InputSchema>;

const threadId = IdSchema;
const isEvictable = z.boolean().optional();
const reopenFields = {
  threadId,
  operatorConfirmation: z.string().trim().min(1, 'Say who confirmed that nothing else drives the session').max(1024),
  isEvictable,
};

// No field here may have a default. An action's digest covers its parsed command, so a default added later would
// turn the retry of a stored action into a conflict.
export const ActionCommandSchema = z.discriminatedUnion('kind', [
  z
    .strictObject({
      kind: z.literal('thread-create'),
      provider: ProviderIdSchema,
      workspaceRoot: AbsolutePathSchema,
      name: ThreadNameSchema.optional(),
      ifExists: z.enum(['suffix', 'reuse']).optional(),
      closeWhenIdle: z.boolean().optional(),
      isEvictable,
    })
    .describe('Start a thread'),
  z.strictObject({ kind: z.literal('thread-rename'), threadId, name: ThreadNameSchema }).describe('Rename a thread'),
  z.strictObject({ kind: z.literal('thread-close'), threadId }).describe('End the processes of an idle thread'),
  z.strictObject({ kind: z.literal('thread-resume'), ...reopenFields }).describe('Open a closed thread'),
  z.strictObject({ kind: z.literal('thread-recover'), ...reopenFields }).describe('Open an uncertain or closed thread'),
  z
    .strictObject({ kind: z.literal('message'), threadId, input: InputSchema })
    .describe('Start a turn on an idle thread'),
  z
    .strictObject({ kind: z.literal('queue'), threadId, input: InputSchema })
    .describe('Start a turn once the thread is idle'),
  z.strictObject({ kind: z.literal('queue-cancel'), threadId, actionId: IdSchema }).describe('Withdraw a queued input'),
  z.strictObject({ kind: z.literal('queue-resume'), threadId }).describe('Let paused inputs run'),
  z
    .strictObject({
      kind: z.literal('interrupt'),
      threadId,
      turnId: NativeIdSchema.optional(),
      actionId: IdSchema.optional(),
    })
    .describe('Stop a turn, or withdraw the named input while it is queued'),
  z
    .strictObject({ kind: z.literal('reply'), threadId, approvalId: IdSchema, response: ApprovalResponseSchema })
    .describe('Answer an approval or a question'),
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
});
export type IAction = z.infer<typeof ActionSchema>;
