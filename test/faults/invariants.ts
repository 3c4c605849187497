// Each check throws for a promise that was broken.
import { Database } from 'bun:sqlite';
import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { isReceiptFinal, isReceiptSettled } from 'jg-agent-hq';
import { callsSeen } from './agent.ts';

/** Every agent, and all that it starts, works in the trial's own workspace. */
export function processesIn(workspaceRoot) {
  return readdirSync('/proc').filter((name) => {
    try {
      return /^\d+$/.test(name) && readlinkSync(`/proc/${name}/cwd`) === workspaceRoot;
    } catch {
      return false;
    }
  });
}

export async function allReceipts(client, provider) {
  const threads = await client.readAll('managed-threads');
  const lists = await Promise.all([
    client.readAll('provider-actions', { provider }),
    ...threads.map(({ id }) => client.readAll('actions', { threadId: id })),
  ]);
  return lists.flat();
}

export function taskIdOf(client) {
  return client.changes.find(({ request, result }) => result && request.command?.kind === 'task-create')?.request
    .command.id;
}

export function checkNoChildIsLeft({ workspaceRoot }) {
  assert.deepEqual(processesIn(workspaceRoot), [], 'A child was left');
}

function descendsFromThisProcess(pid) {
  if (pid === process.pid) return true;
  return (
    pid > 1 && descendsFromThisProcess(Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/^PPid:\s*(\d+)/m)[1]))
  );
}

/** For a controller that has just started in this process. It may already have a child of its own, which reads history. */
export function checkNoEarlierChildIsLeft({ workspaceRoot }) {
  const isEarlier = (pid) => {
    try {
      return !descendsFromThisProcess(Number(pid));
    } catch {
      return existsSync(`/proc/${pid}`);
    }
  };
  assert.deepEqual(processesIn(workspaceRoot).filter(isEarlier), [], 'A child was left');
}

/** For a controller that has just started, and so has no agent. */
export async function checkNothingIsRunning(client, { provider }) {
  const states = (await client.readAll('managed-threads')).map(({ state }) => state);
  assert.deepEqual(
    states.filter((state) => !['closed', 'failed', 'uncertain'].includes(state)),
    [],
    'A thread is open without a process',
  );
  const open = (await allReceipts(client, provider)).filter(
    (receipt) => !isReceiptSettled(receipt) && !receipt.isPaused,
  );
  assert.deepEqual(open, [], 'An action is under way without a process');
  assert.deepEqual(await client.readAll('approvals', { state: 'pending' }), [], 'An approval waits for no agent');
  const taskId = taskIdOf(client);
  if (taskId)
    assert.equal(
      (await client.readTask({ kind: 'task-status', taskId })).isProgressing,
      false,
      'A task moves without an agent',
    );
}

export async function checkNothingIsLost(client) {
  for (const { request, result } of client.changes.filter((change) => change.result)) {
    if (request.kind === 'action') {
      const { delivery, queuedInput, digest } = await client.read('action-receipt', { actionId: result.id });
      assert.equal(digest, result.digest);
      if (delivery === 'queued')
        assert.equal(queuedInput.text, request.action.command.input.text, 'A queued input lost its text');
    } else if (request.kind === 'collaboration') {
      const { id: operationId, taskId } = result.operation;
      assert.deepEqual(await client.readTask({ kind: 'operation-read', taskId, operationId }), result.operation);
    } else {
      const { history } = JSON.parse(readFileSync(join(request.command.target.directory, 'coordination.json'), 'utf8'));
      assert.equal(
        history.filter(({ event }) => event.id === request.command.id).length,
        1,
        'A decision is not recorded once',
      );
    }
  }
}

/** What an accepted change gets when it is sent again. */
export function checkSameAnswer(first, again) {
  const identity = ({ id, digest, createdAt, operation }) => ({ id, digest, createdAt, operation });
  assert.deepEqual(identity(again), identity(first), 'A repeat was not answered with the first receipt');
}

