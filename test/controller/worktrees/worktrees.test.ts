import { expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { HqError } from 'jg-agent-hq';
import { taskWorld } from '../../support/delegation.ts';
import { commit, filesOf, git, gitWorld, initRepository, shell, stateOf, write } from '../../support/git.ts';
import { rows } from '../../support/matrix.ts';
import { openTerminal } from '../../support/terminal.ts';
import { createWorld, PINNED_ACP, rejection, say, scripted } from '../../support/world.ts';

const branches = (root) => git(root, 'branch', '--format=%(refname:short)').split('\n');

test('providers edit one file at once, each in its worktree, and all stay part of the project', async () => {
  await using world = await createWorld({ opencodePath: PINNED_ACP.opencodePath });
  const root = world.workspaceRoot;
  initRepository(root, { '共有 file.txt': 'base\n' });
  write(root, { '共有 file.txt': 'base\nmine\n', untracked: 'u\n' });
  const before = stateOf(root);
  await world.serve();
  const providers = rows(['claude', 'codex'], ['opencode']);
  const allEdited = Promise.withResolvers();
  const prompts = providers.map((name) =>
    scripted(
      world,
      { kind: 'command', command: `sed -i '$a ${name}' '共有 file.txt'` },
      say(`By ${name}.`, { after: allEdited.promise }),
    ),
  );
  const runs = providers.map((name, index) =>
    world.cli(['run', prompts[index], '--worktree', `--provider=${name}`, `--thread=${name}`, '--allow=command:sed *']),
  );
  await Promise.all(prompts.map((prompt) => world.model.waitForRequest(prompt, 1)));
  allEdited.resolve();
  expect((await Promise.all(runs)).map(({ stdout }) => stdout)).toEqual(providers.map((name) => `By ${name}.\n`));

  const listed = await Array.fromAsync(world.hq.sessions.list({ workspaceRoot: root }));
  for (const name of providers) {
    for (const flags of [[], ['--last']])
      expect((await world.cli(['diff', name, ...flags])).stdout).toEndWith(`@@ -1 +1,2 @@\n base\n+${name}\n`);
    const { worktree } = await (await world.hq.threads.get(name)).read();
    expect(listed.find((each) => each.name === name)).toMatchObject({
      workspaceRoot: root,
      workingDirectory: worktree.path,
    });
    expect((await world.cli(['export', name])).stdout).toContain(`By ${name}.`);
  }
  expect(stateOf(root)).toEqual(before);
  expect(
    (await Array.fromAsync(world.hq.sessions.search('by c', { workspaceRoot: root }))).map(({ name }) => name).sort(),
  ).toEqual(['claude', 'codex']);

  await world.cli(['stop']);
  await world.serve();
  const { result } = await world.cli(['worktree', 'list']);
  expect(result.data.map(({ branch, uncommittedCount }) => [branch, uncommittedCount]).sort()).toEqual(
    providers.map((name) => [`hq/${name}`, 1]),
  );
  expect((await world.cli(['worktree', 'merge', 'claude'])).error.message).toContain('would be overwritten');
  git(root, 'checkout', '.');
  expect((await world.cli(['worktree', 'merge', 'claude'], { cwd: result.data[0].path })).status).toBe(0);
  expect((await world.cli(['worktree', 'merge', 'codex'])).error.message).toContain(
    'conflicts with main in 共有 file.txt',
  );
  expect((await world.cli(['thread-undo', 'codex'])).result.files).toMatchObject([{ removed: 1 }]);
  for (const name of providers) {
    expect((await world.cli(['worktree', 'remove', name, ...(name === 'opencode' ? ['--force'] : [])])).status).toBe(0);
    expect((await world.cli(['export', name])).stdout).toContain(`By ${name}.`);
  }
  expect([branches(root), git(root, 'show', 'HEAD:共有 file.txt')]).toEqual([['main'], 'base\nclaude']);
}, 120_000);

test('on Node, a run in a worktree repeats safely, and a terminal shows its patch as text', async () => {
  await using world = await createWorld({ form: 'Node' });
  initRepository(world.workspaceRoot);
  const prompt = scripted(world, { kind: 'write', path: 'b.txt', content: '\u001b]0;title\u0007\n' });
  const args = [
    'run',
    prompt,
    '--provider=claude',
    '--branch=mine',
    '--allow=file:**',
    `--id=${randomUUID()}`,
    '--json',
  ];
  const [first, again] = [await world.cli(args), await world.cli(args)];
  const { threadId, turnId } = first.result;
  expect([again.result, branches(world.workspaceRoot)]).toEqual([first.result, ['main', 'mine']]);
  expect((await world.cli(['diff', threadId, turnId, '--stat'])).stdout).toBe('added     b.txt  +1 -0\n');
  await using terminal = openTerminal(world, ['diff', threadId]);
  await terminal.shows('+\\u001b]0;title\\u0007');
  await world.cli(['thread-create', 'claude', 'plain']);
  expect((await world.cli(['run', 'Hi', '--thread=plain', '--worktree'])).error.message).toContain(
    'another choice of worktree',
  );
});

test('a merge takes committed and uncommitted work, beside what the user has not committed, and runs once', async () => {
  await using world = await gitWorld({ 'a.txt': 'one\n', 'b.txt': 'b\n' });
  const root = world.workspaceRoot;
  const thread = await world.newThread();
  await world.turn(thread, () => {
    commit(thread.path, { committed: 'c\n' });
    write(thread.path, { 'a.txt': 'two\n', '图.bin': Buffer.of(0, 1) });
  });
  commit(root, { later: 'l\n' });
  write(root, { 'b.txt': 'staged\n' });
  git(root, 'add', 'b.txt');
  expect(await world.hq.worktrees.list()).toMatchObject([{ name: thread.name, uncommittedCount: 2, unmergedCount: 1 }]);
  git(root, 'switch', '-qc', 'other');
  expect((await rejection(world.hq.worktrees.merge(thread.name))).message).toContain('--into other');
  git(root, 'switch', '-q', 'main');
  const id = randomUUID();
  await world.hq.worktrees.merge(thread.name, { id, message: '-m 修复' });
  expect(Object.keys(filesOf(root)).sort()).toEqual(['a.txt', 'b.txt', 'committed', 'later', '图.bin']);
  expect([git(root, 'status', '--porcelain'), git(root, 'log', '-1', '--format=%s', 'HEAD^2')]).toEqual([
    'M  b.txt',
    '-m 修复',
  ]);
  expect(await world.hq.worktrees.list()).toMatchObject([{ uncommittedCount: 0, unmergedCount: 0 }]);
  await world.turn(thread, { next: 'n\n' });
  await world.hq.worktrees.merge(thread.name, { id, message: '-m 修复' });
  expect(existsSync(join(root, 'next'))).toBe(false);
});

test.each([
  ['a conflict', (root) => commit(root, { 'a.txt': 'theirs\n' }), 'conflicts with main in a.txt'],
  ['an uncommitted edit', (root) => write(root, { 'a.txt': 'mine\n' }), 'a.txt'],
  ['an untracked file', (root) => write(root, { fresh: 'mine\n' }), 'fresh'],
  [
    'an ignored file',
    (root) => write(root, { fresh: 'mine\n', '.git/info/exclude': '/a.txt\n', '.gitignore': 'fresh\n' }),
    'fresh',
  ],
])('%s in the way of a merge leaves both sides untouched', async (_name, obstruct, named) => {
  await using world = await gitWorld();
  const root = world.workspaceRoot;
  const thread = await world.newThread();
  await world.turn(thread, { 'a.txt': 'ours\n', fresh: 'f\n' });
  obstruct(root);
  const both = () => [
    filesOf(root),
    filesOf(thread.path),
    ...[root, thread.path].map((each) => git(each, 'status', '--porcelain=v2', '--branch')),
  ];
  const before = both();
  expect(await rejection(world.hq.worktrees.merge(thread.id))).toMatchObject({
    kind: 'state-conflict',
    message: expect.stringContaining(named),
  });
  expect(both()).toEqual(before);
});

test.each([
  ['another branch', 'git switch -qc release; echo x > x', 'is on release'],
  ['a nested repository', 'git init -q app; cd app; echo x > x; git add .; git commit -qm x', 'the work in app'],
  ['a nested repository with no commit', 'git init -q app; echo x > app/x', 'the work in app'],
])('work in %s is not merged as if it were all there', async (_name, script, named) => {
  await using world = await gitWorld();
  const thread = await world.newThread();
  await world.turn(thread, () => shell(thread.path, script));
  expect((await rejection(world.hq.worktrees.merge(thread.id))).message).toContain(named);
  expect(git(world.workspaceRoot, 'rev-list', '--count', '--branches')).toBe('1');
});

test.each([
  ['only a detached HEAD has its commits', () => 'git switch -q --detach hq/job', 'unmerged commits: 1'],
  [
    'the user has its branch',
    (path) => `git -C ${path} switch -q --detach; git switch -q hq/job`,
    'has hq/job checked out',
  ],
  ['it was moved', (path) => `git worktree move ${path} ../moved`, 'was moved'],
])('a worktree is not removed when %s', async (_name, script, named) => {
  await using world = await gitWorld();
  const thread = await world.newThread({ worktree: true, name: 'job' });
  await world.turn(thread, () => commit(thread.path, { fresh: 'f\n' }));
  shell(world.workspaceRoot, script(thread.path));
  expect((await rejection(world.hq.worktrees.remove('job'))).message).toContain(named);
  expect(git(world.workspaceRoot, 'worktree', 'list').split('\n')).toHaveLength(2);
});

test.each([
  [
    'an edit that Git was told to overlook',
    (path) => shell(path, 'git update-index --assume-unchanged a.txt; echo x > a.txt'),
  ],
  ['an untracked file', (path) => write(path, { fresh: 'f\n' })],
  ['a commit', (path) => commit(path, { fresh: 'f\n' })],
  ['a commit on no branch', (path) => [git(path, 'switch', '-q', '--detach'), commit(path, { fresh: 'f\n' })]],
  [
    'a commit on no branch, in a folder that is gone',
    (path) => [
      git(path, 'switch', '-q', '--detach'),
      commit(path, { fresh: 'f\n' }),
      rmSync(path, { recursive: true }),
    ],
  ],
])('removal keeps %s unless it is forced, and then ends the thread', async (_name, work) => {
  await using world = await gitWorld();
  const thread = await world.newThread({ worktree: true, name: 'job' });
  await world.turn(thread, () => work(thread.path));
  expect((await rejection(world.hq.worktrees.remove('job'))).message).toContain('--force');
  expect(branches(world.workspaceRoot)).toEqual(['hq/job', 'main']);
  await world.hq.worktrees.remove('job', { force: true });
  await world.hq.worktrees.remove('job');
  expect([existsSync(thread.path), branches(world.workspaceRoot), await world.hq.worktrees.list()]).toEqual([
    false,
    ['main'],
    [],
  ]);
  expect(git(world.workspaceRoot, 'worktree', 'list').split('\n')).toHaveLength(1);
  expect((await rejection(thread.send('More').result)).message).toContain('was removed');
});

test('a worktree starts where it is told, avoids a branch that exists, and comes back from its branch', async () => {
  await using world = await gitWorld({ 'app/a.txt': 'one\n' });
  const root = world.workspaceRoot;
  git(root, 'branch', 'hq/job');
  commit(root, { 'app/a.txt': 'two\n' });
  for (const [worktree, words] of [
    [{ base: 'absent' }, 'no commit "absent"'],
    [{ branch: 'main' }, 'exists'],
    [{ branch: 'a..b' }, 'does not allow'],
    [{ base: '--all' }, 'worktree'],
  ])
    expect((await rejection(world.newThread({ worktree }))).message).toContain(words);
  const thread = await world.newThread({ name: 'job', worktree: { base: 'HEAD~' }, workspaceRoot: join(root, 'app') });
  expect([filesOf(thread.path), (await thread.read()).worktree.branch]).toEqual([
    { 'a.txt': 'one\n' },
    expect.stringMatching(/^hq\/job-\w{8}$/),
  ]);
  commit(thread.path, { kept: 'k\n' });
  rmSync(join(thread.path, '..'), { recursive: true });
  expect((await thread.send('Lost').result).failure.message).toContain('is gone');
  await thread.close();
  await world.turn(thread, {});
  expect(Object.keys(filesOf(thread.path)).sort()).toEqual(['a.txt', 'kept']);
});

test('a worktree needs its whole repository allowed, is hidden with its project, and goes when its agent cannot start', async () => {
  const openSession = async () => Promise.reject(new HqError('JG_AGENT_HQ_PROVIDER_FAILED', 'No.'));
  {
    await using broken = await gitWorld(undefined, { provider: { openSession } });
    await rejection(broken.newThread());
    expect([branches(broken.workspaceRoot), await broken.hq.worktrees.list()]).toEqual([['main'], []]);
  }
  await using world = await gitWorld({ 'app/a.txt': 'one\n' });
  const thread = await world.newThread();
  await world.runtime.close();
  const workspaceRoot = join(world.workspaceRoot, 'app');
  await world.start({ allowedRoots: [workspaceRoot] });
  for (const attempt of [
    world.newThread({ worktree: true, workspaceRoot }),
    thread.diff(),
    world.hq.worktrees.merge(thread.id),
  ].map(rejection))
    expect((await attempt).kind).toBe('access-denied');
  expect(await world.hq.worktrees.list()).toEqual([]);
});

test("a worktree's own .git file cannot make the controller run a command", async () => {
  await using world = await gitWorld();
  const thread = await world.newThread();
  const ran = join(world.root, 'ran');
  const turn = await world.turn(thread, () => {
    write(thread.path, { '.git': null, '.gitattributes': '* filter=mine\n' });
    git(thread.path, 'init');
    git(thread.path, 'config', 'filter.mine.clean', `touch ${ran}; cat`);
  });
  await world.hq.worktrees.list();
  expect([(await thread.diff(turn)).files.map(({ path }) => path), existsSync(ran)]).toEqual([
    ['.gitattributes'],
    false,
  ]);
});

test("a spawned agent may have a worktree, and one whose parent has one starts from the parent's files", async () => {
  await using world = await taskWorld({ policy: { canSpawn: true, spawnLimit: 3 } });
  initRepository(world.workspaceRoot);
  const spawn = async (parent, more) => {
    const spawned = await world.tool(parent, 'hq_agent_spawn', { provider: 'fake', purpose: 'Help', ...more });
    await world.settled({ id: spawned.actionId });
    return spawned;
  };
  expect((await spawn(world.lead)).worktree).toBeUndefined();
  const child = await spawn(world.lead, { worktree: true });
  write(child.worktree.path, { draft: 'd\n' });
  const grandchild = await spawn(child.member.agentId);
  expect([filesOf(grandchild.worktree.path), git(child.worktree.path, 'status', '--porcelain')]).toEqual([
    { 'a.txt': 'one\n', draft: 'd\n' },
    '?? draft',
  ]);
  const { packet } = await world.turnOf(await world.task.request(grandchild.member.agentId, 'Review'));
  expect(packet.worktree).toEqual({ path: grandchild.worktree.path, standsFor: world.workspaceRoot });
});
