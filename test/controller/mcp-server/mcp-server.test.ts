import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { initRepository } from '../../support/git.ts';
import { mcpClient } from '../../support/mcp-client.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { FORMS, launch, PINNED, rejection, say, scripted } from '../../support/world.ts';

const shared = sharedWorld('executable');
const CODEX = ['--provider', 'codex'];
let world;
let mcp;

beforeAll(async () => {
  world = shared.world;
  initRepository(world.workspaceRoot);
  symlinkSync(FORMS.executable[0], join(world.root, 'bin/jg-agent-hq'));
  mcp = await mcpClient(world, CODEX, 'Node');
});
afterAll(() => mcp.close());

const start = (client, ...steps) => client.call('start_thread', { prompt: scripted(world, ...steps) });
const inputsOf = async (threadId) =>
  (await world.read('actions', { threadId })).data.map(({ commandKind }) => commandKind).reverse();
/** With `alwaysLoad`, Claude Code waits for the server before its first request to the model. */
const serverConfig = (...flags) =>
  JSON.stringify({
    mcpServers: { agents: { command: FORMS.executable[0], args: ['mcp', 'serve', ...flags], alwaysLoad: true } },
  });

/** Scripts a model that makes the calls in turn, and then says what the last one returned. */
function callsTools(...calls) {
  const prompt = `Task ${randomUUID()}`;
  world.model.on(prompt, ({ step, toolOutput }) =>
    calls[step] ? { kind: 'tool', server: 'agents', name: calls[step][0], input: calls[step][1] } : say(toolOutput),
  );
  return prompt;
}

test('claude, in a terminal, has Codex write a file and reads its diff', async () => {
  const work = scripted(world, { kind: 'write', path: 'by-codex.txt', content: 'From Codex\n' }, say('Written.'));
  const prompt = callsTools(['start_thread', { prompt: work, name: 'helper' }], ['read_diff', { thread: 'helper' }]);
  const config = serverConfig(...CODEX, '--allow', 'file:by-codex.txt');
  const { stdout } = await launch(
    [PINNED.claudePath, '-p', prompt, '--mcp-config', config, '--allowedTools', 'mcp__agents'],
    {
      cwd: world.workspaceRoot,
      env: world.env,
    },
  ).finished;
  expect(JSON.parse(stdout)).toMatchObject({
    files: [{ path: 'by-codex.txt', status: 'added' }],
    patch: expect.stringContaining('+From Codex'),
  });
  expect((await world.model.waitForRequest(work)).provider).toBe('codex');
});

