import { describe, expect, test } from 'bun:test';
import { RequestError } from '@agentclientprotocol/sdk';
import fc from 'fast-check';
import { explainError } from '../../../../src/controller/providers/acp/errors.ts';
import { AGENT, agentWorld, chunk, play, QWEN_PERMISSION } from '../../../support/acp-world.ts';
import { openTerminal } from '../../../support/terminal.ts';
import { createWorld, NODE, rejection } from '../../../support/world.ts';

const LOADS = { agentCapabilities: { loadSession: true } };
const chosenIn = ({ text }) => JSON.parse(text).optionId;

async function noticesOf(world, thread) {
  const items = await Array.fromAsync((await world.hq.sessions.get(thread.name)).items());
  return items.map(({ kind, text }) => (['notice', 'todo-list'].includes(kind) ? text : kind));
}

describe("an agent's own options", () => {
  test('are shown and chosen by ID, and a plain decision never guesses among them', async () => {
    await using world = await agentWorld();
    const thread = await world.newThread();
    const { approvalId, actionId } = await play(thread, { permission: QWEN_PERMISSION });
    expect((await world.read('approval', { approvalId })).presentation).toMatchObject({
      decisions: ['accept', 'decline', 'cancel'],
      options: [
        {
          id: 'proceed_always_project',
          label: 'Always Allow in project: touch *',
          kind: 'allow-always',
          decision: null,
        },
        { id: 'proceed_always_user', kind: 'allow-always', decision: null },
        { id: 'proceed_once', kind: 'allow-once', decision: 'accept' },
        { id: 'cancel', kind: 'reject-once', decision: 'decline' },
      ],
    });
    for (const wrong of ['acceptForSession', { optionId: 'imagined' }])
      expect((await rejection(world.hq.approvals.reply(approvalId, wrong))).message).toContain('"proceed_always_user"');
    await world.hq.approvals.reply(approvalId, { optionId: 'proceed_always_project' });
    expect(chosenIn(await (await world.hq.turns.get(actionId)).result)).toBe('proceed_always_project');
    expect(chosenIn(await play(thread, { permission: QWEN_PERMISSION }, { onApproval: () => 'always' }))).toBe(
      'proceed_once',
    );

    const [, forGood] = QWEN_PERMISSION.options;
    const permission = { toolCall: { toolCallId: '1' }, options: [forGood] };
    const onApproval = ({ presentation }) =>
      presentation.decisions.includes('acceptForSession') ? 'acceptForSession' : 'decline';
    expect(chosenIn(await play(thread, { permission }, { onApproval }))).toBeUndefined();
  });

  test('are chosen by a rule only when exactly one allows once', async () => {
    await using world = await agentWorld();
    const thread = await world.newThread({ rules: { allow: ['command:good'] } });
    const kinds = fc.array(fc.constantFrom('allow_once', 'allow_always', 'reject_once', 'reject_always', 'novel'), {
      maxLength: 5,
    });
    const property = fc.asyncProperty(kinds, async (offered) => {
      const options = offered.map((kind, index) => ({ kind, optionId: String(index), name: 'For this session' }));
      const toolCall = { toolCallId: '1', kind: 'execute', rawInput: { command: 'good' } };
      const fitting = options.filter(({ kind }) => kind === 'allow_once');
      const outcome = await play(thread, { permission: { toolCall, options } }, { onApproval: () => 'cancel' });
      expect(outcome.text ? chosenIn(outcome) : undefined).toBe(fitting.length === 1 ? fitting[0].optionId : undefined);
    });
    await fc.assert(property, {
      seed: Number(process.env.HQ_TEST_SEED ?? 1),
      numRuns: 40 * Number(process.env.HQ_TEST_SCALE ?? 1),
    });
  });

  test('are chosen with --option, and by number at the prompt', async () => {
    await using world = await createWorld();
    await world.serve([`--acp-agent=mine=${NODE} "${AGENT}"`]);
    const run = ['run', JSON.stringify({ permission: QWEN_PERMISSION }), '--provider=mine'];
    const { stderr } = await world.cli(run);
    expect(stderr).toContain('--option=proceed_always_user  Always Allow for user: touch *');
    const [, approvalId, actionId] = stderr.match(/approve (\S+)[\s\S]*wait (\S+)/);
    for (const [words, ...args] of [
      ['"deny"', 'approve', '--option=cancel'],
      ['"approve"', 'deny', '--option=proceed_once'],
      ['Choose one of', 'approve', '--option=proceed_once', '--always'],
    ])
      expect((await world.cli([...args, approvalId])).error.message).toContain(words);
    await world.cli(['approve', approvalId, '--option=Proceed_Always_User']);
    expect((await world.cli(['wait', actionId])).stdout).toContain('"proceed_always_user"');

    await using terminal = openTerminal(world, run);
    await terminal.shows('1. Always Allow in project: touch * (the agent remembers this)');
    await terminal.shows("an option's number, [d]etails: ");
    terminal.type('1\n');
    await terminal.shows('"proceed_always_project"');
    expect(await terminal.exited).toBe(0);
  });
});

