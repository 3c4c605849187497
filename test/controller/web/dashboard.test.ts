import { afterAll, beforeAll, expect, test } from 'bun:test';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { AGENT, play, QWEN_PERMISSION } from '../../support/acp-world.ts';
import { openBrowser, openPage, violationsOf } from '../../support/browser.ts';
import { firstOrAll } from '../../support/matrix.ts';
import { addMcpServer, PNG, writeSkill } from '../../support/native-setup.ts';
import { transcript } from '../../support/transcripts.ts';
import { createWorld, launch, NODE, REPOSITORY, requestText, say, scripted, subagent } from '../../support/world.ts';

let browser;
beforeAll(async () => {
  browser = await openBrowser();
});
afterAll(() => browser.close());

async function signIn(world, options) {
  return openPage(browser, (await world.read('http-open')).link, options);
}

async function send(page, text, button = 'Send') {
  await page.composer.fill(text);
  await page.button(button).dblclick();
}

const shows = (page, text) => page.conversation.getByText(text).first().waitFor();
const messagesOf = (page) => page.locator('.item.user-message, .item.agent-message').allInnerTexts();

test.each(
  firstOrAll([
    ['claude', 'executable'],
    ['codex', 'Node'],
  ]),
)(
  'with %s on %s, a page runs turns through a reload and a restart, and shows each message once',
  async (provider, form) => {
    await using world = await createWorld({ form });
    await world.serve();
    await using page = await signIn(world);
    await page.getByRole('link', { name: 'Start a thread' }).click();
    await page.getByRole('radio', { name: provider }).check();
    await page.button('Create thread').dblclick();

    const held = Promise.withResolvers();
    const first = scripted(
      world,
      { kind: 'command', command: 'touch made' },
      say(['So ', '**far**'], { holdUntil: held.promise }),
    );
    await send(page, first);
    await page.button('Allow').dblclick();
    await shows(page, 'So far');
    await page.reload();
    await shows(page, 'So far');
    const steering = scripted(world, say('Steered.'));
    await send(page, steering, 'Steer');
    await page.waitForFunction(() => document.querySelector('textarea').value === '');
    held.resolve();
    await shows(page, 'Steered.');

    const second = scripted(world, { kind: 'hang' });
    await send(page, second);
    await world.model.waitForRequest(second);
    const queued = scripted(world, say('From the queue.'));
    await send(page, queued, 'Queue');
    await page.getByText('Queued (1)').waitFor();
    await page.button('Stop').click();
    await page.getByText('The queue is paused (1)').waitFor();
    await page.composer.fill('A draft');

    const port = new URL(page.url()).port;
    await world.killController();
    await page.getByText('The controller is not answering').waitFor();
    await world.serve([`--http=${port}`]);
    await page.button('Resume the queue').click();
    await shows(page, 'From the queue.');
    await page.button('Send').waitFor();

    // Codex drops the message that steering cuts into.
    const expected = [
      first,
      ...(provider === 'claude' ? ['So far'] : []),
      steering,
      'Steered.',
      second,
      queued,
      'From the queue.',
    ];
    expect(await messagesOf(page)).toEqual(expected);
    await page.reload();
    await shows(page, 'From the queue.');
    expect([await messagesOf(page), await page.composer.inputValue()]).toEqual([expected, 'A draft']);
    expect([first, second].map((each) => world.model.timesPrompted(each))).toEqual([1, 1]);
    const inputs = (await world.read('actions', { threadId: page.url().split('/').at(-1) })).data.filter(
      ({ commandKind }) => /^(queue|steer|thread-create)$/.test(commandKind),
    );
    expect([inputs.length, existsSync(join(world.workspaceRoot, 'made')), page.problems]).toEqual([5, true, []]);
  },
);

