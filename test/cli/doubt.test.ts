// Exit status 1 says that nothing is in doubt, so it must never be given for work that may have run.
import { expect, test } from 'bun:test';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { connectHttp } from 'jg-agent-hq/http';
import { fakeWorld } from '../support/fake-provider.ts';
import { IS_THOROUGH } from '../support/matrix.ts';
import { createWorld, FORMS, launch, REPOSITORY, say, scripted } from '../support/world.ts';

const cliOf = (world, ...args) =>
  launch([...FORMS.executable, ...args, `--state-root=${world.stateRoot}`], {
    cwd: world.workspaceRoot,
    env: world.options.env,
  }).finished;

/** A `run` whose model has been asked, and answers once `gate` is resolved. */
async function midTurn(world, ...flags) {
  const gate = Promise.withResolvers();
  const prompt = scripted(world, say('Done', { after: gate.promise }));
  const run = world.start(['run', prompt, '--provider=codex', ...flags]);
  await world.model.waitForRequest(prompt);
  const [{ activeActionId: actionId }] = await world.hq.threads.list();
  return { run, gate, actionId };
}

test('a state root that is deleted in mid-turn leaves the run uncertain, with its ID', async () => {
  await using world = await (await createWorld()).serve();
  const { run, actionId } = await midTurn(world, '--json');
  rmSync((await world.read('status')).stateRoot, { recursive: true });
  const { status, result } = await run.finished;
  expect(result.actionId).toBe(actionId);
  // The controller may still record the interruption, and tell its client, as it stops.
  expect([
    [4, 'uncertain'],
    [130, 'interrupted'],
  ]).toContainEqual([status, result.status]);
});

test('a state root that is gone with its controller leaves the run uncertain, with its ID', async () => {
  await using world = await (await createWorld()).serve();
  const { run, actionId } = await midTurn(world, '--json');
  const { stateRoot } = await world.read('status');
  run.child.kill('SIGSTOP');
  await world.killController();
  rmSync(stateRoot, { recursive: true });
  run.child.kill('SIGCONT');
  expect(await run.finished).toMatchObject({
    status: 4,
    result: { status: 'uncertain', actionId },
    error: { reason: 'in-doubt', actionId },
  });
});

test('a task whose state root is gone with its controller is in doubt too', async () => {
  await using world = await (await createWorld()).serve();
  const prompt = scripted(world, { kind: 'hang' });
  const run = world.start(['task', 'run', prompt, '--lead=codex']);
  await world.model.waitForRequest(prompt);
  const { stateRoot } = await world.read('status');
  run.child.kill('SIGSTOP');
  await world.killController();
  rmSync(stateRoot, { recursive: true });
  run.child.kill('SIGCONT');
  expect(await run.finished).toMatchObject({ status: 4, error: { reason: 'in-doubt' } });
});

test.if(IS_THOROUGH)(
  'the example of the HTTP API prints the answer of a turn that outlasts one wait',
  async () => {
    await using world = await createWorld();
    symlinkSync(FORMS.executable[0], join(world.root, 'bin/jg-agent-hq'));
    world.model.on('Hello', [say('At last.', { after: Bun.sleep(36_000) })]);
    const [, example] = readFileSync(join(REPOSITORY, 'docs/reference/http.md'), 'utf8').match(/```sh\n(.*?)```/s);
    const shell = launch(['bash', '-eo', 'pipefail', '-c', example], { cwd: world.workspaceRoot, env: world.env });
    expect((await shell.finished).stdout).toBe('At last.\n');
  },
  90_000,
);

// `prlimit` is Linux's.
test.if(process.platform === 'linux')(
  'a disk that fills in mid-turn leaves the run uncertain, with its ID',
  async () => {
    await using world = await (await createWorld()).serve();
    const { run, gate, actionId } = await midTurn(world);
    for (const { pid } of [world.controller.child, run.child]) spawnSync('prlimit', [`--pid=${pid}`, '--fsize=0']);
    gate.resolve();
    expect(await run.finished).toMatchObject({ status: 4, error: { reason: 'in-doubt', actionId } });
  },
);

test.if(process.platform === 'linux')(
  'an answer that cannot be written is neither a success nor a failure',
  async () => {
    await using world = await createWorld();
    const command = ['sh', '-c', '"$@" > /dev/full', 'sh', ...FORMS.executable, 'run', 'Hi', '--provider=codex'];
    const { status, stderr } = await launch(command, { cwd: world.workspaceRoot, env: world.env }).finished;
    expect([status, stderr]).toEqual([4, expect.stringMatching(/ENOSPC.*Action [\da-f-]{36} was recorded/)]);
  },
);

