import { z } from 'zod';
import { TimestampSchema } from '../primitives.ts';
import { ItemFileSchema, ItemKindSchema, LiveItemSchema } from '../threads/items.ts';
import { TurnStateSchema } from '../threads/receipts.ts';

export const HistoryTurnSchema = z.object({
  id: z.string(),
  /** `unknown` where the history does not record how a turn ended. */
  state: z.enum([...TurnStateSchema.options, 'running', 'unknown']),
  startedAt: TimestampSchema.nullable(),
  completedAt: TimestampSchema.nullable(),
});
export type IHistoryTurn = z.infer<typeof HistoryTurnSchema>;

/**
 * Where an item came from, as far as that can be proved. A message with the role `user` was not necessarily written by
 * an operator.
 */
export const ProvenanceSchema = z.object({
  origin: z.enum(['operator', 'agent', 'tool', 'system', 'unknown']),
  source: z.enum(['native', 'host-action', 'authenticated-host-action']),
  nativeInputId: z.string().nullable(),
  /** The SHA-256 of the text that was sent, without its attachments. */
  nativeInputSha256: z.string().nullable(),
  /**
   * The ID of the action that sent the item. Null unless the item's input ID, thread, turn and text all match the
   * ledger.
   */
  actionId: z.string().nullable(),
  contentBoundary: z.literal('untrusted'),
  grantsAuthority: z.literal(false),
});
export type IProvenance = z.infer<typeof ProvenanceSchema>;

export const HistoryItemSchema = LiveItemSchema.pick({
  id: true,
  kind: true,
  text: true,
  isTruncated: true,
  callId: true,
  outcome: true,
  files: true,
  subagentId: true,
  createdAt: true,
}).extend({ turnId: z.string(), provenance: ProvenanceSchema });
export type IHistoryItem = z.infer<typeof HistoryItemSchema>;

export const ImageMediaTypeSchema = z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']);
export type IImageMediaType = z.infer<typeof ImageMediaTypeSchema>;

export const ItemDetailSchema = z.object({
  item: HistoryItemSchema,
  command: z
    .object({
      command: z.string().nullable(),
      output: z.string().nullable(),
      isOutputStartCut: z.boolean(),
      exitCode: z.int().nullable(),
      durationMs: z.number().nullable(),
    })
    .nullable(),
  tool: z
    .object({
      server: z.string().nullable(),
      name: z.string().nullable(),
      input: z.string().nullable(),
      result: z.string().nullable(),
      isResultStartCut: z.boolean(),
    })
    .nullable(),
  files: z.array(ItemFileSchema.extend({ diff: z.string() })),
  /** The item's images. The type and the size are null for an image that the item only names. */
  images: z.array(
    z.object({ index: z.int(), mediaType: ImageMediaTypeSchema.nullable(), byteCount: z.int().nullable() }),
  ),
});
export type IItemDetail = z.infer<typeof ItemDetailSchema>;

/** An item's image, with its bytes in base64 as `data`. */
export const ItemImageSchema = z.object({ mediaType: ImageMediaTypeSchema, data: z.string() });
export type IItemImage = z.infer<typeof ItemImageSchema>;

/**
 * A piece of an item's text. To get the whole text, join the fragments of one reference by offset, and check the length
 * and the hash.
 */
export const EvidenceFragmentSchema = z.object({
  reference: z.object({
    provider: z.string(),
    nativeId: z.string(),
    turnId: z.string(),
    itemId: z.string(),
    /** The SHA-256 of the item's whole text, as UTF-8. */
    sha256: z.string(),
  }),
  text: z.string(),
  offsetBytes: z.int(),
  totalBytes: z.int(),
  /** True only on the last fragment of `available` content. */
  isComplete: z.boolean(),
  /** How much of the item's text there is. `preview` means that the CLI kept only a part. */
  contentState: z.enum(['available', 'preview', 'unsupported']),
  /** The CLI's own name for the record. */
  type: z.string(),
  kind: ItemKindSchema,
  provenance: ProvenanceSchema,
});
export type IEvidenceFragment = z.infer<typeof EvidenceFragmentSchema>;

export const SearchHitSchema = z.object({
  provider: z.string(),
  nativeId: z.string(),
  name: z.string().nullable(),
  /** The start of the session's first prompt. */
  preview: z.string().nullable(),
  workspaceRoot: z.string(),
  turnId: z.string(),
  nativeItemId: z.string(),
  kind: ItemKindSchema,
  /** The item's first match, with a little of the text around it. */
  excerpt: z.string(),
  createdAt: TimestampSchema.nullable(),
});
export type ISearchHit = z.infer<typeof SearchHitSchema>;

export const SearchPageSchema = z.object({
  data: z.array(SearchHitSchema),
  nextCursor: z.string().nullable(),
  /** The sessions that this page could not search. `nativeId` is null when a whole provider was skipped. */
  skipped: z.array(z.object({ provider: z.string(), nativeId: z.string().nullable(), reason: z.string() })),
});
export type ISearchPage = z.infer<typeof SearchPageSchema>;

export const IndexProgressSchema = z.object({
  provider: z.string(),
  /** The session that is being indexed. Null when the provider is indexing all its sessions. */
  nativeId: z.string().nullable(),
  indexedBytes: z.int(),
  totalBytes: z.int(),
});
export type IIndexProgress = z.infer<typeof IndexProgressSchema>;

export const HistoryProgressSchema = z.object({
  indexing: z.array(IndexProgressSchema),
  /** The progress of each search that is under way. */
  searches: z.array(z.object({ provider: z.string(), searchedSessions: z.int() })),
});
export type IHistoryProgress = z.infer<typeof HistoryProgressSchema>;
