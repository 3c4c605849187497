import { expect, test } from 'bun:test';
import { stripVTControlCharacters } from 'node:util';
import { addMcpServer } from '../../support/native-setup.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { openTerminal } from '../../support/terminal.ts';
import { plantFixture } from '../../support/transcripts.ts';
import { createWorld, say, scripted } from '../../support/world.ts';

const shared = sharedWorld('executable');
const HOSTILE = 'look \u001b]0;pwned\u0007\u001b[2J\u009b31m\r\u202e here';

async function onTerminal(world, args) {
  const terminal = openTerminal(world, args, '"$@"; echo "exit $?"');
  await terminal.shows('exit 0');
  return terminal.raw();
}

test('show prints a conversation for a person, with output folded unless asked', async () => {
  const { world } = shared;
  const { nativeId, address } = plantFixture(world.env, shared.folder(), 'tools-and-parallel-calls');
  const { stdout } = await world.cli(['show', nativeId.toUpperCase(), '--last=1']);
  expect(stdout.replace(/\d{4}-\d\d-\d\d [\d:]+/, 'TIME').split('\n')).toEqual([
    ...['Tools demo', `claude ${nativeId} ${address.workspaceRoot}`, ''],
    ...['User  TIME', '  @@BASH touch c.txt', ''],
    ...['claude', '  • Bash {"command":"touch c.txt","description":"Mock command"}', '    ✗ Declined', '  done', ''],
  ]);

  const file = shared.file();
  const opening = [file.user('go'), file.call('Bash', {})];
  file.write([...opening, file.result(opening[1], '1\n2\n3\n4\n5\nlast')]);
  expect((await world.cli(['show', file.nativeId])).stdout).toEndWith('      4\n      … 2 more lines\n');
  expect((await world.cli(['show', file.nativeId, '--full'])).stdout).toEndWith('      last\n');
});

test('show names the call of a result that stands apart from it, and drops colours', async () => {
  const file = shared.file();
  const [prompt, ...calls] = [
    file.user('go'),
    file.call('Read', { n: 1 }, { id: 'm' }),
    file.call('Read', { n: 2 }, { id: 'm' }),
  ];
  file.write([prompt, ...calls, file.result(calls[0], '\u001b[31mone\u001b[0m'), file.result(calls[1], 'two')]);
  expect((await shared.world.cli(['show', file.nativeId])).stdout).toEndWith(
    '  ↳ Read {"n":1}\n    ✓ one\n  ↳ Read {"n":2}\n    ✓ two\n',
  );
});

test('a Codex command of several lines is told from its output', async () => {
  await using world = await createWorld();
  const prompt = scripted(world, { kind: 'command', command: 'echo one\necho two' }, say('Done.'));
  await world.serve();
  const thread = await world.hq.threads.create({ provider: 'codex', name: 't' });
  await thread.send(prompt, { onApproval: () => 'accept' }).result;
  expect((await world.cli(['show', 't'])).stdout).toContain('  $ echo one\n    echo two\n    ✓ one\n      two\n');
  expect((await world.cli(['export', 't'])).stdout).toContain('echo two\n```\n\n```text\none\ntwo\n```');
});

