import { Database } from 'bun:sqlite';
import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { completed, taskWorld } from '../../support/delegation.ts';
import { rejection } from '../../support/world.ts';

async function publish(task, body, fields = {}) {
  const note = { streamId: task.id, messageKind: 'information', summary: '-', body, ...fields };
  return (await task.change('message-publish', note)).message;
}

async function fannedOut(task) {
  for (;;) {
    const status = await task.status();
    if (status.pendingFanouts === 0 || status.fanoutFailure) return status;
  }
}

describe('search', () => {
  const TEXTS = [
    'He said "hello world" twice',
    'hello, world',
    'cats OR dogs',
    'cats and dogs NOT birds',
    'NEAR(a b) column:value foo* ^start',
    'foobar',
    '数据库连接失败',
    '库数 据',
    'ÉCOLE Straße',
    "it's a-b_c 100%",
  ];
  let world;
  const search = async (text, task = world.task) =>
    Promise.all(
      (await task.read('messages-search', { text })).data.map(
        async ({ id }) => (await task.read('message-read', { messageId: id })).body,
      ),
    );
  beforeAll(async () => {
    world = await taskWorld();
    for (const text of TEXTS) await publish(world.task, text);
  });
  afterAll(() => world[Symbol.asyncDispose]());

  test.each([
    ['"hello world"', [0]],
    ['HELLO   world', [0]],
    ['hello,', [1]],
    ['hello ,', []],
    ['"', [0]],
    ['cats OR dogs', [2]],
    ['cats OR birds', []],
    ['NOT', [3]],
    ['NEAR(a b)', [4]],
    ['column:value', [4]],
    ['body:hello', []],
    ['foo*', [4]],
    ['^start', [4]],
    ['数据', [6]],
    ['连接', [6]],
    ['据库连', [6]],
    ['库', [7, 6]],
    ['据数', []],
    ['e\u0301cole STRASSE', [8]],
    ["it's a-b_c 100%", [9]],
    ['\0', []],
  ])('for %j is literal', async (text, indexes) => {
    expect(await search(text)).toEqual(indexes.map((index) => TEXTS[index]));
  });

  test('finds any run of whole words that a message holds, and only where it is', async () => {
    const word = fc.constantFrom('a', 'B', 'OR', '"', '*', '(', ':', '-', '数', '据', 'か', 'é', '🙂');
    const { task } = await world.newTask(['solo']);
    const property = fc.asyncProperty(
      fc.array(word, { minLength: 1, maxLength: 8 }),
      fc.array(word, { minLength: 1, maxLength: 2 }),
      fc.nat(),
      async (words, other, from) => {
        const spell = (list) => list.map((each) => (/[a-zé]/i.test(each) ? ` ${each} ` : each)).join('');
        const { id: streamId } = await task.change('stream-create', { name: randomUUID() });
        await publish(task, spell(words), { streamId, summary: 'z' });
        for (const wanted of [words.slice(from % words.length), other]) {
          const { data } = await task.read('messages-search', { text: spell(wanted), streamId });
          expect(data.length).toBe(Number(` ${words.join(' ')} `.includes(` ${wanted.join(' ')} `)));
        }
      },
    );
    await fc.assert(property, { seed: 5, numRuns: 120 });
  });

  test('finds text deep in a report, with an excerpt, in order among messages', async () => {
    const { task } = await world.newTask(['solo']);
    await publish(task, 'A needle 針穴');
    const request = await task.request('solo', 'Work');
    await (await world.turnOf(request)).answer(completed(`${'干草 '.repeat(50_000)}the NEEDLE 針穴 is here`));
    const { report } = await request.wait();
    const { data } = await task.read('messages-search', { text: 'needle 針穴' });
    expect(data.map(({ reportMatch }) => reportMatch)).toEqual([
      { reportId: report.id, sha256: report.sha256, excerpt: expect.stringContaining('the NEEDLE 針穴 is here') },
      undefined,
    ]);
  });
});

