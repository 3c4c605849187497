import { type IThreadRecord, sessionState } from '../actions/ledger/threads.ts';
import type { ITerminal, IThreadSummary } from '../contracts/sessions.ts';
import type { IStoredSession } from '../providers/port-history.ts';
import type { IKnownSession } from './records.ts';

/** Whether the thread's own record says what its session is doing. Once closed, it may be continued elsewhere. */
export function isControlled(thread: IThreadRecord | undefined): thread is IThreadRecord {
  return thread !== undefined && thread.state !== 'closed';
}

/** Stands in for a session that its provider has not saved, or has not been asked about. */
export function fromRecords({ thread, observed }: IKnownSession): IStoredSession | null {
  const { nativeId, workspaceRoot } = thread ?? observed ?? {};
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

export function toSummary(
  provider: string,
  stored: IStoredSession,
  { thread, observed }: IKnownSession,
  terminal: ITerminal | null,
): IThreadSummary {
  const { nativeId, workspaceRoot, createdAt, updatedAt } = stored;
  const elsewhere = observed?.state ?? (thread ? 'closed' : stored.state);
  return {
    provider,
    nativeId,
    name: thread?.name ?? stored.name,
    preview: stored.preview,
    workspaceRoot,
    state: isControlled(thread) ? (sessionState(thread) ?? 'unknown') : elsewhere,
    ownership: thread ? (thread.state === 'uncertain' ? 'uncertain' : 'managed') : 'external',
    managedId: thread?.id ?? null,
    historyState: stored.isReadable ? 'available' : 'unavailable',
    terminal,
    nativeLineage: thread?.nativeLineage ?? stored.lineage,
    createdAt,
    updatedAt,
  };
}
