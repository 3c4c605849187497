// Uploads an attachment to the controller, in parts.

import { LIMITS } from '../../contracts/limits.ts';
import type { Project } from '../state/project.ts';
import { untilAnswered } from './retrying.ts';

/** The size of one part, chosen so that its base64 fits in the 1 MiB that nginx allows a request by default. */
const PART_BYTES = 720 * 1024;

function toBase64(blob: Blob): Promise<string> {
  return new Promise((resolve, reject): void => {
    const reader = new FileReader();
    reader.onload = (): void => resolve(String(reader.result).split(',').at(-1) ?? '');
    reader.onerror = (): void => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** Uploads a file, also across a lost connection, and returns the path by which a message can attach it. */
export async function upload(project: Project, file: File, stopped: AbortSignal): Promise<string> {
  const { name, size } = file;
  if (size === 0 || size > LIMITS.fileBytes) throw new Error(`It is ${size === 0 ? 'empty' : 'larger than 16 MiB'}.`);
  const id = crypto.randomUUID();
  for (let offset = 0; ; offset += PART_BYTES) {
    const data = await toBase64(file.slice(offset, offset + PART_BYTES));
    const { path, byteCount } = await untilAnswered(
      () => project.read({ kind: 'upload', id, name, offset, data }),
      stopped,
    );
    if (byteCount === size) return path;
  }
}
