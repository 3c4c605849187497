import { Database } from 'bun:sqlite';
import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomBytes, randomUUID } from 'node:crypto';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { createHqSnapshot, inspectHqSnapshot, packHqSnapshot, restoreHqSnapshot, unpackHqSnapshot } from 'jg-agent-hq';
import { completed, sha256, taskWorld, waitingFor } from '../../support/delegation.ts';
import { firstOrAll } from '../../support/matrix.ts';
import { closedFor, IDS, planFiles, planWorld } from '../../support/plans.ts';
import { archiveOf, reseal } from '../../support/snapshots.ts';
import { openTerminal } from '../../support/terminal.ts';
import { createWorld, rejection, say, scripted } from '../../support/world.ts';

const INVALID = 'JG_AGENT_HQ_SNAPSHOT_INVALID';
const KEY = randomBytes(32);
const filesUnder = (directory) =>
  readdirSync(directory, { recursive: true })
    .filter((name) => statSync(join(directory, name)).isFile())
    .sort();
const manifestOf = (directory) =>
  readFileSync(join(directory, 'manifest.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('a snapshot taken under load restores with every receipt, report, plan and host table, and nothing runs', async () => {
  await using world = await planWorld({ world: await taskWorld({ roles: ['lead', 'peer', 'third'] }) });
  const { task, root } = world;
  {
    using db = new Database(world.runtime.storage.databasePath);
    db.run("CREATE TABLE app_note (text); INSERT INTO app_note VALUES ('Kept'); PRAGMA user_version = 9");
  }
  const grant = await task.change('grant-create', { skill: { name: 'a', mode: 'b' }, effects: [], scopes: [] });
  const goal = await task.request('lead', 'Goal');
  const leadTurn = await world.turnOf(goal);
  const delegate = (to) => world.tool(world.lead, 'hq_delegate', { to, summary: 'Part', body: '' });
  const [done, running] = [await delegate('peer'), await delegate('third')];
  await (await world.turnOf(done)).answer(completed('検'.repeat(100_000)));
  await leadTurn.answer(waitingFor(done.requestId, running.requestId));
  await world.complete(IDS[2]);
  const planned = await world.working();
  planned.turn.ask();
  const { approvalId } = await planned.running.result;
  const closed = await world.bound(undefined);
  await closed.close();

  const busy = await world.bound(undefined);
  const settled = [];
  let isLoading = true;
  const load = (async () => {
    while (isLoading) {
      const text = randomUUID();
      const receipt = await world.send('message', busy.id, text);
      (await world.fake.turn(text)).complete();
      settled.push(await world.settled(receipt));
    }
  })();
  await world.event(busy.id, ({ type }) => type === 'turn-completed' && settled.length > 3);
  const before = [...settled];
  const inspection = await createHqSnapshot(world.runtime, join(root, '快照 1'));
  isLoading = false;
  await load;
  expect(settled.length).toBeGreaterThan(before.length + 1);
  expect(inspection).toMatchObject({ reportCount: 2, planCount: 1, changedPlanCount: 0 });
  const { ledgerId } = await world.read('status');
  const reportId = (await task.getRequest(done.requestId).read()).lastReportId;
  const report = await task.report(reportId);
  await world.runtime.close();

  await packHqSnapshot(inspection.directory, join(root, 'archive'), KEY);
  const unpacked = await unpackHqSnapshot(join(root, 'archive'), join(root, 'unpacked'), KEY);
  expect(unpacked).toEqual({ ...inspection, directory: join(root, 'unpacked') });
  const restored = await restoreHqSnapshot({
    snapshotDirectory: unpacked.directory,
    destination: join(root, 'restored'),
  });
  for (const name of readdirSync(root, { recursive: true }).filter((each) =>
    /^(快照|archive|unpacked|restored)/.test(each),
  ))
    expect([name, statSync(join(root, name)).mode & 0o077]).toEqual([name, 0]);
  expect(readdirSync(join(root, 'restored')).sort()).toEqual(['plans', 'recovered.json', 'recovery.jsonl', 'state']);
  for (const name of ['plan.md', 'milestones.md', 'coordination.json'])
    expect(readFileSync(join(restored.recoveryRoot, sha256(world.files.directory), name), 'utf8')).toBe(
      world.files.read(name),
    );

  const sent = world.fake.turns.length;
  rmSync(world.stateRoot, { recursive: true });
  renameSync(restored.stateRoot, world.stateRoot);
  await world.start();
  for (const receipt of before) expect(await world.receipt(receipt.id)).toEqual(receipt);
  expect(await task.report(reportId)).toEqual(report);
  expect(new Set((await world.hq.threads.list()).map(({ state }) => state))).toEqual(new Set(['uncertain']));
  expect([
    await world.receipt(planned.running.id),
    await world.receipt(planned.queued.id),
    await world.read('approval', { approvalId }),
  ]).toMatchObject([
    { completion: 'unknown' },
    { isPaused: true, queuedInput: { text: 'Queued' } },
    { state: 'expired' },
  ]);
  expect(await task.read('task-read', {})).toMatchObject({ state: 'paused', policy: { automaticDispatch: false } });
  expect([
    (await task.members()).map(({ state }) => state),
    (await task.read('grant-read', { grantId: grant.id })).isRevoked,
  ]).toEqual([Array(3).fill('paused'), true]);
  expect(await goal.read()).toMatchObject({
    state: 'waiting-children',
    childRequestIds: [done.requestId, running.requestId],
  });
  expect((await rejection(closed.send('Go').accepted)).code).toBe('JG_AGENT_HQ_THREAD_UNCERTAIN');
  await planned.thread.recover();
  expect(await rejection(planned.thread.resumeQueue())).toMatchObject(closedFor('restarted'));
  const late = { id: randomUUID(), ledgerId, command: { kind: 'thread-close', threadId: busy.id } };
  expect((await rejection(world.read('action', { action: late }))).message).toContain('state root was replaced');
  using db = new Database(world.runtime.storage.databasePath);
  expect(db.query('SELECT * FROM app_note, pragma_user_version, pragma_journal_mode').values()).toEqual([
    ['Kept', 9, 'wal'],
  ]);
  expect(world.fake.turns).toHaveLength(sent);
});

