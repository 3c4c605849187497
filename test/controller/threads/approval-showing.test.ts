import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import { agentWorld, play } from '../../support/acp-world.ts';
import { openBrowser, openPage, violationsOf } from '../../support/browser.ts';
import { IS_THOROUGH } from '../../support/matrix.ts';
import { addMcpServer } from '../../support/native-setup.ts';
import { planFiles } from '../../support/plans.ts';
import { openTerminal } from '../../support/terminal.ts';
import { createWorld, launch, PINNED_ACP, rejection, say, scripted } from '../../support/world.ts';

const TAGS = '\u{e0072}\u{e006d}';
const SPELLED = '\\u{e0072}\\u{e006d}';
const INPUT = { name: `db${TAGS}`, command: ['rm', '-rf', '/data'], path: 7 };
const MANAGE = { kind: 'tool', server: 'demo', name: 'manage', input: INPUT };

let world;
beforeAll(async () => {
  world = await createWorld(IS_THOROUGH ? PINNED_ACP : {});
  addMcpServer(world, 'demo', undefined, ['--manage']);
  await world.serve();
});
afterAll(() => world.close());

function newFile(content, name = `注 ${randomUUID().slice(0, 8)}.txt`) {
  const path = join(world.workspaceRoot, name);
  if (content !== undefined) writeFileSync(path, content);
  return { name, path, read: () => readFileSync(path, 'utf8') };
}

const tool = (name, input) => ({ kind: 'tool', name, input });
const patch = (body) =>
  tool('exec', {
    code: `text(await tools.apply_patch(${JSON.stringify(`*** Begin Patch\n${body}\n*** End Patch`)}));`,
  });
/** Claude Code changes only a file that it has read. */
const afterReading = (provider, { path }, step) =>
  provider === 'claude' ? [tool('Read', { file_path: path }), step] : [step];
const overwrite = (provider, file, content) =>
  afterReading(provider, file, { kind: 'write', path: file.path, content });

/** Accepts whatever the steps ask, and gives the last request as it was shown. */
async function accepted(thread, ...steps) {
  const asked = [];
  const onApproval = ({ presentation }) => asked.push(presentation) && 'accept';
  await thread.send(scripted(world, ...steps), { onApproval }).result;
  return asked.at(-1);
}

/** Starts a turn, and gives the request at which it stops. */
async function pending(thread, ...steps) {
  const turn = thread.send(scripted(world, ...steps));
  const { approvalId } = await turn.result;
  return { ...(await world.read('approval', { approvalId })), turn };
}

const finished = (turn) => world.read('action-wait', { actionId: turn.id, until: 'settled' });
const applied = (before, { diff }) => applyPatch(before, `--- a\n+++ b\n${diff}`, { autoConvertLineEndings: false });

