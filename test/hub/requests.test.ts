import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { createHub, createTeam, HUB_SETUPS, key, LONG_AGO, pairDevice } from '../support/hub.ts';

const seed = Number(process.env.HQ_TEST_SEED ?? 20_261_226);
const scale = Number(process.env.HQ_TEST_SCALE ?? 1);

describe.each(HUB_SETUPS)('on %s and %s', (database, form) => {
  let [hub, owner, writer, device] = [];
  beforeAll(async () => {
    hub = await createHub({ database, form, args: ['--rate-limit=0'] });
    [owner, writer] = [await hub.person('Owner'), await hub.person('Writer')];
    device = await pairDevice(hub, writer);
  });
  afterAll(() => hub[Symbol.asyncDispose]());

  async function createScene(declared) {
    const team = await createTeam(owner, [writer, 'participant']);
    const runtime = await team.register(device, declared);
    const runtime_id = runtime.id;
    const request = async (place = team) => {
      const { id } = await place.ask(writer, runtime, 'Go');
      const path = `${place.session}/agent-requests/${id}`;
      const write =
        (step) =>
        (claim_attempt, payload = { content: step }, keyed = key()) =>
          device.send(`POST ${path}/${step}`, { runtime_id, claim_attempt, payload, ...keyed });
      return {
        id,
        claim: (by = device, as = runtime_id) => by.send(`POST ${path}/claim`, { runtime_id: as }),
        progress: write('progress'),
        complete: write('complete'),
        pause: (by = writer) => by.send(`POST ${path}/pause`, {}),
        isActive: async (attempt) =>
          (await device.ok(`GET ${path}/execution?runtime_id=${runtime_id}&claim_attempt=${attempt}`)).active,
        lapse: () => hub.sql(`UPDATE agent_requests SET lease_expires_at = '${LONG_AGO}' WHERE event_id = '${id}'`),
        replies: async () => (await place.log(owner)).filter(({ reply_to_event_id }) => reply_to_event_id === id),
      };
    };
    const work = (query = '') => device.ok(`GET /v1/runtimes/${runtime_id}/agent-requests${query}`);
    return { ...team, runtime, runtime_id, request, work };
  }

  test('a request must name exactly what its runtime offers', async () => {
    const execution_profiles = [
      { provider: 'p', model: 'deep', reasoning_efforts: ['high'] },
      { provider: 'p', model: 'flat' },
    ];
    const { runtime, ask, register, project_id } = await createScene({ execution_profiles });
    const isTaken = (choice) =>
      ask(writer, runtime, 'Go', {}, { provider: 'p', ...choice }).then(
        () => true,
        ({ message }) => !message.includes('runtime_unavailable'),
      );
    const choices = [
      { model: 'deep', reasoning_effort: 'high' },
      { model: 'flat' },
      { model: 'deep', reasoning_effort: 'low' },
      { model: 'flat', reasoning_effort: 'high' },
      { model: 'm' },
      { model: 'flat', harness: 'other' },
    ];
    expect(await Promise.all(choices.map(isTaken))).toEqual([true, true, false, false, false, false]);
    expect((await register(device)).id).toBe(runtime.id);
    expect([await isTaken({ model: 'flat' }), await isTaken({ provider: 'codex' })]).toEqual([false, true]);
    expect((await owner.ok(`GET /v1/runtimes?project_id=${project_id}`)).runtimes).toEqual([]);
  });

  test('chat starts nothing, a request wakes its runtime, and the answer carries what the hub knows of that', async () => {
    const { chat, request, work, runtime_id } = await createScene();
    const { digest } = await work();
    const waiting = work(`?unless_digest=${digest}`);
    await chat(writer, 'Only chat');
    const first = await request();
    expect((await waiting).requests.map(({ event_id }) => event_id)).toEqual([first.id]);
    expect((await first.progress(1)).code).toBe('agent_claim_lost');
    const claims = await Promise.all([first.claim(), first.claim()]);
    expect(claims[0].data).toEqual(claims[1].data);
    expect([(await (await request()).claim()).code, (await first.claim(await pairDevice(hub, writer))).code]).toEqual([
      'runtime_busy',
      'not_found',
    ]);
    const stream = {
      phase: 'stream',
      stream_id: randomUUID(),
      stream_mode: 'snapshot',
      stream_kind: 'answer',
      stream_revision: 1,
      stream_state: 'running',
      content: 'So',
    };
    for (const wrong of [
      { stream_revision: 1201 },
      { content: 'x'.repeat(24_577) },
      { plan: [] },
      { phase: 'lifecycle' },
    ])
      expect((await first.progress(1, { ...stream, ...wrong })).code).toBe('validation_error');
    await first.progress(1, stream);
    const keyed = key();
    const answers = [
      await first.complete(undefined, { content: 'Done' }, keyed),
      await first.complete(undefined, { content: 'Done' }, keyed),
      await first.complete(1),
    ];
    expect(answers.map(({ data, code }) => code ?? data.replayed)).toEqual([false, true, 'agent_request_completed']);
    const runtime_provenance = {
      runtime_id,
      harness: 'codex',
      provider: 'codex',
      model: 'm',
      capture_fidelity: 'harness_transcript',
    };
    expect(await first.replies()).toMatchObject([
      { type: 'agent_progress', payload: stream, runtime_provenance },
      { type: 'agent_response', actor_user_id: writer.user_id, runtime_provenance },
    ]);
  });

  test('progress renews a lease and presence does not, and the fourth claim fails the request once', async () => {
    const { request, runtime_id, project_id } = await createScene();
    const work = await request();
    await work.claim();
    const soon = new Date(Date.now() + 60_000).toISOString();
    await hub.sql(`UPDATE agent_requests SET lease_expires_at = '${soon}' WHERE event_id = '${work.id}'`);
    await hub.sql(`UPDATE runtimes SET last_seen_at = '${LONG_AGO}'`);
    expect((await writer.ok(`GET /v1/runtimes?project_id=${project_id}`)).runtimes[0].status).toBe('offline');
    expect((await device.ok(`POST /v1/runtimes/${runtime_id}/heartbeat`)).runtime.status).toBe('online');
    expect((await work.claim()).data.lease_expires_at).toBe(soon);
    expect((await work.progress(1)).data.lease_expires_at > soon).toBe(true);
    for (const attempt of [2, 3]) {
      await work.lapse();
      expect((await work.claim()).data.attempt_count).toBe(attempt);
      expect([(await work.complete(attempt - 1)).code, (await work.complete()).code]).toEqual([
        'agent_claim_lost',
        'agent_claim_lost',
      ]);
    }
    await work.lapse();
    expect((await Promise.all([work.claim(), work.claim()])).map(({ code }) => code)).toEqual([
      'agent_request_failed',
      'agent_request_failed',
    ]);
    expect((await work.replies()).slice(1)).toMatchObject([
      { type: 'agent_response', payload: { status: 'failed' }, runtime_provenance: null },
    ]);
  });

  test.each(['paused', 'hidden', 'demoted', 'archived'])(
    'a request whose author is %s is over, even when access returns',
    async (how) => {
      const { request, session, project, work } = await createScene();
      const running = await request();
      await running.claim();
      expect((await running.pause(owner)).code).toBe('forbidden');
      for (const isBack of [false, true]) {
        if (how === 'paused') expect((await running.pause()).data.status).toBe('paused');
        if (how === 'hidden')
          await owner.ok(`PUT ${session}/members/${writer.user_id}/visibility`, {
            visible: isBack,
            expected_revision: Number(isBack),
            ...key(),
          });
        if (how === 'demoted')
          await owner.ok(`PATCH ${project}/members/${writer.user_id}`, { role: isBack ? 'participant' : 'viewer' });
        if (how === 'archived') await owner.ok(`PATCH ${session}`, { state: isBack ? 'active' : 'archived' });
      }
      expect([
        (await running.claim()).data,
        await running.isActive(1),
        (await running.complete(1)).code,
        (await work()).requests,
      ]).toEqual([{ status: 'paused' }, false, 'agent_request_paused', []]);
      expect((await running.replies()).map(({ payload }) => payload)).toEqual([
        { phase: 'lifecycle', status: 'paused' },
      ]);
    },
  );

  test('a local turn lands whole or not at all, in one piece, once, and is never handed out', async () => {
    const { session, runtime_id, chat, log, work } = await createScene();
    const tool_events = [
      { type: 'tool_call', payload: { name: 'command' } },
      { type: 'tool_result', payload: { name: 'command', content: 'ok' } },
    ];
    const turn = { runtime_id, base_sequence: 1, request: { content: 'Q' }, tool_events, response: { content: 'A' } };
    const commit = (more) => device.send(`POST ${session}/local-turns`, { ...turn, ...key(), ...more });
    for (const wrong of [
      { base_sequence: 9 },
      { content_revision: 1 },
      { tool_events: [{ type: 'message_deleted', payload: {} }] },
    ])
      expect((await commit(wrong)).error).toBeDefined();
    const keyed = key();
    const first = (await commit(keyed)).data;
    expect(first).toMatchObject({
      request_event: { sequence: 2 },
      response_event: { sequence: 5 },
      reconciliation_required: false,
      replayed: false,
    });
    const [second] = await Promise.all([commit({ base_sequence: 4 }), chat(owner, 'One'), chat(owner, 'Two')]);
    expect([
      second.data.response_event.sequence - second.data.request_event.sequence,
      second.data.reconciliation_required,
    ]).toEqual([3, true]);
    expect((await commit(keyed)).data).toEqual({ ...first, replayed: true });
    expect([(await log()).length, (await work()).requests]).toEqual([11, []]);
  });

  test(`in any order of steps, a request follows its model and ends at most once, with the seed ${seed}`, async () => {
    const scene = await createScene();
    const step = fc.tuple(
      fc.constantFrom('claim', 'claim', 'lapse', 'lapse', 'progress', 'progress', 'complete', 'pause'),
      fc.boolean(),
    );
    const property = fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 14 }), async (steps) => {
      const work = await scene.request(await scene.open(owner));
      let [ending, attempt, isHeld] = [null, 0, false];
      for (const [name, isCurrent] of steps) {
        const answer = await (name === 'progress' || name === 'complete'
          ? work[name](Math.max(1, attempt) + Number(!isCurrent))
          : work[name]());
        if (name === 'lapse') isHeld = false;
        if (name === 'claim' && !ending && !isHeld)
          [ending, attempt, isHeld] = attempt === 3 ? ['failed', 3, false] : [null, attempt + 1, true];
        if (name === 'claim')
          expect(answer.data?.attempt_count ?? answer.data?.status ?? answer.code).toBe(
            { failed: 'agent_request_failed' }[ending] ?? ending ?? attempt,
          );
        if (name === 'progress' || name === 'complete')
          expect(answer.status === 201).toBe(!ending && isHeld && isCurrent);
        if (name === 'complete' && answer.status === 201) ending = 'completed';
        if (name === 'pause') ending ??= 'paused';
      }
      const ends = (await work.replies()).filter(({ payload }) => payload.status).map(({ payload }) => payload.status);
      expect(ends).toEqual(ending ? [ending] : []);
    });
    await fc.assert(property, { seed, numRuns: 25 * scale });
  });
});
