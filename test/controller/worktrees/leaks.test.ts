// What must not leave a worktree by another road: a copied secret, the person's unpushed work, or an unresolved conflict.
import { expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { commit, filesOf, git, initRepository, shell, toolWorld, write } from '../../support/git.ts';
import { serveGitHub } from '../../support/github.ts';
import { createWorld, PINNED_ACP, rejection, say } from '../../support/world.ts';

const IGNORING = { '.gitignore': '.env\nsecrets\n', '.worktreeinclude': '.env\nsecrets/\n' };
const pathsIn = ({ files }) => files.map(({ path }) => path);

test('a copied file stays out under another name, unless a tracked file has the same content', async () => {
  await using world = await toolWorld({ ...IGNORING, 'sample.txt': 'PORT=1234 # no secret\n' });
  write(world.workspaceRoot, { '.env': 'KEY=hidden-4711-value\n', 'secrets/plain': 'PORT=1234 # no secret\n' });
  const thread = await world.newThread();
  const turn = await world.turn(thread, () => shell(thread.path, 'mv .env env.bak; cp secrets/plain copy.txt'));
  const whole = await thread.diff();
  expect([pathsIn(await thread.diff(turn)), pathsIn(whole)]).toEqual([['copy.txt'], ['copy.txt']]);
  expect(whole.warnings).toEqual([expect.stringContaining('left out: env.bak')]);
  shell(thread.path, 'git add env.bak; git commit -qm One; git rm -q env.bak; git commit -qm Two');
  expect((await rejection(world.hq.worktrees.merge(thread.id))).message).toContain('holds env.bak');
});

test('a pull request has no value of a copied file, through a fork either, and only the work of its thread', async () => {
  await using world = await createWorld();
  const root = world.workspaceRoot;
  initRepository(root, IGNORING);
  const secrets = ['comment-2222', 'quoted-3333', 'pgpass998877', 'folder-12345'];
  write(root, {
    '.env': `A=${secrets[0]} # prod\nB="${secrets[1]}" # prod\nDB=postgres://u:${secrets[2]}@db/x\n`,
    'secrets/prod.env': `C=${secrets[3]}\n`,
  });
  await using hub = serveGitHub(world);
  git(root, 'branch', 'release');
  git(root, 'push', '-q', hub.bare, 'release');
  commit(root, { 'wip.txt': 'wip\n' });
  await world.serve();
  const start = async (name, worktree = true) => {
    const thread = await world.hq.threads.create({ provider: 'claude', name, worktree });
    await thread.send('Mend it').result;
    const { path } = (await thread.read()).worktree;
    write(path, { 'work.txt': `${path}\n` });
    return Object.assign(thread, { path });
  };
  const pr = (...words) => world.cli(['worktree', 'pr', ...words]);
  world.model.on('Mend it', [say(secrets.join(' '))]);

  const job = await start('job');
  write(job.path, { '.env': null });
  expect(await pr('job')).toMatchObject({
    status: 3,
    error: { message: expect.stringContaining('not pushed: "Change"') },
  });
  await pr('job', '--with-mine');
  expect(hub.pulls).toMatchObject([{ body: secrets.map(() => '[redacted]').join(' ') }]);

  const fix = await start('fix', { base: 'release' });
  expect((await world.hq.worktrees.update('fix')).from).toBe('release');
  await pr('fix');
  expect(hub.pulls[1].base).toBe('release');
  Object.assign(hub.pulls[1], { state: 'closed', merged_at: '2026-01-01T00:00:00Z' });

  shell(fix.path, 'git add -f .env; git commit -qm Oops');
  const fork = await fix.fork();
  expect(existsSync(join((await fork.read()).worktree.path, '.env'))).toBe(true);
  expect((await pr(fork.name)).error.message).toContain('holds .env');

  // The merged pull request has left its branch on the remote.
  await world.hq.worktrees.remove('fix', { force: true });
  await start('fix', { base: 'release' });
  expect((await pr('fix')).result).toMatchObject({ number: 3, isNew: true });
});

test('a conflict with no markers is not committed until it has been dealt with', async () => {
  await using world = await toolWorld({ 'image.bin': '\0base', 'gone.txt': 'base\n' });
  const thread = await world.newThread();
  await world.turn(thread, { 'image.bin': '\0agent', 'gone.txt': 'agent\n' });
  commit(world.workspaceRoot, { 'image.bin': '\0main', 'gone.txt': null });
  await world.hq.worktrees.update(thread.id, { keepConflicts: true });
  const refusal = async () => (await rejection(world.hq.worktrees.commit(thread.id))).message;
  expect(await refusal()).toContain('gone.txt, image.bin is as Git left it');
  write(thread.path, { 'gone.txt': null });
  expect(await refusal()).toContain('in image.bin is');
  git(thread.path, 'add', 'image.bin');
  expect((await world.hq.worktrees.commit(thread.id)).commit.subject).toStartWith('Merge main');
});

test('a check that is stopped merges nothing, and a clean-up that is no longer trusted holds up a removal', async () => {
  await using world = await toolWorld({ 'jg-agent-hq.yaml': 'worktree: { cleanup: "true" }' });
  await world.hq.config.trust();
  const thread = await world.newThread();
  await world.turn(thread, { 'b.txt': 'b\n' });
  const stopping = new AbortController();
  const onProgress = ({ step }) => step.includes('sleep') && stopping.abort();
  const merging = world.hq.worktrees.merge(thread.id, { check: 'sleep 600', signal: stopping.signal, onProgress });
  expect([(await rejection(merging)).message, filesOf(world.workspaceRoot)['b.txt']]).toEqual([
    expect.stringContaining('as you asked'),
    undefined,
  ]);
  await world.hq.worktrees.merge(thread.id);
  write(world.workspaceRoot, { 'jg-agent-hq.yaml': 'worktree: { cleanup: "true", setup: "true" }' });
  expect((await world.hq.worktrees.prune()).kept).toMatchObject([{ reason: expect.stringContaining('config trust') }]);
});

test("a subfolder's configuration names files from there, and cannot turn a worktree off untrusted", async () => {
  await using world = await toolWorld({
    '.gitignore': 'local.json\n',
    'pk g/jg-agent-hq.yaml': 'worktree: { include: [conf/local.json] }\nrun: { worktree: false }',
  });
  const workspaceRoot = join(world.workspaceRoot, 'pk g');
  write(workspaceRoot, { 'conf/local.json': '{}' });
  const { path } = await world.newThread({ workspaceRoot, worktree: true });
  expect(filesOf(path)['conf/local.json']).toBe('{}');
  expect((await world.hq.config.runDefaults({ workspaceRoot })).warning).toContain('run.worktree');
  write(workspaceRoot, { 'jg-agent-hq.yaml': 'worktree:\n  include:\n    - *.env\n' });
  expect((await rejection(world.hq.config.read({ workspaceRoot }))).message).toMatch(/yaml:3: .*quotes/);
});

test('work is not handed to an agent that cannot hold its denials, and our own prompts stay out of its message', async () => {
  await using world = await createWorld({ opencodePath: PINNED_ACP.opencodePath });
  initRepository(world.workspaceRoot);
  await world.serve();
  const thread = await world.hq.threads.create({
    provider: 'claude',
    name: 'job',
    worktree: true,
    rules: { deny: ['file:.env'] },
  });
  await thread.send('Begin it').result;
  expect((await rejection(thread.handOff({ provider: 'opencode' }))).reason).toBe('denial-cannot-hold');
  await thread.setRules({});
  const successor = await thread.handOff({ provider: 'opencode' });
  world.model.on(/Finish it$/, [say('Finished.')]);
  await successor.send('Finish it').result;
  await successor.send('Resolve the conflicts with main.').result;
  await successor.close();
  expect(await world.hq.worktrees.describe('job')).toEqual({
    title: 'Begin it',
    body: 'Finished.\n\nAlso asked:\n- Finish it',
  });
});
