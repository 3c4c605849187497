import { expect, test } from 'bun:test';
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  acquireHqLock,
  getOwnerLiveness,
  HQ_LOCK_FILE,
  RUNTIME_DIRECTORY,
  readHqLockState,
  releaseHqLock,
  withHqLock,
} from 'jg-agent-hq';
import { temporaryRoot } from '../../support/fake-provider.ts';
import { launch, NODE, REPOSITORY, rejection } from '../../support/world.ts';

function plantLock(root, content) {
  mkdirSync(join(root, RUNTIME_DIRECTORY), { recursive: true, mode: 0o700 });
  writeFileSync(join(root, RUNTIME_DIRECTORY, HQ_LOCK_FILE), content, { mode: 0o600 });
}

test('reports its holder, and can be released twice', async () => {
  using place = temporaryRoot();
  const release = await acquireHqLock(place.root, '  save plan ');
  const { owner } = await readHqLockState(place.root);
  expect(await readHqLockState(place.root, owner.createdAt + 5)).toMatchObject({
    state: 'held',
    liveness: 'alive',
    ageMs: 5,
    owner: { pid: process.pid, command: 'save plan' },
  });
  await release();
  await release();
  expect(await readHqLockState(place.root)).toEqual({ state: 'free' });
});

test('serves one process in order, past a waiter that timed out or threw', async () => {
  using place = temporaryRoot();
  const release = await acquireHqLock(place.root, 'first');
  const order = [];
  const failure = new Error('Mine');
  const impatient = rejection(acquireHqLock(place.root, 'impatient', { timeoutMs: 0 }));
  const throwing = rejection(withHqLock(place.root, 'throwing', () => Promise.reject(failure)));
  const waiters = [1, 2, 3].map((each) =>
    withHqLock(`${place.root}/workspace/..`, 'waiter', async () => order.push(each)),
  );
  expect((await impatient).code).toBe('JG_AGENT_HQ_LOCK_TIMEOUT');
  await release();
  await Promise.all(waiters);
  expect([order, await throwing]).toEqual([[1, 2, 3], failure]);
});

test('excludes other processes, on Bun and on Node', async () => {
  using place = temporaryRoot();
  const counter = join(place.root, 'counter');
  writeFileSync(counter, '0');
  const program = `
    import { readFile, writeFile } from 'node:fs/promises';
    import { withHqLock } from 'jg-agent-hq';
    const add = async () => writeFile(process.env.COUNTER, String(Number(await readFile(process.env.COUNTER, 'utf8')) + 1));
    for (let round = 0; round < 50; round++) await withHqLock(process.env.ROOT, 'add', add, { pollIntervalMs: 1 });`;
  const options = { cwd: REPOSITORY, env: { COUNTER: counter, ROOT: place.root } };
  const runs = [[process.execPath], [NODE, '--input-type=module'], [NODE, '--input-type=module']].map(
    (runtime) => launch([...runtime, '-e', program], options).finished,
  );
  expect((await Promise.all(runs)).map(({ stderr }) => stderr)).toEqual(['', '', '']);
  expect(readFileSync(counter, 'utf8')).toBe('150');
});

test("never reclaims a dead holder's lock, which only its nonce releases", async () => {
  using place = temporaryRoot();
  const { pid } = Bun.spawnSync(['true']);
  expect([pid, process.pid, 0, -1].map(getOwnerLiveness)).toEqual(['dead', 'alive', 'unknown', 'unknown']);
  plantLock(place.root, JSON.stringify({ pid, nonce: 'theirs', command: 'write', createdAt: 1 }));
  expect((await rejection(acquireHqLock(place.root, 'mine'))).code).toBe('JG_AGENT_HQ_LOCK_ABANDONED');
  expect((await rejection(releaseHqLock(place.root, 'guess'))).code).toBe('JG_AGENT_HQ_LOCK_OWNERSHIP_CHANGED');
  await releaseHqLock(place.root, 'theirs');
  expect(await withHqLock(place.root, 'mine', async () => 'ran')).toBe('ran');
});

test('will not release a lock that has changed hands', async () => {
  using place = temporaryRoot();
  const release = await acquireHqLock(place.root, 'mine');
  plantLock(place.root, JSON.stringify({ pid: process.pid, nonce: 'theirs', command: 'write', createdAt: 1 }));
  expect((await rejection(release())).code).toBe('JG_AGENT_HQ_LOCK_OWNERSHIP_CHANGED');
  expect((await readHqLockState(place.root)).owner.nonce).toBe('theirs');
});

test.each([
  ['an empty file inside the setup window', '', { timeoutMs: 0 }, 'LOCK_TIMEOUT'],
  ['an empty file past it', '', { setupWindowMs: 0 }, 'LOCK_ABANDONED'],
  ['a torn record', '{"pid":', {}, 'LOCK_ABANDONED'],
  [
    'an oversized record',
    JSON.stringify({ pid: process.pid, nonce: 'n', command: 'x'.repeat(20_000), createdAt: 1 }),
    {},
    'LOCK_ABANDONED',
  ],
])('%s is unreadable', async (_name, content, options, code) => {
  using place = temporaryRoot();
  plantLock(place.root, content);
  expect((await readHqLockState(place.root)).state).toBe('unreadable');
  expect((await rejection(acquireHqLock(place.root, 'mine', options))).code).toBe(`JG_AGENT_HQ_${code}`);
});

test('refuses bad arguments before it writes, and a directory that others can enter', async () => {
  using place = temporaryRoot();
  for (const args of [
    [' '],
    ['two\nlines'],
    ['x'.repeat(20_000)],
    ['ok', { timeoutMs: -1 }],
    ['ok', { pollIntervalMs: 0 }],
    ['ok', { setupWindowMs: 1 / 0 }],
  ]) {
    expect((await rejection(acquireHqLock(place.root, ...args))).kind).toBe('invalid-request');
  }
  const directory = join(place.root, RUNTIME_DIRECTORY);
  expect(existsSync(directory)).toBe(false);
  mkdirSync(directory);
  chmodSync(directory, 0o750);
  expect((await rejection(acquireHqLock(place.root, 'mine'))).code).toBe('JG_AGENT_HQ_STATE_ROOT_UNSAFE');
});
