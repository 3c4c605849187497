import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { ISessionState } from '../../contracts/threads/threads.ts';
import {
  appendEvent,
  findReceipt,
  findThreadBySession,
  type IThreadRecord,
  idleThreads,
  isHidden,
  journalled,
  listTransitions,
  readBody,
  sessionsWithThread,
  threadsIn,
} from '../../core/store.ts';

const FORGET_AFTER_MS = 7 * 24 * 3_600_000;
const OBSERVED = `SELECT provider, native_id AS nativeId, workspace_root AS workspaceRoot, state, changed_at AS changedAt
  FROM hq_observed_session`;

export const HISTORY_TABLES: readonly string[] = [
  `CREATE TABLE hq_observed_session (provider TEXT NOT NULL, native_id TEXT NOT NULL, workspace_root TEXT NOT NULL,
    state TEXT NOT NULL, changed_at INTEGER NOT NULL, PRIMARY KEY (provider, native_id)) STRICT, WITHOUT ROWID`,
];

export interface ISessionKey {
  provider: string;
  nativeId: string;
}

/** The last state in which a session was seen while another client drove it. */
export interface IObservedRecord extends ISessionKey {
  workspaceRoot: string;
  state: ISessionState;
  changedAt: number;
}

/**
 * What the state root knows of a session: its thread, and the state in which it was last observed. Either may be
 * missing.
 */
export interface IKnownSession {
  thread: IThreadRecord | undefined;
  observed: IObservedRecord | undefined;
}

export interface IObservation {
  provider: string;
  /** The sessions whose state or folder differs from the previous observation. */
  changed: Pick<IObservedRecord, 'nativeId' | 'workspaceRoot' | 'state'>[];
  /** Every session that is open in an allowed workspace. Null when they can no longer be seen. */
  openIds: string[] | null;
}

export interface ISentInput {
  actionId: string;
  turnId: string;
  fingerprint: string;
}

function lookUp(db: IDatabase, { provider, nativeId }: ISessionKey): IKnownSession {
  return {
    thread: findThreadBySession(db, provider, nativeId),
    observed: db.get(`${OBSERVED} WHERE provider = ? AND native_id = ?`, provider, nativeId),
  };
}

/** Looks up the given sessions, and returns those that have a thread or an observed state, by native ID. */
function lookUpSessions(
  db: IDatabase,
  { provider, nativeIds }: { provider: string; nativeIds: string[] },
): Map<string, IKnownSession> {
  const sql = `${OBSERVED} WHERE provider = ? AND native_id IN (SELECT value FROM json_each(?))`;
  const observed = db.all<IObservedRecord>(sql, provider, JSON.stringify(nativeIds)).map(({ nativeId }) => nativeId);
  const known = [...sessionsWithThread(db, provider, nativeIds), ...observed];
  return new Map(known.map((nativeId) => [nativeId, lookUp(db, { provider, nativeId })]));
}

function forgetObserved(db: IDatabase, { provider, nativeId }: ISessionKey): void {
  db.run('DELETE FROM hq_observed_session WHERE provider = ? AND native_id = ?', provider, nativeId);
}

/**
 * Records a session's observed state. A session whose thread is open is left out, since the thread's own record has its
 * state.
 */
function recordState(db: IDatabase, session: Omit<IObservedRecord, 'changedAt'>, reason: string): void {
  const { provider, nativeId, workspaceRoot, state } = session;
  const { thread, observed } = lookUp(db, session);
  const previousState = observed?.state ?? (thread ? 'closed' : null);
  if (thread && thread.state !== 'closed') forgetObserved(db, session);
  else if (state !== previousState || (observed && observed.workspaceRoot !== workspaceRoot)) {
    const row = [provider, nativeId, workspaceRoot, state, Date.now()];
    db.run('INSERT OR REPLACE INTO hq_observed_session VALUES (?, ?, ?, ?, ?)', ...row);
    if (state === previousState) return;
    const event = { threadId: null, provider, nativeId, ownership: 'external', previousState, state, reason } as const;
    appendEvent(db, { type: 'session-state-changed', ...event }, workspaceRoot);
  }
}

