import { type IChange, SUBMODULE } from './diff.ts';
import type { Git } from './git.ts';
import { isAtOrUnder, parentsOf, statsOf, toInput } from './paths.ts';
import type { IReading } from './reading.ts';

// What was on disk at a checkpoint and is not in its tree. Such a file can come into sight during the turn, and then looks
// new. The list is a blob of `INODE:BIRTH PATH` entries, each ended by a NUL. That is a stored format.

/** Stays the same when the file is moved. */
function identityOf(git: Git, path: string): string {
  const stats = statsOf(git, path);
  return stats ? `${stats.ino}:${Math.floor(stats.birthtimeMs)}` : '';
}

export function saveUnrecorded({ git, unrecorded }: IReading): Promise<string> {
  return git.text(
    ['hash-object', '-w', '--stdin'],
    toInput(unrecorded.map((path) => `${identityOf(git, path)} ${path}`)),
  );
}

/** Leaves out each change whose file the turn did not write but only brought into sight, and those of nested repositories. */
export async function withoutUnrecorded(git: Git, changes: IChange[], list: string): Promise<IChange[]> {
  const entries = (await git.fields(['cat-file', 'blob', list])).map((entry) => entry.split(/ (.*)/s));
  const identities = new Set(entries.map(([identity]) => identity).filter(Boolean));
  const nested = changes.filter(({ oldMode, newMode }) => oldMode === SUBMODULE || newMode === SUBMODULE);
  const places = new Set([...entries.map(([, path = '']) => path), ...nested.map(({ path }) => path)]);
  const wasMoved = (path: string): boolean =>
    [path, ...parentsOf(path)].some((each) => identities.has(identityOf(git, each)));
  return changes.filter(({ path }) => !isAtOrUnder(path, places) && !wasMoved(path));
}
