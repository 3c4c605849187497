// Whose environment a thread gets. The controller here is started from a Git hook inside an agent's session.
import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { connect, createAgentHq } from 'jg-agent-hq';
import { cleanEnvironment } from '../../../src/controller/system/clean-environment.ts';
import { call, completed, role, waitingFor } from '../../support/delegation.ts';
import { git, initRepository, write } from '../../support/git.ts';
import { editCodexConfig, replaceCli, startCodexDaemon } from '../../support/native-setup.ts';
import { CODEX_LAUNCHER, createWorld, FORMS, launch, PINNED, rawApi, say, scripted } from '../../support/world.ts';

const PROVIDERS = ['claude', 'codex'];
const accept = { onApproval: () => 'accept' };

/** A prompt whose agent saves its shell's environment, and the reader of that. */
function probe(world) {
  const path = join(world.root, `env-${randomUUID()}`);
  const step = { kind: 'command', command: `env -0 > ${path}` };
  const read = () =>
    Object.fromEntries(
      readFileSync(path, 'utf8')
        .split('\0')
        .flatMap((entry) => (entry ? [entry.split(/=(.*)/s, 2)] : [])),
    );
  return { path, step, prompt: scripted(world, step), read };
}

/** What an agent sees in a thread that a client with these further variables opens. */
async function seenBy(world, provider, variables) {
  await using hq = await connect({ cwd: world.workspaceRoot, env: { ...world.env, ...variables }, autoStart: false });
  const { prompt, read } = probe(world);
  const thread = await hq.threads.create({ provider });
  expect((await thread.send(prompt, accept).result).status).toBe('completed');
  await thread.close();
  return read();
}

async function overHttp(world, kind, fields) {
  const { url, tokenPath } = await world.read('http-open');
  const headers = {
    authorization: `Bearer ${readFileSync(tokenPath, 'utf8').trim()}`,
    'content-type': 'application/json',
  };
  const response = await fetch(`${url}/api/${kind}`, { method: 'POST', headers, body: JSON.stringify(fields) });
  return (await response.json()).result;
}

const actOverHttp = (world, command) =>
  world.settled(overHttp(world, 'action', { action: { id: randomUUID(), command } }));

