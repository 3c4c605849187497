// `bun test/support/make-hub-fixture.ts FOLDER` stores a small hub, its backup, and what its API said of them.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createHub, createTeam, key, pairDevice } from './hub.ts';

const folder = resolve(process.argv[2]);
mkdirSync(folder);
await using hub = await createHub();
const [owner, writer, viewer] = [await hub.enrol('Owner'), await hub.enrol('写手'), await hub.enrol('Viewer')];
const { project, session, chat, ask, register } = await createTeam(owner, [writer, 'participant'], [viewer, 'viewer']);
const device = await pairDevice(hub, owner);
const runtime = await register(device);
await writer.ok(`POST ${session}/events/${(await chat(writer, 'Deleted')).id}/delete`, key());
const mention = await chat(writer, '', {
  payload: { content: '@Owner 你好', mentions: [{ user_id: owner.user_id, start: 0, end: 6 }] },
});
const retry = { type: 'human_chat', payload: { content: 'Once' }, reply_to_event_id: mention.id, ...key() };
await owner.ok(`POST ${session}/events`, retry);
const [answered] = [
  await ask(owner, runtime, 'Answered', { content_revision: 1 }),
  await ask(owner, runtime, 'Open', { content_revision: 1 }),
];
await device.ok(`POST ${session}/agent-requests/${answered.id}/claim`, { runtime_id: runtime.id });
await device.ok(`POST ${session}/agent-requests/${answered.id}/complete`, {
  runtime_id: runtime.id,
  payload: { content: 'Yes' },
  ...key(),
});
await owner.ok(`PUT ${session}/members/${viewer.user_id}/visibility`, {
  visible: false,
  expected_revision: 0,
  ...key(),
});

const paths = [
  ...['sessions', 'mentions', 'audit'].map((name) => `${project}/${name}`),
  `${session}/events`,
  `${session}/members`,
  `/v1/runtimes/${runtime.id}/agent-requests`,
];
const reads = Object.fromEntries(await Promise.all(paths.map(async (path) => [path, await device.ok(`GET ${path}`)])));
writeFileSync(
  join(folder, 'expected.json'),
  `${JSON.stringify({ email: owner.email, token: device.token, session, retry, reads })}\n`,
);
await hub.cli(['backup', join(folder, 'backup.jsonl')]);
await hub.kill('SIGTERM');
cpSync(join(hub.directory, 'hub.sqlite'), join(folder, 'hub.sqlite'));
