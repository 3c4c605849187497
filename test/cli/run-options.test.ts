import { Database } from 'bun:sqlite';
import { afterAll, beforeAll, expect, test } from 'bun:test';
import { existsSync, mkdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { addMcpServer, editCodexConfig, PNG, writeSkill } from '../support/native-setup.ts';
import { openTerminal } from '../support/terminal.ts';
import { createWorld, requestText, say, scripted } from '../support/world.ts';

let world;
const put = (name, content) => writeFileSync(join(world.workspaceRoot, name), content);
const run = (provider, args, options) => world.cli(['run', '--provider', provider, ...args], options);

beforeAll(async () => {
  world = await createWorld();
  editCodexConfig(world, '[features]', '[features]\nrequest_permissions_tool = true');
  await world.serve();
  put('empty.txt', '');
  put('long.txt', 'x'.repeat(256 * 1024 + 1));
  put('full.txt', 'x'.repeat(256 * 1024));
  put('wide.txt', Buffer.from('\ufeffHello', 'utf16le'));
  put('paper.pdf', '%PDF-1.4\n');
  put('huge.png', PNG);
  truncateSync(join(world.workspaceRoot, 'huge.png'), 2 ** 32);
  writeFileSync(join(world.root, 'private.txt'), 'Private');
  symlinkSync(join(world.root, 'private.txt'), join(world.workspaceRoot, 'escape.txt'));
  await Bun.$`mkfifo ${join(world.workspaceRoot, 'pipe')}`;
});
afterAll(() => world.close());

test.each([
  [['absent.txt'], 'absent.txt does not exist'],
  [['empty.txt'], 'empty.txt is empty'],
  [['long.txt'], 'long.txt has 262145 bytes'],
  [['wide.txt'], 'wide.txt is not UTF-8'],
  [['huge.png'], 'huge.png takes this input'],
  [['paper.pdf'], 'paper.pdf is application/pdf, which codex does not take'],
  [['pipe'], 'pipe is not a regular file'],
  [['escape.txt'], 'escape.txt resolves outside'],
  [['../private.txt'], 'private.txt resolves outside'],
  [Array(4).fill('full.txt'), 'full.txt takes this input past the 1012000 characters'],
  [Array(9).fill('full.txt'), 'at most 8 files'],
])('--file %j is refused by name, and nothing is sent or left open', async (files, message) => {
  const prompt = scripted(world);
  const { status, error } = await run('codex', [prompt, ...files.map((file) => `--file=${file}`)]);
  expect([status, error.message, world.model.timesPrompted(prompt)]).toEqual([1, expect.stringContaining(message), 0]);
  expect((await world.hq.threads.list()).filter(({ state }) => state !== 'closed')).toEqual([]);
});

test('Claude Code gets a PDF as a document', async () => {
  const prompt = scripted(world);
  await run('claude', [prompt, '--file=paper.pdf']);
  expect(await requestText(world, prompt)).toContain('"media_type":"application/pdf"');
});

test.each(['claude', 'codex'])(
  '%s: --output-schema takes a file with a BOM and CRLF, and prints the checked value',
  async (provider) => {
    put('schema.json', '\ufeff{\r\n "type": "object",\r\n "properties": {"ok": {"type": "boolean"}}\r\n}\r\n');
    const prompt = scripted(world, { kind: 'json', value: { ok: true } });
    expect(
      await run(provider, [prompt, '--output-schema=schema.json', '--model=chosen', '--effort=High']),
    ).toMatchObject({ status: 0, stdout: '{"ok":true}\n' });
    expect(await requestText(world, prompt)).toContain('"model":"chosen"');
  },
);

test.each(
  [
    ['absent.json', 'absent.json does not exist'],
    ['{"type":', 'not valid JSON'],
    ['{"type":"thing"}', 'not a valid JSON Schema'],
    ['{"$ref":"https://example.com/schema"}', 'another document'],
    [`{"description":"${'x'.repeat(9000)}"}`, '8192 bytes'],
    [`${'{"not":'.repeat(20)}{}${'}'.repeat(20)}`, '16 levels'],
    ['{"type":"array"}', 'type is "object"'],
    ['{"type":"object","x-note":1}', 'x-note'],
  ].map(([schema, message]) => [message, schema]),
)('--output-schema is refused with "%s"', async (message, schema) => {
  expect((await run('claude', ['Hello', '--output-schema', schema])).error.message).toContain(message);
});

test("--allow 'command:git status*' still asks about a chain or a substitution", async () => {
  for (const provider of ['claude', 'codex']) {
    for (const command of ['git status && touch x', 'git status $(touch x)']) {
      const { status, result } = await run(provider, [
        scripted(world, { kind: 'command', command }),
        '--allow',
        'command:git status*',
        '--json',
      ]);
      expect(status).toBe(3);
      await world.cli(['interrupt', result.threadId]);
    }
  }
  expect(
    (
      await run('codex', [
        scripted(world, { kind: 'command', command: 'git status -s' }),
        '--allow',
        'command:git status*',
      ])
    ).status,
  ).toBe(0);
  expect(existsSync(join(world.workspaceRoot, 'x'))).toBe(false);
});

test('only --skill runs a command, and never one that would leave the session or read a file unchecked', async () => {
  writeSkill(join(world.workspaceRoot, '.claude/skills'), 'tidy');
  const thread = '--thread=skilled';
  await run('claude', [thread], { input: '/tidy @full.txt' });
  expect(world.model.requests.at(-1).prompt).toBe('/tidy @full.txt');
  await run('claude', [thread, '--skill=/Tidy', 'for', 'me@example.com']);
  expect(JSON.stringify(world.model.requests.at(-1).body)).toContain('Body of tidy');
  expect((await run('claude', [thread, '--skill=tidy', '@../private.txt'])).error.message).toContain('Attach the file');
  expect((await run('claude', [thread, '--skill=clear'])).error.message).toContain('disabled');
});

test('a start-up setting that an open thread lacks is refused, until the thread is resumed with it', async () => {
  await world.cli(['thread-create', 'codex', 'boxed', '--sandbox=read-only']);
  const args = ['Hello', '--thread=boxed', '--sandbox=Workspace-Write'];
  expect((await run('codex', args)).error.message).toContain('thread-resume boxed');
  await world.cli(['thread-close', 'boxed']);
  await world.cli(['thread-resume', 'boxed', '--sandbox=workspace-write']);
  expect((await run('codex', args)).status).toBe(0);
  expect((await world.cli(['configuration', '--thread-id=boxed'])).result.settings.sandbox).toBe('workspace-write');
});

test('steer, fork, revert, compact and archive are commands', async () => {
  const gate = Promise.withResolvers();
  const prompt = scripted(world, say('Straight on.', { after: gate.promise }));
  const first = world.start(['run', prompt, '--provider=codex', '--thread=long', '--json']);
  await world.model.waitForRequest(prompt);
  expect((await world.cli(['steer', 'long'], { input: scripted(world, say('Turned.')) })).status).toBe(0);
  gate.resolve();
  const { result } = await first.finished;
  expect(result.text).toBe('Turned.');
  for (const args of [
    ['thread-fork', 'long', 'copy'],
    ['thread-revert', 'copy', result.turnId],
    ['thread-compact', 'long'],
    ['thread-archive', 'long'],
    ['thread-unarchive', 'long'],
  ]) {
    const { status, stderr } = await world.cli(args);
    expect([args, status, stderr]).toEqual([args, 0, '']);
  }
});

test.each([
  [{ kind: 'permission', decision: 'accept', scope: 'turn' }, true],
  [{ kind: 'decision', decision: 'decline' }, false],
])("Codex's request for additional permissions takes %j", async (response, isGranted) => {
  const prompt = scripted(world, {
    kind: 'tool',
    name: 'request_permissions',
    input: { permissions: { network: { enabled: true } } },
  });
  // Of Codex's models, only this one has the tool.
  const { threadId, approvalId } = (await run('codex', [prompt, '--model=gpt-5.5', '--json', '--allow=tool:*'])).result;
  expect(await world.read('approval', { approvalId })).toMatchObject({
    kind: 'permission',
    presentation: { title: expect.stringContaining('network') },
  });
  expect((await world.perform({ kind: 'reply', threadId, approvalId, response })).delivery).toBe('acknowledged');
  expect((await world.model.waitForRequest(prompt, 1)).toolOutput.includes('"enabled":true')).toBe(isGranted);
});

test('input is refused when the workspace of its open thread has been swapped for a link, or deleted', async () => {
  const folder = join(world.workspaceRoot, 'moved');
  mkdirSync(folder);
  await run('codex', ['Hello', '--thread=moved', '--workspace-root=moved']);
  rmSync(folder, { recursive: true });
  expect((await run('codex', ['Hello', '--thread=moved'])).error.message).toContain('does not exist');
  symlinkSync(world.root, folder);
  expect((await run('codex', ['Hello', '--thread=moved'])).error.kind).toBe('access-denied');
});

test('on a terminal, "always" spares the next question, and a form is filled in field by field', async () => {
  addMcpServer(world);
  const command = { kind: 'command', command: 'touch twice' };
  const prompt = scripted(world, command, command, { kind: 'tool', server: 'demo', name: 'form' });
  const terminal = openTerminal(world, ['run', prompt, '--provider=codex']);
  const replies = [
    ['[a]lways allow in this thread', 'a'],
    ['Answered by the rule command:touch twice'],
    ['[d]etails: ', 'y'],
    ['age: ', 'old'],
    ['name: ', 'Ada'],
    ['must be integer'],
    ['age: ', '36'],
    ['name: ', 'Ada'],
  ];
  for (const [text, typed] of replies) {
    await terminal.shows(text);
    if (typed) terminal.type(`${typed}\r`);
  }
  expect(await terminal.exited).toBe(0);
  expect((await world.model.waitForRequest(prompt, 3)).toolOutput.replaceAll('\\', '')).toContain('"age":36');
});

test('a change of model never leaves a thread with an effort that keeps it from opening', async () => {
  const claude = await world.hq.threads.create({ provider: 'claude', settings: { effort: 'high' } });
  await claude.send('Hello', { model: 'claude-haiku-4-5' }).result;
  await claude.close();
  expect((await claude.send('Again').result).status).toBe('completed');
  expect((await claude.read()).settings).toEqual({ model: 'claude-haiku-4-5' });

  const codex = await world.hq.threads.create({ provider: 'codex', settings: { model: 'gpt-6-sol', effort: 'max' } });
  expect((await codex.send('Hello', { model: 'gpt-5.5' }).result).failure.code).toBe('JG_AGENT_HQ_SETTING_REJECTED');
  expect((await codex.read()).settings).toEqual({ model: 'gpt-6-sol', effort: 'max' });
});

test('a Codex thread that was archived behind our back says so, and can be brought back', async () => {
  const thread = await world.hq.threads.create({ provider: 'codex' });
  await thread.send('Hello').result;
  await thread.archive();
  await world.cli(['stop']);
  // As after a crash between the provider's answer and our commit.
  using db = new Database(join(world.stateRoot, 'hq.sqlite'));
  db.run("UPDATE hq_thread SET record = json_set(record, '$.isArchived', json('false')) WHERE thread_id = ?", [
    thread.id,
  ]);
  await world.serve();

  expect((await world.cli(['run', 'Hello', '--thread', thread.id])).error.message).toContain('thread-unarchive');
  for (const command of [
    'thread-unarchive',
    'thread-unarchive',
    'thread-archive',
    'thread-archive',
    'thread-unarchive',
  ]) {
    expect((await world.cli([command, thread.id])).stderr).toBe('');
  }
  expect((await world.cli(['run', 'Hello', '--thread', thread.id])).status).toBe(0);
});