test('what an agent writes stays text and loads nothing, and the composer sends skills, images and forms', async () => {
  await using world = await createWorld();
  addMcpServer(world);
  writeSkill(join(world.env.CLAUDE_CONFIG_DIR, 'skills'), 'tidy');
  await world.serve();
  const thread = await world.hq.threads.create({ provider: 'claude', rules: { allow: ['tool:*'] } });
  await using page = await signIn(world);
  await page.visit('thread', thread.id);
  const remote = `${world.model.url}/leak`;
  const markup = `<img src="${remote}" onerror="globalThis.ran=1"><script>globalThis.ran=1</script>`;
  const hostile = `${markup}\n\n[a](javascript:ran=1) [b](JaVaScRiPt:ran=1) [c](data:text/html,x) ![d](${remote})\n\n\`\`\`html\n${markup}\n\`\`\`\n\nEnd.`;
  await send(page, scripted(world, { kind: 'command', command: `echo '${markup}' > out` }, say(hostile)));
  await page.button('Allow').click();
  await shows(page, 'End.');
  await page.locator('.call summary').click();
  await page.locator('.call pre').first().waitFor();
  expect(await page.locator('.item.agent-message').innerText()).toStartWith(markup);
  expect([
    await page.conversation.locator('img, script, iframe').count(),
    await page.conversation.locator('a').evaluateAll((links) => [...new Set(links.map(({ protocol }) => protocol))]),
    await page.evaluate('globalThis.ran'),
  ]).toEqual([0, ['http:'], undefined]);

  await page.locator('input[type=file]').setInputFiles({ name: '図 1.png', mimeType: 'image/png', buffer: PNG });
  await page.button('Remove 図 1.png').waitFor();
  const form = scripted(world, { kind: 'tool', server: 'demo', name: 'form' }, say('Filled.'));
  await send(page, form);
  await page.getByRole('textbox', { name: 'name' }).fill('Tester');
  expect(await violationsOf(page)).toEqual([]);
  await page.button('Answer').click();
  await shows(page, 'Filled.');
  await page.conversation.locator('img[src^="data:image/png"]').waitFor();
  expect((await world.model.waitForRequest(form, 1)).toolOutput).toContain('Tester');

  await page.button('Use a skill').click();
  await page.getByRole('button', { name: /^tidy/ }).click();
  await page.getByLabel('Effort').selectOption('low');
  await send(page, 'the desk');
  expect(await requestText(world, 'Body of tidy')).toContain('"effort":"low"');
  expect(page.problems).toEqual([]);
});

test('the inbox keeps its order, and has a turn that a crash lost, which can be taken up from there', async () => {
  await using world = await createWorld();
  await world.serve();
  await using page = await signIn(world);
  for (const name of ['early', 'late']) {
    await (await world.hq.threads.create({ provider: 'codex', name })).send(
      scripted(world, { kind: 'command', command: `touch ${name}` }),
    ).result;
    await page.getByRole('form', { name: `Request: Run touch ${name}` }).waitFor();
  }
  expect(await page.locator('.approval pre:visible').allInnerTexts()).toEqual(['touch early', 'touch late']);
  await page.button('Deny').last().click();
  const late = await world.hq.threads.get('late');
  await world.event(late.id, ({ type }) => type === 'turn-completed');

  await world.killController();
  await world.serve([`--http=${new URL(page.url()).port}`]);
  expect((await world.read('uncertain-actions')).data).toMatchObject([{ completion: 'unknown' }]);
  await page.button('Ask it to carry on').click();
  await page.composer.press('Control+End');
  await page.composer.pressSequentially('\nnext');
  await shows(page, 'Done.');
  expect([await page.composer.inputValue(), await page.title()]).toEqual(['next', 'Agent HQ']);
});

test('a call stays with its result wherever a page of history ends', async () => {
  await using world = await createWorld();
  const file = transcript(world.env, world.workspaceRoot);
  const round = (at) => {
    const calls = [0, 1, 2].map((each) => file.call('Bash', { command: `echo ${at}-${each}` }, { id: `msg_${at}` }));
    return [...calls, ...calls.map((call) => file.result(call, 'out'))];
  };
  file.write([file.user('Start'), ...Array.from({ length: 24 }, (_, at) => round(at)).flat(), file.answer('End.')]);
  await world.serve();
  await using page = await signIn(world, { viewport: { width: 1280, height: 4000 } });
  await page.visit('session', 'claude', file.nativeId);
  await shows(page, 'Start');
  await page.locator('.call').nth(71).waitFor();
  expect(await page.locator('.call .name').allInnerTexts()).toEqual(Array(72).fill('Ran'));
});

test('a session of 10,000 items is read to its start with few of them in the page, and can be adopted and forked', async () => {
  await using world = await createWorld();
  const file = transcript(world.env, world.workspaceRoot);
  file.write(
    Array.from({ length: 5000 }, (_, at) => [file.user(`Question ${at}.`), file.answer(`Answer **${at}**.`)]).flat(),
  );
  await world.serve();
  await using page = await signIn(world);
  await page.getByRole('link', { name: /Question/ }).click();
  await shows(page, 'Answer 4999.');
  await page.waitForFunction(
    () => {
      document.querySelector('.scroller').scrollTop = -1e9;
      return document.querySelector('.item')?.textContent === 'Question 0.';
    },
    null,
    { timeout: 90_000 },
  );
  expect(await page.locator('.item').count()).toBeLessThan(500);
  await page.button('Adopt').click();
  await page.button('Fork').click();
  await page.locator('a.session').nth(1).waitFor();
  await shows(page, 'Answer 4999.');
  expect(page.problems).toEqual([]);
});

