// Works out what an undo would do. The preview and the undo itself both start here.

import { createHash } from 'node:crypto';
import { copyFileSync, readdirSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { describeKept, type IKeptReason, refusal } from '../../contracts/worktrees/files-changes.ts';
import type { IUndoPreview } from '../../contracts/worktrees/worktrees.ts';
import { currentBranch, listCommits } from './checkout.ts';
import type { ICheckpoint, ISnapshot } from './checkpoints.ts';
import { ABSENT, compareTrees, type IChange, listChanges } from './diff.ts';
import { digestOf } from './digest.ts';
import { type Git, nameSome, readable } from './git.ts';
import { isAtOrUnder, onDisk, parentsOf, statsOf, toInput, toLines } from './paths.ts';
import { type IIndexedCheckout, takeSnapshot } from './snapshot.ts';
import { changedLargeFiles, withoutUnrecorded } from './unrecorded.ts';

export interface IUndoRequest {
  threadId: string;
  targetId: string | undefined;
  unattributed: 'undo' | 'keep' | undefined;
  /** The thread's, oldest first. */
  checkpoints: ICheckpoint[];
  /** Its inputs that ran, newest first. */
  inputIds: string[];
  scratch: string;
}

export interface IUndoPlan {
  preview: IUndoPreview;
  target: ICheckpoint;
  /** The files as they are. */
  now: ISnapshot;
  /** The tree that they will have. */
  tree: string;
  /** From the turn's start to its end, for the paths that are put back. */
  changes: IChange[];
}

export function missingCheckpoint(actionId: string, checkpoint: ICheckpoint | undefined): string {
  const cause =
    checkpoint?.failure ??
    (checkpoint ? 'Its end was not recorded.' : 'It has not run, or its checkpoint was pruned or lost.');
  return `Action ${actionId} has no checkpoint. ${cause}`;
}

async function changesOf(
  { git, store }: IIndexedCheckout,
  { before, after, pathspecs }: ICheckpoint,
): Promise<IChange[]> {
  if (!before || !after || before.tree === after.tree) return [];
  return withoutUnrecorded(git, await listChanges(store, before.tree, after.tree, pathspecs), before.unrecorded);
}

/** Newest first. A paused input runs after later ones, so those that have a checkpoint are put in its order. */
function inOrderRun(inputIds: string[], byAction: Map<string, ICheckpoint>): string[] {
  const recorded = inputIds.flatMap((id) => byAction.get(id) ?? []).sort((one, other) => one.number - other.number);
  return inputIds.map((id) => (byAction.has(id) && recorded.pop()?.actionId) || id);
}

/** The one named, or else the latest turn that changed a file and has not been undone. It never passes over a turn whose changes are not known. */
async function choose(
  indexed: IIndexedCheckout,
  { targetId, checkpoints, inputIds }: IUndoRequest,
): Promise<ICheckpoint> {
  const byAction = new Map(checkpoints.map((each) => [each.actionId, each]));
  for (const actionId of targetId === undefined ? inOrderRun(inputIds, byAction) : [targetId]) {
    const found = byAction.get(actionId);
    if (!found?.before || !found.after) {
      const advice = targetId === undefined ? ' To undo an earlier turn all the same, name it.' : '';
      throw refusal(`Nothing was undone. ${missingCheckpoint(actionId, found)}${advice}`);
    }
    if (targetId !== undefined) return found;
    if (!found.isUndone && (changedLargeFiles(found).length > 0 || (await changesOf(indexed, found)).length > 0))
      return found;
  }
  throw refusal('No turn is left that changed a file.');
}

/**
 * The paths changed by commits that arrived since the turn began and that another branch has too: a colleague's that
 * the turn merged in, or its own that were merged since. Putting those back would have the next merge revert them there.
 */
async function findCommitted(git: Git, { head }: ICheckpoint): Promise<Set<string>> {
  const arrived = head ? await listCommits(git, ['--no-merges', 'HEAD', 'MERGE_HEAD', `^${head}`]) : [];
  if (arrived.length === 0) return new Set();
  const others = [`--exclude=${(await currentBranch(git)) ?? 'HEAD'}`, '--branches', '--remotes', '--tags'];
  const own = new Set((await listCommits(git, ['HEAD', `^${head}`, '--not', ...others])).map(({ id }) => id));
  const shared = arrived.map(({ id }) => id).filter((id) => !own.has(id));
  const args = ['diff-tree', '--stdin', '--root', '-r', '-z', '--name-only', '--no-renames', '--no-commit-id'];
  return new Set(await git.fields(args, toLines(shared)));
}

/** The paths at which putting the old files back would lose something that the turn did not write. */
function findObstacles(git: Git, changes: IChange[], changedSince: string[]): string[] {
  const paths = new Set(changes.map(({ path }) => path));
  const folders = new Set([...paths].flatMap(parentsOf));
  const added = new Set(changes.filter(({ oldMode }) => oldMode === ABSENT).map(({ path }) => path));
  const deleted = changes.filter(({ newMode }) => newMode === ABSENT).map(({ path }) => path);
  const isInTheWay = (path: string): boolean => {
    const stats = statsOf(git, path);
    if (!stats?.isDirectory()) return stats !== null && !added.has(path);
    return readdirSync(onDisk(git, path), 'latin1').some((name) => isInTheWay(`${path}/${name}`));
  };
  const isNoFolder = (path: string): boolean => statsOf(git, path)?.isDirectory() === false && !added.has(path);
  const changed = changedSince.filter((path) => folders.has(path) || isAtOrUnder(path, paths));
  // No tree shows an ignored file that stands where one is to come back.
  return [...new Set([...changed, ...deleted.filter(isInTheWay), ...deleted.flatMap(parentsOf).filter(isNoFolder)])];
}

async function hashOf(file: Buffer): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of (await open(file)).createReadStream()) hash.update(chunk);
  return hash.digest('hex');
}

