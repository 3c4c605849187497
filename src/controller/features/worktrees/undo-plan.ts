// Works out what an undo would do. The preview and the undo itself both start here.

import { createHash } from 'node:crypto';
import { copyFileSync, readdirSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { counted, describeKept, type IKeptReason, refusal } from '../../contracts/worktrees/files-changes.ts';
import type { ICommitSummary, IUndoPreview } from '../../contracts/worktrees/worktrees.ts';
import { currentBranch, listCommits } from './checkout.ts';
import type { ICheckpoint, ISnapshot } from './checkpoints.ts';
import { ABSENT, compareTrees, type IChange, listChanges, oldEntryOf } from './diff.ts';
import { digestOf } from './digest.ts';
import { type Git, nameSome, readable } from './git.ts';
import { isAtOrUnder, onDisk, parentsOf, statsOf, toInput, toLines } from './paths.ts';
import { type IIndexedCheckout, takeSnapshot } from './snapshot.ts';
import { type IIndexEdit, planIndexEdits } from './staging.ts';
import { chooseTarget, type IThreadHistory } from './undo-target.ts';

export interface IUndoRequest extends IThreadHistory {
  threadId: string;
  targetId: string | undefined;
  unattributed: 'undo' | 'keep' | undefined;
  scratch: string;
}

export interface IUndoPlan {
  preview: IUndoPreview;
  target: ICheckpoint;
  /** A snapshot of the current files. */
  now: ISnapshot;
  /** The tree of the files after the undo. */
  tree: string;
  /** The turn's changes, from its start to its end, at the paths that are restored. */
  changes: IChange[];
  /** What the turn staged at those paths. */
  indexEdits: IIndexEdit[];
}

/**
 * The paths that merge commits changed relative to `head`'s side. A merge can make changes of its own, or drop those of
 * one parent, and then no ordinary commit shows them.
 */
async function findMerged(git: Git, head: string, merges: string[]): Promise<string[]> {
  const paths: string[][] = [];
  for (const tip of merges.length > 0 ? await git.lines(['merge-base', '--independent', ...merges]) : []) {
    const base = await git.textOrNull(['merge-base', head, tip]);
    if (base) paths.push((await listChanges(git, base, tip, [])).map(({ path }) => path));
  }
  return paths.flat();
}

/**
 * The paths changed by commits that arrived since the turn began and that another branch has too: a colleague's that
 * the turn merged in, or its own that were merged since. Putting those back would have the next merge revert them there.
 */
async function findCommitted(git: Git, { head }: ICheckpoint): Promise<Set<string>> {
  if (!head) return new Set();
  const range = ['HEAD', 'MERGE_HEAD', `^${head}`];
  const arrived = await listCommits(git, range);
  if (arrived.length === 0) return new Set();
  const others = [`--exclude=${(await currentBranch(git)) ?? 'HEAD'}`, '--branches', '--remotes', '--tags'];
  const own = new Set((await listCommits(git, ['HEAD', `^${head}`, '--not', ...others])).map(({ id }) => id));
  const sharedAmong = (commits: ICommitSummary[]): string[] => commits.map(({ id }) => id).filter((id) => !own.has(id));
  const args = ['diff-tree', '--stdin', '--root', '-c', '-r', '-z', '--name-only', '--no-renames', '--no-commit-id'];
  const merges = sharedAmong(await listCommits(git, ['--merges', ...range]));
  return new Set([
    ...(await git.fields(args, toLines(sharedAmong(arrived)))),
    ...(await findMerged(git, head, merges)),
  ]);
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
  // Deleted paths are also checked on disk, since no tree shows an ignored file that is in the way of one to be
  // restored.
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

/** Writes a tree of the present files in which each changed path has its old version, and returns the tree's ID. */
async function treeWithout({ store, index }: IIndexedCheckout, changes: IChange[], draft: string): Promise<string> {
  const git = store.with({ GIT_INDEX_FILE: draft });
  copyFileSync(index, draft);
  try {
    await git.run(['update-index', '-z', '--index-info'], toInput(changes.map(oldEntryOf)));
    return await git.text(['write-tree']);
  } finally {
    rmSync(draft, { force: true });
  }
}

export function replacedFiles(changes: IChange[]): string[] {
  return changes.filter(({ newMode }) => newMode.startsWith('100')).map(({ path }) => path);
}

/** Plans an undo, or throws a refusal if it cannot be done. */
export async function planUndo(indexed: IIndexedCheckout, request: IUndoRequest): Promise<IUndoPlan> {
  const { checkout, store, git } = indexed;
  const { threadId, scratch } = request;
  const {
    checkpoint: target,
    subject,
    skipped,
    recorded,
    unrecorded,
  } = await chooseTarget(indexed, request, request.targetId);
  const committed = await findCommitted(checkout.git, target);
  const written = new Set(target.written);
  // Bringing back a deleted file loses nothing, whoever deleted it.
  const isUnattributed = ({ path, newMode }: IChange): boolean =>
    !target.undoes && newMode !== ABSENT && !written.has(path);
  const kept = new Map<string, IKeptReason>(unrecorded.map((path) => [path, 'unrecorded']));
  for (const change of recorded) {
    if (committed.has(change.path)) kept.set(change.path, 'committed');
    else if (request.unattributed === 'keep' && isUnattributed(change)) kept.set(change.path, 'unattributed');
  }
  const wanted = recorded.filter(({ path }) => !kept.has(path));
  if (wanted.length === 0 && kept.size > 0) throw refusal(`Nothing was undone. ${explainKept(kept)}`);

  const paths = wanted.filter(({ newMode }) => newMode !== ABSENT).map(({ path }) => path);
  const now = await takeSnapshot(indexed, scratch, { listsIgnored: true, paths });
  const since = new Map(
    (await listChanges(store, target.after?.tree ?? '', now.tree, target.pathspecs)).map((each) => [each.path, each]),
  );
  // An interrupted undo has restored some files, and may have deleted one that it was about to write.
  const isResumed = request.checkpoints.some(({ undoes, after }) => undoes === target.actionId && !after);
  const changes = wanted.flatMap((change): IChange[] => {
    const present = since.get(change.path);
    const isBack = present?.newObject === change.oldObject && present.newMode === change.oldMode;
    if (!isResumed || !present || !(isBack || present.newMode === ABSENT)) return [change];
    since.delete(change.path);
    return isBack ? [] : [{ ...change, newMode: ABSENT }];
  });
  // An ignored folder is no obstacle to a tracked file in it.
  const keptFiles = [...kept.keys()].filter((path) => !statsOf(git, path)?.isDirectory());
  const obstacles = findObstacles(git, changes, [...since.keys(), ...Object.keys(now.largeFiles), ...keptFiles]);
  if (obstacles.length > 0)
    throw refusal(`Nothing was undone, since these have changed after that turn: ${nameSome(obstacles)}.`);
  const draft = `${scratch}/${crypto.randomUUID()}`;
  const converted = await findConverted(git, replacedFiles(changes), draft);
  if (converted.length > 0)
    throw refusal(
      `Nothing was undone, since Git filters these or converts their line ends, and so has not recorded their exact bytes: ${nameSome(converted)}.`,
    );

  const tree = await treeWithout(indexed, changes, draft);
  const indexEdits = await planIndexEdits(
    checkout,
    target,
    wanted.map(({ path }) => path),
  );
  const warnings =
    skipped.length > 0
      ? [
          `This undoes ${subject}. It skips ${counted(skipped.length, 'later turn')} that changed no recorded file, but ran commands that may have changed others.`,
        ]
      : [];
  const preview: IUndoPreview = {
    kind: 'thread-undo',
    threadId,
    digest: digestOf('thread-undo', threadId, target.actionId, changes, indexEdits),
    warnings,
    actionId: target.actionId,
    subject,
    skipped,
    ...(await compareTrees(store, now.tree, tree, [])),
    unattributed: changes.filter(isUnattributed).map(({ path }) => readable(path)),
    kept: [...kept].map(([path, reason]) => ({ path: readable(path), reason })),
  };
  return { preview, target, now, tree, changes, indexEdits };
}

function explainKept(kept: Map<string, IKeptReason>): string {
  return describeKept([...kept].map(([path, reason]) => ({ path: readable(path), reason }))).join(' ');
}
