import { existsSync } from 'node:fs';
import { conflict, HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import type { IPage } from '../../contracts/primitives.ts';
import { listSome } from '../../contracts/worktrees/files-changes.ts';
import type { ITurnDiff, IWorktree, IWorktreeStatus } from '../../contracts/worktrees/worktrees.ts';
import type { IPlace } from '../../core/index.ts';
import type { ICheckpoint, ISnapshot } from './checkpoints.ts';
import { compareTrees, NO_COMPARISON, touchedPaths } from './diff.ts';
import { type Git, nameSome } from './git.ts';
import { planMerge } from './merge-plan.ts';
import { writingTo } from './object-store.ts';
import { copyIndex, stageAll } from './reading.ts';
import { measureWork } from './removal.ts';
import { followRenamedBranch } from './renamed-branch.ts';
import type { Repositories } from './repositories.ts';
import { takeSnapshot } from './snapshot.ts';
import { warningsOf } from './turn-checkpoints.ts';
import { missingCheckpoint } from './undo-target.ts';

export function noCheckpoints({ name }: IPlace): HqError {
  const message = `Thread ${name} keeps no checkpoints. Create a thread with a worktree, or with checkpoints.`;
  return new HqError('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', message, { nativeRejection: true });
}

export function requireWorktree({ name, worktree }: IPlace): IWorktree {
  if (!worktree) throw invalidRequest(`Thread ${name} has no worktree.`);
  if (worktree.isRemoved) throw conflict(`The worktree of thread ${name} was removed. Create a new thread.`);
  return worktree;
}

export async function listWorktrees(
  repositories: Repositories,
  page: IHqRequest<'worktrees'>,
): Promise<IPage<IWorktreeStatus>> {
  const { store, log } = repositories.services;
  const { data: threads, nextCursor } = await store.call('listWorktrees', page);
  const data: IWorktreeStatus[] = [];
  for (const { id: threadId, name, provider, state, worktree: recorded } of threads) {
    if (!recorded || (state === 'failed' && !existsSync(recorded.path))) continue;
    const worktree = await followRenamedBranch(repositories, threadId, recorded);
    const work = await measureWork(repositories, worktree).catch((error: unknown) => {
      log(`The worktree of thread ${threadId} could not be read`, error);
      return {
        isMissing: !existsSync(worktree.path),
        currentBranch: null,
        uncommittedCount: null,
        unmergedCount: null,
        isMerged: false,
      };
    });
    data.push({ threadId, name, provider, ...worktree, ...work });
  }
  return { data, nextCursor };
}

/**
 * Warns of what a thread's checkpoints lack. `inputIds` comes from the ledger, and reveals turns that have no
 * checkpoint.
 */
function warningsOfThread(all: ICheckpoint[], inputIds: string[]): string[] {
  const recorded = new Set(all.map(({ actionId }) => actionId));
  const missing = inputIds.filter((id) => !recorded.has(id));
  const unrecorded = [...new Set(all.flatMap((each) => each.unrecordedChanges ?? []))];
  return [
    ...all.flatMap((each) => warningsOf(each, `Action ${each.actionId}`)),
    ...(unrecorded.length > 0
      ? [`Files that checkpoints do not record changed too, and diff and undo leave them out: ${nameSome(unrecorded)}.`]
      : []),
    ...(missing.length > 0 ? [`The checkpoints of these actions were pruned or lost: ${listSome(missing)}.`] : []),
  ];
}

/** How the files of one thread's worktree differ from another's, committed or not. */
async function compareThreads(repositories: Repositories, from: IPlace, to: IPlace): Promise<ITurnDiff> {
  const read = async (place: IPlace): Promise<{ store: Git; tree: string }> => {
    const { checkout, store, scratch } = await repositories.mergeSourceOf(place, requireWorktree(place));
    await using staged = await copyIndex({ ...checkout, git: writingTo(checkout.git, store) }, scratch);
    return { store, tree: await stageAll(staged, checkout) };
  };
  const [before, after] = await Promise.all([read(from), read(to)]);
  if (before.store.directory !== after.store.directory)
    throw invalidRequest(`Threads ${from.name} and ${to.name} work in different repositories.`);
  const comparison = await compareTrees(after.store, before.tree, after.tree, []);
  return { threadId: to.threadId, actionId: null, turnId: null, ...comparison, isFinal: false, warnings: [] };
}

export async function readDiff(repositories: Repositories, request: IHqRequest<'turn-diff'>): Promise<ITurnDiff> {
  const { services, checkpoints, scratch } = repositories;
  const { threadId } = request;
  const place = await services.store.call('readPlace', threadId);
  const { worktree } = place;
  const turn = await services.store.call('findChosenTurn', request);
  if (request.againstThreadId) {
    if (turn) throw invalidRequest('Name a turn, or a thread to compare with, and not both.');
    return compareThreads(repositories, await services.store.call('readPlace', request.againstThreadId), place);
  }
  if (!place.hasCheckpoints && (turn || !worktree)) throw noCheckpoints(place);
  const subject = { threadId, actionId: turn?.id ?? null, turnId: turn?.turnId ?? null };
  // Everything in a worktree is its thread's work, so its diff is what a merge would do.
  if (!turn && worktree && !worktree.isRemoved && existsSync(worktree.path)) {
    const { preview } = await planMerge(await repositories.mergeSourceOf(place, worktree), {});
    const { fromTree, toTree, gitDirectory, files, fileCount, isTruncated, refusal } = preview;
    const warnings = [...(refusal ? [`It cannot be merged now. ${refusal}`] : []), ...preview.warnings];
    return { ...subject, fromTree, toTree, gitDirectory, files, fileCount, isTruncated, isFinal: false, warnings };
  }

  const inputIds = await services.store.call('listRanInputs', threadId);
  // Count only the inputs that ran. One that failed before it was sent has a checkpoint too, but the changes after it
  // are not the thread's.
  const counted = new Set([...inputIds, turn?.id]);
  const records = checkpoints.records
    .list(place.checkpointsId)
    .filter(({ actionId, undoes }) => undoes || counted.has(actionId));
  const all = records.filter((each): each is ICheckpoint & { before: ISnapshot } => each.before !== undefined);
  const chosen = turn ? all.filter(({ actionId }) => actionId === turn.id) : all;
  if (turn && chosen.length === 0)
    throw conflict(
      missingCheckpoint(
        turn.id,
        records.find(({ actionId }) => actionId === turn.id),
      ),
    );
  const warnings = turn ? warningsOfThread(chosen, []) : warningsOfThread(records, inputIds);
  const [first] = chosen;
  if (!first) return { ...subject, ...NO_COMPARISON, isFinal: true, warnings };

  const now = async (): Promise<ISnapshot> =>
    checkpoints.withIndex(await repositories.checkoutOf(place), (indexed) => takeSnapshot(indexed, scratch, {}));
  const pairs: [from: string, to: string][] = [];
  for (const each of chosen) {
    const end = each.after ?? all.find(({ number }) => number > each.number)?.before ?? (await now());
    pairs.push([each.before.tree, end.tree]);
  }
  const store = checkpoints.open(repositories.git('/'), first.objectFormat);
  const only = turn
    ? undefined
    : await touchedPaths(
        store,
        pairs.filter(([from, to]) => from !== to),
      );
  const comparison = await compareTrees(store, first.before.tree, pairs.at(-1)?.[1] ?? '', first.pathspecs, only);
  return { ...subject, ...comparison, isFinal: chosen.at(-1)?.after !== undefined, warnings };
}
