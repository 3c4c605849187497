import { openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { collectAfter } from '../../system/memory.ts';
import { ByteReader } from './byte-reader.ts';
import { decrypt, encrypt } from './cipher.ts';
import { invalid } from './errors.ts';
import type { IListedFile, IReportProgress } from './file-facts.ts';
import { chunksInside, chunksOf, factsOf, measured, openInside, verified, writeAndSync, writeInside } from './files.ts';
import { COMPLETE, listedFiles, MANIFEST, readManifest } from './manifest.ts';

// Packs a snapshot into an encrypted archive, and unpacks it. The archive holds the manifest, `complete.json` and then
// each listed file, each preceded by its path and size.

export interface IArchiving {
  directory: string;
  archivePath: string;
  key: Uint8Array;
}

function entryHead(path: string, byteCount: number): Buffer {
  const name = Buffer.from(path);
  const head = Buffer.alloc(2 + name.length + 8);
  head.writeUInt16BE(name.length);
  name.copy(head, 2);
  head.writeBigUInt64BE(BigInt(byteCount), 2 + name.length);
  return head;
}

/** Encrypts a snapshot that has been inspected into `archivePath`, which is an empty file. */
export function pack(
  { directory, archivePath, key, manifestSha256 }: IArchiving & { manifestSha256: string },
  report: IReportProgress,
): void {
  const manifest = readManifest(directory);
  function* files(): Generator<IListedFile, void> {
    yield { path: MANIFEST, byteCount: statSync(join(directory, MANIFEST)).size, sha256: manifestSha256 };
    yield { path: COMPLETE, ...factsOf(chunksInside(directory, COMPLETE)) };
    yield* listedFiles(manifest);
  }
  function* entries(): Generator<Uint8Array, void> {
    for (const file of files()) {
      yield entryHead(file.path, file.byteCount);
      yield* verified(chunksInside(directory, file.path), file);
    }
  }
  let totalBytes = 0;
  for (const { path, byteCount } of files()) totalBytes += entryHead(path, byteCount).length + byteCount;
  writeAndSync(
    openSync(archivePath, 'r+'),
    collectAfter(encrypt(key, measured(entries(), 'encrypting', totalBytes, report))),
  );
}

/**
 * Decrypts an archive into the empty `directory`. An entry's own path is only compared with the expected one, and never
 * written to.
 */
export function unpack({ directory, archivePath, key }: IArchiving, report: IReportProgress): void {
  using archive = openInside('/', archivePath.slice(1));
  using reader = new ByteReader(
    collectAfter(decrypt(key, measured(chunksOf(archive), 'decrypting', archive.stats.size, report))),
  );
  const extract = (path: string, listed?: IListedFile): void => {
    const due = entryHead(path, listed?.byteCount ?? 0);
    const head = reader.fill(Buffer.alloc(due.length));
    const compared = listed ? due.length : due.length - 8;
    if (head.length < due.length || !head.subarray(0, compared).equals(due.subarray(0, compared)))
      throw invalid(`The archive has something else where ${path} belongs.`);
    const content = reader.take(Number(head.readBigUInt64BE(due.length - 8)));
    writeInside(directory, path, listed ? verified(content, listed) : content);
  };
  extract(MANIFEST);
  extract(COMPLETE);
  const seen = new Set<string>();
  for (const file of listedFiles(readManifest(directory))) {
    if (seen.has(file.path)) throw invalid(`The archive lists ${file.path} twice.`);
    seen.add(file.path);
    extract(file.path, file);
  }
  if (!reader.isAtEnd()) throw invalid('The archive holds more than its manifest lists.');
}
