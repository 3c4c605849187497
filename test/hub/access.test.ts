import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { HUB_ROUTES } from '../../src/hub/contracts/index.ts';
import {
  clientOf,
  createHub,
  createTeam,
  HUB_SETUPS,
  key,
  lineOf,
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

const claimed = ({ runtime_id }) => ({ runtime_id, claim_attempt: 1, ...key() });

/** The credentials that each kind of `access` takes. */
const CREDENTIALS = { account: ['cookie', 'token'], browser: ['cookie'], device: ['token'] };

/** Each route that needs an account, what each of `ROLES` gets, and its input. The rest comes from its declaration. */
const TABLE = [
  ['me', ANYONE],
  ['renameAccount', ANYONE, () => ({ display_name: 'Renamed' })],
  ['previewDeletion', ANYONE],
  ['listDevices', ANYONE],
  ['renameDevice', PRIVATE, () => ({ name: 'Renamed' })],
  ['revokeDevice', PRIVATE],
  ['rotateDevice', PRIVATE],
  ['createGrant', ANYONE],
  ['revokeGrant', PRIVATE],
  ['listProjects', ANYONE],
  ['createProject', ANYONE, () => ({ title: 'Own', ...key() })],
  ['readProject', MEMBERS],
  ['renameProject', OWNER, () => ({ title: 'Renamed' })],
  ['deleteProject', OWNER],
  ['transferProject', OWNER, ({ user_id }) => ({ target_user_id: user_id, ...key() })],
  ['listMembers', MEMBERS],
  ['setRole', OWNER, () => ({ role: 'viewer' })],
  ['removeMember', OWNER],
  ['readAudit', OWNER],
  ['listMentions', MEMBERS],
  ['listInvitations', OWNER],
  ['invite', OWNER, () => ({})],
  ['revokeInvitation', OWNER],
  ['previewInvitation', ANYONE, ({ invite_token }) => ({ invite_token })],
  ['acceptInvitation', [409, 409, 409, OK], ({ invite_token }) => ({ invite_token })],
  ['listSessions', MEMBERS],
  ['createSession', OWNER, () => ({ title: 'New', mode: 'multi', ...key() })],
  ['createSession', WRITERS, () => ({ title: 'New', mode: 'solo', ...key() })],
  ['readSession', MEMBERS],
  ['changeSession', OWNER, () => ({ title: 'Renamed' })],
  ['deleteSession', OWNER],
  ['discardEmpty', OWNER, () => ({})],
  ['listReaders', MEMBERS],
  ['setVisibility', OWNER, () => ({ visible: false, expected_revision: 0, ...key() })],
  ['replay', MEMBERS],
  ['readEvent', MEMBERS],
  ['readContext', MEMBERS],
  ['append', WRITERS, () => ({ type: 'human_chat', payload: { content: 'Hi' }, ...key() })],
  ['append', [OK, 409, 403, 404], ({ runtime }) => ({ ...requestTo(runtime, 'Hi'), ...key() })],
  ['deleteMessage', OWNER, key],
  [
    'commitLocalTurn',
    [OK, 404, 403, 404],
    ({ runtime_id }) => ({
      runtime_id,
      base_sequence: 1,
      request: { content: 'Q' },
      response: { content: 'A' },
      ...key(),
    }),
  ],
  ['createTicket', MEMBERS, ({ session_id }) => ({ session_id })],
  ['listRuntimes', ANYONE],
  ['registerRuntime', WRITERS, ({ project_id }) => ({ project_id, harness: 'h', provider: 'p', model: 'm' })],
  ['heartbeat', PRIVATE],
  ['listWork', PRIVATE],
  ['claim', OWNER, ({ runtime_id }) => ({ runtime_id })],
  ['progress', OWNER, (scene) => ({ ...claimed(scene), payload: { content: 'So far' } })],
  ['complete', OWNER, (scene) => ({ ...claimed(scene), payload: { content: 'Done' } })],
  ['readExecution', OWNER, ({ runtime_id }) => ({ runtime_id, claim_attempt: 1 })],
  ['pause', OWNER, () => ({})],
];

const signInFields = { password: PASSWORD, device_name: 'Browser' };
const codeFields = () => ({ email: 'a@example.com', locale: 'en', ...key() });
const proof = { code: '00000000', password: PASSWORD };

/** Those that need no account, and so treat every role alike, with what a hub without mail answers. */
const OPEN = [
  ['live', 200],
  ['ready', 200],
  ['registrationStatus', 200],
  ['resetStatus', 200],
  ['loginStatus', 200],
  ['login', 401, () => ({ email: `${randomUUID()}@example.com`, ...signInFields })],
  ['sendRegistrationCode', 503, codeFields],
  [
    'verifyRegistration',
    503,
    () => ({ registration_id: randomUUID(), ...proof, ...signInFields, display_name: 'A', privacy_acknowledged: true }),
  ],
  ['sendResetCode', 503, codeFields],
  [
    'verifyReset',
    503,
    () => ({ reset_id: randomUUID(), email: 'a@example.com', ...proof, password_confirmation: PASSWORD, locale: 'en' }),
  ],
  ['previewLink', 410, () => ({ link_token: 'x' })],
  ['redeemLink', 410, () => ({ link_token: 'x', ...signInFields })],
  ['claimGrant', 410, () => ({ authorization_token: 'x', device_name: 'A' })],
];
/** These end the credential, so they come last. */
const FINAL = [
  ['logout', ANYONE],
  ['deleteAccount', [409, OK, OK, OK], { confirmation: 'DELETE' }],
];

const FOREIGN = { headers: { origin: 'https://elsewhere.example' } };
const gist = ({ status }) => (status < 300 ? OK : status);

test('the tables have every route', () => {
  const namesIn = (rows) => new Set(rows.map(([name]) => name));
  const routes = Object.entries(HUB_ROUTES);
  expect(namesIn([...TABLE, ...FINAL])).toEqual(namesIn(routes.filter(([, { access }]) => access in CREDENTIALS)));
  expect(namesIn(OPEN)).toEqual(namesIn(routes.filter(([, { access }]) => !(access in CREDENTIALS))));
});

describe.each(HUB_SETUPS)('on %s and %s', (database, form) => {
  let hub;
  const cookies = {};
  const tokens = {};
  const revoked = {};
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

  let unchanging;
  /** One scene for all calls that change nothing in it. */
  const sharedScene = async () => {
    unchanging ??= await createScene();
    return { ...unchanging, [Symbol.asyncDispose]: async () => {} };
  };

  test.each(TABLE.map((row) => [row[0], row]))('%s', async (_, [name, expected, inputOf]) => {
    const route = HUB_ROUTES[name];
    for (const kind of ['cookie', 'token']) {
      const isRefused = !CREDENTIALS[route.access].includes(kind);
      // `readExecution` needs a claim whose lease has not run out.
      const isRead = route.method === 'GET' && name !== 'readExecution';
      await using scene = await (isRefused || isRead || expected === ANYONE ? sharedScene() : createScene());
      const line = lineOf(route, scene);
      const call = (client, options) =>
        route.method === 'GET'
          ? client.send(`${line}?${new URLSearchParams(inputOf?.(scene))}`, undefined, options)
          : client.send(line, inputOf?.(scene), options);
      const clients = kind === 'cookie' ? cookies : { ...tokens, owner: scene.device };
      const refusals = [await call(clientOf(hub)), await call(revoked[kind]), await call(clients.owner, FOREIGN)];
      expect(refusals.map(({ status, code }) => `${status} ${code}`)).toEqual([
        '401 unauthorized',
        '401 unauthorized',
        '403 origin_forbidden',
      ]);
      if (isRefused) {
        const code = kind === 'token' ? 'browser_session_required' : 'device_credential_required';
        for (const role of ROLES) expect([role, (await call(clients[role])).code]).toEqual([role, code]);
        continue;
      }
      if (kind === 'cookie' && route.method !== 'GET')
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
    for (const [name, status, bodyOf] of OPEN) {
      const line = lineOf(HUB_ROUTES[name]);
      for (const client of clients)
        expect([line, (await client.send(line, bodyOf?.())).status]).toEqual([line, status]);
      if (line.includes('/v1/'))
        expect([line, await clients[0].code(line, bodyOf?.(), FOREIGN)]).toEqual([line, 'origin_forbidden']);
      if (HUB_ROUTES[name].access === 'visitor')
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

  test.each(FINAL.map((row) => [row[0], row]))('%s', async (_, [name, expected, body]) => {
    const line = lineOf(HUB_ROUTES[name]);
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
