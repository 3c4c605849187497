import { Database } from 'bun:sqlite';
import { describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { createAgentHq, createHqSnapshot } from 'jg-agent-hq';
import { fakeWorld, temporaryRoot } from '../../support/fake-provider.ts';
import { createWorld, launch, NODE, REPOSITORY, rejection, say, scripted } from '../../support/world.ts';

const CONFLICT = { code: 'JG_AGENT_HQ_ACTION_CONFLICT' };

describe('shared storage', () => {
  test('the example runs on either runtime, on what the other wrote', async () => {
    using place = temporaryRoot();
    const notes = [];
    for (const runtime of [NODE, process.execPath, NODE]) {
      notes.push({ text: `Note ${notes.length}` });
      const command = [runtime, join(REPOSITORY, 'examples/shared-storage.ts'), place.stateRoot, notes.at(-1).text];
      const run = await launch(command, { cwd: place.workspaceRoot, env: place.options.env }).finished;
      expect(run).toMatchObject({ status: 0, stderr: '', stdout: `${JSON.stringify(notes)}\n` });
    }
  });

  test.each([
    ['node:sqlite', "import { DatabaseSync as Connection } from 'node:sqlite'"],
    ['better-sqlite3', "import Connection from 'better-sqlite3'"],
  ])('a Node host that uses %s shares its locks with the controller', async (driver, importing) => {
    using place = temporaryRoot();
    const script = `${importing}; import { createAgentHq, createHqSnapshot } from 'jg-agent-hq';
      const hq = await createAgentHq(${JSON.stringify(place.options)});
      const db = new Connection(hq.storage.databasePath);
      db.exec('CREATE TABLE app_note (text); BEGIN IMMEDIATE');
      const during = (await hq.request({ kind: 'status' })).result.storage;
      db.exec('COMMIT');
      const after = (await hq.request({ kind: 'status' })).result.storage;
      await createHqSnapshot(hq, ${JSON.stringify(join(place.root, 'snapshot'))});
      console.log(hq.storage.driver, during, after.actionCount);
      db.close();
      await hq.close();`;
    const run = await launch([NODE, '--input-type=module', '-e', script], { cwd: REPOSITORY, env: place.options.env })
      .finished;
    expect(run).toMatchObject({ stderr: '', stdout: `${driver} null 0\n` });
  });

  test('each descriptor is its own, and a driver that this runtime lacks is refused', async () => {
    await using world = await fakeWorld();
    world.runtime.storage.connectionSettings.busyTimeoutMs = 1;
    expect(world.runtime.storage).toMatchObject({
      databasePath: join(world.stateRoot, 'hq.sqlite'),
      reservedPrefix: 'hq_',
      connectionSettings: { foreignKeys: true, busyTimeoutMs: 5000, journalMode: 'wal', synchronous: 'full' },
    });
    expect((await rejection(createAgentHq({ ...world.options, sqliteDriver: 'better-sqlite3' }))).message).toContain(
      'cannot be used',
    );
  });
});

describe('maintenance', () => {
  test('waits for what was accepted, refuses all else, and keeps evidence until it is over', async () => {
    const [isClosing, closing] = [Promise.withResolvers(), Promise.withResolvers()];
    await using world = await fakeWorld();
    const { runtime, fake } = world;
    const [idle, leaving] = [await world.create(), await world.create()];
    fake.sessions[1].close = () => isClosing.resolve() ?? closing.promise;
    const accepted = world.act({ kind: 'thread-close', threadId: leaving.threadId });
    const snapshot = createHqSnapshot(runtime, join(world.root, 'snapshot'));
    const maintained = runtime.withStorageMaintenance(async ({ databasePath }) => {
      using db = new Database(databasePath);
      const states = () => db.query('SELECT state FROM hq_thread ORDER BY position').values().flat();
      fake.sessions[0].events.turnStarted({ turnId: 'own', requestId: null });
      const others = [
        world.read('status'),
        world.hq.threads.list(),
        world.read('stop'),
        runtime.close(),
        runtime.withStorageMaintenance(() => {}),
      ];
      for (const error of await Promise.all(others.map(rejection))) expect(error).toMatchObject(CONFLICT);
      return states();
    });
    await isClosing.promise;
    closing.resolve();
    expect(await maintained).toEqual(['idle', 'closed']);
    await Promise.all([accepted, snapshot, world.reached(idle.threadId, 'running')]);
    fake.sessions[0].events.turnCompleted({ turnId: 'own', requestId: null, state: 'completed', text: '' });
  });

  test("is refused during a turn and after a stop, and passes the callback's error on", async () => {
    await using world = await fakeWorld();
    const { runtime } = world;
    const input = await world.send('message', (await world.create({ name: 'busy' })).threadId, 'Work');
    expect((await rejection(runtime.withStorageMaintenance(() => 1))).message).toContain('Thread busy is at work');
    (await world.fake.turn('Work')).complete();
    await world.settled(input);
    const own = new Error('Mine');
    expect(await rejection(runtime.withStorageMaintenance(() => Promise.reject(own)))).toBe(own);
    expect((await world.create()).delivery).toBe('acknowledged');
    await runtime.close();
    expect((await rejection(runtime.withStorageMaintenance(() => 1))).code).toBe('JG_AGENT_HQ_RUNTIME_NOT_RUNNING');
  });
});

describe('growth', () => {
  test('a prune gives space back, keeps what is unfinished, and an old ID still does not run again', async () => {
    await using world = await fakeWorld();
    const { threadId } = await world.create();
    const ids = Array.from({ length: 12 }, () => randomUUID());
    for (const id of ids) {
      await world.send('message', threadId, id, id);
      const turn = await world.fake.turn(id);
      turn.ask();
      turn.complete('completed', 'x'.repeat(1_000_000));
      await world.settled({ id });
    }
    const running = await world.send('queue', threadId, 'Running');
    const queued = await world.send('queue', threadId, 'Queued');
    (await world.fake.turn('Running')).ask();
    await world.event(threadId, ({ type, actionId }) => type === 'approval-requested' && actionId === running.id);
    const { result: _result, ...old } = await world.receipt(ids[0]);
    const before = (await world.read('status')).storage;
    expect(await world.read('prune', { olderThanMs: 3_600_000 })).toEqual({
      resultCount: 0,
      approvalCount: 0,
      eventCount: 0,
      isComplete: true,
    });
    expect(await world.read('prune', { olderThanMs: 0 })).toEqual({
      resultCount: 12,
      approvalCount: 12,
      eventCount: before.journalEventCount,
      isComplete: true,
    });
    const after = (await world.read('status')).storage;
    expect([
      before.databaseBytes > 12e6,
      after.databaseBytes < 1e6,
      after.actionCount,
      after.journalEventCount,
    ]).toEqual([true, true, 15, 0]);
    expect((await rejection(world.read('events', { afterSequence: 1 }))).message).toContain('was pruned');
    expect([(await world.hq.approvals.pending()).length, (await world.receipt(queued.id)).queuedInput.text]).toEqual([
      1,
      'Queued',
    ]);

    await world.runtime.close();
    expect(statSync(join(world.stateRoot, 'hq.sqlite')).size).toBeLessThan(1e6);
    await world.start();
    expect(await world.send('message', threadId, ids[0], ids[0])).toEqual({ ...old, result: null, isPruned: true });
    expect(await rejection(world.send('message', threadId, 'Other', ids[0]))).toMatchObject(CONFLICT);
    expect(await (await world.hq.turns.get(ids[0])).result).toMatchObject({
      status: 'completed',
      text: null,
      isPruned: true,
    });
    expect([(await (await world.hq.turns.get(queued.id)).result).status, world.fake.turns.length]).toEqual([
      'paused',
      13,
    ]);
  });

  test('the journal drops what is past its limit as it grows, and what is a week old at a start', async () => {
    await using world = await fakeWorld({ journalEventLimit: 100 });
    const { threadId } = await world.create();
    await Promise.all(Array.from({ length: 1100 }, () => world.act({ kind: 'thread-rules-set', threadId, rules: {} })));
    const { data } = await world.read('events', { limit: 128 });
    expect(data[0].sequence).toBeGreaterThan(800);
    await world.runtime.close();
    {
      using db = new Database(join(world.stateRoot, 'hq.sqlite'));
      db.run("UPDATE hq_event SET record = json_set(record, '$.recordedAt', ?) WHERE sequence <= 1090", [
        Date.now() - 8 * 86_400_000,
      ]);
    }
    await world.start();
    expect((await world.read('events')).data[0].sequence).toBe(1091);
  });

  test('on the command line, a repeat of a pruned run sends nothing and says why it has no answer', async () => {
    await using world = await createWorld();
    const prompt = scripted(world, say('Answer.'));
    const run = ['run', prompt, '--provider=codex', `--id=${randomUUID()}`];
    await world.cli(run);
    for (const age of ['30', '1M', 'week'])
      expect((await world.cli(['prune', `--older-than=${age}`])).error.message).toContain('as in 30d');
    expect((await world.cli(['prune', '--older-than', '2 Days'])).result.resultCount).toBe(0);
    expect((await world.cli(['prune', '--older-than=0s'])).result.resultCount).toBe(1);
    expect(await world.cli(run)).toMatchObject({
      status: 0,
      stdout: '',
      stderr: expect.stringContaining('has been pruned'),
    });
    expect(world.model.timesPrompted(prompt)).toBe(1);
  });
});
