import { describe, expect, test } from 'bun:test';
import { join } from 'node:path';
import { fakeWorld } from '../../support/fake-provider.ts';
import { replaceCli } from '../../support/native-setup.ts';
import { plantOldSession } from '../../support/old-sessions.ts';
import { createWorld, launch, NODE, PINNED, REPOSITORY, say, scripted } from '../../support/world.ts';

/** Runs a real CLI whose output stops reaching the controller at the first line that has `marker`. */
async function deafWorld(provider, form, marker) {
  const world = await createWorld({ form });
  const log = join(world.root, 'withheld');
  await Bun.write(log, '');
  const filter = join(REPOSITORY, 'test/support/withhold.ts');
  replaceCli(world, provider, `exec ${NODE} ${filter} ${log} '${marker}' ${PINNED[`${provider}Path`]} "$@"`);
  await world.serve();
  /** Restarts the controller once the CLI has written `text`, unheard. */
  world.crashAfter = async (text) => {
    const reader = launch(['tail', '-n', '+1', '-f', log], {});
    await reader.printed(text);
    reader.child.kill();
    await world.killController();
    replaceCli(world, provider, `exec ${PINNED[`${provider}Path`]} "$@"`);
    await world.serve();
  };
  return world;
}

describe.each([
  ['claude', 'executable', { ack: 'command_lifecycle', end: '"type":"result"' }],
  ['codex', 'Node', { ack: '"result":{"turn"', end: 'turn/completed' }],
])('after a crash, %s on %s', (provider, form, frames) => {
  const start = async (world, steps, options) => {
    const prompt = scripted(world, ...[steps].flat());
    const thread = await world.hq.threads.create({ provider });
    const command = { kind: 'queue', threadId: thread.id, input: { kind: 'text', text: prompt }, settings: options };
    return { prompt, thread, id: (await world.act(command)).id };
  };

  test('an input that was never acknowledged gets its result from history, and is not sent again', async () => {
    await using world = await deafWorld(provider, form, frames.ack);
    const text = `${'Long. '.repeat(20_000)}End.`;
    const { prompt, thread, id } = await start(world, say(text));
    await world.crashAfter(frames.end);
    const receipt = await world.receipt(id);
    expect(receipt).toMatchObject({
      delivery: 'acknowledged',
      completion: 'completed',
      failure: null,
      queuedInput: null,
      result: { text, isComplete: true },
    });
    const { data } = await world.read('events', { threadId: thread.id });
    expect(data.filter(({ actionId }) => actionId === id).map((each) => each.receipt?.delivery ?? each.type)).toEqual([
      ...['queued', 'submitted', 'uncertain', 'acknowledged', 'turn-completed'],
    ]);
    const [input] = await Array.fromAsync((await world.hq.sessions.get(thread.id)).items());
    expect(input).toMatchObject({ turnId: receipt.turnId, provenance: { actionId: id } });
    expect([
      (await (await world.hq.threads.get(thread.id)).send('Next').result).status,
      world.model.timesPrompted(prompt),
    ]).toEqual(['completed', 1]);
  });

  test.each([
    [
      'a value',
      { kind: 'json', value: { count: 3 } },
      { completion: 'completed', result: { structuredOutput: { count: 3 } } },
    ],
    [
      'a failure',
      { kind: 'fail', status: 500 },
      { completion: 'failed', failure: { code: 'JG_AGENT_HQ_MODEL_FAILED' } },
    ],
  ])('a turn that ended unseen with %s is resolved', async (_name, step, expected) => {
    await using world = await deafWorld(provider, form, frames.end);
    const { id } = await start(world, step, { outputSchema: { type: 'object' } });
    await world.crashAfter(frames.end);
    expect(await world.receipt(id)).toMatchObject(expected);
  });

  test('an input whose turn was cut off is known to have arrived, and no more', async () => {
    await using world = await deafWorld(provider, form, frames.ack);
    const { prompt, id } = await start(world, [
      { kind: 'command', command: 'echo hi', isSandboxed: true },
      { kind: 'hang' },
    ]);
    await world.model.waitForRequest(prompt, 1);
    await world.crashAfter(frames.ack);
    expect(await world.receipt(id)).toMatchObject({ delivery: 'acknowledged', completion: 'unknown', result: null });
    expect(world.model.timesPrompted(prompt)).toBe(1);
  });
});

test('after a crash, an unacknowledged input to a legacy Codex thread gets its result from history', async () => {
  await using world = await deafWorld('codex', 'executable', '"result":{"turn"');
  const { nativeId } = plantOldSession(world.env, world.workspaceRoot, 'codex-exec');
  const thread = await world.hq.threads.adopt(nativeId, { provider: 'codex', operatorConfirmation: 'It is closed' });
  const prompt = scripted(world, say('Found again.'));
  const { id } = await world.send('queue', thread.id, prompt);
  await world.crashAfter('turn/completed');
  expect(await world.receipt(id)).toMatchObject({ completion: 'completed', result: { text: 'Found again.' } });
  expect(world.model.timesPrompted(prompt)).toBe(1);
});

test('an input that history lacks stays uncertain, and is looked for once', async () => {
  const queries = [];
  const history = {
    readSession: async (nativeId, [workspaceRoot]) => ({ nativeId, workspaceRoot, isReadable: true }),
    findInput: async (_session, query) => void queries.push(query),
  };
  await using world = await fakeWorld({
    provider: { history },
    session: { acknowledge: () => new Promise(() => {}) },
    providerTimeoutMs: 200,
  });
  const { threadId } = await world.create();
  const { id } = await world.settled(world.send('queue', threadId, 'Lost'));
  for (let restart = 0; restart < 2; restart++) {
    await world.runtime.close();
    await world.start();
  }
  expect(await world.receipt(id)).toMatchObject({ delivery: 'uncertain', queuedInput: { text: 'Lost' } });
  expect([queries.map(({ inputId }) => inputId), world.fake.turns.length]).toEqual([[id], 1]);
});
