import { expect, test } from 'bun:test';
import fc from 'fast-check';
import { isRequestFinished } from 'jg-agent-hq';
import { asking, completed, packetOf, taskWorld, waitingFor } from '../../support/delegation.ts';

const ROLES = ['lead', 'peer', 'third'];
const POLICY = { concurrencyLimit: 2, automaticTurnLimit: 14 };
const MOVES = [
  'ask',
  'ask',
  'delegate',
  'delegate',
  'delegate',
  'finish',
  'finish',
  'finish',
  'question',
  'garble',
  'input',
  'cancel',
  'interrupt',
  'lose',
  'close',
  'pause',
  'resume',
  'restart',
];
const refused = (error) => expect(['state-conflict', 'access-denied']).toContain(error.kind);

/** The requests once the controller has nothing left to do by itself, with each running one's turn. */
async function atRest(world) {
  for (;;) {
    const threads = await world.hq.threads.list();
    const ids = (await Array.fromAsync(world.task.requests())).map(({ id }) => id);
    const requests = await Promise.all(ids.map((id) => world.task.getRequest(id).read()));
    const isMoving = ({ state, dispatchBlockedReason, currentActionId }) =>
      (state === 'pending' && !dispatchBlockedReason) ||
      (state === 'canceled' &&
        threads.some(({ activeActionId }) => currentActionId && activeActionId === currentActionId));
    const isSame = JSON.stringify(threads) === JSON.stringify(await world.hq.threads.list());
    if (!isSame || requests.some(isMoving)) continue;
    const running = requests.filter(({ state }) => state === 'running');
    const turns = await Promise.all(
      running.map(({ currentActionId }) => world.fake.turnThat(({ requestId }) => requestId === currentActionId)),
    );
    await Promise.all(
      turns.map(({ requestId: actionId }) => world.read('action-wait', { actionId, until: 'delivered' })),
    );
    return { threads, requests, running: running.map((request, index) => ({ ...request, turn: turns[index] })) };
  }
}

function checkState({ threads, requests, running }) {
  expect(running.length).toBeLessThanOrEqual(POLICY.concurrencyLimit);
  expect(new Set(running.map(({ assigneeAgentId }) => assigneeAgentId)).size).toBe(running.length);
  for (const { state, dispatchBlockedReason: reason, assigneeAgentId, childRequestIds } of requests) {
    // Nothing waits for what has already happened.
    if (reason === 'agent-busy') expect(threads.find(({ id }) => id === assigneeAgentId).state).toBe('running');
    if (reason === 'concurrency-limit')
      expect(requests.filter(({ currentActionId }) => currentActionId).length).toBeGreaterThanOrEqual(
        POLICY.concurrencyLimit,
      );
    if (state === 'waiting-children')
      expect(requests.filter(({ id }) => childRequestIds.includes(id)).every(isRequestFinished)).toBe(false);
  }
}

function end(world, { id: requestId, turn }, answer) {
  turn.complete('completed', JSON.stringify({ requestId, childRequestIds: [], requiredAuthority: null, ...answer }));
  return world.settled({ id: turn.requestId });
}

async function move(world, { requests, running }, name, choice) {
  const { task } = world;
  const choose = (list) => list[choice % list.length];
  const working = choose(running);
  const unfinished = requests.filter((request) => !isRequestFinished(request));
  const requestId = choose(
    name === 'input' ? unfinished.filter(({ state }) => state === 'needs-input') : unfinished,
  )?.id;
  if (name === 'ask') await task.request(choose(ROLES), 'Work');
  else if (name === 'pause' || name === 'resume') await task[name]();
  else if (name === 'close')
    await world.perform({ kind: 'thread-close', threadId: world[choose(ROLES)] }).catch(refused);
  else if (name === 'restart') await world.runtime.close().then(() => world.start());
  else if (name === 'input' && requestId) await task.change('request-input', { requestId, text: 'Go on' });
  else if (name === 'cancel' && requestId) await task.change('request-cancel', { requestId });
  else if (!working) return;
  else if (name === 'delegate')
    await world.tool(working.assigneeAgentId, 'hq_delegate', {
      to: ROLES[(choice >> 2) % 3],
      summary: 'Part',
      body: '',
    });
  else if (name === 'question') await end(world, working, asking('Which?', choice & 4 ? 'requester' : 'operator'));
  else if (name === 'garble') await end(world, working, { outcome: 'nonsense' });
  else if (name === 'interrupt') await world.perform({ kind: 'interrupt', threadId: working.assigneeAgentId });
  else if (name === 'lose') {
    working.turn.session.events.lost({ error: new Error('Gone'), isStopped: (choice & 4) === 0 });
    await world.settled({ id: working.turn.requestId });
  } else if (name === 'finish') {
    const children = unfinished.filter(({ parentRequestId }) => parentRequestId === working.id).map(({ id }) => id);
    await end(world, working, children.length > 0 ? waitingFor(...children) : completed('Done'));
  }
}

test('whatever happens in a task, limits hold, nothing is sent twice, and it can be brought to its end', async () => {
  const moves = fc.array(fc.tuple(fc.constantFrom(...MOVES), fc.nat(255)), { minLength: 15, maxLength: 30 });
  const property = fc.asyncProperty(moves, async (sequence) => {
    await using world = await taskWorld({ roles: ROLES, policy: POLICY });
    const step = async (name, choice) => {
      const state = await atRest(world);
      checkState(state);
      await move(world, state, name, choice);
      return state;
    };
    for (const [name, choice] of sequence) await step(name, choice);
    const { policy, automaticTurnCount } = await world.task.read('task-read', {});
    expect(automaticTurnCount).toBeLessThanOrEqual(POLICY.automaticTurnLimit);

    await world.task.change('task-policy-set', { policy: { ...policy, automaticTurnLimit: 1000 } });
    await step('resume', 0);
    for (let state = await atRest(world); !state.requests.every(isRequestFinished); state = await atRest(world)) {
      const name = state.running.length > 0 ? 'finish' : 'input';
      if (name === 'input') expect(state.requests.map((request) => request.state)).toContain('needs-input');
      await step(name, 0);
    }
    const { turns } = world.fake;
    const reportIds = turns.flatMap(({ text }) =>
      packetOf(text).children.flatMap(({ reportId, excerpt }) => (excerpt === undefined ? [] : reportId)),
    );
    for (const ids of [reportIds, turns.map(({ requestId }) => requestId)]) expect(new Set(ids).size).toBe(ids.length);
    expect((await atRest(world)).requests.reduce((sum, { dispatchCount }) => sum + dispatchCount, 0)).toBe(
      turns.length,
    );
  });
  await fc.assert(property, {
    seed: Number(process.env.HQ_TEST_SEED ?? 5),
    numRuns: 12 * Number(process.env.HQ_TEST_SCALE ?? 1),
    endOnFailure: true,
  });
});
