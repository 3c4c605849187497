import { describe, expect, test } from 'bun:test';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { PROVIDERS_AND_FORMS } from '../../support/matrix.ts';
import { agentPids, DETACHED, isAlive, longCommand } from '../../support/processes.ts';
import { CODEX_LAUNCHER, createWorld, rejection, say, scripted } from '../../support/world.ts';

describe.each(PROVIDERS_AND_FORMS)('%s on %s', (provider, form) => {
  /** A thread in the middle of a shell command, with one input done before it and one queued behind it. */
  async function busyThread(world) {
    const { id: threadId } = await world.hq.threads.create({ provider, name: 'work' });
    const done = await world.settled(world.send('queue', threadId, scripted(world, say('First.'))));
    const { command, started } = longCommand(world);
    const prompts = { running: scripted(world, { kind: 'command', command }), queued: scripted(world, say('Queued.')) };
    const running = await world.send('queue', threadId, prompts.running);
    const queued = await world.send('queue', threadId, prompts.queued);
    const { approvalId } = await world.event(threadId, ({ type }) => type === 'approval-requested');
    await world.hq.approvals.reply(approvalId, 'accept');
    return { threadId, done, running, queued, prompts, shellPid: await started };
  }

  test('after kill -9, the next serve ends what was left, keeps every receipt and sends nothing again', async () => {
    await using world = await createWorld({ form, codexPath: CODEX_LAUNCHER });
    await world.serve();
    const { threadId, done, running, queued, prompts, shellPid } = await busyThread(world);
    const leftovers = [...agentPids(world), shellPid];
    const { runtimeEpoch } = await world.read('status');
    await world.killController();
    await world.serve();

    expect(leftovers.filter(isAlive)).toEqual([]);
    expect((await world.read('status')).runtimeEpoch).not.toBe(runtimeEpoch);
    expect(await world.receipt(done.id)).toEqual(done);
    const cut = await world.receipt(running.id);
    expect(cut).toMatchObject({ delivery: 'acknowledged', completion: 'unknown' });
    expect(await world.receipt(queued.id)).toMatchObject({
      delivery: 'queued',
      isPaused: true,
      queuedInput: { text: prompts.queued },
    });
    expect(await world.thread(threadId)).toMatchObject({ state: 'closed', activeActionId: null, pausedCount: 1 });
    expect(await world.send('queue', threadId, prompts.running, running.id)).toEqual(cut);
    const stale = { id: crypto.randomUUID(), runtimeEpoch, command: { kind: 'thread-close', threadId } };
    expect((await rejection(world.read('action', { action: stale }))).message).toContain('runtimeEpoch');
    expect((await world.cli(['wait', running.id])).status).toBe(4);
    expect((await world.cli(['wait', queued.id])).status).toBe(3);

    expect((await world.cli(['run', scripted(world, say('New.')), '--thread', 'work'])).stdout).toBe('New.\n');
    expect(Object.values(prompts).map(world.model.timesPrompted)).toEqual([1, 0]);
    await world.cli(['queue-resume', 'work']);
    expect((await world.cli(['wait', queued.id])).stdout).toBe('Queued.\n');
  });

  test('a provider killed mid-turn takes its shell children with it, and leaves the other provider alone', async () => {
    await using world = await createWorld({ form, codexPath: CODEX_LAUNCHER });
    await world.serve();
    const other = await world.hq.threads.create({ provider: provider === 'claude' ? 'codex' : 'claude' });
    const gate = Promise.withResolvers();
    const otherTurn = other.send(scripted(world, say('Unharmed.', { after: gate.promise })));
    const { threadId, running, queued, shellPid } = await busyThread(world);
    const [pid] = agentPids(world, `/${provider}`);
    process.kill(pid, 'SIGKILL');

    const receipt = await world.settled(running);
    expect([receipt.completion, receipt.failure.message]).toEqual([
      'unknown',
      expect.stringContaining(`${provider} was killed by SIGKILL`),
    ]);
    expect(isAlive(shellPid)).toBe(false);
    expect((await world.thread(threadId)).state).toBe('closed');
    expect((await world.receipt(queued.id)).isPaused).toBe(true);
    gate.resolve();
    expect((await otherTurn.result).text).toBe('Unharmed.');
    expect((await world.cli(['run', scripted(world, say('Back.')), '--thread', 'work'])).stdout).toBe('Back.\n');
  });

  test('stop interrupts a running turn, pauses the queue and leaves no process', async () => {
    await using world = await createWorld({ form, codexPath: CODEX_LAUNCHER });
    await world.serve();
    const { running, queued, shellPid } = await busyThread(world);
    const pids = [...agentPids(world), shellPid];
    expect((await world.cli(['stop'])).status).toBe(0);
    expect((await world.controller.finished).status).toBe(0);
    expect(pids.filter(isAlive)).toEqual([]);
    await world.serve();
    expect((await world.receipt(running.id)).completion).toBe('interrupted');
    expect((await world.receipt(queued.id)).isPaused).toBe(true);
  });
});

test('ends a shell child that has lost both its parent and its process group', async () => {
  await using world = await createWorld();
  await world.serve();
  const { command, started } = longCommand(world, DETACHED);
  const thread = await world.hq.threads.create({ provider: 'claude' });
  await thread.send(scripted(world, { kind: 'command', command: `${command} >/dev/null 2>&1` }), {
    onApproval: () => 'accept',
  }).result;
  const pid = await started;
  await world.killController();
  expect(isAlive(pid)).toBe(true);
  await world.serve();
  expect(isAlive(pid)).toBe(false);
});

test('a run whose controller is killed starts another, reports the turn as uncertain, and expires its approval', async () => {
  await using world = await createWorld();
  await world.serve();
  const asking = await world.cli([
    'run',
    scripted(world, { kind: 'command', command: 'touch x' }),
    '--provider=codex',
    '--json',
  ]);
  const prompt = scripted(world, { kind: 'hang' });
  const run = world.start(['run', prompt, '--provider=claude', '--json']);
  await world.model.waitForRequest(prompt);
  await world.killController();

  const { status, result } = await run.finished;
  expect([status, result.status]).toEqual([4, 'uncertain']);
  expect(world.model.timesPrompted(prompt)).toBe(1);
  expect((await world.cli(['approve', asking.result.approvalId])).error.message).toContain('expired');
});

test('racing clients end up with one controller, also over a dead one and a very long state root', async () => {
  await using world = await createWorld();
  const stateRoot = ['--state-root', join(world.root, 'state 状態', 'x'.repeat(150))];
  const race = async () => {
    const runs = await Promise.all(Array.from({ length: 6 }, () => world.cli(['managed-threads', ...stateRoot])));
    expect(runs.map(({ status, stderr }) => [status, stderr])).toEqual(Array(6).fill([0, '']));
    return (await world.cli(['status', ...stateRoot])).result.pid;
  };
  try {
    const pid = await race();
    process.kill(pid, 'SIGKILL');
    expect(await race()).not.toBe(pid);
    expect((await world.cli(['serve', ...stateRoot])).error.code).toBe('JG_AGENT_HQ_RUNTIME_OWNED');
  } finally {
    await world.cli(['stop', ...stateRoot]);
  }
});

test('a controller whose state root is deleted ends its agents and exits', async () => {
  await using world = await createWorld();
  await world.serve();
  await world.hq.threads.create({ provider: 'claude' });
  const pids = agentPids(world);
  rmSync(world.stateRoot, { recursive: true });
  await world.controller.finished;
  expect(pids.filter(isAlive)).toEqual([]);
});
