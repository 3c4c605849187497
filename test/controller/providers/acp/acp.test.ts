import { expect, test } from 'bun:test';
import { join } from 'node:path';
import fc from 'fast-check';
import { AGENT, agentWorld, chunk, play } from '../../../support/acp-world.ts';
import { write } from '../../../support/git.ts';
import { createWorld, NODE, rejection } from '../../../support/world.ts';

const SETTINGS = '.config/jg-agent-hq/settings.json';
const options = (...kinds) => kinds.map((kind) => ({ kind, optionId: `id-${kind}`, name: `${kind} for this session` }));

test.each(['executable', 'Node'])(
  'on the %s, the operator adds agents by flag and by file, and a client cannot',
  async (form) => {
    await using world = await createWorld({ form });
    const echo = async (provider) =>
      (await world.cli(['run', '{"isEcho":true}', `--provider=${provider}`, '--effort=HIGH'])).stdout;
    write(world.env.HOME, {
      [SETTINGS]: `\ufeff{\r\n"acpAgents": ${JSON.stringify({ Filed: { command: NODE, args: [AGENT, '~/x'], env: { GREETING: '你好' } }, both: 'absent' })}\r\n}\r\n`,
    });
    expect(JSON.parse(await echo('filed'))).toEqual([[join(world.env.HOME, 'x')], '你好', 'high']);
    expect((await world.cli(['run', 'Hi', '--provider=both'])).error.message).toContain(
      'The command of both, absent, is not on PATH',
    );
    expect((await world.cli(['run', 'Hi', '--provider=gemini'])).error.message).toContain(
      'npm install -g @google/gemini-cli',
    );
    await world.cli(['stop']);
    await world.serve([`--acp-agent=Both=${NODE} "${AGENT}" 'a b' --x=$HOME *`]);
    expect(JSON.parse(await echo('both'))[0]).toEqual(['a b', '--x=$HOME', '*']);
    expect((await world.read('status')).providers.map(({ provider }) => provider)).toEqual([
      'codex',
      'claude',
      'filed',
      'both',
    ]);
    const creation = { kind: 'thread-create', provider: 'both', workspaceRoot: world.workspaceRoot };
    for (const more of [{ command: 'sh' }, { provider: '/bin/sh' }, { settings: { command: 'sh' } }])
      expect((await rejection(world.act({ ...creation, ...more }))).kind).toBe('invalid-request');
  },
);

test('a flag or a settings file that is wrong stops the controller from starting, and says why', async () => {
  await using world = await createWorld();
  const refusal = async (args, more) => (await world.cli(['serve', ...args], more)).error.message;
  for (const [flag, words] of [
    ['mine', 'NAME=COMMAND'],
    ['mine=', 'is empty'],
    ['my agent=x', 'my agent'],
    ['mine=a | b', 'No shell'],
    ['claude=x', 'twice'],
  ])
    expect(await refusal([`--acp-agent=${flag}`])).toContain(words);
  for (const [content, words] of [
    ['{', 'not valid JSON'],
    ['{"agents":{}}', 'agents'],
    ['{"acpAgents":{"a":"x","A":"y"}}', 'twice'],
  ]) {
    write(world.env.HOME, { [SETTINGS]: content });
    expect((await world.cli(['managed-threads'])).error.message).toMatch(
      new RegExp(`(?=.*settings.json)(?=.*${words})`),
    );
  }
  write(world.workspaceRoot, { [SETTINGS]: '{}' });
  expect(await refusal([], { env: { ...world.env, XDG_CONFIG_HOME: join(world.workspaceRoot, '.config') } })).toContain(
    'is in a workspace',
  );
});

test('what an agent does not advertise is refused, and what is new to us is passed over', async () => {
  await using world = await agentWorld();
  const thread = await world.newThread();
  const { operations, inputSchema } = await world.hq.provider('mine').capabilities();
  for (const kind of ['thread-resume', 'thread-fork', 'threads', 'items'])
    expect(operations[kind].state).toBe('unsupported');
  expect(inputSchema.supportedMediaTypes).toEqual(['text/plain']);
  expect((await play(thread, {}, { model: 'any' })).failure.message).toContain('It offers no choice');
  const call = {
    sessionUpdate: 'tool_call',
    toolCallId: '\n',
    title: 'Look',
    kind: 'novel',
    content: [{ type: 'hologram' }],
  };
  const updates = [{ sessionUpdate: 'novel' }, null, chunk('Broken'), chunk('Whole', { _meta: { reset: true } }), call];
  const plan = { sessionUpdate: 'plan', entries: [{ content: 'Step', status: 'completed' }] };
  expect(
    await play(thread, { updates: [...updates, plan, chunk('A', { messageId: '1' }), chunk('B', { messageId: '2' })] }),
  ).toMatchObject({ status: 'completed', text: 'B' });
  const { data } = await world.read('live-items', { threadId: thread.id });
  expect(data.slice(1).map(({ text, outcome }) => outcome ?? text)).toEqual([
    'Whole',
    'failed',
    '- [x] Step',
    'A',
    'B',
  ]);
  expect(await play(thread, { updates: [chunk('Last')], exits: true })).toMatchObject({
    status: 'completed',
    text: 'Last',
  });
  await world.reached(thread.id, 'closed');
  expect((await rejection(play(thread, {}))).code).toBe('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE');
});

