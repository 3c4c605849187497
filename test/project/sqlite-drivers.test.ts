// The prebuilt SQLite driver, which Node 20 and 22 get. The other tests run on Bun and Node 24, which do not need it.
import { expect, test } from 'bun:test';
import { join } from 'node:path';
import { temporaryRoot } from '../support/fake-provider.ts';
import { launch, NODE, REPOSITORY } from '../support/world.ts';

const DRIVER = '@photostructure/sqlite';

async function inNode(script, env) {
  const { stdout, stderr } = await launch([NODE, '--input-type=module', '-e', script], { cwd: REPOSITORY, env })
    .finished;
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

test('it takes over a state root from another driver, and makes a snapshot', async () => {
  using place = temporaryRoot();
  const script = `import { createAgentHq, createHqSnapshot } from 'jg-agent-hq';
    const seen = [];
    for (const sqliteDriver of ['node:sqlite', '${DRIVER}']) {
      const hq = await createAgentHq({ ...${JSON.stringify(place.options)}, sqliteDriver });
      await createHqSnapshot(hq, ${JSON.stringify(join(place.root, 'snapshot-'))} + seen.length);
      seen.push([hq.storage.driver, (await hq.request({ kind: 'status' })).result.ledgerId]);
      await hq.close();
    }
    console.log(JSON.stringify(seen));`;
  const [[, ledgerId], second] = await inNode(script, place.options.env);
  expect(second).toEqual([DRIVER, ledgerId]);
});

test('it keeps the text after a NUL, and closes a database whose statements are still referenced', async () => {
  using place = temporaryRoot();
  const path = JSON.stringify(join(place.root, 'own.sqlite'));
  const script = `import { existsSync } from 'node:fs';
    const { openDatabase } = await import('./src/shared/node/sqlite.ts');
    const db = await openDatabase(${path}, { driver: '${DRIVER}' });
    db.exec('PRAGMA journal_mode = wal; CREATE TABLE note (text TEXT) STRICT');
    db.run('INSERT INTO note VALUES (?)', 'a\\0図');
    const { text } = db.get('SELECT text FROM note');
    db.close();
    console.log(JSON.stringify([text, existsSync(${path} + '-wal')]));`;
  expect(await inNode(script, place.options.env)).toEqual(['a\ufffd図', false]);
});
