import { Database } from 'bun:sqlite';
import { describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { acquireHqLock, isPreviousRuntimeStopped, readHqLockState } from 'jg-agent-hq';
import { sha256 } from '../../support/delegation.ts';
import { IS_THOROUGH } from '../../support/matrix.ts';
import { CHECKS, IDS, MILESTONES, PLAN, planWorld } from '../../support/plans.ts';
import { launch, NODE, REPOSITORY, rejection } from '../../support/world.ts';

const COMPLETE = { kind: 'complete', milestoneId: IDS[0], ...CHECKS };
const ALL_FILES = ['coordination.json', 'milestones.md', 'plan.md'];

/** Has another process's controller make the change and meet the fault, then takes the state root back. */
async function withFault(world, fault, options = {}) {
  await world.runtime.close();
  const given = JSON.stringify({
    options: { ...world.options, ...options },
    directory: world.files.directory,
    ...fault,
  });
  const { stdout, stderr } = await launch([NODE, join(REPOSITORY, 'test/support/plan-crash.ts'), given], {}).finished;
  expect(stderr).toBe('');
  const [request, ending] = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  await world.start({ isPreviousRuntimeStopped, ...options });
  return { request, ending };
}

describe('a kill at any step of a write is repaired by the same action', () => {
  test.each([
    ['the first record', { kind: 'register' }, 12, MILESTONES],
    ['a completion', COMPLETE, 16, MILESTONES.replace('pending', 'done')],
    [
      'the progress of an input',
      { kind: 'queue', milestoneId: IDS[0] },
      14,
      MILESTONES.replace('pending', 'in progress'),
    ],
  ])('%s', async (_name, change, steps, milestones) => {
    let step = 1;
    // The fault campaign kills at every step too.
    for (; ; step += IS_THOROUGH ? 1 : 5) {
      await using world = await planWorld({ isApproved: change.kind !== 'register' });
      const { files, plan } = world;
      const options = step % 2 ? {} : { coordinationRoot: world.root };
      const { request, ending } = await withFault(world, { change, step }, options);
      if (ending) break;
      const { pendingActionId, completedCount, state } = await plan.status();
      const planBefore = files.read('plan.md');
      if (pendingActionId) expect(state).toBe('blocked');
      if (completedCount > 0) expect(files.read('coordination.json')).toContain('npm test');

      const error = await world.runtime.request(request).then(
        () => null,
        (thrown) => thrown,
      );
      // The input's authority ended with its controller. Its progress is written only if that had been begun.
      expect(error?.reason).toBe(change.kind === 'queue' ? 'restarted' : undefined);
      const wasBegun = change.kind !== 'queue' || pendingActionId || planBefore !== PLAN;
      expect(files.read('milestones.md')).toBe(wasBegun ? milestones : MILESTONES);
      if (planBefore !== PLAN) expect(files.read('plan.md')).toBe(planBefore);
      expect((await plan.status()).pendingActionId).toBeNull();
      const { history } = JSON.parse(files.read('coordination.json'));
      expect(history.filter(({ kind }) => kind === change.kind)).toHaveLength(change.kind === 'queue' ? 0 : 1);
      expect([step, readdirSync(files.directory).sort(), world.fake.turns]).toEqual([step, ALL_FILES, []]);
    }
    expect(step).toBeGreaterThanOrEqual(steps);
  });
});

test('a hand edit before the final comparison is never overwritten, and can be settled either way', async () => {
  const outcomes = new Set();
  // From the taking of the document locks to the writing of the last draft.
  for (const [editedFile, step] of [
    ['milestones.md', 6],
    ['milestones.md', 7],
    ['plan.md', 7],
    ['plan.md', 8],
    ['plan.md', 9],
  ]) {
    await using world = await planWorld();
    const { files, plan } = world;
    const { request, ending } = await withFault(world, { change: COMPLETE, step, editedFile });
    expect([ending.hasFaulted, ending.error.kind]).toEqual([true, 'state-conflict']);
    expect(files.read(editedFile)).toEndWith('\nBy hand.\n');
    const { pendingActionId, completedCount } = await plan.status();
    expect(completedCount).toBe(0);
    outcomes.add(pendingActionId ? 'pending' : 'untouched');
    if (!pendingActionId) continue;
    expect(await rejection(world.runtime.request(request))).toMatchObject({ reason: 'document-changed' });
    expect(await rejection(world.change('register'))).toMatchObject({ reason: 'write-pending' });
    const changed = { kind: 'plan', command: { ...request.command, milestoneId: IDS[1] } };
    expect((await rejection(world.runtime.request(changed))).message).toContain('other content');
    files.edit(editedFile, '\nBy hand.\n', '');
    const resolution = step % 2 ? 'abandon' : 'replay';
    const { status } = await plan.change('write-recover', { actionId: pendingActionId, resolution });
    expect([status.pendingActionId, status.blockers[0]?.reason]).toEqual([
      null,
      step % 2 ? 'done-without-evidence' : undefined,
    ]);
  }
  expect([...outcomes]).toEqual(['untouched', 'pending']);
});

test("another program's document lock is a conflict, is never taken over, and does not keep a revocation from working", async () => {
  await using world = await planWorld();
  const { running } = await world.working();
  world.files.write(
    '.milestones.md.lock',
    JSON.stringify({ pid: 2 ** 22 + 1, nonce: 'n', command: 'editor', createdAt: 0 }),
  );
  expect(await rejection(world.change('revoke'))).toMatchObject({
    code: 'JG_AGENT_HQ_ACTION_CONFLICT',
    reason: 'document-locked',
  });
  expect((await running.result).status).toBe('interrupted');
  expect(readdirSync(world.files.directory).sort()).toEqual(['.milestones.md.lock', ...ALL_FILES]);
});

test('a change waits for the lock under the coordination root, and a read does not', async () => {
  await using world = await planWorld({ isApproved: false });
  await world.runtime.close();
  await world.start({ coordinationRoot: world.root });
  const release = await acquireHqLock(world.root, 'Backup');
  const registered = world.change('register');
  await world.plan.status();
  await world.plan.status();
  expect(existsSync(world.files.path('coordination.json'))).toBe(false);
  await release();
  expect((await registered).kind).toBe('registered');
  expect([await readHqLockState(world.root), existsSync(join(world.stateRoot, '.runtime'))]).toEqual([
    { state: 'free' },
    false,
  ]);
});

test('a read changes no file, and a replaced file is private', async () => {
  await using world = await planWorld({ isApproved: false });
  const modes = () => ['plan.md', 'milestones.md'].map((name) => statSync(world.files.path(name)).mode & 0o777);
  const before = modes();
  await world.approve();
  expect([modes(), world.files.read('plan.md')]).toEqual([before, PLAN]);
  await world.complete(IDS[0]);
  expect(modes()).toEqual([0o600, 0o600]);
});

test('a record that is full, damaged or newer is refused and kept', async () => {
  await using world = await planWorld();
  const { files } = world;
  const record = JSON.parse(files.read('coordination.json'));
  const expected = await world.revision();
  for (const [text, cause] of [
    [JSON.stringify({ ...record, formatVersion: 2 }), 'newer version'],
    [JSON.stringify({ ...record, completions: [{}] }), 'damaged at "completions.0'],
    ['<<<<<<< HEAD\n', 'not JSON'],
    [' '.repeat(8 * 2 ** 20 + 1), 'past the limit'],
  ]) {
    files.write('coordination.json', text);
    const { code, message } = await rejection(world.plan.change('register', { expected }));
    expect([code, message, files.read('coordination.json') === text]).toEqual([
      'JG_AGENT_HQ_PLAN_INVALID',
      expect.stringContaining(cause),
      true,
    ]);
  }
  files.write('coordination.json', `\ufeff${JSON.stringify(record, null, 1).replaceAll('\n', '\r\n')}`);
  expect(await world.plan.status()).toMatchObject({ state: 'ready', disagreement: null });
  using db = new Database(world.runtime.storage.databasePath);
  const full = { ...record, history: Array(8192).fill(record.history[0]) };
  db.run('UPDATE hq_plan_decisions SET record = ?', [JSON.stringify(full)]);
  expect((await rejection(world.plan.change('register', {}))).message).toContain('8192 decisions');
});

test('a document that is a link, or a plan outside the roots, is refused', async () => {
  await using world = await planWorld();
  const { files } = world;
  const other = join(world.root, 'other.md');
  linkSync(files.path('plan.md'), other);
  expect((await rejection(world.plan.status())).message).toContain('hard link');
  rmSync(files.path('plan.md'));
  symlinkSync(other, files.path('plan.md'));
  expect((await rejection(world.plan.status())).message).toContain('symbolic link');
  expect((await rejection(world.hq.plans.at(world.root).status())).kind).toBe('access-denied');
  for (const kind of ['register', 'revoke', 'revision-begin']) {
    const error = await rejection(world.hq.plans.at(join(world.workspaceRoot, 'nothing')).change(kind, {}));
    expect(error.kind).toBe('not-found');
  }
});

test('checkout evidence has hashes, link targets, deletions and the Git position, and stays inside its checkout', async () => {
  await using world = await planWorld({ env: { PATH: '/usr/bin:/bin', HOME: '/nonexistent' } });
  const directory = world.workspaceRoot;
  const git = (...args) =>
    launch(['git', '-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
      cwd: directory,
      env: { PATH: '/usr/bin:/bin' },
    }).finished;
  await git('init', '-b', 'work');
  await git('commit', '--allow-empty', '-m', 'First');
  mkdirSync(join(directory, 'src'));
  writeFileSync(join(directory, 'src/出 put.csv'), 'a,b');
  symlinkSync('/etc/hostname', join(directory, 'link'));
  symlinkSync(world.root, join(directory, 'out'));
  symlinkSync('.git', join(directory, 'in'));
  const claim = (...paths) => ({ checkouts: [{ repository: 'app', directory, claimReference: 'Mine', paths }] });
  for (const path of ['../x', '/etc/hostname', '.git/HEAD', 'a/.Backup/b', 'out/x', 'in/HEAD', 'src'])
    expect([path, (await rejection(world.complete(IDS[0], claim(path)))).kind]).toEqual([path, 'invalid-request']);
  await world.complete(IDS[0], { id: randomUUID(), ...claim('src/出 put.csv', 'link', 'gone/file') });
  expect(JSON.parse(world.files.read('coordination.json')).completions[0].checkouts).toMatchObject([
    {
      branch: 'work',
      head: (await git('rev-parse', 'HEAD')).stdout.trim(),
      files: [
        { kind: 'file', sha256: sha256('a,b'), byteCount: 3 },
        { kind: 'link', target: '/etc/hostname' },
        { kind: 'deleted' },
      ],
    },
  ]);
});
