// One page for every project, from the dashboard's own server.

import { afterAll, beforeAll, expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { randomFrom } from '../../faults/random.ts';
import { openBrowser, openPage, violationsOf } from '../../support/browser.ts';
import { asking, completed, role } from '../../support/delegation.ts';
import { write } from '../../support/git.ts';
import { IS_THOROUGH } from '../../support/matrix.ts';
import { planFiles } from '../../support/plans.ts';
import { projectsWorld } from '../../support/projects.ts';
import { transcript } from '../../support/transcripts.ts';
import { launch, say, scripted } from '../../support/world.ts';

let browser;
beforeAll(async () => {
  browser = await openBrowser();
});
afterAll(() => browser.close());

const signIn = async (world) => openPage(browser, (await world.cli(['ui', '--no-open'])).result.link);
const shows = (page, text) => page.getByRole('main').getByText(text).first().waitFor();

test('one page answers three repositories, in the last of eight windows and beside a frozen controller', async () => {
  await using world = await projectsWorld(['api', 'web', '文档', 'frozen']);
  await world.hqOf('frozen');
  await using first = await signIn(world);
  const windows = [first];
  while (windows.length < 8) {
    windows.push(await first.context().newPage());
    await windows.at(-1).goto(first.url());
    await shows(windows.at(-1), 'Nothing needs you');
  }
  const pid = world.pidOf('frozen');
  process.kill(pid, 'SIGSTOP');
  try {
    const asked = await Promise.all([
      world.ask('api', 'one'),
      world.ask('web', 'two', 'codex'),
      world.ask('文档', 'three'),
    ]);
    await Promise.all(windows.map((each) => shows(each, 'touch three')));
    const page = windows.at(-1);
    for (const [name, answer] of [
      ['api/one', 'Allow'],
      ['web/two', 'Allow'],
      ['文档/three', 'Deny'],
    ]) {
      const card = page.getByRole('article', { name });
      await card.getByRole('button', { name: answer, exact: true }).click();
      await card.waitFor({ state: 'detached' });
    }
    await shows(first, 'Nothing needs you');
    for (const { turn } of asked) await turn.wait();
    expect(['api/one', 'web/two', '文档/three'].map((path) => existsSync(world.rootOf(path)))).toEqual([
      true,
      true,
      false,
    ]);
  } finally {
    process.kill(pid, 'SIGCONT');
  }
});

test('a project is added, the palette finds its thread, and a search finds what was absent before, also in a stopped project', async () => {
  await using world = await projectsWorld(['api', 'My web']);
  const file = transcript(world.env, world.rootOf('api'));
  const filler = (count) =>
    Array.from({ length: count }, (_each, at) => [file.user(`Q${at}`), file.answer('A')]).flat();
  file.write([file.user('修复登录'), ...filler(60), file.user(`${'word '.repeat(600)}walrus`), ...filler(60)]);
  await world.cli(['project', 'add', '~/code/api']);
  await world.cli(['stop', '--all']);
  await using page = await signIn(world);
  await page.visit('projects');
  for (const [folder, text] of [
    ['~/nowhere', 'is no folder'],
    [' ~/code/My web/ ', 'Create thread'],
  ]) {
    await page.getByLabel("The project's folder").fill(folder);
    await page.button('Add project').click();
    await shows(page, text);
  }

  const find = async (text) => {
    await page.getByLabel('Text to find').fill(text);
    await page.button('Find').click();
  };
  await page.visit('search');
  await find('narwhal');
  await shows(page, 'No conversation has that text');
  const thread = await (await world.hqOf('My web')).threads.create({ provider: 'claude', name: 'zoo' });
  await thread.send(scripted(world, say('A narwhal and a walrus.'))).result;
  await find('narwhal');
  await page.getByRole('region', { name: 'In my-web' }).waitFor();
  await find('WALRUS');
  await page.getByRole('region', { name: 'In my-web' }).waitFor();
  await page
    .getByRole('region', { name: 'In api' })
    .getByRole('link', { name: /修复登录/ })
    .click();
  await page.waitForFunction(() => {
    const [range] = [...CSS.highlights.values()].flatMap((each) => [...each]);
    const { top = -1, bottom } = range?.getBoundingClientRect() ?? {};
    return String(range) === 'walrus' && top >= 0 && bottom <= innerHeight;
  });

  await page.keyboard.press('Control+k');
  await page.getByRole('combobox', { name: 'Go to' }).fill('my-web/zo');
  await page.getByRole('option', { name: /^zoo/ }).waitFor();
  expect(await violationsOf(page)).toEqual([]);
  await page.keyboard.press('Enter');
  await shows(page, 'A narwhal and a walrus.');
  await page.visit('new');
  await page.getByLabel('Name').fill('zoo');
  await page.button('Create thread').click();
  await page.getByRole('alert').getByText('zoo').waitFor();
  expect([(await (await world.hqOf('My web')).threads.list()).length, page.problems]).toEqual([1, []]);
});

test('a task that is out of turns, has failed or asks has a way on, and a typed answer is kept', async () => {
  await using world = await projectsWorld(['api']);
  const policy = { automaticTurnLimit: 0 };
  const task = await (await world.hqOf('api')).tasks.create({ title: 'Ship', members: { lead: 'claude' }, policy });
  let reply = { kind: 'fail', status: 400 };
  await task.request('lead', role(world, () => reply).summary);
  await using page = await signIn(world);
  await page.getByRole('link', { name: 'Open the task' }).click();
  await page.getByRole('button', { name: /^Allow \d+ more turns$/ }).click();
  await page.button('Retry').waitFor();
  reply = asking('Which port?', 'operator');
  await page.button('Retry').click();
  await page.getByLabel('Your answer').fill('The usual');
  expect((await world.cli(['inbox'])).result.data).toMatchObject([{ kind: 'question', detail: 'Which port?' }]);
  reply = completed('Shipped at last.');
  await page.visit('');
  await page.getByRole('article', { name: 'api/Ship' }).getByText('Which port?').waitFor();
  await page.button('Answer').click();
  await shows(page, 'Nothing needs you');
  await page.goBack();
  for (const text of ['The usual', 'Shipped at last.']) await shows(page, text);
  expect((await (await world.hqOf('api')).inbox()).data).toEqual([]);
});

test('no attachment is dropped, and the words come before it', async () => {
  await using world = await projectsWorld(['api']);
  const thread = await (await world.hqOf('api')).threads.create({ provider: 'claude' });
  await using page = await signIn(world);
  await page.visit('thread', thread.id);
  const attach = (name) =>
    page.locator('input[type=file]').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(`In ${name}`) });
  const slow = Promise.withResolvers();
  await page.route('**/api/upload', (route) => slow.promise.then(() => route.continue()), { times: 1 });
  await attach('one.txt');
  await attach('two.txt');
  slow.resolve();
  for (const name of ['one.txt', 'two.txt']) await page.button(`Remove ${name}`).waitFor();
  const prompt = scripted(world, { kind: 'hang' });
  await page.composer.fill(prompt);
  await page.button('Send').click();
  expect(JSON.stringify((await world.model.waitForRequest(prompt)).body)).toMatch(/In one\.txt.*In two\.txt/);
  await page.conversation.getByText('two.txt').waitFor();
  expect((await page.locator('.item.user-message').innerText()).split(/\n+/)).toEqual([prompt, 'one.txt', 'two.txt']);

  await attach('alone.txt');
  await page.button('Remove alone.txt').waitFor();
  await page.composer.press('Control+Enter');
  await shows(page, 'A running turn takes only text');
  await page.button('Queue').click();
  await shows(page, 'Queued (1)');
  await page.button('Remove alone.txt').waitFor({ state: 'detached' });
  await shows(page, 'alone.txt');
  await page.button('Withdraw').click();
  await page.button('Remove alone.txt').waitFor();
});

