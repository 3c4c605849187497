// What Codex does by itself with its default model: subagents, questions that do not wait, code mode and hooks.
import { afterAll, beforeAll, expect, test } from 'bun:test';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { trustCodexHooks } from '../../../support/codex-hooks.ts';
import { editCodexConfig } from '../../../support/native-setup.ts';
import { DETACHED, isAlive, longCommand } from '../../../support/processes.ts';
import { createWorld, say, scripted, subagent } from '../../../support/world.ts';

let world;
beforeAll(async () => {
  world = await createWorld();
  editCodexConfig(world, /^/, 'tools.update_plan.enabled = true\n');
  await world.serve();
});
afterAll(() => world.close());

const accept = { onApproval: () => 'accept' };
const newThread = (options) => world.hq.threads.create({ provider: 'codex', ...options });
const run = (prompt, ...flags) => world.cli(['run', prompt, '--provider=codex', ...flags]);
const tool = (name, input) => ({ kind: 'tool', name, input });
const askInPassing = tool('request_user_input_async', { questions: [{ title: 'Which?', options: ['A', 'B'] }] });

async function savedItems(thread, options) {
  const items = await Array.fromAsync((await world.hq.sessions.get(thread.id)).items(options));
  return items.map(({ kind, text }) => [kind, text]);
}

test('a subagent that is still at work when the agent has answered is stopped, with its command', async () => {
  const { command, started, ended } = longCommand(world);
  const child = scripted(world, { kind: 'command', command }, say('Too late.'));
  const prompt = scripted(
    world,
    subagent(child, { name: 'slow', isBackground: true }),
    say('Bye.', { after: started }),
  );
  const thread = await newThread();
  expect(await thread.send(prompt, accept).result).toMatchObject({ status: 'completed', text: 'Bye.' });
  await ended;
  expect(await savedItems(thread)).toContainEqual(['notice', expect.stringMatching(/slow was still at work.*stopped/)]);
  expect(await thread.read()).toMatchObject({ state: 'idle', hasBackgroundWork: false });
  expect(world.model.requests.filter(({ prompt }) => prompt === child)).toHaveLength(1);
});

test("closing a thread ends a subagent's command that has detached itself, and no other thread's", async () => {
  const [own, others] = [longCommand(world, DETACHED), longCommand(world, DETACHED)];
  // In a sandbox, a detached command ends with the command that started it.
  const settings = { sandbox: 'danger-full-access' };
  const [thread, other] = await Promise.all([newThread({ settings }), newThread({ settings })]);
  await other.send(scripted(world, { kind: 'command', command: others.command }), accept).result;
  await thread.send(scripted(world, subagent(scripted(world, { kind: 'command', command: own.command }))), accept)
    .result;
  await own.started;
  await thread.close();
  await own.ended;
  expect(isAlive(await others.started)).toBe(true);
  await other.close();
});

test("a subagent with a copy of the conversation brings none of its parent's tokens or items", async () => {
  const thread = await newThread();
  await thread.send(scripted(world, say('Earlier.'))).result;
  const child = scripted(world, say('Child.'));
  const spawn = tool('spawn_agent', { task_name: 'copy', message: child, fork_turns: 'all' });
  const { usage } = await thread.send(scripted(world, spawn, tool('wait_agent', { timeout_ms: 60_000 }))).result;
  expect(usage.inputTokens).toBe(400);
  const { items } = (await world.cli(['show', thread.id, '--json'])).result;
  expect(items.find(({ kind }) => kind === 'subagent').items.map(({ text }) => text)).toEqual(['Child.']);
});

test('an interrupt ends a script of code mode, whose later commands never run', async () => {
  const { command, started, ended } = longCommand(world);
  const marker = join(world.workspaceRoot, 'after-the-interrupt');
  const escalated = (cmd) =>
    `await tools.exec_command(${JSON.stringify({ cmd, sandbox_permissions: 'require_escalated', justification: 'x' })});`;
  const code = `// @exec: {"yield_time_ms": 100}\n${escalated(command)}\n${escalated(`touch ${marker}`)}`;
  const thread = await newThread({ rules: { allow: ['command:touch *'] } });
  const turn = thread.send(scripted(world, tool('exec', { code }), { kind: 'hang' }), accept);
  await started;
  await turn.interrupt();
  await ended;
  await thread.send(scripted(world, { kind: 'command', command: 'echo next', isSandboxed: true })).result;
  expect(await Bun.file(marker).exists()).toBe(false);
});

test('a question that the model did not wait for keeps its turn open, and the answer continues that turn', async () => {
  const prompt = scripted(world, askInPassing, say('I went on.'), say('B it is.'));
  const asked = await run(prompt, '--thread=asker');
  expect([asked.status, asked.stderr]).toEqual([3, expect.stringContaining('? Which?')]);
  const thread = await world.hq.threads.get('asker');
  const [{ id, actionId, isBlocking }] = await thread.approvals();
  await world.event(
    thread.id,
    ({ type, item, items = [item] }) =>
      type && items.some((each) => each?.text === 'I went on.' && each.state !== 'streaming'),
  );

  await world.cli(['answer', id, 'b']);
  const { status, result } = await world.cli(['wait', actionId, '--json']);
  expect([isBlocking, status, result.text, result.usage.inputTokens]).toEqual([false, 0, 'B it is.', 300]);
  expect(await savedItems(thread)).toEqual([
    ['user-message', prompt],
    ['question', 'Which?\n- A\n- B'],
    ['agent-message', 'I went on.'],
    ['user-message', expect.stringMatching(/> Which\?\s+B$/)],
    ['agent-message', 'B it is.'],
  ]);
});

