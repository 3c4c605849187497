import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { quote } from 'shell-quote';
import { acpEditor, choose, text } from '../../support/acp-editor.ts';
import { write } from '../../support/git.ts';
import { IS_THOROUGH, rows } from '../../support/matrix.ts';
import { mcpServerCommand } from '../../support/native-setup.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { FORMS, launch, NODE, REPOSITORY, rejection, requestText, say, scripted } from '../../support/world.ts';

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const QUESTION = { kind: 'ask', questions: [{ question: 'Which colour?', options: ['Red', 'Blue'] }] };
const END_TURN = { stopReason: 'end_turn' };

const shared = sharedWorld('executable');
/** Claude Code's editor has forms and notices, and Codex's has neither. */
const editors = {};
let world;

beforeAll(async () => {
  world = shared.world;
  const capabilities = { elicitation: { form: {} }, session: { notices: {} } };
  [editors.claude, editors.codex] = await Promise.all([
    acpEditor(world, ['--provider', 'claude'], { capabilities }),
    acpEditor(world, ['--provider', 'codex', '--deny', 'command:shred'], { form: 'Node' }),
  ]);
});
afterAll(async () => expect(await Promise.all(Object.values(editors).map((each) => each.leave()))).toEqual([0, 0]));

const newFile = () => join(world.workspaceRoot, randomUUID());
const touch = (path) => ({ kind: 'command', command: `touch ${path}` });
const pendingIn = async ({ sessionId }) => (await world.hq.threads.get(sessionId)).approvals();

describe.each(['claude', 'codex'])('on %s', (provider) => {
  test('a turn streams, asks before a command and an edit, and is replayed to another editor', async () => {
    const editor = editors[provider];
    const session = await editor.open();
    const [made, written] = [newFile(), newFile()];
    const prompt = scripted(world, touch(made), { kind: 'write', path: written, content: 'One\n' }, say(['Do', 'ne.']));
    const ending = session.prompt(prompt);
    const command = await editor.asked();
    expect(command.toolCall).toMatchObject({ kind: 'execute', status: 'pending', title: `Run touch ${made}` });
    expect(existsSync(made)).toBe(false);
    command.answer(choose(command, 'allow_once'));
    const edit = await editor.asked();
    const diff = { type: 'diff', path: written, oldText: null, newText: 'One\n' };
    expect(edit.toolCall.content).toEqual([diff]);
    edit.answer(choose(edit, 'allow_once'));
    expect(await ending).toEqual(END_TURN);
    expect([existsSync(made), readFileSync(written, 'utf8')]).toEqual([true, 'One\n']);
    expect(session.seen('agent_message_chunk').map(({ content }) => content.text)).toEqual(['Do', 'ne.']);
    const calls = [
      { toolCallId: command.toolCall.toolCallId, kind: 'execute', status: 'completed', title: `touch ${made}` },
      { toolCallId: edit.toolCall.toolCallId, kind: 'edit', status: 'completed', content: [diff] },
    ];
    expect(session.calls()).toMatchObject(calls);

    await using other = await acpEditor(world);
    const loaded = await other.load(session.sessionId);
    expect([loaded.said('user_message_chunk'), loaded.said()]).toEqual([prompt, 'Done.']);
    expect(loaded.calls()).toMatchObject(calls);
    const [listed] = (await other.agent.request('session/list', { cwd: world.workspaceRoot })).sessions;
    expect(listed).toMatchObject({
      sessionId: session.sessionId,
      title: prompt.toLowerCase().replace(' ', '-').slice(0, 32),
    });
  });

  test.if(IS_THOROUGH || provider === 'codex')(
    'links, embedded text and images reach the model, and a model and a mode can be chosen',
    async () => {
      const editor = editors[provider];
      const session = await editor.open();
      const optionOf = ({ configOptions }, id) => configOptions.find((each) => each.id === id);
      const { currentValue: usual, options } = optionOf(session, 'model');
      const value = options.find((each) => /haiku|sol/.test(each.value)).value;
      expect(
        optionOf(await session.request('set_config_option', { configId: 'model', value }), 'model').currentValue,
      ).toBe(value);
      const modeId = { claude: 'acceptEdits', codex: 'never' }[provider];
      await session.request('set_mode', { modeId });
      expect((await world.thread(session.sessionId)).settings.permissionMode).toBe(modeId);
      expect(session.seen('current_mode_update')).toMatchObject([{}, { currentModeId: modeId }]);
      expect((await rejection(session.request('set_mode', { modeId: 'wild' }))).code).toBe(-32602);

      const prompt = scripted(world, say('Seen.'));
      const uri = pathToFileURL(join(world.workspaceRoot, 'a b.ts')).href;
      await session.prompt(
        prompt,
        { type: 'resource_link', name: 'a b.ts', uri },
        { type: 'resource', resource: { uri: 'untitled:1', text: 'Unsaved words' } },
        { type: 'image', mimeType: 'image/png', data: PNG },
      );
      const sent = await requestText(world, prompt);
      for (const part of [`(${world.workspaceRoot}/a b.ts)`, 'Unsaved words', 'image/png'])
        expect(sent).toContain(part);
      expect((await world.model.waitForRequest(prompt)).model).not.toBe(usual);
      expect(optionOf(session.seen('config_option_update').at(-1), 'model').currentValue).not.toBe(usual);
      const loaded = await editor.load(session.sessionId);
      expect(loaded.seen('user_message_chunk').map(({ content }) => content.type)).toEqual(['text', 'image']);
    },
  );

  test.skipIf(!IS_THOROUGH)('acpx runs a turn with an approval', async () => {
    const made = newFile();
    const acpx = join(REPOSITORY, 'test/bench/rivals/node_modules/.bin/acpx');
    const agent = quote([...FORMS.executable, 'acp', 'serve', '--provider', provider]);
    const prompt = scripted(world, touch(made), say('Made it.'));
    const args = ['--agent', agent, '--approve-all', '--format', 'json', 'exec', prompt];
    const { status, stdout } = await launch([NODE, acpx, ...args], { cwd: world.workspaceRoot, env: world.env })
      .finished;
    expect([status, existsSync(made)]).toEqual([0, true]);
    for (const part of ['session/request_permission', 'Made it.', 'end_turn']) expect(stdout).toContain(part);
  });
});

