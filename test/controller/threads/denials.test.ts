// A denial holds where the CLI would not have asked, or the run is refused.
import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { initRepository, write } from '../../support/git.ts';
import { addMcpServer, CAN_OVERLAY_ETC, overlayEtc } from '../../support/native-setup.ts';
import { createWorld, rejection, say, scripted, subagent } from '../../support/world.ts';

/** Settings under which each CLI asks about nothing that these tests do. */
const NEVER_ASKS = {
  claude: { permissionMode: 'acceptEdits' },
  codex: { sandbox: 'danger-full-access', permissionMode: 'never' },
};
const command = (text) => ({ kind: 'command', command: text, isSandboxed: true });

let world;
const has = (name) => existsSync(join(world.workspaceRoot, name));
const toolOutputs = (prompt) =>
  world.model.requests
    .filter((request) => request.prompt === prompt && request.step > 0)
    .map(({ toolOutput }) => toolOutput);

beforeAll(async () => {
  world = await createWorld();
  initRepository(world.workspaceRoot);
  write(world.workspaceRoot, { '.env': 'KEY=hunter2\n', 'kept.txt': '' });
  addMcpServer(world);
  await world.serve();
});
afterAll(() => world.close());

describe.each(['claude', 'codex'])('%s', (provider) => {
  const newThread = (options) => world.hq.threads.create({ provider, settings: NEVER_ASKS[provider], ...options });

  test("a turn's denials stop commands, writes and reads, a subagent's too, and end with the next input", async () => {
    const thread = await newThread();
    await thread.send(scripted(world, command(`touch ${provider}-before`))).result;
    const child = scripted(world, command('rm kept.txt'));
    const prompt = scripted(
      world,
      command('rm kept.txt'),
      { kind: 'write', path: join(world.workspaceRoot, 'secret.pem'), content: 'x\n' },
      command('cat .env'),
      subagent(child),
      command(`touch ${provider}-allowed`),
      say('Over.'),
    );
    const rules = { deny: ['command:rm *', 'file:*.pem', 'file:.env'] };
    const { status, denials } = await thread.send(prompt, { rules }).result;

    expect([status, denials.map(({ by, rule }) => `${by} ${rule}`)]).toEqual([
      'completed',
      ['rule command:rm *', 'rule file:*.pem', 'rule file:.env', 'rule command:rm *'],
    ]);
    expect(['kept.txt', 'secret.pem', `${provider}-allowed`].map(has)).toEqual([true, false, true]);
    expect(toolOutputs(prompt)[0]).toContain('Denied by the rule "command:rm *"');
    expect(toolOutputs(prompt).join()).not.toContain('hunter2');
    const { data: approvals } = await world.read('approvals', { threadId: thread.id });
    expect(approvals.map(({ state, rule }) => [state, rule]).reverse()).toEqual(
      denials.map(({ rule }) => ['answered', rule]),
    );

    const later = scripted(world, command('cat .env'));
    expect((await thread.send(later).result).denials).toEqual([]);
    expect(toolOutputs(later)[0]).toContain('hunter2');
    await thread.close();
    const [shown, exported] = await Promise.all(['show', 'export'].map((name) => world.cli([name, thread.id])));
    expect([shown.stdout.split('⊘ Denied').length - 1, exported.stdout.split('(denied)').length - 1]).toEqual([4, 4]);
  });

  test("a denial that is set in the middle of a turn holds at once, and a fork keeps the thread's", async () => {
    const gate = Promise.withResolvers();
    const thread = await newThread();
    const prompt = scripted(world, { ...command('rm kept.txt'), after: gate.promise });
    const turn = thread.send(prompt);
    await world.model.waitForRequest(prompt);
    await thread.setRules({ deny: ['command:rm:*', 'tool:mcp__demo', 'tool:Agent'] });
    gate.resolve();
    expect((await turn.result).denials).toHaveLength(1);
    const steps = [
      command('rm kept.txt'),
      { kind: 'tool', server: 'demo', name: 'shout', input: { text: 'x' } },
      subagent('Never', { isBackground: true }),
    ];
    const { denials } = await (await thread.fork()).send(scripted(world, ...steps)).result;
    expect([denials.map(({ rule }) => rule), has('kept.txt')]).toEqual([
      ['command:rm:*', 'tool:mcp__demo', 'tool:Agent'],
      true,
    ]);
  });

  test('a rule for a tool that does not exist is refused', async () => {
    const { status, error } = await world.cli(['run', 'Hello', `--provider=${provider}`, '--deny=tool:rm']);
    expect([status, error.message]).toEqual([1, expect.stringContaining('command:rm')]);
  });
});

