import { expect, test } from 'bun:test';
import { chmodSync, existsSync, readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { HqResponseSchema } from 'jg-agent-hq';
import { commit, filesOf, git, gitWorld, hook, shell, stateOf, toolWorld, write } from '../../support/git.ts';
import { rejection } from '../../support/world.ts';

const summary = ({ files }) => files.map(({ status, path }) => `${status} ${path}`);
const tracked = (root) => git(root, 'ls-tree', '-r', '--name-only', 'main').split('\n');

test('the diff of a worktree is what its merge does, and a merge with nothing in it says so', async () => {
  await using world = await gitWorld();
  const thread = await world.newThread();
  await world.turn(thread, { 'feature.js': 'f\n' });
  await world.hq.worktrees.merge(thread.id);
  const main = git(world.workspaceRoot, 'rev-parse', 'main');
  expect(await world.hq.worktrees.merge(thread.id)).toMatchObject({ isEmpty: true, files: [] });
  expect(git(world.workspaceRoot, 'rev-parse', 'main')).toBe(main);
  await world.turn(thread, { 'feature.js': null, 'doc.md': 'A document\n' });
  commit(world.workspaceRoot, { later: 'l\n' });
  const objects = git(world.workspaceRoot, 'count-objects', '-v');
  const response = await world.hq.request({ kind: 'worktree-merge-preview', threadId: thread.id });
  expect(HqResponseSchema.parse(response)).toEqual(response);
  const diff = await thread.diff();
  expect(git(world.workspaceRoot, 'count-objects', '-v')).toBe(objects);
  expect(git(world.root, '--git-dir', diff.gitDirectory, 'diff', '--name-only', diff.fromTree, diff.toTree)).toBe(
    'doc.md\nfeature.js',
  );
  for (const shown of [diff, response.result, await world.hq.worktrees.merge(thread.id)])
    expect(summary(shown)).toEqual(['added doc.md', 'deleted feature.js']);
  expect(tracked(world.workspaceRoot)).toEqual(['a.txt', 'doc.md', 'later']);
});

test('a merge, an undo and a removal are refused once their preview is out of date', async () => {
  await using world = await gitWorld();
  const { worktrees } = world.hq;
  const thread = await world.newThread();
  await world.turn(thread, { first: '1\n' });
  const seen = [
    await worktrees.previewMerge(thread.id),
    await thread.previewUndo(),
    await worktrees.previewRemoval(thread.id),
  ];
  await world.turn(thread, { unseen: 'u\n' });
  const [merge, undo, removal] = seen.map(({ digest }) => ({ expectedDigest: digest }));
  const before = [stateOf(world.workspaceRoot), filesOf(thread.path)];
  for (const act of [
    () => worktrees.merge(thread.id, merge),
    () => thread.undo(undo),
    () => worktrees.remove(thread.id, { ...removal, force: true }),
  ])
    expect((await rejection(act())).reason).toBe('changed');
  expect([stateOf(world.workspaceRoot), filesOf(thread.path), (await thread.read()).state]).toEqual([
    ...before,
    'idle',
  ]);
  await thread.undo();
  // A commit that leaves the diff as it was is no reason to refuse.
  commit(world.workspaceRoot, { later: 'l\n' });
  expect(summary(await worktrees.merge(thread.id, merge))).toEqual(['added first']);
});

test.each([
  ['merged', 'git merge -q main'],
  ['rebased onto', 'git rebase -q main'],
  ['began to merge', 'git merge -q --no-ff --no-commit main'],
])("undoing a turn that %s main leaves a colleague's commit", async (_name, script) => {
  await using world = await gitWorld();
  const thread = await world.newThread();
  commit(world.workspaceRoot, { 'colleague.txt': 'c\n' });
  await world.turn(thread, () => shell(thread.path, `${script}; echo o > own`));
  const { change } = await thread.undo({ unattributed: 'undo' });
  expect([summary(change), change.kept]).toEqual([['deleted own'], [{ path: 'colleague.txt', reason: 'committed' }]]);
  await world.turn(thread, () => commit(thread.path, { next: 'n\n' }));
  await world.hq.worktrees.merge(thread.id);
  expect(tracked(world.workspaceRoot)).toEqual(['a.txt', 'colleague.txt', 'next']);
});

test('what was merged stays merged, while a commit that only the thread has can be undone', async () => {
  await using world = await gitWorld();
  const thread = await world.newThread();
  await world.turn(thread, { merged: 'm\n' });
  await world.hq.worktrees.merge(thread.id);
  expect((await rejection(thread.undo())).message).toContain('"git revert" should take them back: merged');
  await world.turn(thread, () => commit(thread.path, { own: 'o\n' }), ['own']);
  expect(summary(await thread.undo())).toEqual(['deleted own']);
});

test('undo asks about a file that the agent is not known to have written', async () => {
  await using world = await gitWorld();
  const thread = await world.newThread({ checkpoints: true });
  await world.turn(
    thread,
    async ({ id }) => {
      write(thread.path, { mine: 'By hand\n', denied: 'By hand too\n', edited: 'e\n', 'by shell': 's\n' });
      const { session, turnId } = await world.fake.turnThat(({ requestId }) => requestId === id);
      const command = (text, outcome) => session.events.item({ id: outcome, turnId, kind: 'command', text, outcome });
      command('cat mine > "by shell" && cd sub && touch mine\n> mine', 'succeeded');
      command('touch denied', 'failed');
    },
    ['edited'],
  );
  expect(await rejection(thread.undo())).toMatchObject({
    reason: 'needs-confirmation',
    message: expect.stringContaining(': denied, mine.'),
  });
  expect(summary(await thread.undo({ unattributed: 'keep' }))).toEqual(['deleted by shell', 'deleted edited']);
  expect(Object.keys(filesOf(thread.path)).sort()).toEqual(['a.txt', 'denied', 'mine']);
});

test('a turn whose checkpoint failed says so, and undo does not reach past it', async () => {
  await using world = await gitWorld();
  const thread = await world.newThread({ checkpoints: true });
  const good = await world.turn(thread, { 'good.txt': 'g\n' });
  shell(thread.path, 'git config filter.lost.clean absent-tool; git config filter.lost.required true');
  const failed = await world.turn(thread, { '.gitattributes': '*.dat filter=lost\n', 'x.dat': 'x\n' });
  const unrecorded = await world.turn(thread, {});
  const { data } = await world.read('live-items', { threadId: thread.id });
  expect(data.filter(({ kind }) => kind === 'notice').map(({ actionId }) => actionId)).toEqual([
    failed.actionId,
    unrecorded.actionId,
  ]);
  write(thread.path, { '.gitattributes': null });
  expect((await rejection(thread.undo())).message).toContain(`Action ${unrecorded.actionId} has no checkpoint`);
  expect((await thread.diff()).warnings[0]).toContain('absent-tool');
  expect(filesOf(thread.path)['good.txt']).toBe('g\n');
  expect(summary(await thread.undo(good))).toEqual(['deleted good.txt']);
});

test('a file over the limit is left out and reported, and checkpoints put nothing in the repository', async () => {
  await using world = await gitWorld();
  const root = world.workspaceRoot;
  const grow = (name) => truncateSync(join(root, name), 33 * 2 ** 20);
  write(root, { 'creds.txt': 'secret\n', still: '' });
  grow('still');
  const inGit = () => shell(root, 'find .git -type f | sort');
  const before = inGit();
  const thread = await world.newThread({ checkpoints: true });
  const turn = await world.turn(thread, () => [grow('a.txt'), write(root, { small: 's\n' })], ['small']);
  const diff = await thread.diff(turn);
  expect([summary(diff), diff.warnings]).toEqual([
    ['added small'],
    [expect.stringMatching(/over 32 MiB.*: a\.txt\.$/)],
  ]);
  expect((await thread.undo()).change.kept).toEqual([{ path: 'a.txt', reason: 'unrecorded' }]);
  expect([readFileSync(join(root, 'a.txt')).length, inGit()]).toEqual([33 * 2 ** 20, before]);
});

test.each([
  ['uncommitted', ''],
  ['committed past the hook, and deleted since', 'git add -A; git commit -qm Oops --no-verify; rm .env'],
])("the person's pre-commit hook refuses a secret that is %s, and nothing changes", async (_name, script) => {
  await using world = await toolWorld({ 'a.txt': 'one\n', '.gitignore': '.husky/\nnode_modules/\n' });
  const root = world.workspaceRoot;
  git(root, 'config', 'core.hooksPath', '.husky');
  hook(root, 'scan', "! git diff --cached --name-only --diff-filter=A | grep '^.env'", 'node_modules');
  hook(root, 'pre-commit', 'echo x >> a.txt; node_modules/scan || { echo No secrets; exit 1; }', '.husky');
  const thread = await world.newThread();
  await world.turn(thread, () => shell(thread.path, `echo key > .env; echo b > b.txt; ${script}`));
  const both = () => [
    stateOf(root),
    git(root, 'for-each-ref'),
    filesOf(thread.path),
    git(thread.path, 'status', '--porcelain'),
  ];
  const before = both();
  expect((await rejection(world.hq.worktrees.merge(thread.id))).message).toContain('No secrets');
  expect(both()).toEqual(before);
});

test("every commit of a merge is signed and has its message from the person's hooks, and no hook changes what was shown", async () => {
  await using world = await toolWorld();
  const root = world.workspaceRoot;
  const thread = await world.newThread();
  await world.turn(thread, () => [commit(thread.path, { own: 'o\n' }), write(thread.path, { rest: 'r\n' })]);
  commit(root, { later: 'l\n' });
  const start = git(root, 'rev-parse', 'main');
  shell(
    root,
    `ssh-keygen -q -t ed25519 -N '' -f ../key; echo "me@example.com $(cat ../key.pub)" > ../signers
    git config user.name Me; git config user.email me@example.com; git config merge.verifySignatures true
    git config gpg.format ssh; git config user.signingKey ${world.root}/key; git config gpg.ssh.allowedSignersFile ${world.root}/signers`,
  );
  const status = git(thread.path, 'status', '--porcelain=v2', '--branch');
  expect((await rejection(world.hq.worktrees.merge(thread.id))).message).toContain('signature');
  expect(git(thread.path, 'status', '--porcelain=v2', '--branch')).toBe(status);
  git(root, 'config', 'commit.gpgsign', 'true');
  hook(root, 'pre-commit', 'test ! -e rest || { echo tidy > rest; git add rest; }');
  expect((await rejection(world.hq.worktrees.merge(thread.id))).message).toContain('a hook rewrote rest');
  write(thread.path, { rest: 'tidy\n' });
  hook(root, 'commit-msg', 'printf "\\nReviewed\\n" >> "$1"');
  await world.hq.worktrees.merge(thread.id, { message: 'Rest' });
  expect(git(root, 'log', '--topo-order', '--format=%G? %an %s', `${start}..main`).split('\n')).toEqual([
    `G Me Merge branch 'hq/${thread.name}'`,
    'G Me Rest',
    'G Test Change',
  ]);
  expect([git(root, 'log', '-1', '--format=%b', 'main^2'), git(thread.path, 'status', '--porcelain')]).toEqual([
    'Reviewed',
    '',
  ]);
});

test('a post-checkout hook that fails gives a worktree and a warning, and what it sets up does not hold up a removal', async () => {
  await using world = await toolWorld({ '.gitignore': 'node_modules/\n.env\nout/\n' });
  hook(world.workspaceRoot, 'post-checkout', 'echo local > .env; echo husky is missing; exit 127');
  const thread = await world.newThread();
  expect((await thread.read()).worktree.warning).toBe('The post-checkout hook failed: husky is missing');
  await world.turn(thread, { 'node_modules/x/index.js': 'x\n', 'out/report.csv': 'r\n' });
  expect((await rejection(world.hq.worktrees.remove(thread.id))).message).toContain('(ignored files: out/)');
  expect((await thread.read()).state).toBe('idle');
  write(thread.path, { out: null });
  expect((await world.hq.worktrees.previewRemoval(thread.id)).loss).toBeNull();
  write(thread.path, { '.env': 'edited\n' });
  expect((await world.hq.worktrees.remove(thread.id, { force: true })).ignored).toEqual(['.env']);
});

test('a worktree with a clean submodule is removed, and one whose submodule has commits of its own is not', async () => {
  await using world = await toolWorld();
  const submodule = 'git -c protocol.file.allow=always submodule -q';
  shell(world.root, 'git init -q lib; cd lib; git commit -qm Start --allow-empty');
  shell(world.workspaceRoot, `${submodule} add ../lib lib; git commit -qm Library`);
  const thread = await world.newThread();
  await world.turn(thread, () =>
    shell(thread.path, `${submodule} update --init; cd lib; git branch side $(git commit-tree -m Side HEAD^{tree})`),
  );
  expect((await rejection(world.hq.worktrees.remove(thread.id))).message).toContain('no remote has, in lib/');
  git(join(thread.path, 'lib'), 'branch', '-D', 'side');
  await world.hq.worktrees.remove(thread.id);
  expect([existsSync(thread.path), git(world.workspaceRoot, 'worktree', 'list').includes('\n')]).toEqual([
    false,
    false,
  ]);
});

test("a filter that keeps its key in the Git directory, as git-crypt's does, works in a worktree", async () => {
  await using world = await toolWorld();
  const filter = 'test -e "$(git rev-parse --git-dir)/git-crypt/keys/default" && tr a-z n-za-m';
  write(world.workspaceRoot, { '.git/git-crypt/keys/default': 'key' });
  for (const [name, value] of Object.entries({ clean: filter, smudge: filter, required: 'true' }))
    git(world.workspaceRoot, 'config', `filter.git-crypt.${name}`, value);
  commit(world.workspaceRoot, { '.gitattributes': 'secret filter=git-crypt\n', secret: 'abc\n' });
  const thread = await world.newThread();
  expect(filesOf(thread.path).secret).toBe('abc\n');
  await world.turn(thread, { secret: 'abd\n' });
  await world.hq.worktrees.merge(thread.id);
  expect([git(world.workspaceRoot, 'show', 'main:secret'), filesOf(world.workspaceRoot).secret]).toEqual([
    'noq',
    'abd\n',
  ]);
});

test("the environment's own Git settings hold, and its pathspec rules mislead nothing", async () => {
  const variables = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'safe.directory', GIT_CONFIG_VALUE_0: '*' };
  await using world = await toolWorld(undefined, {
    ...variables,
    GIT_TEST_ASSUME_DIFFERENT_OWNER: '1',
    GIT_LITERAL_PATHSPECS: '1',
  });
  for (const choice of [{ checkpoints: true }, { worktree: true }]) {
    const thread = await world.newThread(choice);
    await world.turn(thread, { fresh: 'f\n' });
    expect([summary(await thread.diff()), summary(await thread.undo())]).toEqual([['added fresh'], ['deleted fresh']]);
  }
});