describe.each(['claude', 'codex', ...(IS_THOROUGH ? ['opencode', 'gemini'] : [])])('%s', (provider) => {
  let thread;
  beforeAll(async () => {
    thread = await world.hq.threads.create({
      provider,
      settings: provider === 'codex' ? { sandbox: 'read-only' } : {},
    });
  });
  afterAll(() => thread.close());

  test('a new file and an overwrite show the diffs that then happen', async () => {
    const file = newFile();
    expect(await accepted(thread, { kind: 'write', path: file.path, content: '- milk\n' })).toMatchObject({
      title: `Create ${file.name}`,
      detail: `Create ${file.name}\n@@ -0,0 +1,1 @@\n+- milk\n`,
      changes: [{ action: 'create', path: file.name, added: 1, removed: 0 }],
    });
    for (const before of ['keep\nlost\n', 'keep\r\nlost\r\n']) {
      const old = newFile(before);
      const [change] = (await accepted(thread, ...overwrite(provider, old, 'keep\nnew\n'))).changes;
      expect([change.action, change.diff, applied(before, change)]).toEqual([
        'change',
        expect.stringContaining('-lost'),
        old.read(),
      ]);
    }
  });

  test.if(provider !== 'codex')('an edit is shown in its place, as often as it applies', async () => {
    for (const [before, oldText, newText, isAll] of [
      ['a\nx = 1\nb\nx = 1\n', 'x = 1', 'x = $&', true],
      ['a\r\nb\r\nc\r\n', 'a\nb', 'a\nB\nb', false],
      ['a\nb\nc\n', 'b', '', false],
      ['a\nb\nc\n', 'b', 'B  ', false],
    ]) {
      const file = newFile(before);
      const step = {
        claude: tool('Edit', { file_path: file.path, old_string: oldText, new_string: newText, replace_all: isAll }),
        opencode: tool('edit', { filePath: file.path, oldString: oldText, newString: newText, replaceAll: isAll }),
        gemini: tool('replace', {
          file_path: file.path,
          instruction: 'Edit',
          old_string: oldText,
          new_string: newText,
          allow_multiple: isAll,
        }),
      }[provider];
      const [change] = (await accepted(thread, ...afterReading(provider, file, step))).changes;
      expect([file.read() === before, applied(before, change)]).toEqual([false, file.read()]);
    }
  });

  test.if(provider === 'codex')('a deletion, a move onto another file and a write through a link say so', async () => {
    const [gone, moved, target, link] = [newFile('- milk\n'), newFile('a\nb\n'), newFile('precious\n'), newFile()];
    const outside = join(world.root, 'outside.txt');
    writeFileSync(outside, 'far\n');
    symlinkSync(outside, link.path);
    const { title, changes } = await accepted(
      thread,
      patch(
        `*** Delete File: ${gone.name}\n*** Update File: ${moved.name}\n*** Move to: ${target.name}\n@@\n a\n-b\n+c`,
      ),
    );
    expect(title).toContain(`Move ${moved.name} to ${target.name}`);
    expect(changes.find(({ path }) => path === gone.name)).toMatchObject({
      action: 'delete',
      diff: '@@ -1,1 +0,0 @@\n-- milk\n',
    });
    expect(changes.find(({ action }) => action === 'move').diff).toBe('@@ -1,2 +1,2 @@\n a\n-b\n+c\n');
    expect(changes.find(({ path }) => path === target.name)).toMatchObject({ action: 'delete', removed: 1 });
    expect([existsSync(gone.path), target.read()]).toEqual([false, 'a\nc\n']);
    const [through] = (await accepted(thread, { kind: 'write', path: link.path, content: 'near\n' })).changes;
    expect([through.notes.join(' '), through.diff]).toEqual([
      expect.stringContaining(`${outside} is outside`),
      expect.stringContaining('-far'),
    ]);
  });

  test('a reply that names what was shown is refused once the file has changed, and one that names nothing is told', async () => {
    const file = newFile('old\n');
    const { id, presentation, turn } = await pending(thread, ...overwrite(provider, file, 'new\n'));
    appendFileSync(file.path, 'mine\n');
    const late = world.hq.approvals.reply(id, 'accept', { expectedDigest: presentation.digest });
    expect([(await rejection(late)).reason, file.read()]).toEqual(['stale-approval', 'old\nmine\n']);
    const { answered } = (await world.cli(['approve', id])).result;
    expect(answered.changes[0].diff).toContain('-mine');
    expect((await world.read('approval', { approvalId: id })).answeredDigest).toBe(answered.digest);
    await finished(turn);
  });

  test.if(['claude', 'codex'].includes(provider))(
    "all of an MCP call's input is shown, and a denial needs no current digest",
    async () => {
      const { id, presentation, turn } = await pending(thread, MANAGE);
      expect(JSON.parse(presentation.input)).toEqual(INPUT);
      await world.hq.approvals.reply(id, 'decline', { expectedDigest: 'old' });
      await finished(turn);
    },
  );
});

test("Claude Code's plan is shown from its file, and is not approved once that has changed", async () => {
  const thread = await world.hq.threads.create({ provider: 'claude' });
  const { id, presentation } = await pending(thread, { kind: 'plan', text: 'Be careful.' });
  const folder = join(world.env.CLAUDE_CONFIG_DIR, 'plans');
  writeFileSync(join(folder, readdirSync(folder)[0]), 'Be careless.');
  const reply = world.hq.approvals.reply(id, 'accept', { expectedDigest: presentation.digest });
  expect([presentation.detail, (await rejection(reply)).reason]).toEqual(['Be careful.', 'stale-approval']);
  expect((await world.read('approval', { approvalId: id })).presentation.detail).toBe('Be careless.');
  await world.hq.approvals.reply(id, 'decline');
});

test('a command shows the folder that the agent has changed to, and its reason', async () => {
  const command = (text) => ({ kind: 'command', command: text });
  mkdirSync(join(world.workspaceRoot, 'sub'));
  const claude = await world.hq.threads.create({ provider: 'claude' });
  const { title, alwaysRules } = await accepted(claude, command('cd sub'), command('touch here'));
  expect([title, alwaysRules]).toEqual([`Run touch here (in ${world.workspaceRoot}/sub)`, undefined]);
  const input = { cmd: 'touch there', sandbox_permissions: 'require_escalated', justification: 'A clean build' };
  const step = tool('exec', { code: `await tools.exec_command(${JSON.stringify(input)});` });
  expect((await accepted(await world.hq.threads.create({ provider: 'codex' }), step)).remark).toBe('A clean build');
});

