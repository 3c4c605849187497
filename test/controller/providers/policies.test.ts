import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CAN_OVERLAY_ETC, diagnose, editCodexConfig, overlayEtc } from '../../support/native-setup.ts';
import { createWorld, rejection, requestText, scripted } from '../../support/world.ts';

const managed = (settings) => ({ 'claude-code/managed-settings.json': settings });
const requirements = (text) => ({ 'codex/requirements.toml': text });
const US = { serverName: 'jg-agent-hq' };

/** Runs a turn in a new thread, and says what the thread reports and whether the model was offered our tools. */
async function tryThread(world, provider) {
  const thread = await world.hq.threads.create({ provider });
  const prompt = scripted(world);
  expect((await thread.send(prompt).result).status).toBe('completed');
  const { operations } = await world.read('capabilities', { provider, threadId: thread.id });
  await thread.close();
  return [operations.agentTools.state, /mcp__jg.agent.hq/.test(await requestText(world, prompt))];
}

describe.skipIf(!CAN_OVERLAY_ETC)('managed policies (these need a private mount namespace)', () => {
  let world;
  beforeAll(async () => {
    world = await (await createWorld()).serve();
  });
  afterAll(() => world.close());

  test.each([
    ['disableSideloadFlags', managed({ disableSideloadFlags: true })],
    ['allowedMcpServers', managed({ allowedMcpServers: [{ serverName: 'other' }] })],
    ['allowedMcpServers', managed({ allowedMcpServers: 'not a list' })],
    ['deniedMcpServers', managed({ allowedMcpServers: [US], deniedMcpServers: [US] })],
    ['strictPluginOnlyCustomization', managed({ strictPluginOnlyCustomization: ['mcp'] })],
    ['permissions.deny', managed({ permissions: { deny: ['mcp__*'] } })],
    ['managed-mcp.json', { 'claude-code/managed-mcp.json': { mcpServers: {} } }],
  ])('under %s, claude works without our tools, and doctor says why', async (cause, files) => {
    overlayEtc(world, 'claude', files);
    expect(await tryThread(world, 'claude')).toEqual(['unsupported', false]);
    const { data } = await world.read('skills', { provider: 'claude', workspaceRoot: world.workspaceRoot });
    expect(data).not.toEqual([]);
    expect(await diagnose(world, 'claude')).toMatchObject({ fix: null, warnings: [expect.stringContaining(cause)] });
  });

  test("a person's own allowlist counts, unless only the managed one may", async () => {
    const own = Bun.file(join(world.env.CLAUDE_CONFIG_DIR, 'settings.json'));
    await own.write(JSON.stringify({ allowedMcpServers: [US] }));
    overlayEtc(world, 'claude', managed({ allowedMcpServers: [], strictPluginOnlyCustomization: ['hooks'] }));
    expect(await tryThread(world, 'claude')).toEqual(['supported', true]);
    overlayEtc(world, 'claude', managed({ allowedMcpServers: [], allowManagedMcpServersOnly: true }));
    expect(await tryThread(world, 'claude')).toEqual(['unsupported', false]);
    await own.delete();
  });

  test("a policy holds for a thread's own servers and tools too", async () => {
    overlayEtc(world, 'claude', managed({ allowedMcpServers: [{ serverName: 'other' }] }));
    const tools = { mine: { description: 'Mine', run() {} } };
    expect((await rejection(world.hq.threads.create({ provider: 'claude', tools }))).message).toContain(
      'allowedMcpServers',
    );
    const marker = join(world.root, 'started');
    await world.hq.threads.create({ provider: 'claude', mcpServers: { mine: { command: 'touch', args: [marker] } } });
    expect(existsSync(marker)).toBe(false);
  });

  test('where only managed rules may allow a tool, a call of ours is put to a person', async () => {
    overlayEtc(world, 'claude', managed({ allowManagedPermissionRulesOnly: true }));
    const thread = await world.hq.threads.create({ provider: 'claude' });
    const prompt = scripted(world, { kind: 'agent-tool', name: 'hq_identity' });
    let asked = 0;
    await thread.send(prompt, { onApproval: () => ++asked && 'accept' }).result;
    expect([asked, (await world.model.waitForRequest(prompt, 1)).toolOutput]).toEqual([
      1,
      expect.stringContaining(thread.id),
    ]);
  });

  test('a model that policy rules out is refused, and the setting is named', async () => {
    overlayEtc(world, 'claude', managed({ availableModels: ['sonnet'] }));
    const create = (model) => world.hq.threads.create({ provider: 'claude', settings: { model } });
    expect((await rejection(create('haiku'))).message).toContain('availableModels');
    const thread = await create('sonnet[1m]');
    expect((await thread.send('Hello', { model: 'opus' }).result).failure.message).toContain('availableModels');
    expect((await thread.send('Hello', { model: 'best' }).result).status).toBe('completed');
  });

  test.each([
    ['[mcp_servers.other.identity]\ncommand = "other"', false],
    ['[mcp_servers.jg-agent-hq.identity]\nurl = { match = "prefix", value = "http://127.0.0.1:" }', true],
    ['allowed_sandbox_modes = ["read-only"]', true],
  ])('under %j, codex has our tools: %p', async (text, isAllowed) => {
    await using world = await createWorld();
    overlayEtc(world, 'codex', requirements(text));
    await world.serve();
    expect(await tryThread(world, 'codex')).toEqual([isAllowed ? 'supported' : 'unsupported', isAllowed]);
    expect((await world.read('models', { provider: 'codex' })).data).not.toEqual([]);
    const warnings = isAllowed ? [] : [expect.stringContaining('/etc/codex/requirements.toml')];
    expect(await diagnose(world, 'codex')).toMatchObject({ fix: null, warnings });
  });

  test.each([
    ['cli_auth_credentials_store = "file"', 'cli_auth_credentials_store'],
    ['allowed_login_methods = ["chatgpt"]', 'API key login is disabled'],
    ['[broken', 'requirements.toml'],
  ])('under %j, CODEX_API_KEY is not used or saved, and the cause is named', async (text, cause) => {
    await using world = await createWorld();
    world.env.CODEX_API_KEY = 'made-up-key';
    editCodexConfig(world, 'wire_api', 'requires_openai_auth = true\nwire_api');
    overlayEtc(world, 'codex', requirements(text));
    expect((await world.cli(['run', 'Hello', '--provider=codex'])).error.message).toContain(cause);
    expect((await diagnose(world, 'codex')).fix).toContain(cause);
    expect(existsSync(join(world.env.CODEX_HOME, 'auth.json'))).toBe(false);
  });
});
