// Turns beside the raw CLIs and the rivals. Each round gives every contender one new conversation, in a shuffled order.
// Arguments choose contenders by a part of their names.
import { createWorld, PINNED_ACP } from '../support/world.ts';
import { writeChart } from './chart.ts';
import * as ways from './contenders.ts';
import { ratioOf, summarize, timed } from './measure.ts';

const ROUNDS = Number(process.env.HQ_BENCH_ROUNDS ?? 40);
/** The contenders that take seconds for a conversation, and are far from any target, run only this many rounds. */
const SLOW_ROUNDS = 4;
const SLOW = /acpx|sandbox-agent|opencode|hq run|new server/;
const LATER_TURNS = 5;
/** Long enough for a spare to start, and for what the last contender ran to end. */
const SETTLE_MS = 300;

const onBoth = (name, way, baseline) =>
  ['executable', 'Node'].map((form) => ({ name: `${name}, ${form}`, way, baseline, options: { form } }));
const ALL = [
  { name: 'raw claude', way: ways.rawClaude },
  ...onBoth('jg-agent-hq --warm claude', ways.ours('claude', '--warm=claude'), 'raw claude'),
  ...onBoth('jg-agent-hq claude', ways.ours('claude'), 'raw claude'),
  { name: 'Claude Agent SDK', way: ways.agentSdk, baseline: 'raw claude' },
  { name: 'sandbox-agent', way: ways.sandboxAgent, baseline: 'raw claude' },
  {
    name: 'opencode serve',
    way: ways.opencode,
    baseline: 'raw claude',
    options: { opencodePath: PINNED_ACP.opencodePath },
  },
  { name: 'acpx', way: ways.acpx, baseline: 'raw claude' },
  ...onBoth('jg-agent-hq run', ways.ourCommand, 'acpx'),
  { name: 'raw codex, new server', way: ways.rawColdCodex },
  ...onBoth('jg-agent-hq codex, new server', ways.oursWithColdCodex, 'raw codex, new server'),
  { name: 'raw codex, server up', way: ways.rawCodex },
  ...onBoth('jg-agent-hq codex, server up', ways.ours('codex'), 'raw codex, server up'),
  { name: 'raw codex, server up, hiding a folder', way: ways.rawHidingCodex, baseline: 'raw codex, server up' },
  { name: 'raw codex, server up, no sandbox', way: ways.rawOpenCodex },
  {
    name: 'jg-agent-hq codex, server up, no sandbox',
    way: ways.oursWithOpenCodex,
    baseline: 'raw codex, server up, no sandbox',
  },
];
const wanted = process.argv.slice(2);
const contenders = ALL.filter(({ name }) => wanted.length === 0 || wanted.some((part) => name.includes(part)));

await using cleanup = new AsyncDisposableStack();
for (const each of contenders) {
  const world = cleanup.use(await createWorld(each.options));
  const { open, close } = await each.way(world);
  cleanup.defer(() => close?.());
  Object.assign(each, {
    world,
    open,
    first: [],
    later: [],
    peer: () => contenders.find(({ name }) => name === each.baseline),
  });
}

for (let round = 0; round <= ROUNDS; round++) {
  const shuffled = contenders
    .filter(({ name }) => round <= SLOW_ROUNDS || !SLOW.test(name))
    .map((each) => [Bun.hash(`${round} ${each.name}`), each])
    .sort(([a], [b]) => (a < b ? -1 : 1));
  for (const [, { name, world, open, first, later }] of shuffled) {
    await Bun.sleep(SETTLE_MS);
    const prompts = Array.from({ length: 1 + LATER_TURNS }, () => `Say ${crypto.randomUUID()}`);
    const began = performance.now();
    const conversation = await open();
    await conversation.send(prompts[0]);
    const times = [performance.now() - began];
    for (const prompt of prompts.slice(1)) times.push(await timed(() => conversation.send(prompt)));
    await conversation.close();
    if (prompts.some((prompt) => world.model.timesPrompted(prompt) !== 1))
      throw new Error(`${name} lost or repeated a turn`);
    // Round 0 warms the page cache and the servers.
    if (round === 0) continue;
    first.push(times.slice(0, 1));
    later.push(times.slice(1));
  }
}

for (const { name, first, later, peer } of contenders) {
  const report = (own, field) => `${summarize(own.flat())} ${peer() ? ratioOf(own, peer()[field]) : ''}`;
  console.log(`${name.padEnd(48)} new: ${report(first, 'first')}; open: ${report(later, 'later')}`);
}
if (process.env.HQ_UPDATE_DOCS) {
  const charted = contenders.filter(({ name }) => !/codex|Node|run|opencode/.test(name));
  writeChart(charted.map(({ name, first }) => ({ name, first: first.flat() })));
}
