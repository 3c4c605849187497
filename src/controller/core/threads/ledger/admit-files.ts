import { join } from 'node:path';
import { conflict, invalidRequest } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IActionCommandOf } from '../../../contracts/threads/actions.ts';
import type { IWorktree } from '../../../contracts/worktrees/worktrees.ts';
import type { IAdmission } from './admission.ts';
import { requireNoHold } from './holds.ts';
import { type IThreadRecord, placeOf, requireState, requireThread } from './threads.ts';

export type IFilesCommand = IActionCommandOf<'thread-undo' | 'worktree-merge' | 'worktree-remove'>;

/** What is known of a worktree before its thread has a name. */
export interface IWorktreePlan extends Pick<IWorktree, 'repositoryRoot' | 'baseCommit' | 'baseBranch'> {
  /** Holds the worktrees of this workspace. */
  folder: string;
  /** From the top of the repository to the workspace. */
  subfolder: string;
  branch: string | undefined;
  takenBranches: string[];
}

export function toWorktree(plan: IWorktreePlan, threadId: string, name: string): IWorktree {
  const { folder, subfolder, takenBranches, repositoryRoot, baseCommit, baseBranch } = plan;
  const unique = `${name}-${threadId.slice(-8)}`;
  const path = join(folder, unique);
  // A branch named `hq` rules out every name under it.
  const prefix = takenBranches.includes('hq') ? 'hq-' : 'hq/';
  const isTaken = takenBranches.some((each) => `${each}/`.startsWith(`${prefix}${name}/`));
  const branch = plan.branch ?? prefix + (isTaken ? unique : name);
  const workingDirectory = join(path, subfolder);
  return { path, workingDirectory, branch, repositoryRoot, baseCommit, baseBranch, isRemoved: false };
}

export function requireUnremoved({ name, worktree }: IThreadRecord): void {
  if (worktree?.isRemoved) throw conflict(`The worktree of thread ${name} was removed. Create a new thread.`);
}

/** The thread is held, so that no turn works on the files meanwhile. */
export function admitFilesChange(db: IDatabase, command: IFilesCommand, actionId: string): IAdmission {
  const thread = requireThread(db, command.threadId);
  const { name, state, worktree } = thread;
  const isRemoval = command.kind === 'worktree-remove';
  if (command.kind !== 'thread-undo' && !worktree) throw invalidRequest(`Thread ${name} has no worktree.`);
  if (isRemoval && worktree?.isRemoved) return { thread, delivery: 'acknowledged' };
  requireUnremoved(thread);
  if (isRemoval && state === 'idle') throw conflict(`Thread ${name} is open in that worktree. Close it first.`);
  if (thread.hasBackgroundWork) throw conflict(`Thread ${name} has work in the background. Wait for it, or close it.`);
  requireState(thread, isRemoval ? ['closed', 'failed'] : ['idle', 'closed']);
  requireNoHold(thread);
  thread.heldBy = actionId;
  const effect = { kind: 'files-call', threadId: thread.id, actionId, command, place: placeOf(thread) } as const;
  return { thread, delivery: 'submitted', effects: [effect] };
}
