import { describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { Validator } from '@seriousme/openapi-schema-validator';
import { EventSourceParserStream } from 'eventsource-parser/stream';
import { COMMANDS } from 'jg-agent-hq/contracts';
import { createHqGateway } from 'jg-agent-hq/gateway';
import { connectHttp } from 'jg-agent-hq/http';
import { fakeWorld } from '../../support/fake-provider.ts';
import { planWorld } from '../../support/plans.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { createWorld, rejection, requestText, say, scripted } from '../../support/world.ts';

/** The dashboard's server, or else the controller's own gateway. */
async function gatewayOf(world, { isOwn } = {}) {
  const { url, link } = isOwn ? await world.read('http-open') : (await world.cli(['ui', '--no-open'])).result;
  const token = (await world.cli(['http-token'])).stdout.trim();
  const bearer = { authorization: `Bearer ${token}` };
  /** Unlike fetch, it sends any header as it is given. */
  const call = async (path, headers = bearer, body = '', method = 'POST') => {
    const [response] = await once(request(new URL(path, url), { method, headers }).end(body), 'response');
    return { status: response.statusCode, headers: response.headers, body: await readText(response) };
  };
  return { url, link, token, bearer, call, get: (path, headers = {}) => call(path, headers, undefined, 'GET') };
}

const messagesOf = ({ body }) => body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());

describe.each(['executable', 'Node'])('on %s', (form) => {
  const shared = sharedWorld(form);

  test('no token, a foreign Origin and a foreign Host are refused', async () => {
    const { url, bearer, call, get } = await gatewayOf(shared.world);
    const cases = [
      [200, bearer],
      [200, { ...bearer, origin: url }],
      [401, {}],
      [401, { authorization: 'Bearer wrong' }],
      [401, { cookie: `jg-agent-hq-${new URL(url).port}=9999999999999.forged` }],
      [403, { ...bearer, origin: 'https://example.com' }],
      [403, { ...bearer, origin: 'null' }],
      [403, { ...bearer, host: `example.com:${new URL(url).port}` }],
      [403, { ...bearer, 'sec-fetch-site': 'same-site' }],
    ];
    for (const [status, headers] of cases)
      expect([(await call('/api/status', headers)).status, headers]).toEqual([status, headers]);
    const [page, events, rebound] = [
      await get('/'),
      await get('/api/subscribe'),
      await get('/', { host: 'example.com' }),
    ];
    expect([page.status, events.status, rebound.status]).toEqual([200, 401, 403]);
    for (const { headers } of [page, events])
      expect(headers['content-security-policy']).toStartWith("default-src 'none'");
  });

  test('a link gives one cookie and key, useless apart, which a new token ends along with their stream', async () => {
    const { link, call, get } = await gatewayOf(shared.world, { isOwn: true });
    const {
      'set-cookie': [setCookie],
      location,
    } = (await get(link)).headers;
    expect(setCookie).toMatch(/HttpOnly; SameSite=Strict/);
    const cookie = setCookie.split(';')[0];
    const key = { 'x-hq-page-key': location.replace('/#key=', '') };
    const both = { cookie, ...key };
    expect([(await get(link)).status, (await call('/api/status', both)).status]).toEqual([401, 200]);
    for (const half of [{ cookie }, key]) expect((await call('/api/status', half)).status).toBe(401);
    expect((await fetch(link, { headers: { cookie }, redirect: 'manual' })).headers.get('location')).toBe('/');
    const events = messagesOf(await fetch(new URL('/api/subscribe', link), { headers: both }));
    await shared.world.cli(['http-token', '--replace']);
    const { id: threadId } = await shared.world.hq.threads.create({ provider: 'claude' });
    let last;
    for await (last of events) await shared.world.act({ kind: 'thread-rules-set', threadId, rules: {} });
    expect([last.event, JSON.parse(last.data).code]).toEqual(['failure', 'JG_AGENT_HQ_UNAUTHENTICATED']);
    expect([(await call('/api/status', both)).status, (await call('/api/status')).status]).toEqual([401, 401]);
  });

  test('a body is read as people save it, and a bad one is refused by name', async () => {
    const { call, bearer } = await gatewayOf(shared.world);
    const cases = [
      ['managed-threads', '\ufeff{\r\n"limit": 1}\r\n', 200, '"data"'],
      ['managed-threads', '{"limit": 0}', 400, 'limit'],
      ['status', '[]', 400, 'JSON object'],
      ['status', '{', 400, 'JSON'],
      ['status', '{"kind": "stop"}', 200, 'ledgerId'],
      ['managed-thread', `{"threadId": "${randomUUID()}"}`, 404, 'NOT_FOUND'],
      ...['stop', 'agent-tool', 'http-open', 'constructor'].map((kind) => [kind, '{}', 404, 'no such POST route']),
    ];
    for (const [kind, body, status, text] of cases)
      expect(await call(`/api/${kind}`, bearer, body)).toMatchObject({ status, body: expect.stringContaining(text) });
  });

  test('the SDK streams, approves and attaches over HTTP, and Last-Event-ID goes on with no gap or repeat', async () => {
    const { world } = shared;
    const { url, token, bearer } = await gatewayOf(world);
    await using hq = await connectHttp({ url, token });
    const file = { kind: 'upload', id: randomUUID(), name: '注 1.txt' };
    for (const [offset, part] of [
      [0, 'up'],
      [0, 'up'],
      [2, 'loaded'],
    ])
      await hq.request({ ...file, offset, data: btoa(part) });
    const { path } = (await hq.request({ ...file, offset: 8, data: '' })).result;
    expect(readFileSync(path, 'utf8')).toBe('uploaded');
    for (const wrong of [{ offset: 9 }, { name: '../x' }])
      await rejection(hq.request({ ...file, data: 'AA==', ...wrong }));

    const prompt = scripted(world, { kind: 'command', command: 'touch made' }, say(['Two\n\n', 'parts 図']));
    const thread = await hq.threads.create({ provider: 'codex' });
    const turn = thread.send(prompt, { files: [path], onApproval: () => 'accept' });
    const deltas = (await Array.fromAsync(turn)).filter(({ type }) => type === 'item-delta');
    expect([deltas.map(({ text }) => text).join(''), (await turn.result).status]).toEqual([
      'Two\n\nparts 図',
      'completed',
    ]);
    expect(await requestText(world, prompt)).toContain('uploaded');

    const idsAfter = async (headers) => {
      const ids = [];
      const response = await fetch(`${url}/api/subscribe?threadId=${thread.id}&afterSequence=0`, {
        headers: { ...bearer, ...headers },
      });
      for await (const { id, data } of messagesOf(response)) {
        if (JSON.parse(data).type === 'subscribed') return ids;
        ids.push(id);
      }
    };
    const all = await idsAfter({});
    expect(all.length).toBeGreaterThan(8);
    expect(await idsAfter({ 'last-event-id': all[3] })).toEqual(all.slice(4));
  });
});

