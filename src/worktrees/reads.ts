import { existsSync } from 'node:fs';
import type { IPlace } from '../actions/ledger/threads.ts';
import type { IHqRequest } from '../contracts/commands.ts';
import { conflict, HqError } from '../contracts/errors.ts';
import type { IPage } from '../contracts/primitives.ts';
import type { ITurnDiff, IWorktreeStatus } from '../contracts/worktrees.ts';
import { type ICheckpoint, listCheckpoints } from './checkpoints.ts';
import { compareTrees, touchedPaths } from './diff.ts';
import { currentTree } from './reading.ts';
import { measureWork } from './removal.ts';
import type { Repositories } from './repositories.ts';

export function noCheckpoints({ name }: IPlace): HqError {
  const message = `Thread ${name} keeps no checkpoints. Create a thread with a worktree, or with checkpoints.`;
  return new HqError('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', message, { nativeRejection: true });
}

export async function listWorktrees(
  repositories: Repositories,
  page: IHqRequest<'worktrees'>,
): Promise<IPage<IWorktreeStatus>> {
  const { store, log } = repositories.services;
  const { data: threads, nextCursor } = await store.call('listWorktrees', page);
  const data: IWorktreeStatus[] = [];
  for (const { id: threadId, name, provider, state, worktree } of threads) {
    if (!worktree || (state === 'failed' && !existsSync(worktree.path))) continue;
    const work = await measureWork(repositories, worktree).catch((error: unknown) => {
      log(`The worktree of thread ${threadId} could not be read`, error);
      return { isMissing: !existsSync(worktree.path), uncommittedCount: null, unmergedCount: null };
    });
    data.push({ threadId, name, provider, ...worktree, ...work });
  }
  return { data, nextCursor };
}

export async function readDiff(repositories: Repositories, request: IHqRequest<'turn-diff'>): Promise<ITurnDiff> {
  const { store } = repositories.services;
  const { threadId } = request;
  const place = await store.call('readPlace', threadId);
  const { worktree } = place;
  const turn = await store.call('findChosenTurn', request);
  if (!place.hasCheckpoints && (turn || !worktree)) throw noCheckpoints(place);
  const { git, pathspecs } = await repositories.historyOf(place);
  const all = await listCheckpoints(git, threadId);
  const now = async (): Promise<string> => currentTree(await repositories.checkoutOf(place), repositories.scratch);
  const endOf = async (index: number): Promise<string> => all[index]?.after ?? all[index + 1]?.before ?? now();
  const subject = { threadId, actionId: turn?.id ?? null, turnId: turn?.turnId ?? null };
  const compare = async (
    fromTree: string,
    toTree: string,
    isFinal: boolean,
    only?: Set<string>,
  ): Promise<ITurnDiff> => ({
    ...{ ...subject, fromTree, toTree, isFinal },
    ...(await compareTrees(git, fromTree, toTree, pathspecs, only)),
  });

  if (turn) {
    const index = all.findIndex(({ actionId }) => actionId === turn.id);
    const found: ICheckpoint | undefined = all[index];
    if (found) return compare(found.before, await endOf(index), found.after !== undefined);
    throw conflict(
      `Action ${turn.id} has no checkpoint. It has not run, was pruned, or Git failed then, which hq.log would show.`,
    );
  }
  // All that is in a worktree is its thread's work, whenever it was done.
  if (worktree && existsSync(worktree.path))
    return compare(await git.text(['rev-parse', `${worktree.baseCommit}^{tree}`]), await now(), false);
  const [first, last] = [all[0], all.at(-1)];
  if (!first || !last)
    return { ...subject, fromTree: null, toTree: null, isFinal: true, files: [], isTruncated: false };
  const pairs = await Promise.all(
    all.map(async ({ before }, index): Promise<[string, string]> => [before, await endOf(index)]),
  );
  return compare(
    first.before,
    pairs.at(-1)?.[1] ?? first.before,
    last.after !== undefined,
    await touchedPaths(git, pairs),
  );
}