describe('signing in', () => {
  const browser = { id: 'web', name: 'Log in with Example' };
  const terminal = { id: 'setup', name: 'Set up', type: 'terminal' };
  const keys = [
    { id: 'first-key', name: 'First' },
    { id: 'second', name: 'Second', description: 'Needs `SECOND_KEY`' },
  ];
  const signingIn = (authMethods, signsIn, { setup, agentInfo, ...more } = {}) =>
    agentWorld({ setup: { handshake: { authMethods, agentInfo }, signsIn, ...setup }, ...more });
  const attempts = (world) => world.calls().filter((call) => /^(authenticate|session\/new)/.test(call));

  test.each([
    ['the only method that needs no person', [browser, terminal, keys[0]], 'first-key', {}],
    ['the method whose key is set', keys, 'second', { env: { SECOND_KEY: 'set' } }],
    ['the configured method', [...keys, browser], 'web', { authMethod: 'Web', env: { FIRST_KEY: 'set' } }],
  ])('uses %s, and asks again once', async (_name, methods, wanted, more) => {
    await using world = await signingIn(methods, wanted, more);
    expect((await play(await world.newThread(), {})).status).toBe('completed');
    expect(attempts(world)).toEqual(['session/new', `authenticate ${wanted}`, 'session/new']);
  });

  test.each([
    [
      'several might do',
      [...keys, browser, terminal],
      {},
      /"setup" \(Set up\).*"first-key" \(First\), "second".*"authMethod"/,
      1,
    ],
    ["it would replace the person's account", [keys[0]], { agentInfo: { name: 'gemini-cli' } }, /"first-key"/, 1],
    [
      'the configured one is for a terminal',
      [terminal, keys[0]],
      { authMethod: 'setup' },
      /authMethod, "setup", is not/,
      1,
    ],
    ['it does not help', [keys[0]], {}, /with "first-key" did not help/, 3],
    [
      'it is refused',
      [keys[0]],
      { setup: { errors: { authenticate: { code: -32603, message: 'No key' } } } },
      /No key/,
      2,
    ],
    [
      'it never ends',
      [keys[0]],
      { setup: { errors: { authenticate: 'silence' } }, providerTimeoutMs: 4000 },
      /for a person/,
      2,
    ],
  ])('says what to do when %s', async (_name, methods, more, words, callCount) => {
    await using world = await signingIn(methods, 'nothing', more);
    const { code, message } = await rejection(world.newThread());
    expect([code, message, attempts(world).length]).toEqual([
      'JG_AGENT_HQ_PROVIDER_SIGNED_OUT',
      expect.stringMatching(words),
      callCount,
    ]);
  });

  test('never sends a refused prompt again, and signs in before the next', async () => {
    await using world = await signingIn([keys[0]], undefined);
    const thread = await world.newThread();
    expect((await play(thread, { error: { code: -32000, message: 'Expired' } })).failure.message).toContain('Expired');
    await play(thread, {});
    expect(world.calls().filter((call) => /^authenticate|prompt/.test(call))).toEqual([
      'session/prompt',
      'authenticate first-key',
      'session/prompt',
    ]);
  });
});

test('a session is loaded when the resume that its agent advertises is missing', async () => {
  const handshake = { agentCapabilities: { loadSession: true, sessionCapabilities: { resume: {} } } };
  await using world = await agentWorld({ setup: { handshake } });
  const thread = await world.newThread();
  await play(thread, {});
  const { nativeId } = await thread.read();
  await thread.close();
  expect([(await play(thread, {})).status, (await thread.read()).nativeId]).toEqual(['completed', nativeId]);
  expect(world.calls().filter((call) => /new|resume|load/.test(call))).toEqual([
    'session/new',
    'session/resume',
    'session/load',
  ]);
});

