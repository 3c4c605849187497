import { describe, expect, test } from 'bun:test';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { signInToFakeBackend } from '../../support/chatgpt-backend.ts';
import { fakeWorld } from '../../support/fake-provider.ts';
import { filterFrames } from '../../support/native-setup.ts';
import { openTerminal } from '../../support/terminal.ts';
import { createWorld, rejection, scripted } from '../../support/world.ts';

describe('Codex, signed in to a made-up account', () => {
  test('shows its account and quota, keeps a stale reading when a fresh one fails, and forgets it on sign-out', async () => {
    await using world = await createWorld();
    using backend = await signInToFakeBackend(world);
    filterFrames(world, 'codex');
    await world.serve();
    const codex = world.hq.provider('codex');
    expect(await codex.account()).toMatchObject({
      state: 'authenticated',
      accountType: 'chatgpt',
      email: 'dev@example.test',
      subscription: 'platinum',
    });

    const usage = await codex.usage();
    expect(usage).toMatchObject({
      state: 'available',
      credits: [{ bucketId: 'codex', balance: '5.00' }],
      resetCredits: { availableCount: 1 },
    });
    expect(usage.windows).toMatchObject([
      { id: 'primary', period: 'five-hour', usedPercent: 12, remainingPercent: 88, resetsAt: backend.resetAt * 1000 },
      { id: 'secondary', period: 'seven-day', usedPercent: 34 },
    ]);
    const terminal = openTerminal(world, ['usage']);
    for (const text of [
      '5 hours  ██░░░░░░░░░░░░░░░░░░  12% used, resets in',
      'Credits (codex): 5.00',
      'claude: no quota',
    ])
      await terminal.shows(text);

    backend.isDown = true;
    expect(await codex.usage()).toMatchObject({ state: 'stale', windows: usage.windows });
    await codex.logout();
    expect(await codex.usage()).toMatchObject({ state: 'unavailable', windows: [], credits: null });
    expect([(await codex.account()).state, existsSync(join(world.env.CODEX_HOME, 'auth.json'))]).toEqual([
      'unauthenticated',
      false,
    ]);
  });

  test('says when its quota is used up', async () => {
    await using world = await createWorld();
    using backend = await signInToFakeBackend(world);
    backend.usedPercent = 104;
    const { result } = await world.cli(['usage']);
    expect([result.state, result.windows[0].usedPercent, result.windows[0].remainingPercent]).toEqual([
      'exhausted',
      104,
      0,
    ]);
  });
});

test('a Codex sign-in needs its threads closed, holds new ones back, can be canceled, and does not survive a restart', async () => {
  await using world = await createWorld();
  await world.serve();
  const codex = world.hq.provider('codex');
  const thread = await world.hq.threads.create({ provider: 'codex', name: 'in-the-way' });
  expect((await rejection(codex.login())).message).toContain('in-the-way');
  await thread.close();

  const login = await codex.login();
  expect(await world.read('login', { actionId: login.actionId })).toMatchObject({
    state: 'pending',
    canCancel: true,
    authorizationUrl: expect.stringMatching(/^https:/),
  });
  expect((await rejection(thread.resume())).message).toContain('account-login-cancel');
  expect((await world.cli(['run', 'Hello', '--provider=claude'])).status).toBe(0);
  await codex.cancelLogin(login.actionId);
  expect(await login.wait()).toBe('canceled');

  const { result: second } = await world.cli(['account-login', 'codex', '--detach']);
  await world.killController();
  await world.serve();
  expect(await world.read('login', { actionId: second.actionId })).toMatchObject({
    state: 'unavailable',
    authorizationUrl: null,
  });
  const { data } = await world.read('provider-actions', { provider: 'codex' });
  expect(data.map(({ commandKind, completion }) => [commandKind, completion])).toEqual([
    ['account-login', 'unknown'],
    ['account-login-cancel', null],
    ['account-login', 'interrupted'],
  ]);
  expect((await world.cli(['run', 'Hello', '--thread=in-the-way'])).status).toBe(0);
});

test('Ctrl-C cancels a sign-in that is still starting, and threads open again', async () => {
  await using world = await createWorld();
  await world.serve();
  const login = world.start(['account-login', 'codex']);
  while ((await world.read('provider-actions', { provider: 'codex' })).data.length === 0);
  login.child.kill('SIGINT');
  expect((await login.finished).status).toBe(130);
  expect((await world.cli(['run', 'Hello', '--provider=codex'])).status).toBe(0);
});

