import { expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { openBrowser, openPage, violationsOf } from '../../support/browser.ts';
import { filesOf, git, initRepository, write } from '../../support/git.ts';
import { openTerminal } from '../../support/terminal.ts';
import { createWorld, say, scripted } from '../../support/world.ts';

/** A thread named `job`, whose turn on a real CLI wrote `agent.txt` while a person made `mine.txt`. */
async function worldWithWork(provider) {
  const world = await createWorld();
  initRepository(world.workspaceRoot);
  await world.serve();
  const thread = await world.hq.threads.create({
    provider,
    name: 'job',
    worktree: true,
    rules: { allow: ['file:**'] },
  });
  const { path } = (await thread.read()).worktree;
  const held = Promise.withResolvers();
  const edit = { kind: 'write', path: `${path}/agent.txt`, content: 'By the agent\n' };
  const prompt = scripted(world, edit, say('Done.', { after: held.promise }));
  const turn = thread.send(prompt);
  await world.model.waitForRequest(prompt, 1);
  write(path, { 'mine.txt': 'By hand\n' });
  held.resolve();
  await turn.result;
  return Object.assign(world, { job: thread, path });
}

const namesIn = (folder) => Object.keys(filesOf(folder)).sort();

test('the page merges, undoes and removes only what it has drawn', async () => {
  await using world = await worldWithWork('claude');
  const { workspaceRoot: root, path, job } = world;
  await using browser = await openBrowser();
  await using page = await openPage(browser, (await world.read('http-open')).link);
  page.on('dialog', (dialog) => dialog.accept());
  const changes = page.getByRole('region', { name: 'Changes' });
  const shows = async (text) => {
    await changes.getByText(text).first().waitFor();
    expect(await violationsOf(page)).toEqual([]);
  };
  await page.visit('thread', job.id);
  await page.button('Changes').click();

  await page.button('Undo last turn').click();
  await shows('so they may be yours');
  await page.button('Keep those files').click();
  await shows('not known to have written them: mine.txt');
  await page.button('Undo').click();
  await shows('A merge changes 1 file on main');
  expect(namesIn(path)).toEqual(['a.txt', 'mine.txt']);

  write(path, { 'unseen.txt': 'u\n' });
  await page.button('Merge').click();
  await shows('something has changed after the preview');
  await shows('unseen.txt');
  expect(namesIn(root)).toEqual(['a.txt']);

  write(path, { 'a.txt': null });
  await job.send(scripted(world, say('Done.'))).result;
  await shows('The files have changed since this was drawn');
  expect(await changes.getByText('deleted').count()).toBe(0);
  await page.button('Show the new changes').click();
  await shows('deleted');
  await page.getByLabel('Commit message').fill('From the page');
  await page.button('Merge').click();
  await shows('Nothing to merge');
  expect([namesIn(root), git(root, 'log', '-1', '--format=%s')]).toEqual([['mine.txt', 'unseen.txt'], 'From the page']);

  await page.button('Remove worktree').click();
  await shows('No work is lost');
  write(path, { 'late.txt': 'l\n' });
  await page.button('Remove').click();
  await shows('Nothing was removed');
  await page.button('Remove worktree').click();
  await shows('Uncommitted files');
  await page.button('Remove and lose this').click();
  await shows('are gone');
  expect([existsSync(path), page.problems]).toEqual([false, []]);
});

test('a terminal asks about exactly what it then does, and a script is told', async () => {
  await using world = await worldWithWork('codex');
  const { workspaceRoot: root, path } = world;
  const script = await world.cli(['thread-undo', 'job']);
  expect([script.status, script.error.message]).toEqual([3, expect.stringContaining('written: mine.txt.')]);
  const converse = async (args, ...steps) => {
    await using terminal = openTerminal(world, args);
    for (const [text, reply] of steps) {
      await terminal.shows(text);
      if (reply) terminal.type(`${typeof reply === 'function' ? reply() : reply}\n`);
    }
    return await terminal.exited;
  };
  const afterEdit = (name) => () => {
    write(path, { [name]: 'u\n' });
    return 'y';
  };
  expect(await converse(['thread-undo', 'job'], ['[d]iff: ', 'k'], ['[d]iff: ', 'y'], ['To redo'])).toBe(0);
  expect(namesIn(path)).toEqual(['a.txt', 'mine.txt']);
  const merge = ['worktree', 'merge', 'job'];
  expect(
    await converse(merge, ['[d]iff: ', 'd'], ['+By hand'], ['[d]iff: ', afterEdit('unseen')], ['Nothing was merged']),
  ).toBe(1);
  expect(await converse(['worktree', 'remove', 'job'], ['[n]o: ', afterEdit('more')], ['Nothing was removed'])).toBe(1);
  expect(await converse(merge, ['[d]iff: ', 'n'], ['Nothing was changed'])).toBe(1);
  expect(namesIn(root)).toEqual(['a.txt']);

  const { digest } = (await world.cli([...merge, '--dry-run'])).result;
  expect((await world.cli([...merge, `--expect=${digest}`])).result.change).toMatchObject({ digest, fileCount: 3 });
  expect(await converse(merge, ['There was nothing to merge'])).toBe(0);
});

test('a preview hides nothing: not the end of a long diff, an invisible character, or what only its history holds', async () => {
  await using world = await worldWithWork('codex');
  const { path, job } = world;
  write(path, { 'secret.txt': 's\n' });
  git(path, 'add', 'secret.txt');
  git(path, 'commit', '-m', 'Add');
  write(path, { 'secret.txt': null, 'long\u200b.txt': `${'line\n'.repeat(2000)}last\u200bline\n` });
  const hidden = [
    'the diff does not show, since it was committed and then deleted or reverted: secret.txt',
    'long\\u200b.txt',
  ];

  await using browser = await openBrowser();
  await using page = await openPage(browser, (await world.read('http-open')).link);
  await page.visit('thread', job.id);
  await page.button('Changes').click();
  for (const text of [...hidden, '+last\\u200bline']) await page.getByText(text).first().waitFor();

  await using terminal = openTerminal(world, ['worktree', 'merge', 'job']);
  for (const text of [...hidden.toReversed(), '[d]iff: ']) await terminal.shows(text);
  terminal.type('d\n');
  await terminal.shows('+last\\u200bline');
  await terminal.shows('[d]iff: ');
  terminal.type('n\n');
  expect(await terminal.exited).toBe(1);
});
