import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { type FileHandle, open } from 'node:fs/promises';
import { resolve } from 'node:path';
import { HqError } from '../../../shared/base/errors.ts';
import { systemCode } from '../../../shared/node/files.ts';
import { decodeText } from '../../../shared/node/json-lines.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IBoundFile, IFileReference } from '../../contracts/threads/inputs.ts';
import type { IProviderInputFile } from '../../providers/port.ts';
import { mediaTypeOf } from '../../system/media.ts';
import { type IPlace, workingDirectoryOf } from './ledger/threads.ts';
import { resolveInside } from './workspace.ts';

export interface IFileScope {
  allowedRoots: readonly string[];
  workspaceRoot: string;
}

/**
 * The folders from which a thread's inputs may attach files: the allowed roots and the thread's worktree. A relative
 * path starts in the thread's working directory.
 */
export function fileScopeOf(roots: readonly string[], place: Pick<IPlace, 'workspaceRoot' | 'worktree'>): IFileScope {
  return {
    allowedRoots: place.worktree ? [...roots, place.worktree.path] : roots,
    workspaceRoot: workingDirectoryOf(place),
  };
}

function refuse(path: string, problem: string): HqError {
  return new HqError('JG_AGENT_HQ_FILE_INVALID', `The attachment ${path} ${problem}, so nothing was sent.`, {
    nativeRejection: true,
  });
}

function checkText(path: string, bytes: Buffer): void {
  try {
    if (decodeText(bytes).includes('\0')) throw new Error('Binary');
  } catch {
    throw refuse(path, 'is not UTF-8 text, nor a PNG, JPEG, WebP, GIF or PDF file');
  }
  if (bytes.length > LIMITS.textFileBytes)
    throw refuse(path, `has ${bytes.length} bytes, and a text file may have ${LIMITS.textFileBytes}`);
}

async function readBytes(path: string, real: string, budget: number): Promise<Buffer> {
  let file: FileHandle | undefined;
  try {
    // These flags refuse a link or a named pipe that was put at the path after it was checked.
    file = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = await file.stat();
    if (!stats.isFile()) throw refuse(path, 'is not a regular file');
    if (stats.size === 0) throw refuse(path, 'is empty');
    if (stats.size > budget)
      throw refuse(path, `takes this input's files past the limit of ${LIMITS.fileBytes} bytes (16 MiB)`);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(stats.size + 1), 0, stats.size + 1, 0);
    if (bytesRead !== stats.size) throw refuse(path, 'changed while it was being read');
    return buffer.subarray(0, bytesRead);
  } catch (error) {
    if (error instanceof HqError) throw error;
    throw refuse(path, systemCode(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${systemCode(error)})`);
  } finally {
    await file?.close();
  }
}

/**
 * Reads an input's attachments, and records each one's canonical path and hash. When the files have been recorded
 * already, as they have just before delivery, it also requires that each is unchanged.
 */
export async function readAttachments(
  { allowedRoots, workspaceRoot }: IFileScope,
  references: readonly (IFileReference | IBoundFile)[] = [],
): Promise<IProviderInputFile[]> {
  const files: IProviderInputFile[] = [];
  let budget: number = LIMITS.fileBytes;
  for (const reference of references) {
    const { path: given, mediaType: declared } = reference;
    const path = await resolveInside(allowedRoots, resolve(workspaceRoot, given), `attachment ${given}`);
    const bytes = await readBytes(given, path, budget);
    const sha256 = createHash('sha256').update(bytes).digest('hex');
    if ('sha256' in reference && (reference.sha256 !== sha256 || path !== given))
      throw refuse(given, 'has changed since the input was accepted');
    const found = mediaTypeOf(bytes) ?? 'text/plain';
    const mediaType = declared ?? found;
    if (mediaType === 'text/plain') checkText(given, bytes);
    else if (mediaType !== found) throw refuse(given, `is not ${mediaType}`);
    budget -= bytes.length;
    files.push({ path, mediaType, byteCount: bytes.length, sha256, bytes });
  }
  return files;
}
