// Reads a file that a person named, which may be anything: a device, a pipe, or far too large.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { systemCode } from './files.ts';
import { FrameError } from './json-lines.ts';

/** How long a pipe may go without a writer. */
const UNWRITTEN_PIPE_MS = 1000;
const PIPE_PAUSE_MS = 10;

class UnreadableFile extends Error {}

/** Reads what is available. Null while a pipe's writer has nothing more yet. */
function readSome(descriptor: number, buffer: Buffer, offset: number): number | null {
  try {
    return readSync(descriptor, buffer, offset, buffer.length - offset, null);
  } catch (error) {
    if (systemCode(error) === 'EAGAIN') return null;
    throw error;
  }
}

/**
 * The content of a regular file, or of a pipe such as `<(...)`, whose writer has `writerMs` to finish. Pass what it
 * throws to `whyUnreadable` for a message.
 */
export function readNamedFile(path: string, maxBytes: number, writerMs: number = 30_000): Buffer {
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY);
  try {
    const stats = fstatSync(descriptor);
    if (!stats.isFile() && !stats.isFIFO())
      throw new UnreadableFile(`is a ${stats.isDirectory() ? 'folder' : 'device'}, and not a file`);
    const buffer = Buffer.allocUnsafe(maxBytes + 1);
    for (let size = 0, waitedMs = 0; size <= maxBytes; ) {
      const count = readSome(descriptor, buffer, size);
      if (count === 0 && (size > 0 || stats.isFile())) return buffer.subarray(0, size);
      size += count ?? 0;
      if (count) continue;
      waitedMs += PIPE_PAUSE_MS;
      if (waitedMs > (count === 0 ? UNWRITTEN_PIPE_MS : writerMs))
        throw new UnreadableFile(
          `is a pipe that ${count === 0 ? 'nothing was written to' : 'its writer never closed'}`,
        );
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PIPE_PAUSE_MS);
    }
    throw new FrameError('too-large');
  } finally {
    closeSync(descriptor);
  }
}

/** The end of a sentence that begins with the file's name, for an error from reading, decoding or parsing it. */
export function whyUnreadable(error: unknown): string {
  if (error instanceof FrameError || error instanceof UnreadableFile) return error.message;
  return systemCode(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${systemCode(error)})`;
}
