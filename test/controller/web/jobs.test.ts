import { expect, test } from 'bun:test';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openBrowser, openPage, violationsOf } from '../../support/browser.ts';
import { jobWorld } from '../../support/jobs.ts';
import { say } from '../../support/world.ts';

test('the dashboard starts a comparison, shows it on the board, merges the pick and charts the cost', async () => {
  await using browser = await openBrowser();
  await using world = await (await jobWorld()).serve();
  world.model.on(
    'Greet <b>',
    ({ provider, step }) => [{ kind: 'write', path: 'hello.txt', content: provider }, say('Greeted.')][step],
  );
  await using page = await openPage(browser, (await world.read('http-open')).link);
  page.on('dialog', (dialog) => dialog.accept());
  const follow = (name) => page.getByRole('link', { name, exact: true }).click();

  await follow('Jobs');
  await follow('New job');
  await page.getByLabel('Best of several').check();
  await page.getByLabel('Prompt').fill('Greet <b>');
  await page.getByLabel('Checks').fill('echo "<i>looked</i>"; grep -q codex hello.txt');
  await page.getByLabel('Allow, a rule').fill('file:**');
  await page.getByLabel('Time limit').first().fill('30');
  await page.button('Start').click();
  await page.getByText('Time limit takes a duration with its unit').waitFor();
  expect(await violationsOf(page)).toEqual([]);
  await page.getByLabel('Time limit').first().fill('30m');
  await page.button('Start').dblclick();
  for (const name of ['claude', 'codex']) await page.button(`Pick greet-b-${name}`).waitFor();
  expect(await violationsOf(page)).toEqual([]);

  await follow('Jobs');
  await page.getByRole('region', { name: 'Passed', exact: true }).getByText('greet-b-codex').waitFor();
  expect(await violationsOf(page)).toEqual([]);
  await page.getByRole('region', { name: 'Did not pass' }).getByRole('link').click();
  await page.getByText('Mend the failed check').nth(1).waitFor();
  expect(await page.locator('.code').last().innerText()).toContain('\n<i>looked</i>');

  await follow('Jobs');
  await follow('Compare greet-b');
  await page.button('Pick greet-b-codex').click();
  await page.getByText('hq-kept/greet-b-claude').waitFor();
  expect(readFileSync(join(world.workspaceRoot, 'hello.txt'), 'utf8').trim()).toBe('codex');

  await follow('Cost');
  await page.getByLabel('Rows').selectOption('By thread');
  await page.getByRole('row', { name: /greet-b-codex.*220/ }).waitFor();
  expect([await violationsOf(page), page.problems]).toEqual([[], []]);
});