test('such a turn ends when the question is declined, or when it is interrupted', async () => {
  const thread = await newThread();
  const declined = thread.send(scripted(world, askInPassing, say('Went on.'), say('Went on.')), {
    onQuestion: () => 'decline',
  });
  expect(await declined.result).toMatchObject({ status: 'completed', text: 'Went on.' });

  const turn = thread.send(scripted(world, askInPassing, say('Went on.')));
  expect((await turn.result).status).toBe('needs-approval');
  await turn.interrupt();
  expect([(await turn.wait()).status, await thread.approvals()]).toEqual(['interrupted', []]);
});

test('what Codex does not save is in the conversation after a restart, in its place, in a fork and in search', async () => {
  // With a model that Codex does not know, a question is a request that waits, and each turn gets a warning.
  const thread = await newThread({ settings: { model: 'another' } });
  const questions = [{ question: 'Which colour?', options: ['Red', 'Blue'] }];
  const plan = [
    { step: 'Ask', status: 'completed' },
    { step: 'Paint', status: 'in_progress' },
  ];
  const prompt = scripted(
    world,
    { kind: 'ask', questions },
    tool('update_plan', { plan }),
    say('Half a thought', { holdUntil: new Promise(() => {}) }),
  );
  const turn = thread.send(prompt, { onQuestion: () => ({ question_1: 'Red' }) });
  const live = [];
  for await (const event of turn) {
    if (event.type === 'item-delta' && event.offset === 0) void turn.interrupt();
    if (event.item?.state === 'awaiting-flush') live.push([event.item.kind, event.item.text]);
  }
  const conversation = [
    ['user-message', prompt],
    ['notice', expect.stringContaining('`another` not found')],
    ['question', 'Which colour?\nAnswer: Red'],
    ['todo-list', '- [x] Ask\n- [ ] Paint (in progress)'],
    ['agent-message', 'Half a thought'],
  ];
  expect(live).toEqual(conversation);

  await world.cli(['stop']);
  await world.serve();
  const fork = await (await world.hq.threads.get(thread.id)).fork();
  expect(await savedItems(fork)).toEqual(conversation);
  expect(await savedItems(thread, { kinds: ['todo-list'] })).toEqual([conversation[3]]);
  const { nativeId, workspaceRoot } = await world.thread(thread.id);
  const paged = [];
  for (let cursor; cursor !== null; ) {
    const page = await world.read('items', { provider: 'codex', nativeId, workspaceRoot, limit: 1, cursor });
    paged.unshift(...page.data.map(({ kind, text }) => [kind, text]));
    expect(page.data.length).toBeLessThanOrEqual(1);
    cursor = page.nextCursor;
  }
  expect(paged).toEqual(conversation);
  const { data: hits } = await world.read('history-search', { text: 'HALF A thought' });
  expect(hits).toContainEqual(expect.objectContaining({ nativeId, kind: 'agent-message' }));
});

test.each([
  [429, { type: 'insufficient_quota', code: 'project_spend_limit_exceeded' }, 'QUOTA_EXHAUSTED', 'spending limit'],
  [400, { type: 'invalid_request_error', code: 'context_length_exceeded' }, 'CONTEXT_FULL', 'thread-compact'],
])('HTTP %d with %j is named', async (status, error, code, advice) => {
  const outcome = await run(scripted(world, { kind: 'fail', status, error }));
  expect(outcome.error).toMatchObject({ code: `JG_AGENT_HQ_${code}`, message: expect.stringContaining(advice) });
});

test("Codex's own warnings are shown", async () => {
  const { status, stderr } = await run(scripted(world), '--model=unheard-of');
  expect([status, stderr]).toEqual([0, expect.stringContaining('unheard-of')]);
});

test('a hook that stops the turn fails it with its reason, and one that runs after the answer does not', async () => {
  const stopIf = (word) => `grep -q ${word} && echo '{"continue":false,"stopReason":"budget reached"}'; true`;
  const hooks = { UserPromptSubmit: 'stop-before', PostToolUse: 'stop-during', Stop: 'stop-after' };
  for (const [event, word] of Object.entries(hooks))
    appendFileSync(
      join(world.env.CODEX_HOME, 'config.toml'),
      `[[hooks.${event}]]\nhooks = [{ type = "command", command = ${JSON.stringify(stopIf(word))} }]\n`,
    );
  await trustCodexHooks(world);
  const before = await run('stop-before');
  expect([before.status, before.error.code]).toEqual([1, 'JG_AGENT_HQ_TURN_STOPPED']);
  expect(before.error.message).toContain('budget reached');
  const during = await run(
    scripted(world, { kind: 'command', command: 'echo stop-during', isSandboxed: true }, say('Went on.')),
  );
  // Unlike Claude Code, Codex only replaces the tool's output, and goes on.
  expect(during).toMatchObject({ status: 0, stdout: 'Went on.\n', stderr: expect.stringContaining('budget reached') });
  expect(await run(scripted(world, say('stop-after')))).toMatchObject({
    status: 0,
    stdout: 'stop-after\n',
    stderr: expect.stringContaining('budget reached'),
  });
});

test("a subagent's failure stays in the conversation, and run prints each notice once", async () => {
  const child = scripted(world, { kind: 'fail', status: 400, error: { message: 'No such luck' } });
  const prompt = scripted(world, subagent(scripted(world), { name: 'lucky' }), subagent(child, { name: 'unlucky' }));
  const { stderr } = await world.cli(['run', prompt, '--provider=codex', '--thread=unlucky']);
  expect(stderr.split('lucky has ended').length).toBe(2);
  await world.cli(['thread-close', 'unlucky']);
  expect((await world.cli(['show', 'unlucky'])).stdout).toMatch(/Subagent unlucky failed: .*No such luck/);
});
