import { expect, test } from 'bun:test';
import { chmodSync, mkdirSync, readdirSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { HqResponseSchema } from 'jg-agent-hq';
import { fakeWorld } from '../../support/fake-provider.ts';
import { filesOf, git, gitWorld, shell, stateOf, write } from '../../support/git.ts';
import { rejection } from '../../support/world.ts';

const CHECKPOINTS = { checkpoints: true };
const ALL = { unattributed: 'undo' };
const LINES = Array.from({ length: 20 }, (_, index) => `line ${index}\n`).join('');
const summary = ({ files }) => files.map(({ status, path }) => `${status} ${path}`);

test("a turn's diff has every kind of change and none of the user's, and undo puts all of it back", async () => {
  await using world = await gitWorld({ 'a.txt': 'one\n', 'old name': LINES, gone: 'x\n', tool: 'y\n', link: 'z\n' });
  const root = world.workspaceRoot;
  write(root, { 'a.txt': 'stashed\n' });
  git(root, 'stash');
  write(root, { staged: 's\n' });
  git(root, 'add', 'staged');
  write(root, { 'a.txt': 'one\nmine\n', untracked: 'u\n' });
  const before = stateOf(root);
  const thread = await world.newThread(CHECKPOINTS);
  const { turnId, actionId } = await world.turn(thread, () => {
    write(root, {
      'a.txt': 'one\nmine\ndiff --git a/x b/x\r\n',
      gone: null,
      link: null,
      '图 1.bin': Buffer.of(0, 255),
      'q"\n': '',
    });
    renameSync(join(root, 'old name'), join(root, '新 name'));
    chmodSync(join(root, 'tool'), 0o755);
    symlinkSync('a.txt', join(root, 'link'));
  });
  const after = filesOf(root);
  const response = await world.hq.request({ kind: 'turn-diff', threadId: thread.id, turnId });
  expect(HqResponseSchema.parse(response)).toEqual(response);
  expect(response.result).toMatchObject({
    ...{ actionId, isFinal: true, isTruncated: false },
    files: [
      { path: 'a.txt', added: 1, removed: 0, diff: expect.stringContaining(' mine\n+diff --git a/x b/x\r\n') },
      { path: 'gone', status: 'deleted', removed: 1 },
      { path: 'link', status: 'modified', diff: expect.stringContaining('new file mode 120000') },
      { path: 'q"\n', status: 'added' },
      { path: 'tool', diff: expect.stringContaining('new mode 100755') },
      { path: '图 1.bin', isBinary: true, diff: expect.stringContaining('图 1.bin') },
      { path: '新 name', oldPath: 'old name', status: 'renamed' },
    ],
  });
  const undone = await thread.undo(ALL);
  expect(stateOf(root)).toEqual(before);
  expect([(await thread.diff()).files, (await rejection(thread.undo())).message]).toEqual([
    [],
    expect.stringContaining('No turn is left'),
  ]);
  await thread.undo({ actionId: undone.actionId });
  expect([filesOf(root), git(root, 'log', '--all', '--format=%s').includes('hq')]).toEqual([after, false]);
});

test("a thread's diff leaves out files that only the user changed between its turns, and a running turn's is live", async () => {
  await using world = await gitWorld();
  const thread = await world.newThread(CHECKPOINTS);
  expect((await thread.diff()).files).toEqual([]);
  await world.turn(thread, { first: '1\n' });
  await world.turn(thread, {});
  write(thread.path, { mine: 'm\n' });
  await world.turn(thread, async ({ id }) => {
    write(thread.path, { second: '2\n' });
    expect(await thread.diff({ actionId: id })).toMatchObject({ isFinal: false, files: [{ path: 'second' }] });
    expect((await rejection(thread.undo())).message).toContain('is running a turn');
  });
  expect(summary(await thread.diff())).toEqual(['added first', 'added second']);
  expect([summary(await thread.undo(ALL)), summary(await thread.undo())]).toEqual([
    ['deleted second'],
    ['deleted first'],
  ]);
  expect(Object.keys(filesOf(thread.path)).sort()).toEqual(['a.txt', 'mine']);
});

test.each([
  ['an edit', { 'a.txt': 'two\n', more: 'm\n' }, { 'a.txt': 'six\n' }, 'a.txt'],
  ['a deletion', { fresh: 'f\n' }, { fresh: null }, 'fresh'],
  ['a file in a folder that was a file', { 'a.txt': null, 'a.txt/x': 'x\n' }, { 'a.txt/mine': 'm\n' }, 'a.txt/mine'],
  ['an ignored file in the way', { 'a.txt': null }, { '.gitignore': 'a.txt\n', 'a.txt': 'mine\n' }, 'a.txt'],
  [
    'an ignored file in a folder that was a file',
    { 'a.txt': null, 'a.txt/x': 'x\n' },
    { '.gitignore': '*.log\n', 'a.txt/my.log': 'm\n' },
    'a.txt',
  ],
])('undo is refused whole after %s', async (_name, byAgent, byUser, named) => {
  await using world = await gitWorld();
  const thread = await world.newThread(CHECKPOINTS);
  await world.turn(thread, byAgent);
  write(thread.path, byUser);
  const before = filesOf(thread.path);
  expect(await rejection(thread.undo())).toMatchObject({
    kind: 'state-conflict',
    message: expect.stringContaining(named),
  });
  expect([filesOf(thread.path), (await thread.read()).state]).toEqual([before, 'idle']);
});

test.each([
  ['stopped ignoring', '', ': > .gitignore', '.env'],
  ['added by force', '', 'git add -f .env', '.env'],
  ['moved into sight', '', 'mv .env config.env', 'config.env'],
  [
    'took out of a nested repository',
    'git init -q lib; cd lib; mv ../.env .; git add .; git commit -qm x',
    'rm -rf lib/.git',
    'lib/.env',
  ],
  ['began to ignore, and changed', 'mv .env notes', 'echo notes >> .gitignore; echo more >> notes', 'notes'],
  ...['skip-worktree', 'assume-unchanged'].map((flag) => [
    `changed, under --${flag}`,
    `git update-index --${flag} a.txt; mv .env a.txt`,
    'echo agent > a.txt',
    'a.txt',
  ]),
])('undo leaves the user a private file that the turn %s', async (_name, byUser, byAgent, kept) => {
  await using world = await gitWorld({ '.gitignore': '/.env\n', 'a.txt': 'one\n' });
  const root = world.workspaceRoot;
  shell(root, `echo secret > .env; chmod 600 .env; ${byUser}`);
  const thread = await world.newThread(CHECKPOINTS);
  await world.turn(thread, () => shell(root, `${byAgent}; echo m > made`));
  await thread.undo(ALL);
  expect([filesOf(root)[kept], statSync(join(root, kept)).mode & 0o777, filesOf(root).made]).toEqual([
    'secret\n',
    0o600,
    undefined,
  ]);
});

test.each([
  [
    'a filter',
    'echo "* filter=strip" > .gitattributes; git config filter.strip.clean "/bin/sed /^OUT/d"',
    'two\nOUT\n',
  ],
  ['line ends', 'git config core.autocrlf input', 'two\r\n'],
])('undo replaces no bytes that Git did not record because of %s', async (_name, setup, content) => {
  await using world = await gitWorld();
  shell(world.workspaceRoot, setup);
  const thread = await world.newThread(CHECKPOINTS);
  await world.turn(thread, { 'a.txt': content });
  expect((await rejection(thread.undo())).message).toContain('exact bytes: a.txt');
  expect(filesOf(thread.path)['a.txt']).toBe(content);
});

test('checkpoints need a repository but no commit, keep to the workspace, and pass over what Git cannot add', async () => {
  await using world = await fakeWorld();
  const root = world.workspaceRoot;
  const create = (options) => world.hq.threads.create({ provider: 'fake', ...options });
  for (const options of [CHECKPOINTS, { worktree: true }])
    expect((await rejection(create(options))).message).toContain('git init');
  expect((await rejection((await create()).diff())).message).toContain('keeps no checkpoints');
  git(root, 'init');
  expect((await rejection(create({ worktree: true }))).message).toContain('has no commit');
  const inner = join(root, '子 [a]');
  mkdirSync(join(inner, 'nested'), { recursive: true });
  git(join(inner, 'nested'), 'init');
  const thread = await create({ ...CHECKPOINTS, workspaceRoot: inner });
  const sent = thread.send('Go');
  const turn = await world.fake.turn('Go');
  write(root, { outside: 'o\n', '子 [a]/inside': 'i\n' });
  writeFileSync(Buffer.from([...Buffer.from(`${inner}/`), 0xff]), 'Not UTF-8');
  turn.complete();
  await sent.result;
  expect(summary(await thread.diff())).toEqual(['added 子 [a]/inside', 'added 子 [a]/\ufffd']);
  await thread.undo(ALL);
  expect([readdirSync(inner), readdirSync(root)].map((names) => names.sort())).toEqual([
    ['nested'],
    ['.git', 'outside', '子 [a]'],
  ]);
});

test('a turn whose agent died can be undone, a huge diff is cut, and prune drops the checkpoints of closed threads', async () => {
  await using world = await gitWorld();
  const thread = await world.newThread(CHECKPOINTS);
  const sent = thread.send('Go');
  const { session } = await world.fake.turn('Go');
  write(thread.path, Object.fromEntries(['b', 'c', 'd'].map((name) => [name, `${name.repeat(99)}\n`.repeat(35_000)])));
  session.events.lost({ error: new Error('Gone'), isStopped: true });
  await sent.result;
  const { files, isTruncated, isFinal, gitDirectory, fromTree, toTree } = await thread.diff({ actionId: sent.id });
  expect([files.map(({ added, diff }) => [added, diff !== null]), isTruncated, isFinal]).toEqual([
    [
      [35_000, true],
      [35_000, true],
      [35_000, false],
    ],
    true,
    true,
  ]);
  expect(git(world.root, '--git-dir', gitDirectory, 'diff', '--shortstat', fromTree, toTree)).toContain(
    '105000 insertions',
  );
  await thread.undo(ALL);
  expect(filesOf(thread.path)).toEqual({ 'a.txt': 'one\n' });
  await world.read('prune', { olderThanMs: 0 });
  expect(git(gitDirectory, 'cat-file', '--batch-all-objects', '--batch-check')).toBe('');
  expect((await rejection(thread.diff({ actionId: sent.id }))).message).toContain('was pruned');
});

test("any turn's patch applies to the files before it, and its undo gives those back", async () => {
  await using world = await gitWorld();
  const thread = await world.newThread(CHECKPOINTS);
  const copy = join(world.root, 'copy');
  const tree = fc
    .dictionary(
      fc.constantFrom('a', 'a/b', 'a/b/c', 'x y', '名/*', '-n', ':z'),
      fc.constantFrom('', 'one', 'two\r\n', LINES),
      { noNullPrototype: true },
    )
    .filter(
      (files) => !Object.keys(files).some((name) => Object.keys(files).some((other) => other.startsWith(`${name}/`))),
    );
  const replace = (files) => {
    for (const name of Object.keys(filesOf(thread.path)))
      rmSync(join(thread.path, name.split('/')[0]), { recursive: true, force: true });
    write(thread.path, files);
  };
  const property = fc.asyncProperty(tree, tree, async (before, after) => {
    replace(before);
    const turn = await world.turn(thread, () => replace(after));
    const patch = (await thread.diff(turn)).files.map(({ diff }) => diff).join('');
    write(world.root, { copy: null, patch });
    mkdirSync(copy);
    write(copy, before);
    git(copy, 'apply', '--allow-empty', '../patch');
    await thread.undo({ ...turn, ...ALL });
    expect([filesOf(copy), filesOf(thread.path)]).toEqual([after, before]);
  });
  await fc.assert(property, {
    seed: Number(process.env.HQ_TEST_SEED ?? 1),
    numRuns: 15 * Number(process.env.HQ_TEST_SCALE ?? 1),
  });
});
