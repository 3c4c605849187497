import { z } from 'zod';
import { LIMITS } from '../limits.ts';
import { holdsLoneSurrogate, WellFormedSchema } from '../primitives.ts';
import { ruleProblem } from './rule-syntax.ts';

function schemaProblem(schema: Record<string, unknown>): string | undefined {
  let nodes = 0;
  const visit = (value: unknown, depth: number): string | undefined => {
    if (++nodes > LIMITS.schemaNodes) return `has more than ${LIMITS.schemaNodes} values`;
    if (typeof value !== 'object' || value === null) return undefined;
    if (depth > LIMITS.schemaDepth) return `is nested deeper than ${LIMITS.schemaDepth} levels`;
    const { $ref } = value as { $ref?: unknown };
    if (typeof $ref === 'string' && !$ref.startsWith('#'))
      return 'refers to another document, and none is ever fetched';
    return Object.values(value).reduce<string | undefined>(
      (problem, child) => problem ?? visit(child, depth + 1),
      undefined,
    );
  };
  const problem = visit(schema, 1);
  if (problem) return problem;
  if (holdsLoneSurrogate(schema)) return 'holds a lone surrogate';
  return new TextEncoder().encode(JSON.stringify(schema)).length > LIMITS.schemaBytes
    ? `is larger than ${LIMITS.schemaBytes} bytes`
    : undefined;
}

/** A JSON Schema that is small and self-contained. Whether it is a valid one is checked on admission. */
export const JsonSchemaSchema = z.record(z.string(), z.unknown()).check(({ value, issues }): void => {
  const problem = schemaProblem(value);
  if (problem) issues.push({ code: 'custom', input: value, message: `The schema ${problem}` });
});
export type IJsonSchema = z.infer<typeof JsonSchemaSchema>;

const word = z
  .string()
  .trim()
  .regex(/^[\p{L}\p{N}][^\p{C}]{0,255}$/u, 'Expected a name of up to 256 characters');
const instructions = WellFormedSchema.min(1).max(LIMITS.instructionCharacters);

/** `model` and `effort` stay in force for later turns, as they do in the CLIs. `outputSchema` is for this turn alone. */
export const TurnSettingsSchema = z.strictObject({
  model: word.optional(),
  effort: word.toLowerCase().optional(),
  outputSchema: JsonSchemaSchema.optional(),
});
export type ITurnSettings = z.infer<typeof TurnSettingsSchema>;

/** A thread's settings. The `capabilities` request says which of them a provider takes, and their choices. */
export const SessionSettingsSchema = TurnSettingsSchema.extend({
  permissionMode: word.optional(),
  systemInstructions: instructions.optional(),
  developerInstructions: instructions.optional(),
  sandbox: word.optional(),
  nativeAgent: word.optional(),
});
export type ISessionSettings = z.infer<typeof SessionSettingsSchema>;
export type ISettingName = keyof ISessionSettings;

/** The settings that a resume may change. Null clears a setting, so that the CLI's own configuration applies. */
export const SettingsChangeSchema = SessionSettingsSchema.extend({
  effort: word.toLowerCase().nullish(),
  outputSchema: JsonSchemaSchema.nullish(),
  permissionMode: word.nullish(),
  sandbox: word.nullish(),
});
export type ISettingsChange = z.infer<typeof SettingsChangeSchema>;

const RuleSchema = z
  .string()
  .max(LIMITS.ruleCharacters)
  .trim()
  .check(({ value, issues }): void => {
    const message = ruleProblem(value);
    if (message) issues.push({ code: 'custom', input: value, message });
  })
  .overwrite((rule: string): string => rule.replace(/^\w+:\s*/, (prefix) => prefix.trim().toLowerCase()));
const ruleList = z.array(RuleSchema).max(LIMITS.rules).optional();

/** What becomes of a request that no rule answers: a person is asked, unless this is `deny`. */
const unmatched = z.enum(['ask', 'deny']).optional();

export const RulesSchema = z.strictObject({ allow: ruleList, deny: ruleList, unmatched });
export type IRules = z.infer<typeof RulesSchema>;

/**
 * Approval rules as they are read from the ledger. Their syntax is not checked, since an earlier version may have
 * stored a spelling that is now refused.
 */
export const StoredRulesSchema = z.object({
  allow: z.array(z.string()).optional(),
  deny: z.array(z.string()).optional(),
  unmatched,
});
