// Copies untracked files from one checkout to another, by reflink where the disk can.

import { constants } from 'node:fs';
import { copyFile, mkdir, readdir, readlink, stat, symlink } from 'node:fs/promises';
import { posix } from 'node:path';
import { type Git, toField } from './git.ts';
import { isAtOrUnder, onDisk, statsOf } from './paths.ts';

/** A folder that cannot be read counts as empty. */
export function namesIn(source: Git, folder: string): Promise<string[]> {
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
  if (stats?.isDirectory()) await mkdir(onDisk(target, path), { mode: stats.mode | 0o700 });
  else if (stats?.isFile() || isLinkedFile) await copyFile(from, onDisk(target, path), constants.COPYFILE_FICLONE);
  else if (stats?.isSymbolicLink()) await copyLink(source, target, path, root);
}

function skipUnreadable(error: NodeJS.ErrnoException): void {
  if (error.code !== 'EACCES' && error.code !== 'ENOENT') throw error;
}

/** Copies a file, or a folder with all that is in it. What cannot be read is left out. */
export async function copyTree(source: Git, target: Git, root: string): Promise<void> {
  const paths = [root];
  for (const path of paths) {
    await copyEntry(source, target, path, root).catch(skipUnreadable);
    if (statsOf(source, path)?.isDirectory())
      for (const name of await namesIn(source, path)) paths.push(`${path}/${name}`);
  }
}
