import type { HqClient } from '../../controller/client/index.ts';
import type { IHistoryProgress } from '../../controller/contracts/history/history.ts';
import { ignore } from '../../shared/base/async.ts';
import { Spinner } from './spinner.ts';

/** How often the controller is polled for progress. A read that is quicker than this shows none. */
const ASK_MS = 250;

function describe({ indexing: [file], searches: [search] }: IHistoryProgress): string | null {
  if (!file) return search ? `Searching ${search.provider}: ${search.searchedSessions} sessions` : null;
  const share = Math.floor((100 * file.indexedBytes) / (file.totalBytes || 1));
  return `Indexing ${file.nativeId ?? `${file.provider} sessions`}: ${share}% of ${Math.round(file.totalBytes / 1e6)} MB`;
}

/**
 * Reports any indexing of history while a thread opens, which can take minutes. It returns a function that stops the
 * reports.
 */
export function followIndexing(hq: HqClient, show: (status: string) => void): () => void {
  const ask = async (): Promise<void> => {
    const status = describe({ ...(await hq.request({ kind: 'history-progress' })).result, searches: [] });
    if (status) show(status);
  };
  const timer = setInterval(() => void ask().catch(ignore), 4 * ASK_MS).unref();
  return (): void => clearInterval(timer);
}

/** Shows what a long read of history is doing, until it is disposed of. */
export class HistoryProgress implements Disposable {
  /** The spinner's text while the controller is neither indexing nor searching. Null hides the spinner. */
  fallback: string | null = 'Reading';
  readonly #spinner = new Spinner(() => (this.#reported === undefined ? null : (this.#reported ?? this.fallback)));
  readonly #timer: ReturnType<typeof setInterval> | undefined;
  #reported: string | null | undefined;

  constructor(hq: HqClient) {
    const ask = async (): Promise<void> => {
      this.#reported = describe((await hq.request({ kind: 'history-progress' })).result);
    };
    if (this.#spinner.isAnimated) this.#timer = setInterval(() => void ask().catch(ignore), ASK_MS).unref();
  }

  /** Erases the spinner. Call it before printing. */
  clear(): void {
    this.#spinner.clear();
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
    this.#spinner.stop();
  }
}
