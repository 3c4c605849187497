import type { IThreadSummary } from '../../contracts/history/sessions.ts';
import type { ISessionState } from '../../contracts/threads/threads.ts';
import { type IThreadRecord, sessionState, workingDirectoryOf } from '../../core/index.ts';
import type { IObservedSession, IStoredSession } from '../../providers/port-history.ts';
import type { IKnownSession } from './records.ts';

/** Whether the thread's own record says what its session is doing. Once closed, it may be continued elsewhere. */
export function isControlled(thread: IThreadRecord | undefined): thread is IThreadRecord {
  return thread !== undefined && thread.state !== 'closed';
}

/**
 * Builds a session's description from our own records, for when its provider has not saved it or has not been asked.
 * Null if the records lack its ID or its folder.
 */
export function fromRecords({ thread, observed }: IKnownSession): IStoredSession | null {
  const { nativeId } = thread ?? observed ?? {};
  const workspaceRoot = thread ? workingDirectoryOf(thread) : observed?.workspaceRoot;
  if (!nativeId || !workspaceRoot) return null;
  const updatedAt = observed?.changedAt ?? thread?.updatedAt ?? 0;
  return {
    nativeId,
    workspaceRoot,
    name: null,
    preview: null,
    state: 'unknown',
    isReadable: true,
    lineage: null,
    createdAt: thread?.createdAt ?? updatedAt,
    updatedAt,
  };
}

/** Whether a session that has no saved history is simply new. */
export function mayBeEmpty({ thread, observed }: IKnownSession): boolean {
  if (thread) return !thread.internal.hasHistory;
  return observed !== undefined && observed.state !== 'closed';
}

/**
 * A session's state. While a terminal has the session of an idle thread, the terminal's state is the one that counts.
 */
export function stateOf(
  stored: IStoredSession | null,
  { thread, observed }: IKnownSession,
  seen: IObservedSession | undefined,
): ISessionState {
  if (!isControlled(thread)) return observed?.state ?? (thread ? 'closed' : (stored?.state ?? 'unknown'));
  return thread.state === 'idle' && seen?.terminal ? seen.state : (sessionState(thread) ?? 'unknown');
}

export function toSummary(
  provider: string,
  stored: IStoredSession,
  known: IKnownSession,
  seen: IObservedSession | undefined,
): IThreadSummary {
  const { nativeId, workspaceRoot, createdAt, updatedAt } = stored;
  const { thread } = known;
  return {
    provider,
    nativeId,
    name: thread?.name ?? stored.name,
    preview: stored.preview,
    workspaceRoot,
    state: stateOf(stored, known, seen),
    ownership: thread ? (thread.state === 'uncertain' ? 'uncertain' : 'managed') : 'external',
    managedId: thread?.id ?? null,
    historyState: stored.isReadable ? 'available' : 'unavailable',
    terminal: seen?.terminal ?? null,
    nativeLineage: thread?.nativeLineage ?? stored.lineage,
    createdAt,
    updatedAt,
  };
}
