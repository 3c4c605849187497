// Converts a contract's schema to JSON Schema, as the gateway takes or gives it.

import { z } from 'zod';
import { ThreadReferenceSchema } from '../../contracts/run/run.ts';

export type ISchema = z.core.JSONSchema.BaseSchema;
export type IDirection = 'input' | 'output';

/** Fields that the gateway sets from the authenticated operator, and that callers therefore leave out. */
const OWN_FIELDS = ['actor', 'operatorId', 'source'];

function adaptInput(schema: ISchema): void {
  const { properties = {}, required } = schema;
  if ('threadId' in properties)
    properties.threadId = { type: 'string', description: ThreadReferenceSchema.description };
  if (!('actor' in properties || 'operatorId' in properties)) return;
  for (const name of OWN_FIELDS) delete properties[name];
  schema.required = required?.filter((name) => !OWN_FIELDS.includes(name));
}

function adaptOutput(schema: ISchema): void {
  // A later version may add fields to a result, so clients must not refuse unknown ones.
  if (schema.additionalProperties === false) delete schema.additionalProperties;
}

/** Removes the bounds that zod gives every integer. They say nothing, and make some generators choose a wrong type. */
function dropSafeBounds(schema: ISchema): void {
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
}

/** Converts a schema with all its parts inline. Each part that `names` has gets that name as its `title`. */
export function toJsonSchema(schema: z.ZodType, io: IDirection, names: ReadonlyMap<z.core.$ZodType, string>): ISchema {
  const override = ({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: ISchema }): void => {
    (io === 'input' ? adaptInput : adaptOutput)(jsonSchema);
    dropSafeBounds(jsonSchema);
    const name = names.get(zodSchema);
    if (name) jsonSchema.title = name;
  };
  const { $schema: _dialect, ...converted } = z.toJSONSchema(schema, { io, unrepresentable: 'any', override });
  return converted;
}
