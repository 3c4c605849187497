import { readdirSync } from 'node:fs';
import { SUBMODULE } from './diff.ts';
import type { Git } from './git.ts';
import { onDisk, statsOf } from './paths.ts';

/** Lists the non-empty folders that the index records as submodules. Git commits no file inside them. */
export async function listNested(git: Git): Promise<{ path: string; isRepository: boolean }[]> {
  return (await git.fields(['ls-files', '--stage', '-z']))
    .filter((entry) => entry.startsWith(SUBMODULE))
    .map((entry) => entry.slice(entry.indexOf('\t') + 1))
    .filter((path) => statsOf(git, path)?.isDirectory() && readdirSync(onDisk(git, path)).length > 0)
    .map((path) => ({ path, isRepository: statsOf(git, `${path}/.git`) !== null }));
}
