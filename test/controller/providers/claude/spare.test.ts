import { expect, test } from 'bun:test';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { replaceCli } from '../../../support/native-setup.ts';
import { isAlive } from '../../../support/processes.ts';
import { createWorld, PINNED, say, scripted } from '../../../support/world.ts';

/** Each session's process announces itself to a server of the test before it becomes the real CLI. */
function watchStarts(world) {
  const starts = [];
  let arrival = Promise.withResolvers();
  const fetch = async (request) => {
    const [pid, cwd, args] = (await request.text()).split('\n');
    starts.push({ pid: Number(pid), cwd, nativeId: args.match(/--session-id=(\S+)/)?.[1] });
    arrival.resolve();
    arrival = Promise.withResolvers();
    return new Response();
  };
  const server = Bun.serve({ hostname: '127.0.0.1', port: 0, fetch });
  const announce = `printf '%s\\n' $$ "$PWD" "$*" | curl -s --data-binary @- ${server.url}`;
  replaceCli(world, 'claude', `case "$*" in *--session-id*) ${announce};; esac\nexec ${PINNED.claudePath} "$@"`);
  const at = async (index) => {
    while (starts.length <= index) await arrival.promise;
    return starts[index];
  };
  return { at, all: starts, [Symbol.asyncDispose]: () => server.stop(true) };
}

test('a new thread takes the spare when that fits, no listing shows one, and none outlives the controller', async () => {
  await using world = await createWorld();
  await using starts = watchStarts(world);
  await world.serve(['--warm=Claude']);
  const create = async (options) => {
    const thread = await world.hq.threads.create({ provider: 'claude', ...options });
    const prompt = scripted(
      world,
      { kind: 'agent-tool', name: 'hq_identity' },
      { kind: 'command', command: 'touch made' },
      say('Yes.'),
    );
    expect((await thread.send(prompt, { onApproval: () => 'accept' }).result).text).toBe('Yes.');
    expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain(thread.id);
    return (await thread.read()).nativeId;
  };
  expect(await create({ name: 'first' })).toBe((await starts.at(0)).nativeId);

  const unfit = await starts.at(1);
  const workspaceRoot = join(world.workspaceRoot, 'other');
  mkdirSync(workspaceRoot);
  expect(await create({ name: 'second', workspaceRoot })).not.toBe(unfit.nativeId);
  const dead = await starts.at(3);
  expect(dead.cwd).toBe(workspaceRoot);
  process.kill(dead.pid, 'SIGKILL');
  expect(await create({ name: 'third', workspaceRoot })).not.toBe(dead.nativeId);

  const last = await starts.at(5);
  await world.read('observation-pace', { pace: 'live' });
  for (const listing of [
    await world.read('threads', { provider: 'claude' }),
    await world.read('active-sessions', { includeIdle: true }),
  ])
    expect(listing.data.map(({ name }) => name).sort()).toEqual(['first', 'second', 'third']);
  await world.cli(['stop']);
  expect([isAlive(unfit.pid), isAlive(last.pid)]).toEqual([false, false]);
  expect((await world.cli(['serve', '--warm=codex'])).error.message).toContain('only claude can');
});

test('threads that come one after another do not keep the spare from being replaced', async () => {
  await using world = await createWorld();
  await using starts = watchStarts(world);
  await world.serve(['--warm=claude']);
  await starts.at(0);
  const taken = [];
  while (taken.length < 2) {
    const before = starts.all.map(({ nativeId }) => nativeId);
    const thread = await world.hq.threads.create({ provider: 'claude' });
    const { nativeId } = await thread.read();
    if (before.includes(nativeId)) taken.push(nativeId);
    await thread.close();
  }
  expect(new Set(taken).size).toBe(2);
});
