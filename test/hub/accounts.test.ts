import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import {
  admit,
  clientOf,
  createHub,
  createTeam,
  HUB_SETUPS,
  key,
  LONG_AGO,
  openSocket,
  PASSWORD,
  pairDevice,
  redeem,
  signIn,
  visitorOf,
} from '../support/hub.ts';
import { openMailbox } from '../support/mailbox.ts';

const newAddress = () => `${randomUUID()}@example.com`;
const wrongFor = (code) => (code === '00000000' ? '11111111' : '00000000');

describe.each(HUB_SETUPS)('on %s and %s', (database, form) => {
  let [hub, mailbox] = [];
  beforeAll(async () => {
    mailbox = await openMailbox();
    hub = await createHub({
      database,
      form,
      args: ['--smtp-url', mailbox.url, '--mail-from', 'Team <team@example.com>'],
    });
  });
  afterAll(async () => {
    await hub[Symbol.asyncDispose]();
    mailbox[Symbol.dispose]();
  });
  const letTimePass = () => hub.sql('DELETE FROM rate_counters');
  const send = (visitor, flow, email, more) =>
    visitor.send(`POST /v1/${flow}/send`, { email, locale: 'en', ...key(), ...more });
  const register = (visitor, { data: { registration_id } }, code) =>
    visitor.send('POST /v1/registration/verify', {
      registration_id,
      code,
      display_name: 'New',
      device_name: 'Browser',
      password: PASSWORD,
      remember_device: true,
      privacy_acknowledged: true,
    });
  const reset = (visitor, { data: { reset_id } }, email, code, password_confirmation = 'a new password') =>
    visitor.send('POST /v1/password-reset/verify', {
      reset_id,
      email,
      code,
      password: 'a new password',
      password_confirmation,
      locale: 'en',
    });

  test('the first start prints a link that makes one account, and later starts print none', async () => {
    const race = await Promise.allSettled(
      [1, 2].map((index) => redeem(hub, hub.setupLink, { email: `first${index}@example.com`, display_name: 'First' })),
    );
    expect(race.map(({ reason }) => reason?.message.includes('link_unavailable') ?? 'made').sort()).toEqual([
      'made',
      true,
    ]);
    expect((await hub.kill('SIGTERM')).status).toBe(0);
    expect((await hub.start()).setupLink).toBeNull();
    expect(await race.find(({ value }) => value).value.ok('GET /v1/me')).toMatchObject({
      display_name: 'First',
      can_create_projects: true,
    });
  });

  test('sign-up mails one code, which works once, in the browser that asked', async () => {
    const [visitor, other, email, keyed] = [await visitorOf(hub), await visitorOf(hub), newAddress(), key()];
    expect((await send(clientOf(hub), 'registration', email)).code).toBe('registration_browser');
    const sent = await send(visitor, 'registration', ` ${email.toUpperCase()} `, { ...keyed, locale: 'zh-CN' });
    expect([sent.status, sent.data]).toEqual([
      202,
      { registration_id: expect.any(String), expires_in_seconds: 600, resend_after_seconds: 60 },
    ]);
    expect((await send(visitor, 'registration', email, { ...keyed, locale: 'zh-CN' })).data).toEqual(sent.data);
    expect([
      (await send(visitor, 'registration', email, keyed)).code,
      (await send(visitor, 'registration', email)).code,
    ]).toEqual(['idempotency_conflict', 'registration_limited']);
    expect(mailbox.sentTo(email)).toEqual([
      { to: email, from: 'team@example.com', body: expect.stringContaining('验证码') },
    ]);
    const code = await mailbox.codeFor(email);
    expect([(await register(other, sent, code)).code, (await register(visitor, sent, wrongFor(code))).code]).toEqual([
      'registration_invalid',
      'registration_invalid',
    ]);
    const made = await register(visitor, sent, code);
    expect([made.status, Object.keys(made.data)]).toEqual([201, ['actor', 'expires_at']]);
    expect(made.headers.get('set-cookie')).toMatch(
      /^hq_hub_session=\S+; Max-Age=2592000; Path=\/; HttpOnly; SameSite=Strict$/,
    );
    expect((await register(visitor, sent, code)).code).toBe('registration_invalid');
    expect((await signIn(hub, email.toUpperCase())).user_id).toBe(made.data.actor.user_id);

    await letTimePass();
    expect((await send(other, 'registration', email)).status).toBe(202);
    expect(await mailbox.codeFor(email, 1)).toBeUndefined();
  });

  test('a code dies after five guesses, ten minutes or a resend, and a failed delivery says so', async () => {
    const [visitor, email] = [await visitorOf(hub), newAddress()];
    const sent = [];
    for (const end of ['guessed', 'expired', 'resent', 'latest']) {
      await letTimePass();
      sent.push(await send(visitor, 'registration', email));
      const code = await mailbox.codeFor(email, sent.length - 1);
      if (end === 'guessed') for (let guess = 0; guess < 5; guess++) await register(visitor, sent[0], wrongFor(code));
      if (end === 'expired') await hub.sql(`UPDATE email_codes SET expires_at = '${LONG_AGO}'`);
      if (end === 'guessed' || end === 'expired')
        expect((await register(visitor, sent.at(-1), code)).code).toBe('registration_invalid');
    }
    expect((await register(visitor, sent[2], await mailbox.codeFor(email, 2))).code).toBe('registration_invalid');
    expect((await register(visitor, sent[3], await mailbox.codeFor(email, 3))).status).toBe(201);
    expect((await send(visitor, 'registration', 'bounce@example.com')).code).toBe('registration_delivery');
  });

  test('a reset revokes every device, grant and socket, keeps the projects, and tells a stranger nothing', async () => {
    const person = await hub.person('Forgetful');
    const [visitor, device, { session_id }] = [
      await visitorOf(hub),
      await pairDevice(hub, person),
      await createTeam(person),
    ];
    const { authorization_token } = await person.ok('POST /v1/device-authorizations');
    using live = await openSocket(hub, device, session_id);
    const unknown = newAddress();
    const [sent, blind] = [
      await send(visitor, 'password-reset', person.email),
      await send(visitor, 'password-reset', unknown),
    ];
    expect([blind.status, (await reset(visitor, blind, unknown, await mailbox.codeFor(unknown))).code]).toEqual([
      202,
      'registration_invalid',
    ]);
    expect((await reset(visitor, blind, person.email, await mailbox.codeFor(unknown))).code).toBe(
      'registration_invalid',
    );
    const code = await mailbox.codeFor(person.email);
    expect((await reset(visitor, sent, person.email, code, 'something else')).code).toBe('validation_error');
    const done = await reset(visitor, sent, person.email, code);
    expect([done.data, done.headers.get('set-cookie'), await live.closed]).toEqual([{ reset: true }, null, 1008]);
    expect([await person.code('GET /v1/me'), await device.code('GET /v1/me')]).toEqual([
      'unauthorized',
      'unauthorized',
    ]);
    expect(
      (await visitor.send('POST /v1/device-authorizations/claim', { authorization_token, device_name: 'Late' })).status,
    ).toBe(410);
    expect(mailbox.sentTo(person.email)[1].body).toContain('was reset');
    await expect(signIn(hub, person.email)).rejects.toThrow('email_login_invalid');
    expect((await (await signIn(hub, person.email, 'a new password')).ok('GET /v1/projects')).projects).toHaveLength(1);
  });

  test('a browser keeps one device, a wrong address and a wrong password look alike, and guessing is limited', async () => {
    const person = await hub.person('Careful');
    const login = (email, password) => person.send('POST /v1/email-login', { email, password, device_name: 'Browser' });
    const before = person.cookies.get('hq_hub_session');
    expect((await login(person.email, PASSWORD)).data.actor.device_id).toBe(person.device_id);
    expect(await clientOf(hub).code('GET /v1/me', undefined, { headers: { cookie: `hq_hub_session=${before}` } })).toBe(
      'unauthorized',
    );
    const guesses = await Promise.all(Array.from({ length: 10 }, () => login(person.email, 'a wrong guess')));
    expect(new Set([...guesses, await login(newAddress(), PASSWORD)].map(({ text }) => text)).size).toBe(1);
    const refused = await login(person.email, PASSWORD);
    expect([refused.code, Number(refused.headers.get('retry-after')) > 0]).toEqual(['rate_limited', true]);
    await hub.sql(`UPDATE devices SET expires_at = '${LONG_AGO}' WHERE id = '${person.device_id}'`);
    expect(await person.code('GET /v1/me')).toBe('unauthorized');
    await redeem(hub, (await hub.cli(['user', 'reset', person.email])).result.link);
    expect((await login(person.email, PASSWORD)).status).toBe(201);
  });

  test('a pairing code works once, for ten minutes, and no secret is stored', async () => {
    const person = await hub.enrol('Pairing');
    const grant = () => person.ok('POST /v1/device-authorizations');
    const [used, withdrawn, expired] = [await grant(), await grant(), await grant()];
    const claim = ({ authorization_token }) =>
      clientOf(hub, 'none').send('POST /v1/device-authorizations/claim', {
        authorization_token,
        device_name: 'Laptop',
      });
    const { token, actor } = (await claim(used)).data;
    await person.ok(`DELETE /v1/device-authorizations/${withdrawn.authorization_id}`);
    await hub.sql(`UPDATE device_grants SET expires_at = '${LONG_AGO}'`);
    for (const each of [used, withdrawn, expired]) expect((await claim(each)).status).toBe(410);
    const rotated = (await clientOf(hub, token).ok(`POST /v1/devices/${actor.device_id}/rotate`)).token;
    expect([await clientOf(hub, token).code('GET /v1/me'), await clientOf(hub, rotated).ok('GET /v1/me')]).toEqual([
      'unauthorized',
      actor,
    ]);
    const stored = JSON.stringify(
      await Promise.all(['users', 'devices', 'device_grants'].map((table) => hub.sql(`SELECT * FROM ${table}`))),
    );
    for (const secret of [rotated, expired.authorization_token, PASSWORD, ...person.cookies.values()])
      expect(stored).not.toContain(secret);
  });

  test('deleting an account takes its solos and its name, and leaves what the team shares', async () => {
    const [owner, leaver] = [await hub.person('Owner'), await hub.person('Leaver')];
    const { chat, log, open } = await createTeam(owner, [leaver, 'participant']);
    const [solo, own, device] = [
      await open(leaver, { mode: 'solo' }),
      await createTeam(leaver),
      await pairDevice(hub, leaver),
    ];
    await chat(leaver, 'Shared');
    expect(await leaver.code('DELETE /v1/account', { confirmation: 'DELETE' })).toBe('account_owns_projects');
    const unshared = await own.open(leaver, { visibility: 'private' });
    await admit(leaver, own.project, owner, 'participant');
    await leaver.ok(`POST ${own.project}/transfer-ownership`, { target_user_id: owner.user_id, ...key() });
    expect(await leaver.ok('GET /v1/account/deletion-preview')).toEqual({
      owned_projects: [],
      solo_session_count: 1,
      shared_event_count: 3,
      device_count: 2,
    });
    expect(await leaver.code('DELETE /v1/account', { confirmation: 'yes' })).toBe('validation_error');
    await leaver.ok('DELETE /v1/account', { confirmation: 'DELETE' });
    expect([
      leaver.cookies.get('hq_hub_session'),
      await device.code('GET /v1/me'),
      await owner.code(`GET ${solo.session}`),
    ]).toEqual(['', 'unauthorized', 'not_found']);
    expect(await hub.sql(`SELECT id FROM sessions WHERE id = '${unshared.session_id}'`)).toEqual([]);
    expect((await owner.ok(`GET ${own.session}/members`)).members).toMatchObject([{ session_visible: true }]);
    expect((await log())[1]).toMatchObject({
      actor_user_id: 'deleted-user',
      actor_display_name: 'Deleted user',
      payload: { content: 'Shared' },
    });
  });

  test("the operator's link sets a password once, and revokes what the old one let in", async () => {
    const person = await hub.person('Locked out');
    const linkOf = async () => (await hub.cli(['user', 'Reset', ` ${person.email.toUpperCase()}`])).result.link;
    const [replaced, link] = [await linkOf(), await linkOf()];
    expect(link).toStartWith(`${hub.url}/app/#account=`);
    expect((await redeem(hub, link, { password: 'a new password' })).user_id).toBe(person.user_id);
    for (const each of [replaced, link]) await expect(redeem(hub, each)).rejects.toThrow('link_unavailable');
    expect(await person.code('GET /v1/me')).toBe('unauthorized');
    const refusal = async (...words) => (await hub.cli(['user', ...words])).error.message;
    expect([
      await refusal('add', person.email),
      await refusal('reset', newAddress()),
      await refusal('add', 'nobody'),
    ]).toEqual(['has an account', 'has no account', 'email address'].map(expect.stringContaining));
    expect((await hub.cli(['user', 'list'])).result.data).toContainEqual({
      email: person.email,
      name: 'Locked out',
      hasPassword: true,
    });
  });
});

