// Builds the gateway's OpenAPI document from the declared requests.

import { z } from 'zod';
import { VERSION } from '../../../shared/node/build.ts';
import { COMMANDS } from '../../contracts/commands.ts';
import { HqEventSchema } from '../../contracts/events/events.ts';
import { PLAN_COMMANDS, PlanCommandSchema } from '../../contracts/plans/commands.ts';
import { PlanResultSchema } from '../../contracts/plans/results.ts';
import { ErrorBodySchema } from '../../contracts/primitives.ts';
import { RunRequestSchema, TurnOutcomeSchema } from '../../contracts/run/run.ts';
import { COLLABORATION_COMMANDS, CollaborationCommandSchema } from '../../contracts/tasks/commands.ts';
import { COLLABORATION_RESULTS, CollaborationResultSchema } from '../../contracts/tasks/results.ts';
import { HTTP_KINDS, HTTP_STATUSES } from '../exposure.ts';
import { Components, tagValues } from './components.ts';
import { type ISchema, toJsonSchema } from './convert.ts';
import { pascalCase } from './names.ts';

interface IPostRoute {
  kind: string;
  summary: string;
  request: z.ZodType;
  result: z.ZodType;
}

const FAILURE = { $ref: '#/components/responses/Failure' };
const EVENT_STREAM = { 'text/event-stream': { schema: { type: 'string' } } };
const RUN_ANSWER =
  'The outcome or, as server-sent events: `accepted` with an `ActionReceipt`, unnamed events with an `Event` each, and last `outcome` with a `TurnOutcome` or `failure` with an `Error`.';
/** The results that the contracts declare only as types. */
const DESCRIBED_RESULTS: Readonly<Record<string, z.ZodType>> = {
  plan: PlanResultSchema,
  collaboration: CollaborationResultSchema,
};

function postRoutes(): IPostRoute[] {
  const summary = 'Send a prompt to a thread, which is created or reopened if need be, and wait for the outcome';
  const declared = HTTP_KINDS.filter((kind) => kind !== 'subscribe').map((kind): IPostRoute => {
    const { summary, fields, result } = COMMANDS[kind];
    return { kind, summary, request: z.strictObject(fields), result: DESCRIBED_RESULTS[kind] ?? result };
  });
  return [{ kind: 'run', summary, request: RunRequestSchema, result: TurnOutcomeSchema }, ...declared];
}

function json(schema: ISchema): object {
  return { 'application/json': { schema } };
}

function addAnswer(components: Components, { kind, result }: IPostRoute): object {
  const name = pascalCase(kind);
  const content = json(components.add(z.object({ kind: z.literal(kind), result }), 'output', `${name}Response`));
  return kind === 'run'
    ? { description: RUN_ANSWER, content: { ...content, ...EVENT_STREAM } }
    : { description: 'The result', content };
}

function addOperation(components: Components, { kind, summary, request }: IPostRoute, answer: object): object {
  const body = components.add(request, 'input', `${pascalCase(kind)}Request`);
  const required = kind === 'run' || Boolean(components.resolve(body)?.required?.length);
  const responses = { 200: answer, default: FAILURE };
  return { post: { operationId: kind, summary, requestBody: { required, content: json(body) }, responses } };
}

function subscribeOperation(): object {
  const { summary, fields } = COMMANDS.subscribe;
  const { properties = {} } = toJsonSchema(z.strictObject(fields), 'input', new Map());
  const parameters = [
    ...Object.entries(properties).map(([name, schema]) => ({ name, in: 'query', schema })),
    {
      name: 'Last-Event-ID',
      in: 'header',
      description: 'Takes the place of afterSequence',
      schema: { type: 'integer' },
    },
  ];
  const stream = {
    description: "Each event's data is an `Event`. A stream ends with the event `end`, or `failure` with an `Error`.",
    content: EVENT_STREAM,
  };
  return { get: { operationId: 'subscribe', summary, parameters, responses: { 200: stream, default: FAILURE } } };
}

/** Gives each command in a union of commands its description. */
function describeCommands(components: Components, union: z.ZodType, describe: (kind: string) => string): void {
  for (const member of components.resolve(components.add(union, 'input', ''))?.oneOf ?? []) {
    const command = components.resolve(member) as ISchema;
    command.description = describe(tagValues(command, 'kind').join());
  }
}

/** `plan` and `collaboration` are each one route with a union of results, so each command says which one it gets. */
function describePlanAndTaskCommands(components: Components): void {
  describeCommands(components, PlanCommandSchema, (kind): string => {
    const { summary, results } = PLAN_COMMANDS[kind as keyof typeof PLAN_COMMANDS];
    return `${summary}. The result's kind is \`${results.join('` or `')}\``;
  });
  describeCommands(components, CollaborationCommandSchema, (kind): string => {
    const { summary } = COLLABORATION_COMMANDS[kind as keyof typeof COLLABORATION_COMMANDS];
    const { $ref, anyOf } = components.add(COLLABORATION_RESULTS[kind] as z.ZodType, 'output', '');
    return `${summary}. The result is \`${($ref ?? anyOf?.[0]?.$ref)?.split('/').at(-1)}\`${$ref ? '' : ' or null'}`;
  });
}

export function openApiDocument(basePath: string): object {
  const components = new Components();
  const failure = components.add(z.object({ error: ErrorBodySchema }), 'output', 'ErrorResponse');
  components.add(HqEventSchema, 'output', 'Event');
  const answered = postRoutes().map((route) => ({ route, answer: addAnswer(components, route) }));
  const paths = answered.map(({ route, answer }) => [`/api/${route.kind}`, addOperation(components, route, answer)]);
  describePlanAndTaskCommands(components);
  const statuses = Object.entries(HTTP_STATUSES).map(([kind, status]) => `${status} for ${kind}`);
  return {
    openapi: '3.1.0',
    info: { title: 'jg-agent-hq', version: VERSION },
    servers: [{ url: basePath || '/' }],
    security: [{ token: [] }],
    paths: { ...Object.fromEntries(paths), '/api/subscribe': subscribeOperation() },
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: components.all(),
      responses: {
        Failure: {
          description: `401 without a valid token, and otherwise ${statuses.join(', ')}.`,
          content: json(failure),
        },
      },
    },
  };
}
