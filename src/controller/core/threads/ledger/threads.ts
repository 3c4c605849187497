import { HqError } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IRules } from '../../../contracts/threads/settings.ts';
import type { IManagedThread, ISessionState, IThreadState } from '../../../contracts/threads/threads.ts';
import { appendEvent } from '../../events/journal.ts';
import { allRecords, getRecord } from '../../store/records.ts';
import { IS_VISIBLE, isHidden } from '../../store/visibility.ts';
import { countQueue } from './receipts.ts';

/**
 * The fields about a thread's files. A record from an older release lacks them, and then has no worktree or
 * checkpoints.
 */
type IFileFields = Pick<IManagedThread, 'worktree' | 'hasCheckpoints'>;

/** The fields about a thread's setup. A record from an older release lacks them. */
type ISetupFields = Pick<IManagedThread, 'metadata' | 'envNames' | 'mcpServerNames' | 'toolNames'>;

/** A thread's ID and name, with the fields that locate its files: its workspace, worktree and checkpoints. */
export interface IPlace extends IFileFields, Pick<IManagedThread, 'name' | 'workspaceRoot'> {
  threadId: string;
  /** The ID under which its checkpoints are kept. After a handoff, that is the ID of the thread that began the work. */
  checkpointsId: string;
  /** Whether it took its files over from another thread. */
  isHandedOff: boolean;
}

/** For each variable that chose a thread's account, a keyed hash of its value. */
export type IAccountMarks = Readonly<Record<string, string>>;

/** A thread as it is stored. An operation changes its copy freely, and saves it once. */
export interface IThreadRecord
  extends Omit<IManagedThread, 'queuedCount' | 'pausedCount' | keyof IFileFields | keyof ISetupFields>,
    Partial<IFileFields & ISetupFields> {
  /** The new name of a rename that the provider has not confirmed yet. It is reserved for this thread meanwhile. */
  pendingName: string | null;
  /** The action whose outcome must be known before another turn or change may start. */
  heldBy: string | null;
  internal: {
    hasHistory: boolean;
    hasRunSinceOpen: boolean;
    isInterrupting: boolean;
    /** The rules of the active input. */
    inputRules: IRules;
    /** For a fork that has no session yet, the ID of the session to copy. */
    forkOf: string | null;
    /** The title that an adopted session came with. The CLI keeps it until the thread is renamed. */
    nativeTitle?: string | undefined;
    outlivesRuntime: boolean;
    /** The account with which the thread last opened. Undefined when that is not known. */
    account?: IAccountMarks | undefined;
    /** Whether the thread's agent has the controller's agent tools. Undefined when we cannot tell. */
    hasAgentTools?: boolean | undefined;
    /**
     * Set by a feature that may need the thread at any moment, so that it is not closed to make room or for being idle.
     */
    isKeptOpen?: boolean;
    /** Whether the thread's sandbox hides the CLIs' saved conversations from its agent. */
    hidesHistory?: boolean | undefined;
    /** Whether the agent asks before each model request, so that a limit on spending can stop it. */
    isMetered?: boolean | undefined;
    /** Rises whenever the thread's variables, MCP servers or tools change. */
    setupRevision?: number;
    /** After a handoff, the ID of the thread that began the work. */
    checkpointsId?: string | undefined;
    /** Set until a turn has completed, on a thread whose inputs must say where its work came from. */
    isBriefDue?: boolean | undefined;
    /** The folders that held the thread's worktree or workspace before that was moved. */
    formerFolders?: string[];
    /** The state in the thread's last `session-state-changed` event. */
    reportedState: ISessionState | null;
  };
}

/** The states in which a thread counts toward the limit of open threads, and takes queued input. */
export const OPEN_STATES: readonly IThreadState[] = ['starting', 'idle', 'running', 'waiting'];

export function threadsIn(db: IDatabase, states: readonly IThreadState[]): IThreadRecord[] {
  return allRecords(
    db,
    'SELECT record FROM hq_thread WHERE state IN (SELECT value FROM json_each(?))',
    JSON.stringify(states),
  );
}

export function checkVisible(db: IDatabase, threadId: string | null): void {
  if (threadId === null || !isHidden(db, threadId)) return;
  const message = `Thread ${threadId} works outside the roots that this controller allows. Start it with that --workspace-root or, if the folder was renamed, run "jg-agent-hq project-attach OLD_PATH" in it.`;
  throw new HqError('JG_AGENT_HQ_ACCESS_DENIED', message);
}

/** Finds a thread, even one that is hidden for lying outside the allowed roots. */
export function findThread(db: IDatabase, id: string): IThreadRecord | undefined {
  return getRecord(db, 'SELECT record FROM hq_thread WHERE thread_id = ?', id);
}

