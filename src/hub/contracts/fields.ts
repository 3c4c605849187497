// Schemas of the fields that several features' routes share.

import { z } from 'zod';
import { HUB_LIMITS } from './limits.ts';

export const HUB_ID_PATTERN = /^[\w.:-]{1,128}$/;

/** Text with a limit on its size in UTF-8. */
export function bytesAtMost(limit: number): z.ZodString {
  return z
    .string()
    .refine((text: string) => new TextEncoder().encode(text).length <= limit, `Expected at most ${limit} bytes`);
}

/** One trimmed line, without control characters or characters that reorder text. */
function singleLine(limit: number): z.ZodString {
  return z
    .string()
    .trim()
    .min(1)
    .max(limit)
    .regex(/^[^\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]*$/u, 'Expected one line of plain text');
}

/** An integer in a query string, where it arrives as digits. */
export function queryInteger(min: number = 0, max: number = 2 ** 31 - 1): z.ZodType<number, number | string> {
  return z
    .union([z.number(), z.string().regex(/^\d+$/, 'Expected a whole number').transform(Number)])
    .pipe(z.int().min(min).max(max));
}

export const IdSchema = z
  .string()
  .regex(HUB_ID_PATTERN, 'Expected 1 to 128 letters, digits or the characters _.:-')
  .meta({ id: 'Id' });
export const CountSchema = z.int32().min(0);
/** A secret that the hub issued, such as an invitation or a pairing code. */
export const TokenSchema = z.string().trim().min(1).max(256);
export const TitleSchema = singleLine(HUB_LIMITS.titleCharacters);
export const DisplayNameSchema = singleLine(HUB_LIMITS.nameCharacters);
export const ContentSchema = bytesAtMost(HUB_LIMITS.contentBytes);
export const NonBlankContentSchema = ContentSchema.regex(/\S/, 'Expected some text');
/** ISO 8601, in UTC. */
export const TimeSchema = z.iso.datetime();
