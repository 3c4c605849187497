import { describe, expect, test } from 'bun:test';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { longCommand } from '../../support/processes.ts';
import { createWorld, FORMS, launch } from '../../support/world.ts';

describe.each(['executable', 'Node'])('with-lock, on %s', (form) => {
  const locked = (name, script, ...flags) => ['with-lock', name, ...flags, '--', 'sh', '-c', script];
  const directoryOf = ({ env }) => join(env.HOME, '.local/state/jg-agent-hq/locks');

  test('lets one command in at a time, whatever the letter case of its name', async () => {
    await using world = await createWorld({ form });
    const script = 'mkdir inside && echo x >> count && rmdir inside';
    const runs = await Promise.all(
      ['部署-A', '部署-a', ' 部署-a', '部署-A'].map((name) => world.cli(locked(name, script))),
    );
    expect(runs.map(({ status }) => status)).toEqual([0, 0, 0, 0]);
    expect([readFileSync(join(world.workspaceRoot, 'count'), 'utf8'), readdirSync(directoryOf(world))]).toEqual([
      'x\n'.repeat(4),
      [],
    ]);
    expect(existsSync(world.stateRoot) && readdirSync(world.stateRoot).includes('hq.sqlite')).toBe(false);
  });

  test('passes input, arguments and the exit status through, and may be nested', async () => {
    await using world = await createWorld({ form });
    const inner = [
      ...FORMS[form],
      'with-lock',
      'a',
      '--',
      'sh',
      '-c',
      'cat; printf %s "$1"; exit 7',
      'sh',
      '--help $HOME',
    ];
    expect(await world.cli(['with-lock', 'a', '--', ...inner], { input: 'In ' })).toMatchObject({
      status: 7,
      stdout: 'In --help $HOME',
    });
    expect((await world.cli(['with-lock', 'a', '--', 'no-such-program'])).status).toBe(127);
    expect((await world.cli(locked('../a', 'true'))).error.message).toContain("A lock's name");
    expect(readdirSync(directoryOf(world))).toEqual([]);
  });

  test('is listed while it is held, and outlasts a kill for as long as its command lives', async () => {
    await using world = await createWorld({ form });
    await world.serve();
    const { command, started, ended } = longCommand(world);
    const holder = world.start(locked('build', `${command} >/dev/null 2>&1 # secret`));
    const pid = await started;
    const listing = await world.read('locks');
    expect(listing.data).toMatchObject([
      { name: 'build', liveness: 'alive', owner: { pid: holder.child.pid, command: 'sh' } },
    ]);
    expect((await world.cli(['locks'])).result).toEqual(listing);
    holder.child.kill('SIGKILL');
    expect((await world.cli(locked('build', 'true', '--timeout=0.3'))).error.code).toBe('JG_AGENT_HQ_LOCK_TIMEOUT');
    const waiters = [1, 2].map(() => world.start(locked('build', 'mkdir inside && rmdir inside')));
    await Promise.all(waiters.map((waiter) => waiter.printed('Waiting for the lock build')));
    process.kill(pid, 'SIGKILL');
    await ended;
    expect((await Promise.all(waiters.map(({ finished }) => finished))).map(({ status }) => status)).toEqual([0, 0]);
    expect((await world.read('locks')).data).toEqual([]);
  });

  test('stays held while a child of a terminated command lives', async () => {
    await using world = await createWorld({ form });
    const { command, started, ended } = longCommand(world);
    const holder = world.start(locked('a', `${command} >/dev/null 2>&1; echo never`));
    const pid = await started;
    holder.child.kill('SIGTERM');
    await holder.finished;
    expect((await world.cli(locked('a', 'true', '--timeout=0'))).error.code).toBe('JG_AGENT_HQ_LOCK_TIMEOUT');
    process.kill(pid);
    await ended;
    expect((await world.cli(locked('a', 'true'))).status).toBe(0);
  });

  test('needs its dashes, and passes process substitutions on', async () => {
    await using world = await createWorld({ form });
    for (const args of [
      ['a', 'echo', '--label', 'x'],
      ['--', 'echo', 'hi'],
    ])
      expect((await world.cli(['with-lock', ...args])).error.message).toContain('NAME -- COMMAND');
    expect((await world.cli(['with-lock', 'a', '--', '/etc/passwd/x'])).status).toBe(126);
    const shell = launch(['bash', '-c', '"$@" with-lock a -- cat <(echo x)', 'bash', ...FORMS[form]], {
      env: world.env,
    });
    expect((await shell.finished).stdout).toBe('x\n');
  });

  test('passes on a signal that comes the moment the command starts', async () => {
    await using world = await createWorld({ form });
    const { status } = await world.start(locked('a', 'kill $PPID; exec sleep 5')).finished;
    expect([status, readdirSync(directoryOf(world))]).toEqual([143, []]);
  });

  test("passes a signal on and then releases, and never takes over another program's lock", async () => {
    await using world = await createWorld({ form });
    const holder = world.start(locked('a', 'echo ready; exec sleep 60'));
    await holder.printed('ready');
    holder.child.kill('SIGTERM');
    expect([(await holder.finished).status, readdirSync(directoryOf(world))]).toEqual([143, []]);
    const owner = { pid: holder.child.pid, nonce: 'n', command: 'backup.sh', createdAt: 1 };
    writeFileSync(join(directoryOf(world), 'a.lock'), `\ufeff${JSON.stringify(owner)}\r\n`);
    writeFileSync(join(directoryOf(world), 'b.lock'), 'Mine');
    expect((await world.cli(locked('a', 'true'))).error.code).toBe('JG_AGENT_HQ_LOCK_ABANDONED');
    expect((await world.cli(['locks'])).result.data).toMatchObject([
      { owner, liveness: 'dead' },
      { owner: null, liveness: 'unknown' },
    ]);
  });
});
