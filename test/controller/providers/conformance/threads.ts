import { expect } from 'bun:test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { longCommand } from '../../../support/processes.ts';
import { rejection, say, scripted } from '../../../support/world.ts';

export function threadCases(context) {
  context.given('quick starts')('creates and renames a thread without calling the model', async () => {
    const { world, provider } = context;
    const before = world.model.requests.length;
    const thread = await context.newThread({ name: 'First' });
    await thread.rename('second');
    expect(await thread.read()).toMatchObject({
      name: 'second',
      provider,
      state: 'idle',
      nativeId: expect.any(String),
    });
    expect(world.model.requests.length).toBe(before);
    const { providers } = await world.read('status');
    expect(providers.find((each) => each.provider === provider)).toMatchObject({
      state: 'ready',
      version: expect.stringMatching(/^\d+\.\d+\.\d+$/),
    });
    const { operations, scope } = await world.read('capabilities', { provider, threadId: thread.id });
    expect([scope, operations.interrupt]).toEqual(['session', { state: 'supported', reason: null }]);
  });

  context.given('quick starts')(
    'resumes a closed thread with its conversation, and one that never had a turn',
    async () => {
      const { world } = context;
      const thread = await context.newThread();
      const { nativeId } = await thread.read();
      await thread.close();
      expect(await rejection(world.send('queue', thread.id, 'Hello'))).toMatchObject({
        code: 'JG_AGENT_HQ_THREAD_CLOSED',
      });

      await thread.send(scripted(world, say('The word is marmalade.'))).result;
      await thread.close();
      await thread.rename('renamed-while-closed');
      const prompt = scripted(world, say('Yes.'));
      expect((await thread.send(prompt).result).text).toBe('Yes.');
      expect(JSON.stringify((await world.model.waitForRequest(prompt)).body)).toContain('The word is marmalade.');
      expect(await thread.read()).toMatchObject({
        nativeId: context.lacks('saving before a prompt') ? expect.any(String) : nativeId,
        name: 'renamed-while-closed',
      });
    },
  );

  context.given('background work')('ends background commands when it closes a thread', async () => {
    const { world } = context;
    const { command, started, ended } = longCommand(world);
    const thread = await context.anyThread();
    await thread.send(scripted(world, { kind: 'command', command, isBackground: true }), { onApproval: () => 'accept' })
      .result;
    await started;
    expect(await thread.read()).toMatchObject({ state: 'idle', hasBackgroundWork: true });
    await thread.close();
    await ended;
    expect((await thread.send(scripted(world, say('Back again.'))).result).text).toBe('Back again.');
  });

  context.given('background work')('closes when idle only after its background work has finished', async () => {
    const { world } = context;
    const release = join(world.root, `release-${crypto.randomUUID()}`);
    const command = `until [ -e ${release} ]; do sleep 0.05; done`;
    const thread = await context.newThread({ closeWhenIdle: true });
    const turn = thread.send(scripted(world, { kind: 'command', command, isBackground: true }, say('Started.')), {
      onApproval: () => 'accept',
    });
    expect((await turn.result).text).toBe('Started.');
    expect((await thread.read()).state).toBe('idle');
    writeFileSync(release, '');
    await world.reached(thread.id, 'closed');
    expect((await world.receipt(turn.id)).result.text).toBe('Started.');
  });
}
