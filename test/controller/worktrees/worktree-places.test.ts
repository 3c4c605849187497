import { Database } from 'bun:sqlite';
import { expect, test } from 'bun:test';
import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'jg-agent-hq';
import { fakeWorld } from '../../support/fake-provider.ts';
import { commit, filesOf, git, gitWorld, initRepository, shell, write } from '../../support/git.ts';
import { createWorld, REPOSITORY, requestText, say, scripted } from '../../support/world.ts';

const paths = ({ files }) => files.map(({ path }) => path);
const refsOf = (root) => git(root, 'for-each-ref', '--format=%(refname)').split('\n');

/** Unpacks what version 0.1.0 wrote, with its paths changed to this world's. Its controller is left stopped. */
async function oldWorld() {
  const world = await fakeWorld();
  await world.runtime.close();
  rmSync(world.stateRoot, { recursive: true });
  shell(world.root, `tar --no-same-owner -xzf ${join(REPOSITORY, 'test/fixtures/old-worktrees.tar.gz')}`);
  const expected = JSON.parse(readFileSync(join(world.root, 'expected.json'), 'utf8'));
  const links = shell(world.root, 'ls projects/app/.git/worktrees/*/gitdir state/worktrees/*/*/.git').split('\n');
  for (const name of links)
    write(world.root, { [name]: readFileSync(join(world.root, name), 'utf8').replace(expected.root, world.root) });
  using db = new Database(join(world.stateRoot, 'hq.sqlite'));
  db.run('UPDATE hq_thread SET record = replace(record, ?, ?)', [expected.root, world.root]);
  const [oldPath] = db
    .query("SELECT json_extract(record, '$.worktree.path') FROM hq_thread WHERE name = 'apart'")
    .values()[0];
  return Object.assign(world, { expected, oldPath, app: join(world.root, 'projects/app') });
}

test("version 0.1.0's worktrees leave the state root, and its checkpoints leave the repository, whole", async () => {
  await using world = await oldWorld();
  const { app, expected, oldPath } = world;
  const work = filesOf(oldPath);
  expect(refsOf(app).length).toBeGreaterThan(10);
  await world.start({ allowedRoots: [app] });
  expect(refsOf(app)).toEqual(['refs/heads/hq/apart', 'refs/heads/main']);
  git(app, 'prune', '--expire=now');

  await using hq = await connect({ ...world.options, cwd: app, autoStart: false });
  const [{ path, ...status }] = await hq.worktrees.list();
  expect([path.startsWith(world.stateRoot), realpathSync(oldPath), filesOf(path)]).toEqual([false, path, work]);
  expect(status).toMatchObject({ name: 'apart', uncommittedCount: 2, unmergedCount: 1 });
  expect(git(app, 'worktree', 'list')).toContain(path);

  const here = await hq.threads.get('here');
  expect(paths(await here.diff({ actionId: expected.first }))).toEqual(['first']);
  expect(paths(await here.previewUndo())).toEqual(['first']);
  await here.undo({ actionId: expected.undo });
  expect([filesOf(app).second, paths(await here.previewUndo())]).toEqual(['2\n', ['second']]);
  const apart = await hq.threads.get('apart');
  expect(paths(await apart.undo({ unattributed: 'undo' }))).toEqual(['a.txt', '草稿 draft']);
  expect(paths(await hq.worktrees.merge('apart'))).toEqual(['committed']);
});

test("another state root's old checkpoints leave the repository too, and wait for their owner", async () => {
  await using world = await oldWorld();
  const { app, expected } = world;
  await world.start({ allowedRoots: [app], stateRoot: join(world.root, 'other') });
  await world.perform({ kind: 'thread-create', provider: 'fake', workspaceRoot: app, checkpoints: true });
  expect(refsOf(app)).toEqual(['refs/heads/hq/apart', 'refs/heads/main']);
  git(app, 'prune', '--expire=now');
  await world.runtime.close();
  await world.start({ allowedRoots: [app] });
  const { id: threadId } = await world.read('managed-thread-name', { name: 'here' });
  expect(paths(await world.read('turn-diff', { threadId, actionId: expected.first }))).toEqual(['first']);
});

test('a worktree that version 0.1.0 left half-made is not merged, and is made again', async () => {
  await using world = await oldWorld();
  write(world.oldPath, { 'a.txt': null });
  git(world.oldPath, 'worktree', 'lock', '--reason=initializing', '.');
  await world.start({ allowedRoots: [world.app] });
  const { id: threadId } = await world.read('managed-thread-name', { name: 'apart' });
  expect((await world.perform({ kind: 'worktree-merge', threadId })).failure.message).toContain('was cut off');
  await world.perform({ kind: 'thread-resume', threadId, operatorConfirmation: 'Test' });
  const { path, warning } = (await world.thread(threadId)).worktree;
  expect([filesOf(path)['a.txt'], filesOf(warning.match(/are in (.*)\.$/)[1])['草稿 draft']]).toEqual(['one\n', 'd\n']);
});

