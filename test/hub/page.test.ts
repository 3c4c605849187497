import { afterAll, beforeAll, expect, test } from 'bun:test';
import { openBrowser, openPage, violationsOf } from '../support/browser.ts';
import { startConnector } from '../support/connector.ts';
import { createHub, createTeam, key, PASSWORD } from '../support/hub.ts';
import { openMailbox } from '../support/mailbox.ts';
import { createWorld, requestText, say, scripted } from '../support/world.ts';

let browser;
beforeAll(async () => {
  browser = await openBrowser();
});
afterAll(() => browser.close());

async function open(link, options) {
  const page = await openPage(browser, link, options);
  return page.on('dialog', (dialog) => dialog.accept());
}

async function submit(page, fields, button) {
  for (const [label, value] of Object.entries(fields))
    await page
      .getByLabel(new RegExp(`^${label}`))
      .last()
      .fill(value);
  await page.button(button).dblclick();
}

const shows = (page, text) => page.getByText(text).first().waitFor();
const hears = (page, speaker) => page.locator('.byline').getByText(speaker).waitFor();
const message = (page, text) =>
  page
    .locator('article')
    .filter({ has: page.locator('.stack > .markdown', { hasText: text }) })
    .last();
const transcriptOf = (page) =>
  page
    .locator('article')
    .evaluateAll((all) =>
      all.map(
        (each) =>
          `${each.dataset.sequence} ${each.querySelector('b').textContent}: ${each.querySelector('.markdown')?.textContent.trim()}`,
      ),
    );

async function send(page, text, button = 'Send') {
  await page.composer.fill(text);
  await page.button(button).dblclick();
  await message(page, text).waitFor();
}

async function connectAgent(page, world, provider) {
  await page.button('Connect an agent').click();
  const words = (await page.getByRole('dialog').locator('code').innerText()).split(' ');
  const connector = await startConnector(world, [...words.slice(3), `--provider=${provider}`]);
  await shows(page, 'Connected');
  await page.button('Close').click();
  await page.button('Ask agent').waitFor();
  return connector;
}

async function signedIn(hub, { email }, fragment, options) {
  const page = await open(`${hub.url}/${fragment}`, options);
  await page.locator('[name=email]').fill(email);
  await page.locator('[name=password]').fill(PASSWORD);
  await page.keyboard.press('Enter');
  return page;
}

