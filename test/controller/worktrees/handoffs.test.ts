// Work that passes between agents: a review, a handoff, and a fork into another worktree.
import { expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { commit, filesOf, git, gitWorld, initRepository } from '../../support/git.ts';
import { createWorld, rejection, requestText, say, scripted } from '../../support/world.ts';

const writes = (path, content) => ({ kind: 'command', command: `echo ${content} > ${path}` });
const allow = (path, content) => `--allow=command:${writes(path, content).command}`;
const ACCEPT = { onApproval: () => 'accept' };

test.each([
  ['claude', 'codex', 'executable'],
  ['codex', 'claude', 'Node'],
])(
  '%s starts a change, %s reviews and finishes it, and one merge brings all of it, on %s',
  async (first, second, form) => {
    await using world = await createWorld({ form });
    const root = world.workspaceRoot;
    initRepository(root);
    await world.serve();
    const begun = await world.hq.threads.create({ provider: first, name: 'job', worktree: true });
    world.model.on('Count the walruses', [writes('begun.txt', 'begun'), say('Half of them are counted.')]);
    await begun.send('Count the walruses', ACCEPT).result;
    const { path } = (await begun.read()).worktree;

    const finding = { file: './begun.txt', line: 1, severity: 'high', title: 'Unfinished', detail: 'Count the rest.' };
    const answer = { summary: 'One fault.', findings: [finding] };
    world.model.on('Review the change below', [
      writes(`${path}/begun.txt`, 'spoiled'),
      writes('begun.txt', 'spoiled'),
      { kind: 'json', value: answer },
    ]);
    const review = await world.cli(['review', 'job']);
    expect([review.stderr, review.result]).toMatchObject([
      '',
      { provider: second, findings: [{ ...finding, file: 'begun.txt', isInDiff: true }] },
    ]);
    expect(await requestText(world, 'Review the change below')).toContain('+begun');
    expect([filesOf(path)['begun.txt'], (await world.hq.worktrees.list()).length]).toEqual(['begun\n', 1]);

    const refused = await world.cli([
      'handoff',
      'job',
      `--to=${second}`,
      second === 'claude' ? '--native-agent=nobody' : '--sandbox=none',
    ]);
    expect([refused.status, (await world.hq.threads.get('job')).id]).toEqual([1, begun.id]);
    const prompt = scripted(
      world,
      { kind: 'agent-tool', name: 'hq_earlier_conversation' },
      writes('finished.txt', 'finished'),
      say('All counted.'),
    );
    const args = [
      'handoff',
      'job',
      `--to=${second}`,
      prompt,
      allow('finished.txt', 'finished'),
      `--id=${randomUUID()}`,
    ];
    for (const _attempt of [1, 2]) expect(await world.cli(args)).toMatchObject({ status: 0, stdout: 'All counted.\n' });
    expect([world.model.timesPrompted(prompt), await requestText(world, prompt)]).toEqual([
      1,
      expect.stringMatching(/Count the walruses.*Half of them.*begun\.txt/),
    ]);
    expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain('echo begun');
    expect([(await begun.read()).name, (await rejection(begun.send('More').accepted)).message]).toEqual([
      `job-${first}`,
      expect.stringContaining('handed its work to job'),
    ]);
    expect((await world.cli(['show', `job-${first}`])).stdout).toContain('Half of them');

    // Undo goes back through the handoff, and each undo can be redone.
    const undos = [];
    for (const _turn of [1, 2]) undos.unshift((await world.cli(['thread-undo', 'job'])).result.actionId);
    expect(Object.keys(filesOf(path))).toEqual(['a.txt']);
    for (const id of undos) await world.cli(['thread-undo', 'job', id]);

    commit(root, { 'begun.txt': 'mine\n' });
    world.model.on('Resolve the conflicts with main', [writes('begun.txt', 'both'), say('Resolved.')]);
    expect((await world.cli(['worktree', 'update', 'job'])).status).toBe(3);
    expect((await world.cli(['worktree', 'update', 'job', '--resolve', allow('begun.txt', 'both')])).status).toBe(0);
    expect((await world.cli(['worktree', 'merge', 'job', '--check=cat finished.txt'])).status).toBe(0);
    expect(filesOf(root)).toEqual({ 'a.txt': 'one\n', 'begun.txt': 'both\n', 'finished.txt': 'finished\n' });
    expect(git(root, 'log', '--format=%B', '--', 'finished.txt')).toStartWith('Count the walruses\n\nAll counted.');
    expect((await world.cli(['worktree', 'prune'])).result.removed).toMatchObject([{ name: 'job' }]);
  },
);

test.each(['claude', 'codex'])(
  'a fork of a worktree thread has its conversation, and its own copy of the files, on %s',
  async (provider) => {
    await using world = await createWorld();
    initRepository(world.workspaceRoot);
    await world.serve();
    const thread = await world.hq.threads.create({ provider, worktree: true });
    const first = scripted(world, writes('both.txt', 'both'));
    await thread.send(first, ACCEPT).result;
    const fork = await thread.fork();
    await fork.close();
    const prompt = scripted(world, writes('fork.txt', 'fork'));
    await fork.send(prompt, ACCEPT).result;
    const [source, copy] = await Promise.all([thread, fork].map(async (each) => (await each.read()).worktree.path));
    expect([source, copy].map((folder) => git(folder, 'status', '--porcelain'))).toEqual([
      '?? both.txt',
      '?? both.txt\n?? fork.txt',
    ]);
    expect(await requestText(world, prompt)).toMatch(new RegExp(`${first}.*you now work in ${copy}`));
    expect((await world.cli(['show', fork.name])).stdout).toContain(first);
  },
);

test('a handoff whose agent cannot start gives the work back, and a busy thread is not handed off', async () => {
  await using world = await gitWorld();
  const thread = await world.newThread({ name: 'job', checkpoints: true, rules: { deny: ['file:.env'] } });
  const handOff = () => thread.handOff({ provider: 'fake' });
  await world.turn(thread, async () => expect((await rejection(handOff())).message).toContain('is running a turn'));
  await world.turn(thread, { 'b.txt': 'b\n' });
  world.fake.sessions.push = () => {
    throw new Error('It cannot start');
  };
  await rejection(handOff());
  expect([(await thread.read()).name, (await thread.diff()).fileCount]).toEqual(['job', 1]);
  delete world.fake.sessions.push;
  const successor = await handOff();
  expect([(await successor.read()).rules, (await successor.undo()).fileCount]).toEqual([{ deny: ['file:.env'] }, 1]);
  expect((await rejection(thread.diff())).message).toContain('handed its work to job');
});
