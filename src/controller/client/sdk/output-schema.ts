import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IJsonSchema, ISettingsChange } from '../../contracts/threads/settings.ts';
import type { ITurnOutcome } from './outcome.ts';

/** The part of the Standard Schema interfaces that we use. A zod schema has it, from zod 4.2 on. */
export interface ITypedSchema<Output> {
  readonly '~standard': {
    readonly types?: { readonly output: Output } | undefined;
    validate(value: unknown): IValidation<Output> | Promise<IValidation<Output>>;
    readonly jsonSchema: { input(options: { target: 'draft-07' }): Record<string, unknown> };
  };
}

type IValidation<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | { readonly issues: readonly { readonly message: string }[] };

export type IOutputSchema<Output> = ITypedSchema<Output> | IJsonSchema;

function isTyped(schema: IOutputSchema<unknown>): schema is ITypedSchema<unknown> {
  // zod marks the plain JSON Schemas that it makes as well, and those are to be sent as they are.
  return '~standard' in schema && Object.getPrototypeOf(schema) !== Object.prototype;
}

/** OpenAI's strict mode wants every object closed. zod drops unknown keys anyway, so nothing is lost by it. */
function closeObjects(key: string, value: unknown): unknown {
  const node = value as { type?: unknown; properties?: unknown } | null;
  return key !== 'properties' && node?.type === 'object' && node.properties
    ? { additionalProperties: false, ...node }
    : value;
}

export function toJsonSchema(schema: IOutputSchema<unknown>): IJsonSchema {
  if (!isTyped(schema)) return schema;
  try {
    const json = JSON.stringify(schema['~standard'].jsonSchema.input({ target: 'draft-07' }));
    // The parts of an intersection would each refuse the other's keys.
    return JSON.parse(json, json.includes('"allOf"') ? undefined : closeObjects);
  } catch (error) {
    throw invalidRequest(
      `outputSchema cannot be turned into a JSON Schema, which needs zod 4.2 or later: ${(error as Error).message}`,
    );
  }
}

/** Runs the schema's own parse, for the refinements and transforms that JSON Schema cannot express. */
export async function parseOutput<Output>(
  outcome: ITurnOutcome,
  schema: IOutputSchema<Output> | undefined,
): Promise<ITurnOutcome<Output>> {
  if (outcome.status !== 'completed' || outcome.isPruned || !schema || !isTyped(schema))
    return outcome as ITurnOutcome<Output>;
  const parsed = await schema['~standard'].validate(outcome.structuredOutput);
  if (!parsed.issues) return { ...outcome, structuredOutput: parsed.value as Output };
  const message = `The agent's answer does not fit the output schema: ${parsed.issues.map((issue) => issue.message).join('; ')}.`;
  return { ...outcome, status: 'failed', failure: new HqError('JG_AGENT_HQ_OUTPUT_INVALID', message).toJSON() };
}

/** Settings whose output schema may be a zod one. Only its JSON Schema is kept with the thread. */
export type IWithTypedSchema<Settings extends ISettingsChange> = Omit<Settings, 'outputSchema'> & {
  outputSchema?: Settings['outputSchema'] | ITypedSchema<unknown>;
};

export function toPlainSettings<Settings extends ISettingsChange>(
  settings: IWithTypedSchema<Settings> | undefined,
): Settings | undefined {
  return (settings?.outputSchema ? { ...settings, outputSchema: toJsonSchema(settings.outputSchema) } : settings) as
    | Settings
    | undefined;
}
