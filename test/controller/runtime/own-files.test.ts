// What happens when the controller's own files, or those that a command names, are not what they should be.
import { expect, spyOn, test } from 'bun:test';
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { readWitness, Witness } from '../../../src/controller/core/store/witness.ts';
import { checkStorage } from '../../../src/controller/runtime/storage-check.ts';
import { checkStateDisk } from '../../../src/controller/system/state-disk.ts';
import { connectedTeam } from '../../support/connector.ts';
import { fakeWorld, temporaryRoot } from '../../support/fake-provider.ts';
import { rows } from '../../support/matrix.ts';
import { createWorld, FORMS, launch, rejection, say, scripted } from '../../support/world.ts';

const ownerOf = (stateRoot) => JSON.parse(fs.readFileSync(join(stateRoot, 'hq-owner.json'), 'utf8'));

test.each(['executable', 'Node'])('on %s, a controller listens again on a socket that was deleted', async (form) => {
  await using world = await (await createWorld({ form })).serve();
  const { stateRoot, pid } = await world.read('status');
  for (const command of ['status', 'status', 'stop']) {
    fs.rmSync(ownerOf(stateRoot).socketPath);
    const { status, result } = await world.cli([command]);
    expect([status, result.pid ?? pid]).toEqual([0, pid]);
  }
  expect((await world.controller.finished).status).toBe(0);
});

test.each(['executable', 'Node'])(
  'on %s, a deleted owner record is written again, and the turn goes on',
  async (form) => {
    await using world = await (await createWorld({ form })).serve();
    const { stateRoot, pid } = await world.read('status');
    const gate = Promise.withResolvers<void>();
    const prompt = scripted(world, say('Done', { after: gate.promise }));
    const run = world.start(['run', prompt, '--provider=codex']);
    await world.model.waitForRequest(prompt);
    const path = join(stateRoot, 'hq-owner.json');
    for (const _round of [1, 2]) {
      fs.rmSync(path);
      const isBack = Promise.withResolvers<void>();
      const watcher = fs.watch(stateRoot, () => fs.existsSync(path) && isBack.resolve());
      await isBack.promise.finally(() => watcher.close());
    }
    gate.resolve();
    expect([(await run.finished).stdout, (await world.cli(['status'])).result.pid]).toEqual(['Done\n', pid]);
    expect(fs.readFileSync(join(stateRoot, 'hq.log'), 'utf8')).toContain('wrote it again');
    fs.rmSync(stateRoot, { recursive: true });
    await world.controller.finished;
  },
);

test('the storage check finds a damaged database and a full disk, and changes nothing', async () => {
  await using world = await fakeWorld();
  const { stateRoot } = world.runtime;
  await checkStorage(join(stateRoot, 'absent'));
  await checkStorage(stateRoot);
  await world.runtime.close();
  const contents = (): unknown[] =>
    fs.readdirSync(stateRoot).map((name) => [name, fs.statSync(join(stateRoot, name)).mtimeMs]);
  const before = contents();
  await checkStorage(stateRoot);
  expect(contents()).toEqual(before);

  const path = join(stateRoot, 'hq.sqlite');
  const whole = fs.readFileSync(path);
  for (const offset of [0, whole.length - 4096]) {
    fs.writeFileSync(path, Buffer.from(whole).fill(7, offset, offset + 4096));
    expect((await rejection(checkStorage(stateRoot))).message).toStartWith(`${path} is damaged`);
  }
  using _statfs = spyOn(fs, 'statfsSync').mockReturnValue({ type: 0, bsize: 4096, blocks: 9, bavail: 0 });
  expect((await rejection(checkStorage(stateRoot))).message).toContain('is full');
});

test('a socket in a temporary folder comes back with that folder', async () => {
  using place = temporaryRoot();
  const stateRoot = join(place.root, 'long'.repeat(30));
  await using world = await fakeWorld();
  await world.runtime.close();
  await world.start({ stateRoot });
  for (const _round of [1, 2]) {
    fs.rmSync(dirname(ownerOf(stateRoot).socketPath), { recursive: true });
    const status = launch([...FORMS.executable, 'status', `--state-root=${stateRoot}`], {
      cwd: place.workspaceRoot,
      env: place.options.env,
    });
    expect((await status.finished).status).toBe(0);
  }
});

