import { describe, expect, test } from 'bun:test';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { sharedWorld } from '../../../support/shared-world.ts';
import { allRows, textsOf, transcript } from '../../../support/transcripts.ts';
import { createWorld, rejection } from '../../../support/world.ts';

const seed = Number(process.env.HQ_TEST_SEED ?? 20_261_225);
const scale = Number(process.env.HQ_TEST_SCALE ?? 1);

describe.each(['executable', 'Node'])('finding sessions on %s', (form) => {
  const shared = sharedWorld(form);
  const list = (workspaceRoot, fields) =>
    allRows(shared.world, 'threads', { provider: 'claude', workspaceRoot, ...fields });
  const ids = async (workspaceRoot, fields) => (await list(workspaceRoot, fields)).map(({ nativeId }) => nativeId);
  const session = (cwd, prompt = 'Hello', more = () => []) => {
    const file = shared.file(cwd);
    file.write([file.user(prompt), ...more(file)]);
    return file;
  };
  const search = (workspaceRoot, text, fields) =>
    allRows(shared.world, 'history-search', { provider: 'claude', workspaceRoot, text, ...fields });

  test.each(['my.app v2', '項目 😀', `${'long-name/'.repeat(25)}end`])('in a workspace named %s', async (name) => {
    const cwd = shared.folder(name);
    const file = session(cwd, '  Fix\nthe build ');
    expect(await list(cwd)).toEqual([
      {
        ...file.address,
        name: null,
        preview: 'Fix the build',
        state: 'unknown',
        ownership: 'external',
        managedId: null,
        historyState: 'available',
        terminal: null,
        nativeLineage: null,
        createdAt: 1e12,
        updatedAt: expect.any(Number),
      },
    ]);
    expect(
      await textsOf(shared.world, { address: { ...file.address, nativeId: file.nativeId.toUpperCase() } }),
    ).toHaveLength(1);
  });

  test.each([
    ['twin.a', 'twin-a'],
    ['甲', '乙'],
    [`${'x'.repeat(210)}/a`, `${'x'.repeat(210)}/b`],
    ['pair', 'pair-b'],
  ])('%s never sees the sessions of %s', async (...names) => {
    const [mine, theirs] = names.slice(0, 2).map((name) => session(shared.folder(name), 'Secret'));
    const { workspaceRoot } = mine.address;
    expect(await ids(workspaceRoot)).toEqual([mine.nativeId]);
    expect((await search(workspaceRoot, 'secret')).map(({ nativeId }) => nativeId)).toEqual([mine.nativeId]);
    for (const kind of ['thread', 'turns', 'items', 'session-evidence'])
      expect((await rejection(shared.world.read(kind, { ...theirs.address, workspaceRoot }))).kind).toBe('not-found');
  });

  test('a workspace has the sessions of its folders, removed ones too, and none from outside the roots', async () => {
    const { world } = shared;
    const cwd = shared.folder();
    const outside = join(world.root, randomUUID());
    mkdirSync(outside);
    symlinkSync(outside, join(cwd, 'link'));
    const [inner, , foreign] = [join(cwd, 'gone'), join(cwd, 'link'), outside].map((each) => session(each));
    const moved = shared.file(cwd);
    moved.write([moved.user('After a cd', { cwd: join(cwd, 'sub') })]);
    expect(Object.fromEntries((await list(cwd)).map((each) => [each.nativeId, each.workspaceRoot]))).toEqual({
      [inner.nativeId]: join(cwd, 'gone'),
      [moved.nativeId]: cwd,
    });
    expect(await textsOf(world, inner)).toEqual(['Hello']);
    expect(await ids(undefined)).toContain(inner.nativeId);
    expect(await ids(undefined)).not.toContain(foreign.nativeId);
    expect((await rejection(world.read('items', foreign.address))).kind).toBe('access-denied');
    expect((await rejection(world.read('items', { ...inner.address, nativeId: `../x/${inner.nativeId}` }))).kind).toBe(
      'not-found',
    );
  });

  test('a bad file is listed as unavailable, and hides no other', async () => {
    const cwd = shared.folder();
    const good = session(cwd, 'Needle');
    const [garbage, link, pipe, folder, empty] = Array.from({ length: 5 }, () => shared.file(cwd));
    writeFileSync(garbage.path, Buffer.from([0xff, 0, 0x0a]));
    symlinkSync(good.path, link.path);
    execFileSync('mkfifo', [pipe.path]);
    mkdirSync(folder.path);
    empty.write([{ type: 'custom-title', customTitle: 'No message yet' }]);
    const bad = [garbage, link, pipe, folder];
    expect(Object.fromEntries((await list(cwd)).map((each) => [each.nativeId, each.historyState]))).toEqual({
      [good.nativeId]: 'available',
      ...Object.fromEntries(bad.map(({ nativeId }) => [nativeId, 'unavailable'])),
    });
    for (const { address } of bad)
      expect((await rejection(shared.world.read('items', address))).kind).toBe('unavailable');
    const { data, skipped } = await shared.world.read('history-search', {
      provider: 'claude',
      workspaceRoot: cwd,
      text: 'needle',
    });
    expect([data.length, skipped.length]).toEqual([1, 4]);
  });

  test('sessions come latest first, each once, and follow changes', async () => {
    const cwd = shared.folder();
    const files = Array.from({ length: 150 }, (_each, index) => {
      const file = session(cwd, `Prompt ${index}`);
      utimesSync(file.path, 2e9 - index, 2e9 - index);
      return file;
    });
    expect(await ids(cwd, { limit: 7 })).toEqual(files.map(({ nativeId }) => nativeId));
    rmSync(files[0].path);
    files[149].write([files[149].answer('Later', { timestamp: new Date(3e12).toISOString() })], 'a');
    expect((await ids(cwd)).slice(0, 2)).toEqual([files[149].nativeId, files[1].nativeId]);
    expect(await ids(cwd, { search: 'PROMPT 77' })).toEqual([files[77].nativeId]);
    expect(await allRows(shared.world, 'sessions', { provider: 'claude', workspaceRoot: cwd })).toHaveLength(149);
  });

  test('the last title is the name, and sessions cuts a long one to 1,024 bytes', async () => {
    const cwd = shared.folder();
    const title = (customTitle) => ({ type: 'custom-title', customTitle });
    const name = async () => (await list(cwd))[0].name;
    const file = session(cwd, 'Hello', () => [{ type: 'ai-title', aiTitle: 'Suggested' }]);
    expect(await name()).toBe('Suggested');
    file.write([title('Old'), title('Buried'), file.answer('x'.repeat(100_000))], 'a');
    await textsOf(shared.world, file);
    expect(await name()).toBe('Buried');
    file.write([title('界'.repeat(400))], 'a');
    expect((await shared.world.read('sessions', { provider: 'claude', workspaceRoot: cwd })).data).toMatchObject([
      { name: '界'.repeat(341), isNameTruncated: true },
    ]);
  });

  test.each([
    ['ПРИВЕТ', 'привет, мир'],
    ['οδοσ', 'Η ΟΔΟΣ μας'],
    ['strasse', 'Die Straße'],
    ['istanbul', 'İSTANBUL'],
    ['café', 'CAFE\u0301 noir'],
    ['世界', '你好世界'],
    ['a.*[b] "%_\\\n', 'see A.*[B] "%_\\\nhere'],
  ])('a search for %j finds %j', async (text, prompt) => {
    const file = session(shared.folder(), prompt, (each) => [each.answer('aXb')]);
    expect(await search(file.address.workspaceRoot, text)).toMatchObject([
      { ...file.address, excerpt: prompt, kind: 'user-message' },
    ]);
  });

  test('a search pages through sessions, and passes over what is hidden or rewound', async () => {
    const cwd = shared.folder();
    for (let index = 0; index < 40; index++)
      session(cwd, 'needle', (file) => [file.answer('Needle'), file.user('NEEDLE', { isMeta: true })]);
    session(cwd, 'needle', (file) => [file.user('other', { parentUuid: null })]);
    const hits = await search(cwd, 'needle', { limit: 7 });
    expect([hits.length, new Set(hits.map(({ nativeItemId }) => nativeItemId)).size]).toEqual([80, 80]);
  });

  test('a search finds each hit once although sessions are used between its pages', async () => {
    const workspaceRoot = shared.folder();
    const files = Array.from({ length: 6 }, () => session(workspaceRoot, 'needle', (file) => [file.answer('needle')]));
    const hits = [];
    let cursor;
    do {
      const query = { provider: 'claude', workspaceRoot, text: 'needle', limit: 3, cursor };
      const page = await shared.world.read('history-search', query);
      hits.push(...page.data.map(({ nativeItemId }) => nativeItemId));
      for (const file of files)
        file.write(
          [file.user('more', { timestamp: new Date(2e12 + hits.length * 10 + files.indexOf(file)).toISOString() })],
          'a',
        );
      files.reverse();
      cursor = page.nextCursor ?? undefined;
    } while (cursor);
    expect([hits.length, new Set(hits).size]).toEqual([12, 12]);
  });

  test("a search finds a tool's input as it was typed", async () => {
    const command = 'grep "a\\b" x\necho done';
    const { address } = session(shared.folder(), 'go', (file) => [file.call('Bash', { command })]);
    expect(await search(address.workspaceRoot, command)).toMatchObject([{ kind: 'tool' }]);
  });

  test('an excerpt holds its match, whatever folding does to the text before it', async () => {
    const filler = fc.array(fc.constantFrom('ß', 'İ', 'e\u0301', '😀', 'ﬃ', 'a', '\u1112\u1161\u11ab'), {
      maxLength: 9,
    });
    const property = fc.asyncProperty(filler, fc.nat(9000), async (units, times) => {
      const around = units.join('').repeat(times);
      const { address } = session(shared.folder(), `${around} Needle ${around}`);
      const [{ excerpt }] = await search(address.workspaceRoot, 'NEEDLE');
      expect([excerpt.includes(' Needle '), excerpt.length < 200, excerpt.includes('\ufffd')]).toEqual([
        true,
        true,
        false,
      ]);
    });
    await fc.assert(property, { seed, numRuns: 20 * scale });
  });
});

test('the index holds no text, outlives a restart, and is made afresh when it is damaged', async () => {
  await using world = await (await createWorld()).serve();
  const file = transcript(world.env, world.workspaceRoot);
  file.write([file.user('Pelican one'), file.answer('Pelican two')]);
  const { nextCursor: cursor } = await world.read('items', { ...file.address, limit: 1 });
  expect((await world.read('history-search', { text: 'pelican', provider: 'claude' })).data).toHaveLength(2);
  await world.cli(['stop']);
  const stored = readdirSync(world.stateRoot, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
  expect(stored.filter((path) => /pelican/i.test(readFileSync(path, 'latin1')))).toEqual([]);

  await world.serve();
  expect((await world.read('items', { ...file.address, limit: 1, cursor })).data[0].text).toBe('Pelican one');
  await world.cli(['stop']);
  writeFileSync(
    stored.find((path) => /claude-index-\d+\.sqlite$/.test(path)),
    'damaged'.repeat(1000),
  );
  await world.serve();
  expect(await textsOf(world, file)).toEqual(['Pelican one', 'Pelican two']);
});
