import { expect } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { SCRIPTED_USAGE } from 'jg-agent-hq/testing';
import { initRepository } from '../../../support/git.ts';
import { longCommand } from '../../../support/processes.ts';
import { say, scripted, subagent } from '../../../support/world.ts';

const accept = { onApproval: () => 'accept' };

/** Each subagent's name, with the tree under it, and each message. */
async function treeOf(session) {
  const tree = [];
  for await (const { kind, text, subagentId } of session.items()) {
    if (kind === 'subagent') tree.push({ [text.split('\n')[0]]: await treeOf(await session.subagent(subagentId)) });
    else if (kind === 'agent-message') tree.push(text);
  }
  return tree;
}

export function subagentCases(context) {
  const test = context.given('subagents');

  test("a subagent asks its turn's handler, and counts in that turn's usage and diff", async () => {
    const { world } = context;
    const workspaceRoot = join(world.workspaceRoot, randomUUID());
    mkdirSync(workspaceRoot);
    initRepository(workspaceRoot);
    const thread = await context.newThread({ workspaceRoot, checkpoints: true });
    const child = scripted(
      world,
      { kind: 'write', path: join(workspaceRoot, 'child.txt'), content: 'Hi\n' },
      say('Wrote.'),
    );
    const prompt = scripted(world, subagent(child, { name: 'writer' }), say('All done.'));
    const asked = [];
    const turn = thread.send(prompt, { onApproval: (approval) => asked.push(approval) && 'accept' });
    const events = await Array.fromAsync(turn);

    const { status, text, usage, turnId } = await turn.result;
    expect([status, text]).toEqual(['completed', 'All done.']);
    expect(asked).toMatchObject([{ kind: 'file', actionId: turn.id, turnId }]);
    // Codex takes one more request, in which it waits for the subagent.
    expect(usage.inputTokens).toBe(SCRIPTED_USAGE.inputTokens * (context.provider === 'codex' ? 5 : 4));
    expect((await thread.diff({ turnId })).files).toMatchObject([{ path: 'child.txt', status: 'added' }]);
    expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain('Wrote.');

    const items = events.flatMap(({ item }) => item ?? []);
    const { subagentId } = items.find(({ kind }) => kind === 'subagent');
    expect(items.findLast(({ ofSubagentId }) => ofSubagentId)).toMatchObject({
      ...{ kind: 'agent-message', text: 'Wrote.' },
      ...{ ofSubagentId: subagentId, actionId: turn.id },
    });
    expect(events.flatMap((event) => (event.type === 'item-delta' ? event.text : []))).toEqual(['All done.']);
    expect(items.filter(({ kind }) => kind === 'unsupported')).toEqual([]);
    expect((await thread.send('Again').result).usage.inputTokens).toBe(SCRIPTED_USAGE.inputTokens);
  });

  context.given('subagents', 'denials')(
    "a turn's denial holds for a subagent of a subagent, and both are in the saved conversation",
    async () => {
      const { world } = context;
      const [denied, allowed] = ['denied', 'allowed'].map((name) => `${name}-${randomUUID()}`);
      const touch = (name) => ({ kind: 'command', command: `touch ${name}` });
      const inner = scripted(world, touch(denied), touch(allowed), say('Inner done.'));
      const outer = scripted(world, subagent(inner, { name: 'inner' }), say('Outer done.'));
      const thread = await context.newThread({ rules: { allow: ['command:touch *'] } });
      const prompt = scripted(world, subagent(outer, { name: 'outer' }), say('Done.'));

      const outcome = await thread.send(prompt, { rules: { deny: ['command:touch denied*'] } }).result;
      expect(outcome).toMatchObject({ status: 'completed', text: 'Done.' });
      expect([denied, allowed].map((name) => existsSync(join(world.workspaceRoot, name)))).toEqual([false, true]);
      await thread.close();
      expect(await treeOf(await world.hq.sessions.get(thread.id))).toEqual([
        { outer: [{ inner: ['Inner done.'] }, 'Outer done.'] },
        'Done.',
      ]);
      const { stdout } = await world.cli(['export', thread.id]);
      expect(stdout).toContain('\n> > > Inner done.\n');
    },
  );

  test.each([
    ['waits for it', false],
    ['works on beside it', true],
  ])('an interrupt ends a subagent and its command while the agent %s', async (_, isBackground) => {
    const { world } = context;
    const { command, started, ended } = longCommand(world);
    const child = scripted(world, { kind: 'command', command }, say('Too late.'));
    const thread = await context.anyThread();
    const turn = thread.send(
      scripted(world, subagent(child, { isBackground, name: isBackground ? 'beside' : 'awaited' }), { kind: 'hang' }),
      accept,
    );
    await started;
    await turn.interrupt();

    expect((await turn.result).status).toBe('interrupted');
    await ended;
    expect(await thread.send(scripted(world, say('Next.'))).result).toMatchObject({ text: 'Next.' });
    expect(await thread.read()).toMatchObject({ state: 'idle', hasBackgroundWork: false });
    expect(world.model.requests.filter(({ prompt }) => prompt === child)).toHaveLength(1);
  });
}
