import { createHash } from 'node:crypto';
import { chmodSync, copyFileSync, readdirSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import type { ICheckout } from './checkout.ts';
import { type ICheckpoint, listCheckpoints, nextKey, saveMarks } from './checkpoints.ts';
import { ABSENT, type IChange, listChanges } from './diff.ts';
import { type Git, nameSome } from './git.ts';
import { isAtOrUnder, onDisk, parentsOf, statsOf, toInput } from './paths.ts';
import { type IReading, readFiles } from './reading.ts';
import { refusal } from './refusal.ts';
import { saveUnrecorded, withoutUnrecorded } from './unrecorded.ts';

async function changesOf({ git, pathspecs }: ICheckout, checkpoint: ICheckpoint, after: string): Promise<IChange[]> {
  return withoutUnrecorded(git, await listChanges(git, checkpoint.before, after, pathspecs), checkpoint.unrecorded);
}

/** The one named, or else the latest turn that changed a file and has not been undone. */
async function choose(checkout: ICheckout, all: ICheckpoint[], actionId: string | undefined): Promise<ICheckpoint> {
  for (const each of all.toReversed()) {
    const { after, undone, undoes } = each;
    if (actionId !== undefined ? each.actionId === actionId : !undone && !undoes && !after) return each;
    if (actionId === undefined && !undone && !undoes && (await changesOf(checkout, each, after ?? '')).length > 0)
      return each;
  }
  throw refusal(actionId ? `Action ${actionId} has no checkpoint.` : 'No turn is left that changed a file.');
}

/** The paths at which putting the old files back would lose something that the turn did not write. */
async function findObstacles(checkout: ICheckout, changes: IChange[], after: string, now: string): Promise<string[]> {
  const { git, pathspecs } = checkout;
  const paths = new Set(changes.map(({ path }) => path));
  const folders = new Set([...paths].flatMap(parentsOf));
  const added = new Set(changes.filter(({ oldMode }) => oldMode === ABSENT).map(({ path }) => path));
  const deleted = changes.filter(({ newMode }) => newMode === ABSENT).map(({ path }) => path);
  const since = (await listChanges(git, after, now, pathspecs)).map(({ path }) => path);
  const isInTheWay = (path: string): boolean => {
    const stats = statsOf(git, path);
    if (!stats?.isDirectory()) return stats !== null && !added.has(path);
    return readdirSync(onDisk(git, path), 'latin1').some((name) => isInTheWay(`${path}/${name}`));
  };
  const changed = since.filter((path) => folders.has(path) || isAtOrUnder(path, paths));
  // No tree shows an ignored file that stands where one is to come back.
  return [...new Set([...changed, ...deleted.filter(isInTheWay)])];
}

async function digestOf(file: Buffer): Promise<string> {
  const hash = createHash('sha256');
  for await (const chunk of (await open(file)).createReadStream()) hash.update(chunk);
  return hash.digest('hex');
}

/** The files that Git would not write back as they are, because of a filter or a rule for line ends. */
async function findConverted({ git, index }: IReading, paths: string[]): Promise<string[]> {
  const copies = { directory: `${index}-files` };
  const converted: string[] = [];
  try {
    await git.run(['checkout-index', `--prefix=${copies.directory}/`, '-z', '--stdin'], toInput(paths));
    for (const path of paths)
      if ((await digestOf(onDisk(git, path))) !== (await digestOf(onDisk(copies, path)))) converted.push(path);
    return converted;
  } finally {
    rmSync(copies.directory, { recursive: true, force: true });
  }
}

/** Git checks each file once more just before it writes any. Gives the tree that the files now have. */
async function putBack({ git, index, tree }: IReading, changes: IChange[]): Promise<string> {
  const draft = git.with({ GIT_INDEX_FILE: `${index}-draft` });
  copyFileSync(index, `${index}-draft`);
  try {
    const entries = changes.map(({ oldMode, oldObject, path }) => `${oldMode} ${oldObject}\t${path}`);
    await draft.run(['update-index', '-z', '--index-info'], toInput(entries));
    const to = await draft.text(['write-tree']);
    await git.run(['read-tree', '-m', '-u', '--no-sparse-checkout', '--no-recurse-submodules', tree, to]);
    return to;
  } finally {
    rmSync(`${index}-draft`, { force: true });
  }
}

/** Git keeps only whether a file can be run. Gives the function that takes from the new files what the present ones deny. */
function keepPrivate(git: Git, paths: string[]): () => void {
  const modes = paths.map((path): [string, number] => [path, statsOf(git, path)?.mode ?? 0]);
  return (): void => {
    for (const [path, mode] of modes) {
      const stats = statsOf(git, path);
      const mayRun = stats && stats.mode & 0o100 ? (mode & 0o444) >> 2 : 0;
      if (stats?.isFile()) chmodSync(onDisk(git, path), (mode & 0o666) | mayRun);
    }
  };
}

export interface IUndo {
  threadId: string;
  /** The undo's own. */
  actionId: string;
  targetId: string | undefined;
  scratch: string;
}

/** The undo gets a checkpoint of its own, so it can be undone in turn. It replaces no byte that this one lacks. */
export async function undo(checkout: ICheckout, { threadId, actionId, targetId, scratch }: IUndo): Promise<void> {
  const { git } = checkout;
  const target = await choose(checkout, await listCheckpoints(git, threadId), targetId);
  const { after } = target;
  if (!after)
    throw refusal(
      `The end of action ${target.actionId} was not recorded, so its changes cannot be told from later ones. Name another, or see "jg-agent-hq diff".`,
    );
  const changes = await changesOf(checkout, target, after);
  await using reading = await readFiles(checkout, scratch, after);
  const obstacles = await findObstacles(checkout, changes, after, reading.tree);
  if (obstacles.length > 0)
    throw refusal(`Nothing was undone, since these have changed after that turn: ${nameSome(obstacles)}.`);
  const files = changes.filter(({ newMode }) => newMode.startsWith('100')).map(({ path }) => path);
  const converted = await findConverted(reading, files);
  if (converted.length > 0)
    throw refusal(
      `Nothing was undone, since Git filters these or converts their line ends, and so has not recorded their exact bytes: ${nameSome(converted)}.`,
    );

  const key = await nextKey(git, threadId, actionId);
  await saveMarks(git, [
    [key, 'before', reading.tree],
    [key, 'unrecorded', await saveUnrecorded(reading)],
    [key, 'undoes', after],
  ]);
  const restoreModes = keepPrivate(git, files);
  const tree = await putBack(reading, changes);
  restoreModes();
  await saveMarks(git, [
    [key, 'after', tree],
    [target.key, 'undone', tree],
  ]);
}
