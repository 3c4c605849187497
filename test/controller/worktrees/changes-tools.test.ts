// What the dashboard's Changes can do besides a plain merge, an undo and a removal.
import { expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { openBrowser, openPage, violationsOf } from '../../support/browser.ts';
import { commit, filesOf, git, initRepository, write } from '../../support/git.ts';
import { serveGitHub } from '../../support/github.ts';
import { createWorld, say } from '../../support/world.ts';

test('the page sets a worktree up, sends comments as one message, and takes the work to a merge', async () => {
  await using world = await createWorld();
  const root = world.workspaceRoot;
  initRepository(root, { 'a.txt': 'one\n', 'jg-agent-hq.yaml': 'worktree:\n  setup: echo installed\n' });
  await using github = serveGitHub(world);
  await world.serve();
  const job = await world.hq.threads.create({ provider: 'claude', name: 'job', worktree: true });
  await job.send('Count the walruses').result;
  const { path } = (await job.read()).worktree;
  write(path, { 'a.txt': '<b>two</b>\nthree\n' });
  await using browser = await openBrowser();
  await using page = await openPage(browser, (await world.read('http-open')).link);
  page.on('dialog', (dialog) => dialog.accept());
  const changes = page.getByRole('region', { name: 'Changes' });
  const shows = (text) => changes.getByText(text).first().waitFor();
  const submit = async (tool, button, outcome) => {
    await page.button(tool).click();
    await page.button(button).click();
    if (outcome) await shows(outcome);
  };
  const open = async (id) => {
    await page.visit('thread', id);
    await page.button('Changes').click();
  };
  await open(job.id);

  await shows('worktree.setup: "echo installed"');
  await page.button('Trust it and set up').click();
  await shows('The set-up is done');
  expect((await world.hq.worktrees.log('job')).text).toBe('$ echo installed\ninstalled\n');

  await page.button('Side by side').click();
  const firstRow = changes.getByRole('row').nth(1).getByRole('cell');
  await shows('three');
  expect(await firstRow.allInnerTexts()).toEqual(['1', '-one', '1', '+<b>two</b>']);
  await page.button('Comment on old line 1').click();
  await page.keyboard.type('Keep this');
  const finding = { file: 'a.txt', line: 2, severity: 'low', title: 'Too many', detail: 'There are two.' };
  world.model.on('Review the change below', [{ kind: 'json', value: { summary: 'One fault.', findings: [finding] } }]);
  await submit('Review', 'Start the review', 'One fault. 1 finding');
  expect(await violationsOf(page)).toEqual([]);
  await page.reload();
  await open(job.id);
  world.model.on('Address these comments', [say('Addressed.')]);
  await page.button('Send to the agent').click();
  await shows('Sent 2 comments');
  await (await world.hq.turns.get((await job.lastInput()).id)).result;
  expect([
    world.model.timesPrompted('Address these'),
    (await world.model.waitForRequest('Address these')).prompt,
  ]).toEqual([
    1,
    expect.stringContaining(
      'a.txt:1 (a removed line)\n> one\nKeep this\n\na.txt:2\nToo many (low, by codex)\nThere are two.',
    ),
  ]);

  await submit('Commit', 'Commit on its branch', 'Committed');
  commit(root, { 'main.txt': 'main\n' });
  await submit('Update', 'Bring it in', '1 commit');
  await submit('Pull request', 'Push and open it', 'Nothing was pushed');
  await page.getByLabel('Also publish my unpushed commits').check();
  await page.button('Push and open it').click();
  await shows('Pull request 1');
  expect([github.pulls.map(({ title }) => title), existsSync(`${path}/main.txt`)]).toEqual([
    ['Count the walruses'],
    true,
  ]);

  await submit('Hand off', 'Hand it off');
  await page.waitForURL((url) => !url.hash.includes(job.id));
  const successor = await world.hq.threads.get('job');
  await (await world.hq.turns.get((await successor.lastInput()).id)).result;
  await open(successor.id);
  await page.getByLabel('Squash into one commit').check();
  await page.getByLabel('Check that must pass').fill('grep four a.txt');
  await page.button('Merge').click();
  await shows('the check failed');
  await page.getByLabel('Check that must pass').fill('grep three a.txt');
  await page.button('Merge').click();
  await shows('Nothing to merge');
  expect([filesOf(root)['a.txt'], git(root, 'rev-list', '--count', 'HEAD')]).toEqual(['<b>two</b>\nthree\n', '3']);
  await submit('Prune', 'Remove them', 'Removed 1 worktree');
  expect([existsSync(path), page.problems]).toEqual([false, []]);
});