test.each(
  rows(
    [
      ['deleted', 'executable', (path) => fs.rmSync(path)],
      ['damaged', 'Node', (path) => fs.writeFileSync(path, Buffer.alloc(100, 1), { flag: 'r+' })],
    ],
    [['cut short', 'executable', (path) => fs.truncateSync(path, 5000)]],
  ),
)('a write-ahead log that is %s is noticed on %s, and nothing runs twice', async (name, form, harm) => {
  await using world = await (await createWorld({ form })).serve();
  const run = (id, prompt, ...flags) =>
    world.cli(['run', prompt, '--provider=codex', `--id=${id}`, '--json', ...flags]);
  const [kept, lost] = [crypto.randomUUID(), crypto.randomUUID()];
  const hasEarlierRun = name !== 'deleted';
  if (hasEarlierRun) {
    await run(kept, 'Earlier', '--thread=old');
    await world.cli(['stop']);
    await world.serve();
  }
  let count = 0;
  world.model.on('Just once', () => ++count && say('Did it.'));
  expect((await run(lost, 'Just once')).result.text).toBe('Did it.');
  const { stateRoot, ledgerId } = await world.read('status');
  await world.killController();
  harm(join(stateRoot, 'hq.sqlite-wal'));

  expect(await run(lost, 'Just once')).toMatchObject({
    status: 4,
    result: { status: 'uncertain', actionId: lost, failure: { reason: 'ledger-lost' } },
  });
  expect(count).toBe(1);
  expect(fs.readFileSync(join(stateRoot, 'hq.log'), 'utf8')).toContain('treated as a restored one');
  expect((await world.read('uncertain-actions')).data.map(({ id }) => id)).toContain(lost);
  const command = { kind: 'thread-create', provider: 'codex', workspaceRoot: world.workspaceRoot };
  expect(await rejection(world.act(command, lost))).toMatchObject({ reason: 'in-doubt', actionId: lost });
  const replacedId = (await world.read('status')).ledgerId;
  expect(replacedId).not.toBe(ledgerId);
  if (hasEarlierRun) expect((await world.read('managed-thread-name', { name: 'old' })).state).toBe('uncertain');

  await world.cli(['stop']);
  expect((await run(crypto.randomUUID(), 'New work')).status).toBe(0);
  expect((await world.read('status')).ledgerId).toBe(replacedId);
});

test('a witness gives back its count and its latest notes, and no part of one when it is cut anywhere', () => {
  using place = temporaryRoot();
  const path = join(place.root, 'witness');
  const batches = fc.array(fc.array(fc.uuid(), { maxLength: 3 }), { minLength: 1, maxLength: 6 });
  const property = fc.property(batches, fc.nat(), (all, cut) => {
    const witness = new Witness(path, { count: 0, notes: [] });
    for (const [index, notes] of all.entries()) witness.record({ count: index + 1, notes });
    witness.close();
    expect(readWitness(path)).toEqual({ count: all.length, notes: all.flat() });
    fs.truncateSync(path, cut % fs.statSync(path).size);
    const { count, notes } = readWitness(path);
    expect([0, all.length]).toContain(count);
    expect(notes).toEqual(all.flat().slice(0, notes.length));
  });
  fc.assert(property, { seed: Number(process.env.HQ_TEST_SEED ?? 1), numRuns: 50 });

  const witness = new Witness(path, { count: 0, notes: [] });
  for (let count = 1; count <= 3000; count++) witness.record({ count, notes: [String(count).padEnd(1000)] });
  witness.close();
  expect(fs.statSync(path).size).toBeLessThanOrEqual(1024 * 1024);
  expect(readWitness(path).notes.slice(-500).map(Number)).toEqual(
    Array.from({ length: 500 }, (_each, index) => 2501 + index),
  );
});

