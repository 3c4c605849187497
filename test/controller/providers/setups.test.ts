import { describe, expect, test } from 'bun:test';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { quoteOutput } from '../../../src/controller/system/quote-output.ts';
import { addMcpServer, diagnose, editCodexConfig, replaceCli, startCodexDaemon } from '../../support/native-setup.ts';
import { createWorld, PINNED, rejection, requestText, scripted } from '../../support/world.ts';

describe.each(['claude', 'codex'])('%s', (provider) => {
  test('does not wait for an MCP server that never speaks, and keeps our tools', async () => {
    await using world = await createWorld();
    addMcpServer(world);
    const mute = { command: 'sleep', args: ['600'] };
    writeFileSync(join(world.workspaceRoot, '.mcp.json'), JSON.stringify({ mcpServers: { mute } }));
    appendFileSync(
      join(world.env.CODEX_HOME, 'config.toml'),
      '[mcp_servers.mute]\ncommand = "sleep"\nargs = ["600"]\n',
    );
    await world.serve();
    const thread = await world.hq.threads.create({ provider });
    const prompt = scripted(world, { kind: 'agent-tool', name: 'hq_identity' });
    await thread.send(prompt).result;
    expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain(thread.id);
    // Had anything waited for the server, it would have timed out and failed by now.
    expect(await thread.mcp.servers()).toMatchObject([
      { name: 'demo', state: 'connected' },
      { name: 'mute', state: 'pending' },
    ]);
  });

  test('has its oldest supported version named by doctor, when it is older', async () => {
    await using world = await createWorld();
    const [older, oldest] =
      provider === 'claude' ? ['2.1.99 (Claude Code)', '2.1.281'] : ['codex-cli 0.99.0', '0.160.1'];
    replaceCli(world, provider, `[ "$1" = --version ] && exec echo '${older}'; exec ${PINNED[`${provider}Path`]} "$@"`);
    expect((await diagnose(world, provider)).warnings).toEqual([expect.stringContaining(oldest)]);
  });
});

describe('a thread that was closed before its first turn', () => {
  const resume = async (world, provider, afterClose = () => {}) => {
    await world.serve();
    const thread = await world.hq.threads.create({ provider });
    await thread.close();
    afterClose();
    expect((await thread.send('Remember me').result).status).toBe('completed');
    await thread.close();
    await thread.send('Again').result;
    expect(await requestText(world, 'Again')).toContain('Remember me');
  };

  test('resumes on a codex that has not saved it', async () => {
    await using world = await createWorld();
    await resume(world, 'codex', () => rmSync(join(world.env.CODEX_HOME, 'sessions'), { recursive: true }));
  });

  test('resumes on a claude that gives no startup_failure_reason', async () => {
    await using world = await createWorld();
    replaceCli(world, 'claude', `${PINNED.claudePath} "$@" | perl -pe '$|=1; s/startup_failure_reason/other/'`);
    await resume(world, 'claude');
  });

  const folder = process.env.HQ_TEST_OLDEST_CLIS;
  test.skipIf(!folder).each(['claude', 'codex'])('resumes on the %s in HQ_TEST_OLDEST_CLIS', async (provider) => {
    await using world = await createWorld({ [`${provider}Path`]: join(folder, provider) });
    await resume(world, provider);
    expect(await diagnose(world, provider)).toMatchObject({ fix: null, warnings: [] });
  });
});

test('claude takes every model name that its own flag takes, at creation, on a turn and in a new process', async () => {
  await using world = await createWorld();
  await world.serve();
  const modelOf = async (thread, options) => {
    const prompt = scripted(world);
    expect(await thread.send(prompt, options).result).toMatchObject({ status: 'completed' });
    return (await world.model.waitForRequest(prompt)).model;
  };
  const later = await world.hq.threads.create({ provider: 'claude', settings: { model: 'haiku' } });
  for (const model of ['sonnet[1m]', 'best', 'opusplan', 'claude-opus-4-1']) {
    const created = await world.hq.threads.create({ provider: 'claude', settings: { model } });
    const expected = await modelOf(created);
    expect([expected, await modelOf(later, { model })]).toEqual([expect.stringMatching(/^claude-(?!haiku)/), expected]);
    await created.close();
  }

  const planner = await world.hq.threads.create({ provider: 'claude', settings: { permissionMode: 'plan' } });
  expect(await modelOf(planner, { model: 'sonnet' })).toContain('sonnet');
  expect(await modelOf(planner, { model: 'opusplan' })).toContain('opus');
  // A new output schema needs a new process.
  const prompt = scripted(world, { kind: 'json', value: {} });
  await planner.send(prompt, { outputSchema: { type: 'object' } }).result;
  expect((await world.model.waitForRequest(prompt)).model).toContain('opus');
  expect(await modelOf(planner, { model: 'sonnet' })).toContain('sonnet');
});

