// Reads a checkout's files into the checkpoint store. Each checkout has a private Git index that is kept between turns,
// so a file is read again only when it has changed. The store borrows nothing from the person's repository, whose
// objects a rebase and a `git gc` can take away.

import { accessSync, constants, existsSync, renameSync } from 'node:fs';
import type { ICheckout } from './checkout.ts';
import type { ISnapshot } from './checkpoints.ts';
import { SUBMODULE } from './diff.ts';
import type { Git } from './git.ts';
import { copyObjects, writingTo } from './object-store.ts';
import { isAtOrUnder, listIgnored, onDisk, parentsOf, stampOf, statsOf, toInput, toLines } from './paths.ts';
import { copyIndex } from './reading.ts';
import { describeUnrecorded } from './unrecorded.ts';

export const MAX_FILE_BYTES = 32 * 1024 * 1024;
/** The index is saved after each batch, so a snapshot that times out leaves less work for the next. */
const BATCH_FILES = 8192;
const BATCH_BYTES = 128 * 1024 * 1024;
/** From this many files on, a batch is written as one pack in place of an object for each. */
const PACK_FROM_FILES = 128;
/**
 * Overrides of the person's Git settings, which must not make the private index overlook a change, or ask a partial
 * clone's remote for the checkpoint store's objects.
 */
const INDEX_SETTINGS = [
  'core.checkStat=default',
  'core.trustctime=true',
  'core.sparseCheckout=false',
  'core.untrackedCache=false',
  'core.compression=1',
  'index.sparse=false',
  'protocol.allow=never',
];

/** A checkout with the private Git index and the object store in which its checkpoints are taken. */
export interface IIndexedCheckout {
  checkout: ICheckout;
  store: Git;
  index: string;
  /**
   * Runs Git with the private index and the store's objects, and with the repository's own filters and ignore rules.
   */
  git: Git;
}

export function withIndex(checkout: ICheckout, store: Git, index: string): IIndexedCheckout {
  const git = writingTo(checkout.git, store).with({ GIT_INDEX_FILE: index, GIT_NO_LAZY_FETCH: '1' });
  return { checkout, store, index, git: git.configured(INDEX_SETTINGS) };
}

/**
 * Fills a new private index from the person's index, which knows the tracked files without reading them, and copies
 * their objects into the store.
 */
async function seedIndex({ checkout, store, index }: IIndexedCheckout, scratch: string): Promise<void> {
  await using copy = await copyIndex(checkout, scratch);
  const git = copy.git.configured(['index.sparse=false', 'core.sparseCheckout=false']);
  const [all, inside] = await Promise.all([
    git.fields(['ls-files', '-z']),
    git.fields(['ls-files', '-z', '-t', '--stage', '--', ...checkout.pathspecs]),
  ]);
  const empty = await git.text(['hash-object', '--stdin']);
  const objects = new Map<string, string | null>();
  for (const entry of inside) {
    // Left out: what a sparse checkout lacks, what is in conflict, and the empty object, which `git add -N` also leaves.
    const [, mode, object, path] = entry.match(/^H (\d+) (\w+) 0\t(.*)$/s) ?? [];
    if (path && object && object !== empty && !isAtOrUnder(path, checkout.privatePaths))
      objects.set(path, mode === SUBMODULE ? null : object);
  }
  const outside = all.filter((path) => !objects.has(path));
  await git.run(['update-index', '--force-write-index', '--force-remove', '-z', '--stdin'], toInput(outside));
  const wanted = [...new Set(objects.values())].filter((object) => object !== null);
  const found = await store.lines(['cat-file', '--batch-check=%(objectname)'], toLines(wanted));
  const missing = wanted.filter((_object, at) => found[at]?.endsWith(' missing'));
  if (missing.length > 0) await copyObjects(checkout.git, store.directory, missing);
  if (existsSync(copy.index)) renameSync(copy.index, index);
}

