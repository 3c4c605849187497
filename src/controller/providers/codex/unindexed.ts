import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IIndexedBytes } from '../port-history.ts';
import { waitForIndexing } from './backfill.ts';
import type { CodexReader } from './reader.ts';
import { listRollouts, readIndexedIds, withSizes } from './state-files.ts';
import { whenRefused } from './threads.ts';

const READS_AT_ONCE = 8;

/**
 * Finds session files that appeared after Codex built its index, such as copied ones. Codex indexes such a file when it
 * is asked for that session.
 */
export class UnindexedRollouts {
  /** How far the indexing has got. Null unless some rollouts are being indexed. */
  progress: IIndexedBytes | null = null;
  readonly #env: IEnvironment;
  readonly #reader: CodexReader;
  /** The size of each file when Codex was asked for it, so that one which it cannot index is not tried at every listing. */
  readonly #triedSizes = new Map<string, number>();
  #indexing: Promise<boolean> | undefined;

  constructor(env: IEnvironment, reader: CodexReader) {
    this.#env = env;
    this.#reader = reader;
  }

  /**
   * Has Codex index the session files that its index lacks. Returns whether the index now has them all, which is false
   * when we cannot tell. Past `budgetMs` it throws `JG_AGENT_HQ_BUSY`.
   */
  async catchUp(budgetMs: number): Promise<boolean> {
    this.#indexing ??= this.#index().finally((): void => {
      this.#indexing = undefined;
      this.progress = null;
    });
    return waitForIndexing(this.#indexing, budgetMs, () => this.progress);
  }

  async #index(): Promise<boolean> {
    const [rollouts, indexed] = await Promise.all([listRollouts(this.#env, 'sessions'), readIndexedIds(this.#env)]);
    if (!indexed) return rollouts.length === 0;
    const missing = await withSizes(
      this.#env,
      rollouts.filter(({ threadId }) => !indexed.has(threadId)),
    );
    const files = missing.filter(({ path, bytes }) => this.#triedSizes.get(path) !== bytes);
    if (files.length === 0) return true;
    const progress = { indexedBytes: 0, totalBytes: files.reduce((sum, { bytes }) => sum + bytes, 0) };
    this.progress = progress;
    const work = async (): Promise<void> => {
      for (let file = files.pop(); file; file = files.pop()) {
        const { threadId, path, bytes } = file;
        await this.#reader.use(null, (connection) =>
          connection.request('thread/read', { threadId }).catch(whenRefused(/thread|rollout/, null)),
        );
        this.#triedSizes.set(path, bytes);
        progress.indexedBytes += bytes;
      }
    };
    await Promise.all(Array.from({ length: READS_AT_ONCE }, work));
    return true;
  }
}
