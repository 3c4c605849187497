// An undo takes back one known turn, with what it staged, and says what it cannot take back.
import { expect, test } from 'bun:test';
import { filesOf, git, gitWorld, initRepository, shell, write } from '../../support/git.ts';
import { createWorld, rejection, say, scripted } from '../../support/world.ts';

const CHECKPOINTS = { checkpoints: true };
const ALL = { unattributed: 'undo' };
const NESTED = 'git init -q lib; cd lib; echo l > in; git add .; git commit -qm In; cd ..; git add lib 2>&1';

test.each([
  ['an ignored file that it edited', '', 'echo new > .env', ['.env'], '.env'],
  ['an ignored file that a script changed', 'echo old > .env', 'echo newer > .env', [], '.env'],
  ['an ignored file that a script deleted', 'echo old > .env', 'rm .env', [], '.env'],
  ['a file deep in an ignored folder', 'mkdir -p out/a; : > out/a/b', 'echo b > out/a/b', ['out/a/b'], 'out/a/b'],
  ['a file in a submodule', NESTED, 'echo new > lib/in', ['lib/in'], 'lib/in'],
])('undo does not reach past a turn that changed only %s', async (_name, setup, script, reported, named) => {
  await using world = await gitWorld({ '.gitignore': '.env\nout/\n' });
  shell(world.workspaceRoot, setup);
  const thread = await world.newThread(CHECKPOINTS);
  const first = await world.turn(thread, { good: 'g\n' });
  const second = await world.turn(thread, () => shell(thread.path, script), reported);
  const { message } = await rejection(thread.undo());
  expect(message).toContain(`turn 2 of 2 (action ${second.actionId}) changed only`);
  expect(message).toContain(`: ${named}.`);
  expect((await thread.diff(second)).warnings).toEqual([expect.stringContaining(`: ${named}.`)]);
  expect((await thread.undo(first)).change).toMatchObject({
    subject: `turn 1 of 2 (action ${first.actionId})`,
    files: [{ path: 'good' }],
  });
});

test('undo names the ignored file that it leaves, and asks before it skips a turn that ran a command', async () => {
  await using world = await gitWorld({ '.gitignore': '.env\n' });
  const thread = await world.newThread(CHECKPOINTS);
  const first = await world.turn(thread, { '.env': 'e\n', 'b.txt': 'b\n' });
  const turnWith = (kind: string, text: string) =>
    world.turn(thread, async ({ id }) => {
      const { session, turnId } = await world.fake.turnThat(({ requestId }) => requestId === id);
      session.events.item({ id, turnId, kind, text });
    });
  const build = await turnWith('command', 'make');
  await turnWith('tool', 'Read {"file_path":"b.txt"}');
  expect(await rejection(thread.undo())).toMatchObject({
    reason: 'needs-confirmation',
    message: expect.stringContaining(first.actionId),
  });
  const { digest, skipped, kept } = await thread.previewUndo();
  expect([skipped, kept]).toEqual([[build.actionId], [{ path: '.env', reason: 'unrecorded' }]]);
  await thread.undo({ expectedDigest: digest });
  expect(Object.keys(filesOf(thread.path)).sort()).toEqual(['.env', '.gitignore']);
});

test.each(['claude', 'codex'])(
  "on %s, undo tells a turn's ignored edit and its command from mere talk",
  async (provider) => {
    await using world = await (await createWorld()).serve();
    initRepository(world.workspaceRoot, { '.gitignore': '.env\n' });
    const flags = [`--provider=${provider}`, '--thread=job', '--checkpoints', '--allow=file:**', '--allow=command:ls'];
    const run = async (step: object): Promise<string> =>
      (await world.cli(['run', scripted(world, step, say('Done.')), '--json', ...flags])).result.actionId;
    await run({ kind: 'write', path: 'b.txt', content: 'b\n' });
    const thread = await world.hq.threads.get('job');
    const listing = await run({ kind: 'command', command: 'ls' });
    await run(say('Only talk.'));
    expect((await thread.previewUndo()).skipped).toEqual([listing]);
    await run({ kind: 'write', path: '.env', content: 'e\n' });
    expect((await world.cli(['thread-undo', 'job'])).error.message).toContain('do not record: .env.');
  },
);

test("undo unstages what the turn staged, keeps the person's staging, and a redo stages it again", async () => {
  await using world = await gitWorld({ 'a.txt': 'one\n', both: 'b\n', reset: 'r\n', later: 'l\n' });
  const root = world.workspaceRoot;
  shell(root, 'for name in both reset mine; do echo staged > $name; git add $name; done');
  const thread = await world.newThread(CHECKPOINTS);
  const script = 'git mv a.txt b.txt; echo agent | tee both later; git add both; git checkout HEAD reset';
  await world.turn(thread, () => shell(root, script));
  git(root, 'add', 'later');
  const staged = git(root, 'ls-files', '--stage');

  write(root, { '.git/index.lock': '' });
  expect((await rejection(thread.undo(ALL))).message).toStartWith('Nothing was undone');
  write(root, { '.git/index.lock': null });
  const { actionId } = await thread.undo(ALL);
  expect(git(root, 'status', '--porcelain').split('\n')).toEqual(['M  both', 'MM later', 'A  mine', 'M  reset']);
  await thread.undo({ actionId });
  expect(git(root, 'ls-files', '--stage')).toBe(staged);
});

test.each([
  ['made changes of its own', 'git rm -q a.txt; echo f > fix.txt; git add fix.txt', ['a.txt', 'fix.txt', 'side']],
  ["took one parent's old version of a file", 'git checkout side -- a.txt', ['a.txt', 'side']],
])("undo keeps a colleague's merge commit that %s", async (_name, edit, paths) => {
  await using world = await gitWorld();
  const root = world.workspaceRoot;
  shell(root, 'git branch side; echo two > a.txt; git commit -qam Two');
  const thread = await world.newThread();
  shell(
    root,
    `git switch -q side; echo s > side; git add side; git commit -qm Side; git switch -q main
    git merge -q --no-commit side 2>&1; ${edit}; git commit -qm Merge`,
  );
  await world.turn(thread, () => shell(thread.path, 'git merge -q main; echo o > own'));
  expect((await thread.undo(ALL)).change).toMatchObject({
    files: [{ path: 'own' }],
    kept: paths.map((path) => ({ path, reason: 'committed' })),
  });
});
