import { afterAll, beforeAll, expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import stable from '@agentclientprotocol/sdk/schema/v1/schema.json';
import unstable from '@agentclientprotocol/sdk/schema/v1/schema.unstable.json';
import {
  IGNORED_METHODS,
  IGNORED_TOOL_CONTENT,
  IGNORED_UPDATES,
} from '../../../../src/controller/providers/acp/accounting.ts';
import { agentWorld, chunk, play } from '../../../support/acp-world.ts';

const definitions = [stable, unstable].map(({ $defs }) => $defs);
/** The values of a union in either schema. Only an open-ended member, such as "any other code", has none. */
function kindsOf(name, tag) {
  const members = definitions.flatMap((each) => each[name].oneOf ?? each[name].anyOf);
  const closed = members.filter(({ title }) => title?.toLowerCase() !== 'other');
  return [...new Set(closed.map((member) => (tag ? member.properties[tag] : member).const))];
}

let world;
beforeAll(async () => {
  world = await agentWorld();
});
afterAll(() => world[Symbol.asyncDispose]());

async function itemsAfter(script) {
  const thread = await world.newThread();
  expect((await play(thread, script)).status).toBe('completed');
  return (await world.read('live-items', { threadId: thread.id })).data.slice(1).map(({ kind, text }) => [kind, text]);
}

test('only end_turn is a success, and an unknown ending is named', async () => {
  const thread = await world.newThread();
  const endings = {};
  for (const stopReason of kindsOf('StopReason'))
    endings[stopReason] = (await play(thread, { answer: { stopReason } })).status;
  expect(endings).toEqual({
    end_turn: 'completed',
    cancelled: 'interrupted',
    max_tokens: 'failed',
    max_turn_requests: 'failed',
    refusal: 'failed',
  });
  expect((await play(thread, { answer: { stopReason: 'paused' } })).failure.message).toContain('(paused)');
  for (const code of [...kindsOf('ErrorCode'), 7])
    expect((await play(thread, { error: { code, message: '' } })).status).toBe('failed');
});

test('notices, compactions, a change of mode and each kind of content are shown', async () => {
  const content = [
    { type: 'text', text: 'Text' },
    { type: 'image', data: 'AA==', mimeType: 'image/png' },
    { type: 'audio', data: 'AA==', mimeType: 'audio/wav' },
    { type: 'resource_link', name: 'Notes', uri: 'file:///notes' },
    { type: 'resource', resource: { uri: 'file:///notes', text: 'Embedded' } },
  ];
  const compaction = { sessionUpdate: 'compaction_update', compactionId: 'c' };
  const updates = [
    { sessionUpdate: 'notice', severity: 'warning', title: 'Model changed', description: 'The first is busy.' },
    { ...compaction, status: 'in_progress' },
    { ...compaction, status: 'failed', error: 'Too long.' },
    { sessionUpdate: 'current_mode_update', currentModeId: 'plan' },
    ...content.map((block) => ({ sessionUpdate: 'agent_message_chunk', content: block })),
  ];
  expect(await itemsAfter({ updates })).toEqual([
    ['notice', 'Warning: Model changed\nThe first is busy.'],
    ['notice', 'The context could not be compacted. Too long.'],
    ['notice', 'The agent switched to its mode "plan".'],
    ['agent-message', 'Text[image][audio][Notes](file:///notes)Embedded'],
  ]);
});

test('what is ignored shows nothing and gets an answer, and only what is unknown is logged', async () => {
  const updates = [...Object.keys(IGNORED_UPDATES), 'novel'].map((sessionUpdate) => chunk('Hidden', { sessionUpdate }));
  const content = [...Object.keys(IGNORED_TOOL_CONTENT), 'hologram'].map((type) => ({ type }));
  const call = { sessionUpdate: 'tool_call', toolCallId: '1', title: 'Look', content };
  const frames = [...Object.keys(IGNORED_METHODS), 'novel/method'].map((method, id) => ({ id, method, params: {} }));
  const thread = await world.newThread();
  await play(thread, { updates: [...updates, call], frames });
  expect((await world.read('live-items', { threadId: thread.id })).data.slice(1)).toMatchObject([{ text: 'Look' }]);
  // By the end of another turn, the agent has read the answers.
  await play(thread, {});
  expect(world.calls().filter((each) => each === '-32601')).toHaveLength(frames.length);
  const log = readFileSync(join(world.options.stateRoot, 'hq.log'), 'utf8');
  expect([...log.matchAll(/sent the [\w ]+\\"(.*?)\\"/g)].map(([, kind]) => kind)).toEqual([
    'novel',
    'hologram',
    'novel/method',
  ]);
});

test('a permission request that the agent withdraws expires', async () => {
  const thread = await world.newThread();
  const permission = { toolCall: { toolCallId: '1' }, options: [{ optionId: 'yes', kind: 'allow_once' }] };
  expect(
    JSON.parse((await play(thread, { permission, withdraws: true }, { onApproval: () => new Promise(() => {}) })).text),
  ).not.toHaveProperty('optionId');
  expect(await thread.approvals()).toEqual([]);
});
