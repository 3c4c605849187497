import { isAbsolute } from 'node:path';
import { HqError } from '../../../shared/base/errors.ts';
import { openFile, readBytes } from '../../../shared/node/regular-file.ts';
import type { IImageMediaType, IItemDetail, IItemImage } from '../../contracts/history/history.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IImageSource } from '../../providers/port-history.ts';
import { mediaTypeOf } from '../../system/media.ts';

/** Enough base64 for any format's signature. */
const HEAD_CHARACTERS = 16;

function imageTypeOf(bytes: Buffer): IImageMediaType | null {
  const mediaType = mediaTypeOf(bytes);
  return mediaType === undefined || mediaType === 'application/pdf' ? null : mediaType;
}

function unavailable(problem: string): HqError {
  return new HqError('JG_AGENT_HQ_IMAGE_UNAVAILABLE', `The image ${problem}.`);
}

export function describeImage(source: IImageSource, index: number): IItemDetail['images'][number] {
  if (!source || !('data' in source)) return { index, mediaType: null, byteCount: null };
  const head = Buffer.from(source.data.slice(0, HEAD_CHARACTERS), 'base64');
  return { index, mediaType: imageTypeOf(head), byteCount: Buffer.byteLength(source.data, 'base64') };
}

function readFile(path: string): Buffer {
  if (!isAbsolute(path)) throw unavailable('has a relative path');
  try {
    using file = openFile(path);
    return readBytes(file, { start: 0, length: Math.min(file.stats.size, LIMITS.imageBytes + 1) });
  } catch {
    throw unavailable('names a file that is gone, is a link, or cannot be read');
  }
}

/** Reads an item's image. It fetches no URL, and returns nothing but an image, whatever file the item names. */
export function readImage(source: IImageSource | undefined): IItemImage {
  if (source === undefined) throw unavailable('does not exist. item-detail lists those that an item has');
  if (source === null) throw unavailable('is not held in the history, and no link is followed');
  const bytes = 'data' in source ? Buffer.from(source.data, 'base64') : readFile(source.path);
  const mediaType = imageTypeOf(bytes);
  if (!mediaType) throw unavailable('is not a PNG, JPEG, GIF or WebP');
  if (bytes.length > LIMITS.imageBytes) throw unavailable('is larger than the limit of 4 MiB');
  return { mediaType, data: bytes.toString('base64') };
}
