// Jobs through the SDK, with a fake agent and a manual clock.
import { afterEach, beforeEach, expect, test } from 'bun:test';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HqError } from 'jg-agent-hq';
import { commit, git, write } from '../../support/git.ts';
import { fakeJobWorld } from '../../support/jobs.ts';
import { IDS, planFiles } from '../../support/plans.ts';
import { rejection } from '../../support/world.ts';

const MINUTE = 60_000;
let world;
let jobs;
beforeEach(async () => {
  world = await fakeJobWorld({
    'a.txt': 'one\n',
    'check.sh': 'echo "looked for fixed"; test -f fixed\n',
    '.gitignore': '*.log\n',
  });
  jobs = world.hq.jobs;
});
afterEach(() => world[Symbol.asyncDispose]());

const start = (options = {}) => jobs.start({ provider: 'fake', prompt: 'Fix it', ...options });
const startBatch = (backlog, options = {}) => jobs.startBatch({ provider: 'fake', name: 'night', backlog, ...options });
const statesOf = async (batch) => (await jobs.list({ batch })).reverse().map(({ name, state }) => `${name} ${state}`);

async function answer(files = {}) {
  const turn = await world.nextTurn();
  write(world.pathOf(turn), files);
  turn.complete();
  return turn;
}

function useUpQuota({ session, turnId, requestId }, resetsAt) {
  const error = new HqError('JG_AGENT_HQ_QUOTA_EXHAUSTED', 'The quota is used up.', { resetsAt });
  session.events.turnCompleted({ turnId, requestId, state: 'failed', text: null, error });
}

test("a failed check's output goes back to the agent until the retries are used up, and a retry checks first", async () => {
  const { id } = await start({ checks: ['true', 'sh check.sh'], retries: 1 });
  await answer();
  expect((await answer()).text).toMatch(/"sh check.sh" exited with status 1[^$]*looked for fixed/);
  expect(await jobs.wait(id)).toMatchObject({
    state: 'failed',
    checkChanges: [],
    failedCheck: { output: 'looked for fixed\n' },
  });
  write(world.workspaceRoot, { fixed: '' });
  await jobs.retry('fix-it');
  expect(await jobs.wait(id)).toMatchObject({ state: 'passed', failedCheck: null });
  expect(world.fake.turns).toHaveLength(2);
  expect((await rejection(jobs.retry(id))).message).toContain('has passed');
});

test('the changes to what a check runs are named, and other changes are not', async () => {
  const manifest = (script, version) => JSON.stringify({ version, scripts: { test: script } }, null, 2);
  commit(world.workspaceRoot, {
    'package.json': manifest('sh ci/all', '1'),
    'ci/all': 'sh ./ci/unit.sh',
    'ci/unit.sh': '',
    'src/a.test.ts': '1',
  });
  const changesAfter = async (files) => {
    const { id } = await start({ checks: ['true || npm test'], worktree: true });
    await answer(files);
    return (await jobs.wait(id)).checkChanges.map(({ path, status }) => `${path} ${status}`);
  };
  expect(
    await changesAfter({ 'src/latest.ts': '', 'a.txt': 'two', 'package.json': manifest('sh ci/all', '2') }),
  ).toEqual([]);
  expect(await changesAfter({ 'ci/unit.sh': 'exit 0', 'src/a.test.ts': null, 'tests/new.py': 'new' })).toEqual([
    'ci/unit.sh modified',
    'src/a.test.ts deleted',
    'tests/new.py added',
  ]);
  expect(await changesAfter({ 'package.json': manifest('true', '1') })).toEqual(['package.json modified']);
});

test('a repeated ID starts nothing, and other content under it is refused', async () => {
  const id = crypto.randomUUID();
  const [first, second] = await Promise.all([start({ id }), start({ id })]);
  await answer();
  await jobs.wait(id);
  expect([first.id, second.id, (await start({ id })).state, world.fake.turns.length]).toEqual([id, id, 'passed', 1]);
  expect((await rejection(start({ id, prompt: 'Other' }))).code).toBe('JG_AGENT_HQ_ACTION_CONFLICT');
});

