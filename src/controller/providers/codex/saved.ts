// The turns and items of a saved thread, as the app-server lists them and as we present them.

import { z } from 'zod';
import type { IHistoryTurn } from '../../contracts/history/history.ts';
import type { IStoredItem } from '../port-history.ts';
import { optionalNumber } from '../wire.ts';
import { ItemSchema } from './items.ts';
import type { IList } from './lists.ts';
import { TurnSchema } from './outcome.ts';
import { toMilliseconds } from './threads.ts';

/**
 * The item type of a placeholder, which we insert where history cannot be read. The placeholder's text says what is
 * missing.
 */
export const GAP = 'gap';

export const EntrySchema = z.object({ turnId: z.string(), item: ItemSchema, startedAtMs: optionalNumber });
export type IEntry = z.infer<typeof EntrySchema> & Pick<IStoredItem, 'turnItemIds'>;
const SavedTurnSchema = TurnSchema.extend({ startedAt: optionalNumber, completedAt: optionalNumber });
export type ISavedTurn = z.infer<typeof SavedTurnSchema>;

/** Which items come with a turn: none, its prompt and its answer, or all. */
export type IItemsView = 'notLoaded' | 'summary' | 'full';

export function itemsOf(threadId: string, turnId?: string, isOldestFirst?: boolean): IList<IEntry> {
  const params = { threadId, turnId, sortDirection: isOldestFirst ? 'asc' : 'desc' };
  return { method: 'thread/items/list', row: EntrySchema, params };
}

/** The request for a thread's turns, newest first. */
export function turnsOf(threadId: string, itemsView: IItemsView): IList<ISavedTurn> {
  return { method: 'thread/turns/list', row: SavedTurnSchema, params: { threadId, itemsView } };
}

/** A saved turn's state. Codex reports one with no recorded end as interrupted, even while another process runs it. */
export function turnStateOf({ status, completedAt }: ISavedTurn): IHistoryTurn['state'] {
  if (status === 'inProgress') return 'running';
  if (status === 'interrupted') return completedAt === undefined ? 'unknown' : status;
  return status === 'completed' || status === 'failed' ? status : 'unknown';
}

export function toTurn(turn: ISavedTurn): IHistoryTurn {
  const [startedAt = null, completedAt = null] = [turn.startedAt, turn.completedAt].map(
    (seconds) => seconds && toMilliseconds(seconds),
  );
  return { id: turn.id, state: turnStateOf(turn), startedAt, completedAt };
}
