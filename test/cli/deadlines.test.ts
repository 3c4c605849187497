import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AGENT, chunk } from '../support/acp-world.ts';
import { planFiles } from '../support/plans.ts';
import { agentPids, longCommand } from '../support/processes.ts';
import { createWorld, FORMS, launch, NODE, REPOSITORY } from '../support/world.ts';

const PROMPT = JSON.stringify({ updates: [chunk('Answer')] });
const MINE = `--acp-agent=mine=${NODE} "${AGENT}"`;

/** Stops the processes for as long as `during` takes. */
async function whileStopped(pids, during) {
  for (const pid of pids) process.kill(pid, 'SIGSTOP');
  try {
    return await during();
  } finally {
    for (const pid of pids) process.kill(pid, 'SIGCONT');
  }
}

/** An agent that starts only when the test lets it. */
function gatedAgent(world) {
  const [gate, script] = ['gate', 'gated'].map((name) => join(world.root, name));
  execFileSync('mkfifo', [gate]);
  writeFileSync(
    script,
    `#!/bin/sh\n[ "$PWD" != '${world.workspaceRoot}' ] || cat '${gate}'\nexec '${NODE}' '${AGENT}'\n`,
    { mode: 0o700 },
  );
  return { flag: `--acp-agent=gated=${script}`, open: () => writeFile(gate, '') };
}

describe('standard input and --timeout', () => {
  let world;
  let gated;
  beforeAll(async () => {
    world = await createWorld();
    gated = gatedAgent(world);
    await world.serve([MINE, gated.flag]);
  });
  afterAll(() => world.close());

  test('--timeout ends the wait for a pipe that stays open, and nothing is sent', async () => {
    const pipe = join(world.root, 'pipe');
    execFileSync('mkfifo', [pipe]);
    const commands = [
      ['run', 'Hi', '--provider=mine'],
      ['task', 'run', 'Hi', '--lead=mine'],
    ];
    const endings = await Promise.all(
      commands.map(
        (args) =>
          launch(['sh', '-c', 'exec "$@" <>"$0"', pipe, ...FORMS.executable, ...args, '--timeout=1'], {
            cwd: world.workspaceRoot,
            env: world.env,
          }).finished,
      ),
    );
    for (const { status, error } of endings)
      expect([status, error.message]).toEqual([4, expect.stringContaining('standard input was still open')]);
    expect(await world.hq.threads.list()).toEqual([]);
  });

  test('input on a socket is sent if it comes before the prompt is, and gives status 4 if it comes later', async () => {
    const early = world.start(['run', 'Hi', '--provider=gated', '--thread=early', '--detach'], { input: null });
    const late = world.start(['run', PROMPT, '--provider=mine'], { input: null });
    await early.printed('open but silent');
    await new Promise((resolve) => early.child.stdin.end('More', resolve));
    await gated.open();
    await late.printed('Answer');
    late.child.stdin.write('More');
    const [sent, dropped] = await Promise.all([early.finished, late.finished]);
    expect([sent.status, dropped.status, dropped.error.message]).toEqual([0, 4, expect.stringContaining('too late')]);
    await world.read('action-wait', { actionId: sent.stdout.trim(), until: 'settled' });
    const { data } = await world.read('live-items', { threadId: (await world.hq.threads.get('early')).id });
    expect(data[0].text).toBe('Hi\n\nMore');
  });

  test("a plan's check outlives the command that started it, and ends when its job is canceled", async () => {
    const { directory } = planFiles(world.workspaceRoot);
    const { command, started, ended } = longCommand(world);
    await world.cli(['plan', 'approve', directory, '--yes']);
    const run = await world.cli([
      'plan',
      'run',
      directory,
      '--provider=claude',
      `--check=${command}`,
      '--timeout=1',
      '--json',
    ]);
    expect([run.status, run.result.status]).toEqual([4, 'timeout']);
    await started;
    expect((await world.cli(['job', 'cancel', run.result.job.id])).result.state).toBe('canceled');
    await ended;
    expect((await world.cli(['plan', 'status', directory])).result.status.completedCount).toBe(0);
  });

  test('--timeout ends a command whose controller does not answer', async () => {
    const commands = [
      ['run', PROMPT, '--provider=mine'],
      ['wait', crypto.randomUUID()],
      ['task', 'wait'],
      ['steer', 'early', 'Hi'],
    ];
    const endings = await whileStopped([world.controller.child.pid], () =>
      Promise.all(commands.map((args) => world.cli([...args, '--timeout=1']))),
    );
    for (const { status, error } of endings)
      expect([status, error.message]).toEqual([4, expect.stringContaining('The time ran out')]);
  });
});

describe('time asleep', () => {
  const TIMEOUT_SECONDS = 3;

  test('fails neither a thread that is opening nor a turn that is starting', async () => {
    await using world = await createWorld();
    const gated = gatedAgent(world);
    await world.serve([MINE, gated.flag, `--provider-timeout=${TIMEOUT_SECONDS}`]);
    await world.hq.provider('gated').capabilities();
    const thread = await world.hq.threads.create({ provider: 'mine' });
    const [agentPid] = agentPids(world);
    const run = await whileStopped([agentPid], async () => {
      const opening = world.start(['run', PROMPT, '--provider=gated']);
      await world.event(undefined, ({ type, threadId }) => type === 'thread-created' && threadId !== thread.id);
      const turn = thread.send(PROMPT);
      await turn.accepted;
      await whileStopped([world.controller.child.pid, opening.child.pid], () =>
        Bun.sleep((TIMEOUT_SECONDS + 1) * 1000),
      );
      // The controller has run its overdue timers by the time that it answers.
      expect((await world.receipt(turn.id)).delivery).toBe('submitted');
      return { opening, turn };
    });
    await gated.open();
    expect(await run.opening.finished).toMatchObject({ status: 0, stdout: 'Answer\n' });
    expect((await run.turn.result).status).toBe('completed');
  });

  test('is left out by a timer, which still expires and then lets its process exit', async () => {
    const program = `
      import { AwakeTimer } from ${JSON.stringify(join(REPOSITORY, 'src/shared/base/async.ts'))};
      const timer = new AwakeTimer(1000, () => console.log('expired'));
      new AwakeTimer(Infinity, () => console.log('never'));
      new AwakeTimer(600_000).unref();
      process.on('SIGCONT', () => console.log(timer.remainingMs > 0 ? 'awake' : 'overdue'));
      process.stdout.write('started\\n', () => process.kill(process.pid, 'SIGSTOP'));`;
    const { child, finished } = launch([NODE, '--input-type=module', '-e', program], { env: {} });
    await once(child, 'output');
    await Bun.sleep(1500);
    child.kill('SIGCONT');
    expect((await finished).stdout).toBe('started\nawake\nexpired\n');
  });
});
