import { join } from 'node:path';
import { conflict, invalidRequest } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IWorktree } from '../../../contracts/worktrees/worktrees.ts';
import type { IAdmission, IAdmitters, IWorktreePlan } from './admission.ts';
import type { IFilesCommand } from './effects.ts';
import { requireNoHold } from './holds.ts';
import { type IThreadRecord, placeOf, requireState, requireThread } from './threads.ts';

export function toWorktree(plan: IWorktreePlan, threadId: string, name: string): IWorktree {
  const { folder, subfolder, takenBranches, branch: _branch, ...start } = plan;
  const unique = `${name}-${threadId.slice(-8)}`;
  const path = join(folder, unique);
  // Git cannot have both a branch `hq` and a branch under `hq/`.
  const prefix = takenBranches.includes('hq') ? 'hq-' : 'hq/';
  const isTaken = takenBranches.some((each) => `${each}/`.startsWith(`${prefix}${name}/`));
  const branch = plan.branch ?? prefix + (isTaken ? unique : name);
  const workingDirectory = join(path, subfolder);
  return { path, workingDirectory, branch, ...start, isRemoved: false, setup: 'pending' };
}

export function requireNotHandedOff(db: IDatabase, { name, handedOffToThreadId: id }: IThreadRecord): void {
  if (!id) return;
  let holder = requireThread(db, id);
  while (holder.handedOffToThreadId) holder = requireThread(db, holder.handedOffToThreadId);
  throw conflict(`Thread ${name} handed its work to ${holder.name}. Use that one.`);
}

/** Throws for a thread that has no files to work on any more. */
export function requireUnremoved(db: IDatabase, thread: IThreadRecord): void {
  const { name, worktree } = thread;
  requireNotHandedOff(db, thread);
  if (worktree?.isRemoved) throw conflict(`The worktree of thread ${name} was removed. Create a new thread.`);
}

/**
 * Accepts an action on a worktree, or the undo of a turn, and locks the thread so that no turn changes its files
 * meanwhile.
 */
function admitFilesChange(db: IDatabase, command: IFilesCommand, actionId: string): IAdmission {
  const thread = requireThread(db, command.threadId);
  const { name, state, worktree } = thread;
  const isRemoval = command.kind === 'worktree-remove';
  if (command.kind !== 'thread-undo' && !worktree) throw invalidRequest(`Thread ${name} has no worktree.`);
  if (isRemoval && worktree?.isRemoved && !thread.handedOffToThreadId) return { thread, delivery: 'acknowledged' };
  requireUnremoved(db, thread);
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
  'worktree-setup': admitFilesChange,
  'worktree-exec': admitFilesChange,
  'worktree-commit': admitFilesChange,
  'worktree-update': admitFilesChange,
  'worktree-pr': admitFilesChange,
} satisfies Partial<IAdmitters>;
