import { expect, test } from 'bun:test';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { requestAgentHq } from 'jg-agent-hq';
import { IS_THOROUGH } from '../../../support/matrix.ts';
import { PNG, replaceCli, startCodexDaemon } from '../../../support/native-setup.ts';
import { oldSessionText, plantOldSession, plantRollout } from '../../../support/old-sessions.ts';
import { itemsOf, textsOf } from '../../../support/transcripts.ts';
import { createWorld, NODE, PINNED, REPOSITORY, rejection, say, scripted } from '../../../support/world.ts';

const MIB = 1024 * 1024;
const QUEUE_FULL = 'Server overloaded; retry later.';
const LARGE_PNG = Buffer.concat([PNG, Buffer.alloc(3.9 * MIB)]);

/** Runs `read` while a Codex turn is under way, and checks that the turn then ends well. */
async function besideATurn(world, read) {
  const release = Promise.withResolvers();
  const prompt = scripted(world, say('Undisturbed.', { after: release.promise }));
  const turn = (await world.hq.threads.create({ provider: 'codex' })).send(prompt);
  await world.model.waitForRequest(prompt);
  await read();
  release.resolve();
  expect(await turn.result).toMatchObject({ status: 'completed', text: 'Undisturbed.' });
}

/** A legacy session whose three prompts have these numbers of large images. */
function plantImages({ env, workspaceRoot }, counts) {
  const url = `data:image/png;base64,${LARGE_PNG.toString('base64')}`;
  const images = () => `"images":${JSON.stringify(Array(counts.shift()).fill(url))}`;
  return plantOldSession(env, workspaceRoot, 'codex-exec', (text) => text.replaceAll('"images":[]', images));
}

test('a thread with several turns of large images is shown and searched, and no other turn is cut off', async () => {
  await using world = await (await createWorld()).serve();
  const paths = ['a', 'b', 'c', 'd'].map((name) => join(world.workspaceRoot, `${name}.png`));
  for (const path of paths) writeFileSync(path, LARGE_PNG);
  const thread = await world.hq.threads.create({ provider: 'codex' });
  for (const number of [1, 2, 3, 4]) await thread.send(`Album ${number}`, { files: paths }).result;
  await besideATurn(world, async () => {
    const { status, stdout } = await world.cli(['show', thread.id]);
    expect(status).toBe(0);
    expect(stdout).toMatch(/Album 1.*Album 2.*Album 3.*Album 4/s);
    const { data, skipped } = await world.read('history-search', { provider: 'codex', text: 'album 1' });
    expect([data.length, skipped]).toEqual([1, []]);
  });
});

test.if(IS_THOROUGH)(
  'through the daemon, a legacy thread of large images is read, and a turn past the limit is marked as missing',
  async () => {
    await using world = await createWorld();
    const daemon = await startCodexDaemon(world);
    try {
      await world.serve(['--codex-transport=daemon']);
      const [large, tooLarge] = [plantImages(world, [4, 5, 4]), plantImages(world, [0, 13, 0])];
      await besideATurn(world, async () => {
        const prompts = await itemsOf(world, large, { kinds: ['user-message'] });
        expect(prompts.map(({ text }) => text.match(/\[image\]/g).length)).toEqual([4, 5, 4]);
        const [{ turnId, id: nativeItemId }] = prompts;
        const { data } = await world.read('item-image', { ...large.address, turnId, nativeItemId, index: 3 });
        expect(Buffer.from(data, 'base64').equals(LARGE_PNG)).toBe(true);
        // One notice stands for the prompt, and one for the rest of what Codex could not give of its turn.
        expect(await textsOf(world, tooLarge, { kinds: ['user-message', 'notice', 'file-change'] })).toEqual([
          'Count the apples',
          'GAP',
          expect.stringContaining('Buy pears'),
          'GAP',
          'Say goodbye',
        ]);
      });
    } finally {
      await daemon.stop();
    }
  },
);

test('Codex’s indexing outlives a deadline and a stop, shows its progress, and is waited for', async () => {
  await using world = await createWorld();
  const text = oldSessionText(world.workspaceRoot, 'codex-exec');
  const plant = (count) => Array.from({ length: count }, () => plantRollout(world.env, world.workspaceRoot, text));
  plant(2000);
  await world.serve(['--provider-timeout=0.5']);
  expect(await rejection(requestAgentHq(world.stateRoot, { kind: 'sessions', provider: 'codex' }))).toMatchObject({
    code: 'JG_AGENT_HQ_BUSY',
    message: expect.stringContaining('Codex is indexing its saved sessions'),
  });
  const page = await world.read('history-search', { provider: 'codex', text: 'apples' });
  expect(page).toEqual({ data: [], skipped: [], nextCursor: expect.any(String) });
  expect((await world.read('history-progress')).indexing).toEqual([
    { provider: 'codex', nativeId: null, indexedBytes: expect.any(Number), totalBytes: 2000 * Buffer.byteLength(text) },
  ]);
  expect((await world.cli(['stop'])).status).toBe(0);

  // Had the indexing been ended, no Codex could start for 15 minutes.
  await world.serve();
  expect(await world.cli(['run', 'Hello', '--provider=codex'])).toMatchObject({ status: 0 });
  const count = async () => (await Array.fromAsync(world.hq.sessions.list({ provider: 'codex' }))).length;
  expect(await count()).toBe(2001);
  plant(150);
  expect(await count()).toBe(2151);
});

test('an overloaded Codex is asked again, unless it may have taken a call that has an effect', async () => {
  await using world = await createWorld();
  const file = join(world.root, 'refusals');
  const refuse = (refusals) => writeFileSync(file, JSON.stringify(refusals));
  replaceCli(
    world,
    'codex',
    `exec ${NODE} ${join(REPOSITORY, 'test/support/overload.ts')} ${file} ${PINNED.codexPath} "$@"`,
  );
  refuse({ 'turn/start': [QUEUE_FULL, QUEUE_FULL], 'thread/items/list': [QUEUE_FULL, 'Busy', QUEUE_FULL] });
  await world.serve();
  const thread = await world.hq.threads.create({ provider: 'codex' });
  const prompt = scripted(world, say('Taken once.'));
  await thread.send(prompt).result;
  const items = await Array.fromAsync((await world.hq.sessions.get(thread.id)).items());
  expect(items.map(({ text }) => text)).toEqual([prompt, 'Taken once.']);
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({ 'turn/start': [], 'thread/items/list': [] });

  refuse({ 'turn/start': ['Busy', 'Busy'] });
  expect(await world.settled(world.send('queue', thread.id, 'In doubt'))).toMatchObject({ delivery: 'uncertain' });
  expect(JSON.parse(readFileSync(file, 'utf8'))).toEqual({ 'turn/start': ['Busy'] });
});
