// bun test/support/make-stored-fixture.ts DIRECTORY: what this version stores, for later versions to open.
import { Database } from 'bun:sqlite';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createHqSnapshot, packHqSnapshot } from 'jg-agent-hq';
import { completed, taskWorld } from './delegation.ts';
import { IDS, planWorld } from './plans.ts';

const output = resolve(process.argv[2]);
await using world = await planWorld({ world: await taskWorld() });
await world.runtime.close();
{
  // Small pages keep the fixture small.
  using db = new Database(join(world.stateRoot, 'hq.sqlite'));
  db.run('PRAGMA journal_mode = delete; PRAGMA page_size = 512; VACUUM');
  db.run("CREATE TABLE app_note (text); INSERT INTO app_note VALUES ('Kept')");
}
await world.start();
const request = await world.task.request('lead', 'Review the export');
await (await world.turnOf(request)).answer(completed('引号 are not escaped'));
await world.complete(IDS[2]);
const { thread, running, queued } = await world.working();
const free = await world.bound(undefined);
const done = await world.send('message', free.id, 'Hello');
(await world.fake.turn('Hello')).complete();
await world.settled(done);

mkdirSync(join(output, 'state'), { recursive: true });
const { directory } = await createHqSnapshot(world.runtime, join(output, 'snapshot'));
await packHqSnapshot(directory, join(output, 'archive'), Buffer.alloc(32, 1));
const expected = {
  receipt: await world.receipt(done.id),
  ids: { task: world.task.id, request: request.id, running: running.id, queued: queued.id, boundThread: thread.id },
  scope: await thread.plan(),
};
writeFileSync(join(output, 'expected.json'), `${JSON.stringify(expected, null, 2)}\n`);
await world.runtime.close();
for (const name of ['hq.sqlite', 'action.key']) copyFileSync(join(world.stateRoot, name), join(output, 'state', name));
