import { readdirSync } from 'node:fs';
import { SUBMODULE } from './diff.ts';
import type { Git } from './git.ts';
import { onDisk, statsOf } from './paths.ts';

/** The folders that the index names as repositories of their own, and that hold anything. Git takes no file from them. */
export async function listNested(git: Git): Promise<{ path: string; isRepository: boolean }[]> {
  return (await git.fields(['ls-files', '--stage', '-z']))
    .filter((entry) => entry.startsWith(SUBMODULE))
    .map((entry) => entry.slice(entry.indexOf('\t') + 1))
    .filter((path) => statsOf(git, path)?.isDirectory() && readdirSync(onDisk(git, path)).length > 0)
    .map((path) => ({ path, isRepository: statsOf(git, `${path}/.git`) !== null }));
}
