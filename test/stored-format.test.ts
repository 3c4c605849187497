import { Database } from 'bun:sqlite';
import { expect, test } from 'bun:test';
import { createHmac } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fakeWorld } from './support/fake-provider.ts';
import { createWorld } from './support/world.ts';

// State roots that exist already depend on these values. A new schema is a new migration, with a new line here.

test('the schema is the one that its version stands for', async () => {
  await using world = await fakeWorld();
  await world.runtime.close();
  using db = new Database(join(world.stateRoot, 'hq.sqlite'));
  expect(db.query('SELECT version, schema_hash FROM hq_schema').values()).toEqual([
    [4, '5ddf513ca140012d5310543cc4436b601a1e889af7433e15b712e4cc01027008'],
  ]);
});

test('a state root of format 1 opens with all that it held', async () => {
  await using world = await createWorld();
  const { stateRoot, workspaceRoot } = world;
  mkdirSync(stateRoot, { mode: 0o700 });
  writeFileSync(join(stateRoot, 'action.key'), Buffer.alloc(32, 1), { mode: 0o600 });
  {
    using db = new Database(join(stateRoot, 'hq.sqlite'));
    db.run(readFileSync(join(import.meta.dir, 'fixtures/format-1.sql'), 'utf8').replaceAll('WORKSPACE', workspaceRoot));
  }
  await world.serve();
  const thread = await world.hq.threads.get('old');
  const [done, cut, queued] = [1, 2, 3].map((last) => `00000000-0000-4000-8000-00000000000${last}`);
  expect((await world.send('queue', thread.id, 'Finished', done)).result.text).toBe('Done.');
  expect((await world.receipt(cut)).completion).toBe('unknown');
  expect(await world.receipt(queued)).toMatchObject({ isPaused: true, queuedInput: { text: 'Waiting' } });
  expect((await world.read('session-states')).data.map(({ state }) => state)).toEqual([
    ...['idle', 'running', 'idle', 'running', 'closed'],
  ]);
});

test("an action's digest covers its command as sent, with sorted keys and nothing added", async () => {
  await using world = await fakeWorld();
  const { threadId } = await world.create();
  const { digest } = await world.send('queue', threadId, 'Hello');
  const canonical = `{"input":{"kind":"text","text":"Hello"},"kind":"queue","threadId":"${threadId}"}`;
  expect(digest).toBe(
    createHmac('sha256', readFileSync(join(world.stateRoot, 'action.key')))
      .update(canonical)
      .digest('hex'),
  );
});

test("a run's thread is created under the ID that its --id has always given", async () => {
  await using world = await createWorld();
  const { result } = await world.cli(['run', 'Hello', '--id=00000000-0000-4000-8000-000000000000', '--json']);
  expect((await world.cli(['actions', '--thread-id', result.threadId])).result.data.at(-1).id).toBe(
    '9e46b433-7ae9-8f04-89fa-2602bbceb70b',
  );
});
