import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { type IPlanChangeKind, type IPlanCommand, PlanCommandSchema } from '../plans/commands.ts';
import { ActionPlanContextSchema } from '../plans/values.ts';
import { ErrorBodySchema, IdSchema, TimestampSchema } from '../primitives.ts';
import { ActionSchema } from '../threads/actions.ts';
import { ApprovalSchema } from '../threads/approvals.ts';
import { LiveItemsSchema } from '../threads/items.ts';
import { ActionReceiptSchema, ReceiptSummarySchema } from '../threads/receipts.ts';
import { ManagedThreadSchema } from '../threads/threads.ts';

// The schemas of what a host's own pages and its server exchange when the host uses `performBrowserAction`.

const PlanChangeSchema = PlanCommandSchema.refine(
  (command: IPlanCommand): boolean => 'id' in command,
  'Expected a command that changes the plan',
) as z.ZodType<IPlanCommand<IPlanChangeKind>>;

export const BrowserCommandSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('native'), command: ActionSchema.shape.command, plan: ActionSchema.shape.plan }),
  z.strictObject({ kind: z.literal('plan'), command: PlanChangeSchema }),
]);
export type IBrowserCommand = z.infer<typeof BrowserCommandSchema>;

export const BrowserActionSchema = z.strictObject({
  id: IdSchema,
  /** The controller's epoch, from `status`. A new action is refused unless this is the current one. */
  runtimeEpoch: IdSchema,
  command: BrowserCommandSchema,
});
export type IBrowserAction = z.infer<typeof BrowserActionSchema>;

export const BrowserReceiptSchema = z.strictObject({
  id: z.string(),
  /** The epoch of the controller that recorded the action. */
  runtimeEpoch: z.string(),
  commandKind: z.enum(['native', 'plan']),
  /** `acknowledged`: the host's dispatcher returned, which says nothing of a turn. `uncertain`: it threw, or was cut off. */
  delivery: z.enum(['submitted', 'acknowledged', 'uncertain']),
  /** What the host's dispatcher threw: only the kind of error and a fixed sentence, never the host's own message. */
  failure: ErrorBodySchema.nullable(),
  nativeActionId: z.string(),
  /** The receipt of the action whose ID is `nativeActionId`, if the host's dispatcher has sent one. */
  nativeReceipt: ActionReceiptSchema.nullable(),
  createdAt: TimestampSchema,
  updatedAt: TimestampSchema,
});
export type IBrowserReceipt = z.infer<typeof BrowserReceiptSchema>;

/** The result of the `thread-detail` request: everything that a page needs to show one thread. */
export const BrowserThreadDetailSchema = z.strictObject({
  thread: ManagedThreadSchema,
  plan: ActionPlanContextSchema.nullable(),
  /** The pending approvals, oldest first. */
  approvals: z.array(ApprovalSchema).max(LIMITS.pageSize),
  liveItems: LiveItemsSchema,
  /** The latest receipts, newest first. */
  actions: z.array(ReceiptSummarySchema).max(LIMITS.pageSize),
});
export type IBrowserThreadDetail = z.infer<typeof BrowserThreadDetailSchema>;

/**
 * A host's own function, which checks that the operator may do this and then does it. For a native command it must use
 * `nativeActionId` as the action's ID. What it returns is not kept.
 */
export type IBrowserDispatcher = (
  action: IBrowserAction,
  context: { nativeActionId: string; operatorId: string },
) => unknown;