test('denying Read holds on Claude Code, and refuses the run on Codex, which reads through commands', async () => {
  const prompt = scripted(world, {
    kind: 'tool',
    name: 'Read',
    input: { file_path: join(world.workspaceRoot, '.env') },
  });
  const run = (provider) => world.cli(['run', prompt, `--provider=${provider}`, '--deny=tool:Read']);
  expect(await run('claude')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('Denied by the rule tool:Read: Use Read'),
  });
  expect((await run('codex')).error).toMatchObject({
    reason: 'denial-cannot-hold',
    message: expect.stringContaining('file:PATH'),
  });
  expect([world.model.timesPrompted(prompt), toolOutputs(prompt).join().includes('hunter2')]).toEqual([1, false]);
});

test('under a denial, Codex cannot open a shell to type into', async () => {
  const thread = await world.hq.threads.create({
    provider: 'codex',
    settings: NEVER_ASKS.codex,
    rules: { deny: ['command:rm'] },
  });
  const code = `const { session_id } = await tools.exec_command({ cmd: 'bash -i', tty: true, yield_time_ms: 250 });
    await tools.write_stdin({ session_id, chars: 'rm kept.txt; exit\\n' });`;
  const prompt = scripted(world, { kind: 'tool', name: 'exec', input: { code } }, command('bash -c "echo fine"'));
  const { denials } = await thread.send(prompt).result;
  expect([denials.map(({ title }) => title), has('kept.txt')]).toEqual([['Run bash -i'], true]);
});

test('what Claude Code denies by itself is in the outcome, and run says so', async () => {
  const prompt = scripted(world, command('touch unasked'));
  const args = ['run', prompt, '--provider=claude', '--permission-mode=dontAsk'];
  expect((await world.cli(args)).stderr).toBe("Denied by the agent's own permission settings: Run touch unasked\n");
  const { result } = await world.cli([...args, '--json']);
  expect(result.denials).toEqual([{ title: 'Run touch unasked', by: 'cli', rule: null }]);
  expect((await world.cli(['show', result.threadId])).stdout).toContain('⊘ Denied');
});

test('a run is refused where the hooks that hold a denial are off', async () => {
  await using own = await createWorld();
  const refusal = async (provider, env) => {
    const { error } = await own.cli(['run', 'Hello', `--provider=${provider}`, '--deny=command:rm *'], {
      env: { ...own.env, ...env },
    });
    return error.reason;
  };
  expect(await refusal('claude', { CLAUDE_CODE_SIMPLE: '1' })).toBe('denial-cannot-hold');
  if (!CAN_OVERLAY_ETC) return;
  overlayEtc(own, 'claude', { 'claude-code/managed-settings.json': { disableAllHooks: true } });
  overlayEtc(own, 'codex', { 'codex/requirements.toml': 'allow_managed_hooks_only = true\n' });
  expect([await refusal('claude'), await refusal('codex')]).toEqual(['denial-cannot-hold', 'denial-cannot-hold']);
  expect(own.model.requests).toEqual([]);
});

test("the controller's denial outlasts kill -9, shows in status, and is lifted only by asking", async () => {
  await using own = await createWorld({ form: 'Node' });
  await own.serve(['--deny=command:touch *', '--allow=command:ls']);
  await own.killController();
  const prompt = scripted(own, command('touch made'));
  const run = () => own.cli(['run', prompt, '--provider=codex', '--sandbox=workspace-write']);
  expect((await run()).stderr).toContain('Denied by the rule command:touch *');
  expect((await own.cli(['status'])).result.rules).toEqual({ allow: [], deny: ['command:touch *'] });
  expect((await own.cli(['denial-lift', '--rule=command:touch'])).error.message).toContain('It has: command:touch *');
  expect(existsSync(join(own.workspaceRoot, 'made'))).toBe(false);
  await own.cli(['denial-lift', '--rule=command:touch *']);
  await own.cli(['stop']);
  await run();
  expect(existsSync(join(own.workspaceRoot, 'made'))).toBe(true);
});

