import { expect, test } from 'bun:test';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createConnection, createServer } from 'node:net';
import { join } from 'node:path';
import { connect, HqError } from 'jg-agent-hq';
import { fakeWorld, temporaryRoot } from '../../support/fake-provider.ts';
import { rawApi, rejection } from '../../support/world.ts';

const answerAtOnce = { session: { acknowledge: async (turn) => turn.complete() } };

async function sendOne(world, options) {
  const thread = await world.hq.threads.create({ provider: 'fake' });
  const turn = thread.send('Hello', options);
  return { thread, turn, native: await world.fake.turn('Hello') };
}

test('sends run in call order, even onto a closed thread', async () => {
  await using world = await fakeWorld(answerAtOnce);
  const thread = await world.hq.threads.create({ provider: 'fake' });
  await thread.close();
  const texts = Array.from({ length: 100 }, (_each, index) => `Input ${index}`);
  const outcomes = await Promise.all(texts.map((text) => thread.send(text).result));
  expect(outcomes.map(({ text }) => text)).toEqual(texts.map((text) => `Re: ${text}`));
  expect(world.fake.turns.map(({ text }) => text)).toEqual(texts);
});

test('two clients can resume and send to one closed thread at once', async () => {
  await using world = await fakeWorld(answerAtOnce);
  await using other = await connect({ ...world.options, autoStart: false });
  const thread = await world.hq.threads.create({ provider: 'fake', closeWhenIdle: true });
  const twin = await other.threads.get(thread.name);
  for (let round = 0; round < 20; round++) {
    const outcomes = await Promise.all([thread.send('Mine').result, twin.send('Yours').result]);
    expect(outcomes.map(({ text }) => text)).toEqual(['Re: Mine', 'Re: Yours']);
  }
});

test('a timeout never interrupts, result stays the first answer, and wait can be called again', async () => {
  await using world = await fakeWorld();
  const { turn, native } = await sendOne(world, { timeoutMs: 1 });
  expect((await turn.result).status).toBe('timeout');
  const again = turn.wait({ timeoutMs: undefined });
  native.complete();
  expect([(await again).status, (await turn.result).status, (await turn.wait()).status]).toEqual([
    'completed',
    'timeout',
    'completed',
  ]);
  await turn.interrupt();
});

test('a handle made from an ID gets the text so far, and then the rest, once', async () => {
  await using world = await fakeWorld();
  const { turn, native } = await sendOne(world);
  native.delta('Early, ');
  const texts = [];
  for await (const event of await world.hq.turns.get(turn.id)) {
    if (event.type !== 'item-delta' || texts.push(event.text) > 1) continue;
    native.delta('late');
    native.session.events.item({
      id: 'final',
      replacesId: event.itemId,
      turnId: native.turnId,
      kind: 'agent-message',
      text: 'Early, late!',
    });
    native.complete();
  }
  expect(texts).toEqual(['Early, ', 'late', '!']);
});

test('a loop may answer approvals itself, and ends at one that it leaves', async () => {
  await using world = await fakeWorld();
  const { turn, native } = await sendOne(world);
  native.ask();
  const seen = [];
  for await (const event of turn) {
    if (event.type !== 'approval-requested' || seen.push(event.approvalId) > 1) continue;
    await world.hq.approvals.reply(event.approvalId, 'accept');
    native.ask();
  }
  expect(await turn.wait()).toMatchObject({ status: 'needs-approval', approvalId: seen[1] });
});

test('a handler that throws, or declines to decide, approves nothing', async () => {
  await using world = await fakeWorld();
  const failure = new Error('The dialog broke');
  const { turn, native } = await sendOne(world, { onApproval: () => Promise.reject(failure) });
  native.ask();
  expect(await rejection(turn.result)).toBe(failure);
  expect((await turn.wait({ onApproval: () => undefined })).status).toBe('needs-approval');
  expect((await rejection(turn.wait({ onApproval: () => true }))).kind).toBe('invalid-request');
  expect(world.fake.replies).toEqual([]);
});

test("a turn's handler is never offered another turn's approval", async () => {
  await using world = await fakeWorld();
  const { thread, turn, native } = await sendOne(world);
  const behind = thread.send('Behind', { onApproval: () => 'accept' });
  native.ask();
  expect(await behind.result).toMatchObject({ status: 'needs-approval', approvalId: (await turn.result).approvalId });
  expect(world.fake.replies).toEqual([]);
});