describe('a controller that a Git hook started', () => {
  let world;
  beforeAll(async () => {
    world = await createWorld({ codexPath: CODEX_LAUNCHER });
    const { workspaceRoot, root } = world;
    initRepository(workspaceRoot, { 'a.txt': 'one\n', 'b.txt': 'two\n' });
    const hook = `#!/bin/sh\numask 077\nexec ${FORMS.executable[0]} run hello --provider=codex >/dev/null\n`;
    writeFileSync(join(workspaceRoot, '.git/hooks/pre-commit'), hook, { mode: 0o755 });
    write(workspaceRoot, { 'a.txt': 'changed\n' });
    mkdirSync(join(root, 'job'));
    const env = { ...world.env, STARTER: 'yes', CLAUDECODE: '1', TMPDIR: join(root, 'job') };
    const identity = ['-c', 'user.name=Hook', '-c', 'user.email=hook@example.com'];
    const committed = await launch(['git', ...identity, 'commit', '-qam', 'Mine'], { cwd: workspaceRoot, env })
      .finished;
    expect(committed.status).toBe(0);
    rmSync(join(workspaceRoot, '.git/hooks/pre-commit'));
    rmSync(join(root, 'job'), { recursive: true });
    world.hq = await world.connect();
    Object.assign(world, rawApi(world.hq));
  });
  afterAll(() => world.close());

  test.each(PROVIDERS)("%s commits only its own file, with the client's identity", async (provider) => {
    const command = `touch ${provider}.txt && git add ${provider}.txt && git commit -qm Agent`;
    const env = { ...world.env, GIT_AUTHOR_NAME: 'Client', GIT_COMMITTER_NAME: 'Client', EMAIL: 'client@example.com' };
    await using hq = await connect({ cwd: world.workspaceRoot, env });
    await (await hq.threads.create({ provider })).send(scripted(world, { kind: 'command', command }), accept).result;
    expect(git(world.workspaceRoot, 'show', '--name-status', '--format=%an')).toBe(`Client\n\nA\t${provider}.txt`);
    expect(statSync(join(world.workspaceRoot, `${provider}.txt`)).mode & 0o777).toBe(0o666 & ~process.umask());
  });

  test.each(PROVIDERS)(
    "two %s threads at once each have their own client's variables, and none of the starter's",
    async (provider) => {
      const [first, second] = await Promise.all(
        ['first', 'second 二\n'].map((FOO) => seenBy(world, provider, { FOO })),
      );
      expect([first.FOO, second.FOO]).toEqual(['first', 'second 二\n']);
      expect(
        Object.keys(first).filter((name) => /^(STARTER|GIT_(INDEX|AUTHOR|PREFIX|CONFIG)|JG_AGENT_HQ_UMASK)/.test(name)),
      ).toEqual([]);
    },
  );

  test.each(PROVIDERS)("all that %s adds to its shell's environment is taken out of a client's", async (provider) => {
    const added = Object.keys(cleanEnvironment(await seenBy(world, provider, {}))).filter(
      (name) => !(name in world.env),
    );
    // These say nothing of a session, and a person may well have them too.
    expect(added.filter((name) => !/^(SHELL|LANG|LC_\w+)$/.test(name))).toEqual([]);
  });

  test.each(PROVIDERS)("over HTTP, %s gets the controller's own environment, cleaned", async (provider) => {
    const { prompt, read } = probe(world);
    const { threadId } = await actOverHttp(world, {
      kind: 'thread-create',
      provider,
      workspaceRoot: world.workspaceRoot,
    });
    await (await world.hq.threads.get(threadId)).send(prompt, accept).result;
    expect(Object.keys(read()).filter((name) => /^(STARTER|GIT_(INDEX|AUTHOR|PREFIX|CONFIG))/.test(name))).toEqual([
      'STARTER',
    ]);
  });

  test("an agent that another spawns has its parent's", async () => {
    const { step, read } = probe(world);
    const child = role(world, function* () {
      yield step;
      return completed('Looked.');
    });
    const parent = role(world, function* ({ reason }) {
      if (reason !== 'start') return completed('Done.');
      const { member } = yield call('hq_agent_spawn', { provider: 'codex', purpose: 'Looks' });
      return waitingFor(
        (yield call('hq_delegate', { to: member.agentId, summary: child.summary, body: '' })).requestId,
      );
    });
    await using hq = await connect({ cwd: world.workspaceRoot, env: { ...world.env, FOO: 'parent' } });
    const lead = await hq.threads.create({ provider: 'claude' });
    const task = await world.hq.tasks.create({
      title: 'Look',
      members: { lead },
      policy: { spawnLimit: 1, providers: ['claude', 'codex'] },
    });
    expect((await (await task.request('lead', parent.summary)).wait(accept)).status).toBe('completed');
    expect(read().FOO).toBe('parent');
  });
});

test('a thread is not resumed where it would lose its account, and no value is stored', async () => {
  await using world = await (await createWorld()).serve();
  const home = join(world.root, 'work account');
  mkdirSync(home);
  const variables = { ANTHROPIC_AUTH_TOKEN: 'secret-of-the-shell', CLAUDE_CONFIG_DIR: home, FOO: 'value-of-the-shell' };
  const env = { ...world.env, ...variables };
  const run = (given) =>
    world.cli(['run', scripted(world, say('Hi.')), '--provider=claude', '--thread=work'], { env: given });
  expect((await run(env)).stdout).toBe('Hi.\n');
  // While the controller remembers the thread's environment, any client reads its history, and the page can resume it.
  expect((await world.cli(['show', 'work'])).stdout).toContain('Hi.');
  const thread = await world.hq.threads.get('work');
  const resume = { kind: 'thread-resume', threadId: thread.id, operatorConfirmation: 'Test' };
  await thread.close();
  expect((await actOverHttp(world, resume)).failure).toBeNull();

  await world.cli(['stop']);
  const files = readdirSync(world.stateRoot, { recursive: true }).map((name) => join(world.stateRoot, name));
  const stored = files.filter((path) => statSync(path).isFile()).map((path) => readFileSync(path, 'latin1'));
  expect(stored.join()).not.toContain('of-the-shell');
  await world.serve();
  const refusal = { code: 'JG_AGENT_HQ_ACCOUNT_UNAVAILABLE', message: expect.stringContaining('ANTHROPIC_AUTH_TOKEN') };
  expect((await actOverHttp(world, resume)).failure).toMatchObject(refusal);
  expect(await world.thread(thread.id)).toMatchObject({ state: 'closed', failure: refusal });
  expect(await run({ ...world.env, CLAUDE_CONFIG_DIR: home })).toMatchObject({ status: 1, error: refusal });
  expect((await world.cli(['show', 'work'])).error.message).toContain('CLAUDE_CONFIG_DIR');
  expect((await world.cli(['show', 'work'], { env })).stdout).toContain('Hi.');
  expect((await run({ ...env, ANTHROPIC_AUTH_TOKEN: '' })).stdout).toBe('Hi.\n');
});

