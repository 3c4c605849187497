// However a thread or its controller ends, nothing that the thread started calls the model or changes a file again.
import { describe, expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DETACHED, longCommand } from '../../support/processes.ts';
import { createWorld, say, scripted, subagent } from '../../support/world.ts';

const ENDINGS = {
  'an interrupt and a close': async ({ thread, turn }) => {
    await turn.interrupt();
    await turn.result;
    await thread.close();
  },
  stop: async ({ world }) => {
    expect((await world.cli(['stop'])).status).toBe(0);
    await world.serve();
  },
  'kill -9 and a restart': async ({ world }) => {
    await world.killController();
    await world.serve();
  },
};

describe.each(['claude', 'codex'])('%s', (provider) => {
  test.each(Object.keys(ENDINGS))('a subagent at work, and one that waits for the model, end with %s', async (name) => {
    await using world = await createWorld();
    await world.serve();
    const { command, started, ended } = longCommand(world);
    const late = { kind: 'command', command: 'touch too-late' };
    const gate = Promise.withResolvers();
    const working = scripted(world, { kind: 'command', command }, late);
    const waiting = scripted(world, { ...late, after: gate.promise });
    const prompt = scripted(
      world,
      ...[working, waiting].map((each) => subagent(each, { isBackground: true })),
      // Codex ends its subagents with its answer, while Claude answers and then waits for them.
      provider === 'claude' ? say('Waiting.') : { kind: 'hang' },
    );
    const thread = await world.hq.threads.create({ provider, rules: { allow: ['command:*'] } });
    const turn = thread.send(prompt, { onApproval: () => 'accept' });
    turn.result.catch(() => {});
    await Promise.all([started, world.model.waitForRequest(waiting), world.model.waitForRequest(prompt, 2)]);
    if (provider === 'claude') for await (const { text } of turn) if (text === 'Waiting.') break;

    await ENDINGS[name]({ world, thread, turn });
    await ended;
    gate.resolve();
    const next = scripted(world, say('Next.'));
    const reopened = await world.hq.threads.get(thread.id);
    expect(await reopened.send(next).result).toMatchObject({ status: 'completed', text: 'Next.' });
    await reopened.close();

    const callsFor = (text) => world.model.requests.filter((request) => request.prompt === text).length;
    expect([working, waiting].map(callsFor)).toEqual([1, 1]);
    expect(existsSync(join(world.workspaceRoot, 'too-late'))).toBe(false);
    expect((await world.receipt(turn.id)).completion).not.toBe('completed');
  });

  test('an interrupt ends a command that a subagent has detached', async () => {
    await using world = await createWorld();
    await world.serve();
    const { command, started, ended } = longCommand(world, DETACHED);
    const child = scripted(world, { kind: 'command', command: `${command} >/dev/null 2>&1` }, { kind: 'hang' });
    const settings = provider === 'codex' ? { sandbox: 'danger-full-access' } : {};
    const thread = await world.hq.threads.create({ provider, settings });
    const turn = thread.send(scripted(world, subagent(child)), { onApproval: () => 'accept' });
    await Promise.all([started, world.model.waitForRequest(child, 1)]);
    await turn.interrupt();
    expect((await turn.result).status).toBe('interrupted');
    await ended;
  });
});