/** The files that Git would not write back as they are, because of a filter or a rule for line ends. */
async function findConverted(git: Git, paths: string[], directory: string): Promise<string[]> {
  const converted: string[] = [];
  try {
    await git.run(['checkout-index', `--prefix=${directory}/`, '-z', '--stdin'], toInput(paths));
    for (const path of paths)
      if ((await hashOf(onDisk(git, path))) !== (await hashOf(onDisk({ directory }, path)))) converted.push(path);
    return converted;
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** The present files, with the old version at each of the changed paths. */
async function treeWithout({ store, index }: IIndexedCheckout, changes: IChange[], draft: string): Promise<string> {
  const git = store.with({ GIT_INDEX_FILE: draft });
  copyFileSync(index, draft);
  try {
    const entries = changes.map(({ oldMode, oldObject, path }) => `${oldMode} ${oldObject}\t${path}`);
    await git.run(['update-index', '-z', '--index-info'], toInput(entries));
    return await git.text(['write-tree']);
  } finally {
    rmSync(draft, { force: true });
  }
}

export function replacedFiles(changes: IChange[]): string[] {
  return changes.filter(({ newMode }) => newMode.startsWith('100')).map(({ path }) => path);
}

/** Throws the refusal, if the undo cannot be done. */
export async function planUndo(indexed: IIndexedCheckout, request: IUndoRequest): Promise<IUndoPlan> {
  const { checkout, store, git } = indexed;
  const { threadId, scratch } = request;
  const target = await choose(indexed, request);
  const all = await changesOf(indexed, target);
  const committed = await findCommitted(checkout.git, target);
  const written = new Set(target.written);
  // Bringing back a deleted file loses nothing, whoever deleted it.
  const isUnattributed = ({ path, newMode }: IChange): boolean =>
    !target.undoes && newMode !== ABSENT && !written.has(path);
  const kept = new Map<string, IKeptReason>(changedLargeFiles(target).map((path) => [path, 'unrecorded']));
  for (const change of all) {
    if (committed.has(change.path)) kept.set(change.path, 'committed');
    else if (request.unattributed === 'keep' && isUnattributed(change)) kept.set(change.path, 'unattributed');
  }
  const wanted = all.filter(({ path }) => !kept.has(path));
  if (wanted.length === 0 && kept.size > 0) throw refusal(`Nothing was undone. ${explainKept(kept)}`);

  const paths = wanted.filter(({ newMode }) => newMode !== ABSENT).map(({ path }) => path);
  const now = await takeSnapshot(indexed, scratch, { listsIgnored: true, paths });
  const since = new Map(
    (await listChanges(store, target.after?.tree ?? '', now.tree, target.pathspecs)).map((each) => [each.path, each]),
  );
  // An undo that a crash cut off has put some files back, and may have deleted one that it was about to write.
  const isResumed = request.checkpoints.some(({ undoes, after }) => undoes === target.actionId && !after);
  const changes = wanted.flatMap((change): IChange[] => {
    const present = since.get(change.path);
    const isBack = present?.newObject === change.oldObject && present.newMode === change.oldMode;
    if (!isResumed || !present || !(isBack || present.newMode === ABSENT)) return [change];
    since.delete(change.path);
    return isBack ? [] : [{ ...change, newMode: ABSENT }];
  });
  const obstacles = findObstacles(git, changes, [...since.keys(), ...Object.keys(now.largeFiles), ...kept.keys()]);
  if (obstacles.length > 0)
    throw refusal(`Nothing was undone, since these have changed after that turn: ${nameSome(obstacles)}.`);
  const draft = `${scratch}/${crypto.randomUUID()}`;
  const converted = await findConverted(git, replacedFiles(changes), draft);
  if (converted.length > 0)
    throw refusal(
      `Nothing was undone, since Git filters these or converts their line ends, and so has not recorded their exact bytes: ${nameSome(converted)}.`,
    );

  const tree = await treeWithout(indexed, changes, draft);
  const preview: IUndoPreview = {
    kind: 'thread-undo',
    threadId,
    digest: digestOf('thread-undo', threadId, target.actionId, changes),
    actionId: target.actionId,
    ...(await compareTrees(store, now.tree, tree, [])),
    unattributed: changes.filter(isUnattributed).map(({ path }) => readable(path)),
    kept: [...kept].map(([path, reason]) => ({ path: readable(path), reason })),
  };
  return { preview, target, now, tree, changes };
}

function explainKept(kept: Map<string, IKeptReason>): string {
  return describeKept([...kept].map(([path, reason]) => ({ path: readable(path), reason }))).join(' ');
}
