// Uploads an attachment to the controller, in parts.

import { LIMITS } from '../../contracts/limits.ts';
import { read } from '../state/connection.ts';

/** The size of one part, chosen so that its base64 fits in a request. */
const PART_BYTES = 2 * 1024 * 1024;

function toBase64(blob: Blob): Promise<string> {
  return new Promise((resolve, reject): void => {
    const reader = new FileReader();
    reader.onload = (): void => resolve(String(reader.result).split(',').at(-1) ?? '');
    reader.onerror = (): void => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

/** Uploads a file, and returns the path by which a message can attach it. */
export async function upload(file: File): Promise<string> {
  const { name, size } = file;
  if (size === 0 || size > LIMITS.fileBytes)
    throw new Error(`${name} is ${size === 0 ? 'empty' : 'larger than 16 MiB'}.`);
  const id = crypto.randomUUID();
  for (let offset = 0; ; offset += PART_BYTES) {
    const { path, byteCount } = await read({
      kind: 'upload',
      id,
      name,
      offset,
      data: await toBase64(file.slice(offset, offset + PART_BYTES)),
    });
    if (byteCount === size) return path;
  }
}