test('a Git that is too old is refused before the thread exists, with its version', async () => {
  await using world = await gitWorld();
  write(world.root, { 'bin/git': '#!/bin/sh\necho git version 2.30.2\n' });
  chmodSync(join(world.root, 'bin/git'), 0o755);
  expect((await rejection(world.newThread({ checkpoints: true }))).message).toContain(
    'Git 2.34 or later, and this is 2.30.2',
  );
  expect(await world.hq.threads.list()).toEqual([]);
});

test.each([
  ['SHA-256 objects', 'rm -rf .git; git init -qb main --object-format=sha256; git add -A; git commit -qm Start'],
  ['a sparse index', 'git sparse-checkout set --sparse-index app'],
  [
    'a split index and a file that is only meant to be added',
    'git config core.splitIndex true; echo i > app/intent; git add -N app/intent',
  ],
])('a repository with %s has diffs, undo and merges', async (_name, setup) => {
  await using world = await gitWorld({ 'app/a.txt': 'one\n', 'other/b.txt': 'b\n' });
  shell(world.workspaceRoot, setup);
  for (const choice of [{ checkpoints: true }, { worktree: true }]) {
    const thread = await world.newThread(choice);
    const before = filesOf(thread.path);
    const turn = await world.turn(thread, { 'app/a.txt': 'two\n' });
    expect(summary(await thread.diff(turn))).toEqual(['modified app/a.txt']);
    const { actionId } = await thread.undo();
    expect(filesOf(thread.path)).toEqual(before);
    if (choice.checkpoints) continue;
    await thread.undo({ actionId });
    expect(summary(await world.hq.worktrees.merge(thread.id))).toEqual(['modified app/a.txt']);
    expect([tracked(world.workspaceRoot), git(thread.path, 'status', '--porcelain')]).toEqual([
      ['app/a.txt', 'other/b.txt'],
      '',
    ]);
  }
});