test('plans that changed, broke, went or lie outside the roots are recorded as they are', async () => {
  await using world = await planWorld();
  await world.bound((await world.authorize())[0]);
  const outside = join(world.root, 'outside');
  mkdirSync(outside);
  await world.runtime.close();
  await world.start({ allowedRoots: [world.root] });
  const plans = [
    planFiles(outside),
    ...['broken', 'gone', 'linked'].map((name) => planFiles(world.workspaceRoot, { name })),
  ];
  for (const { directory } of plans) await world.hq.plans.at(directory).change('register', {});
  const [, broken, gone, linked] = plans;
  world.files.edit('plan.md', 'CSV', 'TSV');
  broken.write('coordination.json', '{');
  rmSync(gone.directory, { recursive: true });
  rmSync(linked.path('milestones.md'));
  symlinkSync(plans[0].path('plan.md'), linked.path('milestones.md'));
  await world.runtime.close();
  await world.start();
  const { directory, changedPlanCount } = await createHqSnapshot(world.hq, join(world.root, 'snapshot'));
  const found = manifestOf(directory)
    .slice(3)
    .map(({ diagnostics, files }) => [
      diagnostics.map(({ code }) => code),
      Object.values(files).filter(Boolean).length,
    ]);
  expect([changedPlanCount, found]).toEqual([
    1,
    [
      [['unavailable'], 0],
      [['invalid'], 3],
      [['missing'], 0],
      [['unavailable'], 2],
      [['plan-changed'], 3],
    ],
  ]);
});

test('a capture that cannot be coherent fails, and leaves nothing', async () => {
  await using world = await planWorld();
  const destination = join(world.root, 'snapshot');
  const capture = () => rejection(createHqSnapshot(world.runtime, destination));
  world.files.write('.plan.md.lock', '');
  expect(await capture()).toMatchObject({ code: 'JG_AGENT_HQ_ACTION_CONFLICT', reason: 'document-locked' });
  rmSync(world.files.path('.plan.md.lock'));
  expect((await world.runtime.withStorageMaintenance(capture)).code).toBe('JG_AGENT_HQ_ACTION_CONFLICT');
  writeFileSync(join(world.stateRoot, 'action.key'), randomBytes(32));
  expect([(await capture()).code, existsSync(destination)]).toEqual(['JG_AGENT_HQ_SNAPSHOT_FAILED', false]);
});

