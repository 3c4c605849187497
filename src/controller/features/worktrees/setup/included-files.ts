// Chooses and copies the files that a worktree needs and Git does not bring: those that `.worktreeinclude` names, and
// the CLIs' instruction files.

import { mkdirSync, readFileSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { posix } from 'node:path';
import ignore from 'ignore';
import { unlessMissing } from '../../../../shared/node/files.ts';
import { decodeText } from '../../../../shared/node/json-lines.ts';
import { openFile } from '../../../../shared/node/regular-file.ts';
import type { ICheckout } from '../checkout.ts';
import { copyTree } from '../copying.ts';
import { type Git, readable } from '../git.ts';
import { isAtOrUnder, listIgnored, onDisk, parentsOf, statsOf } from '../paths.ts';
import { addCopied, privateContents, readCopied, readSmallFiles } from '../private-files.ts';

function readIncludeFile({ directory }: Git): string[] {
  using file = unlessMissing(() => openFile(realpathSync(`${directory}/.worktreeinclude`)));
  return file ? decodeText(readFileSync(file.descriptor)).split(/\r?\n/) : [];
}

/**
 * Whether a pattern reaches into a folder that Git ignores whole. As in Claude Code, it must name that folder, so `.env`
 * does not bring every `.env` in `node_modules`.
 */
function reachesInto(pattern: string, folder: string): boolean {
  const [, first] = /^\*\*\/([^/]+)\//.exec(pattern) ?? [];
  if (first) return folder.split('/').includes(first);
  const path = pattern.replace(/^\//, '');
  const [literal = ''] = path.split(/[*?[]/);
  return (
    path.includes('/') &&
    literal !== '' &&
    (path.startsWith(folder) || (literal !== path && folder.startsWith(literal)))
  );
}

/** The ignored files that match. A folder that matches with no exception is given as that folder. */
async function findIncluded(source: Git, lines: string[]): Promise<string[]> {
  const patterns = lines.filter((line) => line.trim() !== '' && !line.startsWith('#'));
  if (patterns.length === 0) return [];
  const matcher = ignore({ allowRelativePaths: true }).add(patterns);
  const matches = (entry: string): boolean => matcher.ignores(readable(entry));
  const entries = await listIgnored(source);
  const opened = entries.filter(
    (entry) => entry.endsWith('/') && !matches(entry) && patterns.some((each) => reachesInto(each, readable(entry))),
  );
  const listInside = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--'];
  const inside =
    opened.length > 0
      ? await source.fields([...listInside, ...opened.map((each) => `:(literal)${readable(each)}`)])
      : [];
  return [...entries, ...inside].filter(matches).map((entry) => entry.replace(/\/$/, ''));
}

/** The instruction files that Git does not track, whether or not it ignores them, outside the folders that it ignores whole. */
export function findInstructionFiles(source: Git, names: readonly string[]): Promise<string[]> {
  if (names.length === 0) return Promise.resolve([]);
  const unignored = names.map((name) => `--exclude=!${name}`);
  return source.fields([
    'ls-files',
    '-z',
    '--others',
    '--exclude-standard',
    ...unignored,
    '--',
    ...names.map((name) => `:(glob)**/${name}`),
  ]);
}

export async function findFilesToCopy(
  source: Git,
  include: string[],
  instructionFiles: readonly string[],
): Promise<string[]> {
  const [included, instructions] = await Promise.all([
    findIncluded(source, [...include, ...readIncludeFile(source)]),
    findInstructionFiles(source, instructionFiles),
  ]);
  const roots = new Set(included);
  return [...included, ...instructions.filter((path) => !isAtOrUnder(path, roots))];
}

/** Copies each path that the worktree lacks, whole or not at all, and returns those that it copied. */
export async function copyFiles(
  source: Git,
  { git: target, gitDirectory, objectFormat }: ICheckout,
  paths: string[],
  draftFolder: string,
): Promise<string[]> {
  // A link among the parents, which a commit can have, would lead the copy out of the worktree.
  const isFree = (path: string): boolean =>
    !statsOf(target, path) && parentsOf(path).every((folder) => statsOf(target, folder)?.isDirectory() ?? true);
  const entries = paths.length > 0 ? await target.fields(['ls-files', '--stage', '-z']) : [];
  const tracked = new Map(entries.map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry.split(' ')[1] ?? '']));
  // A path that is listed already and tracked was committed by the agent whose files this worktree starts from.
  const listed = new Set(readCopied(gitDirectory).paths);
  const missing = paths.filter((path) => isFree(path) && (!tracked.has(path) || listed.has(path)));
  if (missing.length === 0) return [];
  const contents = privateContents(readSmallFiles(source, missing), objectFormat, new Set(tracked.values()));
  addCopied(gitDirectory, { paths: missing, contents });
  const draft = target.at(draftFolder);
  rmSync(draftFolder, { recursive: true, force: true });
  for (const path of missing) {
    for (const each of [draft, target]) mkdirSync(onDisk(each, posix.dirname(path)), { recursive: true });
    await copyTree(source, draft, path);
    if (statsOf(draft, path)) renameSync(onDisk(draft, path), onDisk(target, path));
  }
  rmSync(draftFolder, { recursive: true, force: true });
  return missing;
}
