// `bun test/bench/jobs.ts [batch] [waiting]`: a batch against the bare CLI under `xargs -P`, and commands beside 10,000 waiting jobs.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { initRepository } from '../support/git.ts';
import { createWorld, launch, say } from '../support/world.ts';
import { median, ratioOf, summarize, timed } from './measure.ts';

const ENTRIES = 50;
const LANES = 3;
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const WAITING = 10_000;
const FILES = Object.fromEntries(Array.from({ length: 200 }, (_each, at) => [`src/${at % 20}/${at}.txt`, `${at}\n`]));
const SETTINGS = { claude: '--permission-mode acceptEdits', codex: '--sandbox workspace-write' };
const BARE = { claude: 'claude -p', codex: 'codex exec' };
const parts = process.argv.length > 2 ? process.argv.slice(2) : ['batch', 'waiting'];

async function succeed(running) {
  const { status, stderr } = await running;
  if (status !== 0) throw new Error(stderr);
}

/** Each entry has the agent write one file, and answer. The model takes `latencyMs` for each of those two replies. */
async function timeBatch(provider, side, latencyMs) {
  await using world = await createWorld();
  const { root, workspaceRoot: cwd, env, model } = world;
  initRepository(cwd, FILES);
  const steps = [{ kind: 'write', path: 'note.txt', content: 'Hello\n' }, say('Written.')];
  model.on('Write note', ({ step }) => ({ ...steps[step], after: Bun.sleep(latencyMs) }));
  const numbers = Array.from({ length: ENTRIES }, (_each, at) => at);
  writeFileSync(join(root, 'backlog.md'), numbers.map((at) => `- Write note ${at}\n`).join(''));
  mkdirSync(join(root, 'trees'));
  const script = `flock ../lock git worktree add -q -b n$0 ../trees/$0 && cd ../trees/$0 && ${BARE[provider]} ${SETTINGS[provider]} "Write note $0" </dev/null`;
  const bare = () =>
    launch(['xargs', '-P', String(LANES), '-n', '1', 'sh', '-c', script], { cwd, env, input: numbers.join('\n') })
      .finished;
  const ours = () =>
    world.cli([
      'batch',
      '../backlog.md',
      '--jobs',
      String(LANES),
      '--provider',
      provider,
      ...SETTINGS[provider].split(' '),
    ]);
  const time = await timed(() => succeed(side === 'bare' ? bare() : ours()));
  if (model.requests.length !== 2 * ENTRIES) throw new Error(`${side} made ${model.requests.length} requests`);
  return time / 1000;
}

for (const provider of parts.includes('batch') ? ['claude', 'codex'] : []) {
  const latencyMs = Number(process.env.LATENCY_MS ?? 0);
  const samples = { bare: [], ours: [] };
  for (let round = 0; round < ROUNDS; round++)
    for (const side of round % 2 === 0 ? ['bare', 'ours'] : ['ours', 'bare'])
      samples[side].push([await timeBatch(provider, side, latencyMs)]);
  const [ours, bare] = [samples.ours, samples.bare].map((times) => summarize(times.flat(), 's'));
  console.log(
    `${ENTRIES} entries on ${provider}: ${ours}, and ${bare} under xargs: ${ratioOf(samples.ours, samples.bare)}, of 1.1 allowed`,
  );
}

/** A controller whose one running job hangs, with this many more waiting behind it. */
async function worldWithWaiting(count) {
  const world = await (await createWorld()).serve();
  initRepository(world.workspaceRoot);
  world.model.on('Wait', [{ kind: 'hang' }]);
  const backlog = Array.from({ length: count + 1 }, (_each, at) => `- Wait ${at}\n`).join('');
  const time = await timed(() => world.hq.jobs.startBatch({ provider: 'claude', name: 'long', backlog }));
  console.log(`Recording ${count + 1} jobs: ${time.toFixed(0)} ms`);
  await world.model.waitForRequest('Wait');
  await succeed(world.cli(['run', 'Hello', '--provider', 'claude', '--thread', 'talk']));
  return world;
}

if (parts.includes('waiting')) {
  // The baseline has enough jobs to fill a page of each list.
  await using few = await worldWithWaiting(100);
  await using many = await worldWithWaiting(WAITING);
  for (const line of [
    'status',
    'thread list',
    'run Hello --thread talk',
    'job list',
    'job show wait-7',
    'batch-status --batch long',
    'report',
    'cost',
    'schedule list',
  ]) {
    const samples = new Map([few, many].map((world) => [world, []]));
    for (let round = 0; round < 30; round++)
      for (const world of round % 2 === 0 ? [few, many] : [many, few])
        samples.get(world).push([await timed(() => succeed(world.cli(line.split(' '))))]);
    const [without, withMany] = [...samples.values()];
    console.log(`${line}: ${median(withMany.flat()).toFixed(1)} ms, ${ratioOf(withMany, without)}, of 1.2 allowed`);
  }
}
