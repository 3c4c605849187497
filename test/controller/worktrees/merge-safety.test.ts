// A merge that fails, or whose hooks misbehave, leaves the person's checkout as it was.
import { expect, test } from 'bun:test';
import { chmodSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { commit, filesOf, git, gitWorld, hook, shell, toolWorld, write } from '../../support/git.ts';
import { rejection } from '../../support/world.ts';

const FAILING_FILTER = `git config filter.x.required true; git config filter.x.clean cat; git config filter.x.smudge false
  echo 'z.bin filter=x' > .git/info/attributes`;

function viewOf(directory: string): unknown[] {
  return [filesOf(directory), git(directory, 'status', '--porcelain=v2', '--branch')];
}

test.each([
  ['a locked branch', ': > .git/refs/heads/main.lock', 'rm .git/refs/heads/main.lock'],
  ['a locked HEAD', ': > .git/HEAD.lock', 'rm .git/HEAD.lock'],
  ['a locked index', ': > .git/index.lock', 'rm .git/index.lock'],
  [
    'a hook that refuses the branch',
    `printf '#!/bin/sh\\n! grep -q refs/heads/main' > .git/hooks/reference-transaction; chmod +x .git/hooks/*-transaction`,
    'rm .git/hooks/reference-transaction',
  ],
  ['a filter that fails on a new file', FAILING_FILTER, 'git config filter.x.smudge cat'],
])('a merge that meets %s changes nothing, and works once that is gone', async (_name, obstruct, clear) => {
  await using world = await toolWorld({ 'a.txt': 'one\n', gone: 'g\n', staged: 's\n', flip: 'f\n' });
  const root = world.workspaceRoot;
  const thread = await world.newThread();
  await world.turn(thread, { 'a.txt': 'two\n', gone: null, flip: null, 'flip/in': 'i\n', 'z.bin': 'z\n' });
  shell(root, `echo mine > staged; git add staged; echo more >> staged; ${obstruct}`);
  chmodSync(join(root, 'a.txt'), 0o600);
  const both = (): unknown[] => [viewOf(root), viewOf(thread.path), statSync(join(root, 'a.txt')).mode];
  const before = both();
  expect((await rejection(world.hq.worktrees.merge(thread.id))).message).toStartWith('Nothing was merged');
  expect(both()).toEqual(before);
  shell(root, clear);
  await world.hq.worktrees.merge(thread.id);
  expect([filesOf(root)['a.txt'], git(root, 'status', '--porcelain')]).toEqual(['two\n', 'MM staged']);
});

test('a merge that cannot be rolled back says so, and the next one finishes it', async () => {
  await using world = await toolWorld({ 'a.txt': 'one\n', 'z.bin': 'old\n' });
  const root = world.workspaceRoot;
  const thread = await world.newThread();
  await world.turn(thread, { 'a.txt': 'two\n', 'z.bin': 'new\n' });
  shell(root, FAILING_FILTER);
  expect(await rejection(world.hq.worktrees.merge(thread.id))).toMatchObject({
    reason: 'in-doubt',
    message: expect.stringContaining('could not be restored'),
  });
  git(root, 'config', 'filter.x.smudge', 'cat');
  await world.hq.worktrees.merge(thread.id);
  expect([filesOf(root), git(root, 'status', '--porcelain')]).toEqual([{ 'a.txt': 'two\n', 'z.bin': 'new\n' }, '']);
});

test("a hook reads the person's ignored files and tools, and what it does to them stays in its own checkout", async () => {
  await using world = await toolWorld({ '.gitignore': '.env\nnode_modules\nvendor\n' });
  const root = world.workspaceRoot;
  write(root, { '.env': 'MINE\n', 'node_modules/dep/i.js': 'i\n', 'vendor/lib/v': 'v\n', 'vendor/huge': '' });
  shell(root, 'mkdir node_modules/.bin; ln -s ../dep/i.js node_modules/.bin/dep');
  truncateSync(join(root, 'vendor/huge'), 200 * 2 ** 20);
  const script = `echo $(cat .env node_modules/.bin/dep vendor/lib/v); echo TEST > .env; echo x > node_modules/.bin/dep
    rm -rf node_modules/* vendor/*; git tag by-hook; exit 1`;
  hook(root, 'pre-commit', script);
  const thread = await world.newThread();
  await world.turn(thread, { fresh: 'f\n' });
  expect((await rejection(world.hq.worktrees.merge(thread.id))).message).toEndWith('MINE i v');
  expect(shell(root, 'cat .env node_modules/dep/i.js vendor/lib/v; git tag')).toBe('MINE\ni\nv');
});

test('hooks run on the branch that each commit is for, with HEAD at its parent', async () => {
  await using world = await toolWorld();
  const root = world.workspaceRoot;
  const thread = await world.newThread({ worktree: true, name: 'job' });
  await world.turn(thread, () => [commit(thread.path, { own: 'o\n' }), write(thread.path, { rest: 'r\n' })]);
  commit(root, { later: 'l\n' });
  const note = `echo $(git symbolic-ref --short HEAD) $(git diff --cached --name-only) >> ${world.root}/seen`;
  for (const name of ['pre-commit', 'pre-merge-commit']) hook(root, name, note);
  await world.hq.worktrees.merge(thread.id);
  expect(shell(world.root, 'cat seen').split('\n')).toEqual(['hq/job own', 'hq/job rest', 'main own rest']);
});

test("a merge's preview names what only its history has, and tells large text from binary", async () => {
  await using world = await gitWorld();
  const thread = await world.newThread();
  await world.turn(thread, () => {
    commit(thread.path, { 'key.pem': 'secret\n', 'a.txt': 'token\n', code: 'draft\n' });
    commit(thread.path, { 'key.pem': null, 'a.txt': 'one\n', code: 'final\n' });
    write(thread.path, { 'big.bin': Buffer.alloc(5e6), 'big.txt': `${'x'.repeat(99)}\n`.repeat(50_000) });
  });
  expect(await world.hq.worktrees.previewMerge(thread.id)).toMatchObject({
    historyOnly: ['a.txt', 'key.pem'],
    warnings: [expect.stringContaining('a.txt, key.pem')],
    isTruncated: true,
    files: [
      { path: 'big.bin', isBinary: true },
      { path: 'big.txt', isBinary: false, added: 50_000, diff: null },
      { path: 'code', diff: expect.stringContaining('+final') },
    ],
  });
  expect((await thread.diff()).warnings).toEqual([expect.stringContaining('key.pem')]);
});

test("a merge's preview refuses a folder in the way of a file, and a file in the way of a folder", async () => {
  await using world = await gitWorld({ 'was/tracked': 't\n' });
  const thread = await world.newThread();
  await world.turn(thread, { fresh: 'f\n', 'sub/new': 'n\n', was: 'now a file\n' });
  write(world.workspaceRoot, { 'fresh/mine': 'm\n', sub: 'm\n' });
  expect((await world.hq.worktrees.previewMerge(thread.id)).refusal).toContain('overwritten: fresh, sub.');
});
