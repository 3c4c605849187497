import type { IOpenFile } from '../../../../shared/node/regular-file.ts';
import type { IHistoryTurn } from '../../../contracts/history/history.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import type { IPage } from '../../../contracts/primitives.ts';
import type { IHistoryPageRequest, IItemAddress, IItemQuery, IStoredHit, IStoredItem } from '../../port-history.ts';
import { createItemMatcher, type IItemContent, staleCursor, toHit, toStoredItem } from '../../stored-items.ts';
import type { Entries, IEntry } from './entries.ts';
import { readLine } from './lines.ts';
import { describeGap } from './linker.ts';
import { type IChainRecord, readRecord } from './records.ts';

/** How many entries one search call may read before it yields the worker to other calls. */
const SEARCH_ENTRIES = 4096;
const SEARCH_BYTES = 16 * 1024 * 1024;

/** Thrown when a file's middle differs from its index, although its start and its end match. */
export class StaleIndexError extends Error {}

/** An open file whose index is up to date. */
export class Transcript {
  readonly entries: Entries;
  readonly #file: IOpenFile;
  readonly #revision: string;

  constructor(file: IOpenFile, entries: Entries, revision: string) {
    this.#file = file;
    this.entries = entries;
    this.#revision = revision;
  }

  /** Reads an entry's record. Null when the entry is the placeholder for a missing or damaged record. */
  record(entry: IEntry): IChainRecord | null {
    if (entry.length === 0) return null;
    const value = readLine(this.#file, entry);
    const record = typeof value === 'string' ? null : readRecord(value);
    if (record && record !== 'damaged' && [record.id, ...record.aliases].includes(entry.id)) return record;
    throw new StaleIndexError();
  }

  turnIdOf({ turn }: IEntry): string {
    return this.entries.at(turn)?.id ?? '';
  }

  item(entry: IEntry, record: IChainRecord | null, textLimit: number | null): IStoredItem {
    const { id, createdAt } = entry;
    const place = { id, turnId: this.turnIdOf(entry), createdAt, inputId: id, nativeType: record?.nativeType ?? 'gap' };
    return toStoredItem(place, contentOf(entry, record), textLimit);
  }

  /** Finds an item's entry. Undefined unless it is visible, in the current conversation and in that turn. */
  find({ turnId, nativeItemId }: IItemAddress): IEntry | undefined {
    const [entry] = this.entries.withId(nativeItemId);
    return entry?.kind && this.entries.isCurrent(entry) && this.turnIdOf(entry) === turnId ? entry : undefined;
  }

  /** A page of turns. They have no end state or time, since a transcript does not record those. */
  listTurns({ limit, cursor }: IHistoryPageRequest): IPage<IHistoryTurn> {
    const starts = this.entries.turnStarts(this.#positionOf(cursor), limit + 1);
    return {
      data: starts
        .slice(0, limit)
        .map(({ id, createdAt }) => ({ id, state: 'unknown', startedAt: createdAt, completedAt: null })),
      nextCursor: this.#cursorAfter(starts, limit),
    };
  }

  listItems({ turnId, kinds, textLimit, isOldestFirst, limit, cursor }: IItemQuery): IPage<IStoredItem> {
    const after = this.#positionOf(cursor);
    const [first] = turnId === undefined ? [] : this.entries.withId(turnId);
    if (turnId !== undefined && !first) return { data: [], nextCursor: null };
    const query = { after, isAscending: isOldestFirst, turn: first?.position, kinds, limit: limit + 1 };
    const entries = this.entries.visible(query);
    const taken = withinBytes(entries.slice(0, limit), LIMITS.itemPageBytes);
    return {
      data: taken.map((entry) => this.item(entry, this.record(entry), textLimit)),
      nextCursor: this.#cursorAfter(entries, taken.length),
    };
  }

  search({ text, limit, cursor }: IHistoryPageRequest & { text: string }): IPage<IStoredHit> {
    const match = createItemMatcher(text);
    const query = { after: this.#positionOf(cursor), isAscending: false, limit: SEARCH_ENTRIES + 1 };
    const entries = this.entries.visible(query);
    const data: IStoredHit[] = [];
    let count = 0;
    for (const entry of withinBytes(entries.slice(0, SEARCH_ENTRIES), SEARCH_BYTES)) {
      const content = this.record(entry)?.content;
      const excerpt = content && match(content);
      if (excerpt) data.push(toHit({ ...entry, kind: content.kind, turnId: this.turnIdOf(entry) }, excerpt));
      count++;
      if (data.length === limit) break;
    }
    return { data, nextCursor: this.#cursorAfter(entries, count) };
  }

  #positionOf(cursor: string | undefined): number | undefined {
    if (cursor === undefined) return undefined;
    const [revision, position] = cursor.split(':');
    if (revision !== this.#revision) throw staleCursor();
    return Number(position);
  }

  #cursorAfter(entries: readonly IEntry[], count: number): string | null {
    return entries.length > count ? `${this.#revision}:${entries[count - 1]?.position}` : null;
  }
}

function contentOf(entry: IEntry, record: IChainRecord | null): IItemContent {
  if (record && record.content?.kind !== entry.kind) throw new StaleIndexError();
  return record?.content ?? { kind: 'notice', text: describeGap(entry) };
}

/** The first entry, whatever its size, and as many of the following entries as fit in `budget` bytes. */
function withinBytes(entries: readonly IEntry[], budget: number): readonly IEntry[] {
  let bytes = -(entries[0]?.length ?? 0);
  const over = entries.findIndex(({ length }): boolean => {
    bytes += length;
    return bytes > budget;
  });
  return over === -1 ? entries : entries.slice(0, over);
}
