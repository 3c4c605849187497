// The files that set-up copied into a worktree, such as `.env`. They stay out of every diff, checkpoint and commit, even
// where no `.gitignore` names them, and so does any file with the same content. Paths are encoded as by `Git.fields`.

import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing, writePrivateFile } from '../../../shared/node/files.ts';
import { type Git, nameSome } from './git.ts';
import { isAtOrUnder, onDisk, statsOf } from './paths.ts';

const LIST_FILE = 'hq-copied.json';
/** A file of credentials is small. One that is tiny could have the same content as another by chance. */
const SECRET_FILES = { count: 512, minBytes: 12, maxBytes: 256 * 1024 };

/** The list in a worktree's Git directory. */
export interface ICopiedFiles {
  paths: string[];
  /** The size of each small file's content, by its Git object ID. */
  contents: Record<string, number>;
}

export function readCopied(gitDirectory: string): ICopiedFiles {
  const text = unlessMissing(() => readFileSync(join(gitDirectory, LIST_FILE), 'utf8'));
  return { paths: [], contents: {}, ...JSON.parse(text || '{}') };
}

export function addCopied(gitDirectory: string, { paths, contents }: ICopiedFiles): void {
  const known = readCopied(gitDirectory);
  const all = { paths: [...new Set([...known.paths, ...paths])], contents: { ...known.contents, ...contents } };
  writePrivateFile(join(gitDirectory, LIST_FILE), JSON.stringify(all));
}

/** Reads the files at or under these paths that may hold credentials, nearest first. Instruction files do not. */
export function readSmallFiles(git: Git, paths: Iterable<string>): Buffer[] {
  const queue = [...paths];
  const files: Buffer[] = [];
  for (const path of queue) {
    const stats = statsOf(git, path);
    const room = SECRET_FILES.count - queue.length;
    if (stats?.isDirectory() && room > 0)
      queue.push(
        ...readdirSync(onDisk(git, path), 'latin1')
          .slice(0, room)
          .map((name) => `${path}/${name}`),
      );
    else if (stats?.isFile() && stats.size <= SECRET_FILES.maxBytes && !/\.md$/i.test(path))
      files.push(readFileSync(onDisk(git, path)));
  }
  return files;
}

function blobId(objectFormat: string, content: Buffer): string {
  return createHash(objectFormat).update(`blob ${content.length}\0`).update(content).digest('hex');
}

/** The contents to keep private. One that a tracked file has, as when `.env` is still a copy of `.env.example`, is no secret. */
export function privateContents(
  files: Buffer[],
  objectFormat: string,
  trackedIds: ReadonlySet<string>,
): ICopiedFiles['contents'] {
  const entries = files.map((content): [string, number] => [blobId(objectFormat, content), content.length]);
  return Object.fromEntries(entries.filter(([id, size]) => size >= SECRET_FILES.minBytes && !trackedIds.has(id)));
}

/** The copied paths that the person has not committed since. One that they have is an ordinary file from then on. */
export async function findPrivatePaths(
  repository: Git,
  gitDirectory: string,
  baseBranch: string | null,
): Promise<ReadonlySet<string>> {
  const copied = readCopied(gitDirectory).paths;
  const asked = copied.filter((path) => !/[\r\n]/.test(path));
  if (asked.length === 0) return new Set(copied);
  const revisions = ['HEAD', ...(baseBranch ? [`refs/heads/${baseBranch}`] : [])];
  const input = Buffer.from(asked.flatMap((path) => revisions.map((each) => `${each}:${path}\n`)).join(''), 'latin1');
  const types = await repository.lines(['cat-file', '--batch-check=%(objecttype)'], { input });
  const isTracked = (index: number): boolean =>
    revisions.some((_each, at) => !types[index * revisions.length + at]?.endsWith(' missing'));
  const tracked = new Set(asked.filter((_path, index) => isTracked(index)));
  return new Set(copied.filter((path) => !tracked.has(path)));
}

/** The files that are new since the person's `tip` and have a copied file's content, as after `mv .env .env.bak`. */
export async function findRenamedCopies(
  { git, gitDirectory, objectFormat }: { git: Git; gitDirectory: string; objectFormat: string },
  tip: string,
): Promise<string[]> {
  const { contents } = readCopied(gitDirectory);
  const sizes = new Set(Object.values(contents));
  if (sizes.size === 0) return [];
  const candidates = await Promise.all([
    git.fields(['ls-files', '-z', '--others', '--exclude-standard']),
    git.fields(['diff-index', '--cached', '-z', '--name-only', '--no-renames', '--diff-filter=A', tip]),
  ]);
  return candidates.flat().filter((path): boolean => {
    const stats = statsOf(git, path);
    return (
      stats?.isFile() === true &&
      sizes.has(stats.size) &&
      blobId(objectFormat, readFileSync(onDisk(git, path))) in contents
    );
  });
}

/** Says why the commits that `git log` finds with these arguments must not leave the worktree. Null if they may. */
export async function committedPrivateRefusal(
  repository: Git,
  { privatePaths, gitDirectory }: { privatePaths: ReadonlySet<string>; gitDirectory: string },
  revisions: string[],
): Promise<string | null> {
  if (privatePaths.size === 0) return null;
  const { contents } = readCopied(gitDirectory);
  const options = ['--format=', '--raw', '--no-abbrev', '-z', '--no-renames', '-c', '--diff-filter=d'];
  const fields = await repository.fields(['log', ...options, ...revisions, '--']);
  // Each path follows a line that ends with its new object's ID and a status.
  const isPrivate = (path: string, at: number): boolean =>
    at % 2 === 1 &&
    (isAtOrUnder(path, privatePaths) || Object.hasOwn(contents, fields[at - 1]?.split(' ').at(-2) ?? ''));
  const found = [...new Set(fields.filter(isPrivate))];
  if (found.length === 0) return null;
  return `A commit of the worktree holds ${nameSome(found)}, which was copied from your checkout and may be secret. Take it out of the history, or merge with --squash, which leaves it out.`;
}
