import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { unlessMissing } from '../../../../shared/node/files.ts';

/** The CLI cuts a longer project key to this length, and adds a hash. */
const KEY_CHARACTERS = 200;
const TRANSCRIPT_NAME = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\.jsonl$/;

export interface ITranscriptFile {
  nativeId: string;
  path: string;
  stats: Stats;
  /** Whether the transcript's project folder is a symbolic link. */
  isLinked?: boolean;
}

/**
 * The CLI names a project's folder for its path, which on macOS alone it first normalizes to NFC. Different paths can
 * share a name, so a name alone proves nothing.
 */
export function keyOf(path: string, platform: NodeJS.Platform = process.platform): string {
  return (platform === 'darwin' ? path.normalize('NFC') : path).replace(/[^A-Za-z0-9]/g, '-').slice(0, KEY_CHARACTERS);
}

function folderKeyOf(transcriptPath: string): string {
  return basename(dirname(transcriptPath)).slice(0, KEY_CHARACTERS);
}

/**
 * Returns a function that says, from a project folder's name, whether it may hold sessions started in or under the
 * roots.
 */
export function folderTest(roots: readonly string[]): (folder: string) => boolean {
  const exact = roots.map((root) => keyOf(root));
  const prefixes = roots.map((root) => keyOf(root.replace(/\/?$/, '/')));
  return (folder: string): boolean => exact.includes(folder) || prefixes.some((prefix) => folder.startsWith(prefix));
}

export function isInFolderOf(directory: string, transcriptPath: string): boolean {
  return keyOf(directory) === folderKeyOf(transcriptPath);
}

/**
 * The folder in which a session was started. A record's `cwd` follows the agent's shell, so it may be a subfolder of
 * that one.
 */
export function startDirectoryOf(transcriptPath: string, cwd: string): string {
  for (let path = resolve(cwd); path !== '/'; path = dirname(path)) if (isInFolderOf(path, transcriptPath)) return path;
  return resolve(cwd);
}

/**
 * The transcripts that may belong to the roots: all, or one session's. A project's folder may be a link, and a file that
 * two folders lead to is given once. A folder that cannot be read is passed over.
 */
export function findTranscripts(projects: string, roots: readonly string[], nativeId?: string): ITranscriptFile[] {
  const mayHold = folderTest(roots);
  const inFolder = (folder: string, isLinked: boolean): ITranscriptFile[] =>
    (nativeId === undefined ? readdirSync(folder) : [`${nativeId}.jsonl`]).flatMap((name): ITranscriptFile[] => {
      const path = `${folder}/${name}`;
      const stats = TRANSCRIPT_NAME.test(name) && lstatSync(path, { throwIfNoEntry: false });
      return stats ? [{ nativeId: name.slice(0, -'.jsonl'.length), path, stats, isLinked }] : [];
    });
  const files = (unlessMissing(() => readdirSync(projects, { withFileTypes: true })) ?? [])
    .filter((entry) => mayHold(entry.name))
    .sort((a, b) => Number(b.isSymbolicLink()) - Number(a.isSymbolicLink()))
    .flatMap((entry): ITranscriptFile[] => {
      try {
        return inFolder(`${projects}/${entry.name}`, entry.isSymbolicLink());
      } catch {
        return [];
      }
    });
  // Links were listed first, so a file that is also found in its real folder keeps that path.
  return [...new Map(files.map((file) => [`${file.nativeId} ${file.stats.ino}`, file])).values()];
}