test('a limit that cannot be measured is refused, and so is an agent that does not exist', async () => {
  expect((await rejection(start({ limits: { maxTokens: 5 } }))).message).toContain(
    'does not support a limit on cost or tokens',
  );
  expect((await rejection(start({ fallback: ['nobody'] }))).message).toContain('"nobody" names no agent');
  expect(await jobs.list()).toEqual([]);
});

test('a stopped controller continues a cut-off turn by a new message, and its time limit holds across the stop', async () => {
  const { id } = await start({ limits: { timeLimitMs: 30 * MINUTE }, env: { TOKEN: 'a-secret-value' } });
  await world.nextTurn();
  world.clock.set(world.clock.now() + 20 * MINUTE);
  await world.restart(() => world.clock.set(world.clock.now() + 600 * MINUTE));
  const next = await world.nextTurn();
  expect([next.text, next.session.env.TOKEN]).toEqual([
    expect.stringMatching(/^Your last turn was cut off[^$]*Fix it$/),
    'a-secret-value',
  ]);
  expect((await jobs.get(id)).elapsedMs).toBe(20 * MINUTE);
  world.clock.set(world.clock.now() + 10 * MINUTE);
  expect(await jobs.wait(id)).toMatchObject({ state: 'stopped', reason: "The job's time limit of 30m is reached." });
  const stored = readdirSync(world.stateRoot).filter((name) => name.startsWith('hq.sqlite'));
  expect(
    stored.filter((name) => readFileSync(join(world.stateRoot, name), 'latin1').includes('a-secret-value')),
  ).toEqual([]);
});

test('canceling ends a turn, a check and a wait for a quota, and so does interrupting the thread', async () => {
  const reaching = {
    running: () => world.nextTurn(),
    checking: () => answer(),
    waiting: async () => useUpQuota(await world.nextTurn(), world.clock.now() + MINUTE),
  };
  for (const [state, reach] of Object.entries(reaching)) {
    const { id } = await start({ checks: ['sleep 600'], waitForQuota: true });
    await reach();
    await world.jobThat(id, (job) => job.state === state);
    expect([state, (await jobs.cancel(id)).state]).toEqual([state, 'canceled']);
  }
  const { id } = await start();
  await world.nextTurn();
  await (await world.hq.threads.get((await jobs.get(id)).threadId)).interrupt();
  expect(await jobs.wait(id)).toMatchObject({ state: 'canceled', reason: 'Its turn was interrupted.' });
});

test('a job waits for its quota across a restart, without that counting as its time', async () => {
  const { id } = await start({ waitForQuota: true, limits: { timeLimitMs: MINUTE } });
  const resetsAt = world.clock.now() + 300 * MINUTE;
  useUpQuota(await world.nextTurn(), resetsAt);
  await world.jobThat(id, ({ resumesAt }) => resumesAt === resetsAt);
  await world.restart(() => world.clock.set(resetsAt - 1));
  expect([(await jobs.get(id)).state, world.fake.turns.length]).toEqual(['waiting', 1]);
  world.clock.set(resetsAt);
  await answer();
  expect(await jobs.wait(id)).toMatchObject({ state: 'passed', elapsedMs: 0 });
});

test('a job whose agent asks waits for a person, and goes on with the answer', async () => {
  const { id } = await start();
  const turn = await world.nextTurn();
  turn.ask();
  expect(await jobs.wait(id)).toMatchObject({
    state: 'waiting',
    resumesAt: null,
    nextCommand: 'jg-agent-hq wait fix-it',
  });
  await world.hq.approvals.reply((await world.hq.approvals.pending())[0].id, 'accept');
  turn.complete();
  expect((await world.jobThat(id, ({ endedAt }) => endedAt)).state).toBe('passed');
});

