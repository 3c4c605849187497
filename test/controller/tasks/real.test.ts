import { describe, expect, test } from 'bun:test';
import { on } from 'node:events';
import { readFileSync, watch, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { asking, call, completed, inTurn, requestReached, role, sha256, waitingFor } from '../../support/delegation.ts';
import { IS_THOROUGH, rows } from '../../support/matrix.ts';
import { writeSkill } from '../../support/native-setup.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { createWorld, requestText } from '../../support/world.ts';

const REVIEW = '\ufeff# Review\r\n\n- "Quoted" \\ 検査 🙂\u2028\u001b[31m\ttrailing  \n';
const PAIRS = [
  ['claude', 'codex'],
  ['codex', 'claude'],
  ['codex', 'codex'],
];

/** A parent that delegates once, waits, and then reports the child's whole report as it read it with its tool. */
function relay(world, child, { beforeWaiting } = {}) {
  return role(world, function* ({ reason, children }) {
    if (reason === 'start') {
      const { requestId } = yield call('hq_delegate', { to: 'reviewer', summary: child.summary, body: 'Review it' });
      return { ...waitingFor(requestId), after: beforeWaiting?.(requestId) };
    }
    const [{ reportId, state, failureReason }] = children;
    if (!reportId) return completed(`${state}: ${failureReason}`);
    return completed((yield call('hq_report_read', { reportId })).text);
  });
}

function createTask({ hq }, lead, reviewer, policy) {
  return hq.tasks.create({ title: 'Review', members: { lead, reviewer }, policy });
}

/** Resolves once the CLI's only history file holds the end of a turn. */
async function savedEnd({ env }, provider) {
  const [root, mark] =
    provider === 'claude'
      ? [join(env.CLAUDE_CONFIG_DIR, 'projects'), '"tool_result"']
      : [join(env.CODEX_HOME, 'sessions'), '"task_complete"'];
  const [path] = new Bun.Glob('**/*.jsonl').scanSync({ cwd: root, absolute: true });
  const watcher = watch(path);
  const changes = on(watcher, 'change');
  while (!readFileSync(path, 'utf8').includes(mark)) await changes.next();
  watcher.close();
}

const TEMPLATED = ['see @secret.txt, !`echo hi` and $', '{CLAUDE_SESSION_ID}'].join('');

describe.each(['executable', 'Node'])('on %s', (form) => {
  const shared = sharedWorld(form);

  test.each(form === 'Node' ? rows(PAIRS.slice(0, 1), PAIRS.slice(1)) : PAIRS)(
    '%s delegates to %s, and goes on with the exact report',
    async (lead, reviewer) => {
      const { world } = shared;
      const child = role(world, function* ({ requestId }) {
        const { request } = yield call('hq_invocation_read');
        return completed(request.id === requestId ? REVIEW : 'Another request');
      });
      const parent = relay(world, child);
      const task = await createTask(world, lead, reviewer);
      const { status, report } = await (await task.request('lead', parent.summary)).wait();

      expect([status, report.text, report.sha256]).toEqual(['completed', REVIEW, sha256(REVIEW)]);
      expect(child.packets.map(({ reason }) => reason)).toEqual(['start']);
      expect(parent.packets.map(({ reason }) => reason)).toEqual(['start', 'children']);
      expect(parent.packets[1].children).toMatchObject([
        { state: 'completed', sha256: sha256(REVIEW), excerpt: REVIEW },
      ]);
      expect(report.provenance).toMatchObject({ provider: lead, turnId: expect.any(String) });
      expect((await task.status()).task.automaticTurnCount).toBe(3);
      await task.stop();
    },
  );
});

describe.each([
  ['claude', 'codex'],
  ['codex', 'claude'],
])('%s', (provider, other) => {
  const shared = sharedWorld('executable');

  test(`spawns ${other}, delegates to it at once, and answers its question`, async () => {
    const { world } = shared;
    const child = role(world, ({ input }) => (input ? completed(`Used ${input.text}`) : asking('Which?', 'requester')));
    const parent = role(world, function* ({ reason, children: [{ requestId, state, excerpt } = {}] }) {
      if (state === 'completed') return completed(excerpt);
      if (reason === 'children') {
        yield call('hq_request_input', { requestId, text: 'main' });
        return waitingFor(requestId);
      }
      const { member } = yield call('hq_agent_spawn', { provider: other, purpose: 'Checks' });
      return waitingFor(
        (yield call('hq_delegate', { to: member.agentId, summary: child.summary, body: '' })).requestId,
      );
    });
    const policy = { spawnLimit: 1, providers: [provider, other] };
    const task = await world.hq.tasks.create({ title: 'Spawn', members: { lead: provider }, policy });
    expect((await (await task.request('lead', parent.summary)).wait()).report.text).toBe('Used main');
    const [lead, spawned] = await task.members();
    expect(spawned).toMatchObject({ provider: other, parentAgentId: lead.agentId, purpose: 'Checks' });
    await task.stop();
  });

  test('describes hq_delegate to its model, and gives it every page of a list and a body uncut', async () => {
    const { world } = shared;
    const task = await world.hq.tasks.create({ title: 'Pages', members: { lead: provider } });
    const body = '"\n検'.repeat(1600);
    const note = { streamId: task.id, messageKind: 'information', summary: '"'.repeat(400), body };
    for (let count = 0; count < 20; count++) await task.change('message-publish', note);
    const lead = role(world, function* () {
      let [ids, text] = [[], ''];
      for (let page = {}; page.nextCursor !== null; ids = [...ids, ...page.data.map(({ id }) => id)])
        page = yield call('hq_messages_list', { cursor: page.nextCursor });
      for (let page = {}; page.nextOffsetBytes !== null; text += page.body)
        page = yield call('hq_message_read', { messageId: ids.at(-1), offsetBytes: page.nextOffsetBytes });
      return completed(`${new Set(ids).size} ${text}`);
    });
    expect((await (await task.request('lead', lead.summary)).wait()).report?.text).toBe(`21 ${body}`);
    const { body: sent } = await world.model.waitForRequest(lead.summary);
    expect(JSON.stringify(sent)).toContain('Ask another agent to do some work');
    await task.stop();
  });

  test('passes its confinement on to what it spawns, or may not spawn it', async () => {
    const { world } = shared;
    const settings = provider === 'codex' ? { sandbox: 'read-only' } : { permissionMode: 'dontAsk' };
    const policy = { spawnLimit: 2, providers: [provider, other] };
    const task = await world.hq.tasks.create({ title: 'Confined', members: { lead: { provider, settings } }, policy });
    const lead = role(world, function* () {
      yield call('hq_agent_spawn', { provider, purpose: 'Help' });
      return completed(JSON.stringify(yield call('hq_agent_spawn', { provider: other, purpose: 'Help' })));
    });
    expect((await (await task.request('lead', lead.summary)).wait()).report.text).toContain('cannot be carried over');
    const [, spawned, another] = await task.members();
    expect([(await world.thread(spawned.agentId)).settings, another]).toEqual([settings, undefined]);
    await task.stop();
  });

  test('returns a report of 1 MiB whole, and one a byte longer fails with no report', async () => {
    const { world } = shared;
    const text = `${'検"\n'.repeat(209_715)}x`;
    const task = await world.hq.tasks.create({ title: 'Large', members: { lead: provider, second: provider } });
    const [fits, over] = await Promise.all(
      [
        ['lead', text],
        ['second', `${text}x`],
      ].map(async ([to, report]) => (await task.request(to, role(world, () => completed(report)).summary)).wait()),
    );
    expect([fits.report.byteCount, sha256(fits.report.text)]).toEqual([1_048_576, sha256(text)]);
    expect(over).toMatchObject({ status: 'failed', report: null, request: { failureReason: 'report-too-large' } });
    await task.stop();
  });

  test('fails a request whose turn ends in prose, and then talks plainly again', async () => {
    const { world } = shared;
    const thread = await world.hq.threads.create({ provider });
    const task = await world.hq.tasks.create({ title: 'Prose', members: { lead: thread } });
    const { summary } = role(world, () => ({ kind: 'say', text: 'All done!' }));
    const outcome = await (await task.request('lead', summary)).wait();
    expect(outcome).toMatchObject({ status: 'failed', report: null, request: { lastReportId: null } });
    expect(outcome.notice).toStartWith('The controller failed this request.');
    expect((await thread.send('Hello').result).text).toBe('Done.');
    await task.stop();
  });

  test('knows itself after a resume and in a fork, and reads its own history', async () => {
    const { world } = shared;
    const thread = await world.hq.threads.create({ provider });
    const whoAmI = async (each) =>
      inTurn(world, each, function* () {
        return (yield call('hq_identity')).identity;
      });
    expect(await whoAmI(thread)).toMatchObject({ agentId: thread.id, provider, tasks: [] });
    await thread.close();
    const task = await world.hq.tasks.create({ title: 'Mine', members: { solo: thread } });
    const { nativeId, selectedTask, membership } = await whoAmI(thread);
    expect([selectedTask.id, membership.role]).toEqual([task.id, 'solo']);
    const fork = await thread.fork();
    expect(await whoAmI(fork)).toMatchObject({ agentId: fork.id, tasks: [] });
    const [listed, evidence] = await inTurn(world, thread, function* () {
      return [
        yield call('hq_sessions_list', { provider }),
        yield call('hq_session_evidence', { provider, nativeId, kinds: ['agent-message'], limit: 1 }),
      ];
    });
    expect(listed.data.map((session) => session.nativeId)).toContain(nativeId);
    expect(evidence.data).toMatchObject([{ text: 'Done.', reference: { sha256: sha256('Done.') } }]);
    const { operations } = await world.read('capabilities', { provider, threadId: fork.id });
    expect(operations.agentTools.state).toBe('supported');
  });

  test('runs a granted skill natively, and sends nothing while the skill is missing', async () => {
    const { world } = shared;
    const workspaceRoot = shared.folder();
    const thread = await world.hq.threads.create({ provider, workspaceRoot });
    const task = await world.hq.tasks.create({ title: 'Skill', members: { reviewer: thread } });
    const skill = { name: 'inspect', mode: 'strict' };
    const scopes = [{ workspaceRoot, pathPrefix: '' }];
    const grant = await task.change('grant-create', { skill, effects: ['read'], scopes });
    const { summary, packets } = role(world, () => completed('Inspected'));
    const options = { summary, skill, grantId: grant.id, grantRevision: 1, arguments: TEMPLATED };
    const request = await task.request('reviewer', 'Look', options);
    expect(await request.wait()).toMatchObject({
      status: 'blocked',
      request: { dispatchBlockedReason: 'skill-unavailable', dispatchCount: 0 },
    });

    writeSkill(join(workspaceRoot, provider === 'claude' ? '.claude/skills' : '.agents/skills'), 'inspect');
    await world.perform({ kind: 'skills-reload', threadId: thread.id });
    expect((await request.wait()).report.text).toBe('Inspected');
    expect(packets).toMatchObject([{ skill, effects: ['read'], arguments: TEMPLATED }]);
    expect(await requestText(world, summary)).toContain('Body of inspect');
    await task.stop();
  });

  test('gets a child that finished before the wait exactly once', async () => {
    const { world } = shared;
    const child = role(world, () => completed('Early'));
    const parent = relay(world, child, { beforeWaiting: (id) => requestReached(world, id, 'completed') });
    const task = await createTask(world, provider, other);
    expect((await (await task.request('lead', parent.summary)).wait()).report.text).toBe('Early');
    expect([parent.packets.length, child.packets.length]).toEqual([2, 1]);
    await task.stop();
  });

  test.if(IS_THOROUGH || provider === 'claude')(
    'keeps its wait through a kill, and learns after one resume that the child was cut off',
    async () => {
      await using world = await createWorld();
      await world.serve();
      const child = role(world, () => ({ kind: 'hang' }));
      const parent = relay(world, child);
      const task = await createTask(world, other, provider);
      const request = await task.request('lead', parent.summary);
      await requestReached(world, request.id, 'waiting-children');
      await world.model.waitForRequest(child.summary);
      await world.killController();
      await world.serve();

      const stuck = await world.cli(['task', 'wait']);
      expect([stuck.status, stuck.stderr]).toEqual([3, expect.stringContaining('task resume')]);
      expect((await world.hq.threads.list()).map(({ state }) => state)).toEqual(['closed', 'closed']);
      expect(await world.cli(['task', 'resume'])).toMatchObject({ status: 0, stdout: 'failed: outcome-unknown' });
      expect([parent.packets.length, child.packets.length]).toEqual([2, 1]);
    },
  );

  test.if(IS_THOROUGH || provider === 'codex')(
    'finishes while the controller is frozen, and its report is found in its history',
    async () => {
      await using world = await createWorld();
      await world.serve();
      // Claude Code reports through a tool call, which waits for the controller's check. So its own hook freezes the
      // controller just after that.
      const freeze = { type: 'command', command: `kill -STOP ${world.controller.child.pid}` };
      const hooks = { PostToolUse: [{ matcher: 'StructuredOutput', hooks: [freeze] }] };
      if (provider === 'claude')
        writeFileSync(join(world.env.CLAUDE_CONFIG_DIR, 'settings.json'), JSON.stringify({ hooks }));
      const frozen = Promise.withResolvers();
      const child = role(world, () => ({ ...completed(REVIEW), after: frozen.promise }));
      const parent = relay(world, child);
      const task = await createTask(world, other, provider);
      const request = await task.request('lead', parent.summary);
      await requestReached(world, request.id, 'waiting-children');
      await world.model.waitForRequest(child.summary);
      if (provider === 'codex') world.controller.child.kill('SIGSTOP');
      frozen.resolve();
      await savedEnd(world, provider);
      await world.killController();
      await world.serve();

      expect(parent.packets).toHaveLength(1);
      expect(await world.cli(['task', 'resume'])).toMatchObject({ status: 0, stdout: REVIEW });
      expect([parent.packets.length, child.packets.length]).toEqual([2, 1]);
    },
  );
});
