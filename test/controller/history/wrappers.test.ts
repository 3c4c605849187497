import { describe, expect, test } from 'bun:test';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { plantOldSession } from '../../support/old-sessions.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { allRows, textsOf } from '../../support/transcripts.ts';
import { say, scripted } from '../../support/world.ts';
import { OPENED, PREAMBLE, REMINDER, WRAPPINGS } from '../../support/wrappings.ts';

const blocks = (...texts) => texts.map((text) => ({ type: 'text', text }));

describe('wrappers in history', () => {
  const shared = sharedWorld('executable');
  const summaryOf = async ({ address: { provider, workspaceRoot } }) =>
    (await allRows(shared.world, 'threads', { provider, workspaceRoot }))[0];
  const plant = {
    claude(text) {
      const file = shared.file();
      file.write([file.user(text, { promptSource: 'sdk', entrypoint: 'claude-vscode' })]);
      return file;
    },
    codex: (text) =>
      plantOldSession(shared.world.env, shared.folder(), 'codex-exec', (rollout) =>
        rollout.replaceAll('"Count the apples"', JSON.stringify(text)),
      ),
  };

  test.each(['claude', 'codex'])('none reaches a preview, a message or a search of %s', async (provider) => {
    for (const wrap of WRAPPINGS) {
      const file = plant[provider](wrap('Fix the bug'));
      expect([(await summaryOf(file)).preview, (await textsOf(shared.world, file))[0]]).toEqual([
        'Fix the bug',
        'Fix the bug',
      ]);
    }
    expect((await shared.world.read('history-search', { provider, text: 'secret' })).data).toEqual([]);
  });

  test('Claude Code’s blocks, steering, results and titles lose theirs, and an older title is used', async () => {
    const file = shared.file();
    const printed = `Its own output\n${REMINDER}`;
    const records = [file.user(REMINDER), file.user(blocks(OPENED, 'Fix the bug', REMINDER), { promptSource: 'sdk' })];
    for (const [content, fields] of [
      [`1→one\n\n${REMINDER}\n`],
      ['<tool_use_error>No such file</tool_use_error>'],
      [printed, { toolUseResult: { stdout: printed } }],
    ]) {
      const call = file.call('Tool', {});
      records.push(call, file.result(call, content, fields));
    }
    records.push(
      file.record('attachment', { attachment: { type: 'queued_command', prompt: blocks(OPENED, 'Hurry') } }),
    );
    const cutTitle = { type: 'ai-title', aiTitle: OPENED.slice(0, 40) };
    file.write([{ type: 'summary', summary: 'An older title', leafUuid: records[1].uuid }, ...records, cutTitle]);
    expect(await summaryOf(file)).toMatchObject({ name: 'An older title', preview: 'Fix the bug' });
    expect((await textsOf(shared.world, file)).filter((text) => text !== 'Tool {}')).toEqual([
      'Fix the bug',
      '1→one',
      'No such file',
      printed,
      'Hurry',
    ]);
    file.write([{ type: 'custom-title', customTitle: `${OPENED} Fix the bug (Branch)` }], 'a');
    expect((await summaryOf(file)).name).toBe('Fix the bug (Branch)');
  });

  test.each(['claude', 'codex'])('text that was sent through us to %s stays as it was', async (provider) => {
    const { world } = shared;
    const workspaceRoot = shared.folder();
    const thread = await world.hq.threads.create({ provider, workspaceRoot });
    const notes = join(workspaceRoot, 'notes.txt');
    writeFileSync(notes, `Notes\n${REMINDER}`);
    await thread.send(`${OPENED} What is this?`, { files: [notes] }).result;

    const steered = Promise.withResolvers();
    const task = scripted(
      world,
      { kind: 'command', command: 'echo hi', isSandboxed: true, after: steered.promise },
      say('Ok'),
    );
    const [prompt, steering] = [`${PREAMBLE}${task}`, `${OPENED}\nAnd this?\n${REMINDER}`];
    const turn = thread.send(prompt, { onApproval: () => 'accept' });
    await world.model.waitForRequest(task);
    const steer = thread.steer(steering);
    // Claude Code confirms steering only once it reaches the model.
    if (provider === 'codex') await steer;
    else
      await world.event(thread.id, ({ receipt }) => receipt?.commandKind === 'steer' && receipt.delivery !== 'queued');
    steered.resolve();
    await Promise.all([steer, turn.result]);
    await thread.close();

    const file = { address: { provider, workspaceRoot, nativeId: (await thread.read()).nativeId } };
    const [first, ...rest] = await textsOf(world, file, { kinds: ['user-message'] });
    expect(first).toContain(`${OPENED} What is this?`);
    expect(first).toContain(`Notes\n${REMINDER}`);
    expect(rest).toEqual([prompt, steering]);
    expect((await summaryOf(file)).preview).toBe(`${OPENED} What is this?`);
  });
});
