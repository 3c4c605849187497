import { z } from 'zod';
import { httpCommand } from '../declaration.ts';
import { LIMITS } from '../limits.ts';
import {
  AbsolutePathSchema,
  accountField,
  NativeIdSchema,
  ProviderIdSchema,
  pageFields,
  pageOf,
  SequenceSchema,
  SessionIdSchema,
  WellFormedSchema,
} from '../primitives.ts';
import { ItemKindSchema } from '../threads/items.ts';
import {
  EvidenceFragmentSchema,
  HistoryItemSchema,
  HistoryProgressSchema,
  HistoryTurnSchema,
  ItemDetailSchema,
  ItemImageSchema,
  SearchPageSchema,
} from './history.ts';
import {
  BoundedSummarySchema,
  ObservationPaceSchema,
  SessionTransitionSchema,
  SummaryListSchema,
  ThreadSummarySchema,
} from './sessions.ts';

const provider = ProviderIdSchema.describe('The provider');
const workspaceRoot = AbsolutePathSchema.describe('The workspace, with the folders under it');
const turnId = NativeIdSchema.describe('The ID of a turn');
const nativeItemId = NativeIdSchema.describe('The ID of an item');
const searchText = WellFormedSchema.max(LIMITS.searchCharacters).regex(/\S/, 'Expected some text to look for');
const listFields = {
  ...accountField,
  provider: provider.optional().describe('Only this provider'),
  workspaceRoot: workspaceRoot.optional(),
  search: searchText.optional().describe('Only sessions whose title or preview has this text'),
  ...pageFields,
};
const sessionFields = {
  ...accountField,
  provider,
  workspaceRoot,
  nativeId: SessionIdSchema.describe("The CLI's own ID of a session"),
};
const itemFields = { ...sessionFields, turnId, nativeItemId };
const itemFilters = {
  ...sessionFields,
  turnId: turnId.optional(),
  nativeItemId: nativeItemId.optional().describe('Only this item. It needs the ID of its turn too'),
  kinds: z.array(ItemKindSchema).min(1).max(ItemKindSchema.options.length).optional().describe('Only these kinds'),
};

/** Reads of the CLIs' own histories and of live state. None resumes a session or calls a model. */
export const SESSION_COMMANDS = {
  threads: httpCommand('List saved sessions, latest first', listFields, pageOf(ThreadSummarySchema)),
  thread: httpCommand("Read a session's summary", sessionFields, ThreadSummarySchema),
  turns: httpCommand("List a session's turns", { ...sessionFields, ...pageFields }, pageOf(HistoryTurnSchema)),
  items: httpCommand(
    "List a session's messages, commands and tool calls",
    {
      ...itemFilters,
      textLimit: z.int().min(1).max(LIMITS.itemTextCharacters).optional().describe('Cut each text to this length'),
      order: z.enum(['newest-first', 'oldest-first']).optional().describe('newest-first unless set'),
      ...pageFields,
    },
    pageOf(HistoryItemSchema),
  ),
  'item-detail': httpCommand(
    "Read an item's command, tool call, diffs and images",
    itemFields,
    ItemDetailSchema.nullable(),
  ),
  'item-text': httpCommand("Read an item's whole text", itemFields, z.object({ text: z.string() })),
  'item-image': httpCommand(
    "Read one of an item's images",
    {
      ...itemFields,
      index: z
        .int()
        .min(0)
        .max(LIMITS.itemImages - 1)
        .describe('Which image, from 0'),
    },
    ItemImageSchema,
  ),
  sessions: httpCommand(
    'List saved sessions, in responses of at most 64 KiB',
    listFields,
    pageOf(BoundedSummarySchema),
  ),
  'session-evidence': httpCommand(
    'Read items as hashed fragments, in responses of at most 64 KiB',
    {
      ...itemFilters,
      maxBytes: z.int().min(8192).max(LIMITS.evidenceBytes).optional().describe('A smaller bound for a response'),
      ...pageFields,
    },
    pageOf(EvidenceFragmentSchema),
  ),
  'history-search': httpCommand(
    'Find text in saved sessions',
    {
      text: searchText.describe('What to find, in any letter case'),
      workspaceRoot: workspaceRoot.optional(),
      provider: provider.optional().describe('Only this provider'),
      ...pageFields,
    },
    SearchPageSchema,
  ),
  'history-progress': httpCommand('Show the indexing and the searches under way', {}, HistoryProgressSchema),
  'session-states': httpCommand(
    "Read the changes of every session's state, in order",
    { afterSequence: SequenceSchema.optional().describe('Begin after this sequence'), limit: pageFields.limit },
    z.object({ data: z.array(SessionTransitionSchema), hasMore: z.boolean() }),
  ),
  'active-sessions': httpCommand(
    'List the sessions that are running or waiting',
    { includeIdle: z.boolean().optional().describe('Also idle sessions, and uncertain threads') },
    SummaryListSchema,
  ),
  'unstarted-threads': httpCommand(
    'List the open threads that have had no turn',
    { provider: listFields.provider, workspaceRoot },
    SummaryListSchema,
  ),
  'observation-pace': httpCommand(
    'Set how often sessions in terminals are checked, and check now',
    { pace: ObservationPaceSchema.describe('Every 5 seconds, or every 30') },
    z.object({ pace: ObservationPaceSchema }),
  ),
};
