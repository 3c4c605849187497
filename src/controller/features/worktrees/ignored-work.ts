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

function readSetUpStamps(gitDirectory: string): Map<string, string> {
  return new Map(JSON.parse(unlessMissing(() => readFileSync(join(gitDirectory, SET_UP_FILE), 'utf8')) || '[]'));
}

/** Notes that set-up made these files and folders as they are now. */
export function recordSetUpFiles({ git, gitDirectory }: ICheckout, paths: string[]): void {
  if (paths.length === 0) return;
  const stamps = paths.map((path) => [
    statsOf(git, path)?.isDirectory() ? path.replace(/\/?$/, '/') : path,
    stampOf(git, path),
  ]);
  writePrivateFile(join(gitDirectory, SET_UP_FILE), JSON.stringify([...readSetUpStamps(gitDirectory), ...stamps]));
}

/** Returns a function that says whether a path is as set-up left it, and so is nobody's work. */
export function setUpFileTest({ git, gitDirectory }: ICheckout): (path: string) => boolean {
  const stamps = readSetUpStamps(gitDirectory);
  return (path: string): boolean => stamps.has(path) && stamps.get(path) === stampOf(git, path);
}

/** `classifyIgnored` for a worktree, where what set-up left is not work until it changes. */
export async function classifyWorktreeIgnored(checkout: ICheckout): Promise<IIgnoredFiles> {
  const isFromSetUp = setUpFileTest(checkout);
  const { work, caches } = await classifyIgnored(checkout.git);
  return { work: work.filter((path) => !isFromSetUp(path)), caches };
}

/** Runs a step of a worktree's set-up, and notes the ignored files that it leaves. Whatever was work before stays work. */
export async function recordingSetUpFiles(checkout: ICheckout, step: () => Promise<unknown>): Promise<void> {
  const before = new Set((await classifyWorktreeIgnored(checkout)).work);
  try {
    await step();
  } finally {
    recordSetUpFiles(
      checkout,
      (await classifyIgnored(checkout.git)).work.filter((path) => !before.has(path)),
    );
  }
}
