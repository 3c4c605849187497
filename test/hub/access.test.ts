import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { HUB_ROUTES } from '../../src/hub/contracts/routes.ts';
import {
  clientOf,
  createHub,
  createTeam,
  HUB_SETUPS,
  key,
  PASSWORD,
  pairDevice,
  requestTo,
  signIn,
  visitorOf,
} from '../support/hub.ts';

const ROLES = ['owner', 'participant', 'viewer', 'outsider'];
const OK = 'ok';
const ANYONE = [OK, OK, OK, OK];
const MEMBERS = [OK, OK, OK, 404];
const WRITERS = [OK, OK, 403, 404];
const OWNER = [OK, 403, 403, 404];
/** The thing is the owner's own, and does not exist for anybody else. */
const PRIVATE = [OK, 404, 404, 404];
const REQUEST = '/v1/sessions/:session_id/agent-requests/:event_id';

const claimed = ({ runtime_id }) => ({ runtime_id, claim_attempt: 1, ...key() });

/** Each route, the credentials that it takes, what each of `ROLES` gets, and its body. */
const TABLE = [
  ['GET /v1/me', 'both', ANYONE],
  ['PATCH /v1/me', 'cookie', ANYONE, () => ({ display_name: 'Renamed' })],
  ['GET /v1/account/deletion-preview', 'cookie', ANYONE],
  ['GET /v1/devices', 'both', ANYONE],
  ['PATCH /v1/devices/:device_id', 'both', PRIVATE, () => ({ name: 'Renamed' })],
  ['DELETE /v1/devices/:device_id', 'both', PRIVATE],
  ['POST /v1/devices/:device_id/rotate', 'token', PRIVATE],
  ['POST /v1/device-authorizations', 'cookie', ANYONE],
  ['DELETE /v1/device-authorizations/:authorization_id', 'cookie', PRIVATE],
  ['GET /v1/projects', 'both', ANYONE],
  ['POST /v1/projects', 'both', ANYONE, () => ({ title: 'Own', ...key() })],
  ['GET /v1/projects/:project_id', 'both', MEMBERS],
  ['PATCH /v1/projects/:project_id', 'both', OWNER, () => ({ title: 'Renamed' })],
  ['DELETE /v1/projects/:project_id', 'cookie', OWNER],
  [
    'POST /v1/projects/:project_id/transfer-ownership',
    'cookie',
    OWNER,
    ({ user_id }) => ({ target_user_id: user_id, ...key() }),
  ],
  ['GET /v1/projects/:project_id/members', 'both', MEMBERS],
  ['PATCH /v1/projects/:project_id/members/:user_id', 'both', OWNER, () => ({ role: 'viewer' })],
  ['DELETE /v1/projects/:project_id/members/:user_id', 'both', OWNER],
  ['GET /v1/projects/:project_id/audit', 'both', OWNER],
  ['GET /v1/projects/:project_id/mentions', 'both', MEMBERS],
  ['GET /v1/projects/:project_id/invitations', 'both', OWNER],
  ['POST /v1/projects/:project_id/invitations', 'both', OWNER, () => ({})],
  ['DELETE /v1/projects/:project_id/invitations/:invitation_id', 'both', OWNER],
  ['POST /v1/invitations/preview', 'cookie', ANYONE, ({ invite_token }) => ({ invite_token })],
  ['POST /v1/invitations/accept', 'both', [409, 409, 409, OK], ({ invite_token }) => ({ invite_token })],
  ['GET /v1/projects/:project_id/sessions', 'both', MEMBERS],
  ['POST /v1/projects/:project_id/sessions', 'both', OWNER, () => ({ title: 'New', mode: 'multi', ...key() })],
  ['POST /v1/projects/:project_id/sessions', 'both', WRITERS, () => ({ title: 'New', mode: 'solo', ...key() })],
  ['GET /v1/sessions/:session_id', 'both', MEMBERS],
  ['PATCH /v1/sessions/:session_id', 'both', OWNER, () => ({ title: 'Renamed' })],
  ['DELETE /v1/sessions/:session_id', 'cookie', OWNER],
  ['POST /v1/sessions/:session_id/discard-empty', 'both', OWNER, () => ({})],
  ['GET /v1/sessions/:session_id/members', 'both', MEMBERS],
  [
    'PUT /v1/sessions/:session_id/members/:user_id/visibility',
    'both',
    OWNER,
    () => ({ visible: false, expected_revision: 0, ...key() }),
  ],
  ['GET /v1/sessions/:session_id/events', 'both', MEMBERS],
  ['GET /v1/sessions/:session_id/events/:event_id', 'both', MEMBERS],
  ['GET /v1/sessions/:session_id/context', 'both', MEMBERS],
  [
    'POST /v1/sessions/:session_id/events',
    'both',
    WRITERS,
    () => ({ type: 'human_chat', payload: { content: 'Hi' }, ...key() }),
  ],
  [
    'POST /v1/sessions/:session_id/events',
    'both',
    [OK, 409, 403, 404],
    ({ runtime }) => ({ ...requestTo(runtime, 'Hi'), ...key() }),
  ],
  ['POST /v1/sessions/:session_id/events/:event_id/delete', 'cookie', OWNER, key],
  [
    'POST /v1/sessions/:session_id/local-turns',
    'token',
    [OK, 404, 403, 404],
    ({ runtime_id }) => ({
      runtime_id,
      base_sequence: 1,
      request: { content: 'Q' },
      response: { content: 'A' },
      ...key(),
    }),
  ],
  ['POST /v1/realtime-ticket', 'both', MEMBERS, ({ session_id }) => ({ session_id })],
  ['GET /v1/runtimes', 'both', ANYONE],
  [
    'POST /v1/runtimes',
    'token',
    WRITERS,
    ({ project_id }) => ({ project_id, harness: 'h', provider: 'p', model: 'm' }),
  ],
  ['POST /v1/runtimes/:runtime_id/heartbeat', 'token', PRIVATE],
  ['GET /v1/runtimes/:runtime_id/agent-requests', 'token', PRIVATE],
  [`POST ${REQUEST}/claim`, 'token', OWNER, ({ runtime_id }) => ({ runtime_id })],
  [`POST ${REQUEST}/progress`, 'token', OWNER, (scene) => ({ ...claimed(scene), payload: { content: 'So far' } })],
  [`POST ${REQUEST}/complete`, 'token', OWNER, (scene) => ({ ...claimed(scene), payload: { content: 'Done' } })],
  [`GET ${REQUEST}/execution?claim_attempt=1&runtime_id=:runtime_id`, 'token', OWNER],
  [`POST ${REQUEST}/pause`, 'both', OWNER, () => ({})],
];