test('the OpenAPI document is valid, and has each request that HTTP may make', async () => {
  await using world = await createWorld();
  const ready = JSON.parse(await (await world.serve(['--http=0'])).controller.printed('\n')).result;
  const document = await (await fetch(`${ready.http.url}/openapi.json`)).json();
  const validator = new Validator();
  expect([await validator.validate(document), validator.version]).toEqual([{ valid: true }, '3.1']);
  const exposed = Object.keys(COMMANDS).filter((kind) => COMMANDS[kind].exposure === 'http');
  expect(Object.keys(document.paths).sort()).toEqual([...exposed, 'run'].map((kind) => `/api/${kind}`).sort());
  const second = await world.cli([
    'serve',
    `--state-root=${world.root}/other`,
    `--http=${new URL(ready.http.url).port}`,
  ]);
  expect(second.error.message).toContain('is in use');
});

test('a mounted gateway acts as whoever its host says, and refuses a body past the limit', async () => {
  await using world = await planWorld({ isApproved: false });
  let gateway;
  await using server = Bun.serve({ hostname: '127.0.0.1', port: 0, fetch: (each) => gateway(each) });
  const authenticate = ({ headers }) => headers.get('x-user');
  gateway = createHqGateway({ hq: world.runtime, origins: [server.url.href], basePath: '/agents', authenticate });
  const url = new URL('/agents', server.url);
  expect((await rejection(connectHttp({ url }))).code).toBe('JG_AGENT_HQ_UNAUTHENTICATED');
  await using hq = await connectHttp({ url, headers: { 'x-user': 'operator-7' } });
  await hq.plans.at(world.files.directory).approve(await world.revision());
  expect((await world.plan.status()).approvals.plan.operatorId).toBe('operator-7');
  expect(await (await fetch(url)).text()).toContain('app.js');
  const large = { method: 'POST', headers: { 'x-user': 'one' }, body: ' '.repeat(4 * 1024 * 1024 + 1) };
  expect((await fetch(`${url}/api/status`, large)).status).toBe(413);
});

test('a controller in another program opens no port', async () => {
  await using world = await fakeWorld();
  expect((await rejection(world.read('http-open'))).code).toBe('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE');
});