function isReadable(git: Git, path: string): boolean {
  try {
    accessSync(onDisk(git, path), constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

async function addFiles(git: Git, files: [path: string, size: number][]): Promise<void> {
  let batch: string[] = [];
  let bytes = 0;
  for (const [at, [path, size]] of files.entries()) {
    batch.push(path);
    bytes += size;
    if (at < files.length - 1 && batch.length < BATCH_FILES && bytes < BATCH_BYTES) continue;
    const settings = batch.length >= PACK_FROM_FILES ? ['core.bigFileThreshold=1'] : [];
    await git.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], { ...toInput(batch), settings });
    batch = [];
    bytes = 0;
  }
}

export interface ISnapshotOptions {
  /**
   * Drops files that have become ignored from the private index. Within a turn they stay tracked, or they would look
   * deleted.
   */
  forgetsIgnored?: boolean;
  /** Includes ignored files in the snapshot's `unrecorded` list. */
  listsIgnored?: boolean;
  /** Paths to record even if they are ignored. */
  paths?: readonly string[];
}

/**
 * Updates the private index from the files, and stores them as a tree. The caller must have exclusive use of that
 * index.
 */
export async function takeSnapshot(
  indexed: IIndexedCheckout,
  scratch: string,
  options: ISnapshotOptions,
): Promise<ISnapshot> {
  const { checkout, store, index, git } = indexed;
  const { pathspecs } = checkout;
  if (!existsSync(index)) await seedIndex(indexed, scratch);
  const remove = async (paths: string[]): Promise<void> => {
    if (paths.length > 0) await git.run(['update-index', '--force-remove', '-z', '--stdin'], toInput(paths));
  };
  const listTrackedIgnored = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard', '--', ...pathspecs];
  const [differences, untracked, forced, followed, ignored] = await Promise.all([
    git.fields(['diff-files', '-z', '--name-status', '--ignore-submodules=dirty']),
    git.fields(['ls-files', '-z', '--others', '--exclude-standard', '--', ...pathspecs]),
    checkout.git.fields(listTrackedIgnored),
    options.forgetsIgnored ? git.fields(listTrackedIgnored) : [],
    options.listsIgnored ? listIgnored(git, pathspecs) : [],
  ]);
  const wanted = new Set([...forced, ...(options.paths ?? [])]);
  const forgotten = new Set(followed.filter((path) => !wanted.has(path)));
  const withLetter = (test: (letter: string | undefined) => boolean): string[] =>
    differences.filter((_path, at) => at % 2 === 1 && test(differences[at - 1]));
  await remove([...withLetter((letter) => letter === 'D'), ...forgotten]);

  const changed = withLetter((letter) => letter !== 'D').filter((path) => !forgotten.has(path));
  const known = new Set(wanted.size > 0 ? await git.fields(['ls-files', '-z']) : []);
  const unknown = [...wanted].filter((path) => !known.has(path) && isPlainFile(git, path));
  const files: [string, number][] = [];
  const largeFiles: [string, string][] = [];
  const passedOver: string[] = [];
  for (const path of new Set([...changed, ...untracked, ...unknown])) {
    const stats = statsOf(git, path);
    if (!stats) continue;
    if (isAtOrUnder(path, checkout.privatePaths)) {
      passedOver.push(path);
      continue;
    }
    const isLarge = stats.isFile() && stats.size > MAX_FILE_BYTES;
    if (isLarge) largeFiles.push([path, stampOf(git, path)]);
    // A nested repository is listed as its folder.
    const isAddable = stats.isFile()
      ? !isLarge && isReadable(git, path)
      : stats.isSymbolicLink() || (stats.isDirectory() && !path.endsWith('/'));
    if (isAddable) files.push([path, stats.size]);
    else passedOver.push(path);
  }
  await addFiles(git, files);
  const unrecorded = [...ignored.filter((path) => !wanted.has(path)), ...forgotten, ...passedOver];
  return {
    tree: await store.text(['write-tree'], { env: { GIT_INDEX_FILE: index } }),
    unrecorded: describeUnrecorded(git, unrecorded),
    largeFiles: Object.fromEntries(largeFiles),
  };
}

/** Whether Git can add the path, which must not be a folder or lie behind a symbolic link. */
function isPlainFile(git: Git, path: string): boolean {
  return (
    statsOf(git, path)?.isDirectory() === false &&
    parentsOf(path).every((folder) => statsOf(git, folder)?.isDirectory())
  );
}
