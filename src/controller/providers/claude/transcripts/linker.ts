import type { ISpan } from '../../../../shared/node/regular-file.ts';
import type { ILine } from '../../../system/file-lines.ts';
import type { IJsonObject } from '../untyped-json.ts';
import type { Entries, IEntry } from './entries.ts';
import { type IChainRecord, readRecord } from './records.ts';

const MISSING = 'missing-';
const DAMAGED = 'damaged-';

/** The state that linking carries from one batch of a file to the next. */
export interface ILinkState {
  /** The last branch of the current conversation, in the tree that the transcript's records form. */
  leaf: number | null;
  /** The position of the newest entry in the branch `leaf`. */
  tip: number | null;
  /** Whether any record has named a parent that was not there. */
  hasOrphans: boolean;
}

export const UNLINKED: Readonly<ILinkState> = { leaf: null, tip: null, hasOrphans: false };

export function describeGap({ id }: IEntry): string {
  return id.startsWith(MISSING)
    ? 'Part of the conversation is missing here: the transcript lacks the record that the next one follows.'
    : 'Part of the conversation may be missing here: the transcript has a damaged line.';
}

/**
 * Gives each line of a transcript its place in the conversation.
 *
 * Following parents back from the last record would be wrong: parallel tool calls fork the chain, a compaction cuts
 * it, and a rewind moves its end. So the tree is kept over branches, not records. One message of the model is one
 * branch, with all its blocks, their results and whatever else hangs on them.
 */
export class Linker {
  /** Whether an entry that an earlier page may have shown has changed. */
  hasRewritten = false;
  readonly #entries: Entries;
  readonly #state: ILinkState;
  /** The entry at `tip`. It is nearly always the next record's parent. */
  #tip: IEntry | undefined;

  /** The linker updates `state` as it goes. */
  constructor(entries: Entries, state: ILinkState) {
    this.#entries = entries;
    this.#state = state;
    this.#tip = entries.at(state.tip);
  }

  add(line: ILine): void {
    const { value } = line;
    if (value === 'blank') return;
    const record = value === 'damaged' ? value : readRecord(value);
    if (record === 'damaged') this.#addGap(`${DAMAGED}${line.start}`, line.start);
    else if (record) this.#addRecord(record, line);
    else if (value !== 'damaged') this.#followRewind(value);
  }

  #find(id: string): IEntry | undefined {
    return this.#tip?.id === id ? this.#tip : this.#entries.withId(id).at(-1);
  }

  #setTip(entry: IEntry | undefined): void {
    this.#tip = entry;
    this.#state.tip = entry?.position ?? null;
    this.#state.leaf = entry?.branch ?? null;
  }

  /**
   * Follows a rewind of the conversation, which the CLI saves as a `last-prompt` record marked `explicit`. Other
   * `last-prompt` records are ignored, since they lag behind, or name a record that is yet to come.
   */
  #followRewind({ type, explicit, rewound, leafUuid }: IJsonObject): void {
    if (type !== 'last-prompt' || explicit !== true) return;
    const leaf = typeof leafUuid === 'string' ? this.#find(leafUuid) : undefined;
    if (leaf || (rewound === true && leafUuid === null)) this.#setTip(leaf);
  }

  /**
   * Adds a gap, which is a placeholder for a damaged or missing record, at the end of the conversation, and merges it
   * with an adjacent one. A damaged line could have held anything, so its gap always stays. The gap for a missing
   * parent is a branch of its own, and shows only if records follow it.
   */
  #addGap(id: string, position: number): IEntry {
    const tip = this.#tip;
    if (tip?.length === 0 && tip.kind !== null) return tip;
    const gap: IEntry = {
      position,
      start: position,
      length: 0,
      id,
      parent: tip?.position ?? null,
      branch: tip && id.startsWith(DAMAGED) ? tip.branch : position,
      parentBranch: tip?.branch ?? null,
      turn: tip?.turn ?? position,
      kind: 'notice',
      responseId: tip?.responseId ?? null,
      createdAt: null,
    };
    this.#entries.insert(gap);
    this.#setTip(gap);
    return gap;
  }

  #parentOf({ parentId }: IChainRecord, { start }: ISpan): IEntry | undefined {
    if (parentId === null) return undefined;
    if (parentId === undefined) return this.#tip;
    const parent = this.#find(parentId);
    if (!parent) this.#state.hasOrphans = true;
    // The placeholder for the missing parent takes the position of the line feed before this record, which no other
    // entry can have.
    return parent ?? this.#addGap(MISSING + parentId, start - 1);
  }

  /**
   * If this record's children were written before it, hides and returns the placeholder that stood in for it as their
   * parent.
   */
  #fillGap({ id }: IChainRecord): IEntry | undefined {
    const gap = this.#state.hasOrphans ? this.#find(MISSING + id) : undefined;
    if (!gap) return undefined;
    this.#entries.replace(gap.position, gap, null);
    this.hasRewritten = true;
    return gap;
  }

  #addRecord(record: IChainRecord, { start, length }: ISpan): void {
    const { id, role, createdAt } = record;
    const copies = this.#entries.withId(id);
    const [original] = copies;
    const kind = record.content?.kind ?? null;
    if (original) {
      this.#entries.replace(original.position, { start, length }, kind);
      this.hasRewritten = true;
      // A duplicate record that names another parent is also indexed there, as a hidden entry, so that later records
      // can follow it.
      const parent = record.parentId ? this.#find(record.parentId) : undefined;
      if (parent && copies.every((copy) => copy.parent !== parent.position && copy.position !== parent.position))
        this.#insert({ ...parent, position: start, start, length, id, parent: parent.position, kind: null });
      return;
    }

    const gap = this.#fillGap(record);
    // `gap` is set when the record's children were written before it. Usually those are a hidden record or two, which
    // can be moved under it. Otherwise this record is put where they are.
    const host = gap && this.#entries.isInUse(gap) ? gap : undefined;
    const parent = host ?? this.#parentOf(record, { start, length });
    const joins = host || role === 'follower' || (role === 'response' && parent?.responseId === record.responseId);
    const startsTurn = role === 'prompt' || (kind !== null && (parent?.turn ?? null) === null);
    const entry: IEntry = {
      position: start,
      start,
      length,
      id,
      parent: parent?.position ?? null,
      branch: joins && parent ? parent.branch : start,
      parentBranch: parent?.branch ?? null,
      turn: startsTurn ? start : (parent?.turn ?? null),
      kind,
      responseId: role === 'follower' ? (parent?.responseId ?? null) : record.responseId,
      createdAt,
    };
    if (gap) this.#entries.rehang(gap, entry);
    if (gap?.branch === this.#state.leaf) this.#setTip(entry);
    this.#insert(entry);
    // Each alias, or further ID of the record, gets a hidden entry at its own position. The record's line contains
    // every alias, so it is long enough for these positions to stay inside it.
    for (const [index, alias] of record.aliases.entries())
      this.#entries.insert({ ...entry, position: start + 1 + index, id: alias, kind: null });
  }

  /**
   * Inserts an entry. One that starts a new branch becomes the end of the conversation, while one that is added late to
   * an old branch does not move that end back.
   */
  #insert(entry: IEntry): void {
    this.#entries.insert(entry);
    const isNewEnd = entry.branch === entry.position && (entry.parent !== null || entry.kind !== null || !this.#tip);
    if (isNewEnd || entry.branch === this.#state.leaf) this.#setTip(entry);
  }
}