describe('turns', () => {
  test('a thread is continued, and its long answer and its history are read in pages', async () => {
    const long = `${'a'.repeat(15_999)}😀${'b'.repeat(2000)}`;
    const { thread, text } = await start(mcp, say('First.'));
    expect(text).toBe('First.');
    const page = await mcp.call('send_message', { thread, prompt: scripted(world, say(long)) });
    const rest = await mcp.call('wait_for_turn', { thread, offset: page.nextOffset });
    expect([page.text.length, page.text + rest.text, rest.nextOffset]).toEqual([15_999, long, null]);

    const latest = await mcp.call('read_history', { thread, limit: 2 });
    expect(latest.items.map(({ kind }) => kind)).toEqual(['user-message', 'agent-message']);
    expect(latest.items[1].text).toHaveLength(8000);
    const { item } = latest.items[1];
    expect((await mcp.call('read_history', { thread, item, offset: page.nextOffset })).text).toBe(rest.text);
    const earlier = await mcp.call('read_history', { thread, limit: 2, cursor: latest.nextCursor });
    expect(earlier.items[1].text).toBe('First.');
    expect(await mcp.refusal('read_history', { thread, item: 'x' })).toContain('a value that read_history gave');
    expect(await mcp.refusal('wait_for_turn', { thread, offset: 99_999 })).toContain('past the end');
  });

  test('a repeat with the same id runs nothing twice, and other content is refused', async () => {
    const input = { prompt: scripted(world, say('Once.')), id: randomUUID() };
    const [first, second] = await Promise.all([mcp.call('start_thread', input), mcp.call('start_thread', input)]);
    expect(second).toEqual(first);
    expect(await mcp.refusal('start_thread', { ...input, prompt: 'Other' })).toContain(
      'already used for another request',
    );
    const next = { thread: first.thread, prompt: scripted(world, say('Again.')), id: randomUUID() };
    expect(await mcp.call('send_message', next)).toEqual(await mcp.call('send_message', next));
    expect(await mcp.refusal('start_thread', { prompt: next.prompt, id: next.id })).toContain('already used');
    expect(await inputsOf(first.threadId)).toEqual(['thread-create', 'queue', 'queue']);
  });

  test('a turn outlives a bounded wait, a canceled call and its client, and takes steering once', async () => {
    const release = Promise.withResolvers();
    const prompt = scripted(world, say('Working.', { holdUntil: release.promise }));
    const input = { prompt, id: randomUUID() };
    const leaving = await mcpClient(world, CODEX);
    const cancel = new AbortController();
    const canceled = Promise.withResolvers();
    const onprogress = ({ message }) => message === 'echo one' && cancel.abort();
    const echo = { kind: 'command', command: 'echo one', isSandboxed: true };
    const noisy = { prompt: scripted(world, echo, say('Went on.', { after: canceled.promise })), name: 'noisy' };
    await rejection(leaving.call('start_thread', noisy, { signal: cancel.signal, onprogress }));
    canceled.resolve();
    expect((await leaving.call('wait_for_turn', { thread: 'noisy' })).text).toBe('Went on.');

    const { thread, threadId, turn, status } = await leaving.call('start_thread', { ...input, waitSeconds: 0 });
    expect(status).toBe('still-running');
    await leaving.close();
    await world.model.waitForRequest(prompt);
    const steering = {
      thread,
      prompt: scripted(world, say('Steered.')),
      steer: true,
      id: randomUUID(),
      waitSeconds: 0,
    };
    expect(await mcp.call('send_message', steering)).toMatchObject({ turn, status: 'still-running' });
    release.resolve();
    expect(await mcp.call('start_thread', input)).toMatchObject({ turn, status: 'completed', text: 'Steered.' });
    expect(await mcp.call('send_message', steering)).toMatchObject({ turn, status: 'completed' });
    expect(await inputsOf(threadId)).toEqual(['thread-create', 'queue', 'steer']);
    expect(await mcp.refusal('send_message', { ...steering, id: randomUUID() })).toContain('No turn is running');
  });

  test('a stop pauses what is queued, and a failed turn is an error', async () => {
    const prompt = scripted(world, { kind: 'hang' });
    const { thread, turn } = await mcp.call('start_thread', { prompt, waitSeconds: 0 });
    await world.model.waitForRequest(prompt);
    await mcp.call('send_message', { thread, prompt: 'Later', waitSeconds: 0 });
    expect(await mcp.call('stop_turn', { thread })).toMatchObject({ turn, status: 'interrupted' });
    expect((await mcp.call('wait_for_turn', { thread })).status).toBe('paused');
    expect((await mcp.call('stop_turn', { thread })).status).toBe('canceled');
    expect(
      await mcp.raw('send_message', { thread, prompt: scripted(world, { kind: 'fail', status: 400 }) }),
    ).toMatchObject({
      isError: true,
      structuredContent: { status: 'failed', failure: { code: 'JG_AGENT_HQ_MODEL_FAILED' } },
    });
  });
});

