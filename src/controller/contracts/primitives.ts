import { z } from 'zod';
import { ERROR_KINDS, type IErrorBody, type IErrorCode } from '../../shared/base/errors.ts';
import { LIMITS } from './limits.ts';

export const IdSchema = z.string().trim().toLowerCase().check(z.guid('Expected a UUID'));

export const Sha256Schema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\da-f]{64}$/, 'Expected a SHA-256 in hex');

export const NativeIdSchema = z.string().regex(/^\P{C}{1,256}$/u, 'Expected an ID of up to 256 characters');

/** A session's ID as a caller gives it. The CLIs write UUIDs in lowercase, and any other ID is taken as it is. */
export const SessionIdSchema = z
  .string()
  .overwrite((id: string): string => IdSchema.safeParse(id).data ?? id)
  .pipe(NativeIdSchema);

export const ProviderIdSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z][a-z0-9-]{0,31}$/, 'Expected a provider ID: a letter, then up to 31 letters, digits or hyphens');

export const ThreadNameSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(
    /^[a-z0-9][a-z0-9-]{0,31}$/,
    'Expected a name of 1 to 32 ASCII letters, digits or hyphens that starts with a letter or digit',
  );

/** `default` stands for the CLIs' usual homes. */
export const AccountNameSchema = ThreadNameSchema.clone();

export const AbsolutePathSchema = z
  .string()
  .max(4096)
  .refine((path: string): boolean => path.startsWith('/') && !path.includes('\0'), 'Expected an absolute path');

/**
 * Whether a value has a lone surrogate in any string. Codex never answers a line that holds one, so none may reach a
 * provider.
 */
export function holdsLoneSurrogate(value: unknown): boolean {
  if (typeof value === 'string') return !value.isWellFormed();
  return typeof value === 'object' && value !== null && Object.entries(value).flat().some(holdsLoneSurrogate);
}

export const WellFormedSchema = z
  .string()
  .refine(
    (text: string): boolean => !holdsLoneSurrogate(text),
    'Text holds a lone surrogate, so it is not valid Unicode',
  );

export const TextSchema = WellFormedSchema.max(
  LIMITS.textCharacters,
  `Text is longer than the limit of ${LIMITS.textCharacters} characters`,
).refine((text: string): boolean => text.trim() !== '', 'Text is empty');

/** Unix milliseconds. */
export const TimestampSchema = z.int();

export const SequenceSchema = z.int().min(0);

export const ErrorBodySchema: z.ZodType<IErrorBody> = z.object({
  kind: z.enum(ERROR_KINDS),
  code: z.string().startsWith('JG_AGENT_HQ_') as z.ZodType<IErrorCode>,
  message: z.string(),
  issues: z.array(z.object({ path: z.string(), message: z.string() })).optional(),
  reason: z.string().optional(),
  actionId: z.string().optional(),
  resetsAt: TimestampSchema.optional(),
});

export const pageFields = {
  limit: z.int().min(1).max(LIMITS.pageSize).optional().describe('Rows in a page, 32 unless set'),
  cursor: z.string().max(16_384).optional().describe('The nextCursor of the previous page'),
};

export interface IPage<Row> {
  data: Row[];
  nextCursor: string | null;
}

export function pageOf<Row>(row: z.ZodType<Row>): z.ZodType<IPage<Row>> {
  return z.object({ data: z.array(row), nextCursor: z.string().nullable() });
}

/** The field of a read that may be for a named account. */
export const accountField = { account: AccountNameSchema.optional().describe('Under this named account') };