test('with a challenge provider, a mail needs a token for this hub, action and browser, and each works once', async () => {
  using mailbox = await openMailbox();
  const fetch = async (request) => {
    const form = await request.formData();
    return Response.json({ success: form.get('secret') === 'hush', ...JSON.parse(form.get('response')) });
  };
  using verifier = Bun.serve({ hostname: '127.0.0.1', port: 0, fetch });
  const env = {
    JG_AGENT_HQ_HUB_SMTP_URL: mailbox.url,
    JG_AGENT_HQ_HUB_TURNSTILE_SECRET: 'hush',
    JG_AGENT_HQ_HUB_TURNSTILE_URL: verifier.url.href,
  };
  await using hub = await createHub({ args: ['--turnstile-site-key=site', '--no-sign-up'], env });
  const visitor = await visitorOf(hub);
  expect(await visitor.ok('GET /v1/registration')).toEqual({ enabled: false, site_key: null, challenge_binding: null });
  const { site_key, challenge_binding: cdata } = await visitor.ok('GET /v1/password-reset');
  const send = async (change) => {
    const challenge_token =
      change && JSON.stringify({ hostname: '127.0.0.1', action: 'gt_password_reset', cdata, ...change });
    return (
      await visitor.send('POST /v1/password-reset/send', {
        email: newAddress(),
        locale: 'en',
        challenge_token,
        ...key(),
      })
    ).code;
  };
  for (const wrong of [undefined, { success: false }, { hostname: 'other' }, { action: 'other' }, { cdata: 'other' }])
    expect(await send(wrong)).toBe('registration_challenge');
  expect([site_key, await send({}), await send({})]).toEqual(['site', undefined, 'registration_limited']);
});
