// A state root remembers its projects' folders by inode, in `projects.json`, so that one is recognized after a rename.

import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { writePrivateFile } from '../../shared/node/files.ts';

/** Identifies a folder by its inode. Null when the folder cannot be read. */
export function folderIdentity(path: string): string | null {
  try {
    const { ino, birthtimeMs } = statSync(path);
    return `${ino}:${Math.floor(birthtimeMs)}`;
  } catch {
    return null;
  }
}

/** The identity of each remembered project folder, by its path. */
export function readProjects(stateRoot: string): Record<string, string> {
  try {
    return { ...JSON.parse(readFileSync(join(stateRoot, 'projects.json'), 'utf8')) };
  } catch {
    return {};
  }
}

/**
 * Records the identities of these project folders. `forgotten` is a former path of one of them, whose entry is dropped.
 */
export function rememberProjects(stateRoot: string, paths: readonly string[], forgotten: string = ''): void {
  const known = readProjects(stateRoot);
  const { [forgotten]: _old, ...projects } = known;
  for (const path of paths) projects[path] = folderIdentity(path) ?? projects[path] ?? '';
  const text = JSON.stringify(projects);
  if (text !== JSON.stringify(known)) writePrivateFile(join(stateRoot, 'projects.json'), text);
}
