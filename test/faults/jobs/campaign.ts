// Trials of jobs and schedules: one night's work, through one controller after another, each of which meets a fault.
import { Database } from 'bun:sqlite';
import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAgentHq, hasJobEnded, isPreviousRuntimeStopped } from 'jg-agent-hq';
import { temporaryRoot } from '../../support/fake-provider.ts';
import { initRepository, write } from '../../support/git.ts';
import { launch, NODE } from '../../support/world.ts';
import { randomFrom } from '../random.ts';
import { TOKENS_PER_REQUEST } from './agent.ts';
import { CONCURRENCY, TOKEN_LIMIT } from './night.ts';

const HANG_MS = Number(process.env.HANG_MS ?? 30_000);
/** After this many, a controller is left alone, so that the night has to end. */
const MAX_CONTROLLERS = 40;
const FATAL_FAULTS = ['controller', 'controller', 'controller', 'controller', 'worker', 'disk'];
const FAULT_NAMES = { controller: 'controller killed', worker: 'store worker killed', disk: 'disk full' };
const EXPECTED = { hopeless: 'failed', endless: 'stopped' };

async function runControllers(place, seed, hasBatch) {
  const random = randomFrom(seed);
  const historyPath = join(place.root, 'history.json');
  const lines = [];
  for (let count = 1; !lines.some(({ isDone }) => isDone); count++) {
    assert(count <= MAX_CONTROLLERS + 1, `The night did not end: ${JSON.stringify(lines.slice(-2))}`);
    writeFileSync(historyPath, JSON.stringify(lines.filter(({ sent, completed }) => sent ?? completed)));
    const fault = FATAL_FAULTS[Math.floor(random() * FATAL_FAULTS.length)];
    const at = count > MAX_CONTROLLERS ? 0 : 1 + Math.floor(random() * 120);
    const start = (lines.findLast(({ time }) => time)?.time ?? Date.now()) + Math.floor(random() * 600_000);
    const night = {
      seed: Math.floor(random() * 2 ** 32),
      start,
      historyPath,
      workspaceRoot: place.workspaceRoot,
      hasBatch,
    };
    const given = JSON.stringify({ options: place.options, night, fault, at });
    const runtime = random() < 0.03 ? NODE : process.execPath;
    const victim = launch([runtime, join(import.meta.dir, '../victim.ts'), given], {
      env: { PATH: '/usr/bin:/bin' },
      timeout: HANG_MS,
      killSignal: 'SIGKILL',
    });
    const began = performance.now();
    // A controller may go on refusing what it cannot record, so one with a full disk is stopped after a few tries.
    if (fault === 'disk')
      victim.printed('"faulted"').then(
        () => setTimeout(() => victim.child.kill('SIGTERM'), 50),
        () => {},
      );
    const { stdout, stderr } = await victim.finished;
    const printed = stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    assert(
      performance.now() - began < HANG_MS,
      `A controller hung after ${JSON.stringify(printed.find(({ faulted }) => faulted))} (${fault})`,
    );
    assert.equal(stderr, '');
    lines.push(...printed.map((line) => (line.faulted ? { ...line, fault: FAULT_NAMES[fault] } : line)));
  }
  return lines;
}

function checkJob(job, lines, { workspaceRoot }) {
  const { name, state, reason, turns, spending } = job;
  const part = name.replace(/^do-/, '');
  const sends = lines.filter(({ sent }) => turns.some(({ actionId }) => actionId === sent));
  const cutOffCount = turns.filter(({ status }) => status === 'uncertain' || status === 'interrupted').length;
  const about = `${name} is ${state}: ${reason} ${JSON.stringify(turns.map(({ status, failure }) => [status, failure?.message]))}`;
  const isExcused = (state === 'uncertain' && cutOffCount > 5) || (state === 'skipped' && part === 'second');
  assert(state === (EXPECTED[part] ?? 'passed') || isExcused || job.metFullDisk, about);
  assert(hasJobEnded(job), about);
  assert(sends.filter(({ text }) => text === `Do ${part}`).length <= 1, `The prompt was sent twice. ${about}`);
  for (const { actionId, status } of turns) {
    assert.notEqual(status, null, about);
    if (status === 'unsent')
      assert(!sends.some(({ sent }) => sent === actionId), `A turn was sent, and is reported as unsent. ${about}`);
    if (status === 'completed')
      assert(
        lines.some(({ completed }) => completed === actionId),
        `A turn that did not complete is reported so. ${about}`,
      );
  }
  if (state === 'passed' && !job.batchId)
    assert(existsSync(join(workspaceRoot, `${part}.done`)), `It passed without its work. ${about}`);
  if (part === 'second')
    assert(
      sends.every(({ hasFirst }) => hasFirst),
      `It started without the result that it needs. ${about}`,
    );
  const spent =
    TOKENS_PER_REQUEST * lines.filter(({ spent: id }) => turns.some(({ actionId }) => actionId === id)).length;
  assert(
    spending.inputTokens === spent || (spending.inputTokens < spent && spending.isIncomplete),
    `It spent ${spent}, and reports ${JSON.stringify(spending)}. ${about}`,
  );
  // A crash can lose the count of the one request that it cuts off.
  if (part === 'endless')
    assert(spent <= TOKEN_LIMIT + cutOffCount * TOKENS_PER_REQUEST, `It spent ${spent}. ${about}`);
}

