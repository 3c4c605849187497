import { describe, expect, test } from 'bun:test';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROVIDERS_AND_FORMS } from '../../support/matrix.ts';
import { editCodexConfig, replaceCli, startCodexDaemon } from '../../support/native-setup.ts';
import { openProgram } from '../../support/terminal.ts';
import { allRows, transcript } from '../../support/transcripts.ts';
import { createWorld, launch, PINNED, rejection, requestText, say, scripted } from '../../support/world.ts';

/** How to get each CLI past its first-run screens, and what a person sees and presses in it. */
const CLIS = {
  claude: {
    args: ['--permission-mode=default'],
    asks: 'proceed',
    yes: '\r',
    prepare({ env, workspaceRoot }) {
      const settings = {
        hasCompletedOnboarding: true,
        customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY], rejected: [] },
        projects: { [workspaceRoot]: { hasTrustDialogAccepted: true } },
      };
      writeFileSync(join(env.CLAUDE_CONFIG_DIR, '.claude.json'), JSON.stringify(settings));
    },
  },
  codex: {
    args: [],
    asks: 'proceed',
    yes: 'y',
    prepare(world, unloadSeconds = 0) {
      editCodexConfig(world, /^/, `thread_unload_delay_secs = ${unloadSeconds}\n`);
      const trust = `[projects.${JSON.stringify(world.workspaceRoot)}]\ntrust_level = "trusted"\n`;
      appendFileSync(join(world.env.CODEX_HOME, 'config.toml'), trust);
    },
  },
};

/** Waits for each state in turn, and gives the event. */
function follow(world) {
  let after = 0;
  return async (state) => {
    const event = await world.event(undefined, (each) => each.ownership === 'external' && each.state === state, after);
    after = event.sequence;
    return event;
  };
}

async function daemonOf(world) {
  const daemon = await startCodexDaemon(world);
  return { ...daemon, [Symbol.asyncDispose]: async () => void (daemon.child.killed || (await daemon.stop())) };
}

describe.each(PROVIDERS_AND_FORMS)('%s in a terminal, seen from %s', (provider, form) => {
  test('is running, waiting, idle and closed, and is then adopted and continued', async () => {
    await using world = await createWorld({ form });
    const cli = CLIS[provider];
    cli.prepare(world);
    await world.serve();
    await using _daemon = provider === 'codex' ? await daemonOf(world) : null;
    const reaches = follow(world);
    const gate = Promise.withResolvers();
    const prompt = scripted(world, { kind: 'command', command: 'touch made', after: gate.promise }, say('Made it.'));
    await using terminal = openProgram(world, [provider, ...cli.args, prompt]);

    const { nativeId } = await reaches('running');
    const address = { provider, workspaceRoot: world.workspaceRoot, nativeId };
    const held = provider === 'claude' ? { kind: 'interactive' } : null;
    expect((await world.read('active-sessions')).data).toMatchObject([
      { ...address, state: 'running', ownership: 'external', terminal: held },
    ]);
    expect((await world.cli(['thread-adopt', nativeId])).error.code).toBe('JG_AGENT_HQ_ACTION_CONFLICT');
    gate.resolve();
    await reaches('waiting');
    expect((await world.cli(['ps'])).result.data).toMatchObject([{ nativeId, state: 'waiting', preview: prompt }]);
    await terminal.shows(cli.asks);
    await terminal.pressUntil(cli.yes, reaches('idle'));
    expect((await world.read('active-sessions')).data).toEqual([]);
    expect((await world.read('thread', address)).state).toBe('idle');
    await terminal.close();
    await reaches('closed');
    expect(await world.read('thread', address)).toMatchObject({ state: 'closed', terminal: null });
    const states = (await world.read('session-states')).data;
    expect(states.slice(1).map(({ previousState }) => previousState)).toEqual(
      states.slice(0, -1).map(({ state }) => state),
    );

    expect((await world.cli(['thread-adopt', nativeId, 'mine'])).result).toMatchObject({ ...address, state: 'idle' });
    expect((await world.cli(['thread-adopt', nativeId])).error.message).toContain('already thread mine');
    const next = scripted(world, say('Continued.'));
    expect((await world.cli(['run', next, '--thread=mine'])).stdout).toBe('Continued.\n');
    expect(await requestText(world, next)).toContain('Made it.');
    const messages = await allRows(world, 'items', { ...address, kinds: ['user-message', 'agent-message'] });
    expect(messages.map(({ text, provenance }) => [text, provenance.source]).reverse()).toEqual([
      [prompt, 'native'],
      ['Made it.', 'native'],
      [next, 'host-action'],
      ['Continued.', 'native'],
    ]);
  });
});

