// The OpenAPI document's names, and whether its schemas describe what the gateway really takes and gives.
import { afterAll, beforeAll, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import Ajv from 'ajv/dist/2020.js';
import { COLLABORATION_COMMANDS, PLAN_COMMANDS } from 'jg-agent-hq/contracts';
import { completed, taskWorld } from '../../support/delegation.ts';
import { CHECKS, IDS, planWorld } from '../../support/plans.ts';
import { eventsOf, mountedGateway } from './support.ts';

const ajv = new Ajv({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  inlineRefs: false,
  code: { optimize: false },
});
let world;
let api;
let document;
beforeAll(async () => {
  world = await planWorld({ isApproved: false, world: await taskWorld() });
  api = mountedGateway(world);
  const text = await (await api.send('/openapi.json')).text();
  document = JSON.parse(text);
  // The document lets a result have more fields, for later versions. This version must have no field that it leaves out.
  const closed = JSON.parse(text, (_, value) =>
    value?.type === 'object' && value.properties ? { ...value, additionalProperties: false } : value,
  );
  ajv.addSchema(closed, 'api');
});
afterAll(() => world[Symbol.asyncDispose]());

function expectFit({ $ref }, value) {
  ajv.validate(`api${$ref}`, value);
  expect({ $ref, value, errors: ajv.errors }).toEqual({ $ref, value, errors: null });
}
const named = (name) => ({ $ref: `#/components/schemas/${name}` });

/** Makes a request, holds both it and its answer to the document, and gives the result. */
async function checked(kind, fields = {}) {
  const { requestBody, responses } = document.paths[`/api/${kind}`].post;
  const { status, ...body } = await api.call(kind, fields);
  expect([status, body.error]).toEqual([200, undefined]);
  expectFit(requestBody.content['application/json'].schema, fields);
  expectFit(responses[200].content['application/json'].schema, body);
  return body.result;
}

test('every object is a named component, and every component is used', () => {
  const { schemas } = document.components;
  const inline = [];
  const used = new Set();
  const visit = (value, path) => {
    if (typeof value !== 'object' || value === null) return;
    if (value.$ref) used.add(value.$ref.split('/').at(-1));
    if (value.type === 'object' && value.properties && !/^\/components\/schemas\/\w+$/.test(path)) inline.push(path);
    for (const [key, child] of Object.entries(value)) visit(child, `${path}/${key}`);
  };
  visit(document, '');
  expect(inline).toEqual([]);
  // OpenAPI 3.1 cannot refer to the schema of a stream's events.
  expect(Object.keys(schemas).filter((name) => !used.has(name) || !/^[A-Z][A-Za-z\d]+$/.test(name))).toEqual(['Event']);
  expect(schemas.ActionCommand.discriminator.mapping['thread-create']).toBe(named('ThreadCreateCommand').$ref);
  expect(schemas.ManagedThreadsResponse.properties.result).toEqual(named('ManagedThreadPage'));
  expect(Object.keys(schemas.PlanCommand.discriminator.mapping)).toEqual(Object.keys(PLAN_COMMANDS));
  expect(Object.keys(schemas.CollaborationCommand.discriminator.mapping)).toEqual(Object.keys(COLLABORATION_COMMANDS));
});

test('a run takes every field of thread-create but its own and `tools`', () => {
  const { RunRequest, ThreadCreateCommand } = document.components.schemas;
  const missing = Object.keys(ThreadCreateCommand.properties).filter((field) => !(field in RunRequest.properties));
  expect(missing.sort()).toEqual(['ifExists', 'isEvictable', 'isMetered', 'kind', 'name', 'tools']);
});

test("a run, its events, a thread's reads and an error fit", async () => {
  const request = { provider: 'fake', thread: 'main', prompt: 'Ask', id: randomUUID() };
  const stream = api.post('run', { ...request, stream: true });
  const turn = await world.fake.turn('Ask');
  turn.delta('Text');
  turn.ask();
  const events = await Array.fromAsync(eventsOf(await stream));
  for (const { event, data } of events)
    expectFit(named({ accepted: 'ActionReceipt', outcome: 'TurnOutcome' }[event] ?? 'Event'), data);
  await checked('approval', { approvalId: events.at(-1).data.approvalId });
  for (const kind of ['managed-thread', 'live-items', 'actions', 'approvals', 'events', 'thread-detail', 'thread-plan'])
    await checked(kind, { threadId: 'main' });
  turn.complete();
  await checked('action-wait', { actionId: request.id, until: 'settled' });
  expect((await checked('run', request)).status).toBe('completed');
  for (const kind of ['status', 'managed-threads', 'uncertain-actions', 'worktrees', 'active-sessions'])
    await checked(kind);
  await checked('capabilities', { provider: 'fake' });
  await checked('action', { action: { id: randomUUID(), command: { kind: 'thread-close', threadId: 'main' } } });
  expectFit(named('ErrorResponse'), await (await api.post('run', {})).json());
});

test('every kind of plan result fits', async () => {
  const kinds = new Set();
  const plan = async (kind, fields = {}) => {
    const id = 'id' in PLAN_COMMANDS[kind].fields ? { id: randomUUID() } : {};
    const result = await checked('plan', {
      command: { kind, target: { directory: world.files.directory }, ...id, ...fields },
    });
    kinds.add(result.kind);
    return result;
  };
  await plan('register');
  await plan('approve', { subject: 'plan' });
  await plan('finalize');
  const expected = (await plan('approve', { subject: 'sequence' })).status.revision;
  const { authorization } = (await plan('authorize', { expected, mode: 'auto', milestoneIds: IDS })).status;
  await plan('check-execution', { authorizationId: authorization.id, milestoneId: IDS[0], expected });
  await plan('complete', { expected, milestoneId: IDS[0], ...CHECKS });
  for (const kind of ['milestones', 'review', 'revoke', 'revision-begin', 'status']) await plan(kind);
  await checked('plans');
  expect([...kinds].sort()).toEqual(Object.keys(document.components.schemas.PlanResult.discriminator.mapping).sort());
});

test('a task command gets the result that its description names', async () => {
  const { schemas } = document.components;
  const task = world.task;
  const taskId = task.id;
  const send = async (kind, fields = {}) => {
    const declared = COLLABORATION_COMMANDS[kind].fields;
    const command = {
      kind,
      ...('id' in declared && { id: randomUUID() }),
      ...('taskId' in declared && { taskId }),
      ...fields,
    };
    const result = await checked('collaboration', { command });
    const { description } = schemas[schemas.CollaborationCommand.discriminator.mapping[kind].split('/').at(-1)];
    expectFit(named(description.match(/The result is `(\w+)`/)[1]), result);
    return result.operation?.result ?? result;
  };
  const [{ agentId }] = (await task.read('members-list', {})).data;
  const { policy } = await task.read('task-read', {});
  const own = await send('task-create', { workspaceRoot: world.workspaceRoot, title: 'Own', policy });
  expect(own.owner).toBe('operator-7');

  api = mountedGateway(world, { authenticate: () => 'local' });
  const streamId = (await send('stream-create', { name: 'side' })).id;
  await send('subscription-set', { streamId, agentId, isSubscribed: true });
  const grantId = (await send('grant-create', { skill: { name: 'a', mode: 'b' }, effects: ['read'], scopes: [] })).id;
  const message = { streamId, summary: 'Parser', body: 'Audit the parser' };
  await send('message-publish', { ...message, messageKind: 'information' });
  const id = randomUUID();
  const requestId = (
    await send('message-publish', { ...message, id, messageKind: 'request', request: { targetAgentId: agentId } })
  ).request.id;
  await (await world.turnOf({ requestId })).answer(completed('The parser is sound'));
  await world.event(undefined, (event) => event.requestId === requestId && event.state === 'completed');

  await send('report-read', { reportId: (await send('request-read', { requestId })).lastReportId });
  const rest = [
    ...['task-read', 'tasks-list', 'task-status', 'members-list', 'streams-list', 'grants-list', 'messages-list'].map(
      (kind) => [kind],
    ),
    ['requests-list'],
    ['member-read', { agentId }],
    ['subscriptions-list', { streamId }],
    ['grant-read', { grantId }],
    ['message-read', { messageId: requestId }],
    ['messages-search', { text: 'parser' }],
    ['notifications-list', { agentId }],
    ['operation-read', { operationId: id }],
    ['grant-revoke', { grantId }],
    ['member-pause', { agentId }],
    ['stream-archive', { streamId }],
    ...['fanout-recover', 'task-pause', 'task-resume', 'task-stop'].map((kind) => [kind]),
  ];
  for (const [kind, fields] of rest) await send(kind, fields);
});