test('uncommitted work outlives the state root, and comes back as a thread with no rules', async () => {
  await using world = await gitWorld();
  const thread = await world.newThread({ name: 'job', worktree: true, rules: { allow: ['command:*'] } });
  await world.turn(thread, { draft: 'd\n' });
  await world.runtime.close();
  await world.start({ stateRoot: join(world.root, 'second') });
  expect((await world.read('worktrees')).data).toEqual([]);
  await world.runtime.close();
  rmSync(world.stateRoot, { recursive: true });
  await world.start();
  expect(await world.hq.worktrees.list()).toMatchObject([{ name: 'job', uncommittedCount: 1 }]);
  expect((await thread.read()).rules).toEqual({});
  await world.turn(thread, { more: 'm\n' });
  expect(paths(await world.hq.worktrees.merge('job'))).toEqual(['draft', 'more']);
});

test('a command acts where it is run, or is refused', async () => {
  await using world = await createWorld();
  const [first, second] = ['first', 'second'].map((name) => join(world.workspaceRoot, name));
  for (const root of [first, second]) {
    mkdirSync(root);
    initRepository(root);
  }
  await world.serve([`--workspace-root=${first}`, `--workspace-root=${second}`]);
  const run = (cwd, ...flags) =>
    world.cli(['run', scripted(world, say('Done.')), '--provider=codex', ...flags], { cwd });
  expect((await run(first, '--thread=fix', '--worktree')).status).toBe(0);
  const { id, worktree } = await world.read('managed-thread-name', { name: 'fix' });

  expect((await run(second, '--thread=fix')).error.reason).toBe('other-project');
  expect((await world.cli(['worktree', 'remove', 'fix'], { cwd: second })).error.message).toContain(id);
  expect((await world.cli(['diff', id], { cwd: second })).status).toBe(0);
  expect((await world.cli(['diff', 'fix', `--workspace-root=${first}`], { cwd: second })).status).toBe(0);

  expect((await run(worktree.path)).error.message).toContain('--thread fix');
  expect((await run(worktree.path, '--thread=fix')).status).toBe(0);

  expect((await run(first, '--thread=fix', '--base=main')).status).toBe(0);
  commit(first, { later: 'l\n' });
  expect((await run(first, '--thread=fix', '--base=main')).error.message).toContain('which is not main');
  await world.cli(['worktree', 'remove', 'fix'], { cwd: first });
  expect((await run(first, '--thread=fix', '--base=main')).status).toBe(0);
  expect(filesOf((await world.read('managed-thread-name', { name: 'fix' })).worktree.path).later).toBe('l\n');
  expect((await world.thread(id)).name).toBe('fix-removed');
});

test("a renamed project's commands name the one that brings its threads along", async () => {
  await using world = await createWorld();
  const { JG_AGENT_HQ_STATE_ROOT: _chosen, ...env } = world.env;
  const renamed = join(world.root, '新 name');
  initRepository(world.workspaceRoot);
  const cli = (args) => world.cli(args, { env, cwd: existsSync(renamed) ? renamed : world.workspaceRoot });
  await using _stop = { [Symbol.asyncDispose]: () => cli(['stop']) };
  const threads = [
    ['apart', '--provider=claude', '--worktree'],
    ['claude', '--provider=claude', '--checkpoints'],
    ['codex', '--provider=codex'],
  ].map(([name, ...flags]) => ({ name, flags, prompt: scripted(world, say('Done.')) }));
  for (const { name, flags, prompt } of threads) await cli(['run', prompt, `--thread=${name}`, ...flags]);
  write((await cli(['worktree', 'list'])).result.data[0].path, { draft: 'd\n' });
  renameSync(world.workspaceRoot, renamed);

  for (const args of [
    ['worktree', 'list'],
    ['run', 'Hi', '--thread=apart'],
    ['diff', 'apart'],
  ])
    expect((await cli(args)).error.message).toContain('jg-agent-hq project-attach');
  expect((await cli(['project-attach'])).result.threadIds).toHaveLength(3);
  // A link is also what a worktree leaves behind when it moves out of the state root.
  symlinkSync(renamed, world.workspaceRoot);
  for (const { name, prompt } of threads) {
    const next = scripted(world, { kind: 'command', command: `touch by-${name}` }, say('Again.'));
    expect(await cli(['run', next, `--thread=${name}`, '--allow=command:touch *'])).toMatchObject({ status: 0 });
    expect(await requestText(world, next)).toContain(prompt);
    expect((await cli(['export', name])).stdout).toContain(prompt);
  }
  expect(paths((await cli(['thread-undo', 'claude'])).result)).toEqual(['by-claude']);
  expect(paths((await cli(['worktree', 'merge', 'apart'])).result.change)).toEqual(['by-apart', 'draft']);
  expect(Object.keys(filesOf(renamed)).sort()).toEqual(['a.txt', 'by-apart', 'by-codex', 'draft']);
}, 120_000);
