// What becomes of a call when its program is away, slow, doubled or gone. A fake provider makes the calls.
import { expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { connect } from 'jg-agent-hq';
import { fakeWorld } from '../../support/fake-provider.ts';
import { launch, NODE, REPOSITORY, rejection } from '../../support/world.ts';

const DEFINITION = { description: 'A tool', inputSchema: { type: 'object' } };

async function toolWorld(options) {
  const capabilities = async () => ({ operations: { programTools: true } });
  const world = await fakeWorld({ provider: { capabilities }, ...options });
  return Object.assign(world, {
    program: (more) => connect({ ...world.options, workspaceRoot: world.workspaceRoot, autoStart: false, ...more }),
    /** A thread with one tool, `tool`, that no program runs. */
    unattended: async (limits) => (await world.create({ tools: { tool: { ...DEFINITION, ...limits } } })).threadId,
    call: async (threadId, more) => {
      const { nativeId } = await world.thread(threadId);
      return world.fake.context.agentTools.call({ nativeId, name: 'tool', arguments: {}, ...more });
    },
    records: async (threadId) => (await world.read('tool-calls', { threadId })).data,
    offered: async (threadId) =>
      (await world.read('tool-calls-wait', { programId: randomUUID(), threadIds: [threadId] })).offered[0].id,
  });
}

test('a call waits for a program that connects late, and fails unrun for one that does not', async () => {
  await using world = await toolWorld();
  const hasty = await world.unattended({ waitMs: 20 });
  expect(await world.call(hasty)).toEqual({
    isError: true,
    text: expect.stringMatching(/within 0.02 seconds.*did not run/),
  });
  expect(await world.records(hasty)).toMatchObject([{ state: 'failed', reason: 'program-away', startedAt: null }]);

  const patient = await world.unattended();
  const answer = world.call(patient);
  await world.offered(patient);
  await world.hq.threads.get(patient, { tools: { tool: { ...DEFINITION, run: () => 'Here now' } } });
  expect(await answer).toEqual({ isError: false, text: 'Here now' });
});

test('of two programs only one runs a call, however often the CLI sends it, and after a restart none does', async () => {
  await using world = await toolWorld({ agentTools: false });
  await using second = await world.program();
  let runs = 0;
  const tools = { tool: { ...DEFINITION, run: () => ++runs } };
  const thread = await world.hq.threads.create({ provider: 'fake', name: 'shared', tools });
  await second.threads.create({ provider: 'fake', name: 'shared', ifExists: 'reuse', tools });
  const repeat = async () => (await world.call(thread.id, { callId: 'one' })).text;
  expect([...(await Promise.all([repeat(), repeat()])), await repeat()]).toEqual(['1', '1', '1']);
  await world.runtime.close();
  await world.start();
  await thread.resume();
  expect(await repeat()).toContain('It was not run again');
  expect((await world.call(thread.id, { callId: 'two' })).text).toBe('2');
});

test('a call whose program dies is uncertain, and is not given to the next', async () => {
  await using world = await toolWorld();
  const threadId = await world.unattended();
  const script = `
    import { connect } from 'jg-agent-hq';
    const hq = await connect({ stateRoot: process.argv[1], autoStart: false });
    const run = () => { setTimeout(() => process.exit(), 0); return new Promise(() => {}); };
    await hq.threads.get(process.argv[2], { tools: { tool: { description: 'Dies', waitMs: 1500, run } } });
    console.log('ready');
    await hq.serveTools();`;
  const program = launch([NODE, '--input-type=module', '-e', script, world.stateRoot, threadId], {
    cwd: REPOSITORY,
    env: world.options.env,
  });
  await program.printed('ready');
  const answer = world.call(threadId);
  await program.finished;
  let runs = 0;
  await world.hq.threads.get(threadId, { tools: { tool: { ...DEFINITION, run: () => ++runs } } });
  expect(await answer).toEqual({ isError: true, text: expect.stringMatching(/went away.*may have taken effect/) });
  expect([runs, await world.records(threadId)]).toMatchObject([0, [{ state: 'uncertain', reason: 'program-lost' }]]);
});

test.each([NODE, process.execPath])('tools alone do not keep a program running, on %s', async (runtime) => {
  await using world = await toolWorld();
  const script = `
    import { connect } from 'jg-agent-hq';
    const hq = await connect({ stateRoot: ${JSON.stringify(world.stateRoot)}, autoStart: false });
    const thread = await hq.threads.get('${await world.unattended()}', { tools: { tool: { description: 'Is idle', run() {} } } });
    console.log(...(await thread.read()).toolNames);`;
  const program = launch([runtime, '--input-type=module', '-e', script], { cwd: REPOSITORY, env: world.options.env });
  expect(await program.finished).toMatchObject({ status: 0, stdout: 'tool\n' });
});

test('a call that outlasts its time or its controller is uncertain, until the program says how it ended', async () => {
  await using world = await toolWorld();
  const programId = randomUUID();
  const claimed = async (limits) => {
    const threadId = await world.unattended(limits);
    const answer = world.call(threadId, { arguments: { word: '字' } });
    const callId = await world.offered(threadId);
    expect(await world.read('tool-call-claim', { programId, callId })).toEqual({
      isClaimed: true,
      arguments: { word: '字' },
    });
    return { threadId, callId, answer };
  };
  const slow = await claimed({ timeoutMs: 20 });
  expect((await slow.answer).text).toContain('did not finish within 0.02 seconds');
  const cut = await claimed();
  await world.runtime.close();
  await world.start();
  for (const [{ threadId, callId }, reason] of [
    [slow, 'timeout'],
    [cut, 'controller-stopped'],
  ]) {
    expect(await world.records(threadId)).toMatchObject([{ state: 'uncertain', reason }]);
    expect((await rejection(world.read('tool-call-finish', { programId: randomUUID(), callId, text: '' }))).kind).toBe(
      'not-found',
    );
    expect(await world.read('tool-call-finish', { programId, callId, text: 'Late' })).toMatchObject({
      state: 'completed',
      reason,
    });
  }
  await world.read('prune', { olderThanMs: 0 });
  expect(await world.records(cut.threadId)).toEqual([]);
});

test('in any order of claims, results and a cancellation, one program at most gets a call, and the model is told the truth', async () => {
  await using world = await toolWorld();
  const threadId = await world.unattended();
  const programs = [randomUUID(), randomUUID()];
  const step = fc.record({
    kind: fc.constantFrom('claim', 'finish', 'cancel'),
    program: fc.constantFrom(0, 1),
    isAwaited: fc.boolean(),
  });
  const property = fc.asyncProperty(fc.array(step, { maxLength: 6 }), async (steps) => {
    const canceling = new AbortController();
    const answer = world.call(threadId, { signal: canceling.signal });
    const callId = await world.offered(threadId);
    const owners = new Set();
    const take = {
      claim: (programId) =>
        world
          .read('tool-call-claim', { programId, callId })
          .then(({ isClaimed }) => isClaimed && owners.add(programId)),
      finish: (programId) =>
        owners.has(programId) && world.read('tool-call-finish', { programId, callId, text: programId }),
      cancel: () => canceling.abort(),
    };
    const pending = [];
    for (const { kind, program, isAwaited } of steps) {
      pending.push(take[kind](programs[program]));
      if (isAwaited) await pending.at(-1);
    }
    await Promise.all(pending);
    canceling.abort();
    const [{ text, isError }, [owner, other]] = [await answer, [...owners]];
    expect(other).toBeUndefined();
    if (isError) expect(text).toContain(owner ? 'may have taken effect' : 'did not run');
    else expect(text).toBe(owner);
    expect((await world.records(threadId))[0].startedAt === null).toBe(owner === undefined);
  });
  await fc.assert(property, { seed: Number(process.env.HQ_TEST_SEED ?? 1), numRuns: 60 });
});

test('a program that stands by does not start a controller that was stopped', async () => {
  await using world = await toolWorld();
  await using program = await world.program({ autoStart: true });
  const thread = await program.threads.create({
    provider: 'fake',
    tools: { tool: { ...DEFINITION, run: () => 'Back' } },
  });
  await world.runtime.close();
  const late = { kind: 'tool-call-finish', programId: randomUUID(), callId: randomUUID(), text: '' };
  await rejection(program.request(late, AbortSignal.timeout(300)));
  // This would be refused if another controller had the state root.
  await world.start();
  await world.perform({ kind: 'thread-resume', threadId: thread.id, operatorConfirmation: 'Test' });
  expect((await world.call(thread.id)).text).toBe('Back');
});

test.each([
  [{ 'two words': {} }, 'Expected a name'],
  [{ hq_identity: {} }, 'not with hq_'],
  [{ 'a-b': {}, a_b: {} }, 'hyphen and an underscore'],
  [{ tool: { run: undefined } }, 'needs a run function'],
  [{ tool: { inputSchema: { type: 'string' } } }, 'must be "object"'],
  [{ tool: { inputSchema: { type: 'object', required: 1 } } }, 'inputSchema of tool is not a valid JSON Schema'],
  [{ tool: { parameters: {} } }, 'parameters'],
])('the tools %j are refused', async (given, message) => {
  await using world = await toolWorld();
  const tools = Object.fromEntries(
    Object.entries(given).map(([name, tool]) => [name, { ...DEFINITION, run() {}, ...tool }]),
  );
  expect((await rejection(world.hq.threads.create({ provider: 'fake', tools }))).message).toContain(message);
  expect(await world.hq.threads.list()).toEqual([]);
});

test('a provider that does not say that it takes tools or MCP servers is not given them in silence', async () => {
  await using world = await fakeWorld();
  for (const setup of [{ tools: { tool: DEFINITION } }, { mcpServers: { one: { command: 'one' } } }])
    expect((await rejection(world.create(setup))).code).toBe('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE');
});
