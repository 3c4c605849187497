import { expect, test } from 'bun:test';
import { createWorld, launch, PINNED, say, scripted } from '../../support/world.ts';

test('a session that codex exec is running is not listed as closed', async () => {
  await using world = await createWorld();
  const gate = Promise.withResolvers();
  const prompt = scripted(world, say('Done', { after: gate.promise }));
  const command = [PINNED.codexPath, 'exec', '--skip-git-repo-check', prompt];
  const exec = launch(command, { cwd: world.workspaceRoot, env: world.env });
  const states = async () => (await world.cli(['threads'])).result.data.map(({ state }) => state);
  await world.model.waitForRequest(prompt);
  expect(await states()).toEqual(['unknown']);
  gate.resolve();
  await exec.finished;
  expect(await states()).toEqual(['closed']);
});

test('threads and sessions cover every provider, latest first on every page size, unless one is named', async () => {
  await using world = await (await createWorld()).serve();
  for (const provider of ['codex', 'claude', 'claude', 'codex', 'claude']) {
    const thread = await world.hq.threads.create({ provider });
    await thread.send('Hello').result;
    await thread.close();
  }
  const idsOf = (rows) => rows.map(({ nativeId }) => nativeId);
  const all = await Array.fromAsync(world.hq.sessions.list());
  expect(all).toHaveLength(5);
  for (const kind of ['threads', 'sessions']) {
    expect(idsOf((await world.cli([kind])).result.data).sort()).toEqual(idsOf(all).sort());
    expect((await world.cli([kind, '--provider=codex'])).result.data).toHaveLength(2);
    for (const limit of [1, 2, 3]) {
      const rows = [];
      let cursor;
      do {
        const page = await world.read(kind, { limit, cursor });
        expect(page.data.length).toBeLessThanOrEqual(limit);
        rows.push(...page.data);
        cursor = page.nextCursor;
      } while (cursor);
      expect(idsOf(rows).sort()).toEqual(idsOf(all).sort());
      expect(rows.map(({ updatedAt }) => updatedAt)).toEqual(all.map(({ updatedAt }) => updatedAt));
    }
  }
  const { name } = await world.hq.threads.create({ provider: 'claude' });
  expect((await world.cli(['unstarted-threads'])).result.data.map((each) => each.name)).toEqual([name]);
});
