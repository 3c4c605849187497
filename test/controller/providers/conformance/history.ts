import { expect } from 'bun:test';
import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from '../../../support/native-setup.ts';
import { allRows, itemsOf } from '../../../support/transcripts.ts';
import { rejection, say, scripted } from '../../../support/world.ts';

const ACCEPT = { onApproval: () => 'accept' };

/** A CLI may save the workspace's instructions as a message, which history must not take for the person's. */
export function historyCases(context) {
  context.withInstructions(() => savedCases(context));
}

function savedCases(context) {
  const sessionOf = async (thread) => {
    const { provider, workspaceRoot, nativeId } = await thread.read();
    return { address: { provider, workspaceRoot, nativeId } };
  };
  const prompts = async (thread) =>
    (await itemsOf(context.world, await sessionOf(thread), { kinds: ['user-message'], limit: 1 })).map(
      ({ text }) => text,
    );

  context.given('saved item IDs')(
    'history has what the live stream showed, in order, and reading it reaches no model',
    async () => {
      const { world, provider } = context;
      const thread = await context.newThread();
      const [word, path] = [`Ünï-${crypto.randomUUID()}`, join(world.workspaceRoot, `${crypto.randomUUID()}.txt`)];
      const steps = [
        { kind: 'command', command: `echo ${word}` },
        { kind: 'write', path, content: 'one\ntwo\n' },
        say('Both done.'),
      ];
      const texts = [
        scripted(world, ...steps),
        `[Request interrupted by user] ${scripted(world, say('世界\u2028😀'))}`,
      ];
      const turns = texts.map((text) => thread.send(text, ACCEPT));
      const turnIds = (await Promise.all(turns.map(({ result }) => result))).map(({ turnId }) => turnId);
      const live = (await world.read('live-items', { threadId: thread.id })).data;
      await thread.close();
      const requests = world.model.requests.length;

      const session = await sessionOf(thread);
      const items = await itemsOf(world, session, { limit: 3 });
      const shown = ({ id, turnId, kind, text, callId, outcome, files }) => ({
        id,
        turnId,
        kind,
        text,
        callId,
        outcome,
        files,
      });
      expect(items.map(shown)).toEqual(live.map(shown));
      expect(items.filter(({ kind }) => kind.endsWith('message')).map(({ text }) => text)).toEqual([
        texts[0],
        'Both done.',
        texts[1],
        '世界\u2028😀',
      ]);
      expect(items[0].provenance).toEqual({
        origin: 'unknown',
        source: 'host-action',
        nativeInputId: turns[0].id,
        nativeInputSha256: createHash('sha256').update(texts[0]).digest('hex'),
        actionId: turns[0].id,
        contentBoundary: 'untrusted',
        grantsAuthority: false,
      });
      expect(await world.read('live-items', { threadId: thread.id })).toMatchObject({ data: [], hasGap: false });
      expect((await allRows(world, 'turns', { ...session.address, limit: 1 })).map(({ id }) => id).sort()).toEqual(
        turnIds.sort(),
      );

      const handle = await world.hq.sessions.get(thread.name);
      const [ran, wrote] = items.filter(({ outcome }) => outcome === 'succeeded');
      expect((await handle.detail(ran)).command).toMatchObject({
        command: `echo ${word}`,
        output: expect.stringContaining(word),
      });
      expect((await handle.detail(wrote)).files).toEqual([
        { path, added: 2, removed: 0, diff: '@@ -0,0 +1,2 @@\n+one\n+two\n' },
      ]);
      expect(await Array.fromAsync(handle.items())).toEqual(items);
      expect((await allRows(world, 'session-evidence', session.address)).map(({ text }) => text).reverse()).toEqual(
        items.map(({ text }) => text),
      );
      expect((await Array.fromAsync(world.hq.sessions.search(word.toUpperCase())))[0]).toMatchObject({
        ...session.address,
        nativeItemId: ran.id,
      });
      expect(await allRows(world, 'threads', { provider, search: texts[0].toUpperCase(), limit: 1 })).toMatchObject([
        { ...session.address, name: thread.name, state: 'closed', ownership: 'managed', managedId: thread.id },
      ]);
      expect([world.model.requests.length, (await thread.read()).state]).toEqual([requests, 'closed']);
    },
  );

  context.given('saved item IDs')(
    'history ties steering and an input with files to their actions, and gives the image back',
    async () => {
      const { world } = context;
      const [image, notes] = ['seen.png', 'seen.txt'].map((name) => join(world.workspaceRoot, name));
      writeFileSync(image, PNG);
      writeFileSync(notes, 'Notes');
      const gate = Promise.withResolvers();
      const thread = await context.newThread();
      const first = thread.send('See [$these](/a/SKILL.md)', { files: [notes, image] });
      const prompt = scripted(world, { kind: 'command', command: 'echo hi', after: gate.promise });
      const second = thread.send(prompt, ACCEPT);
      await world.model.waitForRequest(prompt);
      const { turnId } = await world.read('action-wait', { actionId: second.id, until: 'delivered' });
      const steer = await world.perform({ kind: 'steer', threadId: thread.id, turnId, text: 'And this' });
      gate.resolve();
      await second.result;

      const handle = await world.hq.sessions.get(thread.id);
      const inputs = await Array.fromAsync(handle.items({ kinds: ['user-message'] }));
      expect(inputs.map(({ provenance }) => provenance.actionId)).toEqual([first.id, second.id, steer.id]);
      expect(inputs[2]).toMatchObject({ text: 'And this', turnId });
      expect(await handle.image(inputs[0])).toEqual({ mediaType: 'image/png', data: PNG.toString('base64') });
    },
  );

  context.given('saved item IDs')('history follows a fork, a revert and a compaction', async () => {
    const { world } = context;
    const thread = await context.newThread();
    await thread.send('One').result;
    const { turnId } = await thread.send('Two').result;
    const fork = await thread.fork();
    await fork.send('Aside').result;
    await thread.revert(turnId);
    await thread.compact().result;
    await thread.send('Three').result;

    expect((await prompts(thread)).filter((text) => text !== '/compact')).toEqual(['One', 'Three']);
    expect(await prompts(fork)).toEqual(['One', 'Two', 'Aside']);
    const copy = await sessionOf(fork);
    expect((await itemsOf(world, copy))[0].provenance).toMatchObject({ source: 'native', actionId: null });
    expect((await world.read('thread', copy.address)).nativeLineage.forkedFromId).toBe((await thread.read()).nativeId);
    const listed = (await allRows(world, 'threads', { provider: context.provider, limit: 3 })).map(
      ({ managedId }) => managedId,
    );
    expect(listed.filter((id) => id === thread.id || id === fork.id).sort()).toEqual([thread.id, fork.id].sort());
  });

  context.given('saved item IDs')(
    'history answers for a thread with no turn, and marks output that the CLI cut',
    async () => {
      const { world, provider } = context;
      const thread = await context.newThread();
      const { address } = await sessionOf(thread);
      const unstarted = async () =>
        (await world.read('unstarted-threads', { provider, workspaceRoot: world.workspaceRoot })).data;
      expect(await unstarted()).toMatchObject([
        { ...address, state: 'idle', historyState: 'available', name: thread.name },
      ]);
      expect(await world.read('thread', address)).toMatchObject({ state: 'idle', managedId: thread.id });
      for (const kind of ['items', 'turns', 'session-evidence'])
        expect(await world.read(kind, address)).toEqual({ data: [], nextCursor: null });
      expect((await rejection(world.read('items', { ...address, nativeId: crypto.randomUUID() }))).kind).toBe(
        'not-found',
      );

      await thread.send(scripted(world, { kind: 'command', command: 'seq 1 40000' }), ACCEPT).result;
      expect(await unstarted()).toEqual([]);
      const [output] = (await world.read('session-evidence', { ...address, kinds: ['tool', 'command'] })).data;
      expect(output).toMatchObject({
        contentState: 'preview',
        isComplete: false,
        text: expect.stringContaining('\n1\n2\n'),
      });
      expect(output.text).not.toContain(world.root);
    },
  );
}
