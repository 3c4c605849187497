import { describe, expect, test } from 'bun:test';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HqError, LIMITS } from 'jg-agent-hq';
import { fakeProvider, fakeWorld } from '../../support/fake-provider.ts';
import { rejection } from '../../support/world.ts';

const never = () => new Promise(() => {});
const confirmed = { operatorConfirmation: 'A test' };

describe('an input that the provider does not confirm', () => {
  test('becomes uncertain, holds the thread, and is resolved by a late answer', async () => {
    const late = Promise.withResolvers();
    await using world = await fakeWorld({ providerTimeoutMs: 50, session: { acknowledge: () => late.promise } });
    const { threadId } = await world.create({ name: 'slow' });
    const input = await world.settled(world.send('queue', threadId, 'Hello'));
    expect(input).toMatchObject({ delivery: 'uncertain', completion: null, queuedInput: { text: 'Hello' } });
    expect((await rejection(world.send('queue', threadId, 'More'))).message).toContain('recover slow');

    late.resolve();
    await world.event(threadId, ({ receipt }) => receipt?.id === input.id && receipt.delivery === 'acknowledged');
    expect((await world.thread(threadId)).state).toBe('running');
    (await world.fake.turn('Hello')).complete();
    expect(await world.settled(input)).toMatchObject({ completion: 'completed', failure: null, queuedInput: null });
    expect(world.fake.turns).toHaveLength(1);
  });

  test('is resolved by its completion alone', async () => {
    await using world = await fakeWorld({ providerTimeoutMs: 50, session: { acknowledge: never } });
    const { threadId } = await world.create();
    const input = await world.settled(world.send('message', threadId, 'Hello'));
    (await world.fake.turn('Hello')).complete();
    await world.event(threadId, ({ type }) => type === 'turn-completed');
    expect(await world.receipt(input.id)).toMatchObject({ delivery: 'acknowledged', result: { text: 'Re: Hello' } });
    expect((await world.thread(threadId)).state).toBe('idle');
  });

  test('stays uncertain through a recovery, which ends the old session and ignores it', async () => {
    await using world = await fakeWorld({ providerTimeoutMs: 50, session: { acknowledge: never } });
    const { threadId, nativeId } = await world.create();
    const input = await world.settled(world.send('message', threadId, 'Hello'));
    expect(await world.perform({ kind: 'thread-recover', threadId, ...confirmed })).toMatchObject({
      delivery: 'acknowledged',
      nativeId,
    });
    expect(world.fake.sessions.map(({ isClosed }) => isClosed)).toEqual([true, false]);
    (await world.fake.turn('Hello')).start();
    await world.perform({ kind: 'thread-rename', threadId, name: 'afterwards' });
    expect((await world.thread(threadId)).state).toBe('idle');
    expect((await world.receipt(input.id)).delivery).toBe('uncertain');
  });

  test.each([
    [
      'a proven refusal fails',
      new HqError('JG_AGENT_HQ_PROVIDER_FAILED', 'No.', { nativeRejection: true }),
      'failed',
      'idle',
    ],
    ['any other error is uncertain', new Error('secret-detail'), 'uncertain', 'uncertain'],
  ])('%s', async (_name, error, delivery, state) => {
    await using world = await fakeWorld({ session: { acknowledge: () => Promise.reject(error) } });
    const { threadId } = await world.create();
    const receipt = await world.settled(world.send('queue', threadId, 'Hello'));
    expect(receipt).toMatchObject({
      delivery,
      failure: { code: 'JG_AGENT_HQ_PROVIDER_FAILED' },
      queuedInput: { text: 'Hello' },
    });
    expect(JSON.stringify(receipt)).not.toContain('secret-detail');
    expect((await world.thread(threadId)).state).toBe(state);
  });
});

