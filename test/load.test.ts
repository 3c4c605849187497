import { expect, test } from 'bun:test';
import { createWorld, say, scripted } from './support/world.ts';

test('32 real threads run turns at once, and a 33rd is refused until one of them is idle', async () => {
  await using world = await createWorld();
  await world.serve();
  const gate = Promise.withResolvers();
  const prompts = Array.from({ length: 32 }, (_each, index) =>
    scripted(world, say(`Answer ${index}`, { after: gate.promise })),
  );
  const start = async (prompt, index) => {
    const turn = (await world.hq.threads.create({ provider: index % 2 ? 'claude' : 'codex' })).send(prompt);
    await world.model.waitForRequest(prompt);
    return { turn };
  };
  const turns = await Promise.all(prompts.map(start));

  const { status, error } = await world.cli(['run', 'One too many', '--provider=codex']);
  expect([status, error.kind, error.message]).toEqual([
    1,
    'state-conflict',
    expect.stringContaining('32 threads are open'),
  ]);
  gate.resolve();
  const outcomes = await Promise.all(turns.map(({ turn }) => turn.result));
  expect(outcomes.map(({ text }) => text)).toEqual(prompts.map((_prompt, index) => `Answer ${index}`));
  expect((await world.cli(['run', 'Room now', '--provider=codex'])).status).toBe(0);
}, 120_000);
