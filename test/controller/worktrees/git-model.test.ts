import { expect, test } from 'bun:test';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { runSequences } from '../../faults/git/campaign.ts';
import { createStage } from '../../faults/git/stage.ts';
import { filesOf, git, initRepository, shell, write } from '../../support/git.ts';

const seed = Number(process.env.HQ_TEST_SEED ?? 1);
const scale = Number(process.env.HQ_TEST_SCALE ?? 1);

test(
  `sequences on real Git, with the seed ${seed}, break no invariant`,
  async () => {
    const { counts, broken } = await runSequences({ first: seed * 1_000_000, count: 12 * scale });
    expect(broken).toEqual([]);
    expect(Object.keys(counts)).toEqual(
      expect.arrayContaining(['merge done', 'undo done', 'refusal', 'kill', 'handoff']),
    );
  },
  180_000 * scale,
);

test('a checkout, an undo and a merge that are killed between two files are each finished by the next attempt', async () => {
  await using stage = await createStage();
  const workspaceRoot = join(stage.projects, 'app');
  const filesWith = (content) => Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [name, content]));
  mkdirSync(workspaceRoot);
  initRepository(workspaceRoot, filesWith('old\n'));
  rmSync(join(stage.root, '.config'), { recursive: true });
  const { threadId } = await stage.perform({ kind: 'thread-create', provider: 'fake', workspaceRoot, worktree: true });
  const { path } = (await stage.read('managed-thread', { threadId })).worktree;
  const cutOffAndRepeat = async (command, at) => {
    expect(await stage.underKill({ when: 'during', at }, () => stage.perform({ ...command, threadId }))).toBe('killed');
    // Git tells the person to delete the lock that it left.
    rmSync(join(workspaceRoot, '.git/index.lock'), { force: true });
    expect((await stage.perform({ ...command, threadId })).failure).toBeNull();
  };
  await stage.perform({ kind: 'thread-close', threadId });
  rmSync(path, { recursive: true });
  await cutOffAndRepeat({ kind: 'thread-recover', operatorConfirmation: 'Test' }, 3);
  expect(filesOf(path)).toEqual(filesWith('old\n'));

  const turn = (content) =>
    stage.perform({
      kind: 'message',
      threadId,
      input: { kind: 'text', text: JSON.stringify({ files: filesWith(content) }) },
    });
  await turn('new\n');
  await turn('unwanted\n');
  // The undo first checks out each of the four files once, to compare its bytes.
  await cutOffAndRepeat({ kind: 'thread-undo' }, 7);
  expect(filesOf(path)).toEqual(filesWith('new\n'));
  await cutOffAndRepeat({ kind: 'worktree-merge' }, 3);
  expect([filesOf(workspaceRoot), git(workspaceRoot, 'status', '--porcelain')]).toEqual([filesWith('new\n'), '']);
});

test('a kill in a set-up command, a handoff or a check loses nothing, and the next attempt finishes it', async () => {
  await using stage = await createStage();
  const workspaceRoot = join(stage.projects, 'app');
  mkdirSync(workspaceRoot);
  initRepository(workspaceRoot, { '.gitignore': '*.out\n' });
  // The first run of this kills the controller, and leaves a process behind for the next controller to end.
  const killOnce = (mark) =>
    `test -e ${stage.root}/${mark} || { echo $$ > ${stage.root}/${mark}; : > ${stage.root}/fired; kill -9 $(cat ${stage.root}/controller); exec sleep 600; }`;
  const killed = (command) => stage.underKill({ when: 'before', at: 1000 }, () => stage.perform(command));
  const isRunning = (mark) =>
    /^State:\s+[^Z]/m.test(shell('/', `cat /proc/$(cat ${stage.root}/${mark})/status 2>/dev/null || :`));
  const idOf = async () => (await stage.read('managed-thread-name', { name: 'job' })).id;
  const recover = async () =>
    stage.perform({ kind: 'thread-recover', threadId: await idOf(), operatorConfirmation: 'Test' });
  write(stage.root, {
    '.config/jg-agent-hq/config.yaml': JSON.stringify({
      worktree: { setup: [killOnce('setup'), 'echo ready > set-up.out'] },
    }),
  });
  expect(await killed({ kind: 'thread-create', provider: 'fake', name: 'job', workspaceRoot, worktree: true })).toBe(
    'killed',
  );
  expect([isRunning('setup'), (await recover()).failure]).toEqual([false, null]);
  const input = { kind: 'text', text: JSON.stringify({ files: { 'work.txt': 'work\n' } }) };
  const first = await idOf();
  await stage.perform({ kind: 'message', threadId: first, input });

  const handoff = () => stage.perform({ kind: 'thread-handoff', threadId: first, provider: 'fake' });
  expect(await stage.underKill({ when: 'before', at: 1 }, handoff)).toBe('killed');
  const threadId = await idOf();
  expect([threadId === first, (await recover()).failure]).toEqual([false, null]);

  const merge = { kind: 'worktree-merge', threadId, check: `${killOnce('check')}; cat work.txt set-up.out` };
  expect(await killed(merge)).toBe('killed');
  expect([isRunning('check'), Object.keys(filesOf(workspaceRoot))]).toEqual([false, ['.gitignore']]);
  expect((await stage.perform(merge)).failure).toBeNull();
  expect(git(workspaceRoot, 'show', 'main:work.txt')).toBe('work');
});