test("two people join by invitation, and one's Claude and the other's Codex answer in one order", async () => {
  using mailbox = await openMailbox();
  await using hub = await createHub({ args: ['--smtp-url', mailbox.url] });
  await using ownersMachine = await createWorld();
  await using guestsMachine = await createWorld({ form: 'Node' });
  await using owner = await open(hub.setupLink);
  await submit(owner, { Email: 'owner@example.com', 'Your name': 'Owner', Password: PASSWORD }, 'Continue');
  await submit(owner, { 'Project name': 'Launch' }, 'Create');
  await owner.button('Make a link').dblclick();
  const invitation = await owner.getByRole('region', { name: 'Invitations' }).locator('code').innerText();
  expect(await violationsOf(owner)).toEqual([]);
  await owner.button('Start a session').click();
  await submit(owner, { Name: 'Planning' }, 'Create');

  await using guest = await open(invitation.replace('/app/', '/'));
  await guest.button('Create an account').click();
  await submit(guest, { Email: 'guest@example.com' }, 'Mail me a code');
  await guest.getByLabel(/operator can read/).check();
  expect(await violationsOf(guest)).toEqual([]);
  await submit(
    guest,
    { Code: await mailbox.codeFor('guest@example.com'), 'Your name': 'Guest', Password: PASSWORD },
    'Create account',
  );
  await guest.button('Join').dblclick();
  await guest.getByRole('link', { name: 'Planning' }).click();
  expect(guest.url()).not.toContain('invite');

  await send(owner, 'We ship on Friday');
  await send(guest, '<img src=x onerror=alert(1)> 周五可以');
  await using _claude = await connectAgent(owner, ownersMachine, 'claude');
  await using _codex = await connectAgent(guest, guestsMachine, 'codex');
  const held = Promise.withResolvers();
  const toClaude = scripted(ownersMachine, say(['Freeze on ', '**Wednesday** '], { holdUntil: held.promise }));
  await send(owner, toClaude, 'Ask agent');
  await shows(guest, 'Freeze on Wednesday');
  await guest.reload();
  await shows(guest, 'Freeze on Wednesday');
  await hub.kill();
  await shows(owner, 'Reconnecting');
  held.resolve();
  await hub.start();
  await hears(guest, "Owner's Claude Code");
  const toCodex = scripted(guestsMachine, say('Agreed'));
  await send(guest, toCodex, 'Ask agent');
  for (const page of [owner, guest]) await hears(page, "Guest's Codex");

  expect(await requestText(ownersMachine, toClaude)).toMatch(/We ship on Friday.*周五可以/);
  expect(await requestText(guestsMachine, toCodex)).toMatch(/We ship on Friday.*周五可以.*Freeze on \*\*Wednesday/);
  const transcript = await transcriptOf(owner);
  expect(transcript.map((line) => line.replace(/^\d+ /, ''))).toEqual([
    'Owner: We ship on Friday',
    'Guest: <img src=x onerror=alert(1)> 周五可以',
    `Owner: ${toClaude}`,
    "Owner's Claude Code: Freeze on Wednesday",
    `Guest: ${toCodex}`,
    "Guest's Codex: Agreed",
  ]);
  expect(await transcriptOf(guest)).toEqual(transcript);

  const endless = scripted(guestsMachine, say('On and ', { holdUntil: new Promise(() => {}) }));
  await send(guest, endless, 'Ask agent');
  await shows(owner, 'On and');
  expect(await owner.button('Pause').count()).toBe(0);
  await guest.button('Pause').click();
  await shows(owner, 'Paused');
  await guest.button('Resume').dblclick();
  await guest.button('Pause').waitFor();
  expect((await transcriptOf(guest)).filter((line) => line.endsWith(endless))).toHaveLength(2);
  expect([await violationsOf(guest), owner.problems, guest.problems]).toEqual([[], [], []]);
});