/** Replays the journal, to see how many jobs of one batch or schedule had a place at once. */
function checkPlaces(events, jobs) {
  const states = new Map();
  for (const { jobId, state } of events.filter(({ type }) => type === 'job-updated')) {
    states.set(jobId, state);
    const countOf = (field, wanted) => jobs.filter((job) => job[field] && wanted.includes(states.get(job.id))).length;
    assert(countOf('batchId', ['running', 'checking', 'waiting']) <= CONCURRENCY, 'More jobs ran than were asked for');
    assert(
      countOf('scheduleId', ['queued', 'running', 'checking', 'waiting']) <= 1,
      'Two runs of a schedule overlapped',
    );
  }
}

async function checkNight(place, lines, notices, hasBatch) {
  await using hq = await createAgentHq({ ...place.options, isPreviousRuntimeStopped });
  const read = async (kind, fields) => (await hq.request({ kind, ...fields })).result;
  const jobs = (await read('jobs', { limit: 128 })).data.reverse();
  const sentIds = lines.flatMap(({ sent }) => sent ?? []);
  const recordedIds = jobs.flatMap(({ turns }) => turns.map(({ actionId }) => actionId));
  assert.equal(new Set(sentIds).size, sentIds.length, 'An input was sent twice');
  assert.deepEqual(
    sentIds.filter((id) => !recordedIds.includes(id)),
    [],
    'An input was sent, and no job has it',
  );
  assert.equal(
    jobs.filter(({ scheduleId }) => !scheduleId).length,
    hasBatch ? 6 : 3,
    'Work was recorded twice, or lost',
  );
  const hasFullDisk = lines.some(({ fault }) => fault === FAULT_NAMES.disk);
  for (const job of jobs) checkJob({ ...job, metFullDisk: hasFullDisk && job.failure !== null }, lines, place);

  const runs = jobs.filter(({ scheduleId }) => scheduleId).map(({ createdAt }) => Math.floor(createdAt / 120_000));
  assert.equal((await read('schedules')).data[0].runCount, runs.length);
  assert(
    runs.every((slot, at) => at === 0 || slot > runs[at - 1]),
    `A due time ran twice: ${runs}`,
  );
  const events = [];
  for await (const event of await read('subscribe', { afterSequence: 0 })) {
    if (event.type === 'subscribed') break;
    events.push(event);
  }
  checkPlaces(events, jobs);
  const subjects = notices.map(({ job, batch }) => (job ?? batch).id);
  assert.equal(new Set(subjects).size, subjects.length, 'A receiver was told twice');
  await hq.close();
  using db = new Database(join(place.stateRoot, 'hq.sqlite'), { readonly: true });
  assert.deepEqual(db.query('PRAGMA integrity_check').values(), [['ok']]);
}

/** Returns the faults that the night met, by name. It throws if an invariant was broken. */
export async function runNight(seed) {
  using place = temporaryRoot();
  const notices = [];
  await using receiver = Bun.serve({
    hostname: '127.0.0.1',
    port: 0,
    fetch: async (request) => new Response(String(notices.push(await request.json()))),
  });
  const hasBatch = seed % 3 === 0;
  if (hasBatch) initRepository(place.workspaceRoot);
  write(place.root, { '.config/jg-agent-hq/config.yaml': `notify:\n  webhook: ${receiver.url}\n` });
  const lines = await runControllers(place, seed, hasBatch);
  await checkNight(place, lines, notices, hasBatch);
  return lines.flatMap(({ fault }) => fault ?? []);
}

/** Runs one night after another, from this seed on, until they have met `count` faults, besides the changes of the clock. */
export async function runNights({ first, count, lanes = 1, onNight }) {
  const summary = { nightCount: 0, faultCount: 0, faults: {}, broken: [] };
  const lane = async () => {
    while (summary.faultCount < count && summary.broken.length < 10) {
      const seed = first + summary.nightCount++;
      const faults = await runNight(seed).catch((error) => void summary.broken.push({ seed, error }));
      for (const fault of faults ?? []) summary.faults[fault] = (summary.faults[fault] ?? 0) + 1;
      summary.faultCount += faults?.filter((fault) => !fault.startsWith('clock')).length ?? 0;
      onNight?.(summary, faults ? undefined : summary.broken.at(-1));
    }
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  return summary;
}