test("Claude Code's numbered tasks add up to one plan", async () => {
  const cwd = shared.folder();
  write(cwd, { '.claude/settings.json': '{"env": {"CLAUDE_CODE_ENABLE_TODO_TOOLS": "1"}}' });
  const session = await editors.claude.open({ cwd });
  const create = (subject) => ({ kind: 'tool', name: 'TaskCreate', input: { subject, description: subject } });
  const finish = { kind: 'tool', name: 'TaskUpdate', input: { taskId: '1', status: 'completed' } };
  await session.prompt(scripted(world, create('Sand'), create('Paint'), finish));
  expect(session.seen('plan').at(-1).entries).toMatchObject([
    { content: 'Sand', status: 'completed' },
    { content: 'Paint', status: 'pending' },
  ]);
  expect(session.calls()).toEqual([]);
});

test("the editor's MCP servers reach the thread, with their forms and links, and a load replaces only those", async () => {
  const editor = editors.claude;
  const server = { ...mcpServerCommand(), env: [] };
  const session = await editor.open({ mcpServers: [{ ...server, name: 'My demo!' }] });
  const call = (name) => ({ kind: 'tool', server: 'My-demo', name });
  const ending = session.prompt(scripted(world, call('form'), call('link')));
  const tool = await editor.asked();
  tool.answer(choose(tool, 'allow_always'));
  const form = await editor.asked();
  expect(form).toMatchObject({ mode: 'form', message: 'My-demo: Who are you?' });
  form.answer({ action: 'accept', content: { name: 'Ada' } });
  const secondTool = await editor.asked();
  secondTool.answer(choose(secondTool, 'allow_once'));
  const link = await editor.asked();
  expect(JSON.stringify(link.toolCall.content)).toContain('https://example.com/go');
  link.answer(choose(link, 'allow_once'));
  expect(await ending).toEqual(END_TURN);
  expect(JSON.stringify(session.calls())).toContain('Ada');

  const thread = await world.hq.threads.get(session.sessionId);
  await thread.update({ mcpServers: { own: mcpServerCommand() } });
  await editor.load(thread.id, 'resume', { mcpServers: ['own', 'next'].map((name) => ({ ...server, name })) });
  expect(await thread.read()).toMatchObject({
    mcpServerNames: ['own', 'next'],
    rules: { allow: ['tool:mcp__My-demo__form'] },
  });
  await editor.load(thread.id, 'resume', { mcpServers: [] });
  expect((await thread.read()).mcpServerNames).toEqual(['own']);
});

