// What a new worktree is given, so that its agent can work at once.
import { expect, test } from 'bun:test';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { commit, filesOf, git, initRepository, shell, toolWorld, write } from '../../support/git.ts';
import { createWorld, launch, PINNED, rejection, scripted } from '../../support/world.ts';

const configure = (world, worktree) =>
  write(world.root, { '.config/jg-agent-hq/config.yaml': JSON.stringify({ worktree }) });
const namesIn = (folder) => Object.keys(filesOf(folder)).sort();
const pathsIn = ({ files }) => files.map(({ path }) => path);

function addSubmodule(world, path = 'vendor/库 one') {
  const library = join(world.root, 'library');
  mkdirSync(library);
  initRepository(library, { 'index.js': 'module.exports = 2;\n' });
  git(world.workspaceRoot, '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', library, path);
  git(world.workspaceRoot, 'commit', '-qm', 'Add a submodule');
  // The submodule's remote is out of reach, as it is offline or without a key.
  rmSync(library, { recursive: true });
  return path;
}

test('.worktreeinclude brings what it brings for Claude Code, and the private instructions come too', async () => {
  await using world = await createWorld();
  const root = world.workspaceRoot;
  const include =
    '.env\n*.pem\n!public.pem\nconfig/local/\ncache/keep/*.json\n**/deep/x.txt\nloose.txt\n# skipped.log\n';
  initRepository(root, {
    '.gitignore': '.env\n*.pem\n*.log\nconfig/local/\ncache/\nnode_modules/\ndeep/\n.claude/\n',
    '.worktreeinclude': include,
    'api/a.txt': 'a\n',
  });
  const names =
    '.env,api/.env,密 钥.pem,public.pem,skipped.log,config/local/a/b,cache/keep/a.json,cache/other.json,node_modules/p/.env,api/deep/x.txt,loose.txt';
  write(root, Object.fromEntries(names.split(',').map((name) => [name, 'x\n'])));
  expect(
    (
      await launch([PINNED.claudePath, '--worktree', 'theirs', '--print', 'Hello'], { cwd: root, env: world.env })
        .finished
    ).status,
  ).toBe(0);
  const theirs = namesIn(join(root, '.claude/worktrees/theirs'));
  expect(theirs).toContain('api/.env');
  await world.serve();
  const create = async () =>
    (await (await world.hq.threads.create({ provider: 'claude', worktree: true })).read()).worktree.path;
  expect(namesIn(await create())).toEqual(theirs);

  const instructions = { 'CLAUDE.local.md': 'Mine\n', 'api/AGENTS.override.md': 'Mine too\n' };
  write(root, {
    ...instructions,
    '.worktreeinclude': `\ufeff${include.replaceAll('\n', '\r\n')}`,
    '.git/info/exclude': 'CLAUDE.local.md\n',
    'node_modules/p/CLAUDE.md': 'x\n',
  });
  expect(namesIn(await create())).toEqual([...theirs, ...Object.keys(instructions)].sort());
  expect((await world.hq.worktrees.list()).map(({ uncommittedCount }) => uncommittedCount)).toEqual([0, 0]);
});