test('mentions, quotes, deletion and hiding reach the other page, which is in Chinese on a dark phone', async () => {
  await using hub = await createHub({ form: 'Node' });
  const [first, second] = [await hub.person('Owner'), await hub.person('来宾')];
  const { project_id, session_id, session, chat, log } = await createTeam(first, [second, 'participant']);
  const fragment = `#/p/${project_id}/s/${session_id}`;
  await using owner = await signedIn(hub, first, fragment);
  await using guest = await signedIn(hub, second, fragment, {
    locale: 'zh-CN',
    colorScheme: 'dark',
    viewport: { width: 375, height: 700 },
  });
  await owner.composer.pressSequentially('@来');
  await owner.button('来宾').waitFor();
  await owner.keyboard.press('Enter');
  await owner.keyboard.type('the word is xyzzy');
  await owner.keyboard.press('Enter');
  await guest.locator('.mentions-me').getByRole('button', { name: '引用' }).click();

  // The hub takes the message, and its answer is lost.
  await guest.route('**/events', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await guest.getByRole('textbox', { name: '消息' }).fill('收到');
  await guest.button('发送').click();
  await shows(guest, '无法连接服务器');
  await guest.reload();
  await Promise.all([guest.waitForResponse('**/events'), guest.button('重新发送').click()]);
  expect((await log()).filter(({ payload }) => payload.content === '收到')).toHaveLength(1);
  await message(owner, '收到').locator('blockquote', { hasText: 'xyzzy' }).waitFor();
  expect([await violationsOf(guest), await guest.evaluate('document.documentElement.scrollWidth')]).toEqual([[], 375]);
  await guest.button('项目与会话').click();
  await guest.getByRole('link', { name: '提及' }).click();
  await guest.getByRole('link', { name: /xyzzy/ }).click();
  await guest.locator('.marked').waitFor();

  await message(owner, 'xyzzy').getByRole('button', { name: 'Delete' }).click();
  await shows(guest, '消息已删除');
  await shows(owner, 'Message deleted');
  for (const page of [owner, guest]) expect(await page.content()).not.toContain('xyzzy');
  await owner.button('Who can read this').click();
  await owner.getByRole('switch').dblclick({ delay: 100 });
  await shows(guest, '已对你隐藏');
  expect(await violationsOf(owner)).toEqual([]);
  await first.ok(`PUT ${session}/members/${second.user_id}/visibility`, {
    visible: true,
    expected_revision: 1,
    ...key(),
  });

  // A page that stayed open would follow the fillers as they come, and have nothing earlier to show.
  for (const page of [owner, guest]) await page.goto('about:blank');
  await Promise.all(
    Array.from({ length: 20 }, async (_, lane) => {
      for (let count = 0; count < 51; count++) await chat(first, `Filler ${lane}`);
    }),
  );
  await guest.goto(`${hub.url}/app/${fragment}`);
  await guest.button('显示更早的内容').click();
  await shows(guest, '收到');
  await guest.goto(`${hub.url}/app/#/account`);
  await guest.button('删除账号').click();
  await submit(guest, { '输入 DELETE': 'DELETE' }, '永久删除');
  await guest.button('English').click();
  await shows(guest, 'Sign in to Agent HQ');
  expect([await violationsOf(guest), owner.problems, guest.problems]).toEqual([[], [], []]);
});

test('a person loses nothing that they type, and every word that an agent is given can be seen', async () => {
  await using hub = await createHub();
  const [first, second] = [await hub.person('Owner'), await hub.person('Team Lead')];
  const { project_id, session_id, log } = await createTeam(first, [second, 'participant']);
  await using page = await signedIn(hub, first, `#/p/${project_id}/s/${session_id}`);
  const enter = async (text) => {
    await page.keyboard.type(text);
    await page.keyboard.press('Enter');
  };
  const held = Promise.withResolvers();
  await page.route('**/events', (route) => held.promise.then(() => route.continue()), { times: 1 });
  await page.composer.click();
  for (const text of ['first', '＠team l', 'and jo@Team Lead']) await enter(text);
  await page.keyboard.type('third');
  held.resolve();
  await message(page, 'and jo').waitFor();
  expect((await log()).slice(1).map(({ payload }) => payload)).toEqual([
    { content: 'first' },
    { content: '@Team Lead and jo@Team Lead', mentions: [{ user_id: second.user_id, start: 0, end: 10 }] },
  ]);

  await page.context().clearCookies();
  await submit(page, { Email: first.email, Password: PASSWORD }, 'Sign in');
  expect(await page.composer.inputValue()).toBe('third');

  const prose = 'C:\\Users\\_x\\.git, __init__.py and 2*3*4\n[//]: # (unseen) [a](b "unseen")';
  await page.composer.fill(`${prose}\n\`\`\`js unseen\ncode\n\`\`\``);
  await page.keyboard.press('Enter');
  const shown = message(page, '__init__');
  expect([await shown.locator('.markdown p').innerText(), await shown.locator('code').innerText()]).toEqual([
    prose,
    'js unseen\ncode',
  ]);

  await hub.kill();
  await enter('while away');
  await page.button('Send again').waitFor();
  await hub.start();
  await message(page, 'while away').waitFor();
  expect((await log()).filter(({ payload }) => payload.content === 'while away')).toHaveLength(1);

  await page.goto(`${hub.url}/app/#/p/${session_id}`);
  await shows(page, 'This project is gone');
});
