import { describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { completed, taskWorld } from '../../support/delegation.ts';
import { createWorld, FORMS, NODE, REPOSITORY, rejection } from '../../support/world.ts';

const FORBIDDEN = { code: 'JG_AGENT_HQ_COLLABORATION_FORBIDDEN', kind: 'access-denied' };
const INVALID = { kind: 'invalid-request' };
const NOTE = { summary: 'Note', body: '' };

/** The lead is working on a request that may only read `src`. */
async function narrowed(options) {
  const world = await taskWorld(options);
  world.scope = (pathPrefix) => [{ workspaceRoot: world.workspaceRoot, pathPrefix }];
  world.request = await world.task.request('lead', 'Narrow', { effects: ['read'], scopes: world.scope('./src//') });
  world.turn = await world.turnOf(world.request);
  world.delegate = (fields) => world.tool(world.lead, 'hq_delegate', { to: 'peer', ...NOTE, ...fields });
  return world;
}

describe('an agent', () => {
  test('cannot name another sender, in any tool', async () => {
    await using world = await taskWorld();
    for (const { name, inputSchema } of world.fake.context.agentTools.descriptors) {
      expect(inputSchema.additionalProperties).toBe(false);
      const { error } = await world.tool(world.lead, name, { actor: { kind: 'agent', agentId: world.peer } });
      expect(error.message).toContain('"actor"');
    }
    const { message } = await world.tool(world.lead, 'hq_message_publish', { ...NOTE, streamId: null });
    expect(message.author).toEqual({ kind: 'agent', agentId: world.lead });
    const subscription = { streamId: world.task.id, isSubscribed: true, agentId: world.peer };
    expect((await world.tool(world.lead, 'hq_subscription_set', subscription)).error).toMatchObject(FORBIDDEN);
    expect((await world.tool(world.peer, 'hq_message_publish', { ...NOTE, id: message.id })).error.kind).toBe(
      'state-conflict',
    );
  });

  test("cannot do the owner's work, or forge a parent", async () => {
    await using world = await narrowed();
    const base = { id: randomUUID(), taskId: world.task.id };
    const { policy } = await world.task.read('task-read', {});
    const requestId = world.request.id;
    const child = {
      kind: 'message-publish',
      streamId: base.taskId,
      messageKind: 'request',
      ...NOTE,
      request: { targetAgentId: world.peer },
    };
    for (const [actor, command] of [
      [world.lead, { kind: 'task-policy-set', policy }],
      [world.lead, { kind: 'request-dispatch', requestId }],
      [world.lead, { kind: 'request-resolve', requestId, outcome: 'completed', summary: 'x' }],
      [world.lead, { kind: 'grant-create', skill: { name: 'a', mode: 'b' }, effects: [], scopes: [] }],
      [world.lead, child],
      [world.peer, { kind: 'request-cancel', requestId }],
      [world.peer, { ...child, parentRequestId: requestId }],
      [
        { kind: 'host', operatorRef: 'local' },
        { ...child, parentRequestId: requestId },
      ],
      [{ kind: 'host', operatorRef: 'other' }, { kind: 'task-pause' }],
    ])
      expect(await rejection(world.as(actor, { ...base, ...command }))).toMatchObject(FORBIDDEN);
  });

  test('cannot pass on more than its request has', async () => {
    await using world = await narrowed();
    mkdirSync(join(world.workspaceRoot, 'src'));
    symlinkSync(world.workspaceRoot, join(world.workspaceRoot, 'src/up'));
    for (const fields of [
      { effects: ['write'] },
      ...['', 'src-other', 'src/up/docs'].map((path) => ({ scopes: world.scope(path) })),
    ])
      expect((await world.delegate(fields)).error).toMatchObject(FORBIDDEN);
    expect((await world.delegate({ scopes: world.scope('src/../docs') })).error).toMatchObject(INVALID);
    expect((await world.delegate({ scopes: [{ workspaceRoot: world.root, pathPrefix: '' }] })).error.kind).toBe(
      'access-denied',
    );
    expect(
      (await world.tool(world.lead, 'hq_sessions_list', { provider: 'fake', workspaceRoot: world.workspaceRoot }))
        .error,
    ).toMatchObject(FORBIDDEN);
    expect(await world.task.getRequest((await world.delegate({})).requestId).read()).toMatchObject({
      effects: ['read'],
      scopes: world.scope('src'),
      parentRequestId: world.request.id,
      parentActionId: world.turn.requestId,
    });
  });

  test('spawns no more than the budget, and nothing wider than itself', async () => {
    await using world = await narrowed({ policy: { spawnLimit: 2 } });
    const spawn = (id, provider = 'fake') =>
      world.tool(world.lead, 'hq_agent_spawn', { id, provider, purpose: 'Help' });
    expect((await spawn(randomUUID(), 'nobody')).error).toMatchObject(INVALID);
    const results = await Promise.all(Array.from({ length: 5 }, () => spawn(randomUUID())));
    const spawned = results.filter(({ error }) => !error);
    expect(spawned.map(({ member }) => member.permissions)).toMatchObject(
      Array(2).fill({ effects: ['read'], scopes: world.scope('src') }),
    );
    expect(await spawn(spawned[0].id)).toEqual(spawned[0]);
    expect([(await world.task.status()).task.spawnCount, (await world.hq.threads.list()).length]).toEqual([2, 4]);
    expect(
      await rejection(world.task.request(spawned[0].member.agentId, 'Write', { effects: ['write'] })),
    ).toMatchObject(FORBIDDEN);
  });

  test("reads nothing of another task, by that task's ID or by its own", async () => {
    await using world = await taskWorld();
    const { task, stranger } = await world.newTask(['stranger']);
    const secret = await task.request('stranger', 'Secret');
    await (await world.turnOf(secret)).answer(completed('Secret'));
    const { lastReportId: reportId } = await secret.read();
    for (const [name, args] of [
      ['hq_message_read', { messageId: secret.id }],
      ['hq_request_read', { requestId: secret.id }],
      ['hq_report_read', { reportId }],
      ['hq_messages_list', { streamId: task.id }],
      ['hq_messages_search', { text: 'Secret', streamId: task.id }],
      ['hq_delegate', { to: stranger, ...NOTE }],
    ]) {
      expect((await world.tool(world.lead, name, { ...args, taskId: task.id })).error).toMatchObject(FORBIDDEN);
      expect((await world.tool(world.lead, name, args)).error.kind).toBe('not-found');
    }
    expect((await world.tool(world.lead, 'hq_messages_search', { text: 'Secret' })).data).toEqual([]);
    expect((await world.tool(world.lead, 'hq_identity', { taskId: task.id })).error).toMatchObject(FORBIDDEN);
  });

  test('in two tasks must say which, and has only the one that it is working for', async () => {
    await using world = await taskWorld();
    const other = await world.hq.tasks.create({
      title: 'Other',
      members: { same: await world.hq.threads.get(world.lead) },
    });
    expect((await world.tool(world.lead, 'hq_peers_list')).error.message).toContain('give a taskId');
    await world.turnOf(await other.request('same', 'Work'));
    expect((await world.tool(world.lead, 'hq_peers_list')).data).toMatchObject([{ role: 'same' }]);
    expect((await world.tool(world.lead, 'hq_peers_list', { taskId: world.task.id })).error).toMatchObject(FORBIDDEN);
  });

  test('that is revoked loses its work, its reads and its replays', async () => {
    await using world = await narrowed();
    const note = { ...NOTE, id: randomUUID(), taskId: world.task.id };
    await world.tool(world.lead, 'hq_message_publish', note);
    await world.task.change('member-revoke', { agentId: world.lead });
    expect((await world.request.read()).state).toBe('canceled');
    expect((await world.tool(world.lead, 'hq_message_publish', note)).error).toMatchObject(FORBIDDEN);
    expect((await world.tool(world.lead, 'hq_messages_list')).error).toMatchObject(FORBIDDEN);
    expect((await rejection(world.task.change('member-resume', { agentId: world.lead }))).kind).toBe('state-conflict');
  });

  test('whose CLI repeats a call changes nothing twice, and more than 32 calls at once are refused', async () => {
    await using world = await taskWorld();
    const publish = () => world.tool(world.lead, 'hq_message_publish', NOTE, 'call-1');
    expect(await publish()).toEqual(await publish());
    const { nativeId } = await world.thread(world.lead);
    const calls = Array.from({ length: 40 }, () =>
      world.fake.context.agentTools.call({ nativeId, name: 'hq_identity' }),
    );
    expect((await Promise.all(calls)).filter(({ isError }) => isError)).toHaveLength(8);
  });
});

describe('a grant', () => {
  const skill = { name: 'review', mode: 'deep' };
  const row = { name: 'review', path: null, isEnabled: true, invocation: '/review' };

  async function granted(rows = [row], terms = {}) {
    const world = await taskWorld({ session: { readSkills: async () => ({ rows, isComplete: true }) } });
    world.terms = { effects: ['read'], scopes: [{ workspaceRoot: world.workspaceRoot, pathPrefix: '' }], ...terms };
    world.grant = await world.task.change('grant-create', { skill, ...world.terms, agentIds: [world.peer] });
    world.ask = (fields, to = 'peer') =>
      world.task.request(to, 'Review', { skill, grantId: world.grant.id, grantRevision: 1, ...fields });
    return world;
  }

  test('must cover the skill, mode, revision, agent and effects', async () => {
    await using world = await granted();
    for (const fields of [{ skill: { ...skill, mode: 'fast' } }, { grantRevision: 2 }, { effects: ['write'] }])
      expect(await rejection(world.ask(fields))).toMatchObject(FORBIDDEN);
    expect(await rejection(world.ask({}, 'lead'))).toMatchObject(FORBIDDEN);
    expect(await rejection(world.ask({ grantId: null }))).toMatchObject(INVALID);
    const [{ id: grantId }] = (await world.tool(world.lead, 'hq_grants_list')).data;
    const turn = await world.turnOf(
      await world.tool(world.lead, 'hq_delegate', { to: 'peer', ...NOTE, grantId, arguments: 'a b' }),
    );
    expect(turn.text).toStartWith('/review deep\n');
    expect(await world.tool(world.peer, 'hq_invocation_read')).toMatchObject({
      request: { skill, arguments: 'a b' },
      actionId: turn.requestId,
      grant: { id: grantId },
    });
  });

  test.each(['grant-revoke', 'grant-update'])(
    '%s stops the tools of a running turn, and the next turn',
    async (kind) => {
      await using world = await granted();
      const turn = await world.turnOf(await world.ask());
      const next = await world.ask();
      await world.task.change(kind, { grantId: world.grant.id, ...(kind === 'grant-update' && world.terms) });
      expect((await world.tool(world.peer, 'hq_peers_list')).error).toMatchObject(FORBIDDEN);
      expect((await world.tool(world.peer, 'hq_identity')).identity.invocation.blockedReason).toBe('grant-changed');
      await turn.answer(completed('Done'));
      expect((await next.wait()).request.dispatchBlockedReason).toBe('grant-changed');
    },
  );

  test.each([
    ['disabled', [{ ...row, isEnabled: false }]],
    ['there twice', [row, { ...row, path: '/other' }]],
    ['spelled otherwise', [{ ...row, name: 'Review' }]],
  ])('for a skill that is %s sends nothing', async (_name, rows) => {
    await using world = await granted(rows);
    expect((await (await world.ask()).wait()).request.dispatchBlockedReason).toBe('skill-unavailable');
    expect(world.fake.turns).toEqual([]);
  });
});

describe('the bridge', () => {
  test.each(Object.keys(FORMS))('on %s speaks MCP as its session, until its credential is revoked', async (form) => {
    await using world = await taskWorld();
    const { nativeId } = await world.thread(world.lead);
    const { server, revoke } = world.fake.context.agentTools.lease(nativeId);
    const path = server.env.JG_AGENT_HQ_BRIDGE_FILE;
    expect([path, dirname(path)].map((each) => statSync(each).mode & 0o777)).toEqual([0o600, 0o700]);
    expect(JSON.stringify(server)).not.toContain(JSON.parse(readFileSync(path, 'utf8')).token);
    const [command, ...args] = FORMS[form];
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioClientTransport({ command, args: [...args, 'agent-bridge'], env: server.env }));
    const identify = async () => {
      const { isError, content } = await client.callTool({ name: 'hq_identity' });
      return { isError, blocks: content.length, ...JSON.parse(content[0].text) };
    };
    try {
      expect((await client.listTools()).tools.map(({ name }) => name)).toContain('hq_delegate');
      expect(await identify()).toMatchObject({ isError: false, blocks: 1, identity: { agentId: world.lead } });
      revoke();
      expect(await identify()).toMatchObject({ isError: true, error: FORBIDDEN });
      expect(existsSync(dirname(path))).toBe(false);
    } finally {
      await client.close();
    }
  });

  test("an ACP session's credential is nowhere in the state root, and ends with its thread or its controller", async () => {
    await using world = await createWorld();
    const serve = () => world.serve([`--acp-agent=mine=${NODE} "${REPOSITORY}/test/support/acp-agent.ts"`]);
    const open = () => world.hq.threads.create({ provider: 'mine' });
    await serve();
    const files = (cwd, pattern) => [...new Bun.Glob(pattern).scanSync({ cwd, absolute: true, dot: true })];
    const tokens = () =>
      files(world.env.TMPDIR, 'jg-agent-hq-bridge-*/*').map((path) => JSON.parse(readFileSync(path, 'utf8')).token);
    const use = (token) => world.read('agent-tool', { token, name: 'hq_identity' });
    const thread = await open();
    await thread.send('{}').result;
    const [first] = tokens();
    expect((await use(first)).isError).toBe(false);
    const stored = files(world.stateRoot, '**');
    expect(stored.filter((path) => readFileSync(path).includes(first))).toEqual([]);

    await thread.close();
    expect([tokens(), await rejection(use(first))]).toMatchObject([[], FORBIDDEN]);
    await open();
    const [second] = tokens();
    await world.killController();
    await serve();
    expect([tokens(), await rejection(use(second))]).toMatchObject([[], FORBIDDEN]);
    await open();
    await world.cli(['stop']);
    expect(tokens()).toEqual([]);
  });

  test('is left out with --no-agent-tools, and a request still runs', async () => {
    await using world = await createWorld();
    await world.serve(['--no-agent-tools']);
    for (const provider of ['claude', 'codex']) {
      const { stderr } = await world.cli(['task', 'run', `Plain ${provider}`, '--lead', provider]);
      expect(stderr).toContain('The controller failed this request.');
      expect(JSON.stringify((await world.model.waitForRequest(`Plain ${provider}`)).body)).not.toContain('hq_');
      expect((await world.read('capabilities', { provider })).operations.agentTools.state).toBe('unsupported');
    }
  });
});