test('three agents work at once on a project with a secret, a dependency and a submodule, and each runs its tests', async () => {
  await using world = await createWorld();
  const root = world.workspaceRoot;
  const dependency = join(world.root, 'one');
  write(dependency, { 'package.json': '{"name":"one","version":"1.0.0"}', 'index.js': 'module.exports = 1;\n' });
  const npm = `${Bun.which('node')} ${process.env.npm_execpath ?? Bun.which('npm')}`;
  write(world.root, { 'bin/npm': `#!/bin/sh\nexec ${npm} --offline --no-audit --no-update-notifier "$@"\n` });
  shell(world.root, 'chmod +x bin/npm');
  const check =
    "process.loadEnvFile(); console.log('sum', require('one') + require('./lib') + Number(process.env.FOUR), 'port', process.env.JG_AGENT_HQ_FIRST_PORT)";
  const manifest = { dependencies: { one: `file:${dependency}` }, scripts: { test: 'node test.js' } };
  initRepository(root, {
    '.gitignore': '.env\nnode_modules\n',
    'package.json': JSON.stringify(manifest),
    'test.js': check,
  });
  write(root, { '.env': 'FOUR=4\n' });
  addSubmodule(world, 'lib');
  await world.serve();
  for (const command of ['init', 'trust']) expect((await world.cli(['config', command])).status).toBe(0);
  const work = async (provider, index) => {
    const prompt = scripted(world, { kind: 'command', command: 'npm test' });
    const { status, stderr } = await world.cli([
      'run',
      prompt,
      `--provider=${provider}`,
      `--thread=try-${index}`,
      '--worktree',
      '--allow=command:npm test',
    ]);
    expect([status, stderr]).toEqual([0, expect.any(String)]);
    return (await world.model.waitForRequest(prompt, 1)).toolOutput.match(/sum 7 port (\d+)/)[1];
  };
  const ports = await Promise.all(['claude', 'codex', 'codex'].map(work));
  expect(new Set(ports).size).toBe(3);
  const path = (await world.cli(['worktree', 'path', 'try-1'])).stdout;
  expect(await world.cli(['worktree', 'exec', 'try-1', '--', 'sh', '-c', 'pwd; node test.js; exit 5'])).toMatchObject({
    status: 5,
    stdout: `${path}sum 7 port ${ports[1]}\n`,
  });
  for (const name of ['try-0', 'try-1', 'try-2'])
    expect((await world.cli(['worktree', 'remove', name])).result.change.loss).toBeNull();
});

test('a copied secret enters no diff, checkpoint, commit or message, whatever the agent does to .gitignore', async () => {
  await using world = await toolWorld({ '.gitignore': '.env\n', '.worktreeinclude': '.env\n' });
  const root = world.workspaceRoot;
  write(world.root, { 'shared.env': 'KEY=hunter2hunter2\n' });
  symlinkSync(join(world.root, 'shared.env'), join(root, '.env'));
  const thread = await world.newThread();
  const turn = await world.turn(thread, { '.gitignore': '', 'a.txt': 'a\n' });
  const { gitDirectory, ...diff } = await thread.diff(turn);
  expect([pathsIn(diff), pathsIn(await thread.diff())]).toEqual([
    ['.gitignore', 'a.txt'],
    ['.gitignore', 'a.txt'],
  ]);
  await world.hq.worktrees.commit(thread.id);
  const objectsOf = (folder) => git(folder, 'cat-file', '--batch-all-objects', '--batch');
  expect(objectsOf(root) + objectsOf(gitDirectory)).not.toContain('hunter2');

  await world.turn(thread, () => shell(thread.path, 'git add -A; git commit -qm "All of it"'));
  expect([
    objectsOf(gitDirectory).includes('hunter2'),
    (await rejection(world.hq.worktrees.merge(thread.id))).message,
  ]).toEqual([false, expect.stringContaining('holds .env')]);
  await world.hq.worktrees.merge(thread.id, { squash: true });
  expect(git(root, 'log', '-p', 'main')).not.toContain('hunter2');
  expect(readFileSync(join(world.root, 'shared.env'), 'utf8')).toBe('KEY=hunter2hunter2\n');
});

test('a failed set-up starts no turn, keeps its worktree and its log, and is tried again', async () => {
  await using world = await toolWorld({ '.gitignore': '*.out\n' });
  const { worktrees, threads } = world.hq;
  const gate = join(world.root, 'gate');
  configure(world, {
    setup: ['echo $PORT > port.out', `echo looking; cat ${gate}`],
    portVariables: ['PORT'],
    cleanup: `rm ${gate}`,
  });
  const error = await rejection(world.newThread({ name: 'job', worktree: true }));
  expect([error.code, error.message, world.fake.sessions]).toEqual([
    'JG_AGENT_HQ_COMMAND_FAILED',
    expect.stringMatching(/worktree setup job.*status 1.*looking/s),
    [],
  ]);
  const thread = await threads.get('job');
  expect((await rejection(thread.send('Go').accepted)).code).toBe('JG_AGENT_HQ_COMMAND_FAILED');
  expect((await worktrees.log('job')).text).toContain('No such file');

  shell(world.root, 'mkfifo gate');
  const opener = ({ lastLine }) =>
    lastLine === 'looking' && shell(world.root, 'exec 3<> gate; mv gate used; touch gate');
  await worktrees.setUp('job', { onProgress: opener });
  const { worktree } = await thread.read();
  expect([worktree.setup, filesOf(worktree.path)['port.out']]).toEqual(['done', `${worktree.ports.first}\n`]);
  await world.turn(Object.assign(thread, { path: worktree.path }), { 'result.out': 'An hour of work\n' });
  await worktrees.setUp('job');
  expect((await worktrees.previewRemoval('job')).ignored).toEqual(['result.out']);

  write(worktree.path, { 'result.out': null });
  rmSync(gate);
  expect([(await rejection(worktrees.remove('job'))).message, existsSync(worktree.path)]).toEqual([
    expect.stringContaining('the clean-up failed'),
    true,
  ]);
  write(world.root, { gate: '' });
  await worktrees.remove('job');
  expect([existsSync(gate), existsSync(worktree.path)]).toEqual([false, false]);
});

