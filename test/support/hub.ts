import { Database } from 'bun:sqlite';
import { randomUUID, scryptSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pg from 'pg';
import { HUB_ROUTES, successStatus } from '../../src/hub/contracts/index.ts';
import { rows } from './matrix.ts';
import { FORMS, launch } from './world.ts';

export const POSTGRES_URL = process.env.HQ_TEST_POSTGRES_URL;
export const PASSWORD = 'correct horse 电池';
/** A hash records its own cost, so the hub checks this one at once. One of its own takes a third of a second. */
const CHEAP_HASH = `scrypt$2$1$1$salt$${scryptSync(PASSWORD, 'salt', 32, { N: 2, r: 1, p: 1 }).toString('hex')}`;
export const LONG_AGO = '2001-01-01T00:00:00.000Z';

/** Each database and form that the API suite runs on. */
export const HUB_SETUPS = rows(
  [
    ['sqlite', 'executable'],
    [POSTGRES_URL ? 'postgresql' : 'sqlite', 'Node'],
  ],
  POSTGRES_URL
    ? [
        ['sqlite', 'Node'],
        ['postgresql', 'executable'],
      ]
    : [],
);
export const DATABASES = POSTGRES_URL ? ['sqlite', 'postgresql'] : ['sqlite'];

export const key = () => ({ idempotency_key: randomUUID() });

export async function queryPostgres(connectionString, text) {
  const client = new pg.Client({ connectionString });
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

const ROUTE_PATTERNS = Object.values(HUB_ROUTES).map((route) => ({
  route,
  pattern: new RegExp(`^${route.method} ${route.path.replace(/:\w+/g, '[^/?]+')}(\\?|$)`),
}));

/** Throws unless a successful answer has the status and the result that its route declares. */
export function checkAnswer(line, { status, data }) {
  const route = ROUTE_PATTERNS.find(({ pattern }) => pattern.test(line))?.route;
  if (!route) throw new Error(`${line} succeeded, but no route declares it`);
  if (status !== successStatus(route)) throw new Error(`${line} gave ${status}, not ${successStatus(route)}`);
  const { error } = route.result.safeParse(data);
  if (error) throw new Error(`${line} does not match its result schema: ${error.message}`);
}

/** A route's method and path, as `send` takes them, with its parameters filled in from `ids`. */
export function lineOf({ method, path }, ids) {
  return `${method} ${path.replace(/:(\w+)/g, (_all, name) => ids[name])}`;
}

/**
 * Speaks HTTP as a browser does or, given a token, as a program does. `send('GET /v1/me')` gives the whole answer, and
 * `ok` gives its data or throws. Both check every successful answer against its route's result schema.
 */
export function clientOf(hub, token) {
  const cookies = new Map();
  const send = async (line, body, { headers, url = hub.url } = {}) => {
    const [method, path] = line.split(' ');
    const own = token
      ? { authorization: `Bearer ${token}` }
      : { origin: hub.origin ?? url, cookie: [...cookies].map((pair) => pair.join('=')).join('; ') };
    const all = Object.entries({
      ...(body !== undefined && { 'content-type': 'application/json' }),
      ...own,
      ...headers,
    });
    const raw = typeof body === 'object' && !(body instanceof Uint8Array) ? JSON.stringify(body) : body;
    const response = await fetch(url + path, {
      method,
      body: raw,
      headers: all.filter(([, value]) => value),
      keepalive: false,
    });
    for (const cookie of response.headers.getSetCookie()) cookies.set(...cookie.split(';')[0].split('='));
    const text = await response.text();
    const { data, error } = JSON.parse(text || '{}');
    if (response.ok) checkAnswer(line, { status: response.status, data });
    return { status: response.status, headers: response.headers, text, data, error, code: error?.code };
  };
  const ok = async (line, ...rest) => {
    const { status, data, text } = await send(line, ...rest);
    if (status >= 300) throw new Error(`${line} gave ${status}: ${text}`);
    return data;
  };
  return { token, cookies, send, ok, code: async (...args) => (await send(...args)).code };
}

/** A browser that has its marker, and is not signed in. */
export async function visitorOf(hub) {
  const visitor = clientOf(hub);
  await visitor.ok('GET /v1/email-login');
  return visitor;
}

export async function signIn(hub, email, password = PASSWORD) {
  const browser = await visitorOf(hub);
  return Object.assign(
    browser,
    (await browser.ok('POST /v1/email-login', { email, password, device_name: 'Browser' })).actor,
    { email },
  );
}

export async function redeem(hub, link, fields = {}) {
  const browser = await visitorOf(hub);
  const body = { link_token: link.split('#account=')[1], password: PASSWORD, device_name: 'Browser', ...fields };
  return Object.assign(browser, (await browser.ok('POST /v1/account-links/redeem', body)).actor);
}

export async function pairDevice(hub, person) {
  const { authorization_token } = await person.ok('POST /v1/device-authorizations');
  const { token, actor } = await clientOf(hub, 'none').ok('POST /v1/device-authorizations/claim', {
    authorization_token,
    device_name: 'Laptop',
  });
  return Object.assign(clientOf(hub, token), actor);
}

/** A hub with a database of its own. It serves at once, unless `isStarted` is false. */
export async function createHub({
  database = 'sqlite',
  form = 'executable',
  args = [],
  env: more,
  isStarted = true,
} = {}) {
  const root = mkdtempSync(join(tmpdir(), 'hq-hub-'));
  const directory = join(root, '团队 data');
  const name = `hub_${randomUUID().replaceAll('-', '')}`;
  const databaseUrl = database === 'postgresql' ? POSTGRES_URL.replace(/(\/\/[^/]*)\/\w*/, `$1/${name}`) : undefined;
  if (databaseUrl) await queryPostgres(POSTGRES_URL, `CREATE DATABASE ${name}`);
  const env = { HOME: root, PATH: '/usr/bin:/bin', ...more };
  const place = databaseUrl ? ['--database-url', databaseUrl] : ['--data-dir', directory];
  const processes = [];
  const run = (words, as = form) => {
    processes.push(launch([...FORMS[as], 'hub', ...words, ...place], { cwd: root, env }));
    return processes.at(-1);
  };
  const hub = {
    root,
    directory,
    databaseUrl,
    cli: (words) => run(words).finished,
    /** Starts one more process on the same database. */
    async serve(port = 0, as = form) {
      const started = run(['serve', `--port=${port}`, ...args], as);
      const ready = JSON.parse(await started.printed('"hub-ready"')).result;
      return {
        ...started,
        ...ready,
        origin: args.includes('--public-url') ? ready.url : undefined,
        url: `http://127.0.0.1:${ready.port}`,
      };
    },
    start: async () => Object.assign(hub, await hub.serve(hub.port)),
    async kill(signal = 'SIGKILL') {
      hub.child.kill(signal);
      return hub.finished;
    },
    /** For what a test cannot wait for, such as a day going by. */
    async sql(text) {
      if (databaseUrl) return queryPostgres(databaseUrl, text);
      using db = new Database(join(directory, 'hub.sqlite'));
      db.run('PRAGMA busy_timeout = 10000');
      return db.query(text).all();
    },
    /** A signed-in browser, whose account is written straight into the database. */
    async person(displayName) {
      const email = `${randomUUID()}@example.com`;
      await hub.sql(
        `INSERT INTO users (id, email, display_name, password_hash, password_version, created_at)
         VALUES ('${randomUUID()}', '${email}', '${displayName.replaceAll("'", "''")}', '${CHEAP_HASH}', 1, '${new Date().toISOString()}')`,
      );
      return signIn(hub, email);
    },
    /** The same, by way of the operator's command and its link, for tests of accounts and of how they are stored. */
    async enrol(displayName) {
      const email = `${randomUUID()}@example.com`;
      return Object.assign(
        await redeem(hub, (await hub.cli(['user', 'add', email, '--name', displayName])).result.link),
        { email },
      );
    },
    async [Symbol.asyncDispose]() {
      for (const { child } of processes) child.kill('SIGKILL');
      await Promise.all(processes.map(({ finished }) => finished));
      if (databaseUrl) await queryPostgres(POSTGRES_URL, `DROP DATABASE ${name} WITH (FORCE)`);
      rmSync(root, { recursive: true });
    },
  };
  return isStarted ? hub.start() : hub;
}

export async function admit(owner, project, person, role) {
  const { invite_token } = await owner.ok(`POST ${project}/invitations`, { role });
  await person.ok('POST /v1/invitations/accept', { invite_token });
}

/** A project with one multi session. `project` and `session` are their paths. */
export async function createTeam(owner, ...guests) {
  const project_id = (await owner.ok('POST /v1/projects', { title: 'Launch', ...key() })).project.id;
  const project = `/v1/projects/${project_id}`;
  for (const [person, role] of guests) await admit(owner, project, person, role);
  const open = async (person, fields) => {
    const session_id = (
      await person.ok(`POST ${project}/sessions`, { title: 'Planning', mode: 'multi', ...key(), ...fields })
    ).session.id;
    const session = `/v1/sessions/${session_id}`;
    const append = async (who, body, options) =>
      (await who.ok(`POST ${session}/events`, { ...key(), ...body }, options)).event;
    return {
      session_id,
      session,
      chat: (who, content, more, options) =>
        append(who, { type: 'human_chat', payload: { content }, ...more }, options),
      ask: (who, runtime, content, more, choice) => append(who, { ...requestTo(runtime, content, choice), ...more }),
      async log(who = person) {
        const events = [];
        for (let page = { cursor: 0, has_more: true }; page.has_more; events.push(...page.events))
          page = await who.ok(`GET ${session}/events?after_sequence=${page.cursor}&limit=500`);
        return events;
      },
    };
  };
  const register = async (device, fields) =>
    (
      await device.ok('POST /v1/runtimes', {
        project_id,
        harness: 'codex',
        provider: 'codex',
        model: 'm',
        context_deletion_version: 1,
        ...fields,
      })
    ).runtime;
  return { project_id, project, open, register, ...(await open(owner)) };
}

export function requestTo({ id: runtime_id, harness, provider, model }, content, choice) {
  return {
    type: 'agent_request',
    payload: { content, execution_profile: { runtime_id, harness, provider, model, ...choice } },
  };
}

/** `until` gives the first message, past or future, that passes a test. `closed` gives the close code. */
export async function openSocket(hub, person, session_id, { after_sequence = 0, url = hub.url, ticket } = {}) {
  ticket ??= (await person.ok('POST /v1/realtime-ticket', { session_id })).ticket;
  const socket = new WebSocket(`${url.replace('http', 'ws')}/v1/ws`, [
    'gatherthread-v1',
    `gatherthread-ticket.${ticket}`,
  ]);
  const messages = [];
  const closed = new Promise((resolve) => socket.addEventListener('close', ({ code }) => resolve(code)));
  socket.addEventListener('message', ({ data }) => messages.push(JSON.parse(data)));
  await once(socket, 'open');
  if (after_sequence !== null) socket.send(JSON.stringify({ type: 'subscribe', session_id, after_sequence }));
  const events = () => messages.flatMap((message) => message.events ?? message.event ?? []);
  const found = async (find) => {
    while (!find()) {
      if (typeof (await Promise.race([once(socket, 'message'), closed])) === 'number' && !find())
        throw new Error(`Closed after ${JSON.stringify(messages.at(-1))}`);
    }
    return find();
  };
  const until = (test) => found(() => messages.find(test));
  if (after_sequence !== null) await until(({ type }) => type === 'subscribed');
  return {
    socket,
    messages,
    closed,
    until,
    events,
    event: (test) => found(() => events().find(test)),
    [Symbol.dispose]: () => socket.close(),
  };
}
