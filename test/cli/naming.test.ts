// Naming things the short way: by an ID's prefix, by a thread's name, or as the latest thread.
import { expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { fakeWorld } from '../support/fake-provider.ts';
import { git, initRepository, write } from '../support/git.ts';
import { sharedWorld } from '../support/shared-world.ts';
import { openTerminal } from '../support/terminal.ts';
import { createWorld, FORMS, launch, say, scripted } from '../support/world.ts';

const shared = sharedWorld('executable');

async function screenOf(world, ...args) {
  const terminal = openTerminal(world, args, '"$@"; echo "exit $?"');
  await terminal.shows('exit 0');
  return stripVTControlCharacters(terminal.raw());
}

/** Starts a turn in a new thread, and resolves once that waits for a person. */
async function waitingThread(name, ...steps) {
  const { status, result } = await shared.world.cli([
    'run',
    scripted(shared.world, ...steps),
    '--provider=claude',
    `--thread=${name}`,
    '--json',
  ]);
  expect(status).toBe(3);
  return result;
}

test('a prefix stands for a thread, an input, a turn or a session', async () => {
  const { world } = shared;
  const run = async (text, thread) =>
    (await world.cli(['run', scripted(world, say(text)), `--thread=${thread}`, '--provider=claude', '--json'])).result;
  const first = await run('First.', 'prefixed');
  const thread = first.threadId.slice(0, 8);
  const second = await run('Second.', thread);
  expect(second.threadId).toBe(first.threadId);

  const answers = [first.actionId.slice(0, 6).toUpperCase(), 'prefixed', thread, first.threadId].map(
    async (given) => (await world.cli(['wait', given])).stdout,
  );
  expect(await Promise.all(answers)).toEqual(['First.\n', 'Second.\n', 'Second.\n', 'Second.\n']);
  expect((await world.cli(['action-receipt', first.actionId.slice(0, 13)])).result.id).toBe(first.actionId);
  const { nativeId } = (await world.cli(['managed-thread', '--thread-id', thread])).result;
  for (const given of [thread, nativeId.slice(0, 8)])
    expect((await world.cli(['show', given])).stdout).toContain('Second.');

  expect((await world.cli(['thread', 'revert', thread, second.turnId.slice(0, 20)])).status).toBe(0);
  await run('Third.', 'prefixed');
  expect((await world.cli(['show', 'prefixed'])).stdout.match(/First|Second|Third/g)).toEqual(['First', 'Third']);
  expect((await world.cli(['wait', 'nobody'])).error.message).toContain('There is no thread or input "nobody"');
  expect((await world.cli(['action-receipt', 'abc'])).error.message).toContain('at least its first 4 characters');
});

test('a prefix that two IDs share is refused, and a name wins over a prefix', async () => {
  await using world = await fakeWorld({ session: { acknowledge: async (turn) => turn.complete() } });
  const cli = (...args) =>
    launch([...FORMS.executable, ...args, `--state-root=${world.options.stateRoot}`], {
      cwd: world.workspaceRoot,
      env: {},
    }).finished;
  const thread = await world.hq.threads.create({ provider: 'fake' });
  const ids = ['beef0001', 'beef0002'].map((start) => `${start}-0000-4000-8000-000000000000`);
  for (const id of ids) await thread.send(id, { id }).result;
  expect((await cli('wait', 'beef')).error.message).toContain(
    `More than one ID starts with "beef": ${ids.join(', ')}.`,
  );
  expect((await cli('wait', 'beef0001')).stdout).toBe(`Re: ${ids[0]}\n`);
  const named = await world.hq.threads.create({ provider: 'fake', name: 'beef0001' });
  expect((await cli('wait', 'beef0001')).error.message).toContain('has had no input');
  await named.send('Named').result;
  expect((await cli('wait', 'beef0001')).stdout).toBe('Re: Named\n');
});

test("approve takes a thread's name only on a terminal, where it shows the request and asks", async () => {
  const { world } = shared;
  const { approvalId, actionId } = await waitingThread(
    'asks-first',
    { kind: 'command', command: 'touch by-name' },
    say('Touched.'),
  );
  const queued = (await world.cli(['run', 'Behind it', '--thread=asks-first', '--detach'])).stdout;
  expect((await world.cli(['queue-cancel', queued.slice(0, 8)])).status).toBe(0);
  expect((await world.cli(['wait', 'asks-first', '--json'])).result.approvalId).toBe(approvalId);
  const piped = await world.cli(['approve', 'asks-first']);
  expect([piped.status, piped.error.message]).toEqual([
    1,
    expect.stringContaining(`Give the approval's ID: ${approvalId}`),
  ]);
  expect(await screenOf(world, 'approvals', '--state=pending')).toMatch(
    new RegExp(`${approvalId.slice(0, 8)} +asks-first +command +pending +now +Run touch by-name`),
  );

  for (const [typed, status] of [
    ['\r', 3],
    ['y\r', 0],
  ]) {
    expect(existsSync(join(world.workspaceRoot, 'by-name'))).toBe(false);
    const terminal = openTerminal(world, ['approve', 'asks-first']);
    await terminal.shows('? Run touch by-name');
    await terminal.shows('Allow this? [y/N] ');
    terminal.type(typed);
    expect(await terminal.exited).toBe(status);
  }
  expect((await world.cli(['wait', actionId])).stdout).toBe('Touched.\n');
  expect(existsSync(join(world.workspaceRoot, 'by-name'))).toBe(true);
  expect((await world.cli(['deny', 'asks-first'])).error.message).toContain('is not waiting for an answer');
});

test("answer and deny take a thread's name, and a prefix needs no terminal", async () => {
  const { world } = shared;
  const touch = (name) => ({ kind: 'command', command: `touch ${name}` });
  const questions = [{ question: 'Which?', options: ['Red', 'Blue'] }];
  const prompt = scripted(world, { kind: 'ask', questions }, touch('denied'), touch('allowed'), say('Over.'));
  await world.cli(['run', prompt, '--provider=claude', '--thread=asks-more']);
  expect((await world.cli(['approve', 'asks-more'])).error.message).toContain('Use "answer" or "deny"');
  for (const [command, question, typed] of [
    ['answer', 'Answer: ', '2\r'],
    ['deny', 'Decline this? [y/N] ', 'y\r'],
  ]) {
    const terminal = openTerminal(world, [command, 'asks-more']);
    await terminal.shows(question);
    terminal.type(typed);
    expect(await terminal.exited).toBe(0);
    expect((await world.cli(['wait', 'asks-more'])).status).toBe(3);
  }
  const [{ id }] = (await world.cli(['approvals', 'asks-more', '--state=pending'])).result.data;
  expect((await world.cli(['approve', id.slice(0, 8)])).status).toBe(0);
  expect((await world.cli(['wait', 'asks-more'])).stdout).toBe('Over.\n');
  expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain('Blue');
  expect(['denied', 'allowed'].map((name) => existsSync(join(world.workspaceRoot, name)))).toEqual([false, true]);
});

test('run --continue goes on with the thread that was last sent an input, and lists tell the runs apart', async () => {
  await using world = await createWorld();
  await world.serve();
  const run = async (...args) => (await world.cli(['run', ...args, '--json'])).result;
  expect((await world.cli(['run', '--continue', 'Hello'])).error.message).toContain('has no thread to continue');
  expect((await world.cli(['run', '-c', '--thread=x', 'Hello'])).error.message).toContain('not both');
  const older = await run('Hello', '--thread=older', '--provider=claude');
  const failed = await run(scripted(world, { kind: 'fail', status: 400 }), '--provider=codex');
  await world.reached(failed.threadId, 'closed');
  await world.cli(['thread-close', 'older']);
  await world.cli(['thread-create', 'claude', 'unused']);

  const { data } = (await world.cli(['thread', 'list'])).result;
  expect(data.map(({ lastOutcome, lastActionId }) => [lastOutcome, lastActionId])).toEqual([
    [null, null],
    ['failed', failed.actionId],
    ['completed', older.actionId],
  ]);
  expect(await screenOf(world, 'thread', 'list')).toMatch(
    /codex +closed +failed +now\s+older +[\da-f]{8} +claude +closed +completed +now/,
  );
  expect(await screenOf(world, 'threads')).toMatch(/codex +closed +failed +thread +now/);

  const id = crypto.randomUUID();
  expect(await run('-c', 'Again', `--id=${id}`)).toMatchObject({ status: 'completed', threadId: failed.threadId });
  expect((await run('-c', 'Again', '--provider=claude')).threadId).toBe(older.threadId);
  expect((await run('-c', 'Again')).threadId).toBe(older.threadId);
  expect(await run('-c', 'Again', `--id=${id}`)).toMatchObject({ actionId: id, threadId: failed.threadId });
});

test("worktree list shows a renamed branch and the whole path, and --continue in a worktree means that one's thread", async () => {
  await using world = await createWorld();
  initRepository(world.workspaceRoot);
  const name = 'a-thread-with-a-rather-long-name';
  const { result } = await world.cli(['run', 'Hello', '--provider=codex', `--thread=${name}`, '--worktree', '--json']);
  await world.cli(['run', 'Hello', '--provider=codex']);
  const [{ path }] = (await world.cli(['worktree', 'list'])).result.data;
  expect((await world.cli(['run', '-c', 'More', '--json'], { cwd: path })).result.threadId).toBe(result.threadId);
  git(path, 'branch', '-m', 'feature/renamed-to-something-else');
  const screen = await screenOf(world, 'worktree', 'list');
  expect(screen).toMatch(/name +feature\/renamed-to-something-else +completed +now/);
  expect(screen).toContain(path);
});

test('merge and remove follow a renamed branch, and do not take a switch for a rename', async () => {
  await using world = await createWorld();
  const root = world.workspaceRoot;
  initRepository(root);
  await world.cli(['run', 'Hello', '--provider=codex', '--thread=job', '--worktree']);
  const [{ path, branch }] = (await world.cli(['worktree', 'list'])).result.data;
  write(path, { 'new.txt': 'n\n' });
  git(path, 'switch', '-c', 'other');
  git(root, 'branch', '-m', branch, 'first-name');
  expect((await world.cli(['worktree', 'merge', 'job'])).error.message).toContain(`is on other, and not on ${branch}`);
  git(path, 'switch', 'first-name');
  git(path, 'branch', '-m', 'second-name');
  expect((await world.cli(['worktree', 'merge', 'job'])).result.change).toMatchObject({
    branch: 'second-name',
    fileCount: 1,
  });
  git(path, 'branch', '-m', 'third-name');
  expect((await world.cli(['worktree', 'remove', 'job'])).result.worktree).toMatchObject({
    branch: 'third-name',
    isRemoved: true,
  });
  expect(git(root, 'branch', '--format=%(refname:short)').split('\n')).toEqual(['main', 'other']);
});

test.each(['claude', 'codex'])(
  "a history read on %s takes the start of a turn's and an item's ID",
  async (provider) => {
    await using world = await createWorld();
    await world.cli(['run', 'Hello there', `--provider=${provider}`, '--thread=job']);
    const { id, turnId } = (await world.cli(['items', 'job'])).result.data.find(({ text }) => text === 'Hello there');
    const ids = ['--turn-id', turnId.slice(0, 8).toUpperCase(), '--native-item-id', id.slice(0, -2)];
    expect((await world.cli(['item-text', 'job', ...ids])).result.text).toBe('Hello there');
  },
);

test("a session's ID stands for its thread, and run takes neither a short prefix nor a typo for the old thread", async () => {
  await using world = await createWorld();
  const { threadId, actionId } = (await world.cli(['run', 'Hello', '--provider=claude', '--thread=mine', '--json']))
    .result;
  const { nativeId } = (await world.cli(['thread', 'list'])).result.data[0];
  for (const id of [nativeId, nativeId.slice(0, 6).toUpperCase()]) {
    expect((await world.cli(['wait', id, '--json'])).result.actionId).toBe(actionId);
    expect((await world.cli(['approve', id])).error.message).toContain('Thread mine is not waiting');
    expect((await world.cli(['thread-rename', id, 'mine'])).result.id).toBe(threadId);
  }
  for (const id of [threadId, nativeId]) {
    expect((await world.cli(['run', 'Hi', '--thread', id.slice(0, 6)])).error.message).toContain('Give --thread mine');
    expect((await world.cli(['run', 'Hi', '--thread', id.slice(0, 8), '--json'])).result.threadId).toBe(threadId);
  }
  expect(await screenOf(world, 'run', 'Hi', '--thread=mien', '--provider=claude')).toContain(
    'Started thread mien on claude.',
  );
  expect(await screenOf(world, 'thread', '--help')).toMatch(/thread list.*--native-id/s);

  const prompt = scripted(world, say('Never.', { after: new Promise(() => {}) }));
  await world.cli(['run', prompt, '--thread=mine', '--detach']);
  await world.model.waitForRequest(prompt);
  expect(await screenOf(world, 'interrupt', 'mine')).toContain('The turn was interrupted. Thread mine is idle.');
});