function recordObservation(db: IDatabase, { provider, changed, openIds }: IObservation): void {
  const open = new Set(openIds);
  const [state, reason] = openIds ? (['closed', 'no-longer-listed'] as const) : (['unknown', 'observer-lost'] as const);
  for (const session of db.all<IObservedRecord>(`${OBSERVED} WHERE provider = ? AND state != 'closed'`, provider))
    if (!open.has(session.nativeId)) recordState(db, { ...session, state }, reason);
  for (const session of changed) recordState(db, { ...session, provider }, 'observed');
  const sql = "DELETE FROM hq_observed_session WHERE state IN ('closed', 'unknown') AND changed_at < ?";
  db.run(sql, Date.now() - FORGET_AFTER_MS);
}

/** The providers whose sessions were open when the last controller stopped looking. */
function listObservedProviders(db: IDatabase): string[] {
  const sql = "SELECT DISTINCT provider FROM hq_observed_session WHERE state NOT IN ('closed', 'unknown')";
  return db.all<{ provider: string }>(sql).map(({ provider }) => provider);
}

function listLive(db: IDatabase): IKnownSession[] {
  const threads = threadsIn(db, ['running', 'waiting', 'idle', 'uncertain'])
    .filter(({ id, nativeId }) => nativeId !== null && !isHidden(db, id))
    .map((thread) => ({ thread, observed: undefined }));
  const others = db
    .all<IObservedRecord>(`${OBSERVED} WHERE state IN ('running', 'waiting', 'idle', 'failed')`)
    .filter(({ workspaceRoot }) => !isHidden(db, workspaceRoot))
    .map((observed) => lookUp(db, observed))
    .filter(({ thread }) => (thread?.state ?? 'closed') === 'closed');
  return [...threads, ...others];
}

/** The idle threads that have had no turn yet, newest first. */
function listEmptyThreads(db: IDatabase, provider: string | undefined): IThreadRecord[] {
  return idleThreads(db, provider).filter(isUnstarted);
}

/** Whether a thread's conversation is empty. A fork and an adopted session start with a history, so they never are. */
function isUnstarted({ activeTurnId, lastTurnId, forkedFromThreadId, internal }: IThreadRecord): boolean {
  return (activeTurnId ?? lastTurnId ?? forkedFromThreadId) === null && !internal.hasHistory;
}

/**
 * Of the given inputs, returns the IDs of those that match an acknowledged receipt of this thread in both turn and
 * text. Steering may be saved as a turn of its own, under its action's ID.
 */
function matchInputs(db: IDatabase, { threadId, inputs }: { threadId: string; inputs: ISentInput[] }): string[] {
  const isOurs = ({ actionId, turnId, fingerprint }: ISentInput): boolean => {
    const receipt = findReceipt(db, actionId);
    const isSameTurn = turnId === receipt?.turnId || (receipt?.commandKind === 'steer' && turnId === actionId);
    const isSameThread = receipt?.threadId === threadId && receipt.delivery === 'acknowledged';
    return isSameThread && isSameTurn && readBody(db, actionId, 'sent')?.fingerprint === fingerprint;
  };
  return inputs.filter(isOurs).map(({ actionId }) => actionId);
}

/** The operations that this feature runs in the store worker. */
export const HISTORY_OPERATIONS = {
  lookUpSession: lookUp,
  lookUpSessions,
  recordObservation: journalled(recordObservation),
  forgetObserved,
  listObservedProviders,
  listLive,
  listEmptyThreads,
  listTransitions,
  matchInputs,
  hasAction: (db: IDatabase, actionId: string): boolean => findReceipt(db, actionId) !== undefined,
};

export type IHistoryOperations = typeof HISTORY_OPERATIONS;
