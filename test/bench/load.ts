// The controller under load, with a provider that costs nothing, on Bun and on Node. Clients use its socket from this
// process. Arguments choose among `stream`, `actions` and `soak`, and between the runtimes.
import { Database } from 'bun:sqlite';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'jg-agent-hq';
import { temporaryRoot } from '../support/fake-provider.ts';
import { launch, NODE, rawApi } from '../support/world.ts';
import { median, quantile, summarize, timed } from './measure.ts';

const [THREADS, SUBSCRIBERS, DELTAS, LEDGER] = [32, 8, 2000, 1_000_000];
const RUNTIMES = { Bun: [process.execPath], Node: [NODE] };
const choose = (all) => {
  const named = Object.keys(all).filter((name) => process.argv.includes(name));
  return Object.entries(all).filter(([name]) => named.length === 0 || named.includes(name));
};

async function startController(runtime, { root, stateRoot, workspaceRoot }) {
  const command = [...runtime, join(import.meta.dir, 'fake-controller.ts'), stateRoot, workspaceRoot];
  const { child, printed, finished } = launch(command, { env: { HOME: root, PATH: '/usr/bin:/bin' } });
  await printed('ready');
  const hq = await connect({ stateRoot, workspaceRoot, autoStart: false });
  const threads = await Promise.all(Array.from({ length: THREADS }, () => hq.threads.create({ provider: 'fake' })));
  const stop = () => hq.request({ kind: 'stop' }).then(() => Promise.all([hq.close(), finished]));
  return { ...rawApi(hq), hq, threads, pid: child.pid, [Symbol.asyncDispose]: stop };
}

async function stream(runtime) {
  using place = temporaryRoot();
  await using controller = await startController(runtime, place);
  const round = async () => {
    const delays = [];
    const follow = async (events) => {
      let endedCount = 0;
      for await (const { type, text } of events) {
        if (type === 'item-delta')
          for (const sentAt of text.trim().split(' ')) delays.push(performance.timeOrigin + performance.now() - sentAt);
        if (type === 'turn-completed' && ++endedCount === THREADS) return;
      }
    };
    const following = (await Promise.all(Array.from({ length: SUBSCRIBERS }, () => controller.read('subscribe')))).map(
      follow,
    );
    await Promise.all([
      ...following,
      ...controller.threads.map(({ id }) => controller.send('queue', id, `Stream ${DELTAS}`)),
    ]);
    return {
      middle: median(delays),
      tail: quantile(delays, 0.99),
      lost: THREADS * SUBSCRIBERS * DELTAS - delays.length,
    };
  };
  const rounds = [];
  for (let count = 0; count < 3; count++) rounds.push(await round());
  const all = (field) => rounds.map((each) => each[field]);
  return `median ${summarize(all('middle'))}, 99th percentile ${summarize(all('tail'))}, lost ${all('lost')}`;
}

/** Copies a finished action, with its result, under random IDs. */
function fillLedger({ stateRoot }) {
  using db = new Database(join(stateRoot, 'hq.sqlite'));
  const sample = db.query('SELECT * FROM hq_action ORDER BY position DESC LIMIT 1').get();
  const addAction = db.prepare("INSERT INTO hq_action VALUES (NULL, ?, ?, 'final', 0, ?)");
  const addBodies = db.prepare(
    'INSERT INTO hq_action_body SELECT ?, part, record FROM hq_action_body WHERE action_id = ?',
  );
  db.run('PRAGMA cache_size = -1000000');
  db.transaction(() => {
    for (let count = 0; count < LEDGER; count++) {
      const id = crypto.randomUUID();
      addAction.run(id, sample.thread_id, sample.record.replaceAll(sample.id, id));
      addBodies.run(id, sample.id);
    }
  })();
}

/** Each client waits for its receipt before it sends its next. A turn counts once it has ended. */
async function rateOf({ threads, act, send, settled }, kind) {
  const count = kind === 'turns' ? 100 : 250;
  const client = async ({ id: threadId }) => {
    let receipt;
    for (let sent = 0; sent < count; sent++)
      receipt = await (kind === 'turns'
        ? send('queue', threadId, 'Go')
        : act({ kind: 'thread-rules-set', threadId, rules: {} }));
    await settled(receipt);
  };
  return (THREADS * count * 1000) / (await timed(() => Promise.all(threads.map(client))));
}

async function actions(runtime) {
  using fresh = temporaryRoot();
  using full = temporaryRoot();
  {
    await using seed = await startController(runtime, full);
    await seed.threads[0].send('Go').result;
  }
  fillLedger(full);
  await Bun.$`sync`;
  await using small = await startController(runtime, fresh);
  await using large = await startController(runtime, full);
  const lines = [];
  for (const kind of ['actions', 'turns']) {
    const rates = [[], []];
    for (let round = 0; round <= 5; round++)
      for (const [index, controller] of [small, large].entries()) rates[index].push(await rateOf(controller, kind));
    const [few, many] = rates.map((each) => each.slice(1));
    lines.push(
      `${kind}: ${summarize(few, 'a second')}; with a million: ${summarize(many, 'a second')} ×${(median(many) / median(few)).toFixed(2)}`,
    );
  }
  return `\n  ${lines.join('\n  ')}`;
}

async function soak(runtime) {
  using place = temporaryRoot();
  await using controller = await startController(runtime, place);
  const proc = `/proc/${controller.pid}`;
  const readings = [];
  for (let done = 2000; done <= 20_000; done += 2000) {
    await Promise.all(
      controller.threads.slice(0, 8).map(async (thread) => {
        for (let turn = 0; turn < 250; turn++) await thread.send('Go').result;
      }),
    );
    await Bun.sleep(500);
    const megabytes = Math.round(readFileSync(`${proc}/status`, 'utf8').match(/VmRSS:\s*(\d+)/)[1] / 976.6);
    const children = readFileSync(`${proc}/task/${controller.pid}/children`, 'utf8').split(' ').length - 1;
    readings.push(
      `${done} turns: ${megabytes} MB, ${readdirSync(`${proc}/fd`).length} descriptors, ${children} children`,
    );
  }
  return `\n  ${readings.join('\n  ')}`;
}

for (const [work, measure] of choose({ stream, actions, soak }))
  for (const [name, runtime] of choose(RUNTIMES)) console.log(`${work} on ${name}: ${await measure(runtime)}`);