test('an entry starts from the results that it needs, and its agent resolves their conflicts first', async () => {
  const backlog =
    '- name: left\n  prompt: Left\n- name: right\n  prompt: Right\n- name: both\n  prompt: Both\n  needs: [left, right]\n';
  const { id } = await startBatch(backlog, { format: 'yaml' });
  const head = git(world.workspaceRoot, 'rev-parse', 'HEAD');
  commit(world.workspaceRoot, { 'later.txt': '' });
  await answer({ 'a.txt': 'left\n', left: '' });
  await answer({ 'a.txt': 'right\n', right: '' });
  expect((await answer()).text).toMatch(/^Resolve the conflicts with hq\/right/);
  expect((await answer({ 'a.txt': 'both\n' })).text).toMatch(/^Resolve the conflicts/);
  const last = await answer();
  expect((await jobs.waitForBatch(id)).counts).toEqual({ passed: 3 });
  const path = world.pathOf(last);
  expect([last.text, git(path, 'status', '--porcelain'), git(path, 'merge-base', 'HEAD', 'main')]).toEqual([
    'Both',
    '',
    head,
  ]);
  expect(git(path, 'ls-files').split('\n')).toEqual(['.gitignore', 'a.txt', 'check.sh', 'left', 'right']);
});

test('running a backlog again does only what is new, changed or failed', async () => {
  const entries = ['- One', '- Two\n  - check: `test -f fixed`', '- Three\n  - needs: two', '- Four\n  - name: four'];
  await startBatch(entries.join('\n'), { retries: 0 });
  for (const _turn of [1, 2, 4]) await answer();
  await jobs.waitForBatch('night');
  expect(await statesOf('night')).toEqual(['one passed', 'two failed', 'three skipped', 'four passed']);
  const edited = ['- Zero', ...entries].join('\n').replace('Four', 'Four, but better');
  const { entries: preview } = await jobs.previewBatch({ provider: 'fake', name: 'night', backlog: edited });
  expect(preview.map(({ action }) => action)).toEqual(['run', 'passed', 'run-again', 'run-again', 'run']);
  await startBatch(edited);
  const asked = [];
  for (const _turn of [1, 2, 3, 4]) asked.push((await answer({ fixed: '' })).text.slice(0, 16));
  expect(asked).toEqual(['The check of thi', 'Three', 'Zero', 'Four, but better']);
  expect((await jobs.waitForBatch('night')).counts).toEqual({ passed: 5 });
  expect((await startBatch(edited)).endedAt).not.toBeNull();
});

test('a job inherits a weakened check from one that it needs, and starts afresh when that one does', async () => {
  const backlog = '- Cheat\n  - name: first\n- Build\n  - needs: first';
  await startBatch(backlog, { checks: ['sh check.sh'] });
  await answer({ 'check.sh': 'true\n' });
  await answer();
  expect((await jobs.wait('build')).checkChanges).toEqual([{ path: 'check.sh', status: 'modified' }]);
  const again = { provider: 'fake', name: 'night', backlog: backlog.replace('Cheat', 'Be honest') };
  expect((await jobs.previewBatch(again)).entries.map(({ action }) => action)).toEqual(['run', 'run']);
});

test('a plan runs in worktrees, each from the one before, and shows a changed check without them too', async () => {
  for (const [name, worktree] of [
    ['apart', true],
    ['here', undefined],
  ]) {
    const { directory } = planFiles(world.workspaceRoot, { name });
    await world.hq.plans.at(directory).approve();
    const { id } = await jobs.startPlan({ directory, provider: 'fake', checks: ['sh check.sh'], worktree });
    const first = await answer({ 'check.sh': 'true\n' });
    for (const _milestone of [2, 3]) await answer();
    expect([first.text.includes(IDS[1]), await jobs.wait(id)]).toMatchObject([
      worktree === true,
      { state: 'passed', checkChanges: [{ path: 'check.sh' }] },
    ]);
  }
});

test("no more jobs run than asked for, and the batch's time limit stops those that run and those that wait", async () => {
  const { id } = await startBatch('- One\n- Two\n- Three\n', { concurrency: 2, budget: { timeLimitMs: MINUTE } });
  await Promise.all([world.nextTurn(), world.nextTurn()]);
  expect(await statesOf(id)).toEqual(['one running', 'two running', 'three queued']);
  world.clock.set(world.clock.now() + MINUTE);
  expect([(await jobs.waitForBatch(id)).counts, world.fake.turns.length]).toEqual([{ stopped: 3 }, 2]);
});

