// `POST /api/run` and thread names, on a mounted gateway with the fake provider.
import { afterAll, beforeAll, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { HqError } from 'jg-agent-hq';
import { fakeWorld } from '../../support/fake-provider.ts';
import { eventsOf, mountedGateway } from './support.ts';

let world;
let api;
beforeAll(async () => {
  world = await fakeWorld();
  api = mountedGateway(world);
});
afterAll(() => world[Symbol.asyncDispose]());

/** Starts a run with a prompt of its own, and waits until the agent has it. */
async function begin(fields = {}, { on = api, init } = {}) {
  const request = { provider: 'fake', prompt: randomUUID(), ...fields };
  const answer = on.run(request, init);
  const refused = answer.then((early) =>
    early.error ? Promise.reject(new Error(early.error.message)) : new Promise(() => {}),
  );
  return { request, answer, turn: await Promise.race([world.fake.turn(request.prompt), refused]) };
}

async function complete(fields, options) {
  const { request, answer, turn } = await begin(fields, options);
  turn.complete();
  return { request, ...(await answer) };
}

const timesSent = ({ prompt }) => world.fake.turns.filter(({ text }) => text === prompt).length;

test('a name creates a thread, continues it in any letter case, and reopens it in the name of the operator', async () => {
  const actions = [];
  const request = (each, signal) => {
    if (each.kind === 'action') actions.push(each.action.command);
    return world.runtime.request(each, signal);
  };
  const on = mountedGateway(world, { hq: { request } });
  const first = await complete({ thread: 'Named' }, { on });
  const { threadId } = first.result;
  expect(first).toMatchObject({
    status: 200,
    kind: 'run',
    result: { status: 'completed', text: `Re: ${first.request.prompt}` },
  });
  await world.perform({ kind: 'thread-close', threadId });
  const link = join(world.root, 'link');
  symlinkSync(world.workspaceRoot, link);
  for (const fields of [
    { thread: ' NAMED\r\n', provider: undefined },
    { thread: threadId.toUpperCase(), workspaceRoot: `${link}/` },
  ])
    expect((await complete(fields, { on })).result).toMatchObject({ status: 'completed', threadId });
  expect(actions.find(({ kind }) => kind === 'thread-resume').operatorConfirmation).toStartWith('operator-7');
});

test("a run changes an existing thread's setup, and its repeat does not", async () => {
  const first = await complete({ thread: 'labelled', id: randomUUID(), metadata: { step: '1', kept: 'yes' } });
  await complete({ thread: 'labelled', metadata: { step: '2' }, env: { STEP: '2' } });
  expect((await api.run(first.request)).result).toEqual(first.result);
  expect(await world.thread(first.result.threadId)).toMatchObject({
    metadata: { step: '2', kept: 'yes' },
    envNames: ['STEP'],
  });
});

test('a run without a name gets a thread that closes, also when its input is refused', async () => {
  await world.reached((await complete()).result.threadId, 'closed');
  const { error } = await api.run({ provider: 'fake', prompt: 'Read it', files: ['missing.txt'] });
  const [newest] = await world.hq.threads.list();
  expect([error.message.includes('missing.txt'), newest.state, newest.lastTurnId]).toEqual([true, 'closed', null]);
});

test('requests with one ID run once, at the same time, later and after a restart', async () => {
  for (const thread of [undefined, 'repeated']) {
    const request = { provider: 'fake', prompt: randomUUID(), id: randomUUID(), thread };
    const answers = Promise.all([
      api.run(request),
      api.run(request),
      api.run({ ...request, id: request.id.toUpperCase() }),
    ]);
    (await world.fake.turn(request.prompt)).complete();
    const [first, ...others] = await answers;
    expect([first.result.actionId, ...others]).toEqual([request.id, first, first]);
    await world.runtime.close();
    await world.start();
    expect([await api.run(request), timesSent(request)]).toEqual([first, 1]);
    for (const other of [{ prompt: 'Other' }, { thread: 'other' }])
      expect((await api.run({ ...request, ...other })).status).toBe(409);
  }
});

test('a timeout and an approval are outcomes, and a repeat takes the turn up again', async () => {
  const { request, answer, turn } = await begin({ thread: 'waiting', timeoutMs: 0 });
  const { result } = await answer;
  expect(result.status).toBe('timeout');
  const repeat = { ...request, id: result.actionId, timeoutMs: undefined };
  turn.ask();
  const { status, approvalId } = (await api.run(repeat)).result;
  expect(status).toBe('needs-approval');
  const command = {
    kind: 'reply',
    threadId: 'waiting',
    approvalId,
    response: { kind: 'decision', decision: 'accept' },
  };
  expect((await api.call('action', { action: { id: randomUUID(), command } })).status).toBe(200);
  const last = api.run(repeat);
  turn.complete();
  expect([(await last).result.status, timesSent(request)]).toEqual(['completed', 1]);
});

test('a stop that the agent does not confirm leaves the turn in doubt, and the repeat sends nothing', async () => {
  const { request, answer, turn } = await begin({ id: randomUUID() });
  turn.session.interrupt = () => Promise.reject(new Error('No answer'));
  await world.runtime.close();
  const { result, error } = await answer;
  await world.start();
  expect(['uncertain', 'in-doubt']).toContain(result?.status ?? error.reason);
  expect([(await api.run(request)).result.status, timesSent(request)]).toEqual(['uncertain', 1]);
});

test.each([true, false])('a client that leaves ends its subscription, with stream %p', async (stream) => {
  const subscribed = Promise.withResolvers();
  const request = (each, signal) => {
    if (each.kind === 'subscribe') subscribed.resolve(once(signal, 'abort'));
    return world.runtime.request(each, signal);
  };
  const leaving = new AbortController();
  const prompt = randomUUID();
  const answer = mountedGateway(world, { hq: { request } }).post(
    'run',
    { provider: 'fake', prompt, stream },
    { signal: leaving.signal },
  );
  const turn = await world.fake.turn(prompt);
  if (stream) await (await answer).body.cancel();
  else leaving.abort();
  await subscribed.promise;
  turn.complete();
  expect((await world.settled({ id: turn.requestId })).completion).toBe('completed');
});

test('a stream has the receipt, the text as it is written, and the outcome', async () => {
  const prompt = randomUUID();
  const response = await api.post('run', { provider: 'fake', prompt }, { headers: { accept: 'Text/Event-Stream' } });
  const events = eventsOf(response);
  const { value: accepted } = await events.next();
  const turn = await world.fake.turn(prompt);
  turn.delta('図\n\n');
  const rest = [];
  for await (const each of events) {
    rest.push(each);
    if (each.data.type === 'item-delta') turn.complete();
  }
  expect(rest.filter(({ data }) => data.type === 'item-delta')).toMatchObject([
    { event: undefined, data: { text: '図\n\n' } },
  ]);
  expect([accepted.event, rest.at(-1)]).toMatchObject([
    'accepted',
    { event: 'outcome', data: { status: 'completed', actionId: accepted.data.id } },
  ]);
});

test('the field `stream` outranks the Accept header, whose weights count', async () => {
  const { request } = await complete({ id: randomUUID() });
  const cases = [
    ['*/*', undefined, 'application/json'],
    ['application/json, text/event-stream', undefined, 'application/json'],
    ['application/json;q=0.5, text/event-stream', undefined, 'text/event-stream'],
    ['text/event-stream;q=0', undefined, 'application/json'],
    ['text/event-stream', false, 'application/json'],
    ['application/json', true, 'text/event-stream'],
  ];
  for (const [accept, stream, type] of cases) {
    const response = await api.post('run', { ...request, stream }, { headers: { accept } });
    expect([accept, response.headers.get('content-type'), await response.text()]).toEqual([
      accept,
      type,
      expect.stringContaining('completed'),
    ]);
  }
});

test('an operator who has lost access meanwhile gets no outcome, and learns that the turn may have run', async () => {
  let operator = 'leaver';
  const { request, answer, turn } = await begin(
    { id: randomUUID() },
    { on: mountedGateway(world, { authenticate: () => operator }) },
  );
  operator = null;
  turn.complete();
  expect(await answer).toMatchObject({ status: 401, error: { reason: 'in-doubt', actionId: request.id } });
});

test('a run waits for a place among the open threads', async () => {
  let refusals = 0;
  const request = async (each, signal) => {
    if (each.kind === 'action' && refusals++ === 0)
      throw new HqError('JG_AGENT_HQ_BUSY', 'Full', { reason: 'no-place' });
    return world.runtime.request(each, signal);
  };
  expect((await complete({}, { on: mountedGateway(world, { hq: { request } }) })).result.status).toBe('completed');
});

test("a prompt's byte order mark is dropped, and a bad request is refused by name before anything is created", async () => {
  const answer = api.run({ provider: 'FAKE', thread: 'strict', prompt: '\ufeff図\r\n', checkpoints: false });
  (await world.fake.turn('図\r\n')).complete();
  await answer;
  const before = (await world.hq.threads.list()).length;
  const cases = [
    [{ prompt: undefined }, 400, 'Give a prompt'],
    [{ prompt: '\ufeff \n' }, 400, 'prompt: Text is empty'],
    [{ thread: '図' }, 400, 'thread: Expected'],
    [{ id: '7' }, 400, 'id: Expected a UUID'],
    [{ name: 'x' }, 400, '"name"'],
    [{ timeoutMs: -1 }, 400, 'timeoutMs'],
    [{ workspaceRoot: 'here' }, 400, 'absolute path'],
    [{ rules: { allow: ['nonsense'] } }, 400, 'rules.allow.0'],
    [{ outputSchema: {}, settings: { outputSchema: {} } }, 400, 'not both'],
    [{ workspaceRoot: world.root }, 403, world.root],
    [{ thread: randomUUID() }, 404, 'thread'],
    [{ thread: 'strict', provider: 'other' }, 409, 'which is on fake'],
    [{ thread: 'strict', worktree: true }, 409, 'worktree'],
    [{ thread: 'strict', settings: { sandbox: 'read-only' } }, 409, 'another sandbox'],
  ];
  for (const [fields, status, text] of cases)
    expect({ fields, ...(await api.run({ provider: 'fake', prompt: 'Hello', ...fields })) }).toMatchObject({
      fields,
      status,
      error: { message: expect.stringContaining(text) },
    });
  expect((await world.hq.threads.list()).length).toBe(before);
});

test("any `threadId` takes a thread's name, and a repeated rename still gets its receipt", async () => {
  const { threadId } = await world.create({ name: 'old' });
  expect((await api.call('managed-thread', { threadId: ' OLD ' })).result.id).toBe(threadId);
  const events = eventsOf(await api.send('/api/subscribe?threadId=old'));
  expect((await events.next()).value.data).toMatchObject({ type: 'subscribed', threadId });
  await events.return();

  const action = { id: randomUUID(), command: { kind: 'thread-rename', threadId: 'old', name: 'new' } };
  await world.settled((await api.call('action', { action })).result);
  expect((await api.call('action', { action })).result).toMatchObject({ id: action.id, threadId });
  expect((await api.call('action', { action: { ...action, id: randomUUID() } })).status).toBe(404);
  expect((await api.call('actions', { threadId: 'two words' })).error.message).toContain(
    "threadId: Expected a thread's ID, or a name",
  );
});
