// Records on disk the processes that the controller starts, so that the next controller can end them if this one dies.

import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ensurePrivateDirectory, unlessMissing, writePrivateFile } from '../../shared/node/files.ts';
import { bootId, findProcess } from './process-table.ts';
import { endProcessTree, type IProcessTree } from './process-tree.ts';

/** The record of one process and all that it starts. Make it before the spawn, so that no crash can leave a process unrecorded. */
export class ProcessRecord {
  readonly tree: IProcessTree = {
    marker: randomUUID(),
    bootId: bootId(),
    pid: null,
    startedAt: findProcess(process.pid)?.startedAt ?? 0,
    spawnerPid: process.pid,
  };
  readonly #path: string;

  constructor(recordDirectory: string) {
    this.#path = join(recordDirectory, `${this.tree.marker}.json`);
    ensurePrivateDirectory(recordDirectory);
    writePrivateFile(this.#path, JSON.stringify(this.tree));
  }

  noteStarted(pid: number): void {
    const root = findProcess(pid);
    if (root)
      writePrivateFile(this.#path, JSON.stringify(Object.assign(this.tree, { pid, startedAt: root.startedAt })));
  }

  /** Ends the processes, and says whether all are known to be gone. The record is then deleted. */
  async end(): Promise<boolean> {
    const isStopped = await endProcessTree(this.tree).catch((): boolean => false);
    if (isStopped) this.delete();
    return isStopped;
  }

  delete(): void {
    rmSync(this.#path, { force: true });
  }
}

/**
 * Ends every process recorded in the directory, and says whether all are gone. Only the holder of the state root's lock
 * may call it.
 */
export async function endRecordedProcesses(recordDirectory: string): Promise<boolean> {
  const endRecord = async (name: string): Promise<boolean> => {
    const path = join(recordDirectory, name);
    let tree: IProcessTree | undefined;
    try {
      tree = JSON.parse(readFileSync(path, 'utf8'));
    } catch {
      // A damaged record is skipped. Records are replaced atomically, so only an unfinished temporary file or a power
      // cut leaves one, and a power cut ends processes too.
    }
    const isStopped = !tree || (await endProcessTree(tree));
    if (isStopped) rmSync(path, { force: true });
    return isStopped;
  };
  const names = unlessMissing(() => readdirSync(recordDirectory)) ?? [];
  return (await Promise.all(names.map(endRecord))).every(Boolean);
}
