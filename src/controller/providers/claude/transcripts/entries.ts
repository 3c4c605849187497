import { crc32 } from 'node:zlib';
import type { ISpan } from '../../../../shared/node/regular-file.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IItemKind } from '../../../contracts/threads/items.ts';
import { clearEntries } from './database.ts';

/**
 * The index entry of one transcript record. A missing or damaged record gets a placeholder entry of length 0, called a
 * gap.
 */
export interface IEntry extends ISpan {
  position: number;
  id: string;
  parent: number | null;
  branch: number;
  /** The parent of this entry's branch in the conversation's tree. It is set only on a branch's first entry. */
  parentBranch: number | null;
  /** The position of the turn's first entry. */
  turn: number | null;
  /** The kind of the entry's item. Null for a record that is hidden. */
  kind: IItemKind | null;
  responseId: string | null;
  createdAt: number | null;
}

export interface IEntryQuery {
  /** Limits the query to the entries that come after this position, in the order of reading. */
  after: number | undefined;
  isAscending: boolean;
  turn?: number | undefined;
  kinds?: readonly IItemKind[] | undefined;
  limit: number;
}

const HASH_SLOTS = 2 ** 22;
const COLUMNS = `position, start, length, id, parent, branch, parent_branch AS parentBranch, turn, kind,
  response_id AS responseId, created_at AS createdAt`;
const IS_CURRENT =
  'EXISTS (SELECT 1 FROM hq_chain WHERE hq_chain.file = hq_entry.file AND hq_chain.branch = hq_entry.branch)';
const BY_ID = 'hq_entry INDEXED BY hq_entry_by_id WHERE file = ? AND id_hash = ? AND id = ?';

/** The entries of one file. */
export class Entries {
  readonly #db: IDatabase;
  readonly #file: number;
  /**
   * A Bloom-style filter of the entries' IDs. Once every entry is in it, a zero at an ID's hash proves that the ID is
   * new, which saves a query for each record.
   */
  #hashes: Uint8Array | undefined;
  /** The parent of each branch of the conversation's tree that was added since the last call of `endChainAt`. */
  readonly #newBranches = new Map<number, number | null>();

  constructor(db: IDatabase, fileId: number) {
    this.#db = db;
    this.#file = fileId;
  }

  saveProgress(progress: object): void {
    this.#db.run('UPDATE hq_transcript SET progress = ? WHERE id = ?', JSON.stringify(progress), this.#file);
  }

