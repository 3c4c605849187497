import { chmodSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ensurePrivateDirectory } from '../../../../shared/node/files.ts';
import { type IDatabase, openDatabase } from '../../../../shared/node/sqlite.ts';

const NAME = 'claude-index';
/**
 * The index's version. Raise it with any change to the tables, or to how a record is read. The index is then rebuilt.
 */
const VERSION = 2;

// In `hq_entry`, `position` orders a file's entries and `start` locates their content: they differ once a record has
// been rewritten. A branch is a group of records, such as a prompt or one message of the model with its tool results,
// and is identified by its first position. `hq_chain` lists the branches that make up the current conversation.
const TABLES = `
  CREATE TABLE IF NOT EXISTS hq_transcript (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE,
    summary TEXT, progress TEXT) STRICT;
  CREATE TABLE IF NOT EXISTS hq_entry (file INTEGER NOT NULL, position INTEGER NOT NULL, start INTEGER NOT NULL,
    length INTEGER NOT NULL, id TEXT NOT NULL, id_hash INTEGER NOT NULL, parent INTEGER, branch INTEGER NOT NULL,
    parent_branch INTEGER, turn INTEGER, kind TEXT, response_id TEXT, created_at INTEGER,
    PRIMARY KEY (file, position)) STRICT, WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS hq_entry_by_id ON hq_entry (file, id_hash);
  CREATE INDEX IF NOT EXISTS hq_entry_by_turn ON hq_entry (file, turn);
  CREATE INDEX IF NOT EXISTS hq_turn ON hq_entry (file, position) WHERE position = turn;
  CREATE TABLE IF NOT EXISTS hq_chain (file INTEGER NOT NULL, branch INTEGER NOT NULL,
    PRIMARY KEY (file, branch)) STRICT, WITHOUT ROWID`;

export function isCorruption(error: unknown): boolean {
  return error instanceof Error && /malformed|not a database/.test(error.message);
}

/** Opens the index. With `isDiscarded`, and for any other version, what was there is deleted first. */
export async function openIndex(directory: string, isDiscarded: boolean): Promise<IDatabase> {
  const current = `${NAME}-${VERSION}.sqlite`;
  ensurePrivateDirectory(directory);
  for (const name of readdirSync(directory)) {
    if (name.startsWith(NAME) && (isDiscarded || !name.startsWith(current))) rmSync(join(directory, name));
  }
  const db = await openDatabase(join(directory, current));
  try {
    chmodSync(join(directory, current), 0o600);
    // The tables are made without a sync, which would delay the first listing. The index can always be rebuilt.
    db.exec(`PRAGMA synchronous = off; PRAGMA journal_mode = wal; BEGIN; ${TABLES}; COMMIT`);
    db.exec('PRAGMA synchronous = normal; PRAGMA cache_size = -8000');
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/** The file's row, which is made if need be. */
export function fileIdOf(db: IDatabase, path: string): number {
  const find = (): number | undefined =>
    db.get<{ id: number }>('SELECT id FROM hq_transcript WHERE path = ?', path)?.id;
  if (find() === undefined) db.run('INSERT INTO hq_transcript (path) VALUES (?)', path);
  return find() as number;
}

export function clearEntries(db: IDatabase, fileId: number): void {
  db.run('DELETE FROM hq_entry WHERE file = ?', fileId);
  db.run('DELETE FROM hq_chain WHERE file = ?', fileId);
  db.run('UPDATE hq_transcript SET progress = NULL WHERE id = ?', fileId);
}
