// A removal that claims to lose nothing deletes only caches, and names them.
import { expect, test } from 'bun:test';
import { rmSync } from 'node:fs';
import { commit, git, gitWorld, shell, write } from '../../support/git.ts';
import { rejection } from '../../support/world.ts';

const DETOUR = 'git switch -q --detach; echo d > d; git add d; git commit -qm Detour; git switch -q hq/job';

test("ignored work beside a tool's marker is a loss, and caches are named", async () => {
  await using world = await gitWorld({ '.gitignore': 'build/\nexp/\n.gradle/\n.venv/\nnode_modules/\n' });
  const thread = await world.newThread();
  const names = `build/CMakeCache.txt build/results.csv exp/pyvenv.cfg exp/train.py .gradle/gradle.properties
    .venv/pyvenv.cfg .venv/bin/python node_modules/x/i.js`;
  write(thread.path, Object.fromEntries(names.split(/\s+/).map((name) => [name, 'x\n'])));
  expect(await world.hq.worktrees.previewRemoval(thread.id)).toMatchObject({
    ignored: ['.gradle/', 'build/', 'exp/'],
    caches: ['.venv/', 'node_modules/'],
    warnings: [expect.stringContaining('.venv/, node_modules/')],
  });
});

test('the commit that a worktree started from is unmerged once no other ref holds it', async () => {
  await using world = await gitWorld();
  const root = world.workspaceRoot;
  git(root, 'switch', '-qc', 'exp');
  commit(root, { experiment: 'e\n' });
  git(root, 'switch', '-q', 'main');
  const thread = await world.newThread({ worktree: { base: 'exp' } });
  expect(await world.hq.worktrees.list()).toMatchObject([{ unmergedCount: 0 }]);
  git(root, 'branch', '-D', 'exp');
  expect(await world.hq.worktrees.list()).toMatchObject([{ unmergedCount: 1 }]);
  expect((await rejection(world.hq.worktrees.remove(thread.id))).message).toContain('unmerged commits: 1');
});

test('a commit left behind on a detached HEAD is a loss, and gets a branch when the worktree is made again', async () => {
  await using world = await gitWorld();
  const thread = await world.newThread({ worktree: true, name: 'job' });
  await world.turn(thread, () => shell(thread.path, DETOUR));
  expect((await world.hq.worktrees.previewRemoval(thread.id)).commits).toMatchObject([{ subject: 'Detour' }]);
  await thread.close();
  rmSync(thread.path, { recursive: true });
  await world.turn(thread, {});
  expect(git(world.workspaceRoot, 'log', '--branches', '--format=%s')).toContain('Detour');
  expect((await world.hq.worktrees.previewRemoval(thread.id)).loss).toBeNull();
});
