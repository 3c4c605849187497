import { z } from 'zod';
import { TimestampSchema } from '../primitives.ts';
import { JsonSchemaSchema } from '../threads/settings.ts';

// A value that is null when the CLI does not report it. We never fill in a default of our own.
const known = z.string().nullable();

export const ModelSchema = z.object({
  id: z.string(),
  displayName: known,
  description: known,
  isDefault: z.boolean().nullable(),
  efforts: z.array(z.string()).nullable(),
  defaultEffort: known,
});
export type IModel = z.infer<typeof ModelSchema>;

export const EffectiveSettingsSchema = z.object({
  model: known,
  effort: known,
  permissionMode: known,
  sandbox: known,
  nativeAgent: known,
  systemInstructions: known,
  developerInstructions: known,
  outputSchema: JsonSchemaSchema.nullable(),
});
export type IEffectiveSettings = z.infer<typeof EffectiveSettingsSchema>;

export const ConfigurationChoiceSchema = z.object({
  kind: z.enum(['agent', 'profile']),
  id: z.string(),
  description: known,
});
export type IConfigurationChoice = z.infer<typeof ConfigurationChoiceSchema>;

export const ConfigurationSchema = z.object({
  provider: z.string(),
  nativeId: known,
  workingDirectory: z.string(),
  settings: EffectiveSettingsSchema,
  /** The instruction files that the CLI loads. Only their paths are read. */
  instructionSources: z.object({ paths: z.array(z.string()), isComplete: z.boolean() }),
  choices: z.array(ConfigurationChoiceSchema).nullable(),
  nextCursor: known,
});
export type IConfiguration = z.infer<typeof ConfigurationSchema>;

export const SkillSchema = z.object({
  id: z.string(),
  name: z.string(),
  description: known,
  argumentHint: known,
  kind: z.enum(['skill', 'builtin', 'unavailable']),
  path: known,
  scope: known,
  prerequisites: z.array(z.object({ type: z.string(), value: z.string() })).nullable(),
  requiresExplicitInvocation: z.boolean().nullable(),
  isEnabled: z.boolean(),
});
export type ISkill = z.infer<typeof SkillSchema>;

export const SkillPreviewSchema = z.object({
  state: z.enum(['ready', 'missing', 'disabled', 'unavailable']),
  skill: SkillSchema.nullable(),
  /** The exact text that invoking the skill would send. */
  text: known,
});
export type ISkillPreview = z.infer<typeof SkillPreviewSchema>;

export const McpServerSchema = z.object({
  name: z.string(),
  state: z.enum(['pending', 'connected', 'failed', 'needs-auth', 'disabled', 'unknown']),
  version: known,
  toolCount: z.int().nullable(),
  resourceCount: z.int().nullable(),
});
export type IMcpServer = z.infer<typeof McpServerSchema>;

export const McpToolSchema = z.object({
  name: z.string(),
  description: known,
  inputSchema: z.record(z.string(), z.unknown()).nullable(),
  isReadOnly: z.boolean().nullable(),
});
export type IMcpTool = z.infer<typeof McpToolSchema>;

export const McpResourceSchema = z.object({
  kind: z.enum(['resource', 'template']),
  uri: z.string(),
  name: known,
  description: known,
  mimeType: known,
});
export type IMcpResource = z.infer<typeof McpResourceSchema>;

export interface ICatalogPage<Row> {
  provider: string;
  /** Whether the list could be read. With `partial`, `unavailableCount` of its entries could not. */
  state: 'available' | 'partial' | 'unavailable' | 'unsupported';
  observedAt: number | null;
  unavailableCount: number;
  data: Row[];
  nextCursor: string | null;
}

export function catalogOf<Row>(row: z.ZodType<Row>): z.ZodType<ICatalogPage<Row>> {
  return z.object({
    provider: z.string(),
    state: z.enum(['available', 'partial', 'unavailable', 'unsupported']),
    observedAt: TimestampSchema.nullable(),
    unavailableCount: z.int(),
    data: z.array(row),
    nextCursor: known,
  });
}
