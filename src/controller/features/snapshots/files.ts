import { createHash } from 'node:crypto';
import { closeSync, fsyncSync, lstatSync, mkdirSync, openSync, readSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { syncDirectory } from '../../../shared/node/files.ts';
import { type IOpenFile, openFile } from '../../../shared/node/regular-file.ts';
import type { IHqSnapshotProgress } from '../../contracts/storage/storage.ts';
import { invalid } from './errors.ts';
import type { IFileFacts, IListedFile, IReportProgress } from './file-facts.ts';

export const CHUNK_BYTES = 65_536;

/** Opens a snapshot's file, and refuses a link at any step of the way to it. */
export function openInside(root: string, path: string): IOpenFile & Disposable {
  try {
    for (let parent = dirname(path); parent !== '.'; parent = dirname(parent))
      if (!lstatSync(join(root, parent)).isDirectory()) throw new Error(`${parent} is a link`);
    return openFile(join(root, path));
  } catch (cause) {
    throw invalid(`${join(root, path)} is missing, cannot be read, or is not a regular file.`, cause);
  }
}

/** Reads a file in chunks that share one buffer, so each is valid only until the next is asked for. */
export function* chunksOf({ descriptor }: IOpenFile): Generator<Uint8Array, void> {
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer))
    yield buffer.subarray(0, size);
}

export function* chunksInside(root: string, path: string): Generator<Uint8Array, void> {
  using file = openInside(root, path);
  yield* chunksOf(file);
}

export function* measured(
  chunks: Iterable<Uint8Array>,
  phase: IHqSnapshotProgress['phase'],
  totalBytes: number,
  report: IReportProgress,
): Generator<Uint8Array, void> {
  let doneBytes = 0;
  for (const chunk of chunks) {
    yield chunk;
    doneBytes += chunk.length;
    report({ phase, doneBytes, totalBytes });
  }
}

export function factsOf(chunks: Iterable<Uint8Array>): IFileFacts {
  const hash = createHash('sha256');
  let byteCount = 0;
  for (const chunk of chunks) {
    hash.update(chunk);
    byteCount += chunk.length;
  }
  return { byteCount, sha256: hash.digest('hex') };
}

/** Passes a listed file's chunks on, and throws at their end unless they were the ones listed. */
export function* verified(
  chunks: Iterable<Uint8Array>,
  { path, byteCount, sha256 }: IListedFile,
): Generator<Uint8Array, void> {
  const hash = createHash('sha256');
  let left = byteCount;
  for (const chunk of chunks) {
    left -= chunk.length;
    if (left < 0) break;
    hash.update(chunk);
    yield chunk;
  }
  if (left !== 0 || hash.digest('hex') !== sha256) throw invalid(`The snapshot's ${path} is not as it was recorded.`);
}

export function writeAndSync(descriptor: number, chunks: Iterable<Uint8Array>): void {
  try {
    for (const chunk of chunks) writeFileSync(descriptor, chunk);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Creates a private file under `root`, and makes it survive a power cut. */
export function writeInside(root: string, path: string, chunks: Iterable<Uint8Array>): void {
  mkdirSync(dirname(join(root, path)), { recursive: true, mode: 0o700 });
  writeAndSync(openSync(join(root, path), 'wx', 0o600), chunks);
  for (let parent = dirname(path); parent !== '.'; parent = dirname(parent)) syncDirectory(join(root, parent));
  syncDirectory(root);
}
