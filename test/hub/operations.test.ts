import { expect, test } from 'bun:test';
import { cpSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  clientOf,
  createHub,
  createTeam,
  DATABASES,
  key,
  openSocket,
  POSTGRES_URL,
  pairDevice,
  queryPostgres,
  signIn,
} from '../support/hub.ts';
import { firstOrAll } from '../support/matrix.ts';
import { REPOSITORY } from '../support/world.ts';

test('behind TLS, cookies are for the host alone, only the public origin may write, and limits follow the named header', async () => {
  await using hub = await createHub({
    args: ['--public-url', 'HTTPS://Hub.example.com/', '--client-ip-header=X-Real-IP', '--rate-limit=5'],
  });
  expect(hub.setupLink).toStartWith('https://hub.example.com/app/#account=');
  const visitor = clientOf(hub);
  expect((await visitor.send('GET /v1/email-login')).headers.get('set-cookie')).toMatch(
    /^__Host-hq_hub_browser=\S+; Max-Age=2592000; Path=\/; HttpOnly; Secure; SameSite=Strict$/,
  );
  expect(await visitor.code('GET /v1/me', undefined, { headers: { origin: hub.url } })).toBe('origin_forbidden');
  const statuses = [];
  for (let count = 0; count < 7; count++) {
    const headers = {
      'x-real-ip': count < 6 ? `192.0.2.${20 + count}, 192.0.2.1` : '192.0.2.2',
      'x-forwarded-for': `192.0.2.${10 + count}`,
    };
    statuses.push((await visitor.send('GET /v1/me', undefined, { headers })).status);
  }
  expect(statuses).toEqual([401, 401, 401, 401, 401, 429, 401]);
  const health = await visitor.send('GET /health/ready', undefined, { headers: { 'x-real-ip': '192.0.2.1' } });
  expect([health.data, health.headers.get('cache-control')]).toEqual([{ status: 'ok' }, 'no-store']);
  expect([await visitor.code('POST /v1/bootstrap', {}), await visitor.code('GET /v1/teams')]).toEqual([
    'account_flow_retired',
    'not_found',
  ]);
});

test.each(['executable', 'Node'])('on %s, a probe that offers h2c and adds a query is answered', async (form) => {
  await using hub = await createHub({ form });
  expect(await Bun.$`curl -s --noproxy '*' --http2 ${`${hub.url}/health/ready?at=1`}`.json()).toEqual({
    data: { status: 'ok' },
  });
});

test('a hub that cannot start says why', async () => {
  await using hub = await createHub();
  await using idle = await createHub({ isStarted: false });
  const refusal = async (which, ...args) => (await which.cli(args)).error.message;
  expect(await refusal(hub, 'serve', '--port=0')).toContain('Another hub is serving');
  expect(await refusal(hub, 'backup', 'no/file')).toContain('There is no folder');
  expect(await refusal(idle, 'serve', '--client-ip-header=X-Real-IP:')).toContain('must be like X-Real-IP');
  expect(await refusal(idle, 'serve', '--smtp-url=smtp://127.0.0.1', '--mail-from=Team')).toContain('--mail-from');
  expect(await refusal(idle, 'serve', `--port=${hub.port}`)).toContain('is in use');
  expect(await refusal(idle, 'serve', '--port=70000')).toContain('Port 70000');
  expect(await refusal(idle, 'serve', '--public-url=https://example.com/hub')).toContain('with no path');
  expect(await refusal(idle, 'serve', '--smtp-url=mail.example.com')).toContain('SMTP URL');
  await idle.sql('INSERT INTO hub_migrations VALUES (999)');
  expect(await refusal(idle, 'serve', '--port=0')).toContain('Upgrade it');
});

test.each(DATABASES)(
  'killing a hub on %s amid appends loses none that it accepted, and a retry adds none twice',
  async (database) => {
    await using hub = await createHub({ database });
    const owner = await hub.enrol('Owner');
    const { session, log } = await createTeam(owner);
    const bodies = Array.from({ length: 150 }, (_, index) => ({
      type: 'human_chat',
      payload: { content: `Message ${index}` },
      ...key(),
    }));
    const accepted = new Map();
    for (const killAt of [10, 50, 100, Infinity]) {
      const due = bodies.filter((body) => !accepted.has(body));
      const writer = async () => {
        for (let body = due.shift(); body; body = due.shift()) {
          accepted.set(body, (await owner.ok(`POST ${session}/events`, body)).event);
          if (accepted.size >= killAt) hub.child.kill('SIGKILL');
        }
      };
      await Promise.allSettled(Array.from({ length: 8 }, writer));
      if (killAt < Infinity) await hub.kill().then(hub.start);
    }
    expect(accepted.size).toBe(150);
    expect((await log()).slice(1)).toEqual([...accepted.values()].sort((a, b) => a.sequence - b.sequence));
  },
);

