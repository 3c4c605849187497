import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { unlessMissing } from '../../../platform/files.ts';

/** A longer key is cut here, and given a hash. */
const KEY_CHARACTERS = 200;
const TRANSCRIPT_NAME = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\.jsonl$/;

export interface ITranscriptFile {
  nativeId: string;
  path: string;
  stats: Stats;
}

/** The CLI names a project's folder for its path. Different paths can share a name, so a name alone proves nothing. */
function keyOf(path: string): string {
  return path.replace(/[^A-Za-z0-9]/g, '-').slice(0, KEY_CHARACTERS);
}

function folderKeyOf(transcriptPath: string): string {
  return basename(dirname(transcriptPath)).slice(0, KEY_CHARACTERS);
}

/** Returns the test for a folder that may hold sessions started in or under the roots. */
export function folderTest(roots: readonly string[]): (folder: string) => boolean {
  const exact = roots.map(keyOf);
  const prefixes = roots.map((root) => keyOf(root.replace(/\/?$/, '/')));
  return (folder: string): boolean => exact.includes(folder) || prefixes.some((prefix) => folder.startsWith(prefix));
}

export function isInFolderOf(directory: string, transcriptPath: string): boolean {
  return keyOf(directory) === folderKeyOf(transcriptPath);
}

/** Where a session was started. A record's `cwd` follows the agent's shell, so it may lie under that. */
export function startDirectoryOf(transcriptPath: string, cwd: string): string {
  for (let path = resolve(cwd); path !== '/'; path = dirname(path)) if (isInFolderOf(path, transcriptPath)) return path;
  return resolve(cwd);
}

/** The transcripts that may belong to the roots: all, or one session's. A folder that cannot be read is passed over. */
export function findTranscripts(projects: string, roots: readonly string[], nativeId?: string): ITranscriptFile[] {
  const mayHold = folderTest(roots);
  const inFolder = (folder: string): ITranscriptFile[] =>
    (nativeId === undefined ? readdirSync(folder) : [`${nativeId}.jsonl`]).flatMap((name): ITranscriptFile[] => {
      const path = `${folder}/${name}`;
      const stats = TRANSCRIPT_NAME.test(name) && lstatSync(path, { throwIfNoEntry: false });
      return stats ? [{ nativeId: name.slice(0, -'.jsonl'.length), path, stats }] : [];
    });
  return (unlessMissing(() => readdirSync(projects, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isDirectory() && mayHold(entry.name))
    .flatMap(({ name }): ITranscriptFile[] => {
      try {
        return inFolder(`${projects}/${name}`);
      } catch {
        return [];
      }
    });
}
