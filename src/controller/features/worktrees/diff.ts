import type { IChangedFile, IComparison } from '../../contracts/worktrees/worktrees.ts';
import { type Git, readable } from './git.ts';

export const MAX_FILES = 4096;
const MAX_PATCH_BYTES = 8 * 1024 * 1024;
/** Git omits the patch of a larger file, so that one data dump does not use up the room for all the others. */
const LARGE_FILE = ['core.bigFileThreshold=4m'];
/** Git's own default. Up to this size, the content decides whether a file is binary. */
const HUGE_FILE = ['core.bigFileThreshold=512m'];
const STATUSES: Record<string, IChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };
const SECTION_START = 'diff --git ';

export const NO_COMPARISON: IComparison = {
  fromTree: null,
  toTree: null,
  gitDirectory: null,
  files: [],
  fileCount: 0,
  isTruncated: false,
};

type ILineCounts = Pick<IChangedFile, 'added' | 'removed'>;

export const ABSENT = '000000';
export const SUBMODULE = '160000';

/** One path that differs between two trees. Its paths are encoded as by `Git.fields`. */
export interface IChange {
  path: string;
  oldPath: string;
  letter: string;
  oldMode: string;
  newMode: string;
  oldObject: string;
  newObject: string;
}

/** The line of `git update-index --index-info` that gives a path its new version. */
export function newEntryOf({ newMode, newObject, path }: IChange): string {
  return `${newMode} ${newObject}\t${path}`;
}

/** The line of `git update-index --index-info` that gives a path its old version. */
export function oldEntryOf({ oldMode, oldObject, path }: IChange): string {
  return `${oldMode} ${oldObject}\t${path}`;
}

/** Takes the `--raw` records off the start of `fields`. */
function takeChanges(fields: string[]): IChange[] {
  const changes: IChange[] = [];
  let at = 0;
  while (fields[at]?.startsWith(':')) {
    const [oldMode = '', newMode = '', oldObject = '', newObject = '', [letter = ''] = ''] =
      fields[at++]?.slice(1).split(' ') ?? [];
    const oldPath = fields[at++] ?? '';
    changes.push({
      oldMode,
      newMode,
      oldObject,
      newObject,
      letter,
      oldPath,
      path: letter === 'R' ? (fields[at++] ?? '') : oldPath,
    });
  }
  fields.splice(0, at);
  return changes;
}

/** Lists the paths that differ between two trees. A rename counts as a deletion and an addition. */
export async function listChanges(
  git: Git,
  from: string,
  to: string,
  pathspecs: readonly string[],
): Promise<IChange[]> {
  return takeChanges(
    await git.fields(['diff-tree', '-r', '-z', '--raw', '--no-renames', from, to, '--', ...pathspecs]),
  );
}

/** How the index differs from `commit`, which is null on a branch that has no commit yet. */
export async function listStaged(git: Git, commit: string | null, pathspecs: readonly string[]): Promise<IChange[]> {
  const base = commit ?? (await git.text(['hash-object', '-t', 'tree', '--stdin']));
  const options = ['--cached', '-z', '--raw', '--no-renames', '--ita-invisible-in-index'];
  return takeChanges(await git.fields(['diff-index', ...options, base, '--', ...pathspecs]));
}

/** Every path that differs in any of the pairs of trees. */
export async function touchedPaths(git: Git, pairs: [from: string, to: string][]): Promise<Set<string>> {
  const input = pairs.map((pair) => `${pair.join(' ')}\n`).join('');
  const fields = await git.fields(['diff-tree', '--stdin', '-r', '-z', '--name-only', '--no-renames'], { input });
  // Git repeats each pair on a line before its paths.
  return new Set(fields.map((field) => field.replace(/^([\da-f]{40,64} [\da-f]{40,64}\n)+/, '')));
}

/** Parses the output of `--raw --numstat -z`. Gives the lines added and removed by path, and omits binary files. */
function parseCounts(fields: string[]): { changes: IChange[]; counts: Map<string, ILineCounts> } {
  const changes = takeChanges(fields);
  const counts = new Map<string, ILineCounts>();
  let at = 0;
  for (const { path, letter } of changes) {
    const [added, removed] = fields[at]?.split('\t') ?? [];
    at += letter === 'R' ? 3 : 1;
    if (added !== '-') counts.set(path, { added: Number(added) || 0, removed: Number(removed) || 0 });
  }
  return { changes, counts };
}

/** Compares two trees in one of our own repositories, where `git` runs. `only` limits the result to those paths. */
export async function compareTrees(
  git: Git,
  from: string,
  to: string,
  pathspecs: readonly string[],
  only?: ReadonlySet<string>,
): Promise<IComparison> {
  const args = (...format: string[]): string[] => ['diff-tree', '-r', '-M', ...format, from, to, '--', ...pathspecs];
  const [fields, patch] = await Promise.all([
    git.fields(args('-z', '--raw', '--numstat'), { settings: LARGE_FILE }),
    git.run(args('--patch'), { settings: LARGE_FILE, cutAtBytes: MAX_PATCH_BYTES }),
  ]);
  const sections = `\n${patch.stdout}`
    .replace(/\n$/, '')
    .split(`\n${SECTION_START}`)
    .slice(1, patch.isCut ? -1 : undefined);
  const { changes, counts } = parseCounts(fields);
  // A file without counts is either binary or large. A second pass, with a higher threshold, tells which.
  const allCounts =
    counts.size === changes.length
      ? counts
      : parseCounts(await git.fields(args('-z', '--raw', '--numstat'), { settings: HUGE_FILE })).counts;
  let sectionAt = 0;
  const all = changes.flatMap(({ path, oldPath, letter }): IChangedFile[] => {
    const lines = allCounts.get(path);
    const isLargeText = lines !== undefined && !counts.has(path) && lines.added + lines.removed > 0;
    // Git prints two sections, a deletion and an addition, for a file that became a link or the reverse.
    const sectionCount = letter === 'T' ? 2 : 1;
    const own = sections.slice(sectionAt, sectionAt + sectionCount);
    sectionAt += sectionCount;
    if (only && !only.has(path) && !only.has(oldPath)) return [];
    const file = {
      path: readable(path),
      oldPath: letter === 'R' ? readable(oldPath) : null,
      status: STATUSES[letter] ?? 'modified',
      isBinary: lines === undefined,
      added: lines?.added ?? 0,
      removed: lines?.removed ?? 0,
      diff:
        own.length === sectionCount && !isLargeText
          ? own.map((section) => `${SECTION_START}${section}\n`).join('')
          : null,
    };
    return [file];
  });
  const files = all.slice(0, MAX_FILES);
  const isTruncated = all.length > files.length || files.some(({ diff }) => diff === null);
  return { fromTree: from, toTree: to, gitDirectory: git.directory, files, fileCount: all.length, isTruncated };
}
