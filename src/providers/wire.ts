import { z } from 'zod';
import type { IItemFile } from '../contracts/items.ts';

/** A field that we can do without. A shape that a newer CLI gives it reads as absent, so it breaks no thread. */
export function optional<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return schema.optional().catch(undefined);
}

export const optionalText = optional(z.string());
export const optionalNumber = optional(z.number());
export const optionalFlag = optional(z.boolean());

/** A list of which we keep the members that we understand. */
export function knownMembers<Value>(member: z.ZodType<Value>): z.ZodType<Value[]> {
  return z
    .array(optional(member))
    .catch([])
    .transform((members): Value[] => members.filter((each) => each !== undefined));
}

/** Counts the changed lines of a unified diff's hunks. */
export function countHunks(path: string, lines: readonly string[]): IItemFile {
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return { path, added: count('+'), removed: count('-') };
}

export function countLines(content: string): number {
  return content === '' ? 0 : content.replace(/\n$/, '').split('\n').length;
}
