// macOS hides the environment of its own shells. On any system, a cleared environment looks the same.
import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DETACHED, isAlive, longCommand } from '../../support/processes.ts';
import { createWorld, launch, scripted } from '../../support/world.ts';

const MARKER = 'JG_AGENT_HQ_PROCESS_TREE';

test('closing a thread ends an orphan whose top shows no marker, and spares a daemon that ran a job for it', async () => {
  await using world = await createWorld();
  await world.serve();
  const thread = await world.hq.threads.create({ provider: 'claude' });
  const [marked, unmarked, job] = [longCommand(world), longCommand(world), longCommand(world)];
  const [script, markerFile, topFile] = ['top.sh', 'marker', 'top'].map((name) => join(world.root, name));
  await Bun.write(
    script,
    `echo $$ >${topFile}\n${unmarked.command} &\n${MARKER}=$(cat ${markerFile}) ${marked.command} &\nexec sleep 120\n`,
  );
  const command = `echo $${MARKER} >${markerFile}; ${DETACHED} env -i /bin/sh ${script} >/dev/null 2>&1`;
  await thread.send(scripted(world, { kind: 'command', command }), { onApproval: () => 'accept' }).result;
  const pids = await Promise.all([marked.started, unmarked.started]);
  pids.push(Number(readFileSync(topFile, 'utf8')));
  const daemon = launch(['perl', '-e', 'system @ARGV; sleep 120', `${MARKER}=$(cat ${markerFile}) ${job.command}`], {
    env: world.env,
  });
  try {
    pids.push(await job.started);
    await thread.close();
    expect([pids.filter(isAlive), isAlive(daemon.child.pid)]).toEqual([[], true]);
  } finally {
    daemon.child.kill();
  }
});

test('a lock stays held while an orphan of its command lives that shows no marker', async () => {
  await using world = await createWorld();
  const { command, started, ended } = longCommand(world, 'exec env -i');
  const take = ['with-lock', 'a', '--timeout=0', '--', 'true'];
  const holder = world.start(['with-lock', 'a', '--', 'sh', '-c', `${command} >/dev/null 2>&1`]);
  const pid = await started;
  holder.child.kill('SIGKILL');
  await holder.finished;
  const { stderr } = await world.cli(take);
  process.kill(pid);
  await ended;
  expect([stderr, (await world.cli(take)).status]).toEqual([expect.stringContaining('JG_AGENT_HQ_LOCK_TIMEOUT'), 0]);
});