export async function checkResults(client, { provider, echo }) {
  for (const { id, completion } of await allReceipts(client, provider)) {
    const text = client.changes.find(({ request }) => request.action?.id === id)?.request.action.command.input?.text;
    if (completion !== 'completed' || text === undefined) continue;
    const { result } = await client.read('action-receipt', { actionId: id });
    const wanted = echo ? `^(Re: ${text}|accept|decline)$` : '^(Done|Last)\\.$';
    assert.match(String(result?.text), new RegExp(wanted), 'A result was lost or changed');
  }
}

export function checkFinalReceipts(client, receipts) {
  const told = [
    ...client.events.map(({ receipt }) => receipt),
    ...client.changes.map(({ request, result }) => request.action && result),
  ];
  for (const earlier of told.filter((receipt) => receipt && isReceiptFinal(receipt))) {
    const { queuedInput: _input, result: _result, ...summary } = earlier;
    assert.deepEqual(
      receipts.find(({ id }) => id === earlier.id),
      summary,
      'A final receipt changed',
    );
  }
}

function acceptedReplies(client) {
  return client.changes.flatMap(({ request: { action } }) =>
    action?.command.response?.decision === 'accept' ? action.id : [],
  );
}

export function checkEchoAgent(client, receipts, { logPath }) {
  const calls = callsSeen(logPath);
  const keys = [
    calls.map(({ requestId }) => requestId),
    calls.flatMap(({ packet }) => (packet && packet.reason !== 'resume' ? `${packet.requestId} ${packet.reason}` : [])),
  ];
  for (const list of keys) assert.equal(new Set(list).size, list.length, 'The provider saw an action twice');
  for (const { id, commandKind, delivery } of receipts.filter((receipt) =>
    ['message', 'queue', 'steer', 'reply'].includes(receipt.commandKind),
  )) {
    const isSeen = calls.some(({ requestId }) => requestId === id);
    if (delivery !== 'uncertain')
      assert.equal(isSeen, delivery === 'acknowledged', `A ${commandKind} is wrongly ${delivery}`);
  }
  for (const { requestId } of calls.filter(({ decision }) => decision === 'accept'))
    assert.ok(acceptedReplies(client).includes(requestId), 'An approval was granted without an answer');
}

/** A restarted daemon may go on with a cut turn, so the model can be asked twice about an input that came once. */
export function checkRealCli(client, receipts, { model, prompts, workspaceRoot, isDaemon }) {
  for (const prompt of prompts) {
    const input = client.changes.find(({ request }) => request.action?.command.input?.text === prompt);
    const { delivery, completion } = receipts.find(({ id }) => id === input?.request.action.id) ?? {};
    const times = model.timesPrompted(prompt);
    const copies = model.requests.map(
      ({ body }) => JSON.stringify(body.input ?? body.messages).split(prompt).length - 1,
    );
    assert.ok(Math.max(0, ...copies) <= 1 && (isDaemon || times <= 1), 'The provider saw an input twice');
    if (completion === 'completed') assert.ok(times > 0, 'A turn completed that the model never saw');
    if (!['acknowledged', 'uncertain'].includes(delivery)) assert.equal(times, 0, `An input is wrongly ${delivery}`);
  }
  assert.ok(!existsSync(join(workspaceRoot, 'declined')), 'A declined command ran');
  assert.ok(
    !existsSync(join(workspaceRoot, 'accepted')) || acceptedReplies(client).length > 0,
    'An approval was granted without an answer',
  );
}

/** Once the controller has stopped. */
export function checkDatabase(client, { stateRoot }) {
  using db = new Database(join(stateRoot, 'hq.sqlite'));
  assert.deepEqual(
    [db.query('PRAGMA integrity_check').values(), db.query('PRAGMA foreign_key_check').values()],
    [[['ok']], []],
  );
  const journal = db
    .query('SELECT sequence, record FROM hq_event ORDER BY sequence')
    .all()
    .map(({ sequence, record }) => ({ sequence, ...JSON.parse(record) }));
  assert.deepEqual(client.events, journal, 'A resumed subscription has a gap or a repeat');
}
