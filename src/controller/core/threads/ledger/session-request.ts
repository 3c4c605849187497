import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IStoredRequest } from './effects.ts';
import { receiptsAt } from './receipts.ts';
import { type IStoredSetup, readStoredSetup } from './setup.ts';
import { type IThreadRecord, requireThread, workingDirectoryOf } from './threads.ts';

/** What a provider is asked, to open a thread's session as its record now stands. */
export function requestFor(db: IDatabase, thread: IThreadRecord): IStoredRequest {
  const { id, nativeId, name, settings, internal } = thread;
  return {
    nativeId,
    name: internal.nativeTitle ?? name,
    workspaceRoot: workingDirectoryOf(thread),
    hasHistory: internal.hasHistory,
    isMetered: internal.isMetered ?? false,
    forkOf: internal.forkOf,
    mustStayInWorkspace: Boolean(thread.worktree || thread.hasCheckpoints),
    lostTurnIds: receiptsAt(db, id, 'unknown').flatMap(({ turnId }) => turnId ?? []),
    settings,
  };
}

export interface ISetupReading extends IStoredSetup {
  revision: number;
  /** The request with which the session would be opened again, should its setup need that. */
  request: IStoredRequest;
  hasBackgroundWork: boolean;
}

export function readSetup(db: IDatabase, threadId: string): ISetupReading {
  const thread = requireThread(db, threadId);
  const { hasBackgroundWork, internal } = thread;
  const revision = internal.setupRevision ?? 0;
  return { ...readStoredSetup(db, threadId), revision, request: requestFor(db, thread), hasBackgroundWork };
}
