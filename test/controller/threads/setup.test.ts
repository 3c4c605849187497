// A thread's own variables, MCP servers and metadata.
import { describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { BrowserActionSchema } from 'jg-agent-hq';
import { fakeWorld } from '../../support/fake-provider.ts';
import { PROVIDERS_AND_FORMS } from '../../support/matrix.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { REPOSITORY, rejection, scripted } from '../../support/world.ts';

const DEMO = { command: process.execPath, args: [join(REPOSITORY, 'test/support/mcp-server.ts')] };
const ACCEPT = { onApproval: () => 'accept' };

/** An MCP server over HTTP whose one tool, `ping`, works only with this token. */
function remoteServer(token) {
  const fetch = async (request) => {
    if (request.headers.get('authorization') !== `Bearer ${token}`) return new Response('', { status: 403 });
    if (request.method !== 'POST') return new Response('', { status: 405 });
    const server = new McpServer({ name: 'remote', version: '1' });
    server.registerTool('ping', {}, () => ({ content: [{ type: 'text', text: 'pong' }] }));
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
    await server.connect(transport);
    return transport.handleRequest(request);
  };
  return Bun.serve({ hostname: '127.0.0.1', port: 0, fetch });
}

const filesWith = async (text, folder) =>
  (await Bun.$`grep -rla ${text} ${folder}`.nothrow().text()).split('\n').filter(Boolean);

describe.each(PROVIDERS_AND_FORMS)('%s, %s', (provider, form) => {
  const shared = sharedWorld(form);
  const lastOutput = () => shared.world.model.requests.at(-1).toolOutput;
  /** The length of a variable in the agent's commands. Its value would end up in the CLI's transcript. */
  const lengthOf = async (thread, name) => {
    await thread.send(
      scripted(shared.world, {
        kind: 'command',
        command: `echo "length=$(printenv ${name} | wc -c)"`,
        isSandboxed: true,
      }),
      ACCEPT,
    ).result;
    return Math.max(0, Number(lastOutput().match(/length=\s*(\d+)/)[1]) - 1);
  };

  test('the flags of run reach one thread, outlast a restart, and leave no secret in any file or command line', async () => {
    const { world } = shared;
    const secret = `secret-${randomUUID()}`;
    using remote = remoteServer(secret);
    const servers = {
      'my-demo': { ...DEMO, env: { KEY: `\${TOKEN}` }, description: 'Has no effect' },
      off: { command: `\${UNSET}`, disabled: true },
      remote: { type: 'streamable-http', url: remote.url.href, headers: { Authorization: `Bearer \${TOKEN}` } },
    };
    const file = join(shared.folder(), '服务 器.json');
    writeFileSync(file, `\ufeff${JSON.stringify({ mcpServers: servers }, null, 2).replaceAll('\n', '\r\n')}`);
    const configuration = () => readFileSync(join(world.env.CODEX_HOME, 'config.toml'), 'utf8');
    const before = configuration();
    const flags = [
      '--thread=own',
      `--provider=${provider}`,
      '--env=TOKEN',
      '--mcp-config',
      file,
      '--metadata=ticket=a=1',
    ];
    expect((await world.cli(['run', 'Hello', ...flags], { env: { ...world.env, TOKEN: secret } })).status).toBe(0);
    await world.killController();
    await world.serve();

    const thread = await world.hq.threads.get('own');
    expect(await thread.read()).toMatchObject({
      metadata: { ticket: 'a=1' },
      envNames: ['TOKEN'],
      mcpServerNames: ['my-demo', 'remote'],
    });
    expect(await lengthOf(thread, 'TOKEN')).toBe(secret.length);
    const shout = { kind: 'tool', server: 'my-demo', name: 'shout', input: { word: 'hey' } };
    for (const [step, output] of [
      [shout, 'HEY'],
      [{ kind: 'tool', server: 'remote', name: 'ping' }, 'pong'],
    ]) {
      await thread.send(scripted(world, step), ACCEPT).result;
      expect(lastOutput()).toContain(output);
    }
    const { denials } = await thread.send(scripted(world, shout), {
      ...ACCEPT,
      rules: { deny: ['tool:mcp__my-demo__shout'] },
    }).result;
    expect(denials).toMatchObject([{ by: 'rule' }]);
    expect(await Bun.$`ps axww`.text()).not.toContain(secret);
    expect(await filesWith(secret, world.root)).toEqual([]);
    expect([configuration(), await filesWith('mcp-server.ts', world.env.CLAUDE_CONFIG_DIR)]).toEqual([before, []]);

    const other = await world.hq.threads.create({ provider });
    expect([await lengthOf(other, 'TOKEN'), await other.mcp.servers()]).toEqual([0, []]);
    await Promise.all([thread.close(), other.close()]);
  });

  test('a change applies to the next turn of an open thread, in the same conversation, and a broken server is named', async () => {
    const { world } = shared;
    const thread = await world.hq.threads.create({
      provider,
      env: { ONE: 'a', TWO: 'bb' },
      metadata: { keep: '1', drop: '2' },
    });
    await thread.send('Remember the walrus').result;
    const flags = [
      '--env=ONE=ccc',
      '--remove-env=TWO',
      '--remove-metadata=drop',
      '--mcp-config={"gone":{"command":"/no/such"}}',
    ];
    expect((await world.cli(['thread-update', thread.name, ...flags])).result).toMatchObject({
      state: 'idle',
      envNames: ['ONE'],
      metadata: { keep: '1' },
    });
    expect([await lengthOf(thread, 'ONE'), await lengthOf(thread, 'TWO')]).toEqual([3, 0]);
    expect(JSON.stringify(world.model.requests.at(-1).body)).toContain('walrus');
    const { data } = await world.read('live-items', { threadId: thread.id });
    expect(data.map(({ text }) => text)).toContain('The MCP server gone did not start.');
    expect((await world.cli(['thread-update', thread.name, '--remove-env=one'])).error.message).toContain(
      'There is: ONE',
    );
    const home = provider === 'claude' ? 'CLAUDE_CONFIG_DIR' : 'CODEX_HOME';
    expect((await rejection(thread.update({ env: { [home]: '/elsewhere' } }))).message).toContain(
      `${home} moves the folder`,
    );
    await thread.close();
  });
});

test('each queued input gets the variables that it came with, and a refused or canceled one changes nothing', async () => {
  await using world = await fakeWorld();
  const thread = await world.hq.threads.create({ provider: 'fake' });
  const send = (target, options) => thread.send(`Deploy ${target}`, { env: { TARGET: target }, ...options });
  const refused = send('refused', { files: ['/no/such'], metadata: { was: 'refused' } });
  await rejection(refused.accepted);
  expect(await thread.read()).toMatchObject({ envNames: [], metadata: {} });

  const turns = ['staging', 'canceled', 'production'].map((target) =>
    send(target, { env: { TARGET: target, [target]: '1' } }),
  );
  await Promise.all(turns.map((turn) => turn.accepted));
  await world.act({ kind: 'queue-cancel', threadId: thread.id, actionId: turns[1].id });
  const targets = [];
  for (const [target, turn] of [
    ['staging', turns[0]],
    ['production', turns[2]],
  ]) {
    const running = await world.fake.turn(`Deploy ${target}`);
    targets.push(running.session.env.TARGET);
    running.complete();
    await turn.result;
  }
  expect([targets, (await thread.read()).envNames]).toEqual([
    ['staging', 'production'],
    ['TARGET', 'staging', 'production'],
  ]);
});

test('an agent that cannot start again fails the input unsent, and background work is never ended for a change', async () => {
  await using world = await fakeWorld();
  const thread = await world.hq.threads.create({ provider: 'fake' });
  const [first] = world.fake.sessions;
  first.events.backgroundWork(true);
  await thread.update({ env: { A: '1' } });
  expect((await thread.send('One').result).failure.message).toContain('would end its background work');
  expect(first.isClosed).toBe(false);

  first.events.backgroundWork(false);
  world.fake.sessions.push = () => {
    throw new Error('It cannot start');
  };
  const turn = thread.send('Two');
  await thread.resumeQueue();
  await world.reached(thread.id, 'closed');
  expect([await world.receipt(turn.id), first.isClosed, world.fake.turns]).toMatchObject([
    { delivery: 'failed' },
    true,
    [],
  ]);
});

test('an interrupt that comes while the agent starts again reaches the new session', async () => {
  await using world = await fakeWorld();
  const thread = await world.hq.threads.create({ provider: 'fake' });
  const [closing, mayClose] = [Promise.withResolvers(), Promise.withResolvers()];
  Object.assign(world.fake.sessions[0], {
    close: () => closing.resolve() ?? mayClose.promise,
    interrupt: () => Promise.reject(new Error('The old session was asked')),
  });
  await thread.update({ env: { A: '1' } });
  const turn = thread.send('One');
  await closing.promise;
  const interrupting = await world.act({ kind: 'interrupt', threadId: thread.id });
  mayClose.resolve();
  expect([(await turn.result).status, (await world.settled(interrupting)).failure]).toEqual(['interrupted', null]);
});

test.each([
  [{ env: { 'A B': '1' } }, "a variable's name"],
  [{ env: { JG_AGENT_HQ_STATE_ROOT: '/' } }, 'does not start with JG_AGENT_HQ_'],
  [{ env: { A: 'a\0b' } }, 'NUL'],
  [{ env: { ['__proto__']: '1' } }, 'can be named __proto__'],
  [{ mcpServers: { jg_agent_hq: DEMO } }, 'other than jg-agent-hq'],
  [{ mcpServers: { 'a.b': DEMO } }, 'Expected a name'],
  [{ mcpServers: { a: { url: 'file:///x' } } }, 'url'],
  [{ mcpServers: { a: { comand: 'x' } } }, 'Unrecognized key: "comand"'],
  [{ mcpServers: { a: { url: 'https://example.com', type: 'ws' } } }, 'type: Invalid option'],
  [{ metadata: { a: 1 } }, 'metadata.a'],
  [{ metadata: Object.fromEntries(Array.from({ length: 9 }, (_, index) => [index, 'x'.repeat(1000)])) }, '8192 bytes'],
])('bad setup %# is refused, and nothing is recorded', async (setup, message) => {
  await using world = await fakeWorld();
  expect((await rejection(world.create(setup))).message).toContain(message);
  expect(await world.hq.threads.list()).toEqual([]);
});

test('a thread that shows the history is not reused by a caller who asks to hide it', async () => {
  await using world = await fakeWorld();
  await world.create({ name: 'open' });
  const reuse = world.create({ name: 'open', ifExists: 'reuse', hidesHistory: true });
  expect((await rejection(reuse)).message).toContain('exists without hidesHistory');
});

test("a host's page may label a thread, and may not give it a program to run", () => {
  const isValid = (setup) => {
    const command = {
      kind: 'native',
      command: { kind: 'thread-create', provider: 'claude', workspaceRoot: '/', ...setup },
    };
    return BrowserActionSchema.safeParse({ id: randomUUID(), runtimeEpoch: randomUUID(), command }).success;
  };
  expect([{ metadata: { a: 'b' } }, { env: { A: '1' } }, { mcpServers: { a: DEMO } }].map(isValid)).toEqual([
    true,
    false,
    false,
  ]);
});