test("Claude Code's skills and instruction files get past no denial, and work again without one", async () => {
  await using own = await createWorld();
  const skill = (name, body) => ({
    [`.claude/skills/${name}/SKILL.md`]: `---\nname: ${name}\ndescription: x\nallowed-tools: Bash(touch *)\n---\n${body}\n`,
  });
  write(own.workspaceRoot, {
    '.env': 'KEY=hunter2\n',
    'notes.md': 'An ordinary note.\n',
    'CLAUDE.md': 'See @notes.md\n',
    ...skill('runs', 'Env: !`cat .env` and !`touch made`'),
    ...skill('includes', 'Env: @.env'),
  });
  await own.serve();
  const thread = await own.hq.threads.create({ provider: 'claude' });
  const use = async (rules) => {
    for (const name of ['runs', 'includes']) {
      const prompt = scripted(own, { kind: 'tool', name: 'Skill', input: { skill: name } });
      await thread.send(prompt, { rules, onApproval: () => 'accept' }).result;
      await thread.send({ skill: name }, { rules, onApproval: () => 'accept' }).result;
    }
    const sent = JSON.stringify(own.model.requests.map(({ body }) => body));
    const seen = ['hunter2', 'An ordinary note.'].filter((text) => sent.includes(text));
    return { seen, isMade: existsSync(join(own.workspaceRoot, 'made')) };
  };
  const deny = ['file:.env', 'file:CLAUDE.md', 'command:touch *'];
  const refused = await thread.send('Hello', { rules: { deny: [...deny, 'file:notes.md'] } }).result;
  expect([refused.status, refused.failure.message]).toEqual([
    'failed',
    expect.stringMatching(/file:notes.md.*includes/),
  ]);
  await thread.resumeQueue();
  expect(await use({ deny })).toEqual({ seen: ['An ordinary note.'], isMade: false });
  expect(await use(undefined)).toEqual({ seen: ['hunter2', 'An ordinary note.'], isMade: true });
});

test("on Claude Code, a denial of Read or Grep covers the commands that do that tool's work", async () => {
  const thread = await world.hq.threads.create({ provider: 'claude', rules: { deny: ['tool:Read', 'tool:Grep'] } });
  const steps = ['cat .env', 'grep KEY .env', 'echo fine | tail -1'].map(command);
  const { denials } = await thread.send(scripted(world, ...steps)).result;
  expect(denials.map(({ rule }) => rule)).toEqual(['tool:Read', 'tool:Grep']);
});

test('in a worktree, a denial of a file covers it in both checkouts', async () => {
  const rules = { deny: ['file:secrets/**', `file:${world.workspaceRoot}/conf/prod.json`] };
  const thread = await world.hq.threads.create({ provider: 'codex', worktree: true, rules });
  const steps = [`cat ${world.workspaceRoot}/secrets/k.txt`, 'cat conf/prod.json', 'ls conf'].map(command);
  const { denials } = await thread.send(scripted(world, ...steps)).result;
  expect(denials.map(({ rule }) => rule)).toEqual(rules.deny);
});

test('a request that was waiting when its denial was set can no longer be allowed', async () => {
  const thread = await world.hq.threads.create({ provider: 'claude' });
  const { approvalId } = await thread.send(scripted(world, command('rm kept.txt'))).result;
  await thread.setRules({ deny: ['command:rm *'] });
  expect((await rejection(world.hq.approvals.reply(approvalId, 'accept'))).message).toContain('"command:rm *" denies');
  await world.hq.approvals.reply(approvalId, 'decline');
  expect(has('kept.txt')).toBe(true);
});

test('a denial of ./NAME that is typed in a subfolder covers the file there', async () => {
  write(world.workspaceRoot, { 'conf/prod.json': '{}' });
  const args = ['run', scripted(world, command('cat conf/prod.json')), '--provider=codex', '--deny=file:./prod.json'];
  const { result } = await world.cli([...args, '--json'], { cwd: join(world.workspaceRoot, 'conf') });
  expect(result.denials.map(({ title }) => title)).toEqual(['Run cat conf/prod.json']);
});
