// Tells the ignored files that are somebody's work from those that set-up or a tool makes again.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing, writePrivateFile } from '../../../shared/node/files.ts';
import type { ICheckout } from './checkout.ts';
import type { Git } from './git.ts';
import { listIgnored, onDisk, stampOf, statsOf } from './paths.ts';

const SET_UP_FILE = 'hq-set-up.json';
/** Names that only a package manager, a compiler or a cache uses. `dist` and `build` are not here: people put results there too. */
const REMADE_NAME =
  /(^|\/)(node_modules|__pycache__|[^/]+\.egg-info|\.(next|nuxt|svelte-kit|turbo|parcel-cache|gradle|tox|nox|mypy_cache|ruff_cache|pytest_cache))\/|\.(pyc|o|class|tsbuildinfo|eslintcache|DS_Store)$/;
/** A folder with one of these in it is a cache, a Python environment or CMake's output. */
const REMADE_MARKS = ['CACHEDIR.TAG', 'pyvenv.cfg', 'CMakeCache.txt'];

/** The ignored files and folders that no tool is known to make again. */
export async function listUnremade(git: Git): Promise<string[]> {
  const isMarked = (path: string): boolean =>
    path.endsWith('/') && REMADE_MARKS.some((mark) => statsOf(git, path + mark));
  return (await listIgnored(git)).filter((path) => !REMADE_NAME.test(path) && !isMarked(path) && hasFile(git, path));
}

function hasFile(git: Git, path: string): boolean {
  return (
    !statsOf(git, path)?.isDirectory() ||
    readdirSync(onDisk(git, path), 'latin1').some((name) => hasFile(git, `${path}/${name}`))
  );
}

/** Notes what the post-checkout hook left in a new worktree. */
export async function recordSetUpFiles({ git, gitDirectory }: ICheckout): Promise<void> {
  const stamps = (await listUnremade(git)).map((path) => [path, stampOf(git, path)]);
  writePrivateFile(join(gitDirectory, SET_UP_FILE), JSON.stringify(stamps));
}

export async function listIgnoredWork({ git, gitDirectory }: ICheckout): Promise<string[]> {
  const setUp = new Map<string, string>(
    JSON.parse(unlessMissing(() => readFileSync(join(gitDirectory, SET_UP_FILE), 'utf8')) || '[]'),
  );
  return (await listUnremade(git)).filter((path) => !setUp.has(path) || setUp.get(path) !== stampOf(git, path));
}
