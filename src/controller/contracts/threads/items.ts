import { z } from 'zod';
import { TimestampSchema } from '../primitives.ts';

export const ItemKindSchema = z.enum([
  'user-message',
  'agent-message',
  'command',
  'tool',
  'file-change',
  'subagent',
  'question',
  'todo-list',
  'notice',
  'unsupported',
]);
export type IItemKind = z.infer<typeof ItemKindSchema>;

export const ItemFileSchema = z.object({ path: z.string(), added: z.int(), removed: z.int() });
export type IItemFile = z.infer<typeof ItemFileSchema>;

export const LiveItemSchema = z.object({
  id: z.string(),
  /** The temporary ID under which this item's text was streamed, when that differs from `id`. */
  replacesId: z.string().nullable(),
  turnId: z.string().nullable(),
  actionId: z.string().nullable(),
  kind: ItemKindSchema,
  text: z.string(),
  isTruncated: z.boolean(),
  /** Pairs a tool call with its result, where a provider reports them apart. */
  callId: z.string().nullable(),
  /** `denied` is for a call that was not allowed to run. */
  outcome: z.enum(['succeeded', 'failed', 'denied']).nullable(),
  files: z.array(ItemFileSchema),
  /** For the kind `subagent`: the `nativeId` under which its own conversation is read. */
  subagentId: z.string().optional(),
  /** Present on an item of a subagent's conversation: that subagent's `subagentId`. */
  ofSubagentId: z.string().optional(),
  /**
   * `awaiting-flush` means that the item is complete. It leaves the live items once a read of the saved history has
   * shown it.
   */
  state: z.enum(['streaming', 'awaiting-flush']),
  createdAt: TimestampSchema.nullable(),
});
export type ILiveItem = z.infer<typeof LiveItemSchema>;

export const LiveItemsSchema = z.object({
  data: z.array(LiveItemSchema),
  /** Whether the thread has had items that `data` lacks, because they were missed or there was no room for them. */
  hasGap: z.boolean(),
  revision: z.int(),
  unchanged: z.boolean(),
});
export type ILiveItems = z.infer<typeof LiveItemsSchema>;