export function requireThread(db: IDatabase, id: string): IThreadRecord {
  const thread = findThread(db, id);
  if (!thread) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no thread ${id} in this state root.`);
  checkVisible(db, id);
  return thread;
}

export function findThreadBySession(db: IDatabase, provider: string, nativeId: string): IThreadRecord | undefined {
  const sql = `SELECT record FROM hq_thread WHERE provider = ? AND native_id = ? AND ${IS_VISIBLE}`;
  return getRecord(db, sql, provider, nativeId);
}

export function placeOf(thread: IThreadRecord): IPlace {
  const { id, name, workspaceRoot, worktree = null, hasCheckpoints = false, handedOffFromThreadId, internal } = thread;
  const checkpointsId = internal.checkpointsId ?? id;
  return {
    threadId: id,
    name,
    workspaceRoot,
    worktree,
    hasCheckpoints,
    checkpointsId,
    isHandedOff: Boolean(handedOffFromThreadId),
  };
}

/** A thread, and then each earlier one whose work was handed on to it, newest first. */
export function withPredecessors(db: IDatabase, threadId: string): IThreadRecord[] {
  const threads = [requireThread(db, threadId)];
  for (const { handedOffFromThreadId: id } of threads) if (id) threads.push(requireThread(db, id));
  return threads;
}

/** The folder in which a thread's agent runs, and under which its CLI therefore saves its history. */
export function workingDirectoryOf({
  workspaceRoot,
  worktree,
}: Pick<IThreadRecord, 'workspaceRoot' | 'worktree'>): string {
  return worktree?.workingDirectory ?? workspaceRoot;
}

export function sessionState({ state, internal }: IThreadRecord): ISessionState | null {
  if (state === 'starting' || state === 'closing') return internal.reportedState;
  return state === 'uncertain' ? 'unknown' : state;
}

/** Saves the thread and, when its state has changed, journals that with the reason. */
export function saveThread(db: IDatabase, thread: IThreadRecord, reason: string): void {
  const { id: threadId, provider, nativeId, internal } = thread;
  const previousState = internal.reportedState;
  const state = sessionState(thread);
  internal.reportedState = state;
  // A restart closes every thread, and must not make them all look just used.
  const isOnlyClosing =
    reason === 'restart' ||
    reason === 'released' ||
    thread.state === 'closing' ||
    (state === 'closed' && previousState !== 'closed');
  if (!isOnlyClosing) thread.updatedAt = Date.now();
  db.run(
    'INSERT INTO hq_thread (thread_id, record) VALUES (?, ?) ON CONFLICT (thread_id) DO UPDATE SET record = excluded.record',
    threadId,
    JSON.stringify(thread),
  );
  if (state === null || state === previousState) return;
  const ownership = state === 'unknown' ? 'uncertain' : 'managed';
  appendEvent(db, {
    type: 'session-state-changed',
    threadId,
    provider,
    nativeId,
    ownership,
    previousState,
    state,
    reason,
  });
}

/**
 * Saves a thread's record without journalling an event, and without changing the time from which its age for pruning is
 * counted.
 */
export function overwriteThread(db: IDatabase, thread: IThreadRecord): void {
  db.run('UPDATE hq_thread SET record = ? WHERE thread_id = ?', JSON.stringify(thread), thread.id);
}

export function publicThread(
  db: IDatabase,
  { pendingName: _name, heldBy: _holder, internal: _internal, ...thread }: IThreadRecord,
): IManagedThread {
  const { metadata = {}, envNames = [], mcpServerNames = [], toolNames = [] } = thread;
  const setup = { metadata, envNames, mcpServerNames, toolNames };
  return { worktree: null, hasCheckpoints: false, ...thread, ...setup, ...countQueue(db, thread.id) };
}

/** The error for a command that the thread's present state rules out. Its message says what to do next. */
export function stateConflict({ name, state, failure, isArchived }: IThreadRecord): HqError {
  if (isArchived)
    return new HqError('JG_AGENT_HQ_ACTION_CONFLICT', `Thread ${name} is archived. Send thread-unarchive first.`);
  if (state === 'closed' || state === 'closing') {
    return new HqError('JG_AGENT_HQ_THREAD_CLOSED', `Thread ${name} is ${state}. Send thread-resume to open it.`);
  }
  if (state === 'uncertain') {
    const message = `Thread ${name} is uncertain: its agent may still be at work. Check that, then run "jg-agent-hq recover ${name}".`;
    return new HqError('JG_AGENT_HQ_THREAD_UNCERTAIN', message);
  }
  const advice = {
    failed: `never started. ${failure?.message} Create a new thread.`,
    starting: 'is still starting. Wait for its receipt, or use queue for input.',
    idle: 'is already open. To change its settings, close it first.',
    running: 'is running a turn. Wait for it or interrupt it, or use queue for input.',
    waiting: 'is waiting for an approval. Answer or interrupt it, or use queue for input.',
  }[state];
  return new HqError('JG_AGENT_HQ_ACTION_CONFLICT', `Thread ${name} ${advice}`);
}

export function requireState(thread: IThreadRecord, states: readonly IThreadState[]): void {
  if (!states.includes(thread.state)) throw stateConflict(thread);
}