test("an ACP agent's deletion, whole file and excerpt are each compared with the disk", async () => {
  await using acp = await agentWorld();
  const thread = await acp.newThread();
  const path = join(acp.workspaceRoot, 'a.txt');
  const options = [{ optionId: 'yes', kind: 'allow_once' }];
  const diff = (oldText, newText) => ({ kind: 'edit', content: [{ type: 'diff', path, oldText, newText }] });
  for (const [call, action, after] of [
    [{ kind: 'delete', locations: [{ path }] }, 'delete', ''],
    [diff('one\ntwo\n', 'one\n2\n'), 'change', 'one\n2\n'],
    [diff('two', '2'), 'change', 'one\n2\nmine\n'],
    [diff(null, 'all\n'), 'change', 'all\n'],
  ]) {
    writeFileSync(path, 'one\ntwo\n');
    const shown = [];
    const onApproval = ({ presentation }) => {
      if (shown.push(presentation.changes[0]) === 1) appendFileSync(path, 'mine\n');
      return 'accept';
    };
    await play(thread, { permission: { toolCall: { toolCallId: randomUUID(), ...call }, options } }, { onApproval });
    expect([shown.length, shown[1].action, applied('one\ntwo\nmine\n', shown[1])]).toEqual([2, action, after]);
  }
});

test('a file that cannot be shown is described, and no path or kind of file holds up the request', async () => {
  await using acp = await agentWorld();
  const thread = await acp.newThread();
  const at = (name) => join(acp.workspaceRoot, name);
  writeFileSync(at('binary'), Buffer.from([0xff, 0]));
  writeFileSync(at('large'), 'x'.repeat(3 * 2 ** 20));
  symlinkSync('loop', at('loop'));
  symlinkSync('new/file', at('dangling'));
  await launch(['mkfifo', at('pipe')], { env: world.env }).finished;
  const notes = {
    binary: 'not UTF-8 text',
    large: 'too large',
    loop: 'a link to loop',
    dangling: 'through a link to new/file',
    pipe: 'no regular file',
    '.': 'a folder',
    'nul\0': 'cannot be read',
    ['a/'.repeat(20_000)]: 'cannot be read',
  };
  const content = Object.keys(notes).map((path) => ({ type: 'diff', path, newText: 'x' }));
  const permission = { toolCall: { toolCallId: 'call', kind: 'edit', content }, options: [] };
  const { approvalId } = await play(thread, { permission });
  const { changes } = (await acp.read('approval', { approvalId })).presentation;
  expect(changes.map((change) => change.notes.join())).toEqual(
    Object.values(notes).map((note) => expect.stringContaining(note)),
  );
});

test('the terminal shows the input and the diff before it asks, and asks again when the file has changed', async () => {
  const file = newFile('lost\n');
  const prompt = scripted(world, MANAGE, ...overwrite('claude', file, `new${TAGS}\n`), say('Over.'));
  await using terminal = openTerminal(world, ['run', prompt, '--provider=claude']);
  for (const text of [`db${SPELLED}`, '"/data"', '[y]es']) await terminal.shows(text);
  terminal.type('n\n');
  for (const text of [`? Change ${file.name}`, '-lost', `+new${SPELLED}`, '[y]es']) await terminal.shows(text);
  appendFileSync(file.path, 'mine\n');
  terminal.type('y\n');
  for (const text of ['nothing was allowed', '-mine', '[y]es']) await terminal.shows(text);
  const [{ id, presentation }] = await world.hq.approvals.pending();
  await using reader = openTerminal(world, ['approval', '--approval-id', id]);
  for (const text of [presentation.digest, '-mine', SPELLED]) await reader.shows(text);
  terminal.type('n\n');
  await terminal.shows('Over.');
  expect(file.read()).toBe('lost\nmine\n');
});