const signInFields = { password: PASSWORD, device_name: 'Browser' };
const codeFields = () => ({ email: 'a@example.com', locale: 'en', ...key() });
const proof = { code: '00000000', password: PASSWORD };

/** Those that need no account, and so treat every role alike, with what a hub without mail answers. */
const OPEN = [
  ['GET /health/live', 200],
  ['GET /health/ready', 200],
  ['GET /v1/registration', 200],
  ['GET /v1/password-reset', 200],
  ['GET /v1/email-login', 200],
  ['POST /v1/email-login', 401, () => ({ email: `${randomUUID()}@example.com`, ...signInFields })],
  ['POST /v1/registration/send', 503, codeFields],
  [
    'POST /v1/registration/verify',
    503,
    () => ({ registration_id: randomUUID(), ...proof, ...signInFields, display_name: 'A', privacy_acknowledged: true }),
  ],
  ['POST /v1/password-reset/send', 503, codeFields],
  [
    'POST /v1/password-reset/verify',
    503,
    () => ({ reset_id: randomUUID(), email: 'a@example.com', ...proof, password_confirmation: PASSWORD, locale: 'en' }),
  ],
  ['POST /v1/account-links/preview', 410, () => ({ link_token: 'x' })],
  ['POST /v1/account-links/redeem', 410, () => ({ link_token: 'x', ...signInFields })],
  ['POST /v1/device-authorizations/claim', 410, () => ({ authorization_token: 'x', device_name: 'A' })],
];
/** These end the credential, so they come last. */
const FINAL = [
  ['POST /v1/logout', ANYONE],
  ['DELETE /v1/account', [409, OK, OK, OK], { confirmation: 'DELETE' }],
];

const FOREIGN = { headers: { origin: 'https://elsewhere.example' } };
const gist = ({ status }) => (status < 300 ? OK : status);

test('the tables have every route', () => {
  const listed = new Set([...TABLE, ...OPEN, ...FINAL].map(([line]) => line.split('?')[0]));
  expect(listed).toEqual(new Set(Object.values(HUB_ROUTES).map(({ line }) => line)));
});