describe('rights', () => {
  test('an approval waits for a person, without its diff, and the command that is given answers it', async () => {
    writeFileSync(join(world.workspaceRoot, 'private.txt'), 'hunter2\n');
    const waiting = await start(mcp, { kind: 'write', path: 'private.txt', content: 'New\n' }, say('Replaced.'));
    const { thread, status, waitsFor } = waiting;
    expect([status, waitsFor[0].title]).toEqual(['waits-for-a-person', 'Change private.txt']);
    expect(JSON.stringify(waiting)).not.toContain('hunter2');
    expect((await mcp.call('wait_for_turn', { thread, waitSeconds: 0 })).waitsFor).toEqual(waitsFor);
    const ending = mcp.call('wait_for_turn', { thread });
    await launch(['sh', '-c', waitsFor[0].commands.accept], {
      cwd: '/',
      env: { PATH: world.env.PATH, HOME: world.env.HOME },
    }).finished;
    expect(await ending).toMatchObject({ status: 'completed', text: 'Replaced.' });
  });

  test('no tool takes an argument that gives a right', async () => {
    const taken = new Set(mcp.tools.flatMap(({ inputSchema }) => Object.keys(inputSchema.properties)));
    expect([...taken].sort().join(' ')).toBe('cursor id item limit name offset prompt steer thread turn waitSeconds');
    expect(await mcp.refusal('start_thread', { prompt: 'Hi', sandbox: 'danger-full-access' })).toContain('sandbox');
    const { status, error } = await world.cli(['mcp', 'serve', '--allow', 'everything']);
    expect([status, error.code]).toEqual([1, 'JG_AGENT_HQ_REQUEST_INVALID']);
  });

  test("a person's thread can be read, but not continued, steered or stopped", async () => {
    const { name: thread, id } = await world.hq.threads.create({ provider: 'codex', name: 'mine' });
    const prompt = scripted(world, { kind: 'hang' });
    const turn = (await world.hq.threads.get(id)).send(prompt);
    await world.model.waitForRequest(prompt);
    for (const [tool, input] of [
      ['send_message', { prompt: 'Hi' }],
      ['send_message', { prompt: 'Hi', steer: true }],
      ['stop_turn', {}],
    ])
      expect(await mcp.refusal(tool, { thread, ...input })).toContain('it was not started by');
    expect((await mcp.call('wait_for_turn', { thread, waitSeconds: 0 })).status).toBe('still-running');
    const first = await mcp.call('list_threads', { limit: 1 });
    expect(first.threads).toMatchObject([{ thread, canContinue: false }]);
    expect((await mcp.call('list_threads', { cursor: first.nextCursor })).threads[0].threadId).not.toBe(id);
    expect(await inputsOf(id)).toEqual(['thread-create', 'queue']);
    await turn.interrupt();
  });

  test("rights that a person adds to the client's own thread cannot be borrowed", async () => {
    const { thread } = await start(mcp, say('Hi.'));
    const handle = await world.hq.threads.get(thread);
    const prompt = scripted(world, { kind: 'hang' });
    const turn = handle.send(prompt, { rules: { allow: ['command:rm *'] } });
    await world.model.waitForRequest(prompt);
    expect(await mcp.refusal('send_message', { thread, prompt: 'Hi', steer: true })).toContain('not sent through');
    expect(await mcp.refusal('stop_turn', { thread })).toContain('not sent through');
    await turn.interrupt();
    await turn.result;

    await handle.setRules({ allow: ['command:rm *'] });
    expect(await mcp.refusal('send_message', { thread, prompt: 'Hi' })).toContain('it allows');
    await handle.setRules({});
    await handle.update({ env: { TOKEN: 'secret' } });
    expect(await mcp.refusal('send_message', { thread, prompt: 'Hi' })).toContain('has variables');
    await handle.update({ env: { TOKEN: null } });
    await handle.close();
    await handle.resume({ sandbox: 'danger-full-access' });
    expect(await mcp.refusal('send_message', { thread, prompt: 'Hi' })).toContain('the sandbox danger-full-access');
  });

  test('a server drives the threads of a narrower server, and not those of a wider one', async () => {
    await using wide = await mcpClient(world, [...CODEX, '--sandbox', 'danger-full-access']);
    await using narrow = await mcpClient(world, [...CODEX, '--worktree', '--deny', 'command:touch']);
    const [widest, usual, confined] = await Promise.all([
      start(wide, say('Hi.')),
      start(mcp, say('Hi.')),
      start(narrow, { kind: 'command', command: 'touch denied' }, say('Hi.')),
    ]);
    expect(confined.denials).toMatchObject([{ by: 'rule', rule: 'command:touch' }]);
    const again = ({ thread }) => ({ thread, prompt: scripted(world, say('Again.')) });
    expect(await mcp.refusal('send_message', again(widest))).toContain('with this permission mode and sandbox');
    expect(await narrow.refusal('send_message', again(usual))).toContain('works outside a worktree');
    expect((await mcp.call('send_message', again(confined))).text).toBe('Again.');
    await (await world.hq.threads.get(confined.thread)).setRules({});
    expect(await narrow.refusal('send_message', again(confined))).toContain('does not deny');
  });

  test('threads outside the workspace do not exist for the client', async () => {
    await using inner = await mcpClient(world, [...CODEX, '--workspace-root', shared.folder()]);
    const { threadId, turn } = await start(mcp, say('Outside.'));
    expect((await inner.call('list_threads')).threads).toEqual([]);
    for (const tool of ['read_history', 'read_diff', 'wait_for_turn', 'stop_turn'])
      expect(await inner.refusal(tool, { thread: threadId })).toContain('This workspace has no thread');
    const { thread } = await start(inner, say('Inside.'));
    expect(await inner.refusal('wait_for_turn', { thread, turn })).toContain('has no turn');
  });

  test.skipIf(process.platform !== 'linux')(
    "a server that one of our agents starts has only that agent's rights",
    async () => {
      const workspaceRoot = shared.folder();
      const flags = ['--provider', 'claude', '--workspace-root', workspaceRoot];
      const ask = async (config, ...calls) => {
        mkdirSync(join(workspaceRoot, '.claude'), { recursive: true });
        writeFileSync(join(workspaceRoot, '.claude/settings.local.json'), '{"enableAllProjectMcpServers": true}');
        writeFileSync(join(workspaceRoot, '.mcp.json'), config);
        const settings = { permissionMode: 'acceptEdits' };
        const agent = await world.hq.threads.create({ provider: 'claude', workspaceRoot, settings });
        return JSON.parse((await agent.send(callsTools(...calls), { onApproval: () => 'accept' }).result).text);
      };
      const touch = scripted(world, { kind: 'command', command: 'touch borrowed' });
      const { error } = await ask(serverConfig(...flags, '--allow', 'command:*'), ['start_thread', { prompt: touch }]);
      expect(error).toMatchObject({
        reason: 'agent-process',
        message: expect.stringContaining('no more rights than that agent'),
      });
      expect(existsSync(join(workspaceRoot, 'borrowed'))).toBe(false);

      const { text } = await ask(
        serverConfig(...flags),
        ['start_thread', { prompt: scripted(world, say('One.')), name: 'child' }],
        ['send_message', { prompt: scripted(world, say('Two.')), thread: 'child' }],
      );
      expect(text).toBe('Two.');
    },
  );
});
