import { Database } from 'bun:sqlite';
import { describe, expect, test } from 'bun:test';
import { randomBytes } from 'node:crypto';
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createAgentHq, isPreviousRuntimeStopped, readHqLockState, requestAgentHq } from 'jg-agent-hq';
import { fakeProvider, fakeWorld, temporaryRoot } from '../../support/fake-provider.ts';
import { rejection } from '../../support/world.ts';

describe('starting', () => {
  test('makes a private state root, starts no provider, and gives each run a new epoch', async () => {
    await using world = await fakeWorld();
    const { result: status } = await requestAgentHq(world.stateRoot, { kind: 'status' });
    expect(status).toMatchObject({
      pid: process.pid,
      allowedRoots: [world.workspaceRoot],
      version: expect.stringMatching(/^\d+\./),
    });
    expect(status.providers).toEqual(
      ['codex', 'claude', 'fake'].map((provider) => ({ provider, state: 'idle', version: null })),
    );
    for (const name of ['.', ...readdirSync(world.stateRoot)])
      expect([name, statSync(join(world.stateRoot, name)).mode & 0o077]).toEqual([name, 0]);

    expect(await world.read('stop')).toEqual({ state: 'stopping', threads: [] });
    await world.runtime.closed;
    expect(readdirSync(world.stateRoot).sort()).toEqual([
      '.gitignore',
      'action.key',
      'hq-owner.lock',
      'hq.sqlite',
      'hq.witness',
      'inbox.json',
    ]);
    expect((await rejection(world.read('status'))).code).toBe('JG_AGENT_HQ_RUNTIME_NOT_RUNNING');
    await world.start();
    const next = await world.read('status');
    expect([next.runtimeEpoch === status.runtimeEpoch, next.ledgerId]).toEqual([false, status.ledgerId]);
  });

  test.each([
    ['a relative state root', () => ({ stateRoot: 'state' }), 'stateRoot: Expected an absolute path'],
    ['no allowed root', () => ({ allowedRoots: [] }), 'allowedRoots'],
    ['a missing allowed root', ({ root }) => ({ allowedRoots: [join(root, 'missing')] }), 'not an existing directory'],
    [
      'a built-in provider ID',
      () => ({ providerFactories: [{ ...fakeProvider().factory, id: 'codex' }] }),
      'registered twice',
    ],
    [
      'a provider ID in capitals',
      () => ({ providerFactories: [{ ...fakeProvider().factory, id: 'Fake' }] }),
      'lowercase',
    ],
    ['an unknown option', () => ({ allowedRoot: '/' }), 'allowedRoot'],
  ])('refuses %s', async (_name, change, message) => {
    using place = temporaryRoot();
    const error = await rejection(createAgentHq({ ...place.options, ...change(place) }));
    expect([error.code, error.message]).toEqual(['JG_AGENT_HQ_REQUEST_INVALID', expect.stringContaining(message)]);
  });

  test.each([
    ['open to others', (path) => mkdirSync(path) ?? chmodSync(path, 0o755), 'chmod 700'],
    ['a link', (path) => symlinkSync('workspace', path), 'symbolic link'],
    ['a file', (path) => writeFileSync(path, ''), 'not a directory'],
  ])('refuses a state root that is %s', async (_name, make, message) => {
    using place = temporaryRoot();
    make(place.stateRoot);
    const error = await rejection(createAgentHq(place.options));
    expect([error.code, error.message]).toEqual(['JG_AGENT_HQ_STATE_ROOT_UNSAFE', expect.stringContaining(message)]);
  });
});

