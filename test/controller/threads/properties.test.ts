import { expect, test } from 'bun:test';
import fc from 'fast-check';
import { HqError, isReceiptFinal, isReceiptSettled } from 'jg-agent-hq';
import { fakeWorld } from '../../support/fake-provider.ts';

const seed = Number(process.env.HQ_TEST_SEED ?? 20_261_225);
const scale = Number(process.env.HQ_TEST_SCALE ?? 1);

test('any request gets an answer or a public error, and never an internal one', async () => {
  await using world = await fakeWorld();
  const { threadId } = await world.create();
  const kinds = [
    'action',
    'actions',
    'approval',
    'approvals',
    'capabilities',
    'events',
    'live-items',
    'managed-threads',
    'suggest-thread-name',
  ];
  const field = fc.constantFrom(
    'action',
    'threadId',
    'cursor',
    'limit',
    'topic',
    'provider',
    'afterSequence',
    'state',
    '__proto__',
  );
  const fields = fc.dictionary(
    field,
    fc.oneof(fc.anything({ withBigInt: true }), fc.string({ unit: 'binary' }), fc.constant(threadId)),
    { maxKeys: 2 },
  );
  const property = fc.asyncProperty(fc.constantFrom(...kinds), fields, async (kind, rest) => {
    const outcome = await world.runtime.request({ kind, ...rest }).catch((error) => error);
    expect(
      outcome instanceof Error ? outcome instanceof HqError && outcome.kind !== 'internal' : outcome.kind === kind,
    ).toBe(true);
  });
  await fc.assert(property, { seed, numRuns: 500 * scale });
});

const CAPABLE = {
  provider: {
    capabilities: async () => ({
      operations: { steer: true, 'thread-revert': true, 'thread-archive': true, 'thread-unarchive': true },
    }),
    setArchived: async () => {},
  },
  session: { steer: async () => {}, control: async () => ({ controlState: 'applied' }) },
};

/** What clients and a provider can do to one thread. None waits for its effect, so they overlap. */
function moves(world, threadId, sent) {
  const act = (command, id = crypto.randomUUID()) =>
    world.act({ threadId, ...command }, id).then(() => sent.push([command, id]), expectRefusal);
  const input = (kind) => () => act({ kind, input: { kind: 'text', text: crypto.randomUUID() } });
  const turn = () => world.fake.turns.findLast(({ session }) => session === world.fake.sessions.at(-1));
  return {
    message: input('message'),
    queue: input('queue'),
    queueAgain: input('queue'),
    repeat: () => sent.length > 0 && act(...sent.at(-1)),
    cancel: () => sent.length > 0 && act({ kind: 'queue-cancel', actionId: sent.at(-1)[1] }),
    interrupt: () => act({ kind: 'interrupt' }),
    resumeQueue: () => act({ kind: 'queue-resume' }),
    close: () => act({ kind: 'thread-close' }),
    recover: () => act({ kind: 'thread-recover', operatorConfirmation: 'A test' }),
    reply: async () => {
      const [approval] = (await world.read('approvals', { threadId })).data;
      if (approval)
        await act({ kind: 'reply', approvalId: approval.id, response: { kind: 'decision', decision: 'accept' } });
    },
    steer: () => turn() && act({ kind: 'steer', turnId: turn().turnId, text: 'More' }),
    revert: () => act({ kind: 'thread-revert', beforeTurnId: 'any' }),
    archive: () => act({ kind: 'thread-archive' }),
    unarchive: () => act({ kind: 'thread-unarchive' }),
    complete: () => turn()?.complete(),
    fail: () => turn()?.complete('failed'),
    ask: () => turn()?.ask(),
    die: () => world.fake.sessions.at(-1).events.lost({ error: new Error('Died'), isStopped: true }),
    vanish: () => world.fake.sessions.at(-1).events.lost({ error: new Error('Vanished'), isStopped: false }),
  };
}

function expectRefusal(error) {
  expect(error.kind).toBe('state-conflict');
}

test('whatever happens to a thread, an input is sent at most once and a final receipt never changes', async () => {
  const names = Object.keys(moves());
  const steps = fc.array(fc.tuple(fc.constantFrom(...names), fc.boolean()), { minLength: 10, maxLength: 60 });
  const property = fc.asyncProperty(steps, async (script) => {
    await using world = await fakeWorld(CAPABLE);
    const { threadId } = await world.create();
    const sent = [];
    const move = moves(world, threadId, sent);
    const underWay = [];
    for (const [name, isAwaited] of script) {
      underWay.push(move[name]());
      if (isAwaited) await underWay.at(-1);
    }
    await Promise.all(underWay);
    await world.runtime.close();
    await world.start();

    const delivered = world.fake.turns.map(({ requestId }) => requestId);
    expect(new Set(delivered).size).toBe(delivered.length);
    expect(new Set(world.fake.replies.map(({ promptId }) => promptId)).size).toBe(world.fake.replies.length);
    expect((await world.thread(threadId)).state).toMatch(/^(closed|uncertain)$/);
    expect((await world.read('approvals', { state: 'pending' })).data).toEqual([]);
    for (const [command, id] of sent) {
      const receipt = await world.receipt(id);
      expect(isReceiptSettled(receipt) || receipt.isPaused).toBe(true);
      if (!command.input) continue;
      if (receipt.delivery !== 'uncertain') expect(delivered.includes(id)).toBe(receipt.delivery === 'acknowledged');
      if (receipt.completion === 'completed') expect(receipt.result.text).toBe(`Re: ${command.input.text}`);
    }
    const finals = new Set();
    for await (const { type, receipt } of await world.read('subscribe', { afterSequence: 0 })) {
      if (type === 'subscribed') break;
      if (!receipt) continue;
      expect(finals.has(receipt.id)).toBe(false);
      if (isReceiptFinal(receipt)) finals.add(receipt.id);
    }
  });
  await fc.assert(property, { seed, numRuns: 25 * scale });
});
