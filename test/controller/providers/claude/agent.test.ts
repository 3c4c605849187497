// What Claude Code does by itself with its default settings: background subagents, plan mode, wake-ups and hooks.
import { afterAll, beforeAll, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { SCRIPTED_USAGE } from 'jg-agent-hq/testing';
import { commit, initRepository, write } from '../../../support/git.ts';
import { mcpServerCommand } from '../../../support/native-setup.ts';
import { longCommand } from '../../../support/processes.ts';
import { createWorld, say, scripted, subagent } from '../../../support/world.ts';

let world;
beforeAll(async () => {
  world = await createWorld();
  initRepository(world.workspaceRoot);
  await world.serve();
});
afterAll(() => world.close());

const accept = { onApproval: () => 'accept' };
const newThread = (options) => world.hq.threads.create({ provider: 'claude', ...options });
const run = (prompt, ...flags) => world.cli(['run', prompt, '--provider=claude', ...flags]);
const tool = (name, input = {}) => ({ kind: 'tool', name, input });

/** A folder whose own settings are these. */
function projectWith(settings) {
  const folder = join(world.workspaceRoot, randomUUID());
  mkdirSync(join(folder, '.claude'), { recursive: true });
  write(folder, { '.claude/settings.json': JSON.stringify(settings) });
  return folder;
}

function stoppingHook(event) {
  const command = `echo '{"continue":false,"stopReason":"budget reached"}'`;
  return { hooks: { [event]: [{ hooks: [{ type: 'command', command }] }] } };
}

/** A prompt whose background subagent goes on only once the agent has answered "Waiting." */
function withLateSubagent(...steps) {
  const report = `Report ${randomUUID()}`;
  const answered = Promise.withResolvers();
  const child = scripted(world, { ...steps[0], after: answered.promise }, ...steps.slice(1), say(report));
  const prompt = scripted(world, subagent(child, { isBackground: true }), say('Waiting.'));
  world.model.on(report, [say('Last answer.')]);
  void world.model.waitForRequest(prompt, 1).then(answered.resolve);
  return { prompt, child };
}

test('run waits for a background subagent, prints the last answer, and its edit can be undone', async () => {
  const path = join(world.workspaceRoot, 'late.txt');
  const { prompt } = withLateSubagent({ kind: 'write', path, content: 'Late\n' });
  const { status, stdout } = await run(prompt, '--thread=late', '--checkpoints', '--allow=file:late.txt');
  expect([status, stdout]).toEqual([0, 'Last answer.\n']);
  expect((await world.cli(['diff', 'late', '--last'])).stdout).toContain('+Late');
  expect((await world.cli(['thread-undo', 'late'])).status).toBe(0);
  expect(existsSync(path)).toBe(false);
});

test("an interrupt after the agent's own answer ends the subagent, whose tokens stay with that turn", async () => {
  const { command, started, ended } = longCommand(world);
  const { prompt } = withLateSubagent({ kind: 'command', command });
  const thread = await newThread();
  const turn = thread.send(prompt, accept);
  await started;
  await turn.interrupt();
  expect(await turn.result).toMatchObject({ status: 'interrupted', text: null, usage: { inputTokens: 300 } });
  await ended;

  await thread.close();
  await thread.resume();
  const { usage } = await thread.send(scripted(world, subagent(scripted(world)))).result;
  expect(usage).toEqual({
    ...{ inputTokens: 300, cachedInputTokens: 60, cacheWriteInputTokens: 0 },
    ...{ outputTokens: 3 * SCRIPTED_USAGE.outputTokens, reasoningOutputTokens: 0, scope: 'turn' },
  });
});

test.each([
  ['a command', { kind: 'command', command: 'sleep 100', isBackground: true }],
  ['a wake-up', tool('ScheduleWakeup', { delaySeconds: 600, reason: 'Check', prompt: 'Later', noop: false })],
  ['a schedule', tool('CronCreate', { cron: '0 0 1 1 *', prompt: 'Later' })],
])('run does not wait for %s in the background, says so, and leaves its thread open', async (_, step) => {
  const { status, stdout, stderr } = await run(scripted(world, step, say('Started.')));
  expect([status, stdout]).toEqual([0, 'Started.\n']);
  const thread = await world.hq.threads.get(stderr.match(/background work.*thread-close (\S+)/)[1]);
  expect(await thread.read()).toMatchObject({ state: 'idle', hasBackgroundWork: true });
  await thread.close();
});

test('a plan is put to a person whatever the rules allow, and the recorded mode follows the CLI', async () => {
  const thread = await newThread({ settings: { permissionMode: 'acceptEdits' }, rules: { allow: ['tool:*'] } });
  const modeNow = async () => (await thread.read()).settings.permissionMode;
  const plan = { kind: 'plan', text: '# Plan\n\n1. Add the file.' };
  const edit = { kind: 'write', path: join(world.workspaceRoot, 'planned.txt'), content: 'Planned\n' };

  const declined = await run(scripted(world, plan), `--thread=${thread.id}`);
  expect([declined.status, declined.stderr]).toEqual([3, expect.stringContaining('1. Add the file.')]);
  const [approval] = await thread.approvals();
  expect(approval).toMatchObject({ kind: 'plan', presentation: { detail: plan.text, needsPerson: true } });
  expect(approval.presentation.alwaysRules).toBeUndefined();
  await world.cli(['deny', approval.id]);
  await world.cli(['wait', approval.actionId]);
  expect(await modeNow()).toBe('plan');

  const asked = [];
  const onApproval = ({ kind }) => asked.push(kind) && 'accept';
  expect((await thread.send(scripted(world, plan, edit), { onApproval }).result).status).toBe('completed');
  expect([asked, existsSync(edit.path), await modeNow()]).toEqual([['plan'], true, 'acceptEdits']);
});

test('an MCP tool that wants a person is put to one, and no rule allows it', async () => {
  const workspaceRoot = projectWith({});
  const demo = mcpServerCommand('--confirm');
  write(workspaceRoot, { '.mcp.json': JSON.stringify({ mcpServers: { demo } }) });
  const thread = await newThread({ workspaceRoot, rules: { allow: ['tool:*'] } });
  const prompt = scripted(world, { kind: 'tool', server: 'demo', name: 'confirm' });
  const asked = [];
  await thread.send(prompt, { onApproval: ({ presentation }) => asked.push(presentation) && 'accept' }).result;
  expect(asked).toMatchObject([{ tool: 'mcp__demo__confirm', needsPerson: true }]);
  expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain('confirmed');
});

test("neither the agent nor a subagent leaves a thread's worktree for one of the CLI's", async () => {
  const thread = await newThread({ worktree: true });
  const touch = (name) => ({ kind: 'command', command: `touch ${name}` });
  const isolated = { description: 'x', prompt: scripted(world, touch('c.txt')), isolation: 'worktree' };
  const prompt = scripted(world, tool('EnterWorktree'), tool('Agent', isolated), touch('b.txt'));
  await thread.send(prompt, accept).result;
  expect((await thread.diff()).files.map(({ path }) => path)).toEqual(['b.txt']);
  expect(existsSync(join(world.workspaceRoot, '.claude/worktrees'))).toBe(false);
});

test('a hook that stops the turn fails it with its reason, and one that runs after the answer does not', async () => {
  const script = () => scripted(world, { kind: 'command', command: 'echo hi' }, say('Whole.'));
  const inProject = (event) => run(script(), `--workspace-root=${projectWith(stoppingHook(event))}`);
  const [during, before, after] = await Promise.all(['PostToolUse', 'UserPromptSubmit', 'Stop'].map(inProject));
  for (const { status, stdout, error } of [during, before]) {
    expect([status, stdout, error.code]).toEqual([1, '', 'JG_AGENT_HQ_TURN_STOPPED']);
    expect(error.message).toContain('budget reached');
  }
  expect(after).toMatchObject({ status: 0, stdout: 'Whole.\n', stderr: expect.stringContaining('budget reached') });
});

test.each(['max_tokens', 'model_context_window_exceeded'])(
  'an answer that is continued after %s is whole, and printed once',
  async (stopReason) => {
    const prompt = scripted(world, say('First half, ', { stopReason }), say('second half.'));
    expect((await run(prompt)).stdout).toBe('First half, second half.\n');
    expect((await run(prompt, '--stream')).stdout.replaceAll('\n', '')).toBe('First half, second half.');
  },
);

test.each([
  [403, { type: 'permission_error', message: 'OAuth token has been revoked' }, 'PROVIDER_SIGNED_OUT', 'Sign in'],
  [400, { message: 'Your credit balance is too low to access the API.' }, 'QUOTA_EXHAUSTED', 'credit'],
  [400, { message: 'prompt is too long: 300000 tokens > 200000 maximum' }, 'CONTEXT_FULL', 'thread-compact'],
])('HTTP %d with %j is named', async (status, error, code, advice) => {
  const outcome = await run(scripted(world, { kind: 'fail', status, error }));
  expect(outcome.error).toMatchObject({ code: `JG_AGENT_HQ_${code}`, message: expect.stringContaining(advice) });
});

test("the CLI's own remarks are shown, and questions and to-do lists read as such", async () => {
  const workspaceRoot = projectWith({ env: { CLAUDE_CODE_ENABLE_TODO_TOOLS: '1' } });
  const thread = await newThread({ workspaceRoot });
  const prompt = scripted(
    world,
    { kind: 'ask', questions: [{ question: 'Which?', options: ['Red', 'Blue'] }] },
    tool('TaskCreate', { subject: 'Paint it', description: 'All of it' }),
    say('No.', { stopReason: 'refusal' }),
  );
  const turn = thread.send(prompt, { onQuestion: () => ({ 'Which?': 'Blue' }) });
  const live = (await Array.fromAsync(turn)).flatMap(({ item }) => item ?? []);
  await thread.close();
  for (const items of [live, await Array.fromAsync((await world.hq.sessions.get(thread.id)).items())])
    expect(items.map(({ kind, text }) => [kind, text])).toEqual(
      expect.arrayContaining([
        ['question', 'Which?\n- Red\n- Blue'],
        ['tool', 'Which?\nAnswer: Blue'],
        ['todo-list', '- [ ] Paint it'],
        ['notice', expect.stringContaining('safeguards')],
      ]),
    );
});

/** A background subagent that reports while its background command runs. `woken` are its steps once that has ended. */
function withSleepingSubagent(command, ...woken) {
  const [early, late] = [randomUUID(), randomUUID()];
  const child = scripted(world, { kind: 'command', command, isBackground: true }, say(early));
  world.model.on(/Background command/, [...woken, say(late)]);
  world.model.on(early, [say('Tests are running.')]);
  world.model.on(late, [say('Fixed.')]);
  return { prompt: scripted(world, subagent(child, { isBackground: true }), say('Waiting.')), early };
}

test('a subagent that its own command wakes is still part of the turn, under its rules and in its diff', async () => {
  const { command, started } = longCommand(world);
  const { prompt, early } = withSleepingSubagent(command, { kind: 'command', command: 'touch woken' });
  const thread = await newThread({ checkpoints: true });
  const turn = thread.send(prompt, accept);
  const [pid] = await Promise.all([started, world.model.waitForRequest(early)]);
  for await (const { item } of turn) if (item?.text === 'Tests are running.') break;
  process.kill(pid);
  expect(await turn.result).toMatchObject({ status: 'completed', text: 'Fixed.' });
  expect((await thread.diff({ actionId: turn.id })).files.map(({ path }) => path)).toEqual(['woken']);
});

test.each(['an interrupt', 'ten seconds'])(
  'such a subagent and its command end after %s, and stay ended',
  async (end) => {
    const { command, started, ended } = longCommand(world);
    const { prompt } = withSleepingSubagent(command, { kind: 'command', command: 'touch too-late' });
    const thread = await newThread({ rules: { allow: ['command:touch *'] } });
    const turn = thread.send(prompt, accept);
    await started;
    for await (const { item } of turn) if (item?.text === 'Tests are running.') break;
    if (end === 'an interrupt') await turn.interrupt();
    expect((await turn.result).status).toBe(end === 'an interrupt' ? 'interrupted' : 'completed');
    await ended;
    const next = thread.send(scripted(world, say('Next.')));
    expect((await next.result).text).toBe('Next.');
    const { data: events } = await world.read('events', { threadId: thread.id, limit: 128 });
    const begun = events.filter(({ type }) => type === 'turn-started').map(({ actionId }) => actionId);
    expect([begun, existsSync(join(world.workspaceRoot, 'too-late'))]).toEqual([[turn.id, next.id], false]);
  },
);

test('structured output outlasts a later answer to a subagent, and a nested report has no wrapper', async () => {
  const report = randomUUID();
  const answered = Promise.withResolvers();
  const inner = scripted(world, { kind: 'command', command: 'echo x' }, say('Inner\n\nreport.'));
  const child = scripted(world, subagent(inner, { after: answered.promise }), say(report));
  const prompt = scripted(world, subagent(child, { isBackground: true }), { kind: 'json', value: { a: 1 } });
  world.model.on(report, [say('Noted.'), say('Noted.')]);
  void world.model.waitForRequest(prompt, 1).then(answered.resolve);
  const thread = await newThread();
  const outputSchema = { type: 'object', properties: { a: { type: 'number' } }, required: ['a'] };
  expect(await thread.send(prompt, { outputSchema }).result).toMatchObject({ structuredOutput: { a: 1 } });
  const { stdout } = await world.cli(['export', thread.id, '--format=json']);
  expect([stdout.includes('hand-back'), stdout.split(JSON.stringify('Inner\n\nreport.')).length > 2]).toEqual([
    false,
    true,
  ]);
});

test("a custom agent that asks for a worktree of the CLI's is refused one", async () => {
  commit(world.workspaceRoot, {
    '.claude/agents/apart.md': '---\nname: apart\ndescription: x\nisolation: worktree\n---\nWork.\n',
  });
  const child = scripted(world, { kind: 'command', command: 'touch apart' });
  const prompt = scripted(
    world,
    tool('Agent', { description: 'x', subagent_type: 'apart', run_in_background: false, prompt: child }),
  );
  const thread = await newThread({ worktree: true });
  await thread.send(prompt, accept).result;
  expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain('WorktreeCreate');
  expect([world.model.timesPrompted(child), existsSync(join(world.workspaceRoot, '.claude/worktrees'))]).toEqual([
    0,
    false,
  ]);
});

test('diff --last is of the latest input, after a turn that the agent began by itself', async () => {
  const { command, started } = longCommand(world);
  world.model.on(/Background command/, [say('It has finished.')]);
  const steps = [
    { kind: 'command', command: 'touch own' },
    { kind: 'command', command, isBackground: true },
  ];
  const thread = await newThread({ checkpoints: true });
  await thread.send(scripted(world, ...steps), accept).result;
  process.kill(await started);
  await world.event(thread.id, ({ type, actionId }) => type === 'turn-completed' && actionId === null);
  expect((await world.cli(['diff', thread.id, '--last'])).stdout).toContain('b/own');
});
