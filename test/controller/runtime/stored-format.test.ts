import { Database } from 'bun:sqlite';
import { describe, expect, test } from 'bun:test';
import { createDecipheriv, createHmac } from 'node:crypto';
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createHqSnapshot, inspectHqSnapshot, restoreHqSnapshot, unpackHqSnapshot } from 'jg-agent-hq';
import { fakeWorld } from '../../support/fake-provider.ts';
import { firstOrAll } from '../../support/matrix.ts';
import { createWorld, FORMS, launch, REPOSITORY } from '../../support/world.ts';

// State roots that exist already depend on these values. A new schema is a new migration, with a new line here.

test('the schema is the one that its version stands for', async () => {
  await using world = await fakeWorld();
  await world.runtime.close();
  using db = new Database(join(world.stateRoot, 'hq.sqlite'));
  expect(db.query('SELECT version, schema_hash FROM hq_schema').values()).toEqual([
    [9, '01f8cc6bdadb44702d01140f4c47634602863454fce7049d5633446f50923838'],
  ]);
});

test("a thread's variable is stored under the released recipe", async () => {
  await using world = await fakeWorld();
  await world.create({ env: { TOKEN: '秘密' } });
  using db = new Database(world.runtime.storage.databasePath);
  const bytes = Buffer.from(
    JSON.parse(db.query('SELECT record FROM hq_thread_setup').get().record).env.TOKEN,
    'base64',
  );
  const key = createHmac('sha256', readFileSync(join(world.stateRoot, 'action.key')))
    .update('thread setup')
    .digest();
  const decipher = createDecipheriv('aes-256-gcm', key, bytes.subarray(0, 12)).setAuthTag(bytes.subarray(-16));
  expect(`${decipher.update(bytes.subarray(12, -16))}${decipher.final()}`).toBe('"秘密"');
});

function writeFormat1({ stateRoot, workspaceRoot }) {
  mkdirSync(stateRoot, { mode: 0o700 });
  writeFileSync(join(stateRoot, 'action.key'), Buffer.alloc(32, 1), { mode: 0o600 });
  using db = new Database(join(stateRoot, 'hq.sqlite'));
  db.run(readFileSync(join(REPOSITORY, 'test/fixtures/format-1.sql'), 'utf8').replaceAll('WORKSPACE', workspaceRoot));
  db.run('PRAGMA journal_mode = wal');
}

describe.each(readdirSync(join(REPOSITORY, 'test/fixtures')).filter((name) => /^stored-\d+$/.test(name)))(
  '%s',
  (name) => {
    const fixture = (path) => join(REPOSITORY, 'test/fixtures', name, path);
    const restoredFrom = async (snapshotDirectory, root) =>
      (await restoreHqSnapshot({ snapshotDirectory, destination: join(root, 'restored') })).stateRoot;
    test.each([
      [
        'state root',
        (root) => {
          cpSync(fixture('state'), join(root, 'copy'), { recursive: true });
          for (const path of ['.', 'action.key']) chmodSync(join(root, 'copy', path), 0o700);
          return join(root, 'copy');
        },
      ],
      ['snapshot', (root) => restoredFrom(fixture('snapshot'), root)],
      [
        'archive',
        async (root) =>
          restoredFrom(
            (await unpackHqSnapshot(fixture('archive'), join(root, 'unpacked'), Buffer.alloc(32, 1))).directory,
            root,
          ),
      ],
    ])('its %s opens with all that it held', async (_kind, open) => {
      await using world = await fakeWorld();
      const { receipt, ids, scope } = JSON.parse(readFileSync(fixture('expected.json'), 'utf8'));
      await world.runtime.close();
      rmSync(world.stateRoot, { recursive: true });
      renameSync(await open(world.root), world.stateRoot);
      await world.start({ allowedRoots: ['/'] });
      expect(await world.send('message', receipt.threadId, 'Hello', receipt.id)).toMatchObject(receipt);
      expect(await world.receipt(ids.queued)).toMatchObject({ isPaused: true, queuedInput: { text: 'Queued' } });
      expect(await world.read('thread-plan', { threadId: ids.boundThread })).toEqual(scope);
      const task = await world.hq.tasks.get(ids.task);
      expect((await task.getRequest(ids.request).wait()).report.text).toBe('引号 are not escaped');
      expect((await task.read('messages-search', { text: '引号' })).data).toHaveLength(1);
      using db = new Database(world.runtime.storage.databasePath);
      expect(db.query('SELECT text FROM app_note').values()).toEqual([['Kept']]);
    });

    /** The fixture's state root and plan, with the plan's folder moved to where this world has it. */
    async function upgraded(world, edit = () => {}) {
      const [folder] = readdirSync(fixture('snapshot/plans'));
      const directory = join(world.workspaceRoot, 'plan');
      cpSync(fixture(`snapshot/plans/${folder}`), directory, { recursive: true });
      await world.runtime.close();
      rmSync(world.stateRoot, { recursive: true });
      cpSync(fixture('state'), world.stateRoot, { recursive: true });
      for (const path of ['.', 'action.key']) chmodSync(join(world.stateRoot, path), 0o700);
      {
        using db = new Database(join(world.stateRoot, 'hq.sqlite'));
        db.run("UPDATE hq_plan_registration SET directory = ?1, record = json_set(record, '$.directory', ?1)", [
          directory,
        ]);
        db.run('UPDATE hq_plan_action SET directory = ?', [directory]);
      }
      const path = join(directory, 'coordination.json');
      edit(path);
      await world.start();
      return { plan: world.hq.plans.at(directory), path };
    }
    const WHOLE = { state: 'in-progress', completedCount: 1, blockers: [] };

    test("its plan's approvals and credit move into the ledger at the first start, and through a snapshot", async () => {
      await using world = await fakeWorld();
      const { plan, path } = await upgraded(world);
      const text = readFileSync(path, 'utf8');
      rmSync(path);
      expect(await plan.status()).toMatchObject({ ...WHOLE, disagreement: { sha256: null, claims: [] } });
      const { directory } = await createHqSnapshot(world.runtime, join(world.root, 'snapshot'));
      await world.runtime.close();
      rmSync(world.stateRoot, { recursive: true });
      renameSync(await restoredFrom(directory, world.root), world.stateRoot);
      await world.start();
      writeFileSync(path, text);
      expect(await world.hq.plans.at(plan.directory).status()).toMatchObject({ ...WHOLE, disagreement: null });
      expect((await inspectHqSnapshot(fixture('snapshot'))).changedPlanCount).toBe(0);
    });

    test('a record that is away at the first start is imported later, without what this state root never decided', async () => {
      await using world = await fakeWorld();
      const { plan, path } = await upgraded(world, (file) => renameSync(file, `${file}.away`));
      expect((await plan.status()).state).toBe('needs-plan-approval');
      const record = JSON.parse(readFileSync(`${path}.away`, 'utf8'));
      const [done] = record.completions;
      record.completions.push({ ...done, event: { ...done.event, id: crypto.randomUUID() } });
      writeFileSync(path, JSON.stringify(record));
      expect(await plan.status()).toMatchObject({ ...WHOLE, disagreement: { claims: [{ kind: 'complete' }] } });
    });

    test('its plan files, in another state root, count once a person accepts them', async () => {
      await using world = await fakeWorld();
      const [folder] = readdirSync(fixture('snapshot/plans'));
      cpSync(fixture(`snapshot/plans/${folder}`), world.workspaceRoot, { recursive: true });
      const plan = world.hq.plans.at(world.workspaceRoot);
      expect(await plan.status()).toMatchObject({ state: 'needs-plan-approval', completedCount: 0 });
      expect((await plan.change('record-accept', {})).status).toMatchObject({ ...WHOLE, disagreement: null });
    });
  },
);

