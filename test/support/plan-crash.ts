// Run on Node: node plan-crash.ts JSON. It starts a controller, makes one change of a plan, and at the given step of
// that change's file work either dies or edits a file by hand. It prints the request first, and then how it ended.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const { options, directory, change, step, editedFile } = JSON.parse(process.argv[2]);
const { appendFileSync, writeSync } = fs;
const print = (value) => writeSync(1, `${JSON.stringify(value)}\n`);
let left = Number.POSITIVE_INFINITY;

function fault() {
  if (--left !== 0) return;
  if (!editedFile) process.kill(process.pid, 'SIGKILL');
  left = Number.POSITIVE_INFINITY;
  appendFileSync(`${directory}/${editedFile}`, '\nBy hand.\n');
}

for (const name of ['writeFileSync', 'linkSync', 'renameSync', 'unlinkSync']) {
  const real = fs[name];
  fs[name] = (path, ...rest) => {
    const isCounted = String(path).startsWith(directory) || String(path).includes('hq.lock');
    const value = real(path, ...rest);
    if (isCounted) fault();
    return value;
  };
}
syncBuiltinESMExports();

const { createAgentHq } = await import('jg-agent-hq');
const session = { nativeId: randomUUID(), startTurn: async () => ({ turnId: 'turn' }), close: async () => {} };
const fake = { id: 'fake', create: async () => ({ openSession: async () => session, close: async () => {} }) };
const hq = await createAgentHq({ ...options, providerFactories: [fake] });
const planned = (fields) => ({ kind: 'plan', command: { target: { directory }, ...fields } });
const { revision } = (await hq.request(planned({ kind: 'status' }))).result.status;
const decided = (fields) =>
  planned({
    id: randomUUID(),
    operatorId: 'test',
    source: { kind: 'user-action', reference: 'Test' },
    expected: revision,
    ...fields,
  });

async function input({ milestoneId }) {
  const authorize = decided({ kind: 'authorize', mode: 'step', milestoneIds: [milestoneId] });
  await hq.request(authorize);
  const create = { id: randomUUID(), command: { kind: 'thread-create', provider: 'fake', workspaceRoot: directory } };
  const { threadId } = (await hq.request({ kind: 'action', action: create })).result;
  const plan = { kind: 'execution', authorizationId: authorize.command.id, milestoneId, mode: 'step', revision };
  const command = { kind: 'queue', threadId, input: { kind: 'text', text: 'Work' } };
  return { kind: 'action', action: { id: randomUUID(), command, plan } };
}

const request = change.kind === 'queue' ? await input(change) : decided(change);
print(request);
left = step;
const error = await hq.request(request).then(
  () => null,
  (thrown) => thrown,
);
print({ error, hasFaulted: left === Number.POSITIVE_INFINITY });
process.exit(0);
