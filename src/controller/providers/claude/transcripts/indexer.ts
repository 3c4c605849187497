import { sha256 } from '../../../../shared/node/hash.ts';
import { type IOpenFile, readBytes, signatureOf } from '../../../../shared/node/regular-file.ts';
import { type IDatabase, inTransaction } from '../../../../shared/node/sqlite.ts';
import type { Entries } from './entries.ts';
import { readLines } from './lines.ts';
import { type ILinkState, Linker, UNLINKED } from './linker.ts';
import { type ITitles, noteTitle } from './summary.ts';

const BATCH_BYTES = 16 * 1024 * 1024;
const SEAL_BYTES = 4096;

/** How far a file has been indexed. */
export interface IProgress extends ILinkState {
  inode: number;
  indexedBytes: number;
  /** A hash of the first and the last bytes that were indexed. It tells a file that grew from one that was replaced. */
  seal: string;
  /** The file's size and signature when its end was last reached, or null before that. */
  end: { size: number; signature: string } | null;
  /**
   * Changes whenever an earlier page may no longer be valid, which makes its cursor stale. Appending does not change
   * it.
   */
  revision: string;
  titles: ITitles;
}

function newRevision(): string {
  return crypto.randomUUID().slice(-12);
}

function sealOf(file: IOpenFile, indexedBytes: number): string {
  const length = Math.min(SEAL_BYTES, indexedBytes);
  return sha256(Buffer.concat([0, indexedBytes - length].map((start) => readBytes(file, { start, length }))));
}

/** How far a file was indexed. Null unless it has only been appended to since. */
export function readProgress(db: IDatabase, path: string, file: IOpenFile): IProgress | null {
  const saved = db.get<{ progress: string | null }>(
    'SELECT progress FROM hq_transcript WHERE path = ?',
    path,
  )?.progress;
  if (!saved) return null;
  const progress: IProgress = JSON.parse(saved);
  const { inode, indexedBytes, seal, end } = progress;
  if (end?.signature === signatureOf(file.stats)) return progress;
  const isRewritten = inode !== file.stats.ino || end?.size === file.stats.size || seal !== sealOf(file, indexedBytes);
  return isRewritten ? null : { ...progress, end: null };
}

/** Indexes the next part of a file in one transaction. The file is done when the result has an `end`. */
export function indexBatch(db: IDatabase, entries: Entries, file: IOpenFile, before: IProgress | null): IProgress {
  return inTransaction(db, (): IProgress => {
    const { ino: inode, size } = file.stats;
    if (!before) entries.clear();
    const progress: IProgress = {
      ...(before ?? { ...UNLINKED, inode, indexedBytes: 0, seal: '', revision: newRevision(), titles: {} }),
      end: { size, signature: signatureOf(file.stats) },
    };
    const linker = new Linker(entries, progress);
    const batchEnd = progress.indexedBytes + BATCH_BYTES;
    for (const line of readLines(file, progress.indexedBytes)) {
      const { value, isEnded } = line;
      if (!isEnded && typeof value === 'string') break;
      linker.add(line);
      if (typeof value !== 'string') noteTitle(progress.titles, value);
      progress.indexedBytes = line.start + line.length + Number(isEnded);
      if (progress.indexedBytes < batchEnd) continue;
      progress.end = null;
      break;
    }
    if (entries.endChainAt(progress.leaf) || linker.hasRewritten) progress.revision = newRevision();
    progress.seal = sealOf(file, progress.indexedBytes);
    entries.saveProgress(progress);
    return progress;
  });
}