// `prlimit` is Linux's.
test.if(process.platform === 'linux').each(firstOrAll(['executable', 'Node']))(
  'a migration on the %s that fails or is cut off midway changes nothing, and the next one succeeds',
  async (form) => {
    await using world = await createWorld({ form });
    writeFormat1(world);
    const sql = (statement) => {
      using db = new Database(join(world.stateRoot, 'hq.sqlite'));
      return db.query(statement).values();
    };
    const contents = () =>
      [
        'SELECT name FROM sqlite_master',
        'SELECT * FROM hq_schema',
        'SELECT * FROM hq_action',
        'PRAGMA integrity_check',
      ].map(sql);
    const before = contents();
    // The commit writes about 300 KB, so each of these limits tears it.
    for (const bytes of [40_000, 150_000, 250_000]) {
      const command = ['prlimit', `--fsize=${bytes}`, ...FORMS[form], 'serve', '--idle-exit=0.1'];
      expect((await launch(command, { cwd: world.workspaceRoot, env: world.env }).finished).status).not.toBe(0);
      expect(contents()).toEqual(before);
    }
    sql('CREATE TABLE hq_plan_input (in_the_way)');
    expect((await world.cli(['serve'])).error.code).toBe('JG_AGENT_HQ_STORE_FAILED');
    sql('DROP TABLE hq_plan_input');
    expect(contents()).toEqual(before);
    await world.serve();
    expect((await world.hq.threads.get('old')).name).toBe('old');
  },
);

test('a state root of schema 1 opens with all that it held', async () => {
  await using world = await createWorld();
  writeFormat1(world);
  await world.serve();
  const thread = await world.hq.threads.get('old');
  const [done, cut, queued] = [1, 2, 3].map((last) => `00000000-0000-4000-8000-00000000000${last}`);
  expect((await world.send('queue', thread.id, 'Finished', done)).result.text).toBe('Done.');
  expect((await world.receipt(cut)).completion).toBe('unknown');
  expect(await world.receipt(queued)).toMatchObject({ isPaused: true, queuedInput: { text: 'Waiting' } });
  expect((await world.read('session-states')).data.map(({ state }) => state)).toEqual([
    ...['idle', 'running', 'idle', 'running', 'closed'],
  ]);
});

test("an action's digest covers its command as sent, with sorted keys and nothing added", async () => {
  await using world = await fakeWorld();
  const { threadId } = await world.create();
  const { digest } = await world.send('queue', threadId, 'Hello');
  const canonical = `{"input":{"kind":"text","text":"Hello"},"kind":"queue","threadId":"${threadId}"}`;
  expect(digest).toBe(
    createHmac('sha256', readFileSync(join(world.stateRoot, 'action.key')))
      .update(canonical)
      .digest('hex'),
  );
});

test("a run's thread is created under the ID that its --id has always given", async () => {
  await using world = await createWorld();
  const { result } = await world.cli(['run', 'Hello', '--id=00000000-0000-4000-8000-000000000000', '--json']);
  expect((await world.cli(['actions', '--thread-id', result.threadId])).result.data.at(-1).id).toBe(
    '9e46b433-7ae9-8f04-89fa-2602bbceb70b',
  );
});
