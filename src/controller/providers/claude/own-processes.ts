import type { IOwnedProcess } from '../../system/owned-process.ts';
import { findProcess } from '../../system/process-table.ts';

/** How long an ended process is still counted as ours, since a listing that began while it lived can arrive later. */
const REMEMBER_MS = 2000;
const MAX_ANCESTORS = 16;

/** The `claude` processes that this controller started. The CLI lists them as it does a terminal's. */
export class OwnProcesses {
  readonly #pids = new Set<number>();

  add({ pid, ended }: IOwnedProcess): void {
    if (pid === undefined) return;
    this.#pids.add(pid);
    void ended.then(() => setTimeout(() => this.#pids.delete(pid), REMEMBER_MS).unref());
  }

  /** Whether a process is ours. Descendants count, since what we start may be a wrapper around the CLI. */
  has(pid: number): boolean {
    let ancestor: number | undefined = pid;
    for (let depth = 0; ancestor && this.#pids.size > 0 && depth < MAX_ANCESTORS; depth++) {
      if (this.#pids.has(ancestor)) return true;
      ancestor = findProcess(ancestor)?.parentPid;
    }
    return false;
  }
}