describe('interrupts', () => {
  test('six sent before a slow provider reports its turn all settle, and the turn stops', async () => {
    const late = Promise.withResolvers();
    await using world = await fakeWorld({ session: { acknowledge: () => late.promise } });
    const { threadId } = await world.create();
    const input = await world.send('message', threadId, 'Hello');
    const interrupts = await Promise.all(Array.from({ length: 6 }, () => world.act({ kind: 'interrupt', threadId })));
    late.resolve();
    expect((await Promise.all(interrupts.map(world.settled))).map(({ delivery }) => delivery)).toEqual(
      Array(6).fill('acknowledged'),
    );
    expect((await world.settled(input)).completion).toBe('interrupted');
  });

  test('pause what was queued before them, and not what comes after', async () => {
    await using world = await fakeWorld({ session: { interrupt: async () => {} } });
    const { threadId } = await world.create();
    await world.send('queue', threadId, 'Running');
    const before = await world.send('queue', threadId, 'Before');
    expect((await rejection(world.act({ kind: 'interrupt', threadId, turnId: 'another' }))).kind).toBe(
      'state-conflict',
    );
    await world.perform({ kind: 'interrupt', threadId });
    await world.send('queue', threadId, 'After');
    (await world.fake.turn('Running')).complete('interrupted');
    await world.fake.turn('After');
    expect((await world.receipt(before.id)).isPaused).toBe(true);
  });

  test('end the session of a turn that will not stop', async () => {
    await using world = await fakeWorld({ providerTimeoutMs: 50, session: { interrupt: async () => {} } });
    const { threadId } = await world.create();
    const input = await world.send('message', threadId, 'Stubborn');
    await world.act({ kind: 'interrupt', threadId });
    expect(await world.settled(input)).toMatchObject({
      completion: 'unknown',
      failure: { message: expect.stringContaining('did not stop') },
    });
    expect([(await world.thread(threadId)).state, world.fake.sessions[0].isClosed]).toEqual(['closed', true]);
  });
});

describe('threads', () => {
  test('names are made unique at once, within 32 characters, or reused', async () => {
    await using world = await fakeWorld();
    const name = 'a'.repeat(32);
    await Promise.all([1, 2, 3].map(() => world.create({ name })));
    expect((await world.hq.threads.list()).map((thread) => thread.name).sort()).toEqual([
      `${name.slice(2)}-2`,
      `${name.slice(2)}-3`,
      name,
    ]);
    const reused = await Promise.all([1, 2, 3].map(() => world.create({ name: 'Shared', ifExists: 'reuse' })));
    expect(new Set(reused.map(({ threadId }) => threadId)).size).toBe(1);
    expect(world.fake.sessions).toHaveLength(4);

    const suggest = async (topic) => (await world.read('suggest-thread-name', { topic })).name;
    expect(await Promise.all(['  Café: Build usage! ', '日本語', 'SHARED'].map(suggest))).toEqual([
      'cafe-build-usage',
      'session',
      'shared-2',
    ]);
  });

  test('a rename reserves its name until the provider confirms it', async () => {
    const confirmation = Promise.withResolvers();
    await using world = await fakeWorld({ session: { rename: () => confirmation.promise } });
    const [first, second] = [await world.create({ name: 'first' }), await world.create({ name: 'second' })];
    const rename = await world.act({ kind: 'thread-rename', threadId: first.threadId, name: 'wanted' });
    for (const name of ['wanted', 'first']) {
      expect(
        (await rejection(world.act({ kind: 'thread-rename', threadId: second.threadId, name }))).message,
      ).toContain('is taken');
    }
    confirmation.resolve();
    await world.settled(rename);
    expect((await world.read('managed-thread-name', { name: 'WANTED' })).id).toBe(first.threadId);
  });

  test('at the cap, the longest idle evictable thread makes room, and with none that could the new one is refused', async () => {
    await using world = await fakeWorld();
    await Promise.all(Array.from({ length: LIMITS.openThreads - 2 }, () => world.create()));
    const [older, newer] = [
      await world.hq.threads.create({ provider: 'fake' }),
      await world.hq.threads.create({ provider: 'fake' }),
    ];
    for (const thread of [older, newer]) {
      const turn = thread.send(thread.id);
      (await world.fake.turn(thread.id)).complete();
      await turn.result;
    }
    const newcomer = await world.create();
    await world.reached(older.id, 'closed');
    expect((await newer.read()).state).toBe('idle');
    await world.create();
    expect((await rejection(world.create())).message).toContain('32 threads are open');

    await world.perform({ kind: 'thread-close', threadId: newcomer.threadId });
    expect((await older.send('Back').accepted).delivery).toBe('submitted');
  });

  test('a creation that fails takes its queued input with it, still readable, and frees its name', async () => {
    const opening = Promise.withResolvers();
    await using world = await fakeWorld({ provider: { openSession: () => opening.promise } });
    const create = await world.act({
      kind: 'thread-create',
      provider: 'fake',
      workspaceRoot: world.workspaceRoot,
      name: 'doomed',
    });
    const input = await world.send('queue', create.threadId, 'Early');
    opening.reject(new Error('No'));
    expect((await world.settled(create)).delivery).toBe('failed');
    expect(await world.receipt(input.id)).toMatchObject({ delivery: 'failed', queuedInput: { text: 'Early' } });
    expect((await world.read('suggest-thread-name', { topic: 'doomed' })).name).toBe('doomed');
  });

  test('a creation that never answers is uncertain', async () => {
    await using world = await fakeWorld({ providerTimeoutMs: 50, provider: { openSession: never } });
    const { delivery, threadId } = await world.create();
    expect([delivery, (await world.thread(threadId)).state]).toEqual(['uncertain', 'uncertain']);
  });

  test('a close that is not confirmed leaves the thread uncertain', async () => {
    await using world = await fakeWorld({ session: { close: () => Promise.reject(new Error('Stuck')) } });
    const { threadId } = await world.create();
    expect((await world.perform({ kind: 'thread-close', threadId })).delivery).toBe('uncertain');
    expect((await rejection(world.act({ kind: 'thread-resume', threadId, ...confirmed }))).code).toBe(
      'JG_AGENT_HQ_THREAD_UNCERTAIN',
    );
  });
});