test('closing the client records its sends first, and leaves the turns running', async () => {
  await using world = await fakeWorld();
  const thread = await world.hq.threads.create({ provider: 'fake' });
  const [first, second] = [thread.send('One'), thread.send('Two')];
  await world.hq.close();
  expect((await rejection(first.result)).message).toContain('has been closed');
  expect((await world.receipt(second.id)).delivery).toBe('queued');
  expect((await world.thread(thread.id)).state).toBe('running');
});

test('a handle outlives its controller, and a send with the same ID finds its receipt in the next', async () => {
  await using world = await fakeWorld(answerAtOnce);
  const { thread, turn } = await sendOne(world);
  const outcome = await turn.result;
  await world.runtime.close();
  const repeat = thread.send('Hello', { id: turn.id.toUpperCase() });
  await world.start();
  expect(await repeat.result).toEqual(outcome);
  expect(world.fake.turns).toHaveLength(1);
  expect((await rejection(thread.send('Changed', { id: turn.id }).result)).code).toBe('JG_AGENT_HQ_ACTION_CONFLICT');
});

test('an action that names another ledger is refused when it is new', async () => {
  await using world = await fakeWorld();
  const { threadId } = await world.create();
  const action = {
    id: crypto.randomUUID(),
    ledgerId: crypto.randomUUID(),
    command: { kind: 'queue-resume', threadId },
  };
  expect((await rejection(world.hq.request({ kind: 'action', action }))).message).toContain('was replaced');
});

test('without autoStart, connect fails at once when nothing runs', async () => {
  using place = temporaryRoot();
  const error = await rejection(connect({ ...place.options, autoStart: false }));
  expect([error instanceof HqError, error.code]).toEqual([true, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING']);
});

test('a reader gets every event that led to an outcome, however fast the agent is', async () => {
  const finish = (turn) => {
    turn.delta('Quick');
    turn.complete();
  };
  await using world = await fakeWorld({
    session: { acknowledge: async (turn) => turn.ask(), reply: async () => finish(world.fake.turns.at(-1)) },
  });
  const thread = await world.hq.threads.create({ provider: 'fake' });
  for (let round = 0; round < 20; round++) {
    const types = (await Array.fromAsync(thread.send('Hello', { onApproval: () => 'accept' }))).map(({ type }) => type);
    expect(types.filter((type) => type !== 'action-updated')).toEqual([
      'approval-requested',
      'approval-answered',
      'item-delta',
      'turn-completed',
    ]);
  }
});

test('an action whose answer is lost is sent again under its ID and its ledger, and runs once', async () => {
  await using world = await fakeWorld(answerAtOnce);
  const { threadId } = await world.create();
  // A second state root, whose socket passes requests on and drops the first answer to an action.
  const stateRoot = join(world.root, 'lossy');
  const owner = await Bun.file(join(world.stateRoot, 'hq-owner.json')).json();
  const actions = [];
  const proxy = createServer((client) =>
    client.on('data', (line) => {
      const { action } = JSON.parse(line).request;
      const isDropped = action && actions.push(action) === 1;
      const upstream = createConnection(owner.socketPath).on('data', (answer) =>
        isDropped ? client.destroy() : client.write(answer),
      );
      upstream.write(line);
    }),
  );
  mkdirSync(stateRoot, { mode: 0o700 });
  writeFileSync(
    join(stateRoot, 'hq-owner.json'),
    JSON.stringify({ ...owner, socketPath: join(stateRoot, 'hq.sock') }),
    { mode: 0o600 },
  );
  await once(proxy.listen(join(stateRoot, 'hq.sock')), 'listening');

  await using hq = await connect({ ...world.options, stateRoot, autoStart: false });
  const receipt = await rawApi(hq).send('queue', threadId, 'Hello');
  proxy.close();
  expect(actions).toEqual([expect.objectContaining({ id: receipt.id }), { ...actions[0], ledgerId: owner.ledgerId }]);
  expect([(await world.settled(receipt)).completion, world.fake.turns.length]).toEqual(['completed', 1]);
});
