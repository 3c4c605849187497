// Gives the throwaway checkout of a hook or a check the ignored files that it needs, such as `.env` and `node_modules`. They are copies,
// so that a hook which writes or deletes them leaves the originals alone. Only what is too large to copy is linked.

import { mkdir, symlink } from 'node:fs/promises';
import { copyTree, namesIn } from './copying.ts';
import type { Git } from './git.ts';
import { listIgnored, onDisk, parentsOf, statsOf } from './paths.ts';

const TOOL_FOLDER = /(^|\/)(node_modules|vendor|\.?venv|\.yarn|\.bundle|\.husky|\.githooks|\.tools)\//;
/** The most that is copied of one ignored file or folder. */
const MAX_COPY_ENTRIES = 10_000;
const MAX_COPY_BYTES = 128 * 1024 * 1024;

async function isSmallEnough(source: Git, root: string): Promise<boolean> {
  const paths = [root];
  let bytes = 0;
  for (const path of paths) {
    const stats = statsOf(source, path);
    bytes += stats?.size ?? 0;
    if (stats?.isDirectory()) for (const name of await namesIn(source, path)) paths.push(`${path}/${name}`);
    if (paths.length > MAX_COPY_ENTRIES || bytes > MAX_COPY_BYTES) return false;
  }
  return true;
}

/** A large folder becomes a new folder with a link to each entry, so that emptying it deletes only the links. */
async function linkEntries(source: Git, target: Git, path: string): Promise<void> {
  if (!statsOf(source, path)?.isDirectory()) return symlink(onDisk(source, path), onDisk(target, path));
  await mkdir(onDisk(target, path));
  // Tools write to `node_modules/.cache` as a matter of course, and make it again when it is missing.
  for (const name of (await namesIn(source, path)).filter((each) => each !== '.cache'))
    await symlink(onDisk(source, `${path}/${name}`), onDisk(target, `${path}/${name}`));
}

/** Adds to `target` each wanted ignored entry of `source` that it lacks. A folder's entry ends in a slash. */
export async function provideIgnored(source: Git, target: Git, isWanted: (entry: string) => boolean): Promise<void> {
  for (const entry of (await listIgnored(source)).filter(isWanted)) {
    const root = entry.replace(/\/$/, '');
    const parents = parentsOf(root).map((folder) => statsOf(target, folder));
    if (statsOf(target, root) || !parents.every((stats) => stats?.isDirectory())) continue;
    await ((await isSmallEnough(source, root)) ? copyTree : linkEntries)(source, target, root);
  }
}

/** Adds the ignored files of the person's checkout, and its folders of tools. The other folders may be build output of another commit. */
export function provideTools(repository: Git, target: Git): Promise<void> {
  return provideIgnored(repository, target, (entry) => !entry.endsWith('/') || TOOL_FOLDER.test(entry));
}
