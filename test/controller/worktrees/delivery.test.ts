// Commits, updates, squashes, checks and prunes.
import { expect, test } from 'bun:test';
import { conflictPrompt } from 'jg-agent-hq';
import { commit, filesOf, git, hook, shell, stateOf, toolWorld, write } from '../../support/git.ts';
import { rejection } from '../../support/world.ts';

test("a commit passes the person's hooks, and a refusal leaves the worktree as it was", async () => {
  await using world = await toolWorld();
  const { worktrees } = world.hq;
  const thread = await world.newThread();
  expect((await worktrees.commit(thread.id)).commit).toBeNull();
  await world.turn(thread, { 'b.txt': 'b\n' });
  hook(world.workspaceRoot, 'commit-msg', 'grep -q ^feat "$1"');
  expect((await rejection(worktrees.commit(thread.id, { message: 'Add b' }))).message).toStartWith(
    'Nothing was committed',
  );
  expect(git(thread.path, 'status', '--porcelain')).toBe('?? b.txt');
  const options = { message: 'feat: add b', id: crypto.randomUUID() };
  const first = await worktrees.commit(thread.id, options);
  expect([
    first.commit.subject,
    await worktrees.commit(thread.id, options),
    git(thread.path, 'status', '--porcelain'),
  ]).toEqual(['feat: add b', first, '']);
});

test('an update changes nothing on a conflict, unless it is to leave that for the agent, whose resolution a commit finishes', async () => {
  await using world = await toolWorld({ 'a.txt': 'one\n', 'README.md': 'A conflict begins with\n<<<<<<< HEAD\n' });
  const { worktrees } = world.hq;
  const thread = await world.newThread();
  await world.turn(thread, { 'a.txt': 'agent\n' });
  commit(world.workspaceRoot, { 'a.txt': 'person\n', 'c.txt': 'c\n' });
  expect((await rejection(worktrees.update(thread.id))).reason).toBe('needs-confirmation');
  expect(git(thread.path, 'status', '--porcelain')).toBe(' M a.txt');

  const update = await worktrees.update(thread.id, { keepConflicts: true });
  expect([update.conflicts, update.commitCount, conflictPrompt(update)]).toEqual([
    ['a.txt'],
    1,
    expect.stringContaining('"a.txt"'),
  ]);
  expect((await rejection(worktrees.commit(thread.id))).message).toContain('conflict markers in a.txt.');
  expect((await rejection(worktrees.merge(thread.id))).message).toContain('A merge is under way');
  await world.turn(thread, { 'a.txt': 'both\n' });
  expect((await worktrees.commit(thread.id)).commit.subject).toStartWith('Merge main into hq/');
  await worktrees.merge(thread.id);
  expect(filesOf(world.workspaceRoot)).toMatchObject({ 'a.txt': 'both\n', 'c.txt': 'c\n' });
});

test('a check sees the merged files with the ignored ones, and a failure moves nothing', async () => {
  await using world = await toolWorld({ '.gitignore': 'node_modules\n' });
  const root = world.workspaceRoot;
  const thread = await world.newThread();
  await world.turn(thread, { 'agent.txt': 'a\n', 'node_modules/new/index.js': 'x\n' });
  commit(root, { 'person.txt': 'p\n' });
  const before = [stateOf(root), git(thread.path, 'status', '--porcelain')];
  const failing = world.hq.worktrees.merge(thread.id, { check: 'rm agent.txt; echo 3 tests failed; exit 2' });
  expect((await rejection(failing)).message).toMatch(
    /^Nothing was merged, since the check failed.*status 2.*3 tests failed$/s,
  );
  expect([stateOf(root), git(thread.path, 'status', '--porcelain')]).toEqual(before);
  const moving = world.hq.worktrees.merge(thread.id, {
    check: `git -C '${root}' -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m Meanwhile`,
  });
  expect((await rejection(moving)).reason).toBe('changed');
  await world.hq.worktrees.merge(thread.id, {
    check: 'cat agent.txt person.txt node_modules/new/index.js; touch litter',
  });
  expect(Object.keys(filesOf(root)).sort()).toEqual(['.gitignore', 'agent.txt', 'person.txt']);
});

test('a squash adds one commit, and a second one only what is new', async () => {
  await using world = await toolWorld();
  const root = world.workspaceRoot;
  const thread = await world.newThread();
  await world.turn(thread, () => shell(thread.path, 'echo two > a.txt; git commit -qam WIP; echo b > b.txt'));
  await world.hq.worktrees.merge(thread.id, { squash: true, message: 'First' });
  expect((await world.hq.worktrees.previewMerge(thread.id)).isEmpty).toBe(true);
  await world.turn(thread, { 'a.txt': 'three\n' });
  expect((await world.hq.worktrees.prune()).removed).toEqual([]);
  const { files } = await world.hq.worktrees.merge(thread.id, { squash: true, message: 'Second' });
  expect([files.map(({ path }) => path), git(root, 'log', '--format=%s'), filesOf(root)]).toEqual([
    ['a.txt'],
    'Second\nFirst\nChange',
    { 'a.txt': 'three\n', 'b.txt': 'b\n' },
  ]);
});

test('a prune removes what is merged or squashed, by whomever, and nothing else', async () => {
  await using world = await toolWorld({ '.gitignore': '*.out\n' });
  const root = world.workspaceRoot;
  const { worktrees } = world.hq;
  const threads = {};
  for (const name of ['merged', 'squashed', 'by-hand', 'rewritten', 'littered', 'unmerged', 'reverted', 'fresh']) {
    threads[name] = await world.newThread({ name, worktree: true });
    if (name !== 'fresh') for (const content of ['draft\n', 'final\n']) commit(threads[name].path, { [name]: content });
  }
  commit(threads.reverted.path, { reverted: null });
  write(threads.littered.path, { 'result.out': 'Work\n' });
  for (const name of ['merged', 'littered']) await worktrees.merge(name);
  await worktrees.merge('squashed', { squash: true });
  for (const name of ['by-hand', 'rewritten']) shell(root, `git merge -q --squash hq/${name}; git commit -qm ${name}`);
  commit(root, { rewritten: 'later\n' });
  const names = ({ removed, kept }) => [removed, kept].map((list) => list.map(({ name }) => name).sort());
  const expected = [['by-hand', 'merged', 'rewritten', 'squashed'], ['littered']];
  expect([names(await worktrees.prune({ dryRun: true })), names(await worktrees.prune())]).toEqual([
    expected,
    expected,
  ]);
  expect(git(root, 'branch', '--format=%(refname:short)').split('\n')).toEqual([
    'hq/fresh',
    'hq/littered',
    'hq/reverted',
    'hq/unmerged',
    'main',
  ]);
});

test('two threads are compared, and a command gives its status and output', async () => {
  await using world = await toolWorld();
  const [one, two] = [await world.newThread(), await world.newThread()];
  await world.turn(one, { 'a.txt': 'first\n', same: 's\n' });
  await world.turn(two, { 'a.txt': 'second\n', same: 's\n' });
  expect((await two.diff({ againstThreadId: one.id })).files).toMatchObject([
    { diff: expect.stringContaining('-first\n+second\n') },
  ]);
  expect(await world.hq.worktrees.exec(one.id, 'cat a.txt; exit 3')).toMatchObject({
    exitCode: 3,
    output: expect.stringContaining('\nfirst\n'),
  });
});
