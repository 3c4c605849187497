import { watchDirectory } from '../platform/watch.ts';
import { PLAN_FILES } from './files/write.ts';

/** An editor may empty or move a file before it writes it, and that moment must not pass for the plan. */
const QUIET_MS = 150;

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
    const stop = watchDirectory(directory, (name): void => {
      if (name !== null && !PLAN_FILES.some((file) => file === name)) return;
      clearTimeout(timer);
      timer = setTimeout(this.#onChange, QUIET_MS, directory).unref();
    });
    return (): void => {
      clearTimeout(timer);
      stop();
    };
  }
}
