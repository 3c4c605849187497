import { expect, test } from 'bun:test';
import { randomBytes, randomUUID } from 'node:crypto';
import { HqEventSchema, HqResponseSchema } from 'jg-agent-hq/contracts';
import { rejection, say, scripted } from '../../../support/world.ts';

export function turnCases(context) {
  test('streams a turn, and keeps its whole result with its token usage', async () => {
    const { world } = context;
    const thread = await context.anyThread();
    const turn = thread.send(
      scripted(world, { kind: 'command', command: 'echo hi' }, say(['One, ', 'two, ', 'three.'])),
      { onApproval: () => 'accept' },
    );
    const events = await Array.fromAsync(turn);

    const deltas = events.filter(({ type }) => type === 'item-delta');
    expect(deltas.map(({ offset, text }) => [offset, text])).toEqual([
      [0, 'One, '],
      [5, 'two, '],
      [10, 'three.'],
    ]);
    const types = events.map(({ type }) => type);
    expect(types.indexOf('turn-started')).toBeWithin(0, types.indexOf('item-delta'));
    expect(types.lastIndexOf('item-delta')).toBeLessThan(types.indexOf('turn-completed'));
    for (const event of events) expect(HqEventSchema.parse(event)).toEqual(event);

    const response = await world.hq.request({ kind: 'action-receipt', actionId: turn.id });
    expect(HqResponseSchema.parse(response)).toEqual(response);
    expect(response.result).toMatchObject({
      delivery: 'acknowledged',
      completion: 'completed',
      failure: null,
      queuedInput: null,
    });
    expect(response.result.result).toEqual({
      state: 'completed',
      format: 'text',
      text: 'One, two, three.',
      structuredOutput: null,
      isComplete: true,
      failure: null,
      usage: context.lacks('usage across tool calls')
        ? null
        : expect.objectContaining({ inputTokens: 200, cachedInputTokens: 40, outputTokens: 20, scope: 'turn' }),
      ...(thread.provider === 'claude' && { cost: { usd: expect.closeTo(0.001048, 6), isEstimate: false } }),
    });
    const { data, hasGap } = await world.read('live-items', { threadId: thread.id });
    expect(hasGap).toBe(false);
    expect(data.at(0)).toMatchObject({ kind: 'user-message', actionId: turn.id });
    expect(data.filter(({ kind }) => kind === 'agent-message')).toMatchObject([
      { text: 'One, two, three.', state: 'awaiting-flush' },
    ]);

    expect((await thread.send('Again').result).usage.inputTokens).toBe(100);
  });

  test('carries any text both ways, unchanged', async () => {
    const { world } = context;
    const text = 'line\u2028separator\u2029 日本語 🙂 "quoted" \\ \u001b[31m\r\nend';
    const prompt = `/clear @secret.txt ${scripted(world, say(text))} ${text}`;
    const thread = await context.anyThread();
    expect(await thread.send(prompt).result).toMatchObject({ status: 'completed', text });
    expect(world.model.requests.at(-1).prompt).toBe(prompt);
  });

  context.given('quick starts')('keeps a result that is far longer than its live preview', async () => {
    const { world } = context;
    // Gemini CLI stops a model that repeats itself.
    const text = context.lacks('patience with repetition')
      ? randomBytes(50_000).toString('hex')
      : 'word '.repeat(2_000_000).trim();
    const thread = await context.newThread();
    const outcome = await thread.send(scripted(world, say(text))).result;
    expect(outcome.text === text).toBe(true);
    const preview = (await world.read('live-items', { threadId: thread.id })).data.at(-1);
    expect([preview.text.length, preview.isTruncated]).toEqual([65_536, true]);
  });

  test('runs an action once, however often it is sent, and refuses its ID for anything else', async () => {
    const { world } = context;
    const [thread, other] = await Promise.all([
      context.anyThread(),
      context.world.hq.threads.create({ provider: 'claude' }),
    ]);
    const prompt = scripted(world, say('Once.'));
    const id = randomUUID();
    const receipts = await Promise.all(Array.from({ length: 8 }, () => world.send('message', thread.id, prompt, id)));
    expect(new Set(receipts.map(({ createdAt }) => createdAt)).size).toBe(1);
    const receipt = await world.settled(receipts[0]);
    expect(await world.send('message', thread.id, prompt, id.toUpperCase())).toEqual(receipt);
    expect(world.model.timesPrompted(prompt)).toBe(1);

    for (const [threadId, text] of [
      [thread.id, 'Something else'],
      [other.id, prompt],
    ]) {
      expect(await rejection(world.send('message', threadId, text, id))).toMatchObject({
        code: 'JG_AGENT_HQ_ACTION_CONFLICT',
      });
    }
  });

  test('runs queued inputs in order, each as a turn of its own, and lets one be withdrawn', async () => {
    const { world } = context;
    const gate = Promise.withResolvers();
    const prompts = [
      scripted(world, say('0', { after: gate.promise })),
      ...['1', '2', '3'].map((text) => scripted(world, say(text))),
    ];
    const thread = await context.anyThread();
    const turns = prompts.map((prompt) => thread.send(prompt));
    await turns[3].accepted;

    expect(await world.receipt(turns[1].id)).toMatchObject({
      delivery: 'queued',
      queuedInput: { kind: 'text', text: prompts[1] },
    });
    expect((await rejection(world.send('message', thread.id, 'Now'))).message).toContain('use queue');
    await world.perform({ kind: 'queue-cancel', threadId: thread.id, actionId: turns[2].id });
    gate.resolve();

    const outcomes = await Promise.all(turns.map(({ result }) => result));
    expect(outcomes.map(({ status, text }) => text ?? status)).toEqual(['0', '1', 'canceled', '3']);
    expect(world.model.requests.map(({ prompt }) => prompts.indexOf(prompt)).filter((index) => index >= 0)).toEqual([
      0, 1, 3,
    ]);
  });

  test('reports a model error as a failure, pauses what was queued, and takes new input', async () => {
    const { world } = context;
    const gate = Promise.withResolvers();
    const thread = await context.anyThread();
    const failing = thread.send(scripted(world, { kind: 'fail', status: 400, after: gate.promise }));
    const queued = thread.send(scripted(world, say('Later.')));
    await queued.accepted;
    gate.resolve();

    expect(await failing.result).toMatchObject({
      status: 'failed',
      text: null,
      failure: { code: 'JG_AGENT_HQ_MODEL_FAILED' },
    });
    expect((await world.receipt(failing.id)).result).toMatchObject({ failure: 'native-error', isComplete: false });
    const { data } = await world.read('live-items', { threadId: thread.id });
    expect(data.findLast(({ kind }) => kind === 'notice').text).toContain('Scripted failure 400');
    expect((await queued.result).status).toBe('paused');

    expect(await thread.send(scripted(world, say('Fresh.'))).result).toMatchObject({
      status: 'completed',
      text: 'Fresh.',
    });
    expect(await thread.read()).toMatchObject({ state: 'idle', queuedCount: 1, pausedCount: 1 });
    await thread.resumeQueue();
    expect(await queued.wait()).toMatchObject({ status: 'completed', text: 'Later.' });
  });

  context.given('HTTP statuses')('says that refused credentials need a sign-in', async () => {
    const thread = await context.anyThread();
    const { status, failure } = await thread.send(scripted(context.world, { kind: 'fail', status: 401 })).result;
    expect([status, failure.code]).toEqual(['failed', 'JG_AGENT_HQ_PROVIDER_SIGNED_OUT']);
  });
}