test('a list of sessions goes on past an empty page, and ends at a cursor that comes round again', async () => {
  const pages = {
    first: { ids: [], nextCursor: 'a' },
    a: { ids: ['one'], nextCursor: 'b' },
    b: { ids: [], nextCursor: 'c' },
    c: { ids: ['two'], nextCursor: 'a' },
  };
  await using world = await agentWorld({
    setup: { handshake: { agentCapabilities: { sessionCapabilities: { list: {} } } }, pages },
  });
  const { data } = await world.read('threads', { provider: 'mine' });
  expect(data.map(({ nativeId }) => nativeId).sort()).toEqual(['one', 'two']);
});

describe("the cause in an error's data", () => {
  const error = {
    code: -32603,
    message: 'Internal error',
    data: { details: 'Model m-4 is unknown to hunter2hunter2.' },
  };
  const cause = 'Internal error: Model m-4 is unknown to [redacted]';
  const env = { MY_API_KEY: 'hunter2hunter2' };

  test('is in the failure of a thread that does not open', async () => {
    await using world = await agentWorld({ env, setup: { errors: { 'session/new': error } } });
    expect((await rejection(world.newThread())).message).toBe(`mine refused to start a session: ${cause}.`);
  });

  test("is in a turn's failure and its conversation, also once the agent has forgotten the turn", async () => {
    await using world = await agentWorld({ env, setup: { handshake: LOADS } });
    const thread = await world.newThread();
    await play(thread, { number: 1 });
    expect((await play(thread, { error })).failure.message).toContain(cause);
    await play(thread, { number: 3 });
    expect(await noticesOf(world, thread)).toContain(cause);
    await thread.close();
    const turn = ['user-message', 'agent-message'];
    expect(await noticesOf(world, thread)).toEqual([...turn, cause, ...turn]);
  });

  test('is in the conversation of a thread whose only turn failed, open or closed', async () => {
    await using world = await agentWorld({ env, setup: { handshake: LOADS } });
    const thread = await world.newThread();
    await play(thread, { error });
    expect(await noticesOf(world, thread)).toEqual(['user-message', cause]);
    await thread.close();
    expect(await noticesOf(world, thread)).toEqual([cause]);
  });

  test('never quotes a credential, wherever it stands', () => {
    const token = fc.stringMatching(/^[a-zA-Z]{4}\d[a-zA-Z\d]{12,40}$/);
    const wrap = fc.constantFrom(
      'Bearer %',
      'api_key=%',
      '"token": "%"',
      'https://me:%@example.com',
      'sk-%',
      'AIza%',
      '?key=%&x',
    );
    const nest = fc.constantFrom(
      (text) => text,
      (details) => ({ details }),
      (message) => ({ error: { message } }),
      (reason) => ({ errors: [{ reason }] }),
    );
    const property = fc.property(token, wrap, nest, fc.nat(620), (secret, wrapper, toData, padding) => {
      const text = `Refused ${'.'.repeat(padding)} ${wrapper.replace('%', secret)} today`;
      const explained = explainError(new RequestError(-32603, 'Internal error', toData(text)), {});
      expect([explained.includes('Refused'), explained.includes(secret.slice(0, 5))]).toEqual([true, false]);
    });
    fc.assert(property, { seed: Number(process.env.HQ_TEST_SEED ?? 1), numRuns: 300 });
  });
});

test('a to-do list is in the conversation once, live and after a restart, whether or not the agent replays it', async () => {
  await using world = await agentWorld({ setup: { handshake: LOADS } });
  const thread = await world.newThread();
  const todos = (...statuses) => statuses.map((status, index) => ({ content: `Step\n${index + 1}`, status }));
  const plan = (...statuses) => ({ sessionUpdate: 'plan', entries: todos(...statuses) });
  const call = {
    sessionUpdate: 'tool_call',
    toolCallId: '1',
    title: 'todowrite',
    status: 'completed',
    rawInput: { todos: todos('cancelled') },
  };
  const updates = [chunk('First'), plan('pending', 'pending'), plan('completed', 'in_progress'), chunk('Last')];
  expect((await play(thread, { updates })).text).toBe('Last');
  for (const update of [plan(), call]) await play(thread, { updates: [update], replayed: [update] });
  const lists = async () => (await noticesOf(world, thread)).filter((text) => !text.endsWith('-message'));
  const wanted = ['- [x] Step 1\n- [ ] Step 2 (in progress)', 'The to-do list is empty.', '- [ ] Step 1 (canceled)'];
  expect(await lists()).toEqual(wanted);
  await world.runtime.close();
  await world.start();
  expect(await lists()).toEqual(wanted);
});