describe('ownership', () => {
  test('a live controller is never replaced, whatever the check says', async () => {
    await using world = await fakeWorld();
    expect(await isPreviousRuntimeStopped(world.stateRoot)).toBe(false);
    const error = await rejection(createAgentHq({ ...world.options, isPreviousRuntimeStopped: () => true }));
    expect(error.code).toBe('JG_AGENT_HQ_RUNTIME_OWNED');
    expect((await world.hq.request({ kind: 'status' })).result.pid).toBe(process.pid);
  });

  test('an unconfirmed stop keeps the owner record, which only a passed check replaces, with its dead lock', async () => {
    await using world = await fakeWorld({ provider: { close: () => Promise.reject(new Error('Stuck')) } });
    await world.create();
    expect((await rejection(world.runtime.close())).code).toBe('JG_AGENT_HQ_PROVIDER_FAILED');
    mkdirSync(join(world.stateRoot, '.runtime'), { mode: 0o700 });
    const deadHolder = { pid: Bun.spawnSync(['true']).pid, nonce: 'n', command: 'write', createdAt: 1 };
    writeFileSync(join(world.stateRoot, '.runtime/hq.lock'), JSON.stringify(deadHolder), { mode: 0o600 });

    for (const check of [undefined, () => false]) {
      expect((await rejection(world.start({ isPreviousRuntimeStopped: check }))).code).toBe(
        'JG_AGENT_HQ_RUNTIME_OWNED',
      );
    }
    await world.start({ isPreviousRuntimeStopped });
    expect(await readHqLockState(world.stateRoot)).toEqual({ state: 'free' });
  });

  test('an idle controller exits, but not while a turn runs', async () => {
    await using world = await fakeWorld();
    await world.runtime.close();
    await world.start({ idleExitMs: 200 });
    const input = await world.send('message', (await world.create()).threadId, 'Hello');
    // A second controller's exit shows that the first has passed its own idle time.
    using other = temporaryRoot();
    await (await createAgentHq({ ...other.options, idleExitMs: 500 })).closed;
    (await world.fake.turn('Hello')).complete();
    await world.runtime.closed;
    await world.start();
    expect((await world.receipt(input.id)).completion).toBe('completed');
  });
});

describe('storage', () => {
  const sql = (statement) => (path) => {
    using db = new Database(join(path, 'hq.sqlite'));
    db.exec(statement);
  };

  test.each([
    [
      'a newer schema',
      sql("UPDATE hq_schema SET version = 999, package_version = '9.9.9'"),
      'STORAGE_INVALID',
      'jg-agent-hq 9.9.9',
    ],
    ['a different schema', sql("UPDATE hq_schema SET schema_hash = 'other'"), 'STORAGE_INVALID', 'does not know'],
    ['no stamp', sql('DROP TABLE hq_schema'), 'STORAGE_INVALID', 'another jg-agent-hq version'],
    [
      'a damaged file',
      (path) => writeFileSync(join(path, 'hq.sqlite'), 'x'.repeat(9999)),
      'STORAGE_INVALID',
      'damaged',
    ],
    ['a missing key', (path) => rmSync(join(path, 'action.key')), 'ACTION_KEY_UNAVAILABLE', 'is missing'],
    [
      'another key',
      (path) => writeFileSync(join(path, 'action.key'), randomBytes(32)),
      'ACTION_KEY_UNAVAILABLE',
      'not the key',
    ],
  ])('refuses %s, and leaves the database as it was', async (_name, damage, code, message) => {
    using place = temporaryRoot();
    await (await createAgentHq(place.options)).close();
    damage(place.stateRoot);
    const before = readFileSync(join(place.stateRoot, 'hq.sqlite'));
    const error = await rejection(createAgentHq(place.options));
    expect([error.code, error.message]).toEqual([`JG_AGENT_HQ_${code}`, expect.stringContaining(message)]);
    expect(readFileSync(join(place.stateRoot, 'hq.sqlite')).equals(before)).toBe(true);
    expect(existsSync(join(place.stateRoot, 'hq-owner.json'))).toBe(false);
  });

  test("keeps to the hq_ prefix, and leaves a host's tables and user_version alone", async () => {
    using place = temporaryRoot();
    await (await createAgentHq(place.options)).close();
    sql('CREATE TABLE app_notes (text); PRAGMA user_version = 7')(place.stateRoot);
    await (await createAgentHq(place.options)).close();
    using db = new Database(join(place.stateRoot, 'hq.sqlite'));
    expect(
      db
        .query(
          "SELECT name FROM sqlite_master WHERE name NOT GLOB 'hq_*' AND name NOT GLOB 'sqlite_autoindex_hq_*' ORDER BY name",
        )
        .values()
        .flat(),
    ).toEqual(['app_notes', 'sqlite_sequence']);
    expect(db.query('SELECT * FROM pragma_user_version, pragma_journal_mode').values()).toEqual([[7, 'wal']]);
  });

  test('stops, with its agents, rather than run on when evidence cannot be stored', async () => {
    await using world = await fakeWorld();
    const input = await world.send('message', (await world.create()).threadId, 'Hello');
    await world.read('action-wait', { actionId: input.id, until: 'delivered' });
    sql(
      "PRAGMA busy_timeout = 5000; CREATE TRIGGER fault BEFORE INSERT ON hq_event BEGIN SELECT RAISE(FAIL, 'fault'); END",
    )(world.stateRoot);
    (await world.fake.turn('Hello')).complete();
    expect((await rejection(world.runtime.closed)).code).toBe('JG_AGENT_HQ_STORE_FAILED');
    expect(world.fake.sessions[0].isClosed).toBe(true);

    sql('DROP TRIGGER fault')(world.stateRoot);
    await world.start({ isPreviousRuntimeStopped });
    expect((await world.receipt(input.id)).completion).toBe('unknown');
  });
});

