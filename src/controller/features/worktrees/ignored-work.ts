// Separates the ignored files that are somebody's work from those that set-up or a tool can recreate.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing, writePrivateFile } from '../../../shared/node/files.ts';
import type { ICheckout } from './checkout.ts';
import type { Git } from './git.ts';
import { hasFile, listIgnored, onDisk, parentsOf, stampOf, statsOf } from './paths.ts';

const SET_UP_FILE = 'hq-set-up.json';
/** Folders that only a package manager or a tool writes. `dist`, `build` and `.gradle` are not here: people keep work there too. */
const CACHE_FOLDER =
  /(^|\/)(node_modules|__pycache__|[^/]+\.egg-info|\.(next|nuxt|svelte-kit|turbo|parcel-cache|tox|nox|mypy_cache|ruff_cache|pytest_cache))$/;
const CACHE_FILE = /\.(pyc|o|class|tsbuildinfo|eslintcache|DS_Store)$/;
/** All that Python's tools put at the top of a virtual environment. */
const VENV_ENTRY = /^(bin|etc|include|lib|lib64|man|share|pyvenv\.cfg|CACHEDIR\.TAG|\.gitignore|\.lock)$/;

export interface IIgnoredFiles {
  /** The files and folders that no tool is known to rebuild. */
  work: string[];
  /** The folders that a tool rebuilds. */
  caches: string[];
}

/** Whether a path's name alone shows that it is, or is in, a cache. */
export function hasCacheName(path: string): boolean {
  return CACHE_FILE.test(path) || [...parentsOf(path), path].some((each) => CACHE_FOLDER.test(each));
}

function isCacheFolder(git: Git, folder: string): boolean {
  if (CACHE_FOLDER.test(folder)) return true;
  if (statsOf(git, `${folder}/pyvenv.cfg`))
    return readdirSync(onDisk(git, folder), 'latin1').every((name) => VENV_ENTRY.test(name));
  return statsOf(git, `${folder}/CACHEDIR.TAG`) !== null;
}

export async function classifyIgnored(git: Git): Promise<IIgnoredFiles> {
  const work: string[] = [];
  const caches = new Set<string>();
  for (const path of await listIgnored(git)) {
    // A folder's path ends in a slash, so it is among its own parents.
    const cache = parentsOf(path).find((folder) => isCacheFolder(git, folder));
    if (cache !== undefined) caches.add(`${cache}/`);
    else if (!CACHE_FILE.test(path) && hasFile(git, path)) work.push(path);
  }
  return { work, caches: [...caches] };
}

/** Notes what the post-checkout hook left in a new worktree. */
export async function recordSetUpFiles({ git, gitDirectory }: ICheckout): Promise<void> {
  const stamps = (await classifyIgnored(git)).work.map((path) => [path, stampOf(git, path)]);
  writePrivateFile(join(gitDirectory, SET_UP_FILE), JSON.stringify(stamps));
}

/** `classifyIgnored` for a worktree, where what the post-checkout hook left is not work until it changes. */
export async function classifyWorktreeIgnored({ git, gitDirectory }: ICheckout): Promise<IIgnoredFiles> {
  const setUp = new Map<string, string>(
    JSON.parse(unlessMissing(() => readFileSync(join(gitDirectory, SET_UP_FILE), 'utf8')) || '[]'),
  );
  const { work, caches } = await classifyIgnored(git);
  return { work: work.filter((path) => !setUp.has(path) || setUp.get(path) !== stampOf(git, path)), caches };
}
