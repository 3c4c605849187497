import { Database } from 'bun:sqlite';
import { describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { isPreviousRuntimeStopped } from 'jg-agent-hq';
import { asking, completed, requestReached, sha256, taskWorld, waitingFor } from '../../support/delegation.ts';
import { rejection } from '../../support/world.ts';

const CONFLICT = { code: 'JG_AGENT_HQ_COLLABORATION_CONFLICT', kind: 'state-conflict' };

/** The lead is in its first turn, and has delegated to each of these. */
async function delegated(world, ...peers) {
  const request = await world.task.request('lead', 'Parent');
  const turn = await world.turnOf(request);
  const children = [];
  for (const to of peers) {
    const { requestId } = await world.tool(world.lead, 'hq_delegate', { to, summary: 'Child', body: 'Do it' });
    children.push(world.task.getRequest(requestId));
  }
  return { request, turn, children, child: children[0] };
}

describe('dispatch', () => {
  test('a request that is published twice with one ID runs once, and another payload conflicts', async () => {
    await using world = await taskWorld();
    const id = randomUUID();
    const [request] = await Promise.all([1, 2, 3].map(() => world.task.request('lead', 'Once', { id })));
    await (await world.turnOf(request)).answer(completed('Done'));
    await world.task.request('lead', 'Once', { id: id.toUpperCase() });
    expect(await rejection(world.task.request('lead', 'Other', { id }))).toMatchObject(CONFLICT);
    expect(await world.task.read('operation-read', { operationId: id })).toMatchObject({
      commandKind: 'message-publish',
      actor: { kind: 'host', operatorRef: 'local' },
      result: { request: { state: 'pending', dispatchCount: 0 } },
    });
    expect(await world.task.wait()).toEqual({ status: 'idle', approvalId: null });
    expect(world.fake.turns).toHaveLength(1);
  });

  test('one agent takes its requests in order, one at a time across tasks', async () => {
    await using world = await taskWorld();
    const other = await world.hq.tasks.create({
      title: 'Other',
      members: { same: await world.hq.threads.get(world.lead) },
    });
    const requests = [];
    for (const [task, to] of [
      [world.task, 'lead'],
      [other, 'same'],
      [world.task, 'lead'],
    ])
      requests.push(await task.request(to, 'Work'));
    for (const [index, request] of requests.entries()) {
      const turn = await world.turnOf(request);
      for (const later of requests.slice(index + 1))
        expect(await later.read()).toMatchObject({
          dispatchBlockedReason: 'agent-busy',
          pendingActionId: expect.any(String),
        });
      await turn.answer(completed(''));
    }
    expect((await requests[2].wait()).report).toMatchObject({ text: '', byteCount: 0, sha256: sha256('') });
  });

  test('the concurrency limit holds a turn back, and a wait gives its place up', async () => {
    await using world = await taskWorld({ policy: { concurrencyLimit: 1 } });
    const { turn, child } = await delegated(world, 'peer');
    expect((await child.read()).dispatchBlockedReason).toBe('concurrency-limit');
    await turn.answer(waitingFor(child.id));
    expect((await world.turnOf(child)).packet).toMatchObject({ body: 'Do it', requester: { agentId: world.lead } });
  });

  test('without automatic dispatch each turn waits for the owner, and spends no budget', async () => {
    await using world = await taskWorld({ policy: { automaticDispatch: false, automaticTurnLimit: 0 } });
    const request = await world.task.request('lead', 'Work');
    expect(await request.wait()).toMatchObject({
      status: 'blocked',
      request: { dispatchBlockedReason: 'awaiting-dispatch' },
    });
    await request.dispatch();
    await (await world.turnOf(request)).answer(completed('Done'));
    expect((await world.task.status()).task.automaticTurnCount).toBe(0);
  });

  test('of two agents that claim a request at once, one gets it', async () => {
    await using world = await taskWorld();
    const fields = {
      streamId: world.task.id,
      messageKind: 'request',
      summary: 'Open',
      body: '',
      request: { claimable: true },
    };
    const { request } = await world.task.change('message-publish', fields);
    expect((await world.tool(world.peer, 'hq_identity')).pending).toMatchObject({ claimable: 1, requests: 0 });
    const claims = await Promise.all(
      [world.lead, world.peer].map((id) => world.tool(id, 'hq_request_claim', { requestId: request.id })),
    );
    expect(claims.map(({ error }) => error?.code).sort()).toEqual([CONFLICT.code, undefined]);
    await (await world.turnOf(request)).answer(completed('Mine'));
    expect(world.fake.turns).toHaveLength(1);
  });

  test.each([
    ['task-pause', 'task-resume', 'task-paused'],
    ['member-pause', 'member-resume', 'member-paused'],
  ])('%s holds a request until %s', async (pause, resume, reason) => {
    await using world = await taskWorld();
    const fields = pause === 'member-pause' ? { agentId: world.lead } : {};
    await world.task.change(pause, fields);
    const request = await world.task.request('lead', 'Work');
    expect((await request.wait()).request.dispatchBlockedReason).toBe(reason);
    expect((await world.tool(world.lead, 'hq_messages_list')).data).toHaveLength(1);
    expect((await world.tool(world.lead, 'hq_message_publish', { summary: 'x', body: '' })).error).toMatchObject(
      CONFLICT,
    );
    expect(await rejection(world.task.change(resume, { ...fields, expectedRevision: 1 }))).toMatchObject(CONFLICT);
    await world.task.change(resume, { ...fields, expectedRevision: 2 });
    expect((await world.turnOf(request)).packet.reason).toBe('start');
  });

  test('a policy that is narrowed while a request waits is checked again before its turn', async () => {
    await using world = await taskWorld({ policy: { automaticDispatch: false } });
    const request = await world.task.request('lead', 'Write');
    const { policy } = await world.task.read('task-read', {});
    await world.task.change('task-policy-set', { policy: { ...policy, effects: ['read'], automaticDispatch: true } });
    expect((await request.wait()).request).toMatchObject({ dispatchBlockedReason: 'not-permitted', dispatchCount: 0 });
  });

  test('an input that the agent refuses fails its request, and keeps the turn that it spent', async () => {
    const { HqError } = await import('jg-agent-hq');
    const refuse = () => Promise.reject(new HqError('JG_AGENT_HQ_PROVIDER_FAILED', 'No.', { nativeRejection: true }));
    await using world = await taskWorld({ session: { acknowledge: refuse } });
    expect(await (await world.task.request('lead', 'Work')).wait()).toMatchObject({
      status: 'failed',
      request: { failureReason: 'not-delivered' },
    });
    expect((await world.task.status()).task.automaticTurnCount).toBe(1);
  });

  test('a wait hands approvals to its handler, and without one reports them', async () => {
    await using world = await taskWorld();
    const request = await world.task.request('lead', 'Work');
    const turn = await world.turnOf(request);
    expect((await request.wait({ timeoutMs: 0 })).status).toBe('timeout');
    turn.ask();
    expect(await request.wait()).toMatchObject({ status: 'needs-approval', approvalId: expect.any(String) });
    const waiting = request.wait({ onApproval: () => 'accept' });
    await world.event(world.lead, ({ type }) => type === 'approval-answered');
    await turn.answer(completed('Done'));
    expect((await waiting).status).toBe('completed');
  });
});

describe('the answer', () => {
  const own =
    (fields) =>
    ({ packet }) =>
      JSON.stringify({
        requestId: packet.requestId,
        childRequestIds: [],
        requiredAuthority: null,
        ...completed('x'),
        ...fields,
      });

  test.each([
    ['no text', () => null, 'missing-envelope'],
    ['prose', () => 'It is done.', 'invalid-envelope'],
    ['an unknown field', own({ approved: true }), 'invalid-envelope'],
    ['an unknown outcome', own({ outcome: 'done' }), 'invalid-envelope'],
    ['a lone surrogate', own({ report: '\ud800' }), 'invalid-envelope'],
    ['a question for nobody', own({ outcome: 'needs-input' }), 'invalid-envelope'],
    ['an authority with no question', own({ requiredAuthority: 'operator' }), 'invalid-envelope'],
    ['children with no wait', own({ childRequestIds: [randomUUID()] }), 'invalid-envelope'],
    ["another request's ID", own({ requestId: randomUUID() }), 'wrong-request'],
    ['no ID', own({ requestId: null }), 'wrong-request'],
    ['a wait for nothing', own({ outcome: 'waiting-children' }), 'invalid-child-wait'],
    ['a wait for a stranger', own(waitingFor(randomUUID())), 'invalid-child-wait'],
    ['a report over 1 MiB', own({ report: 'é'.repeat(524_289) }), 'report-too-large'],
  ])('with %s is a failure of the runtime, with no report', async (_name, text, failureReason) => {
    await using world = await taskWorld();
    const request = await world.task.request('lead', 'Work');
    const turn = await world.turnOf(request);
    await turn.end('completed', text(turn));
    const outcome = await request.wait();
    expect(outcome).toMatchObject({ status: 'failed', report: null, request: { failureReason, lastReportId: null } });
    const reply = await world.task.read('message-read', { messageId: outcome.request.lastReplyId });
    expect(reply).toMatchObject({ author: { kind: 'runtime' }, replyToMessageId: request.id, reportId: null });
  });

  test("an agent's own failure keeps its exact report", async () => {
    await using world = await taskWorld();
    const request = await world.task.request('lead', 'Work');
    await (await world.turnOf(request)).answer({ outcome: 'failed', report: 'No\0 disk' });
    expect(await request.wait()).toMatchObject({
      request: { failureReason: 'agent-reported' },
      report: { text: 'No\0 disk', outcome: 'failed', author: { kind: 'agent', agentId: world.lead } },
    });
  });

  test('a report is read in responses of at most 64 KiB, with a cursor that fits only its reader', async () => {
    await using world = await taskWorld();
    const text = '\u0001🙂'.repeat(40_000);
    const request = await world.task.request('lead', 'Work');
    await (await world.turnOf(request)).answer(completed(text));
    const { report } = await request.wait();
    const page = await world.task.read('report-read', { reportId: report.id });
    expect([report.text === text, Buffer.byteLength(JSON.stringify(page)) <= 65_536]).toEqual([true, true]);
    const { error } = await world.tool(world.peer, 'hq_report_read', { reportId: report.id, cursor: page.nextCursor });
    expect(error.code).toBe('JG_AGENT_HQ_CURSOR_INVALID');
    const reply = await world.task.read('message-read', { messageId: report.replyMessageId });
    expect(reply.body).toStartWith('[Excerpt of a report of 200000 bytes]');
    expect(reply.references).toEqual([{ kind: 'report', reportId: report.id, sha256: sha256(text) }]);
  });

  test('a canceled request is interrupted, and stays canceled when its report comes after all', async () => {
    const interrupted = Promise.withResolvers();
    await using world = await taskWorld({ session: { interrupt: async () => interrupted.resolve() } });
    const request = await world.task.request('lead', 'Work');
    const turn = await world.turnOf(request);
    await request.cancel();
    await interrupted.promise;
    expect((await world.tool(world.lead, 'hq_peers_list')).error.message).toContain('request-ended');
    await turn.answer(completed('Late'));
    const { state, lastReportId } = await request.read();
    expect([state, (await world.task.report(lastReportId)).text]).toEqual(['canceled', 'Late']);
    expect(await rejection(request.cancel())).toMatchObject(CONFLICT);
  });
});

describe('a wait', () => {
  test('ends once, when all its children have ended, however they did', async () => {
    await using world = await taskWorld({ roles: ['lead', 'a', 'b', 'c'] });
    const { request, turn, children } = await delegated(world, 'a', 'b', 'c');
    await turn.answer(waitingFor(...children.map(({ id }) => id)));
    await (await world.turnOf(children[0])).answer(completed('Fine'));
    await (await world.turnOf(children[1])).end('failed');
    expect(await request.read()).toMatchObject({
      state: 'waiting-children',
      waitGeneration: 1,
      continuationActionId: null,
    });
    await children[2].cancel();
    const next = await world.turnOf(request);
    expect(next.packet.children).toMatchObject([
      { state: 'completed', excerpt: 'Fine', sha256: sha256('Fine') },
      { state: 'failed', failureReason: 'native-error', noticeAuthor: 'runtime' },
      { state: 'canceled', noticeAuthor: 'host' },
    ]);
    await next.answer(completed('Summed up'));
    expect(await request.read()).toMatchObject({ dispatchCount: 2, continuationActionId: next.requestId });
    const { data } = await world.task.read('notifications-list', { agentId: world.lead });
    expect(data.slice(0, 3)).toMatchObject(Array(3).fill({ nativeActionId: next.requestId, acknowledgedAt: null }));
  });

  test('whose parent is busy with other input interrupts nothing, and comes after that', async () => {
    await using world = await taskWorld({ session: { interrupt: () => Promise.reject(new Error('Interrupted')) } });
    const { request, turn, child } = await delegated(world, 'peer');
    await world.send('queue', world.lead, 'Chat');
    await turn.answer(waitingFor(child.id));
    const chat = await world.fake.turn('Chat');
    await (await world.turnOf(child)).answer(completed('Ready'));
    expect(await request.read()).toMatchObject({ state: 'pending', dispatchBlockedReason: 'agent-busy' });
    chat.complete();
    await (await world.turnOf(request)).answer(completed('Done'));
    expect((await world.read('actions', { threadId: world.lead })).data.map(({ commandKind }) => commandKind)).toEqual([
      ...['message', 'queue', 'message', 'thread-create'],
    ]);
  });

  test('must keep an unfinished child, and a parent cannot complete ahead of one', async () => {
    await using world = await taskWorld({ roles: ['lead', 'a', 'b'] });
    const first = await delegated(world, 'a', 'b');
    await first.turn.answer(waitingFor(...first.children.map(({ id }) => id)));
    await (await world.turnOf(first.child)).answer(asking('Which?', 'requester'));
    await (await world.turnOf(first.request)).answer(waitingFor(first.child.id));
    expect((await first.request.read()).failureReason).toBe('invalid-child-wait');
    const second = await delegated(world, 'a');
    await second.turn.answer(completed('Too soon'));
    expect((await second.request.read()).failureReason).toBe('children-pending');
    await (await world.turnOf(second.child)).answer(completed('Late'));
    expect((await second.child.wait()).report.text).toBe('Late');
    expect((await second.request.read()).dispatchCount).toBe(1);
  });

  test('is woken once by a question for the requester, and never by one for the operator', async () => {
    await using world = await taskWorld();
    const { request, turn, child } = await delegated(world, 'peer');
    await turn.answer(waitingFor(child.id));
    await (await world.turnOf(child)).answer(asking('Which branch?', 'requester'));
    const asked = await world.turnOf(request);
    expect(asked.packet.children).toMatchObject([{ state: 'needs-input', excerpt: 'Which branch?' }]);
    await world.tool(world.lead, 'hq_request_input', { requestId: child.id, text: 'main' });
    await (await world.turnOf(child)).answer(asking('May I push?', 'operator'));
    const { error } = await world.tool(world.lead, 'hq_request_input', { requestId: child.id, text: 'Yes' });
    expect(error.kind).toBe('access-denied');
    await asked.answer(waitingFor(child.id));
    expect(await request.wait()).toMatchObject({ status: 'blocked', request: { waitGeneration: 2 } });
    expect((await world.tool(world.lead, 'hq_identity')).waiting.data).toMatchObject([{ requestId: request.id }]);
    expect(await child.wait()).toMatchObject({ status: 'needs-input', report: { text: 'May I push?' } });
    await child.input('No');
    expect((await world.turnOf(child)).packet.input).toEqual({
      author: { kind: 'host', operatorRef: 'local' },
      text: 'No',
    });
  });

  test('is not satisfied by an interrupted child, which a resume takes up', async () => {
    await using world = await taskWorld();
    const { request, turn, child } = await delegated(world, 'peer');
    await turn.answer(waitingFor(child.id));
    await world.turnOf(child);
    await world.perform({ kind: 'interrupt', threadId: world.peer });
    expect(await request.wait()).toMatchObject({ status: 'blocked', request: { state: 'waiting-children' } });
    expect((await child.read()).state).toBe('interrupted');
    await world.task.resume();
    expect((await world.turnOf(child)).packet.reason).toBe('resume');
  });

  test('that was due at a stop starts no agent after it, until the task is resumed', async () => {
    await using world = await taskWorld();
    const { request, turn, child } = await delegated(world, 'peer');
    await turn.answer(waitingFor(child.id));
    const childTurn = await world.turnOf(child);
    await world.perform({ kind: 'thread-close', threadId: world.lead });
    await childTurn.answer(completed('Kept'));
    await world.runtime.close();
    await world.start();
    expect((await request.wait()).request.dispatchBlockedReason).toBe('agent-closed');
    expect(world.fake.sessions).toHaveLength(2);
    await world.task.resume();
    expect((await world.turnOf(request)).packet.children).toMatchObject([{ excerpt: 'Kept' }]);
  });

  test('two agents that keep delegating to each other stop at the budget', async () => {
    await using world = await taskWorld({ policy: { automaticTurnLimit: 5 } });
    let request = await world.task.request('lead', 'Ping');
    for (let count = 0; count < 5; count++) {
      const turn = await world.turnOf(request);
      const [from, to] = count % 2 ? [world.peer, 'lead'] : [world.lead, 'peer'];
      request = await world.tool(from, 'hq_delegate', { to, summary: 'Pong', body: '' });
      await turn.answer(waitingFor(request.requestId));
    }
    expect((await world.task.wait()).status).toBe('idle');
    expect((await world.task.getRequest(request.requestId).read()).dispatchBlockedReason).toBe('turn-limit');
    expect(world.fake.turns).toHaveLength(5);
  });
});

describe('a turn that was lost', () => {
  async function lost(world) {
    const request = await world.task.request('lead', 'Work');
    (await world.turnOf(request)).session.events.lost({ error: new Error('Gone'), isStopped: false });
    await requestReached(world, request.id, 'uncertain');
    return request;
  }

  test('stays uncertain, holds its agent, and is never sent again', async () => {
    await using world = await taskWorld();
    const request = await lost(world);
    const next = await world.task.request('lead', 'More');
    expect((await next.wait()).request.dispatchBlockedReason).toBe('agent-uncertain');
    expect(await rejection(request.dispatch())).toMatchObject(CONFLICT);
    await world.task.resume();
    await world.turnOf(next);
    const { failureReason, lastActionId, dispatchCount } = await request.read();
    expect([failureReason, dispatchCount, (await world.receipt(lastActionId)).completion]).toEqual([
      'outcome-unknown',
      1,
      'unknown',
    ]);
  });

  test("gives up its place among the task's turns once its thread is known to be idle", async () => {
    await using world = await taskWorld({ policy: { concurrencyLimit: 1 } });
    await lost(world);
    const next = await world.task.request('peer', 'More');
    expect((await next.read()).dispatchBlockedReason).toBe('concurrency-limit');
    await world.perform({ kind: 'thread-recover', threadId: world.lead, operatorConfirmation: 'Checked' });
    expect((await world.turnOf(next)).packet.reason).toBe('start');
  });

  test('and canceled is closed by the recovery of its thread', async () => {
    await using world = await taskWorld();
    const request = await lost(world);
    await request.cancel();
    const { id } = await world.perform({
      kind: 'thread-recover',
      threadId: world.lead,
      operatorConfirmation: 'Checked',
    });
    expect(await request.read()).toMatchObject({ state: 'canceled', currentActionId: null, recoveryActionId: id });
  });
});

test('a stop cancels everything for good, and what the task holds stays readable', async () => {
  await using world = await taskWorld();
  const { request, turn, child } = await delegated(world, 'peer');
  await turn.answer(waitingFor(child.id));
  await world.turnOf(child);
  await world.task.stop();
  await world.task.wait();
  expect([(await request.read()).state, (await child.read()).state, world.fake.turns.length]).toEqual([
    'canceled',
    'canceled',
    2,
  ]);
  expect(await rejection(world.task.resume())).toMatchObject(CONFLICT);
  expect((await world.task.report((await request.read()).lastReportId)).text).toBe('Waiting');
});

test('a parent that asked a question in place of waiting still hears of its child', async () => {
  await using world = await taskWorld();
  const request = await world.task.request('lead', 'Work');
  const first = await world.turnOf(request);
  const child = await world.tool(world.lead, 'hq_delegate', { to: 'peer', summary: 'Part', body: '' });
  await first.answer(asking('Which?', 'operator'));
  await (await world.turnOf(child)).answer(completed('Found'));
  await request.input('That');
  const second = await world.turnOf(request);
  expect(second.packet).toMatchObject({ turnsLeft: 18, children: [{ requestId: child.requestId, excerpt: 'Found' }] });
});

test('members can be closed to make room only while their task has nothing unfinished', async () => {
  await using world = await taskWorld();
  const turn = await world.turnOf(await world.task.request('lead', 'Work'));
  for (let count = 0; count < 30; count++) await world.create();
  expect((await rejection(world.create())).message).toContain('waiting for a place');
  await turn.answer(completed('Done'));
  expect((await world.create()).delivery).toBe('acknowledged');
});

test('a turn that cannot be recorded stops the controller, so that nobody waits on it for ever', async () => {
  await using world = await taskWorld();
  using db = new Database(world.runtime.storage.databasePath);
  db.run("CREATE TRIGGER fault BEFORE INSERT ON hq_action BEGIN SELECT raise(ABORT, 'fault'); END");
  await world.task.request('lead', 'Goal');
  expect((await rejection(world.runtime.closed)).code).toBe('JG_AGENT_HQ_STORE_FAILED');
  db.run('DROP TRIGGER fault');
  await world.start({ isPreviousRuntimeStopped });
  expect(world.fake.turns).toEqual([]);
});