  clear(): void {
    clearEntries(this.#db, this.#file);
    this.#hashes = new Uint8Array(HASH_SLOTS);
  }

  insert(entry: IEntry): void {
    const { position, start, length, id, parent, branch, parentBranch, turn, kind, responseId, createdAt } = entry;
    const hash = crc32(id);
    const row = [position, start, length, id, hash, parent, branch, parentBranch, turn, kind, responseId, createdAt];
    this.#db.run('INSERT INTO hq_entry VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', this.#file, ...row);
    if (this.#hashes) this.#hashes[hash % HASH_SLOTS] = 1;
    if (branch === position) this.#newBranches.set(branch, parentBranch);
  }

  /** Points an entry at a new span of the file, and keeps its position in the conversation. */
  replace(position: number, { start, length }: ISpan, kind: IItemKind | null): void {
    const sql = 'UPDATE hq_entry SET start = ?, length = ?, kind = ? WHERE file = ? AND position = ?';
    this.#db.run(sql, start, length, kind, this.#file, position);
  }

  /**
   * Whether anything depends on the placeholder for a missing record: a visible entry in its branch, or a child branch.
   */
  isInUse({ branch }: IEntry): boolean {
    const condition = '(branch = ? AND kind IS NOT NULL) OR (parent_branch = ? AND branch = position)';
    const sql = `SELECT 1 FROM hq_entry WHERE file = ? AND position > ? AND (${condition})`;
    return this.#db.get(sql, this.#file, branch, branch, branch) !== undefined;
  }

  /**
   * Once a missing record has been found, moves the descendants of its placeholder, `gap`, to that record's branch and
   * turn.
   */
  rehang(gap: IEntry, { branch, turn }: IEntry): void {
    const sql = 'UPDATE hq_entry SET branch = ?, turn = ? WHERE file = ? AND position > ? AND branch = ? AND turn IS ?';
    this.#db.run(sql, branch, turn, this.#file, gap.position, gap.branch, gap.turn);
  }

  at(position: number | null): IEntry | undefined {
    return this.#db.get(`SELECT ${COLUMNS} FROM hq_entry WHERE file = ? AND position = ?`, this.#file, position);
  }

  /** Every entry with this ID, in order. Only the first can be visible. */
  withId(id: string): IEntry[] {
    const hash = crc32(id);
    if (this.#hashes?.[hash % HASH_SLOTS] === 0) return [];
    return this.#db.all(`SELECT ${COLUMNS} FROM ${BY_ID} ORDER BY position`, this.#file, hash, id);
  }

  isCurrent({ branch }: Pick<IEntry, 'branch'>): boolean {
    return this.#db.get('SELECT 1 FROM hq_chain WHERE file = ? AND branch = ?', this.#file, branch) !== undefined;
  }

  /** The visible entries of the conversation as it stands. */
  visible({ after, isAscending, turn, kinds, limit }: IEntryQuery): IEntry[] {
    const source = turn === undefined ? 'hq_entry WHERE' : 'hq_entry INDEXED BY hq_entry_by_turn WHERE turn = ? AND';
    return this.#db.all(
      `SELECT ${COLUMNS} FROM ${source} file = ? AND position ${isAscending ? '>' : '<'} ?
       AND ${kinds ? 'kind IN (SELECT value FROM json_each(?))' : 'kind IS NOT NULL'} AND ${IS_CURRENT}
       ORDER BY position ${isAscending ? 'ASC' : 'DESC'} LIMIT ?`,
      ...(turn === undefined ? [] : [turn]),
      this.#file,
      after ?? (isAscending ? Number.MIN_SAFE_INTEGER : Number.MAX_SAFE_INTEGER),
      ...(kinds ? [JSON.stringify(kinds)] : []),
      limit,
    );
  }

  /** The first entry of each current turn, oldest first. */
  turnStarts(after: number | undefined, limit: number): IEntry[] {
    return this.#db.all(
      `SELECT ${COLUMNS} FROM hq_entry INDEXED BY hq_turn
       WHERE file = ? AND position = turn AND position > ? AND ${IS_CURRENT} ORDER BY position LIMIT ?`,
      this.#file,
      after ?? Number.MIN_SAFE_INTEGER,
      limit,
    );
  }

  /** The entries that follow this one in its turn, including hidden ones and those on abandoned branches. */
  restOfTurn({ turn, position }: IEntry): IEntry[] {
    const source = 'hq_entry INDEXED BY hq_entry_by_turn WHERE file = ? AND turn = ? AND position > ?';
    return this.#db.all(`SELECT ${COLUMNS} FROM ${source} ORDER BY position`, this.#file, turn, position);
  }

  /**
   * Makes the current conversation the path from the root of its tree to the branch `leaf`, and returns whether that
   * dropped any entries. It visits only the branches that are new to the path.
   */
  endChainAt(leaf: number | null): boolean {
    const added: number[] = [];
    let branch = leaf;
    while (branch !== null && (this.#newBranches.has(branch) || !this.isCurrent({ branch }))) {
      added.push(branch);
      const parent = this.#newBranches.get(branch);
      branch = parent === undefined ? (this.at(branch)?.parentBranch ?? null) : parent;
    }
    this.#newBranches.clear();
    const beyond = [this.#file, branch ?? Number.MIN_SAFE_INTEGER];
    const isCut = this.#db.get('SELECT 1 FROM hq_chain WHERE file = ? AND branch > ?', ...beyond) !== undefined;
    this.#db.run('DELETE FROM hq_chain WHERE file = ? AND branch > ?', ...beyond);
    this.#db.run('INSERT INTO hq_chain SELECT ?, value FROM json_each(?)', this.#file, JSON.stringify(added.reverse()));
    return isCut;
  }
}
