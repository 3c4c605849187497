import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { type IPlanChangeKind, type IPlanCommand, PlanCommandSchema } from '../plans/commands.ts';
import { ActionPlanContextSchema } from '../plans/values.ts';
import { ErrorBodySchema, IdSchema, TimestampSchema } from '../primitives.ts';
import { ActionSchema } from '../threads/actions.ts';
import { ApprovalSchema } from '../threads/approvals.ts';
import { LiveItemsSchema } from '../threads/items.ts';
import { ActionReceiptSchema, ReceiptSummarySchema } from '../threads/receipts.ts';
import { findPrivilegedSetup } from '../threads/setup-rights.ts';
import { ManagedThreadSchema } from '../threads/threads.ts';

// The schemas of what a host's own pages and its server exchange when the host uses `performBrowserAction`.

const PlanChangeSchema = PlanCommandSchema.refine(
  (command: IPlanCommand): boolean => 'id' in command,
  'Expected a command that changes the plan',
) as z.ZodType<IPlanCommand<IPlanChangeKind>>;

// A host checks which thread or workspace a page may touch, and may not expect a field that runs any program.
const NativeCommandSchema = ActionSchema.shape.command.refine(
  (command) => !findPrivilegedSetup(command),
  'A page cannot give a thread env, mcpServers or tools, or a command to run. Add them in the host',
);

export const BrowserCommandSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('native'), command: NativeCommandSchema, plan: ActionSchema.shape.plan }),
  z.strictObject({ kind: z.literal('plan'), command: PlanChangeSchema }),
]);
export type IBrowserCommand = z.infer<typeof BrowserCommandSchema>;

export const BrowserActionSchema = z.strictObject({
  id: IdSchema,
  /**
   * The `runtimeEpoch` from `status`, which identifies one run of the controller. A new action is refused if the
   * controller has restarted since.
   */
  runtimeEpoch: IdSchema,
  command: BrowserCommandSchema,
});
export type IBrowserAction = z.infer<typeof BrowserActionSchema>;

export const BrowserReceiptSchema = z.strictObject({
  id: z.string(),
  /** Identifies the run of the controller that recorded the action. It changes with each restart. */
  runtimeEpoch: z.string(),
  commandKind: z.enum(['native', 'plan']),
  /**
   * `acknowledged`: the host's function for this action returned, which does not mean that a turn ran. `uncertain`:
   * that function threw, or was cut off.
   */
  delivery: z.enum(['submitted', 'acknowledged', 'uncertain']),
  /**
   * What the host's function for this action threw: only the kind of error and a fixed sentence, never the host's own
   * message.
   */
  failure: ErrorBodySchema.nullable(),
  nativeActionId: z.string(),
  /**
   * The receipt of the controller action with the ID `nativeActionId`, if the host has sent one to carry out this
   * browser action.
   */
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
  /** Those of `actions` that a person has taken out of the inbox. */
  dismissedActionIds: z.array(z.string()).optional(),
});
export type IBrowserThreadDetail = z.infer<typeof BrowserThreadDetailSchema>;

/**
 * A host's own function, which checks that the operator may perform a browser action and then performs it. For a
 * command of the kind `native`, it must send the controller an action with the ID `nativeActionId`. What it returns is
 * not kept.
 */
export type IBrowserDispatcher = (
  action: IBrowserAction,
  context: { nativeActionId: string; operatorId: string },
) => unknown;
