import { expect, test } from 'bun:test';
import { longCommand } from '../../../support/processes.ts';
import { rejection, say, scripted } from '../../../support/world.ts';

const never = new Promise(() => {});

export function interruptCases(context) {
  test('stops a streaming turn, pauses what was queued, and takes new input', async () => {
    const { world } = context;
    const thread = await context.anyThread();
    const turn = thread.send(scripted(world, say('Partial', { holdUntil: never })));
    const queued = thread.send(scripted(world, say('Queued.')));
    await queued.accepted;
    for await (const event of turn) if (event.type === 'item-delta') await turn.interrupt();

    expect(await turn.result).toMatchObject({ status: 'interrupted', failure: null });
    expect((await queued.result).status).toBe('paused');
    expect((await world.read('live-items', { threadId: thread.id })).data.map(({ state }) => state)).not.toContain(
      'streaming',
    );
    expect(await thread.send(scripted(world, say('Next.'))).result).toMatchObject({
      status: 'completed',
      text: 'Next.',
    });
    expect((await rejection(thread.interrupt())).message).toContain('nothing to interrupt');
  });

  test('never misses with an interrupt sent straight after the input', async () => {
    const { world } = context;
    // A thread's first input takes the longest to become a turn.
    const thread = await (context.isSlowToStart ? context.anyThread() : context.newThread());
    for (let round = 0; round < 6; round++) {
      const input = await world.send('message', thread.id, scripted(world, { kind: 'hang' }));
      const interrupt = await world.act({ kind: 'interrupt', threadId: thread.id });
      expect((await world.settled(input)).completion).toBe('interrupted');
      expect(await world.settled(interrupt)).toMatchObject({ delivery: 'acknowledged', relatedActionId: input.id });
    }
    expect((await thread.send(scripted(world, say('Still fine.'))).result).text).toBe('Still fine.');
  });

  test('ends the command that an interrupted turn was running', async () => {
    const { world } = context;
    const { command, started, ended } = longCommand(world);
    const thread = await context.anyThread();
    const turn = thread.send(scripted(world, { kind: 'command', command }), { onApproval: () => 'accept' });
    await started;
    await thread.interrupt();
    expect((await turn.result).status).toBe('interrupted');
    await ended;
  });

  test('expires the approval of an interrupted turn', async () => {
    const { world } = context;
    const thread = await context.anyThread();
    const turn = thread.send(scripted(world, { kind: 'command', command: 'touch never.txt' }));
    const { approvalId } = await turn.result;
    await turn.interrupt();
    expect((await turn.wait()).status).toBe('interrupted');
    expect(await world.read('approval', { approvalId })).toMatchObject({ state: 'expired', presentation: null });
    expect((await rejection(world.hq.approvals.reply(approvalId, 'accept'))).message).toContain('expired');
    expect((await thread.read()).state).toBe('idle');
  });
}
