// Backup and restore. A backup is JSON lines: a header, one line for each row, and a checksum.

import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, linkSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { sql } from 'kysely';
import { conflict, invalidRequest } from '../../../shared/base/errors.ts';
import { syncDirectory } from '../../../shared/node/files.ts';
import { FrameError, readJsonLines } from '../../../shared/node/json-lines.ts';
import { migrate, requireKnownVersion, SCHEMA_VERSION } from './migrations.ts';
import type { Store } from './store.ts';
import type { IDb, ITables } from './tables.ts';

const FORMAT = 'jg-agent-hq-hub-backup';
const PAGE_ROWS = 100;
const MAX_LINE_BYTES = 8 * 1024 * 1024;

/**
 * The tables to back up, parents before children, each with the columns that order its rows. Mailed codes, pairing
 * codes, tickets and rate counters are left out, since they are short-lived.
 */
const TABLES: Partial<Record<keyof ITables, string[]>> = {
  hub_state: ['pepper'],
  users: ['id'],
  devices: ['id'],
  account_links: ['token_hash'],
  projects: ['id'],
  project_members: ['project_id', 'user_id'],
  project_audit: ['project_id', 'created_at', 'action', 'subject_id'],
  invitations: ['id'],
  sessions: ['id'],
  session_member_visibility: ['session_id', 'user_id'],
  events: ['session_id', 'sequence'],
  mentions: ['event_id', 'user_id'],
  receipts: ['idempotency_key', 'user_id'],
  runtimes: ['id'],
  agent_requests: ['event_id'],
};

type IRow = Record<string, unknown>;
type ILine = { format?: string; version?: number; table?: string; row?: IRow; sha256?: string } | null;

/** Reads a whole table in pages, using `key` for keyset pagination. */
async function* readRows(db: IDb, table: string, key: string[]): AsyncGenerator<IRow, void> {
  const columns = sql.join(key.map((name) => sql.ref(name)));
  for (let last: IRow | undefined; ; ) {
    const after = last ? sql`where (${columns}) > (${sql.join(key.map((name) => last?.[name]))})` : sql``;
    const query = sql<IRow>`select * from ${sql.table(table)} ${after} order by ${columns} limit ${PAGE_ROWS}`;
    const { rows } = await query.execute(db);
    yield* rows;
    if (rows.length < PAGE_ROWS) return;
    last = rows.at(-1);
  }
}

/** Writes a consistent snapshot that either engine can restore, and returns the number of rows. */
export async function backUp(store: Store, path: string): Promise<number> {
  if (existsSync(path)) throw conflict(`${path} exists already.`);
  if (!existsSync(dirname(path))) throw invalidRequest(`There is no folder ${dirname(path)}.`);
  const draft = `${path}.${process.pid}.partial`;
  let count = 0;
  async function* lines(db: IDb): AsyncGenerator<string, void> {
    const hash = createHash('sha256');
    yield `${JSON.stringify({ format: FORMAT, version: SCHEMA_VERSION })}\n`;
    for (const [table, key] of Object.entries(TABLES)) {
      for await (const row of readRows(db, table, key)) {
        const line = JSON.stringify({ table, row });
        hash.update(line);
        count++;
        yield `${line}\n`;
      }
    }
    yield `${JSON.stringify({ sha256: hash.digest('hex') })}\n`;
  }
  try {
    await store.engine.snapshot((db: IDb) =>
      pipeline(lines(db), createWriteStream(draft, { mode: 0o600, flush: true })),
    );
    linkSync(draft, path);
    syncDirectory(dirname(path));
  } finally {
    rmSync(draft, { force: true });
  }
  return count;
}

function linesOf(path: string): AsyncIterable<ILine> {
  return readJsonLines(createReadStream(path), MAX_LINE_BYTES) as AsyncIterable<ILine>;
}

/** Checks a backup's header and checksum, and returns its schema version. */
async function verify(path: string): Promise<number> {
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw invalidRequest(`${path} is not a file.`);
  const hash = createHash('sha256');
  let first: ILine | undefined;
  let last: ILine | undefined;
  try {
    for await (const line of linesOf(path)) {
      first ??= line;
      last = line;
      if (line?.table) hash.update(JSON.stringify(line));
    }
  } catch (error) {
    if (!(error instanceof FrameError)) throw error;
    last = undefined;
  }
  if (first?.format !== FORMAT || !first.version || last?.sha256 !== hash.digest('hex'))
    throw invalidRequest(`${path} is not a whole backup of a hub.`);
  requireKnownVersion(first.version, path);
  return first.version;
}

/** Restores a backup into a database that no hub has used, and returns the number of rows. Call it in a transaction. */
export async function restore(db: IDb, path: string): Promise<number> {
  if ((await migrate(db, await verify(path))) > 0)
    throw conflict('A hub has used that database. Restore into a new one.');
  await db.deleteFrom('hub_state').execute();
  let count = 0;
  for await (const line of linesOf(path)) {
    if (!line?.table) continue;
    await db
      .insertInto(line.table as 'users')
      .values(line.row as never)
      .execute();
    count++;
  }
  await migrate(db);
  return count;
}
