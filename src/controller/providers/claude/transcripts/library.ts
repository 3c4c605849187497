import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { Lanes } from '../../../../shared/base/async.ts';
import { HqError } from '../../../../shared/base/errors.ts';
import { type IOpenFile, openFile } from '../../../../shared/node/regular-file.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { ISessionAddress } from '../../port-history.ts';
import { clearEntries, fileIdOf } from './database.ts';
import { Discovery } from './discovery.ts';
import { Entries } from './entries.ts';
import { type IProgress, indexBatch, readProgress } from './indexer.ts';
import { StaleIndexError, Transcript } from './transcript.ts';

export interface ILibraryOptions {
  /** The CLI's `projects` directory. */
  projects: string;
  /** How long one read may spend on indexing. The next read carries on. */
  budgetMs: number;
  /** Called between the batches of a long file, and with null when indexing stops. */
  onProgress(nativeId: string, bytes: { indexedBytes: number; totalBytes: number } | null): void;
}

/** All the transcripts, each indexed when it is opened. */
export class Library {
  readonly discovery: Discovery;
  readonly #db: IDatabase;
  readonly #options: ILibraryOptions;
  readonly #lanes = new Lanes();

  constructor(db: IDatabase, options: ILibraryOptions) {
    this.#db = db;
    this.#options = options;
    this.discovery = new Discovery(db, options.projects);
  }

  async read<Value>({ nativeId, workspaceRoot }: ISessionAddress, read: (open: Transcript) => Value): Promise<Value> {
    const deadline = performance.now() + this.#options.budgetMs;
    const attempt = async (isLast: boolean): Promise<Value> => {
      // The file is looked up afresh, since it may have been replaced by another workspace's.
      const found = await this.discovery.find(nativeId, [workspaceRoot]);
      if (!found?.session.isReadable)
        throw new HqError('JG_AGENT_HQ_UNAVAILABLE', `The transcript of session ${nativeId} can no longer be read.`);
      using file = openFile(found.path);
      const fileId = fileIdOf(this.#db, found.path);
      const { revision } = await this.#catchUp(nativeId, found.path, file, deadline);
      try {
        return read(new Transcript(file, new Entries(this.#db, fileId), revision));
      } catch (error) {
        if (!(error instanceof StaleIndexError)) throw error;
        clearEntries(this.#db, fileId);
        if (!isLast) return await attempt(true);
        throw new HqError('JG_AGENT_HQ_BUSY', `The transcript of session ${nativeId} is being rewritten. Try again.`);
      }
    };
    return this.#lanes.run(nativeId, () => attempt(false));
  }

  async #catchUp(nativeId: string, path: string, file: IOpenFile, deadline: number): Promise<IProgress> {
    const db = this.#db;
    const { onProgress } = this.#options;
    const totalBytes = file.stats.size;
    let progress = readProgress(db, path, file);
    if (progress?.end) return progress;
    const fileId = fileIdOf(db, path);
    const entries = new Entries(db, fileId);
    try {
      for (progress = indexBatch(db, entries, file, progress); !progress.end; ) {
        const { indexedBytes } = progress;
        if (performance.now() > deadline) {
          const share = Math.floor((100 * indexedBytes) / totalBytes);
          const message = `Session ${nativeId} is ${share}% indexed. Ask again to carry on.`;
          throw new HqError('JG_AGENT_HQ_BUSY', message, { reason: 'indexing' });
        }
        onProgress(nativeId, { indexedBytes, totalBytes });
        await yieldToOthers();
        progress = indexBatch(db, entries, file, progress);
      }
    } finally {
      onProgress(nativeId, null);
    }
    // Indexing may have found a title in the middle of the file, so the cached summary is cleared.
    if (Object.keys(progress.titles).length > 0) db.run('UPDATE hq_transcript SET summary = NULL WHERE id = ?', fileId);
    return progress;
  }
}
