// History beside the Claude Agent SDK, on synthetic transcripts. Each round has a fresh controller, with no index, and
// a fresh process for the SDK. Neither start-up is timed.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { transcript } from '../support/transcripts.ts';
import { createWorld, launch, NODE } from '../support/world.ts';
import { median, quantile, summarize, timed } from './measure.ts';

const ROUNDS = Number(process.env.HQ_BENCH_ROUNDS ?? 5);
const SDK = join(import.meta.dir, 'rivals/node_modules/@anthropic-ai/claude-agent-sdk/sdk.mjs');
const FORM = process.env.HQ_BENCH_FORM ?? 'executable';

await using world = await createWorld({ form: FORM });
const { env, workspaceRoot } = world;
const prose = (length) => `${randomUUID()} `.repeat(length / 37 + 1).slice(0, length);

/** Turns of a prompt, a command with its output, and an answer. */
function writeSession(environment, cwd, isDone, textLength) {
  mkdirSync(cwd, { recursive: true });
  const file = transcript(environment, cwd);
  const turn = () => {
    const opening = [file.user(prose(textLength)), file.call('Bash', { command: prose(textLength) })];
    return [...opening, file.result(opening[1], prose(textLength)), file.answer(prose(textLength))];
  };
  do file.write(Array.from({ length: 5 }, turn).flat(), 'a');
  while (!isDone(statSync(file.path).size));
  return file;
}

const many = { ...env, CLAUDE_CONFIG_DIR: join(world.root, 'many') };
for (let index = 0; index < 2000; index++) writeSession(many, join(workspaceRoot, `p${index % 20}`), () => true, 400);
const large = writeSession(env, workspaceRoot, (size) => size >= 100e6, 2300);

async function sdk(environment, call, expected) {
  const script = `const sdk = await import(${JSON.stringify(SDK)}); const began = performance.now();
    const { length } = await sdk.${call}; console.log(JSON.stringify({ ms: performance.now() - began, length }));`;
  const { stdout, stderr } = await launch([NODE, '--input-type=module', '-e', script], { env: environment }).finished;
  if (!stdout || JSON.parse(stdout).length !== expected) throw new Error(`${call} gave ${stdout}${stderr}`);
  return JSON.parse(stdout).ms;
}

async function freshController(environment) {
  if (world.controller) await world.cli(['stop']);
  rmSync(world.stateRoot, { recursive: true, force: true });
  await world.serve([], { env: environment });
}

async function page(kind, fields, expected) {
  const result = await world.read(kind, fields);
  if (result.data.length !== expected) throw new Error(`${kind} gave ${result.data.length} rows`);
  return result;
}

async function listAll() {
  const { length } = await Array.fromAsync(world.hq.sessions.list({ provider: 'claude' }));
  if (length !== 2000) throw new Error(`Listed ${length}`);
}

const peakMemory = () =>
  `${Math.round(readFileSync(`/proc/${world.controller.child.pid}/status`, 'utf8').match(/VmHWM:\s*(\d+)/)[1] / 976.6)} MB`;

const samples = {};
const note = (work, who, ms) => {
  samples[work] ??= { ours: [], sdk: [] };
  samples[work][who].push(ms);
};
let memoryAfterLarge;
for (let round = 0; round <= ROUNDS; round++) {
  // Round 0 warms the page cache.
  const keep = round > 0 ? note : () => {};
  await freshController(many);
  const first = 'First 50 of 2,000 sessions, never indexed';
  keep(first, 'ours', await timed(() => page('threads', { provider: 'claude', limit: 50 }, 50)));
  keep(first, 'sdk', await sdk(many, 'listSessions({ limit: 50 })', 50));
  await listAll();
  keep('All 2,000, once indexed', 'ours', await timed(listAll));
  keep('All 2,000, once indexed', 'sdk', await sdk(many, 'listSessions()', 2000));

  await freshController(env);
  const request = { ...large.address, limit: 50 };
  const messages = (offset) => `getSessionMessages('${large.nativeId}', { limit: 50, offset: ${offset} })`;
  let cursor;
  const next = async () => {
    cursor = (await page('items', { ...request, cursor }, 50)).nextCursor;
  };
  keep('First page of a 100 MB session', 'ours', await timed(next));
  keep('First page of a 100 MB session', 'sdk', await sdk(env, messages(0), 50));
  for (let later = 0; later < 100; later++) keep('A later page of it', 'ours', await timed(next));
  keep('A later page of it', 'sdk', await sdk(env, messages(5000), 50));
  memoryAfterLarge = peakMemory();
}
console.log(`History, on ${FORM}`);
for (const [work, { ours, sdk: theirs }] of Object.entries(samples))
  console.log(
    `${work}: ${summarize(ours)}; SDK ${summarize(theirs)}; ${(median(theirs) / median(ours)).toFixed(1)} times`,
  );
console.log(`Peak memory with the 100 MB session: ${memoryAfterLarge}`);

const huge = writeSession(env, workspaceRoot, (size) => size >= 1e9, 2300);
await Bun.$`sync`;
await freshController(env);
const { id: threadId } = await world.hq.threads.create({ provider: 'claude' });
const receipt = () => timed(() => world.act({ kind: 'thread-rules-set', threadId, rules: {} }));
const [quiet, busy] = [[], []];
for (let count = 0; count < 1000; count++) quiet.push(await receipt());
let isReading = true;
const reading = timed(() => page('items', { ...huge.address, limit: 50 }, 50)).finally(() => {
  isReading = false;
});
while (isReading) busy.push(await receipt());
const tail = (times) => `99th percentile ${quantile(times, 0.99).toFixed(1)} ms`;
console.log(`First page of a 1 GB session: ${Math.round(await reading)} ms, with a peak memory of ${peakMemory()}`);
console.log(`A receipt meanwhile: ${summarize(busy)}, ${tail(busy)}; before: ${summarize(quiet)}, ${tail(quiet)}`);
