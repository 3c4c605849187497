import { describe, expect, test } from 'bun:test';
import { renameSync, rmdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { sharedWorld } from '../../../support/shared-world.ts';
import { allRows, projectFolder, textsOf } from '../../../support/transcripts.ts';

describe('Claude Code’s project folders', () => {
  const shared = sharedWorld('executable');
  const listed = async (workspaceRoot) =>
    (await allRows(shared.world, 'threads', { provider: 'claude', workspaceRoot })).map(({ nativeId }) => nativeId);

  test('one that is a link, in a linked "projects", is read and continued, also for a decomposed name', async () => {
    const { world } = shared;
    const workspaceRoot = shared.folder('Cafe\u0301');
    const folder = projectFolder(world.env, process.platform === 'darwin' ? workspaceRoot.normalize() : workspaceRoot);
    for (const [index, path] of [folder, dirname(folder)].entries()) {
      renameSync(path, join(world.root, `moved-${index}`));
      symlinkSync(join(world.root, `moved-${index}`), path);
    }
    const thread = await world.hq.threads.create({ provider: 'claude', workspaceRoot });
    await thread.send('First').result;
    await thread.close();
    await thread.resume();
    await thread.send('Second').result;
    await thread.close();
    const { nativeId } = await thread.read();
    expect(await listed(workspaceRoot)).toEqual([nativeId]);
    const address = { provider: 'claude', workspaceRoot, nativeId };
    expect(await textsOf(world, { address }, { kinds: ['user-message'] })).toEqual(['First', 'Second']);
  });

  test('a moved project whose folder links to the old one has the old sessions, and each is listed once', async () => {
    const { world } = shared;
    const file = shared.file(shared.folder('both/old'));
    file.write([file.user('Before the move')]);
    const workspaceRoot = shared.folder('both/new');
    const folder = projectFolder(world.env, workspaceRoot);
    rmdirSync(folder);
    symlinkSync(dirname(file.path), folder);
    expect([await listed(workspaceRoot), await listed(dirname(workspaceRoot))]).toEqual([
      [file.nativeId],
      [file.nativeId],
    ]);
    expect(await textsOf(world, { address: { ...file.address, workspaceRoot } })).toEqual(['Before the move']);
  });
});
