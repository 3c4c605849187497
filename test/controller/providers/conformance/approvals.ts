import { expect, test } from 'bun:test';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { rejection, say, scripted } from '../../../support/world.ts';

export function approvalCases(context) {
  test('runs a command only after it is approved', async () => {
    const { world } = context;
    const path = join(world.workspaceRoot, 'approved.txt');
    const thread = await context.anyThread();
    const turn = thread.send(scripted(world, { kind: 'command', command: 'touch approved.txt' }, say('Touched.')));
    const { status, approvalId } = await turn.result;
    expect(status).toBe('needs-approval');
    expect((await thread.read()).state).toBe('waiting');
    expect(await thread.approvals()).toMatchObject([
      {
        id: approvalId,
        kind: 'command',
        actionId: turn.id,
        presentation: { command: expect.stringContaining('touch approved.txt') },
      },
    ]);
    expect(existsSync(path)).toBe(false);

    const reply = await world.hq.approvals.reply(approvalId, 'accept');
    expect((await rejection(world.hq.approvals.reply(approvalId, 'decline'))).message).toContain('already answered');
    expect((await turn.wait()).text).toBe('Touched.');
    expect(existsSync(path)).toBe(true);
    expect((await world.settled(reply)).delivery).toBe('acknowledged');
    expect(await world.read('approval', { approvalId })).toMatchObject({
      state: 'answered',
      replyActionId: reply.id,
      presentation: null,
    });
  });

  test('goes on with the turn after a declined command, which does not run', async () => {
    const { world } = context;
    const thread = await context.anyThread();
    const turn = thread.send(scripted(world, { kind: 'command', command: 'touch declined.txt' }, say('Fine.')), {
      onApproval: () => 'decline',
    });
    expect(await turn.result).toMatchObject({
      status: 'completed',
      text: context.lacks('going on after a decline') ? null : 'Fine.',
    });
    expect(existsSync(join(world.workspaceRoot, 'declined.txt'))).toBe(false);
    const { data } = await world.read('live-items', { threadId: thread.id });
    expect(data.filter(({ actionId }) => actionId === turn.id).map(({ outcome }) => outcome)).toContain('denied');
  });

  test('shows a file change before it is approved, and counts its lines after', async () => {
    const { world } = context;
    const path = join(world.workspaceRoot, '注 note.txt');
    const asked = [];
    const onApproval = (approval) => asked.push(approval) && 'accept';
    const thread = await context.anyThread();
    await thread.send(scripted(world, { kind: 'write', path, content: 'first\nsecond\n' }), { onApproval }).result;
    expect(asked).toMatchObject([
      { kind: 'file', presentation: { files: [path], detail: expect.stringContaining('second') } },
    ]);
    expect(readFileSync(path, 'utf8')).toBe('first\nsecond\n');
    const { data } = await world.read('live-items', { threadId: thread.id });
    expect(data.findLast(({ kind }) => kind === 'file-change')).toMatchObject({
      outcome: 'succeeded',
      files: [{ path, added: 2, removed: 0 }],
    });
  });

  context.given('questions')(
    'passes the answer to a question on to the model, and refuses one that does not fit',
    async () => {
      const { world } = context;
      const prompt = scripted(world, {
        kind: 'ask',
        questions: [{ question: 'Which colour?', options: ['Red', 'Blue'] }],
      });
      const thread = await context.anyThread();
      const turn = thread.send(prompt, { onApproval: () => 'accept' });
      const { approvalId } = await turn.result;
      const [{ id, question, options }] = (await world.read('approval', { approvalId })).presentation.questions;
      expect([question, options.map(({ label }) => label)]).toEqual(['Which colour?', ['Red', 'Blue']]);
      for (const wrong of ['accept', {}, { other: 'Red' }, { [id]: ['Red', 'Blue'] }]) {
        expect((await rejection(world.hq.approvals.reply(approvalId, wrong))).kind).toBe('invalid-request');
      }
      expect((await turn.wait({ onQuestion: () => ({ [id]: 'blue' }) })).status).toBe('completed');
      expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain('Blue');

      expect((await thread.send(prompt, { onQuestion: () => 'decline' }).result).status).toBe('completed');
    },
  );
}