test('any command whose action the agent never confirms exits 4, and a refusal exits 1', async () => {
  await using world = await fakeWorld({ providerTimeoutMs: 300, session: { rename: () => new Promise(() => {}) } });
  await world.create({ name: 'old' });
  const { status, error } = await cliOf(world, 'thread-rename', 'old', 'new');
  expect([status, error.reason]).toEqual([4, 'in-doubt']);
  expect((await world.receipt(error.actionId)).delivery).toBe('uncertain');
  expect((await cliOf(world, 'interrupt', 'old')).status).toBe(1);
});

test('a request whose answer is lost every time exits 4 with its ID, and has run once', async () => {
  await using world = await fakeWorld();
  const ownerPath = join(world.stateRoot, 'hq-owner.json');
  const owner = JSON.parse(readFileSync(ownerPath, 'utf8'));
  // A second state root leads to the same controller, through a relay that drops the answer to each action.
  const stateRoot = join(world.root, 'relayed');
  const socketPath = join(stateRoot, 'hq.sock');
  mkdirSync(stateRoot, { mode: 0o700 });
  writeFileSync(join(stateRoot, 'hq-owner.json'), JSON.stringify({ ...owner, socketPath }), { mode: 0o600 });
  const relay = createServer((client) => {
    const upstream = connect(owner.socketPath);
    client
      .on('error', () => {})
      .on('close', () => upstream.destroy())
      .pipe(upstream);
    upstream.on('data', (data) => (data.includes('"kind":"action"') ? client.destroy() : client.write(data)));
  }).listen(socketPath);
  const { status, error } = await cliOf({ ...world, stateRoot }, 'thread-create', 'fake');
  relay.close();
  expect([status, error.code, error.reason]).toEqual([4, 'JG_AGENT_HQ_TRANSPORT_FAILED', 'in-doubt']);
  expect((await world.hq.threads.list()).map(({ id }) => id)).toEqual([(await world.receipt(error.actionId)).threadId]);
});

test.if(IS_THOROUGH)(
  'with the controller frozen for 45 seconds, 24 runs complete, once each',
  async () => {
    await using world = await (await createWorld()).serve();
    const asked = [];
    const first = Promise.withResolvers();
    const prompts = Array.from({ length: 24 }, () => `Task ${crypto.randomUUID()}`);
    for (const prompt of prompts) world.model.on(prompt, () => first.resolve(asked.push(prompt)) ?? say(prompt));
    const runs = Promise.all(prompts.map((prompt) => world.cli(['run', prompt, '--provider=codex'])));
    await first.promise;
    world.controller.child.kill('SIGSTOP');
    await Bun.sleep(45_000);
    world.controller.child.kill('SIGCONT');
    expect((await runs).map(({ status, stdout, stderr }) => (status === 0 ? stdout : stderr))).toEqual(
      prompts.map((prompt) => `${prompt}\n`),
    );
    expect(asked.sort()).toEqual(prompts.sort());
  },
  240_000,
);

test.if(IS_THOROUGH)(
  'over HTTP, a turn’s result comes although a relay has gone silent without closing',
  async () => {
    await using world = await (await createWorld()).serve();
    const { url, tokenPath } = await world.read('http-open');
    const { host, port } = new URL(url);
    const pairs = [];
    const relay = createServer((client) => {
      const upstream = connect(Number(port), '127.0.0.1').on('error', () => {});
      client
        .on('error', () => {})
        .pipe(upstream)
        .pipe(client);
      pairs.push([client, upstream]);
    });
    await once(relay.listen(0, '127.0.0.1'), 'listening');
    const token = readFileSync(tokenPath, 'utf8');
    await using hq = await connectHttp({ url: `http://127.0.0.1:${relay.address().port}`, token, headers: { host } });
    const gate = Promise.withResolvers();
    const prompt = scripted(world, say('Heard.', { after: gate.promise }));
    const turn = (await hq.threads.create({ provider: 'codex' })).send(prompt);
    await Promise.all([turn.accepted, world.model.waitForRequest(prompt)]);
    for (const socket of pairs.flat()) socket.unpipe().resume();
    gate.resolve();
    expect((await turn.result).text).toBe('Heard.');
    for (const socket of pairs.flat()) socket.destroy();
    relay.close();
  },
  40_000,
);