describe('approvals', () => {
  test('one that is answered elsewhere is withdrawn, a declined one fails, and a denial asks nobody', async () => {
    const editor = editors.codex;
    const session = await editor.open();
    const [allowed, declined] = [newFile(), newFile()];
    const ending = session.prompt(
      scripted(world, touch(allowed), touch(declined), { kind: 'command', command: 'shred x' }),
    );
    const { withdrawn } = await editor.asked();
    await world.hq.approvals.reply((await pendingIn(session))[0].id, 'accept');
    await withdrawn;
    const second = await editor.asked();
    second.answer(choose(second, 'reject_once'));
    expect(await ending).toEqual(END_TURN);
    expect([existsSync(allowed), existsSync(declined)]).toEqual([true, false]);
    expect(
      session
        .calls()
        .slice(0, 2)
        .map(({ status }) => status),
    ).toEqual(['completed', 'failed']);
  });

  test('an edit is asked again if its file changes, and stays pending if the editor fails', async () => {
    const editor = editors.codex;
    const session = await editor.open();
    const path = newFile();
    const ending = session.prompt(scripted(world, { kind: 'write', path, content: 'Theirs\n' }));
    const stale = await editor.asked();
    writeFileSync(path, 'Mine\u200b\n');
    stale.answer(choose(stale, 'allow_once'));
    const fresh = await editor.asked();
    expect(fresh.toolCall.content).toContainEqual({
      type: 'diff',
      path,
      oldText: 'Mine\\u200b\n',
      newText: 'Theirs\n',
    });
    fresh.answer({ outcome: { outcome: 'selected', optionId: 'unheard-of' } });
    await session.hears(`jg-agent-hq wait ${session.sessionId}`);
    await world.hq.approvals.reply((await pendingIn(session))[0].id, 'decline');
    expect(await ending).toEqual(END_TURN);
    expect(readFileSync(path, 'utf8')).toBe('Mine\u200b\n');
  });

  test('a question is a form, which is shown again if it is left empty', async () => {
    const editor = editors.claude;
    const session = await editor.open();
    const ending = session.prompt(scripted(world, QUESTION));
    const empty = await editor.asked();
    expect(empty.requestedSchema.properties.choice_1.oneOf).toMatchObject([{ const: 'Red' }, { const: 'Blue' }]);
    empty.answer({ action: 'accept', content: {} });
    (await editor.asked()).answer({ action: 'accept', content: { choice_1: 'Red', text_1: 'Teal' } });
    expect(await ending).toEqual(END_TURN);
    expect(session.seen('notice')[0].title).toContain('has no answer');
    expect(JSON.stringify(session.calls())).toContain('Answer: Teal');
  });

  test('a question is a choice of buttons where there are no forms', async () => {
    const editor = editors.codex;
    const session = await editor.open();
    const ending = session.prompt(scripted(world, QUESTION));
    const { options, answer } = await editor.asked();
    expect(options.map(({ name }) => name)).toEqual(['Red', 'Blue', 'Decline']);
    answer({ outcome: { outcome: 'selected', optionId: options[1].optionId } });
    expect(await ending).toEqual(END_TURN);
    expect((await editor.load(session.sessionId)).said('user_message_chunk')).toEndWith('Which colour?\n\nBlue');
  });

  test("an approved plan changes the editor's mode", async () => {
    const editor = editors.claude;
    const session = await editor.open();
    await session.request('set_mode', { modeId: 'plan' });
    const ending = session.prompt(scripted(world, { kind: 'tool', name: 'ExitPlanMode' }));
    const plan = await editor.asked();
    expect((await rejection(session.request('set_mode', { modeId: 'acceptEdits' }))).message).toContain(
      'still at work',
    );
    plan.answer(choose(plan, 'allow_once'));
    await ending;
    expect(session.seen('current_mode_update').map(({ currentModeId }) => currentModeId)).toEqual(['plan', 'default']);
  });
});

