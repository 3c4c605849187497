import { expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { asking, call, completed, role, waitingFor } from '../../support/delegation.ts';
import { initRepository } from '../../support/git.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { openTerminal } from '../../support/terminal.ts';
import { createWorld } from '../../support/world.ts';

const shared = sharedWorld('executable');
const HOSTILE = 'Fine \u001b]0;pwned\u0007\u001b[2J';

function leadOf(world, child, summary = child.summary) {
  return role(world, function* ({ reason, children }) {
    if (reason !== 'start') return completed(`Codex says: ${children[0].excerpt}`);
    return waitingFor((yield call('hq_delegate', { to: 'codex', summary, body: '' })).requestId);
  });
}

test('task run prints the exact report, and list, show and report read it back', async () => {
  const { world } = shared;
  const child = role(world, () => completed(HOSTILE));
  const lead = leadOf(world, child);
  const run = await world.cli(['task', 'run', lead.summary, '--lead', 'Claude', '--with', 'codex'], {
    input: '\ufeffMore\r\n',
  });
  expect(run).toMatchObject({ status: 0, stdout: `Codex says: ${HOSTILE}`, stderr: '' });
  expect(lead.packets[0]).toMatchObject({ body: `${lead.summary}\n\nMore\r\n`, peers: [{ role: 'codex' }] });

  const [task] = (await world.cli(['task', 'list'])).result.data;
  expect(task).toMatchObject({ title: lead.summary, state: 'stopped', automaticTurnCount: 3 });
  await using terminal = openTerminal(world, ['task', 'list']);
  await terminal.shows('stopped  completed');
  const start = task.id.slice(0, 6).toUpperCase();
  const [parent, delegated] = (await world.cli(['task', 'show', start])).result.requests;
  expect(delegated).toMatchObject({ parentRequestId: parent.id, state: 'completed' });
  expect((await world.cli(['task', 'report', start, delegated.id.slice(0, 8)])).stdout).toBe(HOSTILE);
  expect(await world.cli(['task', 'wait'])).toMatchObject({ status: 0, stdout: run.stdout });
});

test('on a terminal the tree is live, approvals are asked, and agents cannot drive the screen', async () => {
  const { world } = shared;
  const child = role(world, function* () {
    yield { kind: 'command', command: 'touch reviewed' };
    return completed(HOSTILE);
  });
  const lead = leadOf(world, child, `${child.summary} ${HOSTILE}`);
  await using terminal = openTerminal(
    world,
    ['task', 'run', lead.summary, '--lead=claude', '--with=codex'],
    '"$@"; echo "exit $?"',
  );
  await terminal.shows('└─ ●');
  await terminal.shows('[y]es');
  terminal.type('y\n');
  await terminal.shows('└─ ✓');
  await terminal.shows('Codex says: Fine \\u001b]0;pwned');
  await terminal.shows('exit 0');
  expect([terminal.raw().includes('\u001b]0;'), existsSync(join(world.workspaceRoot, 'reviewed'))]).toEqual([
    false,
    true,
  ]);
});

test('task show follows a detached run until it rests', async () => {
  const { world } = shared;
  const seen = Promise.withResolvers();
  const lead = role(world, () => ({ ...completed('Done'), after: seen.promise }));
  const { stdout: id } = await world.cli(['task', 'run', lead.summary, '--lead=codex', '--detach']);
  expect((await world.cli(['task', 'wait', id, '--timeout=0'])).status).toBe(4);
  await using terminal = openTerminal(world, ['task', 'show', id.trim()], '"$@"; echo "exit $?"');
  await terminal.shows('running');
  seen.resolve();
  await terminal.shows('completed');
  await terminal.shows('exit 0');
});

test('a question, an approval and a spent budget each exit 3 and say what to run', async () => {
  const { world } = shared;
  const lead = role(world, function* ({ input }) {
    if (!input) return asking('Which branch?', 'operator');
    yield { kind: 'command', command: 'touch asked' };
    return completed(`On ${input.text}`);
  });
  const stops = async (args, advice) => {
    const { status, stderr } = await world.cli(args);
    expect([status, stderr]).toEqual([3, expect.stringMatching(advice)]);
    return stderr.match(advice)[1];
  };
  await stops(['task', 'run', lead.summary, '--lead=codex', '--turns=0'], /task resume \w+ --turns/);
  const id = await stops(['task', 'resume', '--turns=1'], /Which branch\?\n {2}jg-agent-hq task input (\w+)/);
  await world.cli(['stop']);
  await world.serve();
  await world.cli(['approve', await stops(['task', 'input', id, 'main'], /approve (\S+)/)]);
  expect((await world.cli(['task', 'wait', '--json'])).result).toMatchObject({
    status: 'completed',
    report: { text: 'On main' },
  });
});

test('a goal that fails after its child has finished is retried with that report', async () => {
  const { world } = shared;
  const child = role(world, () => completed('Found it'));
  const lead = role(world, function* ({ reason, targetReferences }) {
    if (reason !== 'start') return { kind: 'fail', status: 400 };
    if (targetReferences[0])
      return completed((yield call('hq_report_read', { reportId: targetReferences[0].reportId })).text);
    return waitingFor((yield call('hq_delegate', { to: 'codex', summary: child.summary, body: '' })).requestId);
  });
  const failed = await world.cli(['task', 'run', lead.summary, '--lead=codex', '--with=codex']);
  expect([failed.status, failed.stderr]).toEqual([1, expect.stringContaining('jg-agent-hq task retry')]);
  expect(await world.cli(['task', 'retry'])).toMatchObject({ status: 0, stdout: 'Found it' });
  expect(child.packets).toHaveLength(1);
  const { members } = (await world.cli(['task', 'show'])).result;
  for (const { agentId } of members) expect((await world.thread(agentId)).state).toBe('closed');
});

test("task run gives run's settings to the lead's provider or to a role, and each member a worktree", async () => {
  await using world = await createWorld();
  initRepository(world.workspaceRoot);
  const lead = role(world, () => completed('Set'));
  const members = ['--lead=claude', '--with=twin=claude,codex'];
  const settings = ['--permission-mode=acceptEdits', '--permission-mode=twin=default', '--sandbox=codex=read-only'];
  const run = await world.cli([
    'task',
    'run',
    lead.summary,
    ...members,
    ...settings,
    '--developer-instructions=Be brief',
    '--branch=led',
  ]);
  expect([run.status, run.stdout]).toEqual([0, 'Set']);
  expect(run.stderr).toContain('--permission-mode does not apply to codex');
  const threads = {};
  for (const { role: name, agentId } of (await world.cli(['task', 'show'])).result.members)
    threads[name] = (await world.cli(['managed-thread', agentId])).result;
  expect(threads).toMatchObject({
    lead: { settings: { permissionMode: 'acceptEdits' }, worktree: { branch: 'led' } },
    twin: { settings: { permissionMode: 'default' }, worktree: { branch: `hq/${threads.twin.name}` } },
    codex: { settings: { sandbox: 'read-only', developerInstructions: 'Be brief' }, worktree: { isRemoved: false } },
  });
  expect(threads.codex.settings.permissionMode).toBeUndefined();
});

test('a request that nobody claims is canceled as advised, and its parent goes on', async () => {
  const { world } = shared;
  const lead = role(world, function* ({ children: [child] }) {
    if (child) return completed(child.state);
    return waitingFor((yield call('hq_delegate', { to: 'anyone', summary: 'Open', body: '' })).requestId);
  });
  const { stderr } = await world.cli(['task', 'run', lead.summary, '--lead=codex']);
  const advised = stderr.match(/jg-agent-hq (task cancel .*)/)[1].split(' ');
  expect(await world.cli(advised)).toMatchObject({ status: 0, stdout: 'canceled' });
});

test('Ctrl-C stops the task that the run began', async () => {
  const { world } = shared;
  const lead = role(world, () => ({ kind: 'hang' }));
  const run = world.start(['task', 'run', lead.summary, '--lead=codex']);
  await world.model.waitForRequest(lead.summary);
  run.child.kill('SIGINT');
  expect(await run.finished).toMatchObject({ status: 130, stderr: 'The task was stopped.\n' });
});

test.each([
  [['task', 'run', 'Goal'], '--lead is required'],
  [['task', 'run', '--lead=codex'], 'nothing to send'],
  [['task', 'run', 'Goal', '--lead=absent'], 'no provider "absent"'],
  [['task', 'run', 'Goal', '--lead=codex', '--with=a='], 'ROLE=PROVIDER'],
  [['task', 'run', 'Goal', '--lead=codex', '--turns=1.5'], 'whole number'],
  [['task', 'run', 'Goal', '--lead=codex', '--model=helper=x'], 'names the role "helper"'],
  [['task', 'run', 'Goal', '--lead=codex', '--model=a', '--model=b'], '--model is given more than once'],
  [['task', 'run', '検'.repeat(3000), '--lead=codex'], 'the limit is 8192'],
  [['task', 'show', 'zzz'], 'No task starts with'],
  [['task', 'stop', ''], 'ID is empty'],
  [['task', 'frob'], 'no command "task frob"'],
  [['agent-bridge'], 'JG_AGENT_HQ_BRIDGE_FILE is not set'],
])('%j is refused by name', async (args, cause) => {
  const { status, stdout, error } = await shared.world.cli(args);
  expect([status, stdout, error.message]).toEqual([1, '', expect.stringContaining(cause)]);
});
