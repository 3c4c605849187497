// Builds the hub's OpenAPI document from the list of routes. A test keeps docs/hub/openapi.json equal to it.

import { z } from 'zod';
import { HUB_ERROR_STATUSES } from './errors.ts';
import { type IHubAccess, type IHubRoute, type IHubRoutes, NO_CONTENT, NO_FIELDS, successStatus } from './route.ts';
import { ROUTES_BY_FEATURE } from './routes.ts';

type ISchema = z.core.JSONSchema.BaseSchema;
type INamedSchemas = Record<string, unknown>;

const COOKIE = { cookie: [] };
const TOKEN = { token: [] };
const SECURITY: Record<IHubAccess, object[]> = {
  public: [],
  visitor: [],
  account: [COOKIE, TOKEN],
  browser: [COOKIE],
  device: [TOKEN],
};

const ID_REFERENCE = { $ref: '#/components/schemas/Id' };

/** Converts a schema, and moves each part of it that has an `id` in its metadata into `named`. */
function toJsonSchema(schema: z.ZodType, io: 'input' | 'output', named: INamedSchemas): ISchema {
  const override = ({ jsonSchema }: { jsonSchema: ISchema }): void => {
    // A later version may add fields to a result, so clients must not refuse unknown ones.
    if (io === 'output' && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    // The format says the same as zod's long pattern.
    if (jsonSchema.format === 'date-time' || jsonSchema.format === 'uuid') delete jsonSchema.pattern;
  };
  const text = JSON.stringify(z.toJSONSchema(schema, { io, override }));
  const {
    $schema: _dialect,
    $defs,
    ...converted
  }: ISchema = JSON.parse(text.replaceAll('#/$defs/', '#/components/schemas/'));
  Object.assign(named, $defs);
  return converted;
}

function jsonContent(schema: object): object {
  return { 'application/json': { schema } };
}

function describeInput({ method, path, input }: IHubRoute, named: INamedSchemas): object {
  const schema = toJsonSchema(input, 'input', named);
  const inPath = [...path.matchAll(/:(\w+)/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: ID_REFERENCE,
  }));
  if (method === 'GET') {
    const inQuery = Object.entries(schema.properties ?? {}).map(([name, field]) => ({
      name,
      in: 'query',
      required: schema.required?.includes(name) ?? false,
      schema: field,
    }));
    return { parameters: [...inPath, ...inQuery] };
  }
  if (input === NO_FIELDS) return { parameters: inPath };
  return { parameters: inPath, requestBody: { required: !input.safeParse({}).success, content: jsonContent(schema) } };
}

function describeSuccess({ result }: IHubRoute, named: INamedSchemas): object {
  if (result === NO_CONTENT) return { description: 'Success' };
  return { description: 'Success', content: jsonContent(toJsonSchema(z.object({ data: result }), 'output', named)) };
}

export function hubOpenApiDocument(): object {
  const named: INamedSchemas = {};
  const paths: Record<string, object> = {};
  for (const [feature, routes] of Object.entries<IHubRoutes>(ROUTES_BY_FEATURE)) {
    for (const [name, route] of Object.entries(routes)) {
      const path = route.path.replace(/:(\w+)/g, '{$1}');
      const operation = {
        operationId: name,
        tags: [feature],
        summary: route.summary,
        security: SECURITY[route.access],
        ...describeInput(route, named),
        responses: {
          [successStatus(route)]: describeSuccess(route, named),
          default: { $ref: '#/components/responses/Failure' },
        },
      };
      paths[path] = { ...paths[path], [route.method.toLowerCase()]: operation };
    }
  }
  const error = z.object({
    code: z.enum(Object.keys(HUB_ERROR_STATUSES)),
    message: z.string(),
    details: z.unknown().optional(),
  });
  const failure = toJsonSchema(z.object({ error }), 'output', named);
  return {
    openapi: '3.1.0',
    info: { title: 'jg-agent-hq hub', version: '1' },
    paths,
    components: {
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer' },
        cookie: {
          type: 'apiKey',
          in: 'cookie',
          name: 'hq_hub_session',
          description: "Over HTTPS, the name has the prefix __Host-. A write also needs the hub's Origin header.",
        },
      },
      schemas: named,
      responses: { Failure: { description: 'Failure', content: jsonContent(failure) } },
    },
  };
}