describe('what is refused leaves nothing behind', () => {
  let world;
  let good;
  let archive;
  const scratch = () => {
    const directory = join(world.root, randomUUID());
    mkdirSync(directory);
    return directory;
  };
  beforeAll(async () => {
    world = await planWorld({ world: await taskWorld() });
    await (await world.turnOf(await world.task.request('lead', 'Goal'))).answer(completed('Report'));
    good = (await createHqSnapshot(world.runtime, join(world.root, 'good'))).directory;
    archive = readFileSync((await packHqSnapshot(good, join(world.root, 'archive'), KEY)).archivePath);
  });
  afterAll(() => world[Symbol.asyncDispose]());

  const planCopy = (directory, name = 'plan.md') => join(directory, 'plans', sha256(world.files.directory), name);
  const moveBehindLink = (path) => {
    renameSync(path, `${path}.real`);
    symlinkSync(`${path}.real`, path);
  };
  test.each(
    [
      ['no completion mark', (at) => rmSync(join(at, 'complete.json')), 'unfinished'],
      ['a changed manifest', (at) => appendFileSync(join(at, 'manifest.jsonl'), '\n'), 'manifest.jsonl is not'],
      ['a changed database', (at) => appendFileSync(join(at, 'hq.sqlite'), 'x'), 'hq.sqlite is not'],
      ['a changed plan', (at) => writeFileSync(planCopy(at), 'x'), 'plan.md is not'],
      ['a missing plan', (at) => rmSync(planCopy(at)), 'is missing'],
      ['a linked file', (at) => moveBehindLink(join(at, 'action.key')), 'not a regular file'],
      ['a linked folder', (at) => moveBehindLink(join(at, 'plans')), 'not a regular file'],
      ['a write-ahead log', (at) => writeFileSync(join(at, 'hq.sqlite-wal'), ''), 'hq.sqlite-wal'],
      ['another key', (at) => reseal(at, ({ path }) => writeFileSync(path('action.key'), KEY)), 'belong together'],
      [
        'a changed report',
        (at) => reseal(at, ({ sql }) => sql("UPDATE hq_report_body SET body = x'00'")),
        'recorded hash',
      ],
      ['a dangling row', (at) => reseal(at, ({ sql }) => sql('DELETE FROM hq_thread')), "SQLite's own checks"],
      [
        'no database',
        (at) => reseal(at, ({ path }) => writeFileSync(path('hq.sqlite'), randomBytes(4096))),
        'is damaged',
      ],
      ['a dropped plan', (at) => reseal(at, ({ records }) => records.pop()), 'not those that'],
      [
        'an unlisted file',
        (at) => reseal(at, ({ records }) => Object.assign(records[3].files, { 'milestones.md': null })),
        'not as it was',
      ],
      [
        'an unsafe path',
        (at) => reseal(at, ({ records }) => Object.assign(records[3].files, { '../../x': records[1] })),
        'is damaged',
      ],
      [
        'a newer schema',
        (at) => reseal(at, ({ records }) => Object.assign(records[0], { schemaVersion: 99, packageVersion: '9.9.9' })),
        '9.9.9',
        'JG_AGENT_HQ_STORAGE_INVALID',
      ],
      [
        'a newer format',
        (at) => reseal(at, ({ records }) => Object.assign(records[0], { formatVersion: 2 })),
        'newer format',
        'JG_AGENT_HQ_STORAGE_INVALID',
      ],
    ].map(([name, damage, cause, code = INVALID]) => [name, damage, cause, code]),
  )('a snapshot with %s', async (_name, damage, cause, code) => {
    const [copy, outputs] = [scratch(), scratch()];
    cpSync(good, copy, { recursive: true });
    damage(copy);
    const error = await rejection(restoreHqSnapshot({ snapshotDirectory: copy, destination: join(outputs, 'out') }));
    expect([error.code, error.message, readdirSync(outputs)]).toEqual([code, expect.stringContaining(cause), []]);
  });

  const unpackBytes = async (bytes, key = KEY) => {
    const directory = scratch();
    writeFileSync(join(directory, 'archive'), bytes);
    const outcome = await unpackHqSnapshot(join(directory, 'archive'), join(directory, 'out'), key).catch(
      (error) => error,
    );
    return [outcome.code, readdirSync(directory).sort()];
  };
  const REFUSED = [INVALID, ['archive']];
  const [HEAD, CHUNK] = [41, 65_552];
  const chunk = (index) => archive.subarray(HEAD + index * CHUNK, HEAD + (index + 1) * CHUNK);
  const spliced = (...middle) =>
    Buffer.concat([archive.subarray(0, HEAD + CHUNK), ...middle, archive.subarray(HEAD + 3 * CHUNK)]);
  test.each([
    ['a wrong key', () => [archive, randomBytes(32)]],
    ['a short key', () => [archive, KEY.subarray(1)]],
    ['a key that is text', () => [archive, 'k'.repeat(32)]],
    ['nothing in it', () => [Buffer.alloc(0)]],
    ['only its header', () => [archive.subarray(0, HEAD)]],
    ['its end cut at a chunk', () => [archive.subarray(0, HEAD + 2 * CHUNK)]],
    ['reordered chunks', () => [spliced(chunk(2), chunk(1))]],
    ['a repeated chunk', () => [spliced(chunk(1), chunk(1), chunk(2))]],
    ['a dropped chunk', () => [spliced(chunk(1))]],
    ['more after its end', () => [Buffer.concat([archive, Buffer.of(0)])]],
  ])('an archive with %s', async (_name, make) => {
    expect(await unpackBytes(...make())).toEqual(REFUSED);
  });

  test('an archive with any byte flipped, or cut anywhere', async () => {
    const places = fc.oneof(
      fc.nat(HEAD),
      fc.nat(archive.length - 1),
      fc.integer({ min: archive.length - 20, max: archive.length - 1 }),
    );
    await fc.assert(
      fc.asyncProperty(places, fc.boolean(), async (at, isCut) => {
        expect(await unpackBytes(isCut ? archive.subarray(0, at) : archive.with(at, archive[at] ^ 1))).toEqual(REFUSED);
      }),
      { seed: Number(process.env.HQ_TEST_SEED ?? 7), numRuns: 15 * Number(process.env.HQ_TEST_SCALE ?? 1) },
    );
  });

  test('an authentic archive with an unsafe, repeated, missing or resized entry', async () => {
    const plan = ['plan.md', 'milestones.md', 'coordination.json'].map((name) => planCopy('', name));
    const entries = ['manifest.jsonl', 'complete.json', 'hq.sqlite', 'action.key', ...plan].map((path) => [
      path,
      readFileSync(join(good, path)),
    ]);
    const [, key] = entries[3];
    expect(await unpackBytes(archiveOf(KEY, entries))).toEqual([undefined, ['archive', 'out']]);
    for (const wrong of [
      entries.with(3, ['../escape.', key]),
      entries.with(0, [join(world.root, 'escape'), key]),
      entries.with(3, ['action.key', Buffer.concat([key, key])]),
      [...entries, ['../escape', key]],
      [...entries, entries[3]],
      entries.slice(0, -1),
    ])
      expect(await unpackBytes(archiveOf(KEY, wrong))).toEqual(REFUSED);
    expect(existsSync(join(world.root, 'escape'))).toBe(false);
  });

  test('a destination that exists, even empty or as a dangling link, or whose folder does not', async () => {
    const outputs = scratch();
    mkdirSync(join(outputs, 'empty'));
    writeFileSync(join(outputs, 'file'), 'Mine');
    symlinkSync(join(outputs, 'nowhere'), join(outputs, 'link'));
    for (const name of ['empty', 'file', 'link', 'missing/out', 'file/out']) {
      const destination = join(outputs, name);
      const attempts = [
        createHqSnapshot(world.runtime, destination),
        world.read('snapshot-create', { id: randomUUID(), destination }),
        restoreHqSnapshot({ snapshotDirectory: good, destination }),
        packHqSnapshot(good, destination, KEY),
        unpackHqSnapshot(join(world.root, 'archive'), destination, KEY),
      ];
      for (const { code } of await Promise.all(attempts.map(rejection))) expect([name, code]).toEqual([name, INVALID]);
    }
    expect([readdirSync(outputs, { recursive: true }).sort(), readFileSync(join(outputs, 'file'), 'utf8')]).toEqual([
      ['empty', 'file', 'link'],
      'Mine',
    ]);
  });

  test('work that is given up', async () => {
    const outputs = scratch();
    const stop = new AbortController();
    const options = { signal: stop.signal, onProgress: ({ phase }) => phase === 'encrypting' && stop.abort() };
    expect((await rejection(packHqSnapshot(good, join(outputs, 'out'), KEY, options))).code).toBe(
      'JG_AGENT_HQ_SNAPSHOT_FAILED',
    );
    const onProgress = ({ phase }) => {
      if (phase === 'encrypting') throw new Error('Mine');
    };
    expect((await rejection(packHqSnapshot(good, join(outputs, 'out'), KEY, { onProgress }))).cause.message).toBe(
      'Mine',
    );
    expect([readdirSync(outputs), (await inspectHqSnapshot(good)).reportCount, filesUnder(good).length]).toEqual([
      [],
      1,
      7,
    ]);
  });
});