test('a Claude thread takes no input while a terminal has it, and afterwards knows what was said there', async () => {
  await using world = await createWorld();
  CLIS.claude.prepare(world);
  await world.serve();
  const thread = await world.hq.threads.create({ provider: 'claude' });
  await thread.send('First').result;
  const { provider, workspaceRoot, nativeId } = await thread.read();
  const aside = scripted(world, say('Said in the terminal.'));
  await using terminal = openProgram(world, ['claude', `--resume=${nativeId}`, aside]);
  await world.model.waitForRequest(aside);
  await terminal.shows('terminal.');
  expect(await world.read('thread', { provider, workspaceRoot, nativeId })).toMatchObject({
    ownership: 'managed',
    terminal: { kind: 'interactive' },
  });
  expect((await rejection(thread.send('Refused').result)).message).toContain('open in a terminal');
  await terminal.close();

  const next = scripted(world, say('Back.'));
  expect((await thread.send(next).result).text).toBe('Back.');
  expect([await requestText(world, next), world.model.timesPrompted('Refused')]).toEqual([
    expect.stringContaining(aside),
    0,
  ]);
});

test.each([
  ['claude', (id) => ['--print', `--resume=${id}`]],
  ['codex', (id) => ['exec', '--skip-git-repo-check', 'resume', id]],
])('a %s thread knows what a short run of the CLI has added to it', async (provider, argsOf) => {
  await using world = await (await createWorld()).serve();
  const thread = await world.hq.threads.create({ provider });
  await thread.send('First').result;
  const { nativeId } = await thread.read();
  const aside = scripted(world, say('Aside.'));
  // Codex lets only one process have a session.
  if (provider === 'codex') await thread.close();
  const { stdout } = await launch([provider, ...argsOf(nativeId), aside], { cwd: world.workspaceRoot, env: world.env })
    .finished;
  expect(stdout).toBe('Aside.\n');
  if (provider === 'codex') await thread.resume();
  const next = scripted(world, say('Back.'));
  await thread.send(next).result;
  expect(await requestText(world, next)).toContain(aside);
});

test("an idle Claude thread shows the state of a terminal's turn in it", async () => {
  await using world = await createWorld();
  CLIS.claude.prepare(world);
  await world.serve();
  const thread = await world.hq.threads.create({ provider: 'claude' });
  await thread.send('First').result;
  const { nativeId } = await thread.read();
  const aside = scripted(world, { kind: 'hang' });
  await using _terminal = openProgram(world, ['claude', `--resume=${nativeId}`, aside]);
  await world.model.waitForRequest(aside);
  await world.read('observation-pace', { pace: 'live' });
  expect(await world.hq.sessions.active()).toMatchObject([{ nativeId, state: 'running', ownership: 'managed' }]);
});

test('a Claude session that /cd has moved belongs to its new folder', async () => {
  await using world = await createWorld();
  CLIS.claude.prepare(world);
  const inner = join(world.workspaceRoot, 'inner');
  mkdirSync(inner);
  await world.serve([`--workspace-root=${inner}`]);
  const prompt = scripted(world, say('Outside.'));
  await using terminal = openProgram(world, ['claude', prompt]);
  await terminal.shows('Outside.');
  terminal.type('/cd inner');
  await terminal.pressUntil('\r', terminal.shows('Moved'));
  const { nativeId } = await follow(world)('idle');
  await terminal.close();
  expect((await world.read('threads', { provider: 'claude' })).data).toMatchObject([
    { nativeId, workspaceRoot: inner },
  ]);
  const thread = await world.hq.threads.adopt(nativeId, { name: 'moved', workspaceRoot: inner });
  expect((await thread.read()).workspaceRoot).toBe(inner);
});

