// Gives a hook's throwaway checkout the ignored files that it needs, such as `.env` and `node_modules`. They are copies,
// so that a hook which writes or deletes them leaves the originals alone. Only what is too large to copy is linked.

import { constants } from 'node:fs';
import { copyFile, mkdir, readdir, readlink, stat, symlink } from 'node:fs/promises';
import { posix } from 'node:path';
import { type Git, toField } from './git.ts';
import { isAtOrUnder, listIgnored, onDisk, parentsOf, statsOf } from './paths.ts';

/** The most that is copied of one ignored file or folder. */
const MAX_COPY_ENTRIES = 10_000;
const MAX_COPY_BYTES = 128 * 1024 * 1024;

/** The path and everything under it, parents first. Null when that is too much to copy. */
async function listForCopy(source: Git, root: string): Promise<string[] | null> {
  const paths = [root];
  let bytes = 0;
  for (const path of paths) {
    const stats = statsOf(source, path);
    bytes += stats?.size ?? 0;
    if (stats?.isDirectory()) for (const name of await namesIn(source, path)) paths.push(`${path}/${name}`);
    if (paths.length > MAX_COPY_ENTRIES || bytes > MAX_COPY_BYTES) return null;
  }
  return paths;
}

/** A folder that cannot be read counts as empty, since the hook could not read it either. */
function namesIn(source: Git, folder: string): Promise<string[]> {
  return readdir(onDisk(source, folder), 'latin1').catch(() => []);
}

/**
 * Copies a symbolic link. A relative link that stays inside `root` leads to the copy of its target. Any other leads
 * where the original does.
 */
async function copyLink(source: Git, target: Git, path: string, root: string): Promise<void> {
  const text = await readlink(onDisk(source, path), 'latin1');
  const destination = posix.join(posix.dirname(path), text);
  const isKept = posix.isAbsolute(text) || isAtOrUnder(destination, new Set([root]));
  const link = isKept ? text : posix.join(toField(source.directory), destination);
  await symlink(Buffer.from(link, 'latin1'), onDisk(target, path));
}

async function copyEntry(source: Git, target: Git, path: string, root: string): Promise<void> {
  const from = onDisk(source, path);
  // An ignored link to a file, such as a shared `.env`, is copied as that file.
  const isLinkedFile = path === root && (await stat(from).catch(() => null))?.isFile();
  const stats = statsOf(source, path);
  if (stats?.isDirectory()) await mkdir(onDisk(target, path));
  else if (stats?.isFile() || isLinkedFile) await copyFile(from, onDisk(target, path), constants.COPYFILE_FICLONE);
  else if (stats?.isSymbolicLink()) await copyLink(source, target, path, root);
}

/** A large folder becomes a new folder with a link to each entry, so that emptying it deletes only the links. */
async function linkEntries(source: Git, target: Git, path: string): Promise<void> {
  if (!statsOf(source, path)?.isDirectory()) return symlink(onDisk(source, path), onDisk(target, path));
  await mkdir(onDisk(target, path));
  // Tools write to `node_modules/.cache` as a matter of course, and make it again when it is missing.
  for (const name of (await namesIn(source, path)).filter((each) => each !== '.cache'))
    await symlink(onDisk(source, `${path}/${name}`), onDisk(target, `${path}/${name}`));
}

function skipUnreadable(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EACCES' && error.code !== 'ENOENT') throw error;
}

/** Adds to `target` each wanted ignored entry of `source` that it lacks. A folder's entry ends in a slash. */
export async function provideIgnored(source: Git, target: Git, isWanted: (entry: string) => boolean): Promise<void> {
  for (const entry of (await listIgnored(source)).filter(isWanted)) {
    const root = entry.replace(/\/$/, '');
    const parents = parentsOf(root).map((folder) => statsOf(target, folder));
    if (statsOf(target, root) || !parents.every((stats) => stats?.isDirectory())) continue;
    const paths = await listForCopy(source, root);
    if (!paths) await linkEntries(source, target, root);
    for (const path of paths ?? []) await copyEntry(source, target, path, root).catch(skipUnreadable);
  }
}
