import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WebSocket as PausableSocket } from 'ws-unshimmed';
import {
  admit,
  createHub,
  createTeam,
  HUB_SETUPS,
  key,
  LONG_AGO,
  openSocket,
  pairDevice,
  signIn,
} from '../support/hub.ts';

/** A hub also checks its sockets every 20 seconds, which must not be what closes them. */
const BEFORE_THE_PERIODIC_CHECK_MS = 10_000;

const chatOf = (content, more) => ({ type: 'human_chat', payload: { content }, ...key(), ...more });
const contentsOf = (events) => events.flatMap(({ payload }) => payload.content ?? []);

describe.each(HUB_SETUPS)('on %s and %s', (database, form) => {
  let [hub, owner, writer, reader] = [];
  beforeAll(async () => {
    hub = await createHub({ database, form });
    for (const name of ['Owner', '写手😀', 'Reader'])
      [owner, writer, reader] = [writer, reader, await hub.person(name)];
  });
  afterAll(() => hub[Symbol.asyncDispose]());
  const team = () => createTeam(owner, [writer, 'participant'], [reader, 'viewer']);
  const show = (session, person, visible, expected_revision, more) =>
    owner.send(`PUT ${session}/members/${person.user_id}/visibility`, {
      visible,
      expected_revision,
      ...key(),
      ...more,
    });
  const mentionOf = (person, content) => ({
    payload: {
      content: `@${person.display_name} ${content}`,
      mentions: [{ user_id: person.user_id, start: 0, end: person.display_name.length + 1 }],
    },
  });

  test('an invitation lasts as long as was asked, and lets exactly one person in', async () => {
    const { project } = await createTeam(owner);
    const hours = async (body) => {
      const { created_at, expires_at } = (await owner.ok(`POST ${project}/invitations`, body)).invitation;
      return Math.round((Date.parse(expires_at) - Date.parse(created_at)) / 3_600_000);
    };
    expect([await hours({ ttl: '1h' }), await hours({}), await hours({ ttl: '7d' })]).toEqual([1, 24, 168]);
    expect(await owner.code(`POST ${project}/invitations`, { role: 'owner' })).toBe('validation_error');

    const { invite_token } = await owner.ok(`POST ${project}/invitations`, { role: 'viewer' });
    expect(await writer.ok('POST /v1/invitations/preview', { invite_token })).toEqual({
      project: { id: project.split('/').at(-1), title: 'Launch' },
      ...{ inviter_display_name: 'Owner', role: 'viewer', already_member: false },
      ...{ created_at: expect.any(String), expires_at: expect.any(String) },
    });
    const race = await Promise.all(
      [writer, reader].map((person) => person.send('POST /v1/invitations/accept', { invite_token })),
    );
    expect(race.map(({ status }) => status).sort()).toEqual([200, 410]);
    const [winner, loser] = race[0].status === 200 ? [writer, reader] : [reader, writer];
    expect((await winner.ok('POST /v1/invitations/preview', { invite_token })).already_member).toBe(true);
    expect(await loser.code('POST /v1/invitations/preview', { invite_token })).toBe('invitation_unavailable');
    await winner.ok(`DELETE ${project}/members/${winner.user_id}`);
    expect(await winner.code('POST /v1/invitations/accept', { invite_token })).toBe('invitation_unavailable');

    const [expired, withdrawn] = [
      await owner.ok(`POST ${project}/invitations`, {}),
      await owner.ok(`POST ${project}/invitations`, {}),
    ];
    await hub.sql(`UPDATE invitations SET expires_at = '${LONG_AGO}' WHERE id = '${expired.invitation.id}'`);
    await owner.ok(`DELETE ${project}/invitations/${withdrawn.invitation.id}`);
    for (const { invite_token } of [expired, withdrawn])
      expect(await loser.code('POST /v1/invitations/accept', { invite_token })).toBe('invitation_unavailable');
  });

  test('ownership goes only to a participant, once, and an owner cannot leave', async () => {
    const { project, session } = await team();
    const line = `POST ${project}/transfer-ownership`;
    expect(await owner.code(`DELETE ${project}/members/${owner.user_id}`)).toBe('forbidden');
    expect(await owner.code(line, { target_user_id: reader.user_id, ...key() })).toBe('conflict');
    const body = { target_user_id: writer.user_id, ...key() };
    for (const _ of [1, 2]) expect((await owner.ok(line, body)).project.role).toBe('participant');
    expect([
      await owner.code(`PATCH ${session}`, { state: 'archived' }),
      await owner.code(`DELETE ${session}`),
    ]).toEqual(['forbidden', 'forbidden']);
    expect((await reader.ok(`GET ${project}/members`)).members.map(({ role }) => role)).toEqual([
      'participant',
      'owner',
      'viewer',
    ]);
    expect(
      (await writer.ok(`GET ${project}/audit`)).entries.filter(({ action }) => action === 'ownership_transferred'),
    ).toHaveLength(1);
  });

  test('only its creator writes in a solo, nobody in an archived session, and only an unused solo is discarded', async () => {
    const { open, session } = await team();
    const [used, unused] = [await open(writer, { mode: 'solo' }), await open(writer, { mode: 'solo' })];
    await used.chat(writer, 'Mine');
    expect(await owner.code(`POST ${used.session}/events`, chatOf('Theirs'))).toBe('forbidden');
    expect(contentsOf(await used.log(reader))).toEqual(['Mine']);
    const discard = async (person, path) => (await person.ok(`POST ${path}/discard-empty`, {})).discarded;
    expect([
      await discard(writer, used.session),
      await discard(owner, session),
      await discard(writer, unused.session),
    ]).toEqual([false, false, true]);
    expect(await writer.code(`GET ${unused.session}`)).toBe('not_found');
    expect(await owner.code(`PATCH ${session}`, { visibility: 'private' })).toBe('validation_error');
    await owner.ok(`PATCH ${session}`, { state: 'archived' });
    expect(await owner.code(`POST ${session}/events`, chatOf('Late'))).toBe('forbidden');
  });

  test('appends that race get one gapless order, and each key is recorded once', async () => {
    const { session, session_id, log, open } = await team();
    using live = await openSocket(hub, reader, session_id);
    const bodies = Array.from({ length: 40 }, (_, index) => chatOf(`Message ${index}`));
    const answers = await Promise.all(
      [...bodies, ...bodies].map((body, index) => (index % 2 ? owner : writer).ok(`POST ${session}/events`, body)),
    );
    expect(answers.filter(({ replayed }) => replayed)).toHaveLength(40);
    expect(answers.slice(40).map(({ event }) => event)).toEqual(answers.slice(0, 40).map(({ event }) => event));
    const events = await log();
    expect(events.map(({ sequence }) => sequence)).toEqual(Array.from({ length: 41 }, (_, index) => index + 1));
    await live.until(({ cursor }) => cursor === 41);
    expect(live.events()).toEqual(events);

    const other = await open(owner);
    const conflicts = [
      await writer.code(`POST ${session}/events`, { ...bodies[0], payload: { content: 'Changed' } }),
      await owner.code(`POST ${session}/events`, bodies[0]),
      await writer.code(`POST ${other.session}/events`, bodies[0]),
    ];
    expect(conflicts).toEqual(Array(3).fill('idempotency_conflict'));

    for (const body of Array.from({ length: 5 }, () => chatOf('In two sessions at once'))) {
      const both = await Promise.all([session, other.session].map((path) => owner.send(`POST ${path}/events`, body)));
      expect(both.map(({ status }) => status).sort()).toEqual([201, 409]);
    }
    expect([...(await log()), ...(await other.log())]).toHaveLength(41 + 1 + 5);
  });

  test('text comes back as it was sent, and bad input is refused by name', async () => {
    const { session, chat, log } = await team();
    const odd = "a\u0000b\r\n\u2028'; DROP TABLE events; -- \ud800 ? $1 <script>";
    await chat(owner, odd);
    await owner.ok(`POST ${session}/events`, Buffer.from(`\ufeff\r\n${JSON.stringify(chatOf('带 BOM'))}\r\n`), {
      headers: { 'content-type': 'Application/JSON; charset=utf-8' },
    });
    const refused = async (body, options, path = 'events') => {
      const { status, error } = await owner.send(`POST ${session}/${path}`, body, options);
      return `${status} ${error.code} ${error.message}`;
    };
    expect(await refused('{"type":')).toMatch(/^400 validation_error .*JSON/);
    expect(await refused(`${'['.repeat(100_000)}${']'.repeat(100_000)}`)).toMatch(/^400 validation_error/);
    expect(await refused(chatOf('Hi', { actor_user_id: writer.user_id }))).toMatch(/^400 .*actor_user_id/);
    expect(await refused(chatOf('Hi', { type: 'message_deleted' }))).toMatch(/^400 /);
    expect(await refused(chatOf(' \n'))).toMatch(/^400 .*content/);
    expect(await refused(chatOf('字'.repeat(90_000)))).toMatch(/^400 .*262144 bytes/);
    expect(await refused(chatOf('x'.repeat(3_000_000)))).toMatch(/^413 payload_too_large/);
    expect(await refused(chatOf('Hi'), { headers: { 'content-type': 'text/plain' } })).toMatch(
      /^415 invalid_content_type/,
    );
    expect(await refused(chatOf('Hi'), {}, 'events?token=x')).toMatch(/^400 .*query/);
    for (const query of ['after_sequence=-1', 'limit=0', 'after_sequence=99999999999', 'other=1'])
      expect(await owner.code(`GET ${session}/events?${query}`)).toBe('validation_error');
    expect(await owner.code('GET /v1/sessions/a%00b')).toBe('not_found');
    expect(contentsOf(await log())).toEqual([odd, '带 BOM']);
  });

  test('context counts a message by its text, and a null quote is no quote', async () => {
    const { session, chat } = await team();
    const keyed = key();
    const { id } = await chat(owner, '"'.repeat(256 * 1024), keyed);
    expect((await chat(owner, '"'.repeat(256 * 1024), { ...keyed, reply_to_event_id: null })).id).toBe(id);
    expect((await owner.ok(`GET ${session}/context`)).messages.map((each) => each.id)).toEqual([id]);
  });

  test('large messages come in bounded pages, over HTTP and the socket alike', async () => {
    const { session, session_id, chat, log } = await team();
    for (let index = 0; index < 9; index++) await chat(owner, String(index).repeat(250_000));
    expect(await owner.ok(`GET ${session}/events`)).toMatchObject({ cursor: 6, has_more: true, current_sequence: 10 });
    using live = await openSocket(hub, reader, session_id, { after_sequence: 2 });
    expect(live.messages.map(({ type, cursor }) => `${type} ${cursor}`)).toEqual([
      'replay 7',
      'replay 10',
      'subscribed 10',
    ]);
    expect(live.events()).toEqual((await log()).slice(2));
    const { messages, truncated } = await reader.ok(`GET ${session}/context`);
    expect([messages.map(({ sequence }) => sequence), truncated]).toEqual([[9, 10], true]);
  });

  test('a socket that stops reading is closed without a gap, holds no other up, and can replay the rest', async () => {
    const { session_id, chat } = await team();
    const { ticket } = await reader.ok('POST /v1/realtime-ticket', { session_id });
    const protocols = ['gatherthread-v1', `gatherthread-ticket.${ticket}`];
    const stalled = new PausableSocket(`${hub.url.replace('http', 'ws')}/v1/ws`, protocols);
    const messages = [];
    stalled.on('message', (data) => messages.push(JSON.parse(data)));
    await once(stalled, 'open');
    stalled.send(JSON.stringify({ type: 'subscribe', session_id, after_sequence: 1 }));
    while (messages.at(-1)?.type !== 'subscribed') await once(stalled, 'message');
    stalled.pause();
    using live = await openSocket(hub, writer, session_id);
    // JSON spends six bytes on each of these, so twenty pass the limit and the system's own buffers.
    for (let index = 0; index < 20; index++) await chat(owner, '\u0001'.repeat(250_000));
    await live.until(({ cursor }) => cursor === 21);
    stalled.resume();
    expect((await once(stalled, 'close'))[0]).toBe(1013);
    expect(messages.at(-1).error.message).toContain('too far behind');
    const received = messages.flatMap(({ event }) => event?.sequence ?? []);
    using again = await openSocket(hub, reader, session_id, { after_sequence: received.at(-1) });
    expect([...received, ...again.events().map(({ sequence }) => sequence)]).toEqual(
      Array.from({ length: 20 }, (_, index) => index + 2),
    );
  });

  test('sockets that join during a burst of shared and private messages each get what their reader may see', async () => {
    const { session_id, chat, log } = await team();
    const people = [owner, writer, reader];
    const burst = Array.from({ length: 60 }, (_, index) =>
      chat(people[index % 2], `消息 ${index}`, { visibility: index % 3 ? 'session' : 'owner_only' }),
    );
    const sockets = await Promise.all([...people, ...people].map((person) => openSocket(hub, person, session_id)));
    await Promise.all(burst);
    for (const [index, socket] of sockets.entries()) {
      using live = socket;
      await live.until(({ cursor }) => cursor === 61);
      expect(live.events()).toEqual(await log(people[index % 3]));
      expect(live.events()).toHaveLength([61, 51, 41][index % 3]);
    }
  });

  test('a message for the owner moves the cursor of the others, and cannot be quoted to them', async () => {
    const { session, session_id, chat, log, open } = await team();
    using live = await openSocket(hub, reader, session_id);
    const aside = await chat(writer, 'Aside', { visibility: 'owner_only' });
    expect(await live.until(({ cursor }) => cursor === 2)).toEqual({ type: 'cursor', cursor: 2 });
    expect([
      contentsOf(await log(owner)),
      contentsOf(await log(reader)),
      (await owner.ok(`GET ${session}/context`)).messages,
    ]).toEqual([['Aside'], [], []]);
    const elsewhere = await (await open(owner)).chat(owner, 'Elsewhere');
    for (const { id } of [aside, elsewhere])
      expect(await owner.code(`POST ${session}/events`, chatOf('See', { reply_to_event_id: id }))).toBe(
        'validation_error',
      );
  });

  test('a mention must cover the current name of a reader, and the inbox pages through them', async () => {
    const { project, session, chat } = await team();
    const at = (start, end, user_id = writer.user_id) => ({ user_id, start, end });
    for (const mentions of [
      [at(0, 4)],
      [at(0, 5), at(0, 5)],
      [at(6, 11), at(0, 5)],
      [at(0, 5, 'nobody')],
      [at(0, 5, owner.user_id)],
    ])
      expect(
        await owner.code(`POST ${session}/events`, chatOf('', { payload: { content: '@写手😀 @写手😀', mentions } })),
      ).toBe('validation_error');
    await chat(owner, '@写手😀 is plain text');
    const sent = [];
    for (let index = 0; index < 52; index++)
      sent.unshift((await chat(owner, '', mentionOf(writer, 'x'.repeat(300)))).id);
    const first = await writer.ok(`GET ${project}/mentions`);
    const second = await writer.ok(`GET ${project}/mentions?before_event_id=${first.next_before_id}`);
    expect([
      first.mentions.length,
      second.next_before_id,
      [...first.mentions, ...second.mentions].map(({ id }) => id),
    ]).toEqual([50, null, sent]);
    expect(first.mentions[0]).toMatchObject({
      session_title: 'Planning',
      actor_display_name: 'Owner',
      excerpt: `@写手😀 ${'x'.repeat(174)}`,
    });
    expect((await reader.ok(`GET ${project}/mentions`)).mentions).toEqual([]);
  });

  test('hiding closes the socket, voids the ticket and empties every listing, and a retry does not undo a later choice', async () => {
    const { project, session, session_id, chat } = await team();
    await chat(owner, '', mentionOf(writer, 'look'));
    using live = await openSocket(hub, writer, session_id);
    using silent = await openSocket(hub, writer, session_id, { after_sequence: null });
    const { ticket } = await writer.ok('POST /v1/realtime-ticket', { session_id });
    const hiding = key();
    expect((await show(session, writer, false, 0, hiding)).data).toEqual({
      user_id: writer.user_id,
      visible: false,
      revision: 1,
      replayed: false,
    });
    await chat(owner, 'After');
    expect([await live.closed, await silent.closed, contentsOf(live.events())]).toEqual([1008, 1008, ['@写手😀 look']]);
    expect([
      await writer.code(`GET ${session}/events`),
      await writer.ok(`GET ${project}/sessions`),
      (await writer.ok(`GET ${project}/mentions`)).mentions,
    ]).toEqual(['not_found', { sessions: [] }, []]);
    expect((await reader.ok(`GET ${session}/members`)).members).toEqual(
      [owner, reader].map(({ user_id, display_name }) => ({ user_id, display_name, role: expect.any(String) })),
    );
    expect((await owner.ok(`GET ${session}/members`)).members[1]).toMatchObject({
      session_visible: false,
      visibility_revision: 1,
    });
    expect([(await show(session, writer, true, 0)).code, (await show(session, owner, false, 0)).code]).toEqual([
      'session_visibility_conflict',
      'forbidden',
    ]);
    await show(session, writer, true, 1);
    expect((await show(session, writer, false, 0, hiding)).data).toMatchObject({
      visible: true,
      revision: 2,
      replayed: true,
    });
    expect((await upgrade(ticket)).status).toBe(401);
  });

  test('a private session starts hidden from all, its owner included, and leaving does not shed a hiding', async () => {
    const { project, session, open } = await team();
    expect(await owner.code(`GET ${(await open(writer, { mode: 'solo', visibility: 'private' })).session}`)).toBe(
      'not_found',
    );
    await show(session, writer, false, 0);
    await writer.ok(`DELETE ${project}/members/${writer.user_id}`);
    await admit(owner, project, writer, 'participant');
    expect(await writer.code(`GET ${session}`)).toBe('not_found');
  });

  test.each(['revoked', 'rotated', 'signed out', 'removed', 'without a session', 'without a project'])(
    'a socket closes when its holder is %s',
    async (how) => {
      const { project, session, session_id } = await team();
      const holder = await (how === 'signed out' ? signIn(hub, writer.email) : pairDevice(hub, writer));
      using live = await openSocket(hub, holder, session_id);
      const [person, line] = {
        revoked: [writer, `DELETE /v1/devices/${holder.device_id}`],
        rotated: [holder, `POST /v1/devices/${holder.device_id}/rotate`],
        'signed out': [holder, 'POST /v1/logout'],
        removed: [owner, `DELETE ${project}/members/${writer.user_id}`],
        'without a session': [owner, `DELETE ${session}`],
        'without a project': [owner, `DELETE ${project}`],
      }[how];
      await person.ok(line);
      expect(await live.closed).toBe(1008);
      expect(live.messages.at(-1).error.code).toBe(/revoked|rotated|signed/.test(how) ? 'unauthorized' : 'not_found');
    },
    BEFORE_THE_PERIODIC_CHECK_MS,
  );

  function upgrade(ticket, headers, path = '/v1/ws') {
    const handshake = {
      connection: 'Upgrade',
      upgrade: 'websocket',
      'sec-websocket-version': '13',
      'sec-websocket-key': 'dGhlIHNhbXBsZSBub25jZQ==',
    };
    return fetch(hub.url + path, {
      headers: { ...handshake, 'sec-websocket-protocol': `gatherthread-v1, gatherthread-ticket.${ticket}`, ...headers },
    });
  }

  test('a ticket works once, for one session, for a while, and from no other site', async () => {
    const { session_id, open } = await team();
    const newTicket = async () => (await reader.ok('POST /v1/realtime-ticket', { session_id })).ticket;
    const [used, foreign, widened] = [await newTicket(), await newTicket(), await newTicket()];
    using live = await openSocket(hub, reader, session_id, { ticket: used });
    expect(live.socket.protocol).toBe('gatherthread-v1');
    expect((await upgrade(foreign, { origin: 'https://elsewhere.example' })).status).toBe(403);
    await expect(openSocket(hub, reader, (await open(owner)).session_id, { ticket: widened })).rejects.toThrow(
      'for another session',
    );
    const expired = await newTicket();
    await hub.sql(`UPDATE tickets SET expires_at = '${LONG_AGO}'`);
    for (const ticket of [used, foreign, widened, expired]) expect((await upgrade(ticket)).status).toBe(401);
    expect((await upgrade(await newTicket(), {}, '/v1/ws?ticket=x')).status).toBe(404);
    for (const text of ['{', '{"type":"subscribe"}', 'x'.repeat(10_000)]) {
      using bad = await openSocket(hub, reader, session_id, { after_sequence: null });
      bad.socket.send(text);
      expect(await bad.closed).toBe(text.length > 4096 ? 1009 : 1008);
    }
  });

  test('deleted text is gone from replay, mentions, context, retries and the files of the database', async () => {
    const { project, session, session_id, chat, ask, log, register } = await team();
    const device = await pairDevice(hub, owner);
    const runtime = await register(device);
    const runtime_id = runtime.id;
    const body = chatOf('', mentionOf(owner, 'The word is xyzzy'));
    const target = (await writer.ok(`POST ${session}/events`, body)).event;
    await chat(owner, 'Noted', { reply_to_event_id: target.id });
    const [answered, running] = [await ask(owner, runtime, 'Repeat it'), await ask(owner, runtime, 'Again')];
    const work = ({ id }, step, content) =>
      device.send(`POST ${session}/agent-requests/${id}/${step}`, {
        runtime_id,
        ...(content && { payload: { content }, ...key() }),
      });
    for (const step of [
      [answered, 'claim'],
      [answered, 'complete', 'It is xyzzy'],
      [running, 'claim'],
      [running, 'progress', 'So far xyzzy'],
    ])
      expect((await work(...step)).error).toBeUndefined();
    using live = await openSocket(hub, reader, session_id);

    const [line, deletion] = [`POST ${session}/events/${target.id}/delete`, key()];
    const result = await writer.ok(line, deletion);
    expect(result).toMatchObject({
      event: { type: 'message_deleted', payload: { target_event_id: target.id, content_revision: 1 } },
      content_revision: 1,
      affected_truncated: false,
    });
    expect(result.affected_event_ids).toHaveLength(3);
    expect(await writer.code(`POST ${session}/events`, { ...body, visibility: 'owner_only' })).toBe(
      'idempotency_conflict',
    );
    expect([await writer.ok(line, deletion), await writer.code(line, key())]).toEqual([result, 'message_deleted']);
    expect((await live.event(({ payload }) => payload.status === 'failed')).payload.error).toEqual({
      code: 'context_changed',
    });
    expect((await work(running, 'complete', 'Late xyzzy')).code).toBe('context_changed');

    const events = await log();
    expect(events[1]).toEqual({
      ...target,
      payload: { content: '[Message deleted]' },
      content_revision: 1,
      deleted: { deleted_at: expect.any(String), reason: 'author' },
    });
    using fresh = await openSocket(hub, reader, session_id);
    const context = await owner.ok(`GET ${session}/context?through_sequence=7`);
    const reads = [
      events,
      fresh.messages,
      context,
      await owner.ok(`GET ${project}/mentions`),
      await writer.ok(`POST ${session}/events`, body),
      await hub.sql('SELECT * FROM events'),
    ];
    expect(JSON.stringify(reads)).not.toContain('xyzzy');
    expect(contentsOf(context.messages)).toEqual(['Noted', 'Repeat it', 'Again']);
    if (database === 'sqlite')
      for (const name of readdirSync(hub.directory))
        expect([name, readFileSync(join(hub.directory, name)).includes('xyzzy')]).toEqual([name, false]);

    for (const content_revision of [undefined, 0])
      await expect(ask(owner, runtime, 'Stale', { content_revision })).rejects.toThrow('context_changed');
    await ask(owner, runtime, 'Fresh', { content_revision: 1 });
    await expect(
      ask(owner, await register(device, { harness: 'old', context_deletion_version: 0 }), 'Old', {
        content_revision: 1,
      }),
    ).rejects.toThrow('connector_update_required');
  });
});
