import { closeSync, constants, fstatSync, openSync, readSync, type Stats } from 'node:fs';

export interface IOpenFile {
  path: string;
  descriptor: number;
  stats: Stats;
}

export interface ISpan {
  start: number;
  length: number;
}

/** Opens a regular file, never through a link and never waiting on a pipe. */
export function openFile(path: string): IOpenFile & Disposable {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  const stats = fstatSync(descriptor);
  if (stats.isFile()) return { path, descriptor, stats, [Symbol.dispose]: (): void => closeSync(descriptor) };
  closeSync(descriptor);
  throw new Error(`${path} is not a regular file`);
}

/** A string that changes whenever the file does. */
export function signatureOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
}

/** Reads a span of a file. The result is shorter than asked for when the file ends first. */
export function readBytes({ descriptor }: IOpenFile, { start, length }: ISpan): Buffer {
  const buffer = Buffer.allocUnsafe(length);
  return buffer.subarray(0, readSync(descriptor, buffer, 0, length, start));
}
