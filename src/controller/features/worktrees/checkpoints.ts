// The records of checkpoints: `threads/THREAD/NUMBER-ACTION.json`, beside the store that has their trees. Records and
// objects are kept, and lost, together. The names and the fields are a stored format.

import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing, writePrivateFile } from '../../../shared/node/files.ts';

/** The files of a checkout at one moment. Its paths are encoded as by `Git.fields`. */
export interface ISnapshot {
  tree: string;
  /** The paths that were on disk and are not in `tree`, such as ignored files, each as `INODE:BIRTH_TIME PATH`. */
  unrecorded: string[];
  /** The unrecorded files that are over the size limit, each with a stamp that changes when the file does. */
  largeFiles: Record<string, string>;
}

/** The index entries that differ from HEAD, each as a line for `git update-index --index-info`. */
export type IStagedEntries = string[];

/** The record of a checkout's files before and after one action: a turn's input, or an undo. */
export interface ICheckpoint {
  number: number;
  actionId: string;
  objectFormat: string;
  pathspecs: string[];
  /** The commit that was checked out when the action began. Null when there was none, or it is not known. */
  head: string | null;
  before?: ISnapshot;
  after?: Omit<ISnapshot, 'unrecorded'>;
  /** Why `before` or `after` is missing, if that is known. */
  failure?: string;
  /** The paths that the agent's own tools and commands named as written. */
  written?: string[];
  /** The paths known to have changed that neither tree records, such as ignored files. Large files are listed apart. */
  unrecordedChanges?: string[];
  /** Whether the agent ran a command or a tool that can write anywhere. Records of earlier versions lack it. */
  hasRunCommands?: boolean;
  /** What was staged in the checkout's own index at the start and at the end. */
  stagedBefore?: IStagedEntries;
  stagedAfter?: IStagedEntries;
  isUndone?: boolean;
  /** For an undo, the action that it undid. */
  undoes?: string;
}

export class CheckpointRecords {
  readonly #folder: string;

  constructor(folder: string) {
    this.#folder = folder;
  }

  threadIds(): string[] {
    return unlessMissing(() => readdirSync(this.#folder)) ?? [];
  }

  /** Lists a thread's checkpoints, oldest first. A record that a power cut left unreadable counts as missing. */
  list(threadId: string): ICheckpoint[] {
    return this.#names(threadId).flatMap((name): ICheckpoint[] => {
      const text = readFileSync(join(this.#folder, threadId, name), 'utf8');
      try {
        return [JSON.parse(text)];
      } catch {
        return [];
      }
    });
  }

  nextNumber(threadId: string): number {
    return Number.parseInt(this.#names(threadId).at(-1) ?? '0', 10) + 1;
  }

  save(threadId: string, checkpoint: ICheckpoint): void {
    mkdirSync(join(this.#folder, threadId), { recursive: true, mode: 0o700 });
    writePrivateFile(this.#pathOf(threadId, checkpoint), JSON.stringify(checkpoint));
  }

  discard(threadId: string, checkpoint: ICheckpoint): void {
    rmSync(this.#pathOf(threadId, checkpoint), { force: true });
  }

  drop(threadId: string): void {
    rmSync(join(this.#folder, threadId), { recursive: true, force: true });
  }

  #pathOf(threadId: string, { number, actionId }: ICheckpoint): string {
    return join(this.#folder, threadId, `${String(number).padStart(8, '0')}-${actionId}.json`);
  }

  #names(threadId: string): string[] {
    const names = unlessMissing(() => readdirSync(join(this.#folder, threadId))) ?? [];
    return names.filter((name) => name.endsWith('.json')).sort();
  }
}