test("an answer outlasts a reload, Changes follows a person's edit, and a message starts a stopped controller", async () => {
  await using world = await projectsWorld(['api']);
  const thread = await (await world.hqOf('api')).threads.create({ provider: 'claude', worktree: true });
  const ask = { kind: 'ask', questions: [{ question: 'Which colour?', options: ['Red', 'Blue'] }] };
  const prompt = scripted(world, ask, say('Noted.'));
  await thread.send(prompt).result;
  await using page = await signIn(world);
  await page.getByLabel('Your own answer').fill('Teal');
  await page.visit('thread', thread.id);
  await page.reload();
  await page.button('Answer').click();
  expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain('Teal');
  await shows(page, 'Noted.');

  await page.button('Changes').click();
  await shows(page, 'Nothing to merge');
  write((await thread.read()).worktree.path, { 'by-hand.txt': 'Mine\n' });
  await shows(page, 'by-hand.txt');
  await page.button('Changes').click();

  await world.cli(['stop', '--project', 'api']);
  await shows(page, 'has stopped');
  await page.composer.fill(scripted(world, say('Awake again.')));
  await page.button('Send').click();
  await shows(page, 'Awake again.');
});

/** What a page says, without the times that pass by themselves. The inbox keeps its order of arrival, so that is left out too. */
function contentOf(page) {
  return page.evaluate(() => {
    const copy = document.body.cloneNode(true);
    for (const each of copy.querySelectorAll('.age, dialog')) each.remove();
    const cards = [...copy.querySelectorAll('main article[aria-label]')];
    for (const card of cards) card.remove();
    return [document.title, copy.textContent, ...cards.map((card) => card.textContent).sort()].join('\n');
  });
}

