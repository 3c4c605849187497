// The start-up time of `status` beside `node -e 0`, and the memory of the idle executable.
import { readFileSync } from 'node:fs';
import { createWorld, FORMS, NODE } from '../support/world.ts';
import { summarize } from './measure.ts';

const ROUNDS = 60;
const IDLE_SECONDS = 10;

await using world = await createWorld();
await world.serve();
function memory() {
  const status = readFileSync(`/proc/${world.controller.child.pid}/status`, 'utf8');
  const [all, own] = ['VmRSS', 'RssAnon'].map((name) => Math.round(status.match(`${name}:\\s*(\\d+)`)[1] / 976.6));
  return `${all} MB (${own} MB private)`;
}
/** User and system time, in hundredths of a second, with or without that of the children which have ended. */
const ticks = (fieldCount) =>
  readFileSync(`/proc/${world.controller.child.pid}/stat`, 'utf8')
    .split(' ')
    .slice(13, 13 + fieldCount)
    .reduce((sum, each) => sum + Number(each), 0);
async function reportIdle(when) {
  await Bun.sleep(10_000);
  const [size, own, all] = [memory(), ticks(2), ticks(4)];
  await Bun.sleep(IDLE_SECONDS * 1000);
  const share = (used) => `${(used / IDLE_SECONDS).toFixed(2)}%`;
  console.log(
    `Idle ${when}: ${size}, ${share(ticks(2) - own)} of a core, and ${share(ticks(4) - all)} with its children`,
  );
}
await reportIdle('after start');

const contenders = { status: [...FORMS.executable, 'status'], 'status on Node': [...FORMS.Node, 'status'] };
for (const node of new Set([NODE, process.env.npm_node_execpath ?? NODE])) {
  contenders[`node -e 0 (${(await Bun.$`${node} --version`.text()).trim()})`] = [node, '-e', '0'];
}
const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
// Interleaved, so that a change in load touches all alike. Round 0 warms the page cache.
for (let round = 0; round <= ROUNDS; round++) {
  for (const [name, command] of Object.entries(contenders)) {
    const began = performance.now();
    const { success } = Bun.spawnSync(command, { cwd: world.workspaceRoot, env: world.env });
    if (!success) throw new Error(`${name} failed`);
    if (round > 0) samples[name].push(performance.now() - began);
  }
}
for (const [name, times] of Object.entries(samples)) console.log(`${name}: ${summarize(times)}`);

for (const provider of ['claude', 'codex']) {
  const thread = await world.hq.threads.create({ provider });
  for (let turn = 0; turn < 10; turn++) await thread.send('Hello').result;
}
await reportIdle('after 20 turns, with two threads open');

world.model.on('At length', [{ kind: 'say', text: 'x'.repeat(5_000_000) }]);
await (await world.hq.threads.create({ provider: 'codex' })).send('At length').result;
await Bun.sleep(10_000);
console.log(`Idle after a 5 MB answer: ${memory()}`);
