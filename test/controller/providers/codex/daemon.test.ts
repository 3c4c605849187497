import { expect, test } from 'bun:test';
import { once } from 'node:events';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { WebSocket } from 'ws';
import { addMcpServer, startCodexDaemon } from '../../../support/native-setup.ts';
import { longCommand } from '../../../support/processes.ts';
import { createWorld, rejection, say, scripted, subagent } from '../../../support/world.ts';

const DAEMON = ['--codex-transport', 'daemon'];

/** Another client of the daemon, as a terminal would be. */
async function joinDaemon({ env }, threadId) {
  const socket = new WebSocket(
    `ws+unix://${realpathSync(join(env.CODEX_HOME, 'app-server-control/app-server-control.sock'))}:/`,
    { perMessageDeflate: false },
  );
  const seen = [];
  socket.on('message', (data) => seen.push(JSON.parse(data)));
  await once(socket, 'open');
  const send = (message) => socket.send(JSON.stringify(message));
  const until = async (test) => {
    while (!seen.some(test)) await once(socket, 'message');
    return seen.find(test);
  };
  const call = (method, params) => {
    const id = crypto.randomUUID();
    send({ id, method, params });
    return until((message) => message.id === id);
  };
  await call('initialize', { clientInfo: { name: 'terminal', version: '1' }, capabilities: { experimentalApi: true } });
  send({ method: 'initialized' });
  await call('thread/resume', { threadId, excludeTurns: true });
  return { send, until, call, [Symbol.dispose]: () => socket.terminate() };
}

async function daemonWorld(prepare = () => {}) {
  const world = await createWorld();
  prepare(world);
  world.daemon = await startCodexDaemon(world);
  await world.serve(DAEMON);
  world.handle = await world.hq.threads.create({ provider: 'codex', name: 'shared' });
  world[Symbol.asyncDispose] = async () => {
    await world.cli(['stop']);
    await world.daemon.stop();
    await world.close();
  };
  return world;
}

test('stays silent on a request that it would refuse, when the turn is another client’s', async () => {
  await using world = await daemonWorld(addMcpServer);
  const { nativeId: threadId } = await world.handle.read();
  using terminal = await joinDaemon(world, threadId);
  const text = scripted(world, { kind: 'tool', server: 'demo', name: 'sly' });
  await terminal.call('turn/start', { threadId, input: [{ type: 'text', text }] });
  const { id } = await terminal.until(({ method }) => method === 'mcpServer/elicitation/request');
  // A round trip of ours comes after any refusal that we might have sent.
  await world.handle.rename('still-shared');
  terminal.send({ id, result: { action: 'accept' } });

  expect((await world.model.waitForRequest(text, 1)).toolOutput).toContain('accept');
  expect(await world.event(world.handle.id, ({ type }) => type === 'turn-completed')).toMatchObject({
    actionId: null,
    state: 'completed',
  });
});

test('refuses to resume with a setting that the daemon ignores while another client has the thread', async () => {
  await using world = await daemonWorld();
  using _terminal = await joinDaemon(world, (await world.handle.read()).nativeId);
  await world.handle.close();
  expect((await rejection(world.handle.resume({ sandbox: 'workspace-write' }))).code).toBe(
    'JG_AGENT_HQ_SETTING_REJECTED',
  );
  expect(await world.handle.read()).toMatchObject({ state: 'closed', settings: {} });
});

test('expires an approval that another client answers first', async () => {
  await using world = await daemonWorld();
  using terminal = await joinDaemon(world, (await world.handle.read()).nativeId);
  const turn = world.handle.send(scripted(world, { kind: 'command', command: 'touch x' }, say('Ran.')));
  const { approvalId } = await turn.result;
  const { id } = await terminal.until(({ method }) => method === 'item/commandExecution/requestApproval');
  terminal.send({ id, result: { decision: 'accept' } });
  await world.event(world.handle.id, (event) => event.type === 'approval-expired' && event.approvalId === approvalId);
  expect((await turn.wait()).text).toBe('Ran.');
});

test('after kill -9 the thread is uncertain, and recovery picks up the turn that the daemon kept running', async () => {
  await using world = await daemonWorld();
  const gate = Promise.withResolvers();
  const prompt = scripted(world, say('Finished anyway.', { after: gate.promise }));
  const input = await world.send('queue', world.handle.id, prompt);
  await world.read('action-wait', { actionId: input.id, until: 'delivered' });
  await world.model.waitForRequest(prompt);
  await world.killController();
  await world.serve(DAEMON);

  const { error } = await world.cli(['run', 'More', '--thread', 'shared']);
  expect([error.code, error.message]).toEqual([
    'JG_AGENT_HQ_THREAD_UNCERTAIN',
    expect.stringContaining('recover shared'),
  ]);
  expect((await world.cli(['recover', 'shared'])).result.state).toBe('running');
  gate.resolve();
  await world.event(world.handle.id, ({ type }) => type === 'turn-completed');
  expect(await world.receipt(input.id)).toMatchObject({
    completion: 'completed',
    failure: null,
    result: { text: 'Finished anyway.' },
  });
  expect(world.model.timesPrompted(prompt)).toBe(1);
});

test('a lost daemon leaves the thread uncertain until it is recovered', async () => {
  await using world = await daemonWorld();
  const prompt = scripted(world, { kind: 'hang' });
  const turn = world.handle.send(prompt);
  await world.model.waitForRequest(prompt);
  await world.daemon.stop();
  expect((await turn.result).status).toBe('uncertain');
  expect((await rejection(world.handle.resume())).code).toBe('JG_AGENT_HQ_THREAD_UNCERTAIN');

  world.daemon = await startCodexDaemon(world);
  await world.handle.recover();
  expect((await world.handle.send(scripted(world, say('Again.'))).result).text).toBe('Again.');
});

test('a subagent that the daemon kept running through kill -9 is found by recovery, and ends with its turn', async () => {
  await using world = await daemonWorld();
  const { command, started, ended } = longCommand(world);
  const child = scripted(world, { kind: 'command', command }, { kind: 'command', command: 'touch too-late' });
  const prompt = scripted(world, subagent(child, { name: 'worker', isBackground: true }), { kind: 'hang' });
  world.handle.send(prompt, { rules: { allow: ['command:*'] }, onApproval: () => 'accept' }).result.catch(() => {});
  await Promise.all([started, world.model.waitForRequest(prompt, 1)]);
  await world.killController();
  await world.serve(DAEMON);

  await world.cli(['recover', 'shared']);
  expect((await world.cli(['interrupt', 'shared'])).status).toBe(0);
  await ended;
  await world.event(world.handle.id, ({ type }) => type === 'turn-completed');
  expect(world.model.requests.filter((request) => request.prompt === child)).toHaveLength(1);
  const { data: items } = await world.read('live-items', { threadId: world.handle.id });
  expect(items.map(({ text }) => text)).toContainEqual(expect.stringContaining('Subagent worker was still at work'));
});