test('a run and a connector carry on when the executable is replaced', async () => {
  await using scene = await connectedTeam({ provider: 'codex' });
  const { world } = scene;
  const program = join(world.env.HOME, 'jg-agent-hq');
  const install = () => {
    fs.copyFileSync(FORMS.executable[0], `${program}.new`);
    fs.renameSync(`${program}.new`, program);
  };
  const start = (...args) => launch([program, ...args], { cwd: world.workspaceRoot, env: world.env });
  await scene.connector.kill();
  await world.cli(['stop']);
  install();
  const controller = start('serve');
  await controller.printed('"kind":"ready"');
  const connector = start('hub', 'connect', ...scene.command);
  try {
    await connector.printed('"hub-connected"');
    const prompt = scripted(world, { kind: 'hang' });
    const run = start('run', prompt, '--provider=codex', '--json');
    await world.model.waitForRequest(prompt);
    install();
    controller.child.kill('SIGKILL');
    expect(await run.finished).toMatchObject({
      status: 4,
      result: { status: 'uncertain', turnId: expect.any(String) },
    });

    await world.cli(['stop']);
    expect((await scene.responseTo(scene.request(scripted(world, say('Still here.'))))).content).toBe('Still here.');
  } finally {
    connector.child.kill('SIGKILL');
  }
});

test('a device, a folder or an idle pipe in place of a file is refused at once, and a written pipe is read', async () => {
  await using world = await (await createWorld()).serve();
  const at = (name) => join(world.workspaceRoot, name);
  spawnSync('mkfifo', [at('pipe')]);
  fs.symlinkSync('/dev/zero', at('zero'));
  await world.cli(['snapshot', 'keygen', 'key']);
  const shell = (line) =>
    launch(['bash', '-c', `ulimit -d 6000000; exec "$0" ${line}`, ...FORMS.executable], {
      cwd: world.workspaceRoot,
      env: world.env,
      timeout: 15_000,
    }).finished;
  const refusals = {
    'run Hi --output-schema /dev/zero': 'is a device',
    'run Hi --output-schema .': 'is a folder',
    'run Hi --output-schema pipe': 'nothing was written',
    'run Hi --output-schema <(cat /dev/zero)': 'large',
    'run Hi --provider codex --file pipe': 'not a regular file',
    'run Hi --provider codex --file zero': 'outside',
    'run Hi < /dev/zero': 'larger than the limit',
    'snapshot unpack key out --key-file /dev/zero': 'is a device',
    'snapshot unpack key out --key-file pipe': 'nothing was written',
    'snapshot unpack /dev/zero out --key-file key': 'regular file',
    'snapshot unpack pipe out --key-file key': 'is a pipe',
  };
  for (const [line, words] of Object.entries(refusals)) {
    const { status, stderr } = await shell(line);
    expect([line, status, stderr]).toEqual([line, 1, expect.stringContaining(words)]);
  }
  const prompt = scripted(world, { kind: 'json', value: { ok: true } });
  const slow = `<(sleep 0.2; echo '{"type": "object"}')`;
  expect((await shell(`run '${prompt}' --provider codex --output-schema ${slow}`)).stdout).toContain('"ok"');
});

const canMount = spawnSync('unshare', ['-rm', 'true']).status === 0;

test.if(canMount)('a state root on a read-only disk is named, by doctor too', async () => {
  await using world = await createWorld();
  const disk = join(world.env.HOME, 'disk');
  fs.mkdirSync(disk);
  const script = 'mount -t tmpfs -o ro none "$0" && exec "$@" --state-root "$0/state"';
  const onDisk = (...args) =>
    launch([Bun.which('unshare'), '-rm', 'sh', '-c', script, disk, ...FORMS.executable, ...args], {
      cwd: world.workspaceRoot,
      env: world.env,
    }).finished;
  const named = expect.stringContaining('read-only file system');
  expect(await onDisk('run', 'Hi')).toMatchObject({
    status: 1,
    error: { code: 'JG_AGENT_HQ_STATE_ROOT_UNSAFE', message: named },
  });
  expect(await onDisk('doctor')).toMatchObject({ status: 1, result: { isReady: false, controller: { fix: named } } });
});

test.if(process.platform === 'linux').each([
  [0x6969, 'NFS'],
  [0xff534d42 | 0, 'CIFS'],
])('a state root on a file system of type %d is refused as %s', (type, name) => {
  using place = temporaryRoot();
  checkStateDisk(place.stateRoot);
  using _statfs = spyOn(fs, 'statfsSync').mockReturnValue({ type });
  expect(() => checkStateDisk(place.stateRoot)).toThrow(`is on ${name}, a network file system`);
});
