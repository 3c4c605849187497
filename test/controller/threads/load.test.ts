import { expect, test } from 'bun:test';
import { IS_THOROUGH } from '../../support/matrix.ts';
import { createWorld, say, scripted } from '../../support/world.ts';

test('32 real threads run turns at once, and a 33rd waits until one of them is idle', async () => {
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

  const waiting = world.start(['run', scripted(world, say('Room now')), '--provider=codex']);
  await waiting.printed('Waiting for a place');
  gate.resolve();
  const outcomes = await Promise.all(turns.map(({ turn }) => turn.result));
  expect(outcomes.map(({ text }) => text)).toEqual(prompts.map((_prompt, index) => `Answer ${index}`));
  expect(await waiting.finished).toMatchObject({ status: 0, stdout: 'Room now\n' });
}, 120_000);

test.if(IS_THOROUGH)(
  '100 runs that start at once on Codex all complete, once each',
  async () => {
    await using world = await createWorld();
    const asked = [];
    const prompts = Array.from({ length: 100 }, () => `Task ${crypto.randomUUID()}`);
    for (const prompt of prompts) world.model.on(prompt, () => asked.push(prompt) && say(`Re: ${prompt}`));
    const runs = await Promise.all(prompts.map((prompt) => world.cli(['run', prompt, '--provider=codex'])));
    expect(runs.map(({ status, stdout, stderr }) => (status === 0 ? stdout : stderr))).toEqual(
      prompts.map((prompt) => `Re: ${prompt}\n`),
    );
    expect(asked.sort()).toEqual(prompts.sort());
  },
  600_000,
);
