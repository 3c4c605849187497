import { expect, test } from 'bun:test';
import fc from 'fast-check';
import { HqError } from 'jg-agent-hq';
import { IDS, planWorld } from '../../support/plans.ts';

const MOVES = [
  'edit',
  'undo',
  'mark',
  'unmark',
  'approve',
  'approve',
  'start',
  'start',
  'send',
  'send',
  'finish',
  'finish',
  'resume',
  'complete',
  'revoke',
  'revise',
  'restart',
];

test('whatever is done to a plan, a turn starts only under the approved text and a live authorization, and credit needs evidence', async () => {
  const moves = fc.array(fc.tuple(fc.constantFrom(...MOVES), fc.nat(2)), { minLength: 30, maxLength: 40 });
  let started = 0;
  const play = async (steps) => {
    const model = { version: 0, approved: 0, isAuthorized: false, proved: new Set() };
    const violations = [];
    const acknowledge = async (turn) => {
      started++;
      if (model.version !== model.approved || !model.isAuthorized) violations.push({ ...model });
      turn.start();
    };
    await using world = await planWorld({ session: { acknowledge } });
    const { files, fake } = world;
    let thread;
    const setVersion = (version) => {
      files.write(
        'plan.md',
        files.read('plan.md').replace(/Write CSV.*/, `Write CSV files.${' Again.'.repeat(version)}`),
      );
      model.version = version;
    };
    const mark = (index, status) =>
      files.write(
        'milestones.md',
        files
          .read('milestones.md')
          .replace(new RegExp(`[a-z ]+(?=\\n\\*\\*Milestone ID:\\*\\* ${IDS[index]})`), ` ${status}`),
      );
    const end = async (work) => {
      await work;
      model.isAuthorized = false;
    };
    const act = {
      edit: (index) => setVersion(index + 1),
      undo: () => setVersion(model.approved),
      mark: (index) => mark(index, 'done'),
      unmark: (index) => mark(index, 'pending'),
      approve: () => world.approve().then(() => Object.assign(model, { approved: model.version })),
      async start(index) {
        const scopes = await world.authorize();
        model.isAuthorized = true;
        thread = await world.bound(scopes[index % scopes.length]);
        await thread.send('Work').accepted;
      },
      send: () => thread?.send('More').accepted,
      async finish() {
        const { activeActionId: id } = (await thread?.read()) ?? {};
        fake.turns.find(({ requestId }) => requestId === id)?.complete();
        if (id) await world.settled({ id });
      },
      resume: () => thread?.resumeQueue(),
      complete: (index) => world.complete(IDS[index]).then(() => model.proved.add(IDS[index])),
      revoke: () => end(world.change('revoke')),
      revise: () => end(world.change('revision-begin')),
      restart: () => end(world.runtime.close().then(() => world.start())),
    };
    for (const [name, index] of steps) {
      await Promise.resolve(act[name](index)).catch((error) => {
        if (!(error instanceof HqError) || error.kind !== 'state-conflict') throw error;
      });
      const actionId = (await thread?.read())?.activeActionId;
      if (actionId) await world.read('action-wait', { actionId, until: 'delivered' });
    }
    expect(violations).toEqual([]);
    for (const { id, isCompleted, status } of await world.plan.milestones())
      if (isCompleted) expect([status, model.proved.has(id)]).toEqual(['done', true]);
    for (const index of IDS.keys()) mark(index, 'pending');
    await world.approve();
    for (const id of IDS) await world.complete(id);
    expect((await world.plan.status()).state).toBe('completed');
  };
  await fc.assert(fc.asyncProperty(moves, play), {
    seed: Number(process.env.HQ_TEST_SEED ?? 6),
    numRuns: 12 * Number(process.env.HQ_TEST_SCALE ?? 1),
    endOnFailure: true,
  });
  expect(started).toBeGreaterThan(10);
});
