import { copyFileSync, lstatSync, readdirSync, rmSync } from 'node:fs';
import { type ICheckout, type IReading, readFiles } from './checkout.ts';
import { type ICheckpoint, listCheckpoints, nextKey, saveMarks } from './checkpoints.ts';
import { type IChange, listChanges } from './diff.ts';
import { nameSome } from './git.ts';
import { refusal } from './refusal.ts';

const ABSENT = '000000';
const SUBMODULE = '160000';

function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

function isIgnoreFile({ path }: IChange): boolean {
  return /(^|\/)\.gitignore$/.test(path);
}

async function changesOf({ git, pathspecs }: ICheckout, before: string, after: string): Promise<IChange[]> {
  const changes = await listChanges(git, before, after, pathspecs);
  return changes.filter(({ oldMode, newMode }) => oldMode !== SUBMODULE && newMode !== SUBMODULE);
}

/** The one named, or else the latest turn that changed a file and has not been undone. */
async function choose(checkout: ICheckout, all: ICheckpoint[], actionId: string | undefined): Promise<ICheckpoint> {
  for (const each of all.toReversed()) {
    const { before, after, undone, undoes } = each;
    if (actionId !== undefined ? each.actionId === actionId : !undone && !undoes && !after) return each;
    if (actionId === undefined && !undone && !undoes && (await changesOf(checkout, before, after ?? '')).length > 0)
      return each;
  }
  throw refusal(actionId ? `Action ${actionId} has no checkpoint.` : 'No turn is left that changed a file.');
}

/** The paths at which putting the old files back would lose something that the turn did not write. */
async function findObstacles(checkout: ICheckout, changes: IChange[], after: string, now: string): Promise<string[]> {
  const paths = new Set(changes.map(({ path }) => path));
  const folders = new Set([...paths].flatMap(parentsOf));
  const added = new Set(changes.filter(({ oldMode }) => oldMode === ABSENT).map(({ path }) => path));
  const deleted = changes.filter(({ newMode }) => newMode === ABSENT).map(({ path }) => path);
  const since = (await listChanges(checkout.git, after, now, checkout.pathspecs)).map(({ path }) => path);
  const top = Buffer.from(`${checkout.git.directory}/`).toString('latin1');
  const isInTheWay = (path: string): boolean => {
    const place = Buffer.from(top + path, 'latin1');
    try {
      if (!lstatSync(place).isDirectory()) return !added.has(path);
      return readdirSync(place, 'latin1').some((name) => isInTheWay(`${path}/${name}`));
    } catch {
      return false;
    }
  };
  const changed = since.filter(
    (path) => folders.has(path) || [path, ...parentsOf(path)].some((each) => paths.has(each)),
  );
  // No tree shows an ignored file that stands where one is to come back.
  return [...new Set([...changed, ...deleted.filter(isInTheWay)])];
}

/** Git checks each file once more just before it writes any. Gives the tree that the files now have. */
async function putBack({ git, index }: IReading, from: string, changes: IChange[]): Promise<string> {
  if (changes.length === 0) return from;
  const input = Buffer.from(
    changes.map(({ oldMode, oldObject, path }) => `${oldMode} ${oldObject}\t${path}\0`).join(''),
    'latin1',
  );
  const draft = git.with({ GIT_INDEX_FILE: `${index}-draft` });
  copyFileSync(index, `${index}-draft`);
  try {
    await draft.run(['update-index', '-z', '--index-info'], { input });
    const to = await draft.text(['write-tree']);
    await git.run(['read-tree', '-m', '-u', from, to]);
    return to;
  } finally {
    rmSync(`${index}-draft`, { force: true });
  }
}

/** A file that only came into sight because the turn stopped ignoring it was there before, and stays. */
async function withoutIgnored({ git }: IReading, changes: IChange[]): Promise<IChange[]> {
  const added = changes.filter(({ oldMode }) => oldMode === ABSENT);
  const input = Buffer.from(added.map(({ path }) => `./${path}\0`).join(''), 'latin1');
  const ignored = new Set(await git.fields(['check-ignore', '-z', '--stdin', '--no-index'], { input, answers: [1] }));
  return changes.filter(({ path }) => !ignored.has(`./${path}`));
}

export interface IUndo {
  threadId: string;
  /** The undo's own. */
  actionId: string;
  targetId: string | undefined;
  scratch: string;
}

/** The undo gets a checkpoint of its own, so it can be undone in turn. */
export async function undo(checkout: ICheckout, { threadId, actionId, targetId, scratch }: IUndo): Promise<void> {
  const { git } = checkout;
  const target = await choose(checkout, await listCheckpoints(git, threadId), targetId);
  const { before, after } = target;
  if (!after)
    throw refusal(
      `The end of action ${target.actionId} was not recorded, so its changes cannot be told from later ones. Name another, or see "jg-agent-hq diff".`,
    );
  const changes = await changesOf(checkout, before, after);
  await using reading = await readFiles(checkout, scratch);
  const obstacles = await findObstacles(checkout, changes, after, reading.tree);
  if (obstacles.length > 0)
    throw refusal(`Nothing was undone, since these have changed after that turn: ${nameSome(obstacles)}.`);

  const key = await nextKey(git, threadId, actionId);
  await saveMarks(git, [
    [key, 'before', reading.tree],
    [key, 'undoes', after],
  ]);
  const [ignoreFiles, others] = [changes.filter(isIgnoreFile), changes.filter((change) => !isIgnoreFile(change))];
  const halfway = await putBack(reading, reading.tree, ignoreFiles);
  const tree = await putBack(reading, halfway, ignoreFiles.length > 0 ? await withoutIgnored(reading, others) : others);
  await saveMarks(git, [
    [key, 'after', tree],
    [target.key, 'undone', tree],
  ]);
}
