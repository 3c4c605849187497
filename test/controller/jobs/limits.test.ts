// Limits, quotas and accounts on the real CLIs.
import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jobWorld, TOKENS_PER_REQUEST, tokensOf } from '../../support/jobs.ts';
import { launch, rejection, say, scripted, subagent } from '../../support/world.ts';

let world;
beforeAll(async () => {
  world = await (await jobWorld()).serve();
});
afterAll(() => world.close());

function endless() {
  const prompt = `Endless ${crypto.randomUUID()}`;
  world.model.on(prompt, () => ({ kind: 'command', command: 'echo more', isSandboxed: true }));
  return prompt;
}
const requestsWith = (...prompts) =>
  world.model.requests.filter((each) => prompts.some((prompt) => each.prompt.includes(prompt)));

describe.each(['claude', 'codex'])('%s', (provider) => {
  const run = (prompt, ...flags) =>
    world.cli(['run', prompt, '--provider', provider, '--allow', 'command:echo *', '--json', ...flags]);

  test('a limit on tokens is passed by at most one request, and a retry gets it afresh', async () => {
    const prompt = endless();
    const { status, result } = await run(prompt, '--max-tokens', String(2.5 * TOKENS_PER_REQUEST));
    expect([status, result.state, result.reason]).toEqual([1, 'stopped', expect.stringContaining('tokens is reached')]);
    expect([requestsWith(prompt).length, tokensOf(result)]).toEqual([3, 3 * TOKENS_PER_REQUEST]);
    const retried = await world.cli(['job', 'retry', result.id.slice(0, 8), '--json']);
    expect([retried.result.state, tokensOf(retried.result)]).toEqual(['passed', 4 * TOKENS_PER_REQUEST]);
  });

  test('a turn with no limit is counted as it goes', async () => {
    const step = { kind: 'command', command: 'echo more', isSandboxed: true };
    const { id } = (await run(scripted(world, step, step, { kind: 'hang' }), '--check', 'true', '--detach')).result;
    for await (const _event of world.hq.subscribe())
      if (tokensOf(await world.hq.jobs.get(id)) === 2 * TOKENS_PER_REQUEST) break;
    expect(tokensOf(await world.hq.jobs.cancel(id))).toBe(2 * TOKENS_PER_REQUEST);
  });

  test('an agent with a limit ends with its controller', async () => {
    await using own = await jobWorld();
    const prompt = scripted(own, { kind: 'command', command: 'echo more', isSandboxed: true }, { kind: 'hang' });
    await own.cli(['run', prompt, '--provider', provider, '--time-limit', '1h', '--detach']);
    await own.model.waitForRequest(prompt, 1);
    const records = join(own.stateRoot, 'processes');
    const pids = readdirSync(records).map((name) => JSON.parse(readFileSync(join(records, name), 'utf8')).pid);
    process.kill(own.controllerPid(), 'SIGKILL');
    const ends = pids.map((pid) => launch(['tail', `--pid=${pid}`, '-s', '0.05', '-f', '/dev/null'], {}).finished);
    expect(new Set((await Promise.all(ends)).map(({ status }) => status))).toEqual(new Set([0]));
  });

  test("a subagent's requests count against the limit", async () => {
    const inner = endless();
    const before = world.model.requests.length;
    const prompt = scripted(world, subagent(inner), say('Never.'));
    const { result } = await run(prompt, '--max-tokens', String(4.5 * TOKENS_PER_REQUEST));
    expect(result.state).toBe('stopped');
    // Two agents are running, and each may pass the limit by one request.
    expect(tokensOf(result)).toBeWithin(5 * TOKENS_PER_REQUEST, 6.5 * TOKENS_PER_REQUEST);
    expect(world.model.requests.length - before).toBeLessThanOrEqual(tokensOf(result) / TOKENS_PER_REQUEST);
  });

  test('a time limit stops a turn that hangs', async () => {
    const { status, result } = await run(scripted(world, { kind: 'hang' }), '--time-limit', '2s');
    expect([status, result.state, result.reason]).toEqual([1, 'stopped', "The job's time limit of 2s is reached."]);
  });

  test('--unmatched deny declines a command, and tells the agent why', async () => {
    const prompt = scripted(world, { kind: 'command', command: 'echo a 2>&1 | tee allowed.txt' }, say('Done.'));
    const { status, result } = await run(prompt, '--unmatched', 'deny');
    expect([status, result.denials]).toEqual([0, [expect.objectContaining({ by: 'unmatched' })]]);
    expect(JSON.stringify((await world.model.waitForRequest(prompt, 1)).body)).toContain('no rule');
    expect(existsSync(join(world.workspaceRoot, 'allowed.txt'))).toBe(false);
  });

  test('a named account has its own home, and takes over when the quota is used up', async () => {
    const account = `spare-${provider}`;
    const { homes } = (await world.cli(['account', 'add', account])).result;
    const homeOf = (id) => homes.find((home) => home.provider === id).path;
    copyFileSync(join(world.env.CODEX_HOME, 'config.toml'), join(homeOf('codex'), 'config.toml'));
    const prompt = `Long ${crypto.randomUUID()}`;
    const replies = [{ kind: 'quota', resetsAt: Date.now() + 3_600_000 }, say('Taken over.')];
    world.model.on(new RegExp(`${prompt}|cut off`), () => replies.shift());
    writeFileSync(
      join(homeOf('claude'), 'settings.json'),
      JSON.stringify({ env: { ANTHROPIC_AUTH_TOKEN: 'spare', ANTHROPIC_BASE_URL: world.model.url } }),
    );
    const { status, result, stderr } = await run(prompt, '--fallback', account);
    expect([stderr, status, result.turns.map(({ agent, status }) => [agent.account, status])]).toEqual([
      '',
      0,
      [
        [null, 'failed'],
        [account, 'completed'],
      ],
    ]);
    expect(JSON.stringify(world.model.requests.at(-1).body)).toContain(prompt);
    expect(readdirSync(homeOf(provider))).toContain(provider === 'claude' ? 'projects' : 'sessions');
    expect((await world.cli(['show', result.threadName])).stdout).toContain('Taken over.');
    expect((await world.cli(['account', 'remove', account])).error.message).toMatch(/has conversations|is open/);
  });
});