test('a Codex thread is resumed at once by a client with another environment, or another home', async () => {
  await using world = await (await createWorld({ form: 'Node' })).serve();
  const CODEX_HOME = join(world.root, 'other codex');
  cpSync(world.env.CODEX_HOME, CODEX_HOME, { recursive: true });
  for (const FOO of ['1', '2', '3']) {
    const { prompt, read } = probe(world);
    await using hq = await connect({ cwd: world.workspaceRoot, env: { ...world.env, CODEX_HOME, FOO } });
    const thread = await hq.threads.create({ provider: 'codex', name: 'moving', ifExists: 'reuse' });
    await thread.send(prompt, accept).result;
    await thread.close();
    expect(read()).toMatchObject({ FOO, CODEX_HOME });
  }
  expect(
    (await world.cli(['show', 'moving', '--json'])).result.items.filter(({ kind }) => kind === 'command'),
  ).toHaveLength(3);
});

test("neither the warm spare nor Codex's daemon gives a thread the environment that it was started with", async () => {
  await using world = await createWorld();
  const starter = { ...world.env, STARTER: 'yes', FOO: 'starter' };
  const daemon = await startCodexDaemon({ ...world, env: starter });
  try {
    await world.serve(['--warm=claude', '--codex-transport=daemon'], { env: starter });
    for (const provider of PROVIDERS) {
      const { FOO, STARTER } = await seenBy(world, provider, { FOO: 'client' });
      expect([provider, FOO, STARTER]).toEqual([provider, 'client', undefined]);
    }
    await world.cli(['stop']);
  } finally {
    await daemon.stop();
  }
});

test("on Codex's daemon, the person's policy for the environment of commands still holds", async () => {
  await using world = await createWorld();
  const policy = '[shell_environment_policy]\nexclude = ["private_*"]\nset = { FOO = "configured" }\n';
  appendFileSync(join(world.env.CODEX_HOME, 'config.toml'), `\n${policy}`);
  const daemon = await startCodexDaemon(world);
  try {
    await world.serve(['--codex-transport=daemon']);
    const seen = await seenBy(world, 'codex', { FOO: 'client', BAR: 'client', PRIVATE_VALUE: 'hidden' });
    expect([seen.FOO, seen.BAR, seen.PRIVATE_VALUE]).toEqual(['configured', 'client', undefined]);
    await world.cli(['stop']);
  } finally {
    await daemon.stop();
  }
});

test("a client from outside a sandbox gives the sandbox's agents nothing", async () => {
  await using world = await createWorld();
  await world.serve();
  const { FOO, HOME } = await seenBy(world, 'claude', { JG_AGENT_HQ_SANDBOX: undefined, FOO: 'outside' });
  expect([FOO, HOME]).toEqual([undefined, world.env.HOME]);
});

test("the `env` of createAgentHq wins over a client's, which is warned of another account", async () => {
  await using world = await createWorld();
  const { stateRoot, workspaceRoot } = world;
  await using _runtime = await createAgentHq({
    stateRoot,
    allowedRoots: [workspaceRoot],
    env: { ...world.env, FOO: 'host' },
  });
  expect((await seenBy(world, 'codex', { FOO: 'client' })).FOO).toBe('host');
  const { stderr } = await world.cli(['managed-threads'], { env: { ...world.env, ANTHROPIC_API_KEY: 'another' } });
  expect(stderr).toContain('other provider account settings');
});

test("cleaning keeps a person's own variables, takes out all that Git calls local, and changes nothing twice", () => {
  const local = git('/', 'rev-parse', '--local-env-vars').split('\n');
  const own = fc.dictionary(fc.stringMatching(/^(MY|AWS|VIRTUAL|ANTHROPIC)_[A-Z]{1,8}$/), fc.string());
  const property = fc.property(own, fc.subarray(local), (mine, names) => {
    const hook = { ...Object.fromEntries(names.map((name) => [name, 'x'])), GIT_PREFIX: '', GIT_AUTHOR_DATE: 'now' };
    const cleaned = cleanEnvironment({ ...hook, ...mine });
    expect(cleaned).toEqual(mine);
    expect(cleanEnvironment({ ...cleaned, GIT_EDITOR: 'vi' })).toEqual({ ...mine, GIT_EDITOR: 'vi' });
  });
  fc.assert(property, { seed: Number(process.env.HQ_TEST_SEED ?? 1) });
});