describe('a refusal names its cause', () => {
  test.skipIf(process.getuid() !== 0)('bypass mode as root (needs root)', async () => {
    await using world = await createWorld();
    const { error } = await world.cli(['run', 'Hello', '--provider=claude', '--permission-mode=bypassPermissions']);
    expect(error).toMatchObject({ code: 'JG_AGENT_HQ_SETTING_REJECTED', message: expect.stringContaining('as root') });
  });

  test("claude's start-up failure, in run and in doctor", async () => {
    await using world = await createWorld();
    writeFileSync(join(world.env.CLAUDE_CONFIG_DIR, '.claude.json'), '{broken');
    const cause = /not valid JSON.* It said: .*\.claude\.json/;
    expect((await world.cli(['run', 'Hello', '--provider=claude'])).error.message).toMatch(cause);
    expect((await diagnose(world, 'claude')).fix).toMatch(cause);
  });

  test('a Codex session whose model provider was removed', async () => {
    await using world = await createWorld();
    const rename = (name) => editCodexConfig(world, /(model_provider = "|model_providers\.)\w+/g, `$1${name}`);
    rename('acme');
    await world.cli(['run', 'Hello', '--provider=codex', '--thread=mine']);
    await world.cli(['stop']);
    rename('other');
    expect((await world.cli(['run', 'Again', '--thread=mine'])).error.message).toMatch(/acme.*no longer configured/);
  });

  test("a CLI's words are one bounded line of plain text, without credentials", () => {
    const said = `\x1b[31mFirst\x1b[0m\x07\u202e sk-\x1b[1mabcdefgh12345678 hunter2hunter2\r\n    at f (a.js:1)\n${'x '.repeat(9000)}last`;
    const quote = quoteOutput(said, { DB_PASSWORD: 'hunter2hunter2' });
    expect(quote).toMatch(/^First \[redacted\] \[redacted\] x [x ]+…[x ]+last$/);
    expect(quote.length).toBe(700);
  });
});

describe('CODEX_API_KEY', () => {
  const KEY = 'made-up-key';
  const keyWorld = async () => {
    const world = await createWorld();
    world.env.CODEX_API_KEY = KEY;
    editCodexConfig(world, 'wire_api', 'requires_openai_auth = true\nwire_api');
    return world;
  };

  test('alone is enough', async () => {
    await using world = await keyWorld();
    expect((await world.cli(['run', 'Hello', '--provider=codex'])).stdout).toBe('Done.\n');
    expect(await diagnose(world, 'codex')).toMatchObject({ isSignedIn: true, fix: null });
    expect((await world.cli(['account', '--provider=codex'])).result.accountType).toBe('apiKey');
    expect(Bun.spawnSync(['ps', '-Aww', '-o', 'args=']).stdout.includes(KEY)).toBe(false);
    await world.cli(['stop']);
    expect(Bun.spawnSync(['grep', '-rl', KEY, world.root]).stdout.toString()).toBe('');
  });

  test('outranks the saved sign-in, as for codex exec, and never changes it', async () => {
    await using world = await keyWorld();
    const server = createServer((_request, response) => response.writeHead(400).end('{}')).listen(0, '127.0.0.1');
    await once(server, 'listening');
    editCodexConfig(world, world.model.url, `http://127.0.0.1:${server.address().port}`);
    const saved = [join(world.env.CODEX_HOME, 'auth.json'), '{"OPENAI_API_KEY":"saved"}'];
    writeFileSync(...saved);
    const [[request]] = await Promise.all([once(server, 'request'), world.cli(['run', 'Hello', '--provider=codex'])]);
    server.close();
    expect(request.headers.authorization).toBe(`Bearer ${KEY}`);
    expect((await world.cli(['account-logout', 'codex'])).error.message).toContain('CODEX_API_KEY is set');
    expect(readFileSync(saved[0], 'utf8')).toBe(saved[1]);
  });

  test('is never given to the shared daemon, and the message says so', async () => {
    await using world = await keyWorld();
    const daemon = await startCodexDaemon(world);
    await world.serve(['--codex-transport=daemon']);
    expect((await rejection(world.hq.threads.create({ provider: 'codex' }))).message).toMatch(/CODEX_API_KEY.*daemon/);
    await daemon.stop();
  });
});

test('doctor names a Git that is too old, and is still ready for turns', async () => {
  await using world = await createWorld();
  const folder = join(world.root, 'old-git');
  mkdirSync(folder);
  writeFileSync(join(folder, 'git'), '#!/bin/sh\necho git version 2.30.2\n', { mode: 0o755 });
  const { result } = await world.cli(['doctor'], { env: { ...world.env, PATH: `${folder}:${world.env.PATH}` } });
  expect(result).toMatchObject({
    isReady: true,
    git: { version: '2.30.2', isUsable: false, problem: expect.stringContaining('Git 2.34') },
  });
});
