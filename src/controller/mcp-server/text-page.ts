import { z } from 'zod';
import { invalidRequest } from '../../shared/base/errors.ts';
import { cutText } from '../../shared/base/text.ts';

/** The most text in one result. It keeps a result under the size at which clients cut it or move it to a file. */
export const PAGE_CHARACTERS = 16_000;

export const OffsetSchema = z.int().min(0).default(0).describe('The nextOffset of the previous page');
export const NextOffsetSchema = z.int().nullable().describe('Pass it as offset for the rest. Null on the last page');

/** One page of a long text. It never ends within a surrogate pair. */
export function pageOfText(whole: string, offset: number): { text: string; nextOffset: number | null } {
  if (offset > whole.length) throw invalidRequest(`offset is past the end: the text has ${whole.length} characters.`);
  const text = cutText(whole.slice(offset), PAGE_CHARACTERS);
  const end = offset + text.length;
  return { text, nextOffset: end < whole.length ? end : null };
}