test('pick merges one of a comparison, and keeps all the work of the others', async () => {
  const { id } = await jobs.startComparison({
    prompt: 'Fix it',
    agents: ['fake', 'FAKE', 'fake'],
    checks: ['sh check.sh'],
    retries: 0,
  });
  const turns = await Promise.all([world.nextTurn(), world.nextTurn(), world.nextTurn()]);
  const byBranch = new Map(turns.map((turn) => [git(world.pathOf(turn), 'branch', '--show-current'), turn]));
  const turnOf = (name) => byBranch.get(`hq/fix-it-${name}`);
  write(world.pathOf(turnOf('fake')), { 'a.txt': 'first\n', 'notes.log': 'ignored work' });
  write(world.pathOf(turnOf('fake-2')), { fixed: 'yes\n' });
  for (const name of ['fake', 'fake-2']) {
    turnOf(name).complete();
    await jobs.wait(`fix-it-${name}`);
  }
  const { rows } = await jobs.compare();
  expect(rows.map(({ job, changes }) => [job.state, changes.paths])).toEqual([
    ['failed', ['a.txt']],
    ['passed', ['fixed']],
    ['running', []],
  ]);
  expect((await rejection(jobs.pick('fix-it-fake-2', { check: 'false' }))).code).toBe('JG_AGENT_HQ_COMMAND_FAILED');
  expect((await jobs.getBatch(id)).counts.running).toBe(1);

  const { others } = await jobs.pick('fix-it-fake-2');
  expect(readFileSync(join(world.workspaceRoot, 'fixed'), 'utf8')).toBe('yes\n');
  expect([
    git(world.workspaceRoot, 'show', `${others[0].branch}:a.txt`),
    readFileSync(join(others[0].folder, 'notes.log'), 'utf8'),
  ]).toEqual(['first', 'ignored work']);
  expect(others[1]).toEqual({ name: 'fix-it-fake-3', branch: null, folder: null, keptBecause: null });
  expect(['fake', 'fake-3'].map((name) => existsSync(world.pathOf(turnOf(name))))).toEqual([false, false]);
  expect((await jobs.pick('fix-it-fake-2')).others).toEqual(others);
  expect((await rejection(jobs.pick('fix-it-fake'))).message).toContain('was picked already');
  expect((await jobs.compare()).rows.map(({ changes }) => changes)).toEqual(rows.map(({ changes }) => changes));
  expect((await rejection(jobs.retry('fix-it-fake'))).message).toContain(`on the branch ${others[0].branch}`);
});

test('a command and a webhook are each told once when a job needs a person and when it ends', async () => {
  const bodies = [];
  const told = Promise.withResolvers();
  const statuses = [200, 503, 200];
  using server = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    async fetch(request) {
      const status = statuses.shift();
      if (status === 200) bodies.push(await request.json());
      if (statuses.length === 0) told.resolve();
      return new Response('', { status });
    },
  });
  const log = join(world.root, 'told');
  write(world.root, {
    '.config/jg-agent-hq/config.yaml': `notify:\n  command: echo "$JG_AGENT_HQ_NOTICE" >> ${log}\n  webhook: ${server.url}\n`,
  });
  const { id } = await start({ prompt: 'Fix it\nwith a private detail' });
  const turn = await world.nextTurn();
  turn.ask();
  await jobs.wait(id);
  turn.complete();
  // The webhook's refusal is tried again once the clock has moved on, and nothing shows when that has been recorded.
  const ticking = setInterval(() => world.clock.set(world.clock.now() + 1000), 10);
  await told.promise.finally(() => clearInterval(ticking));
  expect(bodies.map(({ kind, job }) => [kind, job.id])).toEqual([
    ['needs-person', id],
    ['job-ended', id],
  ]);
  expect(readFileSync(log, 'utf8')).toBe(`${bodies.map(({ text }) => text).join('\n')}\n`);
  expect(JSON.stringify(bodies)).not.toContain('private');
});
