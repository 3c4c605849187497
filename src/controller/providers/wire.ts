import { z } from 'zod';
import { decodeText } from '../../shared/node/json-lines.ts';
import type { IProviderInputFile } from './port.ts';
import type { IInventory } from './port-reads.ts';

/**
 * A schema for an optional field. A value of an unexpected shape, as from a newer CLI, reads as absent and so breaks no
 * thread.
 */
export function optional<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return schema.optional().catch(undefined);
}

export const optionalText = optional(z.string());
export const optionalNumber = optional(z.number());
export const optionalFlag = optional(z.boolean());

/** A schema for a list that drops the members which do not parse. */
export function knownMembers<Value>(member: z.ZodType<Value>): z.ZodType<Value[]> {
  // The default is for speed: a list that is absent, as most are, would otherwise be made into an error and then caught.
  return z
    .array(optional(member))
    .default([])
    .catch([])
    .transform((members): Value[] => members.filter((each) => each !== undefined));
}

/** Like `knownMembers`, and also counts the members that it drops. */
export function countedMembers<Value>(member: z.ZodType<Value>): z.ZodType<IInventory<Value>> {
  return z.array(optional(member)).transform((members): IInventory<Value> => {
    const rows = members.filter((each) => each !== undefined);
    return { rows, unavailableCount: members.length - rows.length };
  });
}

/** Looks a name from a CLI up in a table of ours. A name such as `constructor` finds nothing. */
export function entryOf<Value>(table: Readonly<Record<string, Value>>, name: string | undefined): Value | undefined {
  return name !== undefined && Object.hasOwn(table, name) ? table[name] : undefined;
}

/** Gives each name the same reason, for a table of the messages that an adapter does nothing with. */
export function ignoredBecause(reason: string, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.map((name) => [name, reason]));
}

/** A schema for text that a CLI may leave out. A missing or malformed value reads as null. */
export const textOrNull: z.ZodType<string | null> = z.string().nullable().default(null).catch(null);

/** A text file as the model gets it: whole, under a line that says which file it is. */
export function labelTextFile({ path, sha256, bytes }: IProviderInputFile): string {
  return `Attached file ${JSON.stringify(path)} (sha256 ${sha256}):\n${decodeText(bytes)}`;
}

export function toBase64({ bytes }: IProviderInputFile): string {
  return Buffer.from(bytes).toString('base64');
}
