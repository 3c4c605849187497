import { unwatchFile, watchFile } from 'node:fs';
import { watchDirectory } from '../../../shared/node/watch.ts';
import { PLAN_FILES } from './files/write.ts';

/**
 * The debounce delay. An editor may empty or move a file before writing it, and that state must not be read as the
 * plan.
 */
const QUIET_MS = 150;
/** The polling interval for a replaced parent folder, which raises no event and leaves the watch on the old folder. */
const REPLACED_MS = 1000;

/** Watches the plans of the threads whose turns are running. */
export class PlanWatcher {
  readonly #onChange: (directory: string) => void;
  readonly #watches = new Map<string, { threadIds: Set<string>; stop(): void }>();

  constructor(onChange: (directory: string) => void) {
    this.#onChange = onChange;
  }

  watch(threadId: string, directory: string): void {
    const watch = this.#watches.get(directory) ?? { threadIds: new Set(), stop: this.#start(directory) };
    watch.threadIds.add(threadId);
    this.#watches.set(directory, watch);
  }

  release(threadId: string): void {
    for (const [directory, { threadIds, stop }] of this.#watches) {
      if (!threadIds.delete(threadId) || threadIds.size > 0) continue;
      stop();
      this.#watches.delete(directory);
    }
  }

  close(): void {
    for (const { stop } of this.#watches.values()) stop();
    this.#watches.clear();
  }

  #start(directory: string): () => void {
    let timer: NodeJS.Timeout | undefined;
    const changed = (name: string | null): void => {
      if (name !== null && !PLAN_FILES.some((file) => file === name)) return;
      clearTimeout(timer);
      timer = setTimeout(this.#onChange, QUIET_MS, directory).unref();
    };
    let stop = watchDirectory(directory, changed);
    const rewatch = (): void => {
      stop();
      stop = watchDirectory(directory, changed);
      changed(null);
    };
    watchFile(directory, { interval: REPLACED_MS, persistent: false }, rewatch);
    return (): void => {
      unwatchFile(directory, rewatch);
      clearTimeout(timer);
      stop();
    };
  }
}