test.each(firstOrAll(DATABASES.map((to, index) => [DATABASES.at(index - 1), to])))(
  'a backup of a serving hub on %s restores on %s, and a damaged one leaves nothing',
  async (from, to) => {
    await using hub = await createHub({ database: from });
    await using copy = await createHub({ database: to, form: 'Node', isStarted: false });
    const owner = await hub.enrol('Owner');
    const [team, device] = [await createTeam(owner), await pairDevice(hub, owner)];
    const keyed = key();
    await Promise.all(
      Array.from({ length: 250 }, (_, index) => team.chat(owner, `消息 ${index}\u2028`, index === 0 ? keyed : {})),
    );
    const path = join(hub.root, '备份 1.jsonl');
    expect((await hub.cli(['backup', path])).result.path).toBe(path);
    expect([statSync(path).mode & 0o777, (await hub.cli(['backup', path])).error.message]).toEqual([
      0o600,
      expect.stringContaining('exists already'),
    ]);
    for (const words of [
      ['backup', 'file'],
      ['user', 'add', owner.email],
    ])
      expect((await copy.cli(words)).error.message).toContain('There is no hub in');
    const text = readFileSync(path, 'utf8');
    const restore = (content) => {
      writeFileSync(join(copy.root, 'given'), content);
      return copy.cli(['restore', 'given']);
    };
    for (const damaged of [
      '',
      text.slice(0, -90),
      `${text}junk\n`,
      text.replace('消息 7', '消息 8'),
      text.replace('"users"', '"nothing"'),
    ])
      expect((await restore(damaged)).error.message).toContain('not a whole backup');
    expect((await copy.cli(['user', 'list'])).error.message).toContain('There is no hub in');
    expect((await restore(`\ufeff${text.replaceAll('\n', '\r\n')}\r\n`)).status).toBe(0);
    expect((await restore(text)).error.message).toContain('Restore into a new one');
    await copy.start();
    expect(await team.log(await signIn(copy, owner.email))).toEqual(await team.log());
    const retry = { type: 'human_chat', payload: { content: '消息 0\u2028' }, ...keyed };
    expect((await clientOf(copy, device.token).ok(`POST ${team.session}/events`, retry)).replayed).toBe(true);
  },
);

test.if(Boolean(POSTGRES_URL))(
  'two processes on PostgreSQL are one hub, through a loss of all their connections',
  async () => {
    await using hub = await createHub({ database: 'postgresql', isStarted: false });
    const [, second] = await Promise.all([hub.start(), hub.serve(0, 'Node')]);
    const [owner, writer] = [await hub.enrol('Owner'), await hub.enrol('Writer')];
    const { session, session_id, chat, log } = await createTeam(owner, [writer, 'participant']);
    using near = await openSocket(hub, owner, session_id);
    using far = await openSocket(hub, writer, session_id, { url: second.url });
    const bodies = Array.from({ length: 60 }, key);
    await Promise.all(bodies.flatMap((keyed) => [hub, second].map(({ url }) => chat(owner, 'Hello', keyed, { url }))));
    for (const live of [near, far]) {
      await live.until(({ cursor }) => cursor === 61);
      expect(live.events()).toEqual(await log());
    }

    const name = hub.databaseUrl.match(/hub_\w+/)[0];
    await queryPostgres(POSTGRES_URL, `ALTER DATABASE ${name} ALLOW_CONNECTIONS false`);
    await queryPostgres(
      POSTGRES_URL,
      `SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '${name}'`,
    );
    expect([(await owner.send('GET /health/live')).status, (await owner.send('GET /health/ready')).status]).toEqual([
      200, 503,
    ]);
    expect(await owner.code('GET /v1/me')).toBe('unavailable');
    await queryPostgres(POSTGRES_URL, `ALTER DATABASE ${name} ALLOW_CONNECTIONS true`);
    using again = await openSocket(hub, writer, session_id, { url: second.url, after_sequence: 61 });
    await chat(owner, 'Back');
    await again.event(({ payload }) => payload.content === 'Back');
    await owner.ok(`PUT ${session}/members/${writer.user_id}/visibility`, {
      visible: false,
      expected_revision: 0,
      ...key(),
    });
    expect(await again.closed).toBe(1008);
  },
);

test.each([['its own file', 'sqlite'], ...DATABASES.map((database) => ['its backup', database])])(
  'a hub of version 1 opens from %s on %s',
  async (source, database) => {
    const stored = (name) => join(REPOSITORY, 'test/fixtures/stored-hub-1', name);
    const { email, token, session, retry, reads } = JSON.parse(readFileSync(stored('expected.json'), 'utf8'));
    await using hub = await createHub({ database, isStarted: false });
    if (source === 'its backup') await hub.cli(['restore', stored('backup.jsonl')]);
    else {
      mkdirSync(hub.directory, { mode: 0o700 });
      cpSync(stored('hub.sqlite'), join(hub.directory, 'hub.sqlite'));
    }
    await hub.start();
    for (const [path, data] of Object.entries(reads))
      expect(await clientOf(hub, token).ok(`GET ${path}`)).toMatchObject(data);
    expect((await (await signIn(hub, email)).ok(`POST ${session}/events`, retry)).replayed).toBe(true);
  },
);