describe('providers', () => {
  test('a malformed report ends that session, and no other', async () => {
    await using world = await fakeWorld();
    const [broken, sound] = [await world.create(), await world.create()];
    const input = await world.send('message', broken.threadId, 'Hello');
    (await world.fake.turn('Hello')).complete('sort-of-done');
    expect((await world.settled(input)).completion).toBe('unknown');
    expect((await world.thread(sound.threadId)).state).toBe('idle');
  });

  test("a session cannot complete another thread's input", async () => {
    await using world = await fakeWorld();
    const [victim, other] = [await world.create(), await world.create()];
    const input = await world.send('message', victim.threadId, 'Hello');
    world.fake.sessions[1].events.turnCompleted({
      turnId: 'stray',
      requestId: input.id,
      state: 'completed',
      text: 'Wrong',
    });
    await world.event(other.threadId, ({ type }) => type === 'turn-completed');
    expect((await world.receipt(input.id)).completion).toBeNull();
  });

  test('what a provider cannot do or carry is refused before anything is recorded', async () => {
    const unsupported = {
      state: 'unsupported',
      reason: { code: 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', message: 'It has no names.' },
    };
    const validateInput = ({ text }) => {
      if (text.length > 5) throw new HqError('JG_AGENT_HQ_REQUEST_INVALID', 'Too long for it.');
    };
    await using world = await fakeWorld({
      provider: { validateInput, capabilities: async () => ({ operations: { 'thread-rename': 'It has no names.' } }) },
    });
    const { threadId } = await world.create();
    expect((await world.read('capabilities', { provider: 'fake' })).operations['thread-rename']).toEqual(unsupported);
    expect((await rejection(world.act({ kind: 'thread-rename', threadId, name: 'x' }))).code).toBe(
      'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE',
    );
    for (const [text, message] of [
      ['Too many words', 'Too long for it'],
      ['\ud83d', 'lone surrogate'],
      [' \n', 'empty'],
      ['x'.repeat(1_000_001), '1000000'],
    ]) {
      expect((await rejection(world.send('queue', threadId, text))).message).toContain(message);
    }
    expect((await world.read('actions', { threadId })).data).toHaveLength(1);
  });

  test('a turn with no final message completes with no result', async () => {
    await using world = await fakeWorld();
    const input = await world.send('message', (await world.create()).threadId, 'Hello');
    (await world.fake.turn('Hello')).complete('completed', null);
    expect((await world.settled(input)).result).toMatchObject({
      state: 'completed',
      isComplete: false,
      failure: 'missing-result',
    });
  });

  test('a result past the limit fails the turn, and no part of it is kept', async () => {
    await using world = await fakeWorld();
    const input = await world.send('message', (await world.create()).threadId, 'Hello');
    (await world.fake.turn('Hello')).complete('completed', '\u0001'.repeat(12_000_000));
    expect(await world.settled(input)).toMatchObject({
      completion: 'failed',
      result: { text: null, failure: 'result-too-large' },
    });
  });
});

test('a reply is sent once, and becomes uncertain when it is never confirmed', async () => {
  const replies = [];
  await using world = await fakeWorld({ session: { reply: (id) => replies.push(id) && never() } });
  const { threadId } = await world.create();
  await world.send('message', threadId, 'Hello');
  const turn = await world.fake.turn('Hello');
  const promptId = turn.ask();
  const { approvalId } = await world.event(threadId, ({ type }) => type === 'approval-requested');
  const reply = (decision) =>
    world.act({ kind: 'reply', threadId, approvalId, response: { kind: 'decision', decision } });
  expect((await rejection(reply('acceptForSession'))).message).toContain('does not offer');

  const attempts = await Promise.allSettled([reply('decline'), reply('accept')]);
  expect(attempts.map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
  turn.session.events.lost({ error: new Error('Gone'), isStopped: true });
  expect((await world.settled(attempts[0].value)).delivery).toBe('uncertain');
  expect((await world.read('approval', { approvalId })).state).toBe('expired');
  expect(replies).toEqual([promptId]);
});

test('pages follow their cursor, and a cursor fits only its own query', async () => {
  await using world = await fakeWorld();
  const [{ threadId, id }, other] = [await world.create(), await world.create()];
  const ids = [id];
  for (let count = 0; count < 4; count++) ids.unshift((await world.act({ kind: 'queue-resume', threadId })).id);
  const first = await world.read('actions', { threadId, limit: 3 });
  const second = await world.read('actions', { threadId, limit: 3, cursor: first.nextCursor });
  expect([[...first.data, ...second.data].map((receipt) => receipt.id), second.nextCursor]).toEqual([ids, null]);
  for (const [kind, fields] of [
    ['actions', { threadId: other.threadId }],
    ['approvals', { threadId }],
    ['managed-threads', {}],
  ]) {
    expect((await rejection(world.read(kind, { ...fields, cursor: first.nextCursor }))).code).toBe(
      'JG_AGENT_HQ_CURSOR_INVALID',
    );
  }
});

test('neither a delivered input nor what an agent asked stays in the state root', async () => {
  await using world = await fakeWorld();
  const { threadId } = await world.create();
  const input = await world.send('queue', threadId, 'a-private-prompt');
  const turn = await world.fake.turn('a-private-prompt');
  turn.ask();
  turn.complete('completed', 'a-kept-result');
  await world.settled(input);
  await world.runtime.close();
  const stored = readdirSync(world.stateRoot)
    .map((name) => readFileSync(join(world.stateRoot, name), 'latin1'))
    .join();
  expect(['a-private-prompt', 'Run it', 'a-kept-result'].map((text) => stored.includes(text))).toEqual([
    false,
    false,
    true,
  ]);
});

describe('a change that must not overlap a turn', () => {
  const capable = (provider) => ({
    capabilities: async () => ({ operations: { 'thread-revert': true, 'thread-fork': true, 'plugins-reload': true } }),
    ...provider,
  });

  test('holds queued input until it is confirmed, even late', async () => {
    const late = Promise.withResolvers();
    await using world = await fakeWorld({
      providerTimeoutMs: 200,
      provider: capable(),
      session: { control: () => late.promise },
    });
    const { threadId } = await world.create();
    const revert = await world.act({ kind: 'thread-revert', threadId, beforeTurnId: 'any' });
    const input = await world.send('queue', threadId, 'Afterwards');
    expect([input.delivery, (await rejection(world.send('message', threadId, 'Now'))).kind]).toEqual([
      'queued',
      'state-conflict',
    ]);
    expect((await world.settled(revert)).delivery).toBe('uncertain');

    late.resolve({ controlState: 'applied' });
    await world.event(threadId, ({ type }) => type === 'thread-reverted');
    expect(await world.thread(threadId)).toMatchObject({ state: 'idle', pausedCount: 1 });
    expect(world.fake.turns).toEqual([]);
  });

  test('can be applied and fail in part', async () => {
    const error = new HqError('JG_AGENT_HQ_PROVIDER_FAILED', 'One plugin is broken.');
    await using world = await fakeWorld({
      provider: capable(),
      session: { control: async () => ({ controlState: 'applied', error }) },
    });
    const receipt = await world.perform({ kind: 'plugins-reload', threadId: (await world.create()).threadId });
    expect(receipt).toMatchObject({ delivery: 'acknowledged', controlState: 'applied', completion: 'failed' });
  });

  test.each([false, true])(
    'an unconfirmed fork is made again only by a recovery, and not if its source has moved on (%p)',
    async (hasMovedOn) => {
      const forks = [];
      const { openSession } = await fakeProvider().factory.create();
      const open = (request, events) =>
        request.forkOf && forks.push(request.forkOf) === 1 ? never() : openSession(request, events);
      await using world = await fakeWorld({ providerTimeoutMs: 100, provider: capable({ openSession: open }) });
      const source = await world.create();
      const fork = await world.act({ kind: 'thread-fork', threadId: source.threadId });
      const input = hasMovedOn && (await world.send('queue', source.threadId, 'Next'));
      expect((await world.settled(fork)).delivery).toBe('uncertain');
      if (input) {
        expect(input.delivery).toBe('queued');
        await world.read('action-wait', { actionId: input.id, until: 'delivered' });
      }

      await world.runtime.close();
      await world.start();
      const { threadId } = fork;
      expect((await rejection(world.act({ kind: 'thread-resume', threadId, ...confirmed }))).code).toBe(
        'JG_AGENT_HQ_THREAD_UNCERTAIN',
      );
      const recovery = await world.perform({ kind: 'thread-recover', threadId, ...confirmed }).catch((error) => error);
      expect([recovery.delivery ?? recovery.kind, forks.length]).toEqual(
        hasMovedOn ? ['state-conflict', 1] : ['acknowledged', 2],
      );
    },
  );
});
