import { expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { say, scripted } from '../../../support/world.ts';

export function ruleCases(context) {
  const run = (command) => scripted(context.world, { kind: 'command', command }, say('Over.'));
  /** Whether the command reached a person, who declines it. */
  const asks = async (thread, command, rules) => {
    let isAsked = false;
    const onApproval = () => {
      isAsked = true;
      return 'decline';
    };
    const { status, text } = await thread.send(run(command), { rules, onApproval }).result;
    expect([status, text ?? (context.lacks('going on after a decline') && 'Over.')]).toEqual(['completed', 'Over.']);
    return isAsked;
  };

  test('a wildcard rule allows a plain command, through the ledger, and nothing that chains or substitutes', async () => {
    const { world } = context;
    const thread = await context.anyThread({ allow: ['command:git status*', 'command:touch ok*'] });
    expect(await asks(thread, "touch ok' file'")).toBe(false);
    expect(existsSync(join(world.workspaceRoot, 'ok file'))).toBe(true);
    const [approval] = (await world.read('approvals', { threadId: thread.id })).data;
    expect(approval).toMatchObject({ state: 'answered', rule: 'command:touch ok*' });
    expect(await world.receipt(approval.replyActionId)).toMatchObject({
      commandKind: 'reply',
      delivery: 'acknowledged',
      rule: 'command:touch ok*',
    });

    for (const command of ['git status && touch x', 'git status $(touch x)', 'git status > x'])
      expect(await asks(thread, command)).toBe(true);
    expect(existsSync(join(world.workspaceRoot, 'x'))).toBe(false);
  });

  test("a run's rules end with it, deny beats allow, and the controller's rules hold everywhere", async () => {
    const thread = await context.anyThread();
    expect(await asks(thread, 'touch by-run', { allow: ['command:touch *'] })).toBe(false);
    expect(await asks(thread, 'touch by-run')).toBe(true);
    if (context.lacks('denials')) {
      const { failure } = await thread.send(run('touch forbidden'), { rules: { deny: ['command:* forbidden'] } })
        .result;
      expect(failure).toMatchObject({ code: 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', reason: 'denial-cannot-hold' });
    } else expect(await asks(thread, 'touch forbidden', { allow: ['command:touch *'] })).toBe(false);
    expect(['by-run', 'forbidden'].map((name) => existsSync(join(context.world.workspaceRoot, name)))).toEqual([
      true,
      false,
    ]);
  });

  test('a declined command is listed in the outcome, and reads as denied', async () => {
    const thread = await context.anyThread();
    const turn = thread.send(run('touch declined'), { onApproval: () => 'decline' });
    const outcomes = (await Array.fromAsync(turn)).flatMap(({ item }) => item?.outcome ?? []);
    const { denials } = await turn.result;
    expect([outcomes.at(-1), denials]).toEqual([
      'denied',
      [{ title: expect.stringContaining('touch declined'), by: 'person', rule: null }],
    ]);
    expect((await context.world.cli(['show', thread.id, '--last=1'])).stdout).toContain('⊘ Denied');
  });

  context.given('quick starts')('"always" allows that very command in that thread, and in no other', async () => {
    const [thread, other] = [await context.newThread(), await context.anyThread()];
    await thread.send(run('touch always && touch again'), { onApproval: () => 'always' }).result;
    await thread.close();
    expect((await thread.read()).rules).toEqual({ allow: ['command:touch always && touch again'] });
    expect(await asks(thread, 'touch always && touch again')).toBe(false);
    expect(await asks(thread, 'touch always && touch more')).toBe(true);
    expect(await asks(other, 'touch always && touch again')).toBe(true);
    await thread.setRules({});
    expect(await asks(thread, 'touch always && touch again')).toBe(true);
  });

  test('a file rule allows a file in the workspace, and not one outside it', async () => {
    const { world } = context;
    const thread = await context.anyThread({ allow: ['file:**'] });
    const write = async (path) =>
      (await thread.send(scripted(world, { kind: 'write', path, content: 'x\n' })).result).status;
    expect(await write('deep/ruled.txt')).toBe('completed');
    expect(existsSync(join(world.workspaceRoot, 'deep/ruled.txt'))).toBe(true);
    const outside = join(world.root, 'outside.txt');
    const isAsked = !context.lacks('writing outside the workspace');
    expect([await write(outside), existsSync(outside)]).toEqual([isAsked ? 'needs-approval' : 'completed', false]);
    if (isAsked) await thread.interrupt();
  });
}
