// The test client checks every successful answer against its route's result schema. This file makes sure that each
// route gives one, with its lists filled, and that the check can fail.
import { expect, test } from 'bun:test';
import { HUB_ROUTES } from '../../src/hub/contracts/index.ts';
import { checkAnswer, clientOf, createHub, DATABASES, key, lineOf, PASSWORD, requestTo } from '../support/hub.ts';
import { openMailbox } from '../support/mailbox.ts';

test('an answer with a missing field, an undeclared field or another status is caught', () => {
  const check = (status, data) => () => checkAnswer('GET /health/live', { status, data });
  expect(check(200, { status: 'ok' })).not.toThrow();
  expect(check(200, {})).toThrow('result schema');
  expect(check(200, { status: 'ok', token_hash: 'x' })).toThrow('result schema');
  expect(check(201, { status: 'ok' })).toThrow('gave 201');
});

test.each(DATABASES)('on %s, every route answers with the result that it declares', async (database) => {
  using mailbox = await openMailbox();
  await using hub = await createHub({ database, args: ['--smtp-url', mailbox.url] });
  const uncalled = new Set(Object.keys(HUB_ROUTES));
  /** The parameters of paths, filled in as the things that they name are created. */
  const ids = {};
  const call = (client, name, fields) => {
    uncalled.delete(name);
    const line = lineOf(HUB_ROUTES[name], ids);
    return HUB_ROUTES[name].method === 'GET'
      ? client.ok(`${line}?${new URLSearchParams(fields)}`)
      : client.ok(line, fields);
  };
  const callEach = async (client, ...names) => {
    for (const name of names) await call(client, name);
  };

  const owner = clientOf(hub);
  const signInFields = { password: PASSWORD, device_name: 'Browser' };
  const link_token = hub.setupLink.split('#account=')[1];
  await callEach(owner, 'live', 'ready', 'loginStatus', 'resetStatus');
  await call(owner, 'previewLink', { link_token });
  await call(owner, 'redeemLink', { link_token, email: 'owner@example.com', display_name: 'Owner', ...signInFields });

  const guest = clientOf(hub);
  const email = 'guest@example.com';
  await call(guest, 'registrationStatus');
  const { registration_id } = await call(guest, 'sendRegistrationCode', { email, locale: 'en', ...key() });
  const signUp = { registration_id, code: await mailbox.codeFor(email), display_name: 'G', privacy_acknowledged: true };
  await call(guest, 'verifyRegistration', { ...signUp, ...signInFields });
  const { reset_id } = await call(guest, 'sendResetCode', { email, locale: 'en', ...key() });
  const reset = { reset_id, email, code: await mailbox.codeFor(email, 1), locale: 'en' };
  await call(guest, 'verifyReset', { ...reset, password: PASSWORD, password_confirmation: PASSWORD });
  await call(guest, 'login', { email, ...signInFields });
  await call(guest, 'renameAccount', { display_name: 'Guest' });
  ids.user_id = (await call(guest, 'me')).user_id;

  ids.authorization_id = (await call(owner, 'createGrant')).authorization_id;
  await call(owner, 'revokeGrant');
  const { authorization_token } = await call(owner, 'createGrant');
  const paired = await call(clientOf(hub, 'none'), 'claimGrant', { authorization_token, device_name: 'Laptop' });
  ids.device_id = paired.actor.device_id;
  const device = clientOf(hub, (await call(clientOf(hub, paired.token), 'rotateDevice')).token);
  await call(owner, 'renameDevice', { name: 'Desktop' });

  ids.project_id = (await call(owner, 'createProject', { title: 'Launch', ...key() })).project.id;
  await call(owner, 'renameProject', { title: 'Release' });
  ids.invitation_id = (await call(owner, 'invite', {})).invitation.id;
  await callEach(owner, 'listInvitations', 'revokeInvitation');
  const { invite_token } = await call(owner, 'invite', { role: 'viewer' });
  await call(guest, 'previewInvitation', { invite_token });
  await call(guest, 'acceptInvitation', { invite_token });
  await call(owner, 'setRole', { role: 'participant' });

  ids.session_id = (await call(owner, 'createSession', { title: 'Plan', mode: 'multi', ...key() })).session.id;
  await call(owner, 'changeSession', { title: 'Planning' });
  await call(owner, 'setVisibility', { visible: true, expected_revision: 0, ...key() });
  await call(owner, 'createTicket', { session_id: ids.session_id });
  const mentions = [{ user_id: ids.user_id, start: 0, end: 6 }];
  const chat = await call(owner, 'append', { type: 'human_chat', payload: { content: '@Guest', mentions }, ...key() });
  expect((await call(guest, 'listMentions')).mentions).toHaveLength(1);

  const offer = { provider: 'codex', model: 'm' };
  const { runtime } = await call(device, 'registerRuntime', {
    project_id: ids.project_id,
    harness: 'codex',
    ...offer,
    execution_profiles: [offer],
  });
  const runtime_id = runtime.id;
  ids.runtime_id = runtime_id;
  ids.event_id = (await call(owner, 'append', { ...requestTo(runtime, 'Go'), ...key() })).event.id;
  await callEach(device, 'heartbeat', 'listWork');
  await call(device, 'claim', { runtime_id });
  await call(device, 'readExecution', { runtime_id, claim_attempt: 1 });
  const stream = {
    phase: 'stream',
    stream_id: crypto.randomUUID(),
    stream_mode: 'snapshot',
    stream_kind: 'plan',
    stream_revision: 1,
    stream_state: 'running',
    content: '',
    title: 'Steps',
    plan: [{ step: 'Read', status: 'pending' }],
  };
  for (const payload of [stream, { phase: 'activity', status: 'thinking' }, { phase: 'commentary', content: 'Hm' }])
    await call(device, 'progress', { runtime_id, payload, ...key() });
  await call(device, 'complete', {
    runtime_id,
    payload: { content: '', status: 'failed', error: { code: 'x' } },
    ...key(),
  });
  ids.event_id = (await call(owner, 'append', { ...requestTo(runtime, 'Again'), ...key() })).event.id;
  await call(owner, 'pause');
  await call(device, 'claim', { runtime_id });
  await call(device, 'commitLocalTurn', {
    runtime_id,
    base_sequence: 1,
    request: { content: 'Q' },
    tool_events: [{ type: 'tool_result', payload: { name: 'ls', content: '', is_error: true } }],
    response: { content: 'A' },
    ...key(),
  });
  await callEach(owner, 'replay', 'readContext', 'readSession', 'listSessions', 'listReaders', 'listRuntimes');
  await callEach(owner, 'listProjects', 'readProject', 'listMembers', 'readAudit', 'listDevices', 'previewDeletion');

  ids.event_id = chat.event.id;
  await call(owner, 'deleteMessage', key());
  await callEach(owner, 'readEvent', 'replay', 'discardEmpty', 'deleteSession', 'revokeDevice');
  await call(owner, 'transferProject', { target_user_id: ids.user_id, ...key() });
  ids.user_id = paired.actor.user_id;
  await callEach(guest, 'removeMember', 'deleteProject', 'logout');
  await call(owner, 'deleteAccount', { confirmation: 'DELETE' });
  expect([...uncalled]).toEqual([]);
});
