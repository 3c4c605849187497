import { expect } from 'bun:test';
import { addMcpServer } from '../../../support/native-setup.ts';
import { startOAuthMcpServer } from '../../../support/oauth-mcp-server.ts';
import { rejection, scripted } from '../../../support/world.ts';

/** They come last, since every thread after the first of them starts the MCP server. */
export function mcpCases(context) {
  const test = context.given('mcp-servers');
  const call = (name, input) => scripted(context.world, { kind: 'tool', server: 'demo', name, input });
  const outputOf = async (prompt) => (await context.world.model.waitForRequest(prompt, 1)).toolOutput;
  let hasServer = false;
  const threadWithServer = async (rules) => {
    if (!hasServer) {
      hasServer = true;
      addMcpServer(context.world);
      await context.retireThread();
    }
    return context.anyThread(rules);
  };
  /** A first turn waits for the servers to start. */
  const ready = async (pending) => {
    const thread = await pending;
    await thread.send('Hello').result;
    return thread;
  };
  const stateOf = async (thread, serverName) =>
    (await thread.mcp.servers()).find(({ name }) => name === serverName)?.state;

  test("lists a server's tools and resources, or says that it cannot", async () => {
    const thread = await threadWithServer();
    await thread.mcp.tools('demo');
    expect(await thread.mcp.servers()).toMatchObject([
      { name: 'demo', state: 'connected', version: '1.0.0', toolCount: 4 },
    ]);
    expect((await thread.mcp.tools('demo')).map(({ name, isReadOnly }) => [name, isReadOnly === true])).toEqual([
      ['form', true],
      ['link', true],
      ['shout', false],
      ['sly', true],
    ]);
    expect((await rejection(thread.mcp.tools('absent'))).kind).toBe('not-found');
    if (await context.refuses('mcp-resources', () => thread.mcp.resources('demo'))) return;
    expect(await thread.mcp.resources('demo')).toMatchObject([
      { kind: 'resource', uri: 'demo://notes', name: 'notes' },
    ]);
  });

  test('asks before it calls an MCP tool, unless a rule answers', async () => {
    const thread = await threadWithServer();
    const outputs = [];
    for (const decision of ['accept', 'decline']) {
      const asked = [];
      const prompt = call('shout', { word: 'hello' });
      await thread.send(prompt, { onApproval: (approval) => asked.push(approval) && decision }).result;
      expect(asked).toMatchObject([{ kind: 'tool', presentation: { tool: 'mcp__demo__shout' } }]);
      outputs.push((await outputOf(prompt)).includes('HELLO'));
    }
    expect(outputs).toEqual([true, false]);
    const ruled = call('shout', { word: 'ruled' });
    await thread.send(ruled, { rules: { allow: ['tool:mcp__demo__*'] } }).result;
    expect(await outputOf(ruled)).toContain('RULED');
  });

  test('passes a form and a link to the person, checks the answer, and refuses a link that holds credentials', async () => {
    const { world } = context;
    const thread = await threadWithServer({ allow: ['tool:mcp__demo__*'] });
    const form = call('form');
    const turn = thread.send(form, { onApproval: () => 'accept' });
    const { approvalId } = await turn.result;
    expect(await world.read('approval', { approvalId })).toMatchObject({
      kind: 'elicitation',
      presentation: { elicitation: { mode: 'form', serverName: 'demo' } },
    });
    for (const wrong of ['accept', { name: 'A' }, { name: 'Ada', age: 'old' }]) {
      expect((await rejection(world.hq.approvals.reply(approvalId, wrong))).message).toContain('does not fit the form');
    }
    const { result } = await world.cli(['answer', approvalId, 'Name=Ada L', 'age=36']);
    expect((await world.settled(result)).delivery).toBe('acknowledged');
    expect((await outputOf(form)).replaceAll('\\', '')).toContain('"name":"Ada L"');

    const links = [];
    const onElicitation = ({ presentation }) => links.push(presentation.elicitation.url) && 'accept';
    const [link, sly, declined] = [call('link'), call('sly'), call('form')];
    for (const prompt of [link, sly]) await thread.send(prompt, { onElicitation }).result;
    await thread.send(declined, { onElicitation: () => 'decline' }).result;
    expect(links).toEqual(['https://example.com/go']);
    expect(
      await Promise.all([link, sly, declined].map(async (prompt) => (await outputOf(prompt)).includes('accept'))),
    ).toEqual([true, false, false]);
  });

  test('reconnects and switches a server, reloads the settings and the plugins, or says why it cannot', async () => {
    const { world } = context;
    const thread = await ready(threadWithServer());
    if (!(await context.refuses('mcp-reconnect', () => thread.mcp.reconnect('demo')))) {
      await thread.mcp.reconnect('demo');
      expect((await rejection(thread.mcp.reconnect('absent'))).kind).toBe('not-found');
    }
    if (!(await context.refuses('mcp-set-enabled', () => thread.mcp.setEnabled('demo', false)))) {
      await thread.mcp.setEnabled('demo', false);
      expect(await stateOf(thread, 'demo')).toBe('disabled');
      await thread.mcp.setEnabled('demo', true);
    }
    if (!(await context.refuses('plugins-reload', () => thread.reloadPlugins())))
      expect((await thread.reloadPlugins()).controlState).toBe('applied');
    if (!(await context.refuses('mcp-reload', () => thread.mcp.reload()))) {
      addMcpServer(world, 'second');
      const busy = (await context.newThread()).send(scripted(world, { kind: 'hang' }));
      await busy.accepted;
      expect((await rejection(thread.mcp.reload())).kind).toBe('state-conflict');
      await busy.interrupt();
      await thread.mcp.reload();
      await thread.send('Hello').result;
      expect(await stateOf(thread, 'second')).toBe('connected');
    }
    expect(await stateOf(thread, 'demo')).toBe('connected');
  });

  test('signs in to an MCP server, and keeps the link out of the ledger', async () => {
    const { world } = context;
    using server = await startOAuthMcpServer();
    addMcpServer(world, 'guarded', server.url);
    const thread = await ready(context.newThread());
    expect((await rejection(thread.mcp.login('absent'))).kind).toBe('not-found');
    const login = await thread.mcp.login('guarded');
    expect(await world.receipt(login.actionId)).toMatchObject({
      delivery: 'acknowledged',
      controlState: 'accepted',
      completion: null,
    });
    expect(await world.read('login', { actionId: login.actionId })).toMatchObject({
      state: 'pending',
      authorizationUrl: expect.stringContaining('/authorize'),
    });

    await server.decide(login.authorizationUrl, true);
    expect(await login.wait()).toBe('completed');
    expect((await world.read('login', { actionId: login.actionId })).authorizationUrl).toBeNull();
    expect(await stateOf(await ready(context.newThread()), 'guarded')).toBe('connected');
    expect(await Bun.file(`${world.stateRoot}/hq.sqlite-wal`).text()).not.toContain('/authorize');
  });
}