test('a page keeps its place while messages arrive, and its cursor fits only its actor and filters', async () => {
  await using world = await taskWorld();
  const { task } = world;
  const sent = [];
  for (let count = 0; count < 3; count++) sent.unshift((await publish(task, 'Body')).id);
  const first = await task.read('messages-list', { limit: 2 });
  await publish(task, 'Later');
  const { nextCursor: cursor } = first;
  const second = await task.read('messages-list', { cursor });
  expect([[...first.data, ...second.data].map(({ id }) => id), second.nextCursor]).toEqual([sent, null]);
  expect(first.data[0]).not.toHaveProperty('body');
  expect((await rejection(task.read('messages-list', { cursor, streamId: task.id }))).code).toBe(
    'JG_AGENT_HQ_CURSOR_INVALID',
  );
  expect((await world.tool(world.lead, 'hq_messages_list', { cursor })).error.code).toBe('JG_AGENT_HQ_CURSOR_INVALID');
});

test('input past a limit is refused whole, and the largest pages fit 64 KiB', async () => {
  await using world = await taskWorld();
  const { task } = world;
  const reference = { kind: 'repository', workspaceRoot: world.workspaceRoot, path: 'a'.repeat(1000) };
  for (const [body, fields, cause] of [
    ['é'.repeat(4097), {}, '8192 bytes'],
    ['', { summary: '検'.repeat(342) }, '1024 bytes'],
    ['\ud800', {}, 'lone surrogate'],
    ['', { references: Array(17).fill(reference) }, 'references'],
    ['\u0001'.repeat(8192), { references: Array(16).fill(reference) }, 'the limit is 57344'],
    ['', { messageKind: 'reply' }, 'replyToMessageId'],
    ['', { messageKind: 'request', request: { targetAgentId: world.lead, claimable: true } }, 'either'],
  ])
    expect((await rejection(publish(task, body, fields))).message).toContain(cause);
  expect((await task.read('messages-list', {})).data).toEqual([]);

  for (let count = 0; count < 20; count++)
    await publish(task, '\u0001'.repeat(8192), { summary: '\u0001'.repeat(1024) });
  const page = await task.read('messages-list', { limit: 128 });
  const message = await task.read('message-read', { messageId: page.data[0].id });
  for (const result of [page, message])
    expect(Buffer.byteLength(JSON.stringify({ kind: 'collaboration', result }))).toBeLessThanOrEqual(65_536);
  const rest = await task.read('messages-list', { cursor: page.nextCursor });
  expect(rest.data[0].sequence).toBe(page.data.at(-1).sequence - 1);
});

test('an archived stream takes only replies to unfinished requests', async () => {
  await using world = await taskWorld({ policy: { automaticDispatch: false } });
  const { task } = world;
  const { id: streamId } = await task.change('stream-create', { name: 'Side' });
  expect((await rejection(task.change('stream-create', { name: 'side' }))).kind).toBe('state-conflict');
  const request = await task.request('lead', 'Work', { streamId });
  await task.change('stream-archive', { streamId });
  const reply = () => publish(task, '', { streamId, messageKind: 'reply', replyToMessageId: request.id });
  expect((await rejection(publish(task, '', { streamId }))).kind).toBe('state-conflict');
  expect((await reply()).replyToMessageId).toBe(request.id);
  await task.change('request-resolve', { requestId: request.id, outcome: 'completed', summary: 'By hand' });
  expect(await request.wait()).toMatchObject({ status: 'completed', report: null, notice: 'By hand' });
  expect((await rejection(reply())).kind).toBe('state-conflict');
});

