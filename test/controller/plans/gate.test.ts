import { describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { cpSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { completed, requestReached, sha256, taskWorld } from '../../support/delegation.ts';
import { closedFor, IDS, MILESTONES, milestone, planWorld } from '../../support/plans.ts';
import { rejection } from '../../support/world.ts';

const skillOf = (name) => ({ name, description: '', path: null, scope: null, isEnabled: true, invocation: `/${name}` });
const WITH_SKILLS = {
  provider: { capabilities: async () => ({ operations: { skills: true, steer: true } }) },
  session: {
    readSkills: async () => ({ rows: ['jg-plan', 'jg-feedback'].map(skillOf), isPartial: false }),
    steer: async () => {},
  },
};
const refusal = (turn) => rejection(turn.accepted);
const texts = ({ fake }) => fake.turns.map(({ text }) => text);

describe('authority', () => {
  test('is given step by step, each for the exact revision, and each once', async () => {
    await using world = await planWorld({ isApproved: false });
    const { plan, change } = world;
    const authorize = { mode: 'step', milestoneIds: IDS };
    expect((await change('register')).status.state).toBe('needs-plan-approval');
    expect((await rejection(change('authorize', authorize))).reason).toBe('plan-unapproved');
    const stale = { ...(await world.revision()), breakdownDigest: null };
    expect((await rejection(change('approve', { subject: 'plan', expected: stale }))).reason).toBe('stale-revision');
    expect((await change('approve', { subject: 'plan' })).status.state).toBe('needs-breakdown');
    expect((await rejection(change('approve', { subject: 'sequence' }))).reason).toBe('not-finalized');
    const id = randomUUID();
    const finalized = await change('finalize', { id });
    expect(finalized).toMatchObject({
      kind: 'finalized',
      content: MILESTONES,
      status: { state: 'needs-sequence-approval' },
    });
    expect(await change('finalize', { id })).toEqual(finalized);
    expect((await rejection(change('register', { id }))).message).toContain('already used');
    expect((await rejection(change('authorize', authorize))).reason).toBe('sequence-unapproved');
    expect((await change('approve', { subject: 'sequence' })).status.state).toBe('ready');
    for (const milestoneIds of [[], [randomUUID()]])
      await rejection(change('authorize', { mode: 'step', milestoneIds }));

    const { authorization, revision: expected } = (await change('authorize', { mode: 'step', milestoneIds: [IDS[0]] }))
      .status;
    const check = async (more) =>
      (
        await plan.read('check-execution', {
          authorizationId: authorization.id,
          milestoneId: IDS[0],
          expected,
          ...more,
        })
      ).blocker?.reason;
    const asked = [
      {},
      { milestoneId: IDS[1] },
      { milestoneId: null },
      { mode: 'auto' },
      { expected: stale },
      { authorizationId: id },
    ];
    expect(await Promise.all(asked.map(check))).toEqual([
      undefined,
      ...Array(3).fill('not-authorized'),
      'stale-revision',
      'superseded',
    ]);
    await world.complete(IDS[0]);
    expect([(await change('finalize', { id })).kind, await check()]).toEqual(['status', 'completed']);
    expect((await rejection(change('authorize', authorize))).reason).toBe('completed');
  });

  test('covers a plan without milestones as a whole, once', async () => {
    await using world = await planWorld({ milestones: null, isApproved: false });
    await world.change('approve', { subject: 'plan' });
    world.files.edit('plan.md', 'pending', 'done');
    expect((await rejection(world.authorize())).message).toStartWith('plan.md:5: The plan is marked done');
    world.files.edit('plan.md', 'done', 'pending');
    const [scope] = await world.authorize();
    await (await world.bound(scope)).send('Work').accepted;
    expect([scope.milestoneId, (await world.plan.status()).state]).toEqual([null, 'in-progress']);
    expect(await world.change('finalize')).toMatchObject({ content: null });
    expect((await world.complete(null)).state).toBe('completed');
    expect(world.files.read('plan.md')).toContain('status: done');
    expect((await rejection(world.authorize())).reason).toBe('completed');
    world.files.edit('plan.md', 'CSV', 'TSV');
    expect((await world.approve()).completedCount).toBe(0);
    expect(world.files.read('plan.md')).toContain('status: in progress');
  });

  test('ends with its controller, and is not made by editing the record', async () => {
    await using world = await planWorld();
    const [scope] = await world.authorize();
    const thread = await world.bound(scope);
    await world.runtime.close();
    await world.start();
    const { runtimeEpoch } = await world.read('status');
    world.files.edit('coordination.json', /"runtimeEpoch": ".*"/, `"runtimeEpoch": "${runtimeEpoch}"`);
    expect(await refusal(thread.send('Work'))).toMatchObject(closedFor('restarted'));
    expect(await world.plan.status()).toMatchObject({ state: 'ready', authorization: { isActive: false } });
  });

  test('is withheld by a stale skills binding, though the digests are the same', async () => {
    await using world = await planWorld({ isApproved: false });
    const { planDigest } = await world.revision();
    const binding = `---\njg_skills:\n  plan_id: export\n  plan_revision: 1\n  plan_fingerprint: "${planDigest}"\n---\n`;
    world.files.write('milestones.md', binding + MILESTONES);
    const { revision, skillsBinding } = await world.approve();
    world.files.edit('plan.md', 'revision: 1', 'revision: 2');
    const stale = { revision, skillsBinding: 'stale', state: 'needs-breakdown', approvals: { sequence: null } };
    expect([skillsBinding, await world.plan.status()]).toMatchObject(['current', stale]);
    for (const refused of [world.authorize(), world.complete(IDS[0])].map(rejection))
      expect((await refused).code).toBe('JG_AGENT_HQ_PLAN_INVALID');
    await world.change('approve', { subject: 'plan' });
    world.files.edit('milestones.md', 'plan_revision: 1', 'plan_revision: 2');
    expect((await world.plan.status()).state).toBe('ready');
  });
});

describe('a running turn', () => {
  test.each([
    ['a changed requirement', ({ files }) => files.edit('milestones.md', 'part 3', 'more'), 'contract-changed'],
    ['deleted milestones', ({ files }) => rmSync(files.path('milestones.md')), 'contract-changed'],
    ['a deleted folder', ({ files }) => rmSync(files.directory, { recursive: true }), 'invalid'],
    ['a moved folder', ({ files }) => renameSync(files.directory, `${files.directory} old`), 'invalid'],
    [
      'an edit after its parent was replaced',
      ({ files, workspaceRoot }) => {
        renameSync(workspaceRoot, `${workspaceRoot} old`);
        cpSync(`${workspaceRoot} old`, workspaceRoot, { recursive: true });
        files.edit('plan.md', 'CSV', 'TSV');
      },
      'contract-changed',
    ],
    ['broken front matter', ({ files }) => files.edit('plan.md', 'id: export', 'id: [export'), 'invalid'],
    ['a bare done marker', ({ files }) => files.edit('milestones.md', 'in progress', 'done'), 'done-without-evidence'],
    ['a revocation', ({ change }) => change('revoke'), 'revoked'],
    ['another authorization', ({ authorize }) => authorize(), 'superseded'],
  ])('is interrupted by %s, with its queue and no other thread', async (_name, cause, reason) => {
    await using world = await planWorld(WITH_SKILLS);
    const free = await world.bound(undefined);
    await free.send('Other').accepted;
    const { thread, running, queued, turn } = await world.working();
    await cause(world);
    expect([(await running.result).status, (await queued.result).status]).toEqual(['interrupted', 'paused']);
    expect(await refusal(thread.send('More'))).toMatchObject(closedFor(reason));
    expect(await rejection(thread.resumeQueue())).toMatchObject(closedFor(reason));
    expect([texts(world), (await free.read()).state]).toEqual([['Other', turn.text], 'running']);
  });

  test('stays stopped when the edit is undone, and says what it cut', async () => {
    await using world = await planWorld();
    const { thread, running } = await world.working();
    world.files.edit('plan.md', 'CSV', 'TSV');
    await running.result;
    world.files.edit('plan.md', 'TSV', 'CSV');
    const closure = { reason: 'contract-changed', interruptedActionIds: [running.id] };
    expect(await world.plan.status()).toMatchObject({ state: 'in-progress', authorization: { closure } });
    expect(await refusal(thread.send('More'))).toMatchObject(closedFor('contract-changed'));
  });

  test('that edits the plan as its last act releases nothing', async () => {
    await using world = await planWorld();
    const { queued, turn } = await world.working();
    world.files.edit('plan.md', 'CSV', 'TSV');
    turn.complete();
    expect([(await queued.result).status, world.fake.turns.length]).toEqual(['paused', 1]);
  });

  test('goes on through edits that change no requirement', async () => {
    await using world = await planWorld(WITH_SKILLS);
    const { thread, running, turn } = await world.working();
    const stamped = world.files.read('plan.md');
    await thread.steer('Faster');
    expect([stamped.includes('status: in progress\nupdated_at'), world.files.read('plan.md')]).toEqual([true, stamped]);
    world.files.edit('milestones.md', 'Milestone 3:', 'Milestone 7:');
    world.files.write('plan.md', `\ufeff${stamped.replace('revision: 1', 'revision: 5').replaceAll('\n', '\r\n')}`);
    turn.complete();
    await world.fake.turn('Queued');
    expect((await running.result).status).toBe('completed');
  });

  test('may finish after its milestone is completed, but takes no more input', async () => {
    await using world = await planWorld(WITH_SKILLS);
    const { thread, running, queued, turn } = await world.working();
    await world.complete(IDS[0]);
    expect(await rejection(thread.steer('More'))).toMatchObject(closedFor('completed'));
    turn.complete();
    expect([(await running.result).status, (await queued.result).status]).toEqual(['completed', 'paused']);
  });

  test('that the agent begins by itself is stopped too', async () => {
    const interrupted = Promise.withResolvers();
    await using world = await planWorld({ session: { interrupt: async (turnId) => interrupted.resolve(turnId) } });
    await world.bound((await world.authorize())[0]);
    await world.change('revoke');
    const { events } = world.fake.sessions[0];
    events.turnStarted({ turnId: 'own', requestId: null });
    expect(await interrupted.promise).toBe('own');
    events.turnCompleted({ turnId: 'own', requestId: null, state: 'interrupted', text: null });
  });

  test('can be declined, but not approved, once its plan has changed', async () => {
    await using world = await planWorld({ session: { interrupt: async () => {} } });
    const { thread, running, turn } = await world.working();
    turn.ask();
    const { approvalId } = await running.result;
    world.files.edit('plan.md', 'CSV', 'TSV');
    expect(await rejection(world.hq.approvals.reply(approvalId, 'accept'))).toMatchObject(closedFor('stale-revision'));
    await world.hq.approvals.reply(approvalId, 'decline');
    await thread.rename('renamed');
    turn.complete('interrupted');
  });
});

describe('a thread', () => {
  test('keeps one scope while it lives, and its queued input keeps that for good', async () => {
    await using world = await planWorld();
    const { scopes, thread, queued } = await world.working();
    for (const plan of [scopes[1], null])
      expect((await refusal(thread.send('Switch', { plan }))).message).toContain('Close it');
    await thread.interrupt();
    await world.event(thread.id, ({ type }) => type === 'turn-completed');
    await thread.close();
    const [fresh] = await world.authorize();
    await thread.resume(undefined, { plan: fresh });
    expect((await rejection(thread.resumeQueue())).message).toContain(queued.id);
    await queued.interrupt();
    await thread.resumeQueue();
    expect(await thread.plan()).toEqual(fresh);
    await thread.close();
    await thread.resume(undefined, { plan: null });
    expect(await thread.plan()).toBeNull();
  });

  test('is bound by its first guided input, and an ID cannot be reused under another scope', async () => {
    await using world = await planWorld();
    const [first, second] = await world.authorize();
    const thread = await world.bound(undefined);
    const { id } = await thread.send('Work', { plan: first }).accepted;
    expect([await thread.plan(), (await thread.send('Work', { id, plan: first }).accepted).id]).toEqual([first, id]);
    expect((await refusal(thread.send('Work', { id, plan: second }))).message).toContain('already used');
    expect(world.files.read('milestones.md')).toBe(MILESTONES.replace('pending', 'in progress'));
    const close = { id: randomUUID(), command: { kind: 'thread-close', threadId: thread.id }, plan: first };
    expect((await rejection(world.read('action', { action: close }))).message).toContain('takes no plan');
  });

  test('passes its scope on to a fork', async () => {
    await using world = await planWorld({
      provider: { capabilities: async () => ({ operations: { 'thread-fork': true } }) },
    });
    const [scope] = await world.authorize();
    expect(await (await (await world.bound(scope)).fork()).plan()).toEqual(scope);
  });

  test('takes an assessment of the expected revision after its work has ended, and nothing else', async () => {
    await using world = await planWorld(WITH_SKILLS);
    const [scope] = await world.authorize();
    const thread = await world.bound(scope);
    const expectedPlan = scope.revision;
    const feedback = { skill: 'jg-feedback' };
    await world.change('revoke');
    for (const turn of [
      thread.send(feedback),
      thread.send('Text', { expectedPlan }),
      thread.send({ skill: 'jg-plan' }, { expectedPlan }),
    ])
      expect(await refusal(turn)).toMatchObject(closedFor('revoked'));
    expect((await refusal(thread.send(feedback, { expectedPlan: null }))).message).toContain('bound to a plan');
    const [first, second] = [thread.send(feedback, { expectedPlan }), thread.send(feedback, { expectedPlan })];
    await second.accepted;
    const turn = await world.fake.turn('/jg-feedback');
    world.files.edit('plan.md', 'CSV', 'TSV');
    turn.complete();
    expect([(await first.result).status, (await second.result).status, await thread.plan()]).toEqual([
      'completed',
      'paused',
      scope,
    ]);
    expect(world.files.read('milestones.md')).toBe(MILESTONES);
  });

  test('with no scope can still expect a revision', async () => {
    await using world = await planWorld({ isApproved: false });
    const thread = await world.bound(undefined);
    const expectedPlan = { ...(await world.revision()), directory: world.files.directory };
    await thread.send('Review', { expectedPlan }).accepted;
    await thread.send('Free', { expectedPlan: null }).accepted;
    world.files.edit('plan.md', 'CSV', 'TSV');
    expect(await refusal(thread.send('Review', { expectedPlan }))).toMatchObject(closedFor('stale-revision'));
  });
});

describe('a revision', () => {
  const credit = async ({ plan }) => (await plan.milestones()).map(({ isCompleted }) => isCompleted);

  test('is needed after an edit, and carries credit by ID', async () => {
    await using world = await planWorld({ plan: '# Plan\n' });
    const { files, change } = world;
    for (const id of IDS) await world.complete(id);
    const done = (text) => text.replace('pending', 'done');
    const reworded = done(milestone(1)).replace('Build', 'Make');
    files.write('milestones.md', reworded + milestone(2));
    expect((await rejection(change('finalize'))).reason).toBe('contract-changed');
    const { checkpoint } = (await change('revision-begin')).status.revising;
    expect(checkpoint.milestones.map(({ id, status }) => [id, status])).toEqual(IDS.map((id) => [id, 'done']));
    const { status } = await change('finalize');
    expect(status).toMatchObject({ state: 'needs-sequence-approval', unmatchedEvidence: [{ milestoneId: IDS[2] }] });
    expect(await credit(world)).toEqual([true, false]);

    files.write('milestones.md', reworded + done(milestone(2)) + done(milestone(3)));
    const { state, blockers, unmatchedEvidence } = await world.approve();
    expect([state, unmatchedEvidence, await credit(world)]).toEqual(['blocked', [], [true, false, true]]);
    expect(blockers).toEqual([
      {
        reason: 'done-without-evidence',
        message: expect.stringMatching(/^milestones.md:12: Milestone 2 is marked done/),
      },
    ]);
    expect((await world.complete(IDS[1])).state).toBe('completed');

    rmSync(files.path('milestones.md'));
    expect(await world.approve()).toMatchObject({ completedCount: 0, unmatchedEvidence: { length: 3 } });
  });

  test('closes the threads, then lets one planning thread start with its skill', async () => {
    await using world = await planWorld({
      ...WITH_SKILLS,
      session: {
        ...WITH_SKILLS.session,
        close: async () => writeFileSync(join(world.workspaceRoot, 'late'), 'Last words'),
      },
    });
    const { thread, running, queued } = await world.working();
    const checkouts = [{ repository: 'app', directory: world.workspaceRoot, claimReference: 'Mine', paths: ['late'] }];
    const { revising } = (await world.change('revision-begin', { checkouts })).status;
    expect(revising).toMatchObject({
      lease: 'editing',
      checkpoint: { checkouts: [{ files: [{ sha256: sha256('Last words') }] }] },
    });
    expect([(await running.result).status, (await queued.result).status, (await thread.read()).state]).toEqual([
      'interrupted',
      'paused',
      'closed',
    ]);
    expect((await rejection(world.authorize())).reason).toBe('revising');

    const planning = { kind: 'planning', revisionId: revising.revisionId, invocationId: revising.invocationId };
    const planner = await world.bound(planning);
    expect((await rejection(world.bound(planning))).message).toContain('is editing');
    expect((await refusal(planner.send('Text'))).message).toContain('starts with the skill jg-plan');
    const rewrite = planner.send({ skill: 'jg-plan' });
    const turn = await world.fake.turn('/jg-plan');
    world.files.edit('plan.md', 'id: export', 'id: [export');
    await rejection(world.plan.status());
    world.files.edit('plan.md', 'id: [export', 'id: exports');
    turn.complete();
    expect((await rewrite.result).status).toBe('completed');
    expect((await rejection(world.change('finalize'))).message).toContain('Close it');

    await world.runtime.close();
    await world.start();
    expect((await world.plan.status()).revising.lease).toBe('expired');
    expect(await refusal(planner.send('More'))).toMatchObject(closedFor('not-authorized'));
    expect((await world.plan.change('revision-invoke', {})).status.revising.lease).toBe('editing');
    expect(await world.approve()).toMatchObject({ state: 'in-progress', authorization: { isActive: false } });
  });

  test('stays closed to editing while a thread is not proved stopped', async () => {
    await using world = await planWorld({ session: { close: () => Promise.reject(new Error('Stuck')) } });
    const thread = await world.bound((await world.authorize())[0]);
    const { revising } = (await world.change('revision-begin')).status;
    expect(revising).toMatchObject({
      lease: 'blocked',
      detail: expect.stringContaining(`${thread.name} is uncertain`),
    });
    const { revisionId, invocationId } = revising;
    expect(await rejection(world.bound({ kind: 'planning', revisionId, invocationId }))).toMatchObject(
      closedFor('not-authorized'),
    );
    expect((await rejection(world.change('finalize'))).message).toContain('is uncertain');
  });

  test('can begin on documents that cannot be read', async () => {
    await using world = await planWorld();
    const revision = await world.revision();
    world.files.write('plan.md', '---\n[');
    expect((await world.plan.change('revision-begin', {})).status).toMatchObject({
      state: 'revising',
      revision: null,
      revising: { checkpoint: { revision } },
    });
  });
});

describe('a delegated request', () => {
  async function plannedTask() {
    const world = await planWorld({ world: await taskWorld() });
    const reference = { directory: world.files.directory, ...(await world.revision()), milestoneId: IDS[0] };
    await world.task.change('task-plan-set', { plan: reference });
    return Object.assign(world, { reference });
  }
  const blocked = (world, { id }) =>
    requestReached(world, id, 'pending', (event) => event.dispatchBlockedReason === 'plan-closed');

  test("writes only under its agent's own authority, and is stopped with that", async () => {
    await using world = await plannedTask();
    const request = await world.task.request('lead', 'Build');
    await blocked(world, request);
    const lead = await world.hq.threads.get(world.lead);
    await lead.close();
    await lead.resume(undefined, { plan: (await world.authorize())[0] });
    expect((await world.turnOf(request)).packet.plan).toEqual(world.reference);
    const delegate = (effects) =>
      world.tool(world.lead, 'hq_delegate', { to: 'peer', summary: 'Part', body: '', effects });
    await (await world.turnOf(await delegate(['read']))).answer(completed('Read'));
    await blocked(world, { id: (await delegate(['write'])).requestId });
    world.files.edit('plan.md', 'CSV', 'TSV');
    await requestReached(world, request.id, 'interrupted');
    await request.dispatch();
    expect((await request.wait()).request.dispatchBlockedReason).toBe('plan-closed');
    expect(world.fake.turns).toHaveLength(2);
  });

  test('reads under the revision alone, and a reference must be current and within its task', async () => {
    await using world = await plannedTask();
    const { reference, task } = world;
    for (const [change, kind] of [
      [{ milestoneId: IDS[1] }, 'access-denied'],
      [{ milestoneId: randomUUID() }, 'not-found'],
      [{ breakdownDigest: null }, 'state-conflict'],
    ])
      expect((await rejection(task.request('lead', 'Read', { plan: { ...reference, ...change } }))).kind).toBe(kind);
    const [first, second] = [
      await task.request('lead', 'One', { effects: ['read'] }),
      await task.request('lead', 'Two', { effects: ['read'] }),
    ];
    const turn = await world.turnOf(first);
    world.files.edit('plan.md', 'CSV', 'TSV');
    await world.plan.status();
    expect((await world.tool(world.lead, 'hq_invocation_read')).blockedReason).toBe('plan-closed');
    await turn.answer(completed('Read'));
    await blocked(world, second);
    expect([await world.read('thread-plan', { threadId: world.lead }), world.files.read('milestones.md')]).toEqual([
      null,
      MILESTONES,
    ]);
  });
});