describe('endings', () => {
  test('a cancellation stops the turn, a failure is an error, and the session goes on', async () => {
    const editor = editors.claude;
    const session = await editor.open();
    const path = newFile();
    const ending = session.prompt(scripted(world, touch(path)));
    const { answer } = await editor.asked();
    await session.cancel();
    answer({ outcome: { outcome: 'cancelled' } });
    expect(await ending).toEqual({ stopReason: 'cancelled' });
    expect([existsSync(path), session.calls()[0].status]).toEqual([false, 'failed']);

    const failure = await rejection(session.prompt(scripted(world, { kind: 'fail', status: 400 })));
    expect(failure).toMatchObject({ code: -32603, data: { code: 'JG_AGENT_HQ_MODEL_FAILED' } });
    await session.request('close');
    expect((await world.thread(session.sessionId)).state).toBe('closed');
    expect((await rejection(session.prompt('Hi'))).message).toContain('is not open');
    const resumed = await editor.load(session.sessionId, 'resume');
    expect(resumed.seen('notice').at(-1)).toMatchObject({ severity: 'error' });
    expect(resumed.seen('user_message_chunk')).toEqual([]);
    expect(await resumed.prompt(scripted(world, say('Back.')))).toEqual(END_TURN);
  });

  test.each(rows(['codex'], ['claude']))(
    'a turn on %s outlives its editor, and the next editor is asked what it waits for',
    async (provider) => {
      const first = await acpEditor(world, ['--provider', provider]);
      const { sessionId, prompt } = await first.open();
      const path = newFile();
      prompt(scripted(world, touch(path), say('Finished.'))).catch(() => {});
      await first.asked();
      expect(await first.leave()).toBe(0);

      const session = await editors.claude.load(sessionId);
      const asked = await editors.claude.asked();
      expect(session.calls()).toMatchObject([{ toolCallId: asked.toolCall.toolCallId, status: 'in_progress' }]);
      asked.answer(choose(asked, 'allow_once'));
      await session.hears('Finished.');
      expect(await session.prompt(scripted(world, say('Next.')))).toEqual(END_TURN);
      expect([session.said(), existsSync(path)]).toEqual(['Finished.Next.', true]);
      expect(session.calls()).toMatchObject([{ status: 'completed' }]);
    },
  );

  test('bad input gets a clear error', async () => {
    const editor = editors.codex;
    const refused = async (pending) => (await rejection(pending)).message;
    expect(await refused(editor.open({ cwd: 'relative' }))).toContain('absolute path of a folder');
    expect(await refused(editor.open({ cwd: world.env.HOME }))).toContain('too wide');
    expect(await refused(editor.open({ additionalDirectories: [world.root] }))).toContain('additionalDirectories');
    expect((await rejection(editor.load(randomUUID()))).code).toBe(-32002);
    const session = await editor.open();
    expect(await refused(editor.load(session.sessionId, 'load', { cwd: shared.folder() }))).toContain('has no session');
    expect(await refused(session.prompt(' '))).toContain('Text is empty');
    expect(await refused(session.prompt('Hi', { type: 'audio', mimeType: 'audio/wav', data: '' }))).toContain('audio');
    const notAnImage = { type: 'image', mimeType: 'image/png', data: 'AAAA' };
    expect(await refused(session.request('prompt', { prompt: [notAnImage, text('Hi')] }))).toContain(
      'nothing was sent',
    );
  });

  test('a turn whose controller is killed is uncertain, and its thread goes on under a new one', async () => {
    const editor = editors.codex;
    const session = await editor.open();
    const ending = session.prompt(scripted(world, touch(newFile())));
    const { withdrawn } = await editor.asked();
    await world.killController();
    expect(await rejection(ending)).toMatchObject({
      message: expect.stringContaining('uncertain'),
      data: { reason: 'in-doubt' },
    });
    await withdrawn;
    expect(session.calls()).toMatchObject([{ status: 'failed' }]);
    await using next = await acpEditor(world);
    const loaded = await next.load(session.sessionId);
    expect(loaded.said()).toContain('It is uncertain how the turn ended');
    expect(loaded.calls().filter(({ status }) => status !== 'failed')).toEqual([]);
    expect(await session.prompt(scripted(world, say('Still here.')))).toEqual(END_TURN);
  });
});