test('a set-up that hangs is ended at its timeout, and can be skipped', async () => {
  await using world = await toolWorld();
  configure(world, { setup: 'sleep 600', timeout: 0.05 });
  expect((await rejection(world.newThread({ name: 'job', worktree: true }))).message).toContain('worktree.timeout');
  await world.hq.worktrees.setUp('job', { skip: true });
  await (await world.hq.threads.get('job')).resume();
  expect((await (await world.newThread({ worktree: { setup: false } })).read()).worktree.setup).toBe('skipped');
});

test('a submodule comes from your own copy, follows an update, and is there for a check', async () => {
  await using world = await toolWorld();
  const path = addSubmodule(world);
  const thread = await world.newThread();
  await world.turn(thread, { 'b.txt': 'b\n' });
  commit(join(world.workspaceRoot, path), { 'index.js': 'three\n' });
  commit(world.workspaceRoot, {});
  await world.hq.worktrees.merge(thread.id, { check: `grep three '${path}/index.js' b.txt` });
  await world.hq.worktrees.update(thread.id);
  expect([filesOf(join(thread.path, path)), git(thread.path, 'status', '--porcelain')]).toEqual([
    { 'index.js': 'three\n' },
    '',
  ]);
  expect((await world.hq.worktrees.prune()).removed).toMatchObject([{ threadId: thread.id }]);
});

test('a worktree starts from uncommitted work, and a merge replaces only the files that are still as it got them', async () => {
  await using world = await toolWorld({ a: '1\n', b: '1\n', gone: '1\n' });
  const root = world.workspaceRoot;
  write(root, { a: '2\n', b: '2\n', gone: null, new: '2\n' });
  git(root, 'add', 'b');
  const state = () => [filesOf(root), git(root, 'status', '--porcelain')];
  const before = state();
  const thread = await world.newThread({ worktree: { withChanges: true } });
  expect([filesOf(thread.path), state()]).toEqual([before[0], before]);
  await world.turn(thread, { a: '3\n', new: null, gone: '3\n' });

  write(root, { '.git/refs/heads/main.lock': '' });
  await rejection(world.hq.worktrees.merge(thread.id));
  expect(state()).toEqual(before);
  write(root, { '.git/refs/heads/main.lock': null, a: 'Edited since\n' });
  expect((await rejection(world.hq.worktrees.merge(thread.id))).message).toContain('would be overwritten: a.');
  write(root, { a: '2\n' });
  await world.hq.worktrees.merge(thread.id);
  expect(state()).toEqual([{ a: '3\n', b: '2\n', gone: '3\n', new: '2\n' }, '?? new']);
});

test('the proposed configuration fetches a submodule that the checkout has not initialized', async () => {
  await using world = await toolWorld();
  const root = world.workspaceRoot;
  write(world.root, { '.gitconfig': '[protocol "file"]\nallow = always\n' });
  addSubmodule(world, 'lib');
  expect((await world.hq.config.propose()).text).not.toContain('submodule');
  git(root, 'clone', '-q', 'lib', join(world.root, 'library'));
  git(root, 'submodule', 'deinit', '--all');
  write(root, { 'jg-agent-hq.yaml': (await world.hq.config.propose()).text });
  await world.hq.config.trust();
  const { path } = await world.newThread();
  expect([root, path].map((folder) => existsSync(join(folder, 'lib/index.js')))).toEqual([false, true]);
});