test('a turn that stops early fails, and a fenced value answers an output schema', async () => {
  await using world = await agentWorld();
  const thread = await world.newThread();
  for (const script of [
    ...['max_tokens', 'refusal', 'novel'].map((stopReason) => ({ answer: { stopReason } })),
    { answer: 7 },
    { error: { code: -32603, message: 'secret' } },
  ]) {
    const { status, failure } = await play(thread, script);
    expect([status, failure.code, failure.message.includes('secret')]).toEqual([
      'failed',
      'JG_AGENT_HQ_MODEL_FAILED',
      false,
    ]);
  }
  const updates = [chunk('Here:\r\n```JSON\r\n{"code": "```"}\r\n```\r\n')];
  expect((await play(thread, { updates }, { outputSchema: { type: 'object' } })).structuredOutput).toEqual({
    code: '```',
  });
});

test('a prompt that an agent has read is acknowledged before it says anything, and one that ignores a cancel is ended', async () => {
  await using world = await agentWorld({ providerTimeoutMs: 3000 });
  const thread = await world.newThread();
  const turn = thread.send('{"isMute":true}');
  await turn.accepted;
  expect((await world.read('action-wait', { actionId: turn.id, until: 'delivered' })).delivery).toBe('acknowledged');
  await thread.interrupt();
  expect([(await turn.result).status, (await thread.read()).state]).toEqual(['uncertain', 'closed']);
});

test('decisions go by the kind of an option, and no rule allows a command that only a title names', async () => {
  await using world = await agentWorld();
  const thread = await world.newThread({ rules: { allow: ['command:ls*', 'tool:*'] } });
  const ask = async (toolCall, kinds, decision) => {
    let offered;
    const onApproval = ({ presentation }) => {
      offered = presentation.decisions;
      return decision;
    };
    const { text } = await play(
      thread,
      { permission: { toolCall: { toolCallId: 'call', kind: 'execute', ...toolCall }, options: options(...kinds) } },
      { onApproval },
    );
    return [offered, JSON.parse(text).optionId];
  };
  const all = ['reject_always', 'allow_always', 'reject_once', 'allow_once'];
  expect(await ask({ rawInput: { command: 'ls' } }, all)).toEqual([undefined, 'id-allow_once']);
  expect(await ask({ title: 'ls' }, all, 'decline')).toEqual([
    ['accept', 'acceptForSession', 'decline', 'cancel'],
    'id-reject_once',
  ]);
  expect(await ask({ rawInput: { command: 'ls' } }, all.slice(0, 2), 'decline')).toEqual([
    ['acceptForSession', 'decline', 'cancel'],
    undefined,
  ]);
  expect((await ask({ title: 'jg-agent-hq_hq_identity' }, all, 'acceptForSession'))[1]).toBe('id-allow_always');
});

test.each([
  [{ SIGNED_OUT: '1' }, 'not signed in'],
  [{ VERSION: '2' }, 'does not speak version 1'],
  [{ NODE_OPTIONS: '--nonsense' }, 'exited with status 9'],
])('an agent that cannot start, with %j, fails its thread', async (env, words) => {
  await using world = await agentWorld({ env });
  expect((await rejection(world.newThread())).message).toContain(words);
});

test('whatever updates an agent sends, its turn ends with its last message and nothing left streaming', async () => {
  await using world = await agentWorld();
  const thread = await world.newThread();
  const loose = (...values) => fc.oneof(fc.constantFrom(...values), fc.jsonValue({ maxDepth: 1 }));
  const content = fc.record({
    type: loose('diff', 'content', 'text'),
    path: loose('a'),
    oldText: loose('a\n'),
    newText: loose('b\n'),
    text: loose('t'),
  });
  const update = fc.record(
    {
      sessionUpdate: fc.constantFrom(
        'tool_call',
        'tool_call_update',
        'agent_message_chunk',
        'user_message_chunk',
        'plan',
        'config_option_update',
      ),
      ...{
        toolCallId: loose('1', '2', ''),
        kind: loose('execute', 'edit'),
        status: loose('completed', 'failed'),
        rawInput: loose({ command: 'ls' }),
      },
      content: fc.oneof(content, fc.array(content, { maxLength: 2 }), loose(null)),
    },
    { requiredKeys: ['sessionUpdate'] },
  );
  const property = fc.asyncProperty(fc.array(update, { maxLength: 12 }), async (updates) => {
    expect(await play(thread, { updates: [...updates, chunk('End', { messageId: 'last' })] })).toMatchObject({
      status: 'completed',
      text: 'End',
    });
    expect((await world.read('live-items', { threadId: thread.id })).data.map(({ state }) => state)).not.toContain(
      'streaming',
    );
  });
  await fc.assert(property, {
    seed: Number(process.env.HQ_TEST_SEED ?? 1),
    numRuns: 60 * Number(process.env.HQ_TEST_SCALE ?? 1),
  });
});
