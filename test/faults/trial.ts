// One trial: a scenario, one fault, perhaps another during recovery, and then every invariant.
import { Database } from 'bun:sqlite';
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createAgentHq, HqError, isPreviousRuntimeStopped, isReceiptSettled, isRequestFinished } from 'jg-agent-hq';
import { temporaryRoot } from '../support/fake-provider.ts';
import { startCodexDaemon } from '../support/native-setup.ts';
import { createWorld, launch, NODE, say, scripted, subagent } from '../support/world.ts';
import { echoAgent } from './agent.ts';
import { faultClient } from './client.ts';
import * as check from './invariants.ts';
import { SCENARIOS } from './scenarios.ts';

const HANG_MS = 60_000;
const operatorConfirmation = 'The fault harness';

async function createPlace({ provider, fault, isDoubling }) {
  if (provider === 'echo') {
    const place = temporaryRoot();
    const echo = { logPath: join(place.root, 'seen'), workspaceRoot: place.workspaceRoot, isDoubling };
    return { ...place, ...echo, echo, provider, close: async () => place[Symbol.dispose]() };
  }
  const world = await createWorld();
  const { stateRoot, workspaceRoot, env } = world;
  const isDaemon = fault === 'daemon';
  const touch = (name) => scripted(world, { kind: 'command', command: `touch ${name}` }, say('Done.'));
  const place = {
    ...{ stateRoot, workspaceRoot, provider, isDaemon, model: world.model },
    prompts: [
      touch('accepted'),
      scripted(world, subagent(touch('declined')), say('Done.')),
      scripted(world, say('Last.')),
    ],
    options: { stateRoot, allowedRoots: [workspaceRoot], env, ...(isDaemon && { codexTransport: 'daemon' }) },
    daemon: isDaemon ? await startCodexDaemon(world) : undefined,
    async restartDaemon() {
      await place.daemon.stop();
      place.daemon = await startCodexDaemon(world);
    },
    async close() {
      await place.daemon?.stop();
      await world.close();
    },
  };
  return place;
}

function startVictim({ options, echo }, { runtime, fault, at }, victims) {
  const given = JSON.stringify({ options, echo, fault, at });
  const victim = launch([runtime === 'Bun' ? process.execPath : NODE, join(import.meta.dir, 'victim.ts'), given], {
    env: { PATH: '/usr/bin:/bin' },
  });
  victims.push(victim);
  /** Undefined if it ended without saying that. */
  const said = (key) =>
    victim.printed(`"${key}"`).then(
      (text) => JSON.parse(text.split('\n').find((line) => line.includes(`"${key}"`))),
      () => undefined,
    );
  return { ...victim, said };
}

/** Readers that take nothing, of the journal and of the database, while the scenario and a flood go by. */
async function stallReaders(client, place, played) {
  using db = new Database(join(place.stateRoot, 'hq.sqlite'), { readonly: true });
  db.run('BEGIN');
  db.query('SELECT count(*) FROM hq_event').get();
  const stream = await client.read('subscribe', { afterSequence: 0 });
  assert.equal(await played, undefined, 'A stalled reader held the scenario up');
  const { threadId } = await client.perform({
    kind: 'thread-create',
    provider: 'echo',
    workspaceRoot: place.workspaceRoot,
  });
  const { sequence: last } = await client.reached(client.send('message', threadId, 'Flood'));
  const sequences = [];
  for await (const { sequence } of stream) {
    if (sequence !== null) sequences.push(sequence);
    if (sequence >= last) break;
  }
  assert.deepEqual(
    sequences,
    Array.from({ length: last }, (_, index) => index + 1),
    'A stalled reader has a gap or a repeat',
  );
}

/** With the controller alive, no thread may go on working in a process that is gone. */
async function awaitLoss(client, { victims }) {
  const isLost = ({ nativeId }) =>
    victims.some((victim) => victim.nativeId === undefined || victim.nativeId === nativeId);
  for (;;) {
    const head = client.events.at(-1)?.sequence ?? 0;
    const threads = await client.readAll('managed-threads');
    if (!threads.some((thread) => isLost(thread) && ['running', 'waiting'].includes(thread.state))) return;
    await client.event(({ sequence }) => sequence > head);
  }
}

async function meetFault(client, place, trial, victims) {
  const { fault, scenario } = trial;
  const victim = startVictim(place, trial, victims);
  const faulted = victim.said('faulted');
  const ready = await victim.said('isReady');
  const stop = new AbortController();
  client.signal = stop.signal;
  void victim.finished.then(() => stop.abort());
  let following;
  const play = async () => {
    following = await client.follow();
    await SCENARIOS[scenario](client, place);
  };
  const played = ready ? play().catch((error) => error) : Promise.resolve(new Error('It did not start'));
  await Promise.race([faulted, played]);
  const hasFaulted = await Promise.race([faulted, new Promise((resolve) => setImmediate(resolve))]);
  if (hasFaulted && fault === 'stall') await stallReaders(client, place, played);
  if (hasFaulted && fault === 'daemon') await place.restartDaemon();
  if (hasFaulted && (fault === 'provider' || fault === 'daemon')) {
    stop.abort();
    await played;
    client.signal = new AbortController().signal;
    await awaitLoss(client, fault === 'daemon' ? { victims: [{}] } : hasFaulted);
  }
  const failure = await played;
  // On a full disk it must either refuse what it cannot record, or stop. Had it done neither, the scenario would hang.
  // A controller whose store has died must end by itself.
  if (!(hasFaulted && fault === 'worker')) victim.child.kill('SIGTERM');
  const { stderr } = await victim.finished;
  await following?.ended;
  assert.equal(stderr, '');
  if (!place.isDaemon && victim.child.signalCode !== 'SIGKILL') check.checkNoChildIsLeft(place);
  const met = await faulted;
  if (failure && !met) throw failure;
  // With no agent alive at that moment, there was none to kill.
  const point = fault === 'provider' && met?.victims.length === 0 ? undefined : met?.faulted;
  client.signal = new AbortController().signal;
  return { point, startCount: ready?.startCount, pointCount: (await victim.said('pointCount'))?.pointCount };
}

