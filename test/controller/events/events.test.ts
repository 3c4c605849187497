import { expect, test } from 'bun:test';
import { LIMITS, requestAgentHq } from 'jg-agent-hq';
import { fakeWorld } from '../../support/fake-provider.ts';
import { rejection } from '../../support/world.ts';

async function readUntil(stream, test) {
  const events = [];
  do events.push((await stream.next()).value);
  while (!test(events.at(-1)));
  return events;
}

async function runningTurn(world, text = 'Hello') {
  const { threadId } = await world.create();
  const input = await world.send('message', threadId, text);
  return { threadId, input, turn: await world.fake.turn(text) };
}

/** Resolves once all that the session reported before has been published. */
const flush = (world, threadId) => world.act({ kind: 'queue-resume', threadId });

test('a subscription replays, gives the items so far, and follows, with no gap and no repeat', async () => {
  await using world = await fakeWorld();
  const { threadId, input, turn } = await runningTurn(world);
  turn.delta('So ');
  turn.delta('far');
  for (let count = 0; count < 200; count++) await flush(world, threadId);

  const stream = world.hq.subscribe({ afterSequence: 2 });
  const replay = await readUntil(stream, ({ type }) => type === 'subscribed');
  expect(replay.at(-1)).toMatchObject({
    headSequence: replay.at(-2).sequence,
    items: [{ threadId, actionId: input.id, text: 'So far', state: 'streaming' }],
  });
  turn.delta(', so good');
  turn.complete();
  const live = await readUntil(stream, ({ state }) => state === 'idle');
  await stream.return();

  expect(live[0]).toMatchObject({
    type: 'item-delta',
    sequence: null,
    actionId: input.id,
    offset: 6,
    text: ', so good',
  });
  const sequences = [...replay, ...live].map(({ sequence }) => sequence).filter(Boolean);
  expect(sequences).toEqual(sequences.map((_each, index) => index + 3));
  expect(await world.read('events', { afterSequence: 2, limit: 100 })).toEqual({
    data: replay.slice(0, 100),
    hasMore: true,
  });
});

test('a cursor ahead of the journal is an error, for a page and for a subscription', async () => {
  await using world = await fakeWorld();
  for (const kind of ['events', 'subscribe']) {
    const error = await rejection(requestAgentHq(world.stateRoot, { kind, afterSequence: 99 }));
    expect([error.code, error.message]).toEqual(['JG_AGENT_HQ_CURSOR_INVALID', expect.stringContaining('ahead')]);
  }
});

test('a slow reader gets a gap with fresh items, and still every journal event', async () => {
  await using world = await fakeWorld();
  const { threadId, turn } = await runningTurn(world);
  await flush(world, threadId);
  const stream = world.hq.subscribe({ threadId });
  const [{ headSequence }] = await readUntil(stream, ({ type }) => type === 'subscribed');
  for (let round = 0; round < 20; round++) {
    for (let count = 0; count < 20; count++) turn.delta('x'.repeat(50_000));
    await flush(world, threadId);
  }

  const events = await readUntil(stream, ({ type }) => type === 'gap');
  await stream.return();
  expect(events.filter(({ type }) => type === 'item-delta').length).toBeLessThan(400);
  expect(events.at(-1).items).toMatchObject([{ isTruncated: true }]);
  expect(events.map(({ sequence }) => sequence).filter(Boolean)).toEqual(
    Array.from({ length: 20 }, (_each, index) => headSequence + index + 1),
  );
});

test('the live window is bounded, says when it has dropped something, and never splits a character', async () => {
  await using world = await fakeWorld();
  const { threadId, turn } = await runningTurn(world);
  const put = (id, text) => turn.session.events.item({ id, turnId: turn.turnId, kind: 'tool', text });
  const read = async (fields) => (await flush(world, threadId)) && world.read('live-items', { threadId, ...fields });

  put('cut', `${'x'.repeat(LIMITS.itemTextCharacters - 1)}🙂`);
  const first = await read();
  expect([first.data[0].text.length, first.data[0].isTruncated, first.hasGap]).toEqual([
    LIMITS.itemTextCharacters - 1,
    true,
    false,
  ]);
  expect(await read({ afterRevision: first.revision })).toMatchObject({ unchanged: true, data: [] });

  for (let count = 0; count < 200; count++) put(`small-${count}`, 'x');
  const crowded = await read({ afterRevision: first.revision });
  expect([crowded.data.length, crowded.data.at(-1).id, crowded.hasGap]).toEqual([
    LIMITS.liveItemsPerThread,
    'small-199',
    true,
  ]);
  for (let count = 0; count < 100; count++) put(`large-${count}`, '\u0001'.repeat(60_000));
  expect(JSON.stringify((await read()).data).length).toBeWithin(LIMITS.liveBytes / 2, LIMITS.liveBytes);
});

test('action-wait returns at the stage asked for, or as things stand when its time is up', async () => {
  const late = Promise.withResolvers();
  await using world = await fakeWorld({ session: { acknowledge: () => late.promise } });
  const { input } = await runningTurn(world);
  const wait = (fields) => world.read('action-wait', { actionId: input.id, ...fields });
  expect((await wait()).delivery).toBe('submitted');
  expect((await wait({ until: 'delivered', timeoutMs: 0 })).delivery).toBe('submitted');
  const delivered = wait({ until: 'delivered' });
  late.resolve();
  expect(await delivered).toMatchObject({ delivery: 'acknowledged', completion: null });
  expect((await rejection(wait({ actionId: crypto.randomUUID() }))).kind).toBe('not-found');
});

test('subscriptions at their limit lock out neither an interrupt nor, once one leaves, another', async () => {
  await using world = await fakeWorld();
  const { threadId, input } = await runningTurn(world);
  const ask = (request) => requestAgentHq(world.stateRoot, request);
  const streams = [];
  while (streams.length < LIMITS.watchers)
    streams.push((await ask({ kind: 'subscribe', actionId: crypto.randomUUID() })).result);
  expect((await rejection(ask({ kind: 'action-wait', actionId: input.id }))).code).toBe('JG_AGENT_HQ_BUSY');
  await ask({ kind: 'action', action: { id: crypto.randomUUID(), command: { kind: 'interrupt', threadId } } });
  await Promise.all(streams.map((stream) => stream.return()));
  expect(
    (await world.hq.request({ kind: 'action-wait', actionId: input.id, until: 'settled' })).result.completion,
  ).toBe('interrupted');
});

test('a subscription ends, after its last events, when the controller stops', async () => {
  await using world = await fakeWorld();
  const { threadId } = await runningTurn(world);
  const stream = world.hq.subscribe({ threadId });
  await stream.next();
  const [events] = await Promise.all([Array.fromAsync(stream), world.runtime.close()]);
  expect(events.at(-1)).toMatchObject({ type: 'session-state-changed', state: 'closed' });
});