test('every view of the demo passes axe, in light and dark and on a phone, and its question and plan can be settled', async () => {
  const demo = launch([NODE, join(REPOSITORY, 'examples/demo.ts'), '--ui'], {
    env: { PATH: join(REPOSITORY, 'node_modules/.bin') },
  });
  try {
    const link = (await demo.printed('The team is at work')).match(/http:\S+/)[0];
    await using page = await openPage(browser, link);
    const follow = (name) => page.getByRole('link', { name }).first().click();
    const views = [
      [() => page.visit(''), 'How long may a price be stale?'],
      [() => follow('fix-retry'), 'Tries before'],
      [() => page.button('Changes').click(), '>= attempts'],
      [() => page.visit('new'), 'Create thread'],
      [() => page.visit('search', 'CHARGED'), 'four times'],
      [() => page.visit('tasks').then(() => follow('Release check')), 'Not ready yet.'],
      [() => page.visit('quotas'), 'which has no quota to show'],
      [() => page.visit('plans').then(() => follow('Export orders')), 'Approve plan'],
    ];
    const looks = [
      ['dark', 390],
      ['light', 1280],
    ];
    for (const [open, text] of views) {
      await open();
      await page.getByRole('main').getByText(text).first().waitFor();
      // A usual run checks one look of each view, and they take turns.
      looks.reverse();
      for (const [colorScheme, width] of firstOrAll(looks)) {
        await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
        await page.setViewportSize({ width, height: 800 });
        expect([text, await violationsOf(page), await page.evaluate('document.body.scrollWidth')]).toEqual([
          text,
          [],
          width,
        ]);
      }
    }
    await page.setViewportSize({ width: 1280, height: 800 });
    await page.button('Approve plan').click();
    await page.getByText('Approved by local').waitFor();
    await page.keyboard.press('i');
    await page.getByRole('radio', { name: 'One hour' }).check();
    await page.button('Answer').click();
    await follow('price-cache');
    await shows(page, 'Noted.');
    expect(page.problems).toEqual([]);
  } finally {
    demo.child.kill();
    await demo.finished;
  }
});

test("a request shows an ACP agent's own options, and a click chooses that very one", async () => {
  await using world = await createWorld();
  await world.serve([`--acp-agent=mine=${NODE} "${AGENT}"`]);
  const thread = await world.hq.threads.create({ provider: 'mine' });
  const { actionId } = await play(thread, { permission: QWEN_PERMISSION });
  await using page = await signIn(world);
  await page.visit('inbox');
  const buttons = page.locator('.approval > .buttons button');
  await buttons.first().waitFor();
  expect((await buttons.allTextContents()).map((text) => text.trim())).toEqual([
    'Always Allow in project: touch * remembered by the agent',
    'Always Allow for user: touch * remembered by the agent',
    'Allow',
    'Reject',
    'Always in this thread',
  ]);
  expect(await violationsOf(page)).toEqual([]);
  await buttons.first().click();
  await world.settled({ id: actionId });
  expect((await (await world.hq.turns.get(actionId)).result).text).toContain('"proceed_always_project"');
});

test.each(['claude', 'codex'])(
  'on %s, subagents are a tree while they work and after a reload, and their request is answered in the page',
  async (provider) => {
    await using world = await createWorld();
    await world.serve();
    const inner = scripted(world, { kind: 'command', command: 'touch nested' }, say('Inner report.'));
    const outer = scripted(world, subagent(inner, { name: 'inner' }), say('Outer report.'));
    const ask = { kind: 'ask', questions: [{ question: 'Which colour?', options: ['Red', 'Blue'] }] };
    const denied = { kind: 'command', command: 'rm nested' };
    const prompt = scripted(world, subagent(outer, { name: 'outer' }), denied, ask, say('All done.'));
    const thread = await world.hq.threads.create({ provider, rules: { deny: ['command:rm *'] } });
    await using page = await signIn(world);
    await page.visit('thread', thread.id);
    await send(page, prompt);

    const depthOf = (text) =>
      page.conversation
        .getByText(text)
        .first()
        .evaluate((node) => document.evaluate('count(ancestor::*[@class="subagent-work"])', node).numberValue);
    const depths = () => Promise.all(['touch nested', 'Inner report.', 'Outer report.'].map(depthOf));
    await page.button('Allow').dblclick();
    await page.getByRole('radio', { name: 'Blue' }).waitFor();
    expect([await depths(), await violationsOf(page)]).toEqual([[2, 2, 1], []]);
    await page.getByRole('radio', { name: 'Blue' }).check();
    await page.button('Answer').dblclick();
    await shows(page, 'All done.');
    await page.button('Send').waitFor();
    await page.reload();
    expect([await depths(), await depthOf('All done.')]).toEqual([[2, 2, 1], 0]);
    expect(await page.conversation.locator('.badge').allInnerTexts()).toEqual(['Denied']);
    expect(await page.conversation.innerText()).toMatch(
      /Which colour\?\n- Red\n- Blue.*Which colour\?\s+(Answer: )?Blue/s,
    );
    expect([existsSync(join(world.workspaceRoot, 'nested')), page.problems]).toEqual([true, []]);
  },
);