test('a Codex session that the daemon still has loaded is adopted there, and one that is lost becomes unknown', async () => {
  await using world = await createWorld();
  CLIS.codex.prepare(world, 600);
  await using daemon = await daemonOf(world);
  const prompts = [scripted(world, say('One.')), scripted(world, { kind: 'hang' })];
  await using first = openProgram(world, ['codex', prompts[0]]);
  await first.shows('One.');
  await first.close();
  await using _second = openProgram(world, ['codex', prompts[1]]);
  await world.model.waitForRequest(prompts[1]);

  await world.serve();
  const sessions = Object.fromEntries(
    (await world.hq.sessions.active({ includeIdle: true })).map((each) => [each.state, each]),
  );
  expect([sessions.idle.preview, sessions.running.preview]).toEqual(prompts);
  const thread = await world.hq.threads.adopt(sessions.idle.nativeId);
  expect((await thread.send(scripted(world, say('Two.'))).result).text).toBe('Two.');
  await daemon.stop();
  expect((await follow(world)('unknown')).nativeId).toBe(sessions.running.nativeId);
});

test('the listing of Claude sessions is read entry by entry, and a run that fails changes nothing', async () => {
  await using world = await createWorld();
  const listing = join(world.root, 'agents.json');
  replaceCli(world, 'claude', `cat ${listing}`);
  const [inner, outer] = ['inner', 'outer'].map((name) => join(world.workspaceRoot, name));
  mkdirSync(inner);
  const entry = (sessionId, fields) => ({ pid: process.pid, cwd: inner, kind: 'interactive', sessionId, ...fields });
  const report = async (value) => {
    writeFileSync(listing, typeof value === 'string' ? value : JSON.stringify(value));
    await world.read('observation-pace', { pace: 'live' });
    return Object.fromEntries(
      (await world.cli(['ps'])).result.data.map(({ nativeId, state, terminal }) => [nativeId, [state, terminal]]),
    );
  };
  await world.serve();
  const terminal = { kind: 'interactive' };
  const expected = {
    twice: ['waiting', terminal],
    done: ['idle', { kind: 'background', attachId: 'ab12' }],
    busy: ['running', terminal],
  };
  expect(
    await report([
      entry('twice', { status: 'blocked' }),
      entry('twice', { status: 'idle' }),
      entry('done', { kind: 'background', id: 'ab12', status: 'idle', state: 'working' }),
      entry('busy', { status: 'busy', cwd: outer }),
      entry('stopped', { pid: undefined, state: 'working' }),
      entry('elsewhere', { status: 'busy', cwd: world.root }),
      null,
    ]),
  ).toEqual(expected);
  for (const broken of ['{}', '[{"pid":', ' '.repeat(2e6)]) expect(await report(broken)).toEqual(expected);

  await world.cli(['stop']);
  writeFileSync(listing, '[]');
  await world.serve([`--workspace-root=${inner}`]);
  expect((await world.cli(['ps'])).result.data).toEqual([]);
  const states = (await world.read('session-states')).data.map(({ nativeId, state }) => `${nativeId} ${state}`);
  expect(states.sort()).toEqual(['done closed', 'done idle', 'twice closed', 'twice waiting']);
  expect(JSON.stringify(await world.read('events'))).not.toContain('busy');
});

test('an adopted session keeps its own title, and an adoption that fails can be tried again', async () => {
  await using world = await (await createWorld()).serve();
  const file = transcript(world.env, world.workspaceRoot);
  file.write([
    { type: 'custom-title', customTitle: 'Fix 構築 build', sessionId: file.nativeId },
    file.user('Hello'),
    file.answer('Hi'),
  ]);
  replaceCli(world, 'claude', 'exit 1');
  expect((await rejection(world.hq.threads.adopt(file.nativeId))).code).toBe('JG_AGENT_HQ_PROVIDER_FAILED');
  replaceCli(world, 'claude', `exec ${PINNED.claudePath} "$@"`);
  const id = crypto.randomUUID();
  const thread = await world.hq.threads.adopt(file.nativeId, { id });
  expect([thread.name, (await world.hq.threads.adopt(file.nativeId, { id })).id]).toEqual(['fix-build', thread.id]);
  expect(
    (await world.read('unstarted-threads', { provider: 'claude', workspaceRoot: world.workspaceRoot })).data,
  ).toEqual([]);
  await thread.send('More').result;
  await thread.close();
  expect([...new Set((await Bun.file(file.path).text()).match(/"customTitle":".*?"/g))]).toEqual([
    '"customTitle":"Fix 構築 build"',
  ]);
});
