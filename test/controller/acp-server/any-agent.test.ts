// `acp serve` on a scripted ACP agent, in a project whose controller it has to start itself.
import { afterAll, beforeAll, expect, test } from 'bun:test';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'jg-agent-hq';
import { acpEditor, choose } from '../../support/acp-editor.ts';
import { AGENT, chunk, QWEN_PERMISSION } from '../../support/acp-world.ts';
import { initRepository, write } from '../../support/git.ts';
import { createWorld, NODE, rejection } from '../../support/world.ts';

let world;
let env;
let editor;
let hq;

beforeAll(async () => {
  world = await createWorld();
  env = { ...world.env, JG_AGENT_HQ_STATE_ROOT: undefined };
  initRepository(world.workspaceRoot);
  mkdirSync(join(world.workspaceRoot, 'src'));
  const acpAgents = { mine: { command: NODE, args: [AGENT] } };
  write(env.HOME, { '.config/jg-agent-hq/settings.json': JSON.stringify({ acpAgents }) });
  editor = await acpEditor(world, ['--provider', 'mine'], { env });
  await editor.agent.request('session/list', { cwd: world.workspaceRoot });
  hq = await connect({ cwd: world.workspaceRoot, env, autoStart: false });
});
afterAll(async () => {
  await Promise.all([editor.leave(), hq.close()]);
  await world.cli(['stop'], { env });
  await world.close();
});

const play = (session, script) => session.prompt(JSON.stringify(script));

test("a session in a subfolder belongs to the project, and shows the agent's plan, diffs and own options", async () => {
  const session = await editor.open({ cwd: join(world.workspaceRoot, 'src') });
  expect((await hq.threads.get(session.sessionId)).workspaceRoot).toBe(world.workspaceRoot);
  const entries = ['completed', 'in_progress', 'pending'].map((status) => ({
    content: status,
    status,
    priority: 'medium',
  }));
  const diff = { type: 'diff', path: join(world.workspaceRoot, 'a.txt'), oldText: 'Old\n', newText: 'New\n' };
  const edit = { toolCallId: 'edit', kind: 'edit', status: 'completed', content: [diff] };
  const updates = [
    { sessionUpdate: 'plan', entries },
    { sessionUpdate: 'tool_call', title: 'Edit', ...edit },
  ];
  const ending = play(session, { updates, permission: QWEN_PERMISSION });
  const { options, answer } = await editor.asked();
  expect(options.map(({ name, kind }) => [name, kind])).toEqual(
    QWEN_PERMISSION.options.map(({ name, kind }) => [name, kind]),
  );
  answer({ outcome: { outcome: 'selected', optionId: options[1].optionId } });
  expect(await ending).toEqual({ stopReason: 'end_turn' });
  expect(session.said()).toContain('proceed_always_user');
  expect(session.seen('plan').at(-1).entries).toEqual(entries);
  expect(session.calls()[0]).toMatchObject(edit);
});

test("a prompt behind another client's turn gets that turn's approval, and is withdrawn if the turn fails", async () => {
  const session = await editor.open();
  const thread = await hq.threads.get(session.sessionId);
  await thread.send(JSON.stringify({ permission: QWEN_PERMISSION, error: { code: 1, message: 'Broken' } })).result;
  const ending = play(session, { updates: [chunk('Ran.')] });
  const asked = await editor.asked();
  asked.answer(choose(asked, 'reject_once'));
  expect((await rejection(ending)).message).toContain('has not run');
  expect(await thread.lastInput()).toMatchObject({ delivery: 'canceled' });
  // The call stands only for the asking, so that its success is not taken for the command's.
  expect(session.calls()).toMatchObject([{ title: 'Asked: Run touch x', status: 'completed' }]);

  await session.request('close');
  const loaded = await editor.load(session.sessionId);
  expect(loaded.said()).toContain('The earlier conversation may be incomplete');
});