/** A refusal is no fault, if it is for the state in which the fault left things. */
function unlessRuledOut(pending) {
  return pending.catch((error) => {
    if (!(error instanceof HqError) || error.kind !== 'state-conflict') throw error;
  });
}

/** Does what a careful client does after a crash: sends everything again, then takes up whatever was left. */
async function carryOn(client, place) {
  for (const change of [...client.changes]) {
    const resent = client.read(change.request.kind, change.request);
    if (change.result) check.checkSameAnswer(change.result, await resent);
    else change.result = await unlessRuledOut(resent);
  }
  for (const { id: threadId, state, isArchived } of await client.readAll('managed-threads')) {
    if (state === 'failed' || isArchived) continue;
    for (const command of [
      { kind: 'thread-recover', threadId, operatorConfirmation },
      { kind: 'queue-resume', threadId },
    ])
      await unlessRuledOut(client.reached(client.act(command)));
  }
  for (const { id, commandKind, isPaused } of (await check.allReceipts(client, place.provider)).reverse()) {
    if (commandKind !== 'queue' || isPaused) continue;
    const isOverOrHeld = (receipt) => isReceiptSettled(receipt) || receipt.delivery === 'acknowledged';
    const receipt = await client.read('action-receipt', { actionId: id });
    if (receipt.delivery === 'submitted') await client.reached(receipt, isOverOrHeld);
  }
  const taskId = check.taskIdOf(client);
  if (taskId) await client.collaborate({ kind: 'task-resume', taskId });
  while (taskId) {
    const head = client.events.at(-1).sequence;
    const { isProgressing } = await client.readTask({ kind: 'task-status', taskId });
    const { data } = await client.readTask({ kind: 'requests-list', taskId });
    if (data.every(isRequestFinished)) break;
    if (isProgressing) await client.event(({ sequence }) => sequence > head);
    else if (
      client.events.at(-1).sequence === head &&
      !(await client.readTask({ kind: 'task-status', taskId })).isProgressing
    ) {
      const again = (await client.readTask({ kind: 'requests-list', taskId })).data;
      assert.deepEqual(
        again.filter((request) => !isRequestFinished(request)),
        [],
        'One resume did not bring the task to its end',
      );
    }
  }
  const directory = client.changes.find(({ request }) => request.kind === 'plan')?.request.command.target.directory;
  if (!directory) return;
  const { status } = await client.read('plan', { command: { kind: 'status', target: { directory } } });
  assert.equal(status.pendingActionId, null, 'A retry did not repair the plan');
  assert.deepEqual(readdirSync(directory).sort(), ['coordination.json', 'milestones.md', 'plan.md']);
  assert.ok(!status.blockers.some(({ reason }) => reason === 'done-without-evidence'));
}

async function recover(client, place) {
  const providerFactories = place.echo ? [echoAgent(place.echo)] : [];
  const hq = await createAgentHq({ ...place.options, providerFactories, isPreviousRuntimeStopped });
  let following;
  try {
    if (!place.isDaemon) check.checkNoEarlierChildIsLeft(place);
    following = await client.follow();
    await check.checkNothingIsRunning(client, place);
    await check.checkNothingIsLost(client);
    await carryOn(client, place);
    await check.checkNothingIsLost(client);
    await check.checkResults(client, place);
  } finally {
    await hq.close();
  }
  await following.ended;
  if (!place.isDaemon) check.checkNoChildIsLeft(place);
  check.checkDatabase(client, place);
  using db = new Database(join(place.stateRoot, 'hq.sqlite'));
  const receipts = db
    .query('SELECT record FROM hq_action')
    .values()
    .map(([record]) => JSON.parse(record));
  check.checkFinalReceipts(client, receipts);
  (place.echo ? check.checkEchoAgent : check.checkRealCli)(client, receipts, place);
  return receipts;
}

/**
 * `at` counts the victim's moments from 1, and `recoveryAt` those of its successor's start. With no `at` nothing goes
 * wrong. It gives the moments that were hit, and throws for a broken invariant.
 */
export async function runTrial({ provider = 'echo', ...given }) {
  const trial = { provider, ...given };
  const place = await createPlace(trial);
  const client = faultClient(place.stateRoot);
  const victims = [];
  const run = async () => {
    const outcome = await meetFault(client, place, trial, victims);
    if (trial.recoveryAt) {
      const successor = startVictim(place, { ...trial, fault: 'controller', at: trial.recoveryAt }, victims);
      await successor.said('isReady');
      successor.child.kill('SIGKILL');
      await successor.finished;
      outcome.recoveryPoint = (await successor.said('faulted'))?.faulted;
    }
    const sentKinds = client.changes.flatMap(({ request }) => request.action?.command.kind ?? []);
    await recover(client, place);
    return { ...outcome, sentKinds };
  };
  const hang = Promise.withResolvers();
  const timer = setTimeout(
    () => hang.reject(new Error(`It hung, after ${JSON.stringify(client.events.slice(-2))}`)),
    HANG_MS,
  );
  try {
    return await Promise.race([run(), hang.promise]);
  } finally {
    clearTimeout(timer);
    for (const { child } of victims) child.kill('SIGKILL');
    await Promise.all(victims.map(({ finished }) => finished));
    await isPreviousRuntimeStopped(place.stateRoot);
    await place.close();
  }
}
