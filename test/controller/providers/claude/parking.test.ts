import { expect, test } from 'bun:test';
import { mkdirSync, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import { agentPids, isAlive, longCommand } from '../../../support/processes.ts';
import { createWorld, requestText, say, scripted } from '../../../support/world.ts';

/** Resolves when the controller is down to this many agent processes. */
async function agentsAreDownTo({ stateRoot }, count) {
  const directory = join(stateRoot, 'processes');
  const reached = Promise.withResolvers();
  const check = () => readdirSync(directory).length === count && reached.resolve();
  const watcher = watch(directory, check);
  check();
  await reached.promise;
  watcher.close();
}

test('an idle Claude thread gives up its process, stays idle, and comes back with every setting', async () => {
  await using world = await createWorld();
  mkdirSync(join(world.workspaceRoot, '.claude/agents'), { recursive: true });
  await Bun.write(
    join(world.workspaceRoot, '.claude/agents/poet.md'),
    '---\nname: poet\ndescription: Rhymes\n---\nAlways rhyme.',
  );
  await world.serve(['--claude-park-after=0.3']);
  const outputSchema = { type: 'object', properties: { line: { type: 'string' } } };
  const settings = {
    permissionMode: 'acceptEdits',
    developerInstructions: 'Be brief.',
    nativeAgent: 'poet',
    outputSchema,
  };
  const thread = await world.hq.threads.create({ provider: 'claude', settings });
  await agentsAreDownTo(world, 0);
  await thread.send(scripted(world, { kind: 'json', value: { line: 'Roses are red' } }), {
    model: 'sonnet',
    effort: 'max',
  }).result;
  const { headSequence } = await world.event(thread.id, ({ type }) => type === 'subscribed');
  await agentsAreDownTo(world, 0);

  expect((await thread.configuration()).settings).toMatchObject({
    ...settings,
    model: 'claude-sonnet-5-6',
    effort: 'max',
  });
  expect((await thread.skills()).length).toBeGreaterThan(0);
  expect([
    agentPids(world),
    (await thread.read()).state,
    (await world.read('events', { afterSequence: headSequence })).data,
  ]).toEqual([[], 'idle', []]);

  const prompt = scripted(
    world,
    { kind: 'write', path: 'poem.txt', content: 'x' },
    { kind: 'json', value: { line: 'Again' } },
  );
  expect(await thread.send(prompt).result).toMatchObject({ status: 'completed', structuredOutput: { line: 'Again' } });
  const seen = await requestText(world, prompt);
  for (const text of ['"model":"claude-sonnet-5-6"', '"effort":"max"', 'Be brief.', 'Always rhyme.', 'Roses are red'])
    expect(seen).toContain(text);
});

test('a thread with background work, a running turn or a pending approval is never parked', async () => {
  await using world = await createWorld();
  await world.serve(['--claude-park-after=1.5']);
  const newThread = () => world.hq.threads.create({ provider: 'claude' });
  const { command, started } = longCommand(world);
  const background = await newThread();
  await background.send(scripted(world, { kind: 'command', command, isBackground: true }), {
    onApproval: () => 'accept',
  }).result;
  const gate = Promise.withResolvers();
  const running = (await newThread()).send(scripted(world, say('Finished.', { after: gate.promise })));
  await (await newThread()).send(scripted(world, { kind: 'command', command: 'touch x' })).result;
  const busy = agentPids(world);
  // This one is the last to fall idle, so once it is parked the others have been passed over.
  await newThread();
  await agentsAreDownTo(world, 3);

  expect([...busy, await started].map(isAlive)).toEqual([true, true, true, true]);
  const refused = await background.send('Hello', { outputSchema: { type: 'object' } }).result;
  expect(refused.failure.message).toContain('background work');
  gate.resolve();
  expect((await running.result).text).toBe('Finished.');
});
