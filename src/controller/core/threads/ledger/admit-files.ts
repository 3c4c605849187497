import { join } from 'node:path';
import { conflict, invalidRequest } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IWorktree } from '../../../contracts/worktrees/worktrees.ts';
import type { IAdmission, IAdmitters, IWorktreePlan } from './admission.ts';
import type { IFilesCommand } from './effects.ts';
import { requireNoHold } from './holds.ts';
import { type IThreadRecord, placeOf, requireState, requireThread } from './threads.ts';

export function toWorktree(plan: IWorktreePlan, threadId: string, name: string): IWorktree {
  const { folder, subfolder, takenBranches, repositoryRoot, baseCommit, baseBranch } = plan;
  const unique = `${name}-${threadId.slice(-8)}`;
  const path = join(folder, unique);
  // Git cannot have both a branch `hq` and a branch under `hq/`.
  const prefix = takenBranches.includes('hq') ? 'hq-' : 'hq/';
  const isTaken = takenBranches.some((each) => `${each}/`.startsWith(`${prefix}${name}/`));
  const branch = plan.branch ?? prefix + (isTaken ? unique : name);
  const workingDirectory = join(path, subfolder);
  return { path, workingDirectory, branch, repositoryRoot, baseCommit, baseBranch, isRemoved: false };
}

export function requireUnremoved({ name, worktree }: IThreadRecord): void {
  if (worktree?.isRemoved) throw conflict(`The worktree of thread ${name} was removed. Create a new thread.`);
}

/**
 * Accepts a worktree's merge or removal, or the undo of a turn, and locks the thread so that no turn changes its files
 * meanwhile.
 */
function admitFilesChange(db: IDatabase, command: IFilesCommand, actionId: string): IAdmission {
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

export const FILES_ADMITTERS = {
  'thread-undo': admitFilesChange,
  'worktree-merge': admitFilesChange,
  'worktree-remove': admitFilesChange,
} satisfies Partial<IAdmitters>;
