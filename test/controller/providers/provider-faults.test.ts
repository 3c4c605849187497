import { describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { editCodexConfig, filterFrames, replaceCli } from '../../support/native-setup.ts';
import { agentPids, DETACHED, isAlive, longCommand } from '../../support/processes.ts';
import { createWorld, PINNED, rejection, say, scripted } from '../../support/world.ts';

const OTHER = { claude: 'codex', codex: 'claude' };

describe.each(['claude', 'codex'])('%s', (provider) => {
  test('when it is missing, says so, records nothing, and works once it is installed', async () => {
    await using world = await createWorld({ [`${provider}Path`]: null });
    world.env.PATH = join(world.root, 'bin');
    const run = ['run', 'Hello', '--provider', provider, '--thread', 'mine', '--id', randomUUID()];
    const { status, error } = await world.cli(run);
    expect([status, error.code]).toEqual([1, 'JG_AGENT_HQ_PROVIDER_MISSING']);
    expect(error.message).toStartWith(`${provider} is not on PATH`);
    expect((await world.cli(['managed-threads'])).result.data).toEqual([]);
    expect((await world.cli(['capabilities', '--provider', provider])).result.operations.message.state).toBe(
      'unavailable',
    );
    const { providers, isReady } = (await world.cli(['doctor'])).result;
    expect(providers.find((each) => each.provider === provider)).toMatchObject({
      path: null,
      fix: expect.stringContaining('npm install -g'),
    });
    expect(isReady).toBe(true);

    expect((await world.cli(['run', 'Hello'])).stdout).toBe('Done.\n');
    expect(world.model.requests.at(-1).provider).toBe(OTHER[provider]);
    symlinkSync(PINNED[`${provider}Path`], join(world.root, 'bin', provider));
    expect((await world.cli(run)).stdout).toBe('Done.\n');
  });

  test('when it is signed out, says how to sign in, while the other provider carries on', async () => {
    await using world = await createWorld();
    if (provider === 'claude') delete world.env.ANTHROPIC_API_KEY;
    else editCodexConfig(world, 'wire_api', 'requires_openai_auth = true\nwire_api');
    const { status, error } = await world.cli(['run', 'Hello', '--provider', provider]);
    expect([status, error.code]).toEqual([1, 'JG_AGENT_HQ_PROVIDER_SIGNED_OUT']);
    expect(error.message).toMatch(/not signed in.*login/);
    expect((await world.cli(['run', 'Hello', '--provider', OTHER[provider]])).stdout).toBe('Done.\n');
    const { providers } = (await world.cli(['doctor'])).result;
    expect(Object.fromEntries(providers.map((each) => [each.provider, each.isSignedIn]))).toEqual({
      [provider]: false,
      [OTHER[provider]]: true,
    });
  });

  test.each([
    ['exits at once', 'echo "Bad $MY_TOKEN" >&2; exit 7', 'exited with status 7. It said: Bad [redacted]'],
    ['prints text and hangs', 'echo "Bad $MY_TOKEN"; exec sleep 60', 'did not open the session'],
  ])(
    'when it %s, fails the creation, logs its words, and lets the same run be tried again',
    async (_name, script, message) => {
      await using world = await createWorld();
      world.env.MY_TOKEN = 'swordfish';
      replaceCli(world, provider, script);
      await world.serve(['--provider-timeout=4']);
      const run = ['run', 'Hello', '--provider', provider, '--thread', 'mine', '--id', randomUUID()];
      const { stderr, error } = await world.cli(run);
      expect(error.message).toContain(message);
      expect(stderr).not.toContain('swordfish');
      expect(readFileSync(join(world.stateRoot, 'hq.log'), 'utf8')).toContain('It said: Bad [redacted]');

      replaceCli(world, provider, `exec ${PINNED[`${provider}Path`]} "$@"`);
      expect((await world.cli(run)).stdout).toBe('Done.\n');
    },
  );

  test('takes unknown fields, frames, items, requests and errors from a later version in its stride', async () => {
    await using world = await createWorld();
    filterFrames(world, provider);
    await world.serve();
    const thread = await world.hq.threads.create({ provider });
    const asked = [];
    const turn = thread.send(scripted(world, { kind: 'command', command: 'touch made' }, say('Fine.')), {
      onApproval: ({ kind }) => asked.push(kind) && 'accept',
    });
    expect(await turn.result).toMatchObject({ status: 'completed', text: 'Fine.', usage: { outputTokens: 20 } });
    expect(asked).toEqual(['command']);
    expect((await world.read('live-items', { threadId: thread.id })).data.map(({ text }) => text).join()).toContain(
      'hologram',
    );
    expect((await thread.send(scripted(world, { kind: 'fail', status: 400 })).result).failure.code).toBe(
      'JG_AGENT_HQ_MODEL_FAILED',
    );
    expect((await thread.send('Hello').result).status).toBe('completed');
  });

  test('when it has died and its children linger, the next input waits for a new process', async () => {
    await using world = await createWorld();
    await world.serve();
    // Codex's sandbox would end what a command detaches.
    const settings = provider === 'codex' ? { sandbox: 'danger-full-access' } : {};
    const thread = await world.hq.threads.create({ provider, settings });
    const stubborn = longCommand(world, `trap '' TERM; ${DETACHED}`);
    const obliging = longCommand(world, DETACHED);
    const command = `${obliging.command} >/dev/null 2>&1; ${stubborn.command} >/dev/null 2>&1`;
    await thread.send(scripted(world, { kind: 'command', command }), { onApproval: () => 'accept' }).result;
    const [pid] = await Promise.all([stubborn.started, obliging.started]);
    process.kill(agentPids(world)[0], 'SIGKILL');
    // The controller has noticed once it has ended this one.
    await obliging.ended;
    expect((await thread.send('Hello').result).status).toBe('completed');
    expect(isAlive(pid)).toBe(false);
  });

  test('drops the text of a cut stream, and keeps the answer that replaces it', async () => {
    await using world = await createWorld();
    world.env.CLAUDE_CODE_MAX_RETRIES = '1';
    editCodexConfig(world, 'stream_max_retries = 0', 'stream_max_retries = 1');
    await world.serve();
    world.model.on('Flaky', () =>
      world.model.timesPrompted('Flaky') === 1 ? { kind: 'cut', text: 'Half an ans' } : say('A whole answer.'),
    );
    const thread = await world.hq.threads.create({ provider });
    expect(await thread.send('Flaky').result).toMatchObject({ status: 'completed', text: 'A whole answer.' });
    const { data } = await world.read('live-items', { threadId: thread.id });
    expect(data.filter(({ kind }) => kind === 'agent-message').map(({ text }) => text)).toEqual(['A whole answer.']);
  });
});

test('a turn that Claude starts by itself is journalled with no action, and takes no input of ours as its own', async () => {
  await using world = await createWorld();
  await world.serve();
  const gate = Promise.withResolvers();
  const release = join(world.root, 'release');
  world.model.on('<task-notification>', [say('The job is done.', { after: gate.promise })]);
  const thread = await world.hq.threads.create({ provider: 'claude' });
  const command = `until [ -e ${release} ]; do sleep 0.05; done`;
  await thread.send(scripted(world, { kind: 'command', command, isBackground: true }), { onApproval: () => 'accept' })
    .result;
  writeFileSync(release, '');

  const { turnId } = await world.event(thread.id, ({ type, actionId }) => type === 'turn-started' && actionId === null);
  expect(await thread.read()).toMatchObject({ state: 'running', activeActionId: null, activeTurnId: turnId });
  const turn = thread.send(scripted(world, say('Mine.')));
  expect((await turn.accepted).delivery).toBe('queued');
  gate.resolve();
  expect((await turn.result).text).toBe('Mine.');
  expect(
    await world.event(thread.id, (event) => event.type === 'turn-completed' && event.turnId === turnId),
  ).toMatchObject({ actionId: null, state: 'completed' });
});

test("with a Codex model that has the older subagent tools, a subagent's approval is its turn's", async () => {
  await using world = await createWorld();
  await world.serve();
  const task = scripted(world, { kind: 'command', command: 'touch by-subagent' });
  const thread = await world.hq.threads.create({ provider: 'codex', settings: { model: 'gpt-5.5' } });
  const spawn = { kind: 'tool', name: 'spawn_agent', namespace: 'multi_agent_v1', input: { message: task } };
  const turn = thread.send(scripted(world, spawn, { kind: 'hang' }));
  const { approvalId, actionId } = await world.event(thread.id, ({ type }) => type === 'approval-requested');
  expect(actionId).toBe(turn.id);
  expect((await world.settled(world.hq.approvals.reply(approvalId, 'accept'))).delivery).toBe('acknowledged');
  await world.model.waitForRequest(task, 1);
  expect(await Bun.file(join(world.workspaceRoot, 'by-subagent')).exists()).toBe(true);
});

test('a Claude thread whose transcript was deleted says so, and does not start over in silence', async () => {
  await using world = await createWorld();
  await world.serve();
  const thread = await world.hq.threads.create({ provider: 'claude' });
  await thread.send('Hello').result;
  await thread.close();
  rmSync(join(world.env.CLAUDE_CONFIG_DIR, 'projects'), { recursive: true });
  expect((await rejection(thread.send('Still there?').result)).message).toContain('no longer has the transcript');
  expect((await thread.read()).state).toBe('closed');
});

test('a prompt that a Claude hook blocks is a failure, in its own words', async () => {
  await using world = await createWorld();
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: 'echo Not today >&2; exit 2' }] }] };
  writeFileSync(join(world.env.CLAUDE_CONFIG_DIR, 'settings.json'), JSON.stringify({ hooks }));
  const { status, stdout, stderr } = await world.cli(['run', 'Hello', '--provider=claude']);
  expect([status, stdout, stderr]).toEqual([1, '', expect.stringContaining('Not today')]);
  expect(world.model.requests).toEqual([]);
});