test("Git works for a thread in its client's environment, and not in the controller's", async () => {
  await using world = await createWorld();
  initRepository(world.workspaceRoot);
  git(world.workspaceRoot, 'config', 'user.name', 'Configured');
  git(world.workspaceRoot, 'config', 'user.email', 'configured@example.com');
  await world.serve([], { env: { ...world.env, GIT_AUTHOR_NAME: 'Starter' } });
  const prompt = scripted(world, { kind: 'write', path: 'new.txt', content: 'New\n' });
  await world.cli(['run', prompt, '--provider=codex', '--thread=w', '--worktree', '--allow=file:*.txt']);
  await world.cli(['worktree', 'merge', 'w'], { env: { ...world.env, GIT_AUTHOR_NAME: 'Client' } });
  expect(git(world.workspaceRoot, 'log', '-1', '--format=%an').trim()).toBe('Client');
});

test.each([
  ['claude', 'CLAUDE_CONFIG_DIR'],
  ['codex', 'CODEX_HOME'],
])('%s takes a relative %s, and under another names that as the cause of a failed resume', async (provider, name) => {
  await using world = await createWorld();
  cpSync(world.env[name], join(world.workspaceRoot, 'own'), { recursive: true });
  const options = { env: { ...world.env, [name]: 'own' } };
  const run = (more) => world.cli(['run', 'Hello', `--provider=${provider}`, '--thread=t'], more);
  expect((await run(options)).status).toBe(0);
  expect((await world.cli(['show', 't'], options)).stdout).toContain('Hello');
  await world.cli(['thread-close', 't']);
  expect((await run()).error).toMatchObject({
    code: 'JG_AGENT_HQ_ACCOUNT_UNAVAILABLE',
    message: expect.stringContaining(`another ${name}`),
  });
  expect((await run(options)).status).toBe(0);
});

test("the variable that Codex's model provider names is part of the account", async () => {
  await using world = await createWorld();
  editCodexConfig(world, /^base_url/m, 'env_key = "ACME_KEY"\nbase_url');
  const run = (more) =>
    world.cli(['run', 'Hello', '--provider=codex', '--thread=t'], { env: { ...world.env, ...more } });
  const naming = (code) => ({ code, message: expect.stringContaining('ACME_KEY') });
  expect((await run()).error).toMatchObject(naming('JG_AGENT_HQ_PROVIDER_SIGNED_OUT'));
  expect((await run({ ACME_KEY: 'key' })).status).toBe(0);
  await world.cli(['thread-close', 't']);
  expect((await run()).error).toMatchObject(naming('JG_AGENT_HQ_ACCOUNT_UNAVAILABLE'));
  expect((await run({ ACME_KEY: 'key' })).status).toBe(0);
});

test('a secret that a failing wrapper prints is not in the log', async () => {
  await using world = await createWorld();
  replaceCli(world, 'claude', 'echo "$DB_PASS" >&2; exit 3');
  await world.cli(['run', 'Hello', '--provider=claude'], { env: { ...world.env, DB_PASS: 'open-sesame' } });
  const log = readFileSync(join(world.stateRoot, 'hq.log'), 'utf8');
  expect([log.includes('[redacted]'), log.includes('open-sesame')]).toEqual([true, false]);
});

test("a version manager sees the project's folder, whose settings run nothing for doctor or a read", async () => {
  await using world = await createWorld();
  const ran = join(world.root, 'ran');
  const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${ran}` }] }] };
  const settings = JSON.stringify({ hooks, apiKeyHelper: `touch ${ran}; echo key` });
  write(world.workspaceRoot, { '.tool-versions': '', '.claude/settings.json': settings });
  for (const name of PROVIDERS)
    replaceCli(world, name, `[ -e .tool-versions ] || exit 126\nexec ${PINNED[`${name}Path`]} "$@"`);
  expect((await world.cli(['doctor'])).result.providers.slice(0, 2).map(({ fix }) => fix)).toEqual([null, null]);
  for (const read of ['models', 'account']) expect((await world.cli([read, '--provider=claude'])).status).toBe(0);
  expect((await world.cli(['ps'])).status).toBe(0);
  expect((await world.cli(['run', 'Hello', '--provider=codex'])).status).toBe(0);
  expect(existsSync(ran)).toBe(false);
});