test("Claude Code's own cost counts against a limit on cost", async () => {
  const prompt = endless();
  const { id } = await world.hq.jobs.start({ provider: 'claude', prompt, limits: { maxCost: 1e-7 } });
  const { state, spending } = await world.hq.jobs.wait(id);
  expect([state, requestsWith(prompt).length, spending.usd > 0, spending.isEstimate]).toEqual([
    'stopped',
    1,
    true,
    false,
  ]);
});

test('a limit on cost is refused for a model with no price, and holds once the configuration has one', async () => {
  const prompt = endless();
  const args = ['run', prompt, '--provider', 'codex', '--model', 'unheard-of', '--max-cost', '$0.30', '--json'];
  expect((await world.cli(args)).error.message).toContain('no price is known for unheard-of');
  expect(requestsWith(prompt)).toEqual([]);
  world.configure('prices:\n  unheard-of: { input: 1000, output: 1000 }\n');
  const { result } = await world.cli(args);
  expect([result.state, result.spending]).toEqual([
    'stopped',
    expect.objectContaining({ usd: 0.33, isEstimate: true }),
  ]);
});

test('without a fallback, a used-up quota fails the job, and nothing else is used', async () => {
  const before = world.model.requests.length;
  const prompt = scripted(world, { kind: 'quota', resetsAt: Date.now() + 3_600_000 });
  const { result } = await world.cli(['run', prompt, '--provider', 'codex', '--check', 'true', '--json']);
  expect([result.state, result.failure.code, world.model.requests.length - before]).toEqual([
    'failed',
    'JG_AGENT_HQ_QUOTA_EXHAUSTED',
    1,
  ]);
});

test("a retry does not renew its batch's budget, unless it names a limit", async () => {
  const backlog = `- ${endless()}\n- ${endless()}`;
  const options = { provider: 'claude', backlog, rules: { allow: ['command:echo *'] } };
  const { id } = await world.hq.jobs.startBatch({ ...options, budget: { maxTokens: TOKENS_PER_REQUEST } });
  await world.hq.jobs.waitForBatch(id);
  const [second] = await world.hq.jobs.list({ batch: id });
  expect([second.nextCommand, (await rejection(world.hq.jobs.retry(second.id))).message]).toEqual([
    expect.stringMatching(/ --max-tokens N$/),
    expect.stringContaining('Give the retry a limit'),
  ]);
  await world.hq.jobs.retry(second.id, { limits: { maxTokens: 2 * TOKENS_PER_REQUEST } });
  expect(tokensOf(await world.hq.jobs.waitForBatch(id))).toBe(3 * TOKENS_PER_REQUEST);
});
