import { expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createAgentHq } from 'jg-agent-hq';
import { BrowserReceiptSchema, BrowserThreadDetailSchema } from 'jg-agent-hq/contracts';
import { fakeWorld } from '../../support/fake-provider.ts';
import { createWorld, rawApi, rejection } from '../../support/world.ts';

async function actionFor({ read }, threadId, text = 'Go') {
  const command = { kind: 'native', command: { kind: 'queue', threadId, input: { kind: 'text', text } } };
  return { id: randomUUID(), runtimeEpoch: (await read('status')).runtimeEpoch, command };
}

const forward =
  (runtime) =>
  (action, { nativeActionId: id }) =>
    runtime.request({ kind: 'action', action: { id, command: action.command.command } });

test('an action reaches its dispatcher once, whoever repeats it and whenever, and only its operator reads it', async () => {
  await using world = await fakeWorld();
  const { threadId } = await world.create();
  const action = await actionFor(world, threadId);
  let callCount = 0;
  const perform = (request, operator = 'one') =>
    world.runtime.performBrowserAction(request, operator, (...args) => ++callCount && forward(world.runtime)(...args));
  const [receipt] = await Promise.all([
    perform(action),
    perform(action),
    perform({ ...action, id: action.id.toUpperCase() }),
  ]);
  expect(BrowserReceiptSchema.parse(receipt)).toMatchObject({ delivery: 'acknowledged', nativeReceipt: { threadId } });
  const turn = await world.fake.turn('Go');
  turn.ask();
  await world.reached(threadId, 'waiting');
  expect(BrowserThreadDetailSchema.parse(await world.read('thread-detail', { threadId }))).toMatchObject({
    plan: null,
    approvals: [{ presentation: { title: 'Run it' } }],
    actions: [{ id: receipt.nativeActionId }, { commandKind: 'thread-create' }],
  });
  turn.complete();
  await world.settled({ id: receipt.nativeActionId });

  await world.runtime.close();
  await world.start();
  expect((await perform(action)).nativeReceipt.result.text).toBe('Re: Go');
  const changed = { ...(await actionFor(world, threadId, 'Other')), id: action.id };
  const refusals = [perform(action, 'two'), perform(changed), perform({ ...action, id: randomUUID() })];
  expect((await Promise.all(refusals.map(rejection))).map(({ kind }) => kind)).toEqual(Array(3).fill('state-conflict'));
  expect((await rejection(perform({ ...changed, operatorId: 'two' }))).kind).toBe('invalid-request');
  expect([callCount, await world.runtime.readBrowserAction(action.id, 'two')]).toEqual([1, null]);
});

test('a dispatcher that throws or is cut off leaves its action uncertain, with nothing of its error', async () => {
  await using world = await fakeWorld();
  const [thrown, cutOff] = [await actionFor(world, randomUUID()), await actionFor(world, randomUUID())];
  const receipt = await world.runtime.performBrowserAction(thrown, 'one', () => Promise.reject(new Error('Private')));
  expect([receipt.delivery, JSON.stringify(receipt).includes('Private')]).toEqual(['uncertain', false]);
  const stateRoot = join(world.root, 'as at a crash');
  const filter = (path) => /state$|hq\.sqlite(-wal)?$|action\.key$/.test(path);
  await world.runtime.performBrowserAction(cutOff, 'one', () => {
    mkdirSync(stateRoot, { mode: 0o700 });
    cpSync(world.stateRoot, stateRoot, { recursive: true, filter });
  });
  await world.runtime.close();
  await world.start({ stateRoot });
  const again = [thrown, cutOff].map((each) => world.runtime.performBrowserAction(each, 'one', () => {}));
  expect((await Promise.all(again)).map(({ delivery }) => delivery)).toEqual(['uncertain', 'uncertain']);
});

test('32 dispatchers run at once, and closing waits for them', async () => {
  await using world = await fakeWorld();
  const action = await actionFor(world, randomUUID());
  const held = Promise.withResolvers();
  const perform = () => world.runtime.performBrowserAction({ ...action, id: randomUUID() }, 'one', () => held.promise);
  const running = Array.from({ length: 32 }, perform);
  expect((await rejection(perform())).message).toContain('32 actions');
  const closed = world.runtime.close();
  expect((await rejection(perform())).code).toBe('JG_AGENT_HQ_RUNTIME_NOT_RUNNING');
  held.resolve();
  expect(new Set((await Promise.all(running)).map(({ delivery }) => delivery))).toEqual(new Set(['acknowledged']));
  await closed;
});

test("history calls a message an operator's only when it is the text that they sent", async () => {
  await using world = await createWorld();
  const { stateRoot, workspaceRoot, env } = world;
  const runtime = await createAgentHq({ stateRoot, allowedRoots: [workspaceRoot], env });
  const api = rawApi(runtime);
  try {
    const { threadId } = await api.perform({ kind: 'thread-create', provider: 'codex', workspaceRoot });
    const rewrite = (_action, { nativeActionId }) => api.send('queue', threadId, 'By the host', nativeActionId);
    for (const dispatcher of [forward(runtime), rewrite])
      await api.settled(
        (await runtime.performBrowserAction(await actionFor(api, threadId), 'one', dispatcher)).nativeReceipt,
      );
    const { data } = await api.read('items', {
      provider: 'codex',
      workspaceRoot,
      nativeId: (await api.thread(threadId)).nativeId,
    });
    expect(data.filter(({ kind }) => kind === 'user-message')).toMatchObject([
      { text: 'By the host', provenance: { origin: 'unknown', source: 'host-action' } },
      { text: 'Go', provenance: { origin: 'operator', source: 'authenticated-host-action' } },
    ]);
  } finally {
    await runtime.close();
  }
});