test('Claude Code signs out, says how to sign in, and its thread works again once it has a key', async () => {
  await using world = await createWorld();
  delete world.env.ANTHROPIC_API_KEY;
  await world.serve();
  const claude = world.hq.provider('claude');
  expect((await rejection(claude.login())).message).toContain('claude auth login');
  const thread = await world.hq.threads.create({ provider: 'claude' });
  expect((await thread.send('Hello').result).failure.code).toBe('JG_AGENT_HQ_PROVIDER_SIGNED_OUT');
  // This read queues behind the ending of the signed-out process, which also writes to the file below.
  await thread.skills();

  const path = join(world.env.CLAUDE_CONFIG_DIR, '.claude.json');
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), primaryApiKey: 'made-up' }));
  expect((await thread.send('Hello').result).status).toBe('completed');
  expect(await claude.account()).toMatchObject({ state: 'authenticated', accountType: 'apiKey' });
  await thread.close();
  await claude.logout();
  expect((await claude.account()).state).toBe('unauthenticated');
});

const TOMORROW = new Date(Date.now() + 86_400_000).toISOString();

test.each([
  [
    'rows',
    {
      limits: [
        { kind: 'session', group: 'session', percent: 100, resets_at: TOMORROW, is_active: true },
        {
          kind: 'weekly_scoped',
          group: 'weekly',
          percent: 0,
          resets_at: null,
          scope: { model: { display_name: 'Opus' } },
          is_active: false,
        },
        { kind: 'fortnightly', group: 'novel', percent: 7, resets_at: TOMORROW },
        { kind: 'empty', group: 'weekly', percent: null },
      ],
    },
    ['exhausted', ['session', 'five-hour', 100], ['weekly_scoped:Opus', 'seven-day', 0], ['fortnightly', 'other', 7]],
  ],
  [
    'named meters',
    {
      five_hour: { utilization: 41, resets_at: TOMORROW },
      seven_day: null,
      model_scoped: [{ display_name: 'Opus', utilization: 9, resets_at: TOMORROW }],
      extra_usage: { utilization: 1 },
    },
    ['available', ['five_hour', 'five-hour', 41], ['model_scoped:Opus', 'seven-day', 9]],
  ],
  [
    'a window that has since reset',
    { five_hour: { utilization: 80, resets_at: '2020-01-01T00:00:00Z' } },
    ['stale', ['five_hour', 'five-hour', 80]],
  ],
])(
  "reads Claude Code's declared shape for quotas (%s), and reuses the reading",
  async (_name, rate_limits, expected) => {
    await using world = await createWorld();
    world.env.HQ_TEST_USAGE = join(world.root, 'usage.json');
    writeFileSync(world.env.HQ_TEST_USAGE, JSON.stringify({ subscription_type: 'unheard-of', rate_limits }));
    filterFrames(world, 'claude');
    await world.serve();
    const usage = await world.hq.provider('claude').usage();
    expect([usage.state, ...usage.windows.map(({ id, period, usedPercent }) => [id, period, usedPercent])]).toEqual(
      expected,
    );
    expect(await world.hq.provider('claude').usage()).toEqual(usage);
    expect(readFileSync(`${world.env.HQ_TEST_USAGE}.reads`, 'utf8')).toBe('.');
  },
);

test.each([
  ['claude', 2],
  ['codex', 0.01],
  ['codex', 3],
])('a %s turn that a quota stops for %d days says so, with the reset time', async (provider, days) => {
  await using world = await createWorld();
  // Claude Code reports quotas only for a subscription. The proxy keeps its other requests for one on this machine.
  delete world.env.ANTHROPIC_API_KEY;
  Object.assign(world.env, {
    CLAUDE_CODE_OAUTH_TOKEN: 'made-up',
    HTTPS_PROXY: world.model.url,
    NO_PROXY: '127.0.0.1',
    TZ: 'Asia/Tokyo',
  });
  const resetsAt = Math.ceil((Date.now() + days * 86_400_000) / 60_000) * 60_000;
  const { status, error } = await world.cli([
    'run',
    scripted(world, { kind: 'quota', resetsAt }),
    '--provider',
    provider,
  ]);
  expect([status, error.code, error.resetsAt]).toEqual([1, 'JG_AGENT_HQ_QUOTA_EXHAUSTED', resetsAt]);
  expect(error.message).toContain(new Date(resetsAt).toISOString().slice(11, 16));
});

test('a quota reading that began before a change of account is thrown away', async () => {
  const reading = Promise.withResolvers();
  const asked = Promise.withResolvers();
  const readUsage = () => asked.resolve() ?? reading.promise;
  await using world = await fakeWorld({ provider: { readUsage } });
  const usage = world.read('usage', { provider: 'fake' });
  await asked.promise;
  world.fake.context.events.usageChanged({ isNewAccount: true });
  reading.resolve({ windows: [{ usedPercent: 1, resetsAt: null }], isExhausted: false });
  expect(await usage).toMatchObject({ state: 'unavailable', windows: [] });
});
