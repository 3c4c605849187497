import { HqError } from '../../../shared/base/errors.ts';
import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IJournalEvent } from '../../contracts/events/events.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { IS_VISIBLE } from '../store/visibility.ts';

export const JOURNAL_TABLES: readonly string[] = [
  'CREATE TABLE hq_event (sequence INTEGER PRIMARY KEY AUTOINCREMENT, thread_id TEXT, record TEXT NOT NULL) STRICT',
  'CREATE INDEX hq_event_by_thread ON hq_event (thread_id, sequence)',
];

type IUnrecorded<Event> = Event extends unknown ? Omit<Event, 'sequence' | 'recordedAt'> : never;

interface IEventRow {
  sequence: number;
  record: string;
}

export interface IJournalQuery {
  afterSequence?: number | undefined;
  threadId?: string | undefined;
  limit?: number | undefined;
}

export interface IJournalPage {
  data: IJournalEvent[];
  hasMore: boolean;
}

/** An operation's output, with the events that it appended. */
export interface IJournalled<Value> {
  value: Value;
  events: IJournalEvent[];
}

function toEvent({ sequence, record }: IEventRow): IJournalEvent {
  return { sequence, ...JSON.parse(record) };
}

/**
 * Adds an event to the journal. One about a session that has no thread is stored under its workspace, so that it is
 * hidden when that lies outside the allowed roots.
 */
export function appendEvent(db: IDatabase, event: IUnrecorded<IJournalEvent>, workspaceRoot?: string): void {
  db.run(
    'INSERT INTO hq_event (thread_id, record) VALUES (?, ?)',
    workspaceRoot ?? event.threadId,
    JSON.stringify({ ...event, recordedAt: Date.now() }),
  );
}

export function journalHead(db: IDatabase): number {
  return db.get<{ seq: number }>("SELECT seq FROM sqlite_sequence WHERE name = 'hq_event'")?.seq ?? 0;
}

/** The sequence of the first event that has not been pruned. In an empty journal, that of the next event. */
export function oldestSequence(db: IDatabase): number {
  const sql = 'SELECT min(sequence) AS oldest FROM hq_event';
  return db.get<{ oldest: number | null }>(sql)?.oldest ?? journalHead(db) + 1;
}

/**
 * Makes the journal's next event get the sequence number `head + 1`, so that no number that a subscriber has seen is
 * used again.
 */
export function skipToSequence(db: IDatabase, head: number): void {
  db.run("DELETE FROM sqlite_sequence WHERE name = 'hq_event'");
  db.run("INSERT INTO sqlite_sequence VALUES ('hq_event', ?)", head);
}

/** The workspace paths under which `appendEvent` has stored events about sessions that have no thread. */
export function workspacesInJournal(db: IDatabase): string[] {
  const sql = "SELECT DISTINCT thread_id AS path FROM hq_event WHERE thread_id GLOB '/*'";
  return db.all<{ path: string }>(sql).map(({ path }) => path);
}

/** Wraps an operation that writes, so that its events come back with its output and can be published after the commit. */
export function journalled<Input, Value>(
  operation: (db: IDatabase, input: Input) => Value,
): (db: IDatabase, input: Input) => IJournalled<Value> {
  return (db: IDatabase, input: Input): IJournalled<Value> => {
    const head = journalHead(db);
    const value = operation(db, input);
    const sql = `SELECT sequence, record FROM hq_event WHERE sequence > ? AND ${IS_VISIBLE} ORDER BY sequence`;
    return { value, events: db.all<IEventRow>(sql, head).map(toEvent) };
  };
}

function checkCursor(db: IDatabase, afterSequence: number): void {
  const head = journalHead(db);
  const oldest = oldestSequence(db);
  if (afterSequence >= oldest - 1 && afterSequence <= head) return;
  const problem =
    afterSequence > head
      ? `is ahead of the journal, which ends at ${head}`
      : `was pruned: the journal starts at ${oldest}`;
  throw new HqError(
    'JG_AGENT_HQ_CURSOR_INVALID',
    `afterSequence ${afterSequence} ${problem}. Read the state afresh and follow from there.`,
  );
}

export function readEvents(
  db: IDatabase,
  { afterSequence, threadId, limit = LIMITS.defaultPageSize }: IJournalQuery,
): IJournalPage {
  if (afterSequence !== undefined) checkCursor(db, afterSequence);
  const scope = threadId === undefined ? [] : [threadId];
  const rows = db.all<IEventRow>(
    `SELECT sequence, record FROM hq_event WHERE ${threadId ? 'thread_id = ?' : IS_VISIBLE} AND sequence > ? ORDER BY sequence LIMIT ?`,
    ...scope,
    afterSequence ?? 0,
    limit + 1,
  );
  return { data: rows.slice(0, limit).map(toEvent), hasMore: rows.length > limit };
}
