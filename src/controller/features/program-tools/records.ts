import { HqError } from '../../../shared/base/errors.ts';
import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import type { IPage } from '../../contracts/primitives.ts';
import type { IToolCallRecord } from '../../contracts/program-tools/commands.ts';
import { allRecords, field, getRecord, readPage, requireThread } from '../../core/store.ts';

export const TOOL_CALL_TABLES: readonly string[] = [
  `CREATE TABLE hq_tool_call (position INTEGER PRIMARY KEY, id TEXT NOT NULL,
    thread_id TEXT NOT NULL, program_id TEXT, record TEXT NOT NULL,
    ${field('state', 'state')}) STRICT`,
  'CREATE UNIQUE INDEX hq_tool_call_by_id ON hq_tool_call (id)',
  'CREATE INDEX hq_tool_call_by_thread ON hq_tool_call (thread_id)',
  "CREATE INDEX hq_tool_call_unfinished ON hq_tool_call (state) WHERE state IN ('waiting', 'running')",
];

export type IFailureReason = NonNullable<IToolCallRecord['reason']>;

function findCall(db: IDatabase, id: string): IToolCallRecord | undefined {
  return getRecord(db, 'SELECT record FROM hq_tool_call WHERE id = ?', id);
}

function findClaimed(db: IDatabase, callId: string, programId: string): IToolCallRecord | undefined {
  return getRecord(db, 'SELECT record FROM hq_tool_call WHERE id = ? AND program_id = ?', callId, programId);
}

function change(db: IDatabase, call: IToolCallRecord, fields: Partial<IToolCallRecord>): IToolCallRecord {
  const changed = { ...call, ...fields, updatedAt: Date.now() };
  db.run('UPDATE hq_tool_call SET record = ? WHERE id = ?', JSON.stringify(changed), call.id);
  return changed;
}

/** Records a new call, and returns true. Returns false for one that was recorded before, and so must not run. */
function recordToolCall(db: IDatabase, identity: Pick<IToolCallRecord, 'id' | 'threadId' | 'name'>): boolean {
  if (findCall(db, identity.id)) return false;
  const now = Date.now();
  const call: IToolCallRecord = {
    ...identity,
    state: 'waiting',
    reason: null,
    createdAt: now,
    startedAt: null,
    updatedAt: now,
  };
  db.run(
    'INSERT INTO hq_tool_call (id, thread_id, record) VALUES (?, ?, ?)',
    call.id,
    call.threadId,
    JSON.stringify(call),
  );
  return true;
}

/** Gives a waiting call to a program. Returns whether that program has it, so that a repeat gets the same answer. */
function claimToolCall(db: IDatabase, { callId, programId }: { callId: string; programId: string }): boolean {
  const call = findCall(db, callId);
  if (call?.state !== 'waiting') return findClaimed(db, callId, programId)?.state === 'running';
  db.run('UPDATE hq_tool_call SET program_id = ? WHERE id = ?', programId, callId);
  change(db, call, { state: 'running', startedAt: Date.now() });
  return true;
}

/** Ends a call that has no result. One that no program took has failed, and one that a program took is uncertain. */
function abandonToolCall(db: IDatabase, { id, reason }: { id: string; reason: IFailureReason }): IToolCallRecord {
  const call = findCall(db, id) as IToolCallRecord;
  if (call.state !== 'waiting' && call.state !== 'running') return call;
  return change(db, call, { state: call.state === 'waiting' ? 'failed' : 'uncertain', reason });
}

function abandonAllToolCalls(db: IDatabase): void {
  const sql = "SELECT record FROM hq_tool_call WHERE state IN ('waiting', 'running')";
  for (const { id } of allRecords<IToolCallRecord>(db, sql)) abandonToolCall(db, { id, reason: 'controller-stopped' });
}

/** Records how the program says that a call ended. That also settles a call which had become uncertain. */
function finishToolCall(
  db: IDatabase,
  { callId, programId, reason }: { callId: string; programId: string; reason: IFailureReason | null },
): IToolCallRecord {
  const call = findClaimed(db, callId, programId);
  if (!call) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `This program has not claimed a call ${callId}.`);
  if (call.state !== 'running' && call.state !== 'uncertain') return call;
  const hasFailed = reason === 'threw' || reason === 'invalid-arguments';
  return change(db, call, { state: hasFailed ? 'failed' : 'completed', reason: call.reason ?? reason });
}

function listToolCalls(db: IDatabase, request: IHqRequest<'tool-calls'>): IPage<IToolCallRecord> {
  const { id } = requireThread(db, request.threadId);
  return readPage(db, request, 'tool-calls', 'SELECT position, record FROM hq_tool_call WHERE thread_id = ?', [id]);
}

function pruneToolCalls(db: IDatabase, before: number): void {
  db.run(
    "DELETE FROM hq_tool_call WHERE state IN ('completed', 'failed') AND json_extract(record, '$.updatedAt') < ?",
    before,
  );
}

export const TOOL_CALL_OPERATIONS = {
  recordToolCall,
  claimToolCall,
  abandonToolCall,
  abandonAllToolCalls,
  finishToolCall,
  listToolCalls,
  pruneToolCalls,
};

export type IToolCallOperations = typeof TOOL_CALL_OPERATIONS;