test('a Codex server that hangs is ended, and the next run gets a new one', async () => {
  await using world = await createWorld();
  await world.serve(['--provider-timeout=4']);
  const thread = await world.hq.threads.create({ provider: 'codex' });
  const [pid] = agentPids(world);
  process.kill(pid, 'SIGSTOP');
  expect((await thread.send('Hello').result).status).toBe('uncertain');
  await world.reached(thread.id, 'closed');
  expect(isAlive(pid)).toBe(false);
  expect((await thread.send('Again').result).status).toBe('completed');
});

test('a config.toml that does not parse is named, and a run with no provider passes over a signed-out one', async () => {
  await using world = await createWorld();
  editCodexConfig(world, /$/, '[broken');
  expect((await world.cli(['run', 'Hello', '--provider=codex'])).error.message).toContain('config.toml');
  expect((await world.cli(['doctor'])).result.providers[0].fix).toContain('config.toml');
  editCodexConfig(world, '[broken', '');
  editCodexConfig(world, 'wire_api', 'requires_openai_auth = true\nwire_api');
  expect((await world.cli(['run', 'Hello'])).status).toBe(0);
  expect(world.model.requests.map(({ provider }) => provider)).toEqual(['claude']);
});

test('Ctrl-C while the agent starts sends nothing and leaves no thread open', async () => {
  await using world = await createWorld();
  const gate = join(world.root, 'gate');
  await Bun.$`mkfifo ${gate}`;
  replaceCli(world, 'claude', `cat ${gate}; exec ${PINNED.claudePath} "$@"`);
  await world.serve();
  const run = world.start(['run', 'Hello', '--provider=claude']);
  await world.event(undefined, ({ type }) => type === 'thread-created');
  run.child.kill('SIGINT');
  writeFileSync(gate, '');
  expect((await run.finished).status).toBe(130);
  expect([(await world.hq.threads.list())[0].state, world.model.requests]).toEqual(['closed', []]);
});