test('a broadcast reaches the subscribers of its moment, starts nobody, and is acknowledged apart', async () => {
  await using world = await taskWorld({ roles: ['lead', 'peer', 'late'] });
  const { task } = world;
  const subscribe = (agentId) => world.tool(agentId, 'hq_subscription_set', { streamId: task.id, isSubscribed: true });
  const inbox = async (agentId) => (await world.tool(agentId, 'hq_inbox_list')).data;
  await subscribe(world.lead);
  await subscribe(world.peer);
  const { message } = await world.tool(world.lead, 'hq_message_publish', { summary: 'News', body: '' });
  await subscribe(world.late);
  await fannedOut(task);
  expect(await Promise.all([world.lead, world.peer, world.late].map(inbox))).toMatchObject([
    [],
    [{ message, deliveredAt: null }],
    [],
  ]);
  const advance = {
    kind: 'subscription-advance',
    id: randomUUID(),
    taskId: task.id,
    streamId: task.id,
    readSequence: message.sequence,
  };
  expect((await world.as(world.peer, advance)).readSequence).toBe(message.sequence);
  expect(await inbox(world.peer)).toHaveLength(1);
  await world.tool(world.peer, 'hq_message_acknowledge', { messageId: message.id });
  expect([await inbox(world.peer), world.fake.turns]).toEqual([[], []]);
  expect((await world.tool(world.peer, 'hq_streams_list', { subscriberAgentId: world.late })).data).toMatchObject([
    { name: 'main' },
  ]);
});

test.each(['fanout-recover', 'a restart'])(
  'a fan-out that fails in its second batch is finished by %s',
  async (remedy) => {
    await using world = await taskWorld();
    const { task } = world;
    for (let count = 0; count < 40; count++) {
      const { threadId: agentId } = await world.create();
      await world.perform({ kind: 'thread-close', threadId: agentId });
      await task.change('member-add', { agentId, role: 'reader' });
      await task.change('subscription-set', { streamId: task.id, agentId, isSubscribed: true });
    }
    using db = new Database(join(world.stateRoot, 'hq.sqlite'));
    db.run('PRAGMA busy_timeout = 5000');
    db.run(
      "CREATE TRIGGER fault AFTER INSERT ON hq_notification WHEN new.position = 35 BEGIN SELECT raise(ABORT, 'fault'); END",
    );
    await publish(task, 'News');
    expect(await fannedOut(task)).toMatchObject({
      fanoutFailure: 'JG_AGENT_HQ_STORE_FAILED',
      pendingFanouts: 1,
      pending: { unacknowledged: 32 },
    });
    db.run('DROP TRIGGER fault');
    if (remedy === 'fanout-recover') await task.change(remedy, {});
    else await world.runtime.close().then(() => world.start());
    expect(await fannedOut(task)).toMatchObject({ fanoutFailure: null, pending: { unacknowledged: 40 } });
  },
);

test('a task outside the allowed roots is out of sight, with its events, until they allow it again', async () => {
  await using world = await taskWorld();
  const elsewhere = join(world.root, 'elsewhere');
  mkdirSync(elsewhere);
  await world.runtime.close();
  await world.start({ allowedRoots: [elsewhere] });
  expect([await Array.fromAsync(world.hq.tasks.list()), (await world.read('events')).data]).toEqual([[], []]);
  expect((await rejection(world.task.status())).kind).toBe('access-denied');
  await world.runtime.close();
  await world.start();
  expect(await Array.fromAsync(world.hq.tasks.list())).toMatchObject([{ id: world.task.id }]);
});

test('a task that cannot be made leaves no thread open', async () => {
  await using world = await taskWorld({ roles: ['lead'] });
  const create = (options) => rejection(world.hq.tasks.create({ title: 'x', members: { a: 'fake' }, ...options }));
  expect((await create({ members: { a: 'fake', b: 'nobody' } })).message).toContain('no provider "nobody"');
  expect((await create({ policy: { concurrencyLimit: 0 } })).message).toContain('policy.concurrencyLimit');
  expect((await world.hq.threads.list()).map(({ state }) => state)).toEqual(['closed', 'closed', 'idle']);
});