/** The changes that can be made from outside the page. */
function outsideChanges(world, hq, plan, session) {
  const cwd = world.rootOf('api');
  const inTerminal = (...words) => launch(words, { cwd, env: world.env, input: '' }).finished;
  const answer = () => scripted(world, say(`Answer ${world.model.requests.length}.`));
  const job = async (check) =>
    hq.jobs.wait((await hq.jobs.start({ provider: 'claude', prompt: answer(), checks: [check], retries: 0 })).id);
  const handle = hq.plans.at(plan.directory);
  return {
    'edit the plan': () => plan.edit('plan.md', /$/, '\nOne more thing.\n'),
    'approve the plan': async () => handle.approve((await handle.status()).revision),
    'continue a session': () => inTerminal('claude', '-p', '--resume', session.nativeId, answer()),
    'run codex exec': () => inTerminal('codex', 'exec', answer()),
    'fail a job': () => job('false'),
    'pass a job': () => job('true'),
    'ask elsewhere': () => world.ask('web', `ask-${world.model.requests.length}`),
    dismiss: () => world.cli(['inbox', 'dismiss', '--all']),
    'restart the controller': async () => {
      await world.cli(['stop'], { cwd });
      await world.cli(['ps'], { cwd });
    },
    'restart the dashboard': async () => {
      await world.cli(['ui', '--stop']);
      plan.edit('plan.md', /$/, '\nWritten meanwhile.\n');
      await world.cli(['ui', '--no-open']);
    },
  };
}

test.each(IS_THOROUGH ? [1, 2, 3, 4, 5] : [1])(
  'whatever is changed from outside, an open page comes to equal a fresh one (seed %d)',
  async (seed) => {
    await using world = await projectsWorld(['api', 'web']);
    const [hq] = await Promise.all([world.hqOf('api'), world.hqOf('web')]);
    const plan = planFiles(world.rootOf('api'), { name: 'plan' });
    const session = transcript(world.env, world.rootOf('api'));
    session.write([session.user('From a terminal'), session.answer('Yes.')]);
    const changes = outsideChanges(world, hq, plan, session);
    await changes['approve the plan']();
    const routes = [[''], ['jobs'], ['plans', plan.directory], ['session', 'claude', session.nativeId]];
    const open = async (page, route) => {
      await page.visit('p', world.projectOf('api').id, ...route);
      return page;
    };
    await using stack = new AsyncDisposableStack();
    const fresh = stack.use(await signIn(world));
    const pages = [];
    for (const route of routes) pages.push(await open(stack.use(await signIn(world)), route));

    const random = randomFrom(seed * 7919);
    const order = Object.keys(changes)
      .map((name) => [random(), name])
      .sort(([a], [b]) => a - b)
      .map(([, name]) => name);
    const seen = routes.map(() => new Set());
    for (const [step, name] of order.entries()) {
      await changes[name]();
      if (!IS_THOROUGH && step % 3 !== 0) continue;
      for (const [at, page] of pages.entries()) {
        await open(fresh, routes[at]);
        let both;
        const deadline = performance.now() + 30_000;
        do {
          // A plan that awaits approval never changes under its reader's eyes. The page says so, and offers the new text.
          if (await page.getByText('The plan has changed since you opened it').isVisible())
            await page.button('Read the files again').click();
          await fresh.reload();
          await fresh.waitForFunction(() => document.querySelector('a.session') && !document.querySelector('.loading'));
          both = await Promise.all([page, fresh].map(contentOf));
        } while (both[0] !== both[1] && performance.now() < deadline);
        expect(`${order.slice(0, step + 1)}: ${both[0]}`).toBe(`${order.slice(0, step + 1)}: ${both[1]}`);
        seen[at].add(both[0]);
      }
    }
    expect([seen.map(({ size }) => size > 1), pages.flatMap(({ problems }) => problems)]).toEqual([
      routes.map(() => true),
      [],
    ]);
  },
  300_000,
);