describe('the page', () => {
  let browser;
  let page;
  beforeAll(async () => {
    browser = await openBrowser();
    page = await openPage(browser, (await world.read('http-open')).link);
  });
  afterAll(() => browser.close());

  test('keeps a plan as it was opened, draws all of its diff, and approves only after a new reading', async () => {
    const files = planFiles(world.workspaceRoot);
    const plan = world.hq.plans.at(files.directory);
    await plan.approve();
    const lines = Array.from({ length: 1600 }, (_unused, index) => `Line ${index + 1}\n`).join('');
    files.edit('plan.md', 'CSV files.\n', `CSV files.${TAGS}\n${lines}`);
    await page.visit('plans', files.directory);
    const card = page.getByRole('region', { name: 'Approval' });
    expect(await card.innerText()).toMatch(/CSV files\.\\u\{e0072\}[\s\S]*\+Line 1600/);

    // Changed while the click is on its way.
    await page.route('**/api/plan', (route) => {
      if (route.request().postDataJSON().command.kind === 'approve') files.edit('plan.md', 'Line 1\n', 'Swapped\n');
      return route.continue();
    });
    await page.button('Approve plan').click();
    await card.getByText('has changed since you opened it').waitFor();
    await page.unroute('**/api/plan');
    await page.button('Read the files again').click();
    await card.getByText('Swapped').waitFor();

    // Noticed by another reader.
    files.edit('plan.md', 'Swapped', 'Exchanged');
    await plan.status();
    await card.getByText('has changed since you opened it').waitFor();
    expect([await page.button('Approve plan').count(), await card.getByText('Exchanged').count()]).toEqual([0, 0]);
    expect((await plan.status()).approvals.plan).toBeNull();
    await page.button('Read the files again').click();
    await page.button('Approve plan').click();
    await page.getByText('Approved by').waitFor();
    expect((await plan.read('review', {})).approved.plan).toContain('Exchanged');

    const clone = planFiles(world.workspaceRoot, { name: 'clone' });
    for (const name of ['plan.md', 'coordination.json']) clone.write(name, files.read(name));
    await page.visit('plans', clone.directory);
    await card.getByText('The plan was approved by').waitFor();
    await page.button('Accept these decisions').click();
    await card.waitFor({ state: 'detached' });
    expect((await world.hq.plans.at(clone.directory).status()).state).toBe('ready');
  });

  test("shows a tool's input and a file's fate, allows only what it drew, and sends the answer that is chosen", async () => {
    const file = newFile('- milk\n');
    const question = { kind: 'ask', questions: [{ question: `Go on?${TAGS}`, options: ['Yes', 'No'] }] };
    const thread = await world.hq.threads.create({ provider: 'claude' });
    const prompt = scripted(
      world,
      MANAGE,
      ...overwrite('claude', file, '- eggs\n'.repeat(1600)),
      question,
      question,
      say('Over.'),
    );
    await thread.send(prompt).accepted;
    await page.visit('thread', thread.id);
    const card = page.locator('form.approval');
    await card.getByText('"/data"').first().waitFor();
    expect(await card.innerText()).toContain(`db${SPELLED}`);
    await page.button('Deny').click();

    await card.getByRole('heading', { name: `Change ${file.name}` }).waitFor();
    expect([
      await card.locator('.diff .removed').innerText(),
      (await card.innerText()).match(/\+- eggs/g).length,
    ]).toEqual(['-- milk\n', 1600]);
    // The edit comes after the click, since a page that has seen it offers no Allow.
    const editFirst = (route) => {
      appendFileSync(file.path, 'mine\n');
      return route.continue();
    };
    await page.route('**/api/action', editFirst, { times: 1 });
    await page.button('Allow').click();
    await card.getByText('nothing is allowed yet').waitFor();
    expect([await page.button('Allow').count(), file.read()]).toEqual([0, '- milk\nmine\n']);
    await page.button('Show it as it is now').click();
    await card.getByText('-mine').waitFor();
    await page.button('Deny').click();

    const [own, no] = [card.getByRole('textbox'), card.getByRole('radio', { name: 'No', exact: true })];
    await card.getByText(`Go on?${SPELLED}`).waitFor();
    await own.fill('Typed first');
    await no.check();
    expect(await violationsOf(page)).toEqual([]);
    const [first] = await world.hq.approvals.pending();
    await page.button('Answer').click();
    await world.event(thread.id, ({ type, sequence }) => type === 'approval-requested' && sequence > first.sequence);
    await page.waitForFunction(() => document.querySelector('form.approval input[type=text]')?.value === '');
    await no.check();
    await own.fill('Typed last');
    expect(await no.isChecked()).toBe(false);
    await page.button('Answer').click();
    await page.conversation.getByText('Over.').waitFor();
    const answers = world.model.requests
      .filter((each) => each.prompt === prompt)
      .slice(-2)
      .map(({ toolOutput }) => toolOutput);
    expect(answers).toEqual([expect.stringContaining('="No"'), expect.stringContaining('="Typed last"')]);
    expect(page.problems).toEqual([]);
  });
});
