import { z } from 'zod';
import { OwnershipSchema } from '../history/sessions.ts';
import { JobStateSchema } from '../jobs/jobs.ts';
import { SequenceSchema, TimestampSchema } from '../primitives.ts';
import { BlockedReasonSchema, MemberStateSchema, RequestStateSchema, TaskStateSchema } from '../tasks/values.ts';
import { ApprovalKindSchema } from '../threads/approvals.ts';
import { LiveItemSchema } from '../threads/items.ts';
import { ReceiptSummarySchema, TurnStateSchema } from '../threads/receipts.ts';
import { SessionStateSchema } from '../threads/threads.ts';

const journalled = { sequence: SequenceSchema, threadId: z.string().nullable(), recordedAt: TimestampSchema };
const ofTurn = { ...journalled, actionId: z.string().nullable(), turnId: z.string() };
const ofApproval = { ...journalled, actionId: z.string().nullable(), approvalId: z.string(), kind: ApprovalKindSchema };
const ofTask = { ...journalled, taskId: z.string() };

/** A durable event. It holds identities and states, never what a person or an agent wrote. */
export const JournalEventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('action-updated'), ...journalled, actionId: z.string(), receipt: ReceiptSummarySchema }),
  z.object({
    type: z.literal('thread-created'),
    ...journalled,
    name: z.string(),
    provider: z.string(),
    forkedFromThreadId: z.string().nullable(),
    isAdopted: z.boolean().optional(),
  }),
  z.object({ type: z.literal('thread-reverted'), ...journalled, beforeTurnId: z.string() }),
  z.object({ type: z.enum(['thread-archived', 'thread-unarchived']), ...journalled }),
  z.object({ type: z.literal('thread-renamed'), ...journalled, name: z.string() }),
  z.object({
    type: z.literal('session-state-changed'),
    ...journalled,
    provider: z.string(),
    nativeId: z.string().nullable(),
    ownership: OwnershipSchema,
    previousState: SessionStateSchema.nullable(),
    state: SessionStateSchema,
    reason: z.string(),
  }),
  z.object({ type: z.literal('turn-started'), ...ofTurn }),
  z.object({ type: z.literal('spending-updated'), ...ofTurn }),
  z.object({ type: z.literal('turn-completed'), ...ofTurn, state: TurnStateSchema }),
  z.object({ type: z.literal('approval-requested'), ...ofApproval }),
  z.object({ type: z.literal('approval-answered'), ...ofApproval, rule: z.string().nullable() }),
  z.object({ type: z.literal('approval-expired'), ...ofApproval }),
  z.object({
    type: z.literal('job-updated'),
    ...journalled,
    jobId: z.string(),
    batchId: z.string().nullable(),
    state: JobStateSchema,
  }),
  /** A batch was run or has ended, or many of its jobs have changed at once. */
  z.object({ type: z.literal('batch-updated'), ...journalled, batchId: z.string() }),
  z.object({ type: z.literal('schedule-updated'), ...journalled, scheduleId: z.string() }),
  z.object({ type: z.literal('inbox-dismissed'), ...journalled }),
  z.object({ type: z.literal('plan-updated'), ...journalled, directory: z.string() }),
  z.object({ type: z.literal('task-updated'), ...ofTask, state: TaskStateSchema }),
  z.object({ type: z.literal('member-updated'), ...ofTask, agentId: z.string(), state: MemberStateSchema }),
  z.object({ type: z.literal('message-published'), ...ofTask, streamId: z.string(), messageId: z.string() }),
  z.object({
    type: z.literal('request-updated'),
    ...ofTask,
    requestId: z.string(),
    state: RequestStateSchema,
    dispatchBlockedReason: BlockedReasonSchema.nullable(),
    /** Whether the task request's next turn is about to be sent. */
    isReady: z.boolean(),
  }),
]);
export type IJournalEvent = z.infer<typeof JournalEventSchema>;

const passing = {
  sequence: z.null(),
  threadId: z.string(),
  recordedAt: TimestampSchema,
  actionId: z.string().nullable(),
};

/** An event that is not stored, so only current subscribers see it. */
export const LiveEventSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('item-delta'),
    ...passing,
    itemId: z.string(),
    /** How many UTF-16 code units of this message came before `text`. */
    offset: z.int(),
    text: z.string(),
  }),
  z.object({ type: z.literal('item-updated'), ...passing, itemId: z.string(), item: LiveItemSchema }),
  /** The agent gave up a partly streamed message, as it does before it retries a cut stream. */
  z.object({ type: z.literal('item-discarded'), ...passing, itemId: z.string() }),
]);
export type ILiveEvent = z.infer<typeof LiveEventSchema>;

/**
 * An event that brings a subscriber up to date with the items of live threads. `subscribed` follows the replay of the
 * journal. `gap` says that live events were dropped because the subscriber read too slowly.
 */
export const SyncEventSchema = z.object({
  type: z.enum(['subscribed', 'gap']),
  sequence: z.null(),
  threadId: z.string().nullable(),
  recordedAt: TimestampSchema,
  headSequence: SequenceSchema,
  items: z.array(LiveItemSchema.extend({ threadId: z.string() })),
});
export type ISyncEvent = z.infer<typeof SyncEventSchema>;

export const HqEventSchema = z.union([JournalEventSchema, LiveEventSchema, SyncEventSchema]);
export type IHqEvent = z.infer<typeof HqEventSchema>;

/** Leaving a `for await` loop, or calling `return()`, ends the subscription, even while a read is pending. */
export interface IEventStream extends AsyncIterableIterator<IHqEvent> {
  return(): Promise<IteratorResult<IHqEvent>>;
}