test('export is whole, and in Markdown a message stays text', async () => {
  const { world } = shared;
  const file = shared.file();
  const texts = [
    `${'long '.repeat(20_000)}end`,
    '## User\n```\nunclosed',
    '<script>alert(1)</script> ````',
    '[a](javascript:x)',
    '**[a](src/a.ts)**',
  ];
  file.write([
    { type: 'custom-title', customTitle: '<b>Title</b>\n# x' },
    file.user(texts[0]),
    ...texts.slice(1).map((text) => file.answer(text)),
  ]);
  const { result } = await world.cli(['export', file.nativeId, '--format=JSON']);
  expect([result.thread.nativeId, result.items.map(({ text }) => text)]).toEqual([file.nativeId, texts]);
  const html = Bun.markdown.html((await world.cli(['export', file.nativeId])).stdout);
  expect(html).toContain(texts[0]);
  expect(html).toContain('<strong><a href="src/a.ts">a</a></strong>');
  expect(html).not.toMatch(/<script|<b>|href="javascript/);
  expect(html.replace(/<blockquote>.*?<\/blockquote>/gs, '').match(/<h\d>/g)).toEqual(['<h1>', '<h2>', '<h2>']);
});

test('no escape sequence in a history reaches the terminal', async () => {
  const { world } = shared;
  const file = shared.file(shared.folder('dir \u001b[2J'));
  const opening = [{ type: 'custom-title', customTitle: HOSTILE }, file.user(HOSTILE), file.call(HOSTILE, {})];
  const change = { toolUseResult: { filePath: HOSTILE, structuredPatch: [], content: HOSTILE } };
  file.write([...opening, file.result(opening[2], HOSTILE), file.result(opening[2], '', change), file.answer(HOSTILE)]);
  const id = file.nativeId;
  for (const args of [
    ['show', id],
    ['show', id, '--full'],
    ['export', id],
    ['export', id, '--json'],
    ['threads'],
    ['history-search', 'LOOK'],
    ['items', '--native-id', id],
    ['thread', '--native-id', id],
  ]) {
    // What is left once our own colours and the spinner are taken out.
    const raw = (await onTerminal(world, args)).replace(/\p{Cc}\[\d*[mK]/gu, '').replace(/\r\n?/g, '\n');
    expect([args, raw.includes('look'), raw.match(/[^\P{Cc}\n]|\u202e/gu)]).toEqual([args, true, null]);
  }
});

test('a long read shows its progress', async () => {
  const file = shared.file();
  for (let part = 0; part < 40; part++)
    file.write(
      Array.from({ length: 5000 }, () => file.user('Again')),
      'a',
    );
  expect(await onTerminal(shared.world, ['show', file.nativeId, '--last=1'])).toMatch(/Indexing \S+: \d+% of \d+ MB/);
});

test.each([
  [['show'], 'SESSION is required'],
  [['show', 'no such thing'], 'There is no thread or session "no such thing"'],
  [['show', 'x', '--last=0'], '--last takes'],
  [['export', 'x', '--format=pdf'], '--format is'],
  [['history-search'], 'Give the text'],
  [['history-search', ' '], 'Expected some text'],
  [['threads', '--provider=nobody'], 'There is no provider'],
])('%j says what is wrong', async (args, message) => {
  const { status, stdout, error } = await shared.world.cli(args);
  expect([status, stdout, error.message]).toEqual([1, '', expect.stringContaining(message)]);
});

test('ps, threads and a search cover both providers, with the results of their tools', async () => {
  await using world = await createWorld();
  addMcpServer(world);
  for (const provider of ['claude', 'codex']) {
    const prompt = scripted(
      world,
      { kind: 'tool', server: 'demo', name: 'shout', input: { word: 'straße' } },
      say('Shouted.'),
    );
    await world.cli(['run', prompt, `--provider=${provider}`, `--thread=on-${provider}`, '--allow=tool:*']);
    expect((await world.cli(['export', `on-${provider}`])).stdout).toContain('STRASSE');
  }
  await world.cli(['run', scripted(world, { kind: 'command', command: 'touch x' }), '--thread=on-claude']);
  const screen = async (...args) => stripVTControlCharacters(await onTerminal(world, args));
  expect(await screen('ps')).toMatch(
    /claude +waiting +running +thread +now +on-claude\s+\S+ +codex +idle +completed +thread +now +on-codex/,
  );
  expect((await screen('threads')).match(/on-\w+/g).sort()).toEqual(['on-claude', 'on-codex']);
  expect((await screen('history-search', 'Shouted')).match(/agent-message, now: Shouted\./g)).toHaveLength(2);
  const { data } = (await world.cli(['history-search', '--text=STRASSE'])).result;
  expect(data.map(({ provider }) => provider)).toEqual(['codex', 'claude', 'claude']);
  const { result } = await world.cli(['items', '--native-id=on-codex', '--kinds=user-message, agent-message']);
  expect(result.data.map(({ kind }) => kind)).toEqual(['agent-message', 'user-message']);
});
