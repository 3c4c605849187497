// `npm run bench`: the start-up time of `status` beside `node -e 0`, and the memory of the idle executable.
import { cpus } from 'node:os';
import { createWorld, FORMS, NODE } from '../support/world.ts';
import { summarize } from './measure.ts';

const ROUNDS = 60;

await using world = await createWorld();
await world.serve();
const memory = async () =>
  `${((Number(await Bun.$`ps -o rss= -p ${world.controller.child.pid}`.text()) * 1024) / 1e6).toFixed(0)} MB`;
console.log(`${cpus().length} × ${cpus()[0].model}, ${process.platform} ${process.arch}`);
await Bun.sleep(3000);
console.log(`Idle after start: ${await memory()}`);

const contenders = { status: [...FORMS.executable, 'status'] };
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
await Bun.sleep(10_000);
console.log(`Idle after 20 turns, with two threads open: ${await memory()}`);

world.model.on('At length', [{ kind: 'say', text: 'x'.repeat(5_000_000) }]);
await (await world.hq.threads.create({ provider: 'codex' })).send('At length').result;
await Bun.sleep(10_000);
console.log(`Idle after a 5 MB answer: ${await memory()}`);