describe.each(HUB_SETUPS)('on %s and %s', (database, form) => {
  let hub;
  const [cookies, tokens, revoked] = [{}, {}, {}];
  beforeAll(async () => {
    hub = await createHub({ database, form, args: ['--rate-limit=0'] });
    for (const role of [...ROLES, 'target']) {
      cookies[role] = await hub.person(role);
      tokens[role] = await pairDevice(hub, cookies[role]);
    }
    Object.assign(revoked, {
      token: await pairDevice(hub, cookies.owner),
      cookie: await signIn(hub, cookies.owner.email),
    });
    for (const { device_id } of Object.values(revoked)) await cookies.owner.ok(`DELETE /v1/devices/${device_id}`);
  });
  afterAll(() => hub[Symbol.asyncDispose]());

  /** A project in which the owner has one of everything. */
  async function createScene() {
    const { owner, participant, viewer, target } = cookies;
    const team = await createTeam(owner, [participant, 'participant'], [viewer, 'viewer'], [target, 'participant']);
    const device = await pairDevice(hub, owner);
    const runtime = await team.register(device);
    const event_id = (await team.ask(owner, runtime, 'Go')).id;
    await device.ok(`POST ${team.session}/agent-requests/${event_id}/claim`, { runtime_id: runtime.id });
    const { invitation, invite_token } = await owner.ok(`POST ${team.project}/invitations`, {});
    const { authorization_id } = await owner.ok('POST /v1/device-authorizations');
    const ids = {
      device_id: device.device_id,
      runtime_id: runtime.id,
      user_id: target.user_id,
      invitation_id: invitation.id,
    };
    const clear = async () => {
      for (const person of [owner, target]) await person.send(`DELETE ${team.project}`);
      await owner.send(`DELETE /v1/devices/${device.device_id}`);
      await owner.send(`DELETE /v1/device-authorizations/${authorization_id}`);
    };
    return { ...team, ...ids, device, runtime, event_id, invite_token, authorization_id, [Symbol.asyncDispose]: clear };
  }

  test.each(TABLE.map((row) => [row[0], row]))('%s', async (_, [pattern, takes, expected, bodyOf]) => {
    for (const kind of ['cookie', 'token']) {
      await using scene = await createScene();
      const line = pattern.replace(/:(\w+)/g, (_all, name) => scene[name]);
      const call = (client, options) => client.send(line, bodyOf?.(scene), options);
      const clients = kind === 'cookie' ? cookies : { ...tokens, owner: scene.device };
      const refusals = [await call(clientOf(hub)), await call(revoked[kind]), await call(clients.owner, FOREIGN)];
      expect(refusals.map(({ status, code }) => `${status} ${code}`)).toEqual([
        '401 unauthorized',
        '401 unauthorized',
        '403 origin_forbidden',
      ]);
      if (takes !== 'both' && takes !== kind) {
        const code = kind === 'token' ? 'browser_session_required' : 'device_credential_required';
        for (const role of ROLES) expect([role, (await call(clients[role])).code]).toEqual([role, code]);
        continue;
      }
      if (kind === 'cookie' && !line.startsWith('GET'))
        expect((await call(clients.owner, { headers: { origin: null } })).code).toBe('csrf_origin_required');
      const seen = [];
      // Those who should be refused go first, while all is still there to be had.
      for (const index of [0, 1, 2, 3].sort((a, b) => (expected[a] === OK) - (expected[b] === OK)))
        seen[index] = gist(await call(clients[ROLES[index]]));
      expect([kind, seen]).toEqual([kind, expected]);
    }
  });

  test('what needs no account answers everyone alike, and no other site', async () => {
    const clients = [await visitorOf(hub), revoked.cookie, ...ROLES.map((role) => cookies[role])];
    for (const [line, status, bodyOf] of OPEN) {
      for (const client of clients)
        expect([line, (await client.send(line, bodyOf?.())).status]).toEqual([line, status]);
      if (line.includes('/v1/'))
        expect([line, await clients[0].code(line, bodyOf?.(), FOREIGN)]).toEqual([line, 'origin_forbidden']);
      if (bodyOf && !line.endsWith('claim'))
        expect([line, await revoked.token.code(line, bodyOf())]).toEqual([line, 'csrf_origin_required']);
    }
  });

  test('a cookie is no token, and a token is no cookie', async () => {
    expect(await clientOf(hub, cookies.owner.cookies.get('hq_hub_session')).code('GET /v1/me')).toBe('unauthorized');
    expect(
      await clientOf(hub).code('GET /v1/me', undefined, {
        headers: { cookie: `hq_hub_session=${tokens.owner.token}` },
      }),
    ).toBe('unauthorized');
    expect(await tokens.owner.code(`DELETE /v1/devices/${cookies.owner.device_id}`)).toBe('forbidden');
  });

  test.each(FINAL.map((row) => [row[0], row]))('%s', async (_, [line, expected, body]) => {
    await createScene();
    const seen = [];
    for (const role of ROLES) {
      const browser = await signIn(hub, cookies[role].email);
      for (const { id, role: held } of (await browser.ok('GET /v1/projects')).projects)
        if (role !== 'owner' && held === 'owner') await browser.ok(`DELETE /v1/projects/${id}`);
      const refusals = [
        await revoked.cookie.code(line, body),
        await tokens[role].code(line, body),
        await browser.code(line, body, FOREIGN),
      ];
      expect(refusals).toEqual(['unauthorized', 'browser_session_required', 'origin_forbidden']);
      seen.push(gist(await browser.send(line, body)));
    }
    expect(seen).toEqual(expected);
  });
});
