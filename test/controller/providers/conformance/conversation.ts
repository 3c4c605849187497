import { expect } from 'bun:test';
import { rejection, requestText, say, scripted } from '../../../support/world.ts';

export function conversationCases(context) {
  context.given('steer').each([
    ['before a tool call', (after) => ({ kind: 'command', command: 'echo hi', after })],
    ['during the last message', (holdUntil) => say('Almost', { holdUntil })],
  ])('takes steering %s as part of the turn, and keeps a queued input out of it', async (_name, step) => {
    const { world } = context;
    const gate = Promise.withResolvers();
    const [prompt, later] = [scripted(world, step(gate.promise)), scripted(world, say('My own turn.'))];
    const steering = `Steer ${crypto.randomUUID()}`;
    // Claude Code wraps steering that joins a turn in a reminder, so the reply goes by what the request holds.
    const reply = (request) => (JSON.stringify(request.body).includes(steering) ? say('Steered.') : step(gate.promise));
    for (const pattern of [prompt, steering]) world.model.on(pattern, reply);
    const thread = await context.anyThread();
    const [turn, queued] = [thread.send(prompt, { onApproval: () => 'accept' }), thread.send(later)];
    await Promise.all([queued.accepted, world.model.waitForRequest(prompt)]);
    await turn.steer(steering);
    gate.resolve();

    expect(await turn.result).toMatchObject({ status: 'completed', text: 'Steered.' });
    expect((await queued.result).text).toBe('My own turn.');
    expect((await requestText(world, later)).split(steering)).toHaveLength(2);
    const { sequence: afterSequence } = await world.event(thread.id, ({ actionId }) => actionId === turn.id);
    const { data } = await world.read('events', { threadId: thread.id, afterSequence, limit: 128 });
    expect(data.filter(({ type }) => type === 'turn-completed').map(({ actionId }) => actionId)).toEqual([
      turn.id,
      queued.id,
    ]);
    expect((await rejection(turn.steer('Too late'))).kind).toBe('state-conflict');
  });

  context.given('steer')('an interrupt stops steering that has not been answered too', async () => {
    const { world } = context;
    const prompt = scripted(world, { kind: 'hang' });
    const thread = await context.anyThread();
    const turn = thread.send(prompt);
    await world.model.waitForRequest(prompt);
    await thread.steer(scripted(world, { kind: 'hang' }));
    await turn.interrupt();
    expect((await turn.result).status).toBe('interrupted');
    expect((await thread.send(scripted(world, say('Free.'))).result).text).toBe('Free.');
  });

  context.given('thread-fork', 'quick starts')(
    'forks a conversation as it stood, with its lineage and settings and without its rules',
    async () => {
      const { world } = context;
      const source = await context.newThread({
        settings: context.lacks('efforts') ? { model: 'scripted/b' } : { effort: 'low' },
        rules: { allow: ['command:touch *'] },
      });
      await source.send(scripted(world, say('Before the fork.'))).result;
      const fork = await source.fork();
      await fork.close();
      await source.send(scripted(world, say('After the fork.'))).result;

      const prompt = scripted(world, { kind: 'command', command: 'touch forked' });
      expect((await fork.send(prompt).result).status).toBe('needs-approval');
      const seen = await requestText(world, prompt);
      expect(
        ['Before the fork.', 'After the fork.', context.lacks('efforts') ? '"model":"b"' : '"effort":"low"'].map(
          (text) => seen.includes(text),
        ),
      ).toEqual([true, false, true]);
      const { nativeId } = await source.read();
      expect(await fork.read()).toMatchObject({
        name: `${source.name}-fork`,
        forkedFromThreadId: source.id,
        nativeLineage: { forkedFromId: nativeId },
      });
      expect((await rejection(fork.fork())).kind).toBe('state-conflict');
      await fork.interrupt();

      const empty = await (await context.newThread()).fork();
      expect((await empty.send('Hello').result).status).toBe('completed');
    },
  );

  context.given('thread-compact')('compacts the context as a turn', async () => {
    const { world } = context;
    const thread = await context.newThread();
    await thread.send(scripted(world, say('A long-winded answer.'))).result;
    await thread.send('More').result;
    world.model.on(/summary/i, [say('<summary>In short.</summary>')]);
    const compaction = thread.compact();
    expect(await compaction.result).toMatchObject({ status: 'completed', failure: null });
    expect((await world.receipt(compaction.id)).result.failure).toBeNull();
    const prompt = scripted(world);
    await thread.send(prompt).result;
    const seen = await requestText(world, prompt);
    expect(['In short.', 'A long-winded answer.'].map((text) => seen.includes(text))).toEqual([true, false]);

    world.model.on(/summary/i, [{ kind: 'fail', status: 400 }]);
    expect((await thread.compact().result).status).toBe('failed');
  });

  context.given('thread-revert')(
    'reverts to before an earlier turn, also after the thread was closed, and refuses an unknown one',
    async () => {
      const { world } = context;
      const thread = await context.newThread();
      const outcomes = [];
      for (const text of ['Kept.', 'Dropped once.', 'Dropped twice.'])
        outcomes.push(await thread.send(scripted(world, say(text))).result);
      await thread.close();
      expect((await rejection(thread.revert(crypto.randomUUID()))).kind).toBe('not-found');
      await thread.revert(outcomes[1].turnId);
      expect(await world.read('live-items', { threadId: thread.id })).toMatchObject({ data: [], hasGap: true });
      await thread.close();

      const prompt = scripted(world);
      await thread.send(prompt).result;
      const seen = await requestText(world, prompt);
      expect(['Kept.', 'Dropped once.', 'Dropped twice.'].map((text) => seen.includes(text))).toEqual([
        true,
        false,
        false,
      ]);
    },
  );

  context.given('thread-archive')('archives and unarchives', async () => {
    const { world } = context;
    const thread = await context.anyThread();
    await thread.send(scripted(world, say('From before.'))).result;
    await thread.archive();
    expect(await thread.read()).toMatchObject({ state: 'closed', isArchived: true });
    expect((await rejection(thread.send('Hello').result)).message).toContain('thread-unarchive');
    await thread.unarchive();
    expect(await thread.read()).toMatchObject({ state: 'closed', isArchived: false });
    const prompt = scripted(world);
    await thread.send(prompt).result;
    expect(await requestText(world, prompt)).toContain('From before.');
  });
}
