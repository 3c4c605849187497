import { afterEach, beforeEach, describe, expect, test } from 'bun:test';
import { chmodSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fakeJobWorld, jobWorld } from '../../support/jobs.ts';
import { rejection, say, scripted } from '../../support/world.ts';

describe('with a manual clock', () => {
  let world;
  let schedules;
  beforeEach(async () => {
    world = await fakeJobWorld();
    schedules = world.hq.schedules;
  });
  afterEach(() => world[Symbol.asyncDispose]());

  const add = (options) =>
    schedules.add({
      name: 'nightly',
      timeZone: 'UTC',
      work: { kind: 'job', provider: 'fake', prompt: 'Tidy up' },
      ...options,
    });
  const read = async () => (await schedules.list())[0];
  const nextOf = ({ nextAt }) => nextAt && new Date(nextAt).toISOString().slice(0, 16);

  async function finishRun() {
    (await world.nextTurn()).complete();
    await world.hq.jobs.wait((await read()).last.jobId);
    return read();
  }

  test('missed times become one run, which no restart and no clock that is set back repeats', async () => {
    await add({ cron: '0 2 * * *' });
    await world.restart(() => world.clock.set('2030-01-05T12:00Z'));
    expect(await finishRun()).toMatchObject({ runCount: 1, nextAt: Date.parse('2030-01-06T02:00Z') });
    await world.restart(() => world.clock.set('2030-01-05T01:00Z'));
    await schedules.pause('nightly');
    expect(nextOf(await schedules.resume('nightly'))).toBe('2030-01-06T02:00');
    world.clock.set('2030-01-06T02:00Z');
    expect(await finishRun()).toMatchObject({ runCount: 2, last: { state: 'passed' } });
    expect(readFileSync(join(world.stateRoot, 'due'), 'utf8')).toMatch(/^\d+\n$/);
  });

  test('times that come during a run wait for its end, and become one', async () => {
    await add({ cron: '* * * * *' });
    world.clock.set('2030-01-01T00:01Z');
    const first = await world.nextTurn();
    world.clock.set('2030-01-01T00:10:30Z');
    expect((await rejection(schedules.run('nightly'))).message).toContain('has not ended');
    first.complete();
    const after = await finishRun();
    expect([after.runCount, nextOf(after)]).toEqual([2, '2030-01-01T00:11']);
  });

  test.each([
    ['comes twice', '2030-10-26T12:00Z', ['2030-10-27T00:30', '2030-10-28T01:30']],
    ['is left out', '2030-03-30T12:00Z', [expect.stringMatching(/^2030-03-31T01:[03]0/), '2030-04-01T00:30']],
  ])('a time of day that %s when the clocks change runs once', async (_how, now, times) => {
    world.clock.set(now);
    const added = await add({ cron: '30 2 * * *', timeZone: 'Europe/Berlin' });
    world.clock.set(added.nextAt);
    expect([nextOf(added), nextOf(await finishRun())]).toEqual(times);
  });

  test('a single time is read in its time zone, runs once, and does not run while paused', async () => {
    const times = ['23:00', '2030-01-31T9:05', '2030-01-31 09:05+01:00', '90m'];
    const added = await Promise.all(times.map((at, index) => add({ at, name: `s${index}`, timeZone: 'Asia/Tokyo' })));
    expect(added.map(nextOf)).toEqual(['2030-01-01T14:00', '2030-01-31T00:05', '2030-01-31T08:05', '2030-01-01T01:30']);
    for (const name of ['s1', 's2']) await schedules.remove(name);
    await schedules.pause('s3');
    world.clock.set('2030-06-01T00:00Z');
    await world.nextTurn();
    expect((await schedules.list()).map(({ name, runCount, nextAt }) => [name, runCount, nextAt]).sort()).toEqual([
      ['s0', 1, null],
      ['s3', 0, added[3].nextAt],
    ]);
  });

  test('a wrong time, or work that could not run, is refused at once', async () => {
    const problems = [
      [{ cron: '* * * * * *' }, 'five fields'],
      [{ cron: '61 * * * *' }, 'is no cron expression'],
      [{ cron: '0 0 30 2 *' }, 'no time that will come'],
      [{ at: '2030-02-30T10:00' }, 'is no time'],
      [{ at: '25:00' }, 'is no time'],
      [{ at: '2029-01-01' }, 'has passed'],
      [{ cron: '@daily', timeZone: 'Mars/Olympus' }, 'time zone'],
      [{ cron: '@daily', work: { kind: 'batch', provider: 'fake', backlog: '- A\n  - needs: b' } }, 'Line 2'],
    ];
    for (const [options, message] of problems) expect((await rejection(add(options))).message).toContain(message);
    expect(await schedules.list()).toEqual([]);
  });
});

test("the service's command starts the controller only once work is due, and that work has its author's environment", async () => {
  await using world = await jobWorld();
  const { root, env, stateRoot } = world;
  const prompt = scripted(world, say('Tidied.'));
  const added = await world.cli(['schedule', 'add', prompt, '--at', '2h', '--name', 'later', '--provider', 'claude']);
  expect(added.stderr).toContain('service install');
  expect(
    (await world.cli(['service', 'install'], { env: { ...env, PATH: join(root, 'bin') } })).error.message,
  ).toContain('No service was installed');

  writeFileSync(join(root, 'bin/systemctl'), `#!/bin/sh\necho "$*" >> ${root}/calls\n`);
  chmodSync(join(root, 'bin/systemctl'), 0o755);
  const { files } = (await world.cli(['service', 'install'])).result;
  expect(readFileSync(join(root, 'calls'), 'utf8')).toMatch(
    /daemon-reload\n--user enable --now jg-agent-hq-workspace-\w+\.timer\n$/,
  );
  expect(files[0].text).not.toContain('made-up');
  const [, ...args] = JSON.parse(`[${/^ExecStart=(.*)/m.exec(files[0].text)[1].replaceAll('" "', '","')}]`);
  const { CLAUDE_CODE_OAUTH_TOKEN: _token, ...bare } = env;
  const wake = () => world.cli(args, { cwd: '/', env: bare });
  await world.cli(['stop']);
  expect([(await wake()).status, existsSync(join(stateRoot, 'hq-owner.json'))]).toEqual([0, false]);

  await world.cli(['schedule', 'add', prompt, '--at', '1s', '--provider', 'claude']);
  await world.cli(['stop']);
  // Only the passing of real time makes it due.
  while (!existsSync(join(stateRoot, 'hq-owner.json'))) await wake();
  await world.model.waitForRequest(prompt);
  await world.cli(['service', 'uninstall']);
  expect(readdirSync(join(env.HOME, '.config/systemd/user'))).toEqual([]);
});
