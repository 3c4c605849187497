import { Database } from 'bun:sqlite';
import { expect, test } from 'bun:test';
import { createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fakeWorld } from './support/fake-provider.ts';
import { createWorld } from './support/world.ts';

// State roots that exist already depend on these values. A new schema is a new migration, with a new line here.

test('the schema is the one that its version stands for', async () => {
  await using world = await fakeWorld();
  await world.runtime.close();
  using db = new Database(join(world.stateRoot, 'hq.sqlite'));
  expect(db.query('SELECT version, schema_hash FROM hq_schema').values()).toEqual([
    [1, 'fb34df1858875c3c9ecbec39fe9a08a65cd380d9f0a945532dd90078434c8484'],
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
