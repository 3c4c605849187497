// The store operations that change where a thread's files are.

import { dirname, join, relative } from 'node:path';
import { conflict } from '../../../shared/base/errors.ts';
import { isInside } from '../../../shared/node/files.ts';
import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IWorktree } from '../../contracts/worktrees/worktrees.ts';
import {
  allThreads,
  draftThread,
  findThread,
  type IThreadRecord,
  journalled,
  overwriteThread,
  saveNewThread,
  unhideThread,
} from '../../core/store.ts';
import type { IWorktreeNote } from '../../system/worktree-notes.ts';

/** Saves a thread whose files have moved, and remembers the folder in which they were. */
function rewrite(db: IDatabase, thread: IThreadRecord, formerFolder?: string): void {
  if (formerFolder)
    thread.internal.formerFolders = [...new Set([...(thread.internal.formerFolders ?? []), formerFolder])];
  overwriteThread(db, thread);
}

function updateWorktree(db: IDatabase, { threadId, changes }: { threadId: string; changes: Partial<IWorktree> }): void {
  const thread = findThread(db, threadId);
  if (thread?.worktree) rewrite(db, { ...thread, worktree: { ...thread.worktree, ...changes } });
}

function moveWorktree(db: IDatabase, { threadId, path }: { threadId: string; path: string }): void {
  const thread = findThread(db, threadId);
  if (!thread?.worktree) return;
  const old = thread.worktree;
  const workingDirectory = join(path, relative(old.path, old.workingDirectory));
  rewrite(db, { ...thread, worktree: { ...old, path, workingDirectory } }, dirname(old.path));
}

/**
 * Creates a closed thread for each worktree whose state root was lost. The thread has a new conversation, and no
 * settings or rules.
 */
function adoptWorktrees(db: IDatabase, notes: IWorktreeNote[]): void {
  for (const { threadId, name, provider, workspaceRoot, hasCheckpoints, worktree } of notes) {
    if (findThread(db, threadId)) continue;
    const draft = draftThread(db, { provider, workspaceRoot, name, checkpoints: hasCheckpoints, isEvictable: true });
    saveNewThread(db, { ...draft, id: threadId, worktree, state: 'closed' }, false);
  }
}

/** Changes the paths of the threads in the folder `from` to the folder `to`, and returns those threads' IDs. */
function moveProject(db: IDatabase, { from, to }: { from: string; to: string }): string[] {
  const moved = (path: string): string => (isInside(from, path) ? join(to, relative(from, path)) : path);
  const threads = allThreads(db).filter(({ workspaceRoot }) => isInside(from, workspaceRoot));
  for (const thread of threads) {
    const { name, state, workspaceRoot, worktree = null } = thread;
    if (!['closed', 'failed', 'uncertain'].includes(state))
      throw conflict(`Thread ${name} is still open in ${from}. Close it first.`);
    thread.workspaceRoot = moved(workspaceRoot);
    thread.worktree = worktree && { ...worktree, repositoryRoot: moved(worktree.repositoryRoot) };
    rewrite(db, thread, workspaceRoot);
    unhideThread(db, thread.id);
  }
  return threads.map(({ id }) => id);
}

export const PLACE_OPERATIONS = {
  updateWorktree,
  moveWorktree,
  adoptWorktrees: journalled(adoptWorktrees),
  moveProject,
};
