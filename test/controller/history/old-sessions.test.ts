import { describe, expect, test } from 'bun:test';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { plantOldSession, plantRollout, startCodexServer } from '../../support/old-sessions.ts';
import { sharedWorld } from '../../support/shared-world.ts';
import { allRows, itemsOf, jsonLines, textsOf } from '../../support/transcripts.ts';
import { rejection, requestText, say, scripted } from '../../support/world.ts';

const MESSAGES = [
  'Count the apples',
  'There are seven.',
  'Write the note',
  'The note is written.',
  'Say goodbye',
  'Goodbye, 世界.',
];
const ONLY_MESSAGES = { kinds: ['user-message', 'agent-message'], limit: 2 };
const withoutLines = (pattern) => (text) => text.replace(new RegExp(`^.*(${pattern}).*\n`, 'gm'), '');
const adopt = ({ hq }, { address: { provider, workspaceRoot, nativeId } }) =>
  hq.threads.adopt(nativeId, { provider, workspaceRoot, operatorConfirmation: 'It is closed' });

describe('sessions that were saved elsewhere', () => {
  const shared = sharedWorld('executable');
  const plant = (name, edit) => plantOldSession(shared.world.env, shared.folder(), name, edit);
  const search = ({ address: { provider, workspaceRoot } }, text) =>
    shared.world.read('history-search', { provider, workspaceRoot, text });

  test.each([
    ['codex-exec', null],
    ['codex-editor', 'Fruit notes'],
    ['claude-editor', 'Fruit notes'],
  ])('%s, from an older CLI, is listed, shown, exported, searched and continued', async (name, title) => {
    const { world } = shared;
    const file = plant(name);
    const { provider, workspaceRoot, nativeId } = file.address;
    expect(await allRows(world, 'threads', { provider, workspaceRoot })).toMatchObject([
      { nativeId, name: title, preview: 'Count the apples', historyState: 'available' },
    ]);
    expect(await textsOf(world, file, ONLY_MESSAGES)).toEqual(MESSAGES);
    expect(await allRows(world, 'turns', { ...file.address, limit: 2 })).toHaveLength(3);

    for (const args of [['show', '--full'], ['export']]) {
      const { status, stdout } = await world.cli([...args, nativeId]);
      expect(status).toBe(0);
      expect(stdout).toMatch(/echo \$\(\(3 \+ 4\)\) apples.*7 apples.*seven.*Buy pears.*is written.*Goodbye/s);
      expect(stdout).not.toMatch(/ide_opened_file|IDE|environment_context|apply_patch/);
    }
    const [hit, ...others] = (await search(file, '7 APPLES')).data;
    expect(others).toEqual([]);
    const detail = ({ turnId }, nativeItemId) => world.read('item-detail', { ...file.address, turnId, nativeItemId });
    expect((await detail(hit, hit.nativeItemId)).command).toMatchObject({ command: 'echo $((3 + 4)) apples' });
    const [edit] = await itemsOf(world, file, { kinds: ['file-change'] });
    expect((await detail(edit, edit.id)).files).toMatchObject([{ added: 1, diff: '@@ -0,0 +1,1 @@\n+Buy pears\n' }]);
    expect(await textsOf(world, file, { ...ONLY_MESSAGES, turnId: edit.turnId })).toEqual(MESSAGES.slice(2, 4));
    expect((await search(file, 'fruit.ts')).data).toEqual([]);

    const thread = await adopt(world, file);
    const prompt = scripted(
      world,
      { kind: 'command', command: 'echo $((4 + 4)) plums', isSandboxed: true },
      say('Eight.'),
    );
    const turn = thread.send(prompt, { onApproval: () => 'accept' });
    await turn.result;
    expect(await requestText(world, prompt)).toContain('There are seven.');
    const live = (await world.read('live-items', { threadId: thread.id })).data;
    await thread.close();
    const items = await itemsOf(world, file, ONLY_MESSAGES);
    expect(items.map(({ text }) => text)).toEqual([...MESSAGES, prompt, 'Eight.']);
    expect(items.at(-2).provenance).toMatchObject({ source: 'host-action', actionId: turn.id });
    // The dashboard would show a message twice if its saved ID were not its live one.
    expect(items.slice(-2).map(({ id }) => id)).toEqual(
      live.filter(({ kind }) => kind.endsWith('message')).map(({ id }) => id),
    );
    expect((await search(file, '8 plums')).data).toHaveLength(1);
  });

  test('a message that was stopped in a legacy thread is still there after a restart', async () => {
    const { world } = shared;
    const file = plant('codex-exec');
    const thread = await adopt(world, file);
    const prompt = scripted(world, say('Half of it', { holdUntil: new Promise(() => {}) }));
    const turn = thread.send(prompt);
    for await (const event of turn) if (JSON.stringify(event).includes('Half of it')) break;
    await turn.interrupt();
    await turn.result;
    await world.cli(['stop']);
    await world.serve();
    expect(await textsOf(world, file, ONLY_MESSAGES)).toEqual([...MESSAGES, prompt, 'Half of it']);
  });

  test('a legacy thread of the pinned Codex has its messages, its scripts and their edits', async () => {
    const { world } = shared;
    const workspaceRoot = shared.folder();
    const { request, runTurn, stop } = await startCodexServer(world);
    const settings = { historyMode: 'legacy', approvalPolicy: 'never', sandbox: 'danger-full-access' };
    const { thread } = await request('thread/start', { cwd: workspaceRoot, ...settings });
    const command = { kind: 'command', command: 'echo $((4 + 5)) figs', isSandboxed: true };
    const prompt = scripted(world, command, { kind: 'write', path: 'a', content: 'b' }, say('Nine.'));
    await runTurn(thread.id, prompt);
    await stop();
    expect(thread.historyMode).toBe('legacy');
    const file = { address: { provider: 'codex', workspaceRoot, nativeId: thread.id } };
    const items = await itemsOf(world, file);
    expect(items.map(({ kind }) => kind)).toEqual(['user-message', 'tool', 'tool', 'file-change', 'agent-message']);
    expect((await search(file, '9 figs')).data).toMatchObject([{ nativeItemId: items[1].id }]);
  });

  test('a rollout from before turns had IDs has its commands in the right turns', async () => {
    const file = plant('codex-exec', withoutLines('task_started|task_complete'));
    const items = await itemsOf(shared.world, file);
    expect(items.map(({ kind }) => kind.split('-')[0]).join(' ')).toBe('user command agent user file agent user agent');
    expect(new Set(items.map(({ turnId }) => turnId)).size).toBe(3);
  });

  test('the other forms in which older rollouts saved calls are read', async () => {
    const patch = '*** Begin Patch\n*** Update File: a.txt\n@@\n-old\n+new\n*** End Patch';
    const called = (name, input) => ({ type: 'function_call', name, arguments: JSON.stringify(input) });
    const calls = [
      [
        called('shell', { command: ['bash', '-lc', 'ls none'] }),
        '{"output":"No such file","metadata":{"exit_code":2}}',
      ],
      [called('shell_command', { command: 'pwd' }), 'Exit code: 0\nWall time: 0 seconds\nOutput:\n/here'],
      [{ type: 'custom_tool_call', name: 'apply_patch', input: patch }, 'Success. Updated the following files:'],
      [called('shell', { command: ['apply_patch', patch] }), 'apply_patch verification failed'],
      [called('lookup', { word: 'pear' }), [{ type: 'input_text', text: 'A sweet fruit' }]],
    ];
    const records = calls
      .flatMap(([call, output], index) =>
        [call, { type: `${call.type}_output`, output }].map((each) => ({ ...each, call_id: `call_${index}` })),
      )
      .map((payload) => ({ timestamp: '2026-01-02T03:04:05.000Z', type: 'response_item', payload }));
    const file = plant('codex-exec', (text) =>
      text.replace(/"message":"Say goodbye".*\n/, (end) => end + jsonLines(records)),
    );
    const edit = `${file.address.workspaceRoot}/a.txt\n@@\n-old\n+new\n`;
    expect((await itemsOf(shared.world, file)).slice(-6, -1).map(({ text, outcome }) => [text, outcome])).toEqual([
      ['ls none\nNo such file', 'failed'],
      ['pwd\n/here', 'succeeded'],
      [edit, 'succeeded'],
      [edit, 'failed'],
      ['lookup {"word":"pear"}', 'succeeded'],
    ]);
    expect((await search(file, 'sweet fruit')).data).toHaveLength(1);
  });

  test('a newer rollout that was copied here reads as it does where it ran', async () => {
    const { world } = shared;
    const workspaceRoot = shared.folder();
    const thread = await world.hq.threads.create({ provider: 'codex', workspaceRoot });
    const steps = [{ kind: 'command', command: 'echo copied' }, { kind: 'write', path: 'a', content: 'b' }, say('Ok')];
    await thread.send(scripted(world, ...steps), { onApproval: () => 'accept' }).result;
    const { nativeId } = await thread.read();
    await thread.close();
    const sessions = join(world.env.CODEX_HOME, 'sessions');
    const name = readdirSync(sessions, { recursive: true }).find((each) => each.includes(nativeId));
    const copy = plantRollout(world.env, workspaceRoot, readFileSync(join(sessions, name), 'utf8'));

    const shown = async (address) => ({
      items: (await itemsOf(world, { address })).map(({ provenance, createdAt, ...item }) => item),
      turns: (await allRows(world, 'turns', address)).map(({ id, state }) => [id, state]),
    });
    expect(await allRows(world, 'threads', { provider: 'codex', workspaceRoot })).toHaveLength(2);
    const copied = await shown(copy.address);
    expect(copied.items.map(({ kind }) => kind)).toEqual(['user-message', 'command', 'file-change', 'agent-message']);
    expect(copied).toEqual(await shown({ ...copy.address, nativeId }));
  });

  test('a damaged record of a rollout leaves a notice in its place', async () => {
    const file = plant('codex-exec', (text) => text.replace('{"type":"agent_message"', '{{'));
    const texts = await textsOf(shared.world, file, { kinds: [...ONLY_MESSAGES.kinds, 'notice'] });
    expect(texts).toEqual(MESSAGES.with(1, 'GAP'));
  });

  test.each([
    ['is overwritten', () => 'garbage\n'],
    ['has lost the records that Codex shows', withoutLines('event_msg')],
  ])('a rollout that %s is unavailable or skipped, and never empty', async (_, spoil) => {
    const { world } = shared;
    const file = plant('codex-exec');
    expect((await search(file, 'seven')).data).toHaveLength(1);
    writeFileSync(file.path, spoil(readFileSync(file.path, 'utf8')));
    expect((await rejection(itemsOf(world, file))).code).toBe('JG_AGENT_HQ_UNAVAILABLE');
    for (const command of ['show', 'export']) {
      const { status, stdout, stderr } = await world.cli([command, file.nativeId]);
      expect({ status, stdout }).toEqual({ status: 1, stdout: '' });
      expect(stderr).toContain('damaged');
    }
    expect(await search(file, 'seven')).toMatchObject({ data: [], skipped: [{ nativeId: file.nativeId }] });
  });
});
