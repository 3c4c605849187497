// Builds the gateway's OpenAPI document from the declared requests.

import { z } from 'zod';
import { VERSION } from '../../shared/node/build.ts';
import { COMMANDS, type IHqRequestKind } from '../contracts/commands.ts';
import { HqEventSchema } from '../contracts/events/events.ts';
import { ErrorBodySchema } from '../contracts/primitives.ts';
import { HTTP_KINDS, HTTP_STATUSES } from './exposure.ts';

type ISchema = z.core.JSONSchema.BaseSchema;

/** Fields that the gateway sets from the authenticated operator, and that callers therefore leave out. */
const OWN_FIELDS = ['actor', 'operatorId', 'source'];

function toSchema(schema: z.ZodType, io: 'input' | 'output'): ISchema {
  const override = ({ jsonSchema }: { jsonSchema: ISchema }): void => {
    const { properties = {}, required } = jsonSchema;
    if (io === 'output') {
      // A later version may add fields to a result, so clients must not refuse unknown ones.
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    } else if ('actor' in properties || 'operatorId' in properties) {
      for (const name of OWN_FIELDS) delete properties[name];
      jsonSchema.required = required?.filter((name) => !OWN_FIELDS.includes(name));
    }
  };
  const { $schema: _dialect, ...converted } = z.toJSONSchema(schema, { io, unrepresentable: 'any', override });
  return converted;
}

function json(schema: object): object {
  return { 'application/json': { schema } };
}

const FAILURE = { $ref: '#/components/responses/Failure' };

function operationOf(kind: IHqRequestKind): object {
  const { summary, fields, result } = COMMANDS[kind];
  const request = toSchema(z.strictObject(fields), 'input');
  const shared = { operationId: kind, summary };
  if (kind === 'subscribe') {
    const parameters = [
      ...Object.entries(request.properties ?? {}).map(([name, schema]) => ({ name, in: 'query', schema })),
      {
        name: 'Last-Event-ID',
        in: 'header',
        description: 'Takes the place of afterSequence',
        schema: { type: 'integer' },
      },
    ];
    const stream = {
      description: "Each event's data is an `Event`. A stream ends with the event `end`, or `failure` with an `Error`.",
      content: { 'text/event-stream': { schema: { type: 'string' } } },
    };
    return { get: { ...shared, parameters, responses: { 200: stream, default: FAILURE } } };
  }
  const answer = {
    description: 'The result',
    content: json(toSchema(z.object({ kind: z.literal(kind), result }), 'output')),
  };
  const requestBody = { required: Boolean(request.required?.length), content: json(request) };
  return { post: { ...shared, requestBody, responses: { 200: answer, default: FAILURE } } };
}

export function openApiDocument(basePath: string): object {
  const statuses = Object.entries(HTTP_STATUSES).map(([kind, status]) => `${status} for ${kind}`);
  return {
    openapi: '3.1.0',
    info: { title: 'jg-agent-hq', version: VERSION },
    servers: [{ url: basePath || '/' }],
    security: [{ token: [] }],
    paths: Object.fromEntries(HTTP_KINDS.map((kind) => [`/api/${kind}`, operationOf(kind)])),
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: { Event: toSchema(HqEventSchema, 'output'), Error: toSchema(ErrorBodySchema, 'output') },
      responses: {
        Failure: {
          description: `401 without a valid token, and otherwise ${statuses.join(', ')}.`,
          content: json({
            type: 'object',
            required: ['error'],
            properties: { error: { $ref: '#/components/schemas/Error' } },
          }),
        },
      },
    },
  };
}