test('threads outside the present roots are hidden and refused, and come back with their root', async () => {
  await using world = await fakeWorld();
  const { threadId, id: actionId } = await world.create({ name: 'earlier' });
  await world.runtime.close();
  mkdirSync(join(world.root, 'other'));
  await world.start({ allowedRoots: [join(world.root, 'other')] });
  for (const kind of ['managed-threads', 'events']) expect((await world.read(kind)).data).toEqual([]);
  const reads = {
    'managed-thread': { threadId },
    'managed-thread-name': { name: 'earlier' },
    'action-receipt': { actionId },
    subscribe: { threadId },
  };
  for (const [kind, fields] of Object.entries(reads))
    expect((await rejection(world.read(kind, fields))).kind).toBe('access-denied');

  await world.runtime.close();
  await world.start();
  expect((await world.thread(threadId)).name).toBe('earlier');
});

test.each([
  ['text that is not JSON', () => 'hello\n', 'not valid JSON'],
  ['bytes that are not UTF-8', () => Buffer.from([0x22, 0xff, 0x22, 0x0a]), 'not UTF-8'],
  ['half a line', () => '{"schemaVersion":1,', 'middle of a line'],
  ['a bare request', () => '{"kind":"status"}\n', 'schemaVersion'],
  ['a line without end', () => 'x'.repeat(7 << 20), '4 MiB'],
  ['a request that takes the room of an environment', (wrap) => wrap(`"${'x'.repeat(5 << 20)}"`), '4 MiB'],
  ['deep nesting', (wrap) => wrap(`${'['.repeat(1e6)}${']'.repeat(1e6)}`), 'nested deeper'],
  ['a flood of values', (wrap) => wrap(`[${'0,'.repeat(1e6)}0]`), '10000 values'],
])('the socket refuses %s and carries on', async (_name, make, message) => {
  await using world = await fakeWorld();
  const { runtimeEpoch } = await world.read('status');
  const socket = connect({ path: join(world.stateRoot, 'hq.sock'), allowHalfOpen: true });
  socket.end(make((request) => `{"schemaVersion":1,"runtimeEpoch":"${runtimeEpoch}","request":${request}}\n`));
  expect(JSON.parse(await text(socket)).error).toMatchObject({
    kind: 'invalid-request',
    message: expect.stringContaining(message),
  });
  expect((await world.hq.request({ kind: 'status' })).result.runtimeEpoch).toBe(runtimeEpoch);
});