test.each(
  firstOrAll([
    ['executable', 'Node', 'claude'],
    ['Node', 'executable', 'codex'],
  ]),
)(
  'the %s backs up beside a running controller, and the %s goes on from there with %s',
  async (form, other, provider) => {
    await using world = await createWorld({ form });
    await using elsewhere = await createWorld({ form: other });
    await world.serve();
    const thread = await world.hq.threads.create({ provider, name: 'kept' });
    const turn = thread.send(scripted(world, say('Before.')));
    await turn.result;
    const at = (name) => join(world.root, name);
    const snapshot = (where, ...args) => where.cli(['snapshot', ...args], { cwd: world.root });
    expect((await world.cli(['snapshot', 'create', '../备份 a'])).result.actionCount).toBe(2);
    await snapshot(world, 'keygen', 'key');
    const key = readFileSync(at('key'), 'utf8').trim();
    expect([statSync(at('key')).mode & 0o777, (await snapshot(world, 'keygen', 'key')).error.code]).toEqual([
      0o600,
      INVALID,
    ]);
    expect((await snapshot(world, 'pack', '备份 a', 'archive', `--key-file=${key}`)).stderr).not.toContain(key);
    expect((await snapshot(world, 'pack', '备份 a/', 'archive', '--key-file=key')).status).toBe(0);
    writeFileSync(at('saved'), `\ufeff${key.toUpperCase()}\r\n`);
    expect((await snapshot(elsewhere, 'unpack', 'archive', 'copy', '--key-file=saved')).status).toBe(0);
    expect((await snapshot(elsewhere, 'inspect', 'archive')).error.message).toContain('unpack it first');
    const { stateRoot } = (await snapshot(elsewhere, 'restore', 'copy', 'restored')).result;
    const laterPrompt = scripted(world);
    const later = thread.send(laterPrompt);
    await later.result;
    writeFileSync(at('half'), key.slice(0, 32));
    expect((await snapshot(world, 'pack', 'copy', 'other', '--key-file=half')).error.message).toContain('64 hex');
    expect((await snapshot(world, 'create', 'empty', '--state-root=typo')).error.message).toContain('no database');
    await world.cli(['stop']);

    const cli = (...args) =>
      elsewhere.cli([...args, `--state-root=${stateRoot}`], { cwd: world.workspaceRoot, env: world.env });
    try {
      expect((await cli('wait', turn.id)).stdout).toBe('Before.\n');
      const prompt = scripted(world, say('After.'));
      expect((await cli('run', prompt, '--thread=kept')).error.message).toContain('recover kept');
      await cli('recover', 'kept');
      const repeat = await cli('run', laterPrompt, '--thread=kept', `--id=${later.id}`);
      expect([repeat.error.message, world.model.timesPrompted(laterPrompt)]).toEqual([
        expect.stringContaining('already reached thread kept'),
        1,
      ]);
      expect((await cli('run', prompt, '--thread=kept')).stdout).toBe('After.\n');
    } finally {
      await cli('stop');
    }
  },
);

test('on a terminal packing draws a bar, and Ctrl-C removes the partial archive', async () => {
  await using world = await createWorld();
  await world.serve();
  {
    using db = new Database(join(world.stateRoot, 'hq.sqlite'));
    db.run('CREATE TABLE app_large AS SELECT zeroblob(60000000)');
  }
  await world.cli(['snapshot', 'create', 'large']);
  writeFileSync(join(world.workspaceRoot, 'key'), KEY);
  await using terminal = openTerminal(world, ['snapshot', 'pack', 'large', 'archive', '--key-file=key']);
  await terminal.shows('encrypting');
  await terminal.shows('░');
  terminal.type('\u0003');
  await terminal.shows('Nothing was kept');
  expect(readdirSync(world.workspaceRoot).sort()).toEqual(['key', 'large']);
});
