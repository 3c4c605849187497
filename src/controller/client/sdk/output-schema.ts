import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IJsonSchema, ISettingsChange } from '../../contracts/threads/settings.ts';
import type { ITurnOutcome } from './outcome.ts';

/**
 * A schema that can validate a value and describe itself as JSON Schema, as the Standard Schema interfaces define. A
 * zod schema is one, from zod 4.2 on.
 *
 * @example
 * const schema: ITypedSchema<{ count: number }> = z.object({ count: z.int() });
 */
export interface ITypedSchema<Output> {
  readonly '~standard': {
    readonly types?: { readonly output: Output } | undefined;
    validate(value: unknown): IValidation<Output> | Promise<IValidation<Output>>;
    readonly jsonSchema: { input(options: { target: 'draft-07' | 'draft-2020-12' }): Record<string, unknown> };
  };
}

type IValidation<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly IIssue[] };

interface IIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export function describeIssues(issues: readonly IIssue[]): string {
  const describe = ({ message, path = [] }: IIssue): string => {
    const place = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
    return place ? `${place}: ${message}` : message;
  };
  return issues.map(describe).join('; ');
}

/** The shape that an agent's answer must have: a zod schema or a plain JSON Schema. */
export type IOutputSchema<Output> = ITypedSchema<Output> | IJsonSchema;

export function isTyped(schema: IOutputSchema<unknown>): schema is ITypedSchema<unknown> {
  // zod also puts `~standard` on the plain JSON Schemas that it generates, and those must be sent unchanged.
  return '~standard' in schema && Object.getPrototypeOf(schema) !== Object.prototype;
}

/**
 * A JSON reviver that forbids additional properties, as OpenAI's strict mode requires. zod drops unknown keys anyway.
 */
function closeObjects(key: string, value: unknown): unknown {
  const node = value as { type?: unknown; properties?: unknown } | null;
  return key !== 'properties' && node?.type === 'object' && node.properties
    ? { additionalProperties: false, ...node }
    : value;
}

/** The JSON Schema of what a typed schema takes. `subject` names the schema in an error. */
export function convertSchema(
  schema: ITypedSchema<unknown>,
  target: 'draft-07' | 'draft-2020-12',
  subject: string,
): IJsonSchema {
  const { jsonSchema } = schema['~standard'];
  try {
    return jsonSchema.input({ target });
  } catch (error) {
    const why = jsonSchema ? (error as Error).message : 'That needs zod 4.2 or later';
    throw invalidRequest(`${subject} cannot be turned into a JSON Schema. ${why}.`);
  }
}

export function toJsonSchema(schema: IOutputSchema<unknown>): IJsonSchema {
  if (!isTyped(schema)) return schema;
  const json = JSON.stringify(convertSchema(schema, 'draft-07', 'outputSchema'));
  // An intersection is left open, since each of its parts would refuse the keys of the others.
  return JSON.parse(json, json.includes('"allOf"') ? undefined : closeObjects);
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
