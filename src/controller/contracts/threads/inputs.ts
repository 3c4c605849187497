import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { TextSchema, WellFormedSchema } from '../primitives.ts';
import { StoredRulesSchema, TurnSettingsSchema } from './settings.ts';

export const MediaTypeSchema = z.enum([
  'text/plain',
  'image/png',
  'image/jpeg',
  'image/webp',
  'image/gif',
  'application/pdf',
]);
export type IMediaType = z.infer<typeof MediaTypeSchema>;

export const FileReferenceSchema = z.strictObject({
  /** The file's path: absolute, or relative to the thread's workspace. */
  path: z
    .string()
    .min(1)
    .max(4096)
    .refine((path: string): boolean => !path.includes('\0'), 'Expected a path'),
  /** The file's type. Unless set, it is read from the file's first bytes. */
  mediaType: MediaTypeSchema.optional(),
});
export type IFileReference = z.infer<typeof FileReferenceSchema>;

const files = z.array(FileReferenceSchema).max(LIMITS.files, `An input takes at most ${LIMITS.files} files`).optional();

export const skillFields = {
  skillId: z.string().trim().min(1).max(256).describe('A skill, by its ID or its name'),
  arguments: WellFormedSchema.max(LIMITS.skillArgumentCharacters).optional().describe("What follows the skill's name"),
};

export const InputSchema = z.discriminatedUnion('kind', [
  z.strictObject({ kind: z.literal('text'), text: TextSchema, files }),
  z.strictObject({ kind: z.literal('skill'), ...skillFields, files }),
]);
export type IInput = z.infer<typeof InputSchema>;

export const BoundFileSchema = z.object({
  path: z.string(),
  mediaType: MediaTypeSchema,
  byteCount: z.int(),
  sha256: z.string(),
});
export type IBoundFile = z.infer<typeof BoundFileSchema>;

/**
 * An input as it was admitted: the exact text to send, and the path and hash of each file. It holds no file's bytes.
 */
export const PreparedInputSchema = z.object({
  kind: z.enum(['text', 'skill']),
  text: z.string(),
  skill: z.object({ id: z.string(), name: z.string(), path: z.string().nullable() }).optional(),
  files: z.array(BoundFileSchema).optional(),
  settings: TurnSettingsSchema.optional(),
  rules: StoredRulesSchema.optional(),
});
export type IPreparedInput = z.infer<typeof PreparedInputSchema>;
