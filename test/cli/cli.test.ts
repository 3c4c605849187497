import { afterAll, beforeAll, describe, expect, test } from 'bun:test';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createWorld, FORMS, launch, say, scripted } from '../support/world.ts';

describe.each(['executable', 'Node'])('on %s', (form) => {
  let world;
  beforeAll(async () => {
    world = await createWorld({ form });
    await world.serve();
  });
  afterAll(() => world.close());
  const run = (args, options) => world.cli(['run', '--provider', 'codex', ...args], options);

  test('run appends piped input to the prompt, and closes a thread that it did not name', async () => {
    const prompt = scripted(world, say('Reviewed.'));
    const { status, stdout, result } = await run([prompt, '--json'], { input: '\ufeff-old\r\n+new 新\r\n' });
    expect(status).toBe(0);
    expect(JSON.parse(stdout)).toMatchObject({
      schemaVersion: 1,
      kind: 'run',
      result: { status: 'completed', text: 'Reviewed.', approvalId: null },
    });
    expect((await world.model.waitForRequest(prompt)).prompt).toBe(`${prompt}\n\n-old\r\n+new 新\r\n`);
    await world.reached(result.threadId, 'closed');
  });

  test('run does not hang on an input socket that its parent never closes', async () => {
    expect(await run(['Hello'], { input: null })).toMatchObject({ status: 0, stdout: 'Done.\n' });
  });

  test('run prints a long answer whole, and --stream prints it once', async () => {
    const text = 'x'.repeat(3_000_000);
    expect((await run([scripted(world, say(text))])).stdout.length).toBe(text.length + 1);
    const prompt = scripted(world, say(['a', 'b', 'c']));
    expect((await run([prompt, '--stream'])).stdout).toBe('abc\n');
    const lines = (await run([prompt, '--stream', '--json'])).stdout.trimEnd().split('\n').map(JSON.parse);
    expect(lines.filter(({ type }) => type === 'item-delta').map(({ text }) => text)).toEqual(['a', 'b', 'c']);
    expect(lines.at(-1).result.text).toBe('abc');
  });

  test('runs with one ID, at once, make one thread and one turn', async () => {
    const prompt = scripted(world, say('Once.'));
    const id = randomUUID();
    const runs = await Promise.all([1, 2, 3].map(() => run([prompt, '--id', id, '--json'])));
    expect(new Set(runs.map(({ stdout }) => stdout)).size).toBe(1);
    expect([runs[0].result.text, world.model.timesPrompted(prompt)]).toEqual(['Once.', 1]);

    const before = (await world.hq.threads.list()).length;
    expect((await run(['Other words', '--id', id])).error.kind).toBe('state-conflict');
    expect((await run([prompt, '--id', id, '--thread', 'elsewhere'])).error.kind).toBe('state-conflict');
    expect((await world.cli(['run', prompt, '--id', id, '--provider', 'claude'])).error.kind).toBe('state-conflict');
    expect(await world.hq.threads.list()).toHaveLength(before);
  });

  test('--timeout and --detach leave the turn running for wait', async () => {
    const gate = Promise.withResolvers();
    const prompt = scripted(world, say('In the end.', { after: gate.promise }));
    const late = await run([prompt, '--timeout', '0.05', '--json']);
    expect([late.status, late.result.status]).toEqual([4, 'timeout']);
    const detached = await run([prompt, '--detach']);
    gate.resolve();
    for (const id of [late.result.actionId, detached.stdout.trim()])
      expect((await world.cli(['wait', id])).stdout).toBe('In the end.\n');
  });

  test('Ctrl-C stops its own turn only, and the next run simply works', async () => {
    const thread = ['--provider=claude', '--thread=interrupted'];
    const prompt = scripted(world, { kind: 'hang' });
    const first = world.start(['run', prompt, ...thread]);
    await world.model.waitForRequest(prompt);
    const second = world.start(['run', 'Behind it', ...thread, '--json', '--stream']);
    await second.printed('"delivery":"queued"');
    second.child.kill('SIGINT');
    expect(await second.finished).toMatchObject({ status: 130, result: { status: 'canceled' } });
    expect((await world.read('managed-thread-name', { name: 'interrupted' })).state).toBe('running');
    first.child.kill('SIGINT');
    expect((await first.finished).status).toBe(130);
    expect((await world.cli(['run', 'Hello', ...thread])).stdout).toBe('Done.\n');
  });

  test('without a terminal, a run says what waits for a person, and deny and answer settle it', async () => {
    const questions = [
      { question: 'Which one?', options: ['Red', 'Blue'] },
      { question: 'Which ones?', options: ['Cat', 'Dog', 'Owl'], allowsMultiple: true },
    ];
    const prompt = scripted(
      world,
      { kind: 'command', command: 'touch denied' },
      { kind: 'ask', questions },
      say('Thanks.'),
    );
    const asked = await world.cli(['run', prompt, '--provider=claude', '--thread=asking']);
    const [, approvalId, actionId] = asked.stderr.match(/approve (\S+)[\s\S]*wait (\S+)/);
    expect([asked.status, asked.stderr]).toEqual([3, expect.stringContaining('Run touch denied')]);
    const behind = await world.cli(['run', 'Behind it', '--thread=asking', '--json']);
    expect([behind.status, behind.result.approvalId]).toEqual([3, approvalId]);
    expect((await world.cli(['answer', approvalId, 'Red'])).error.message).toContain('not a question');
    await world.cli(['deny', approvalId]);

    const { result } = await world.cli(['wait', actionId, '--json']);
    expect((await world.cli(['answer', result.approvalId, 'Red'])).error.message).toContain(
      'one answer for each question',
    );
    expect((await world.cli(['answer', result.approvalId, '2', 'owl, cat'])).status).toBe(0);
    expect((await world.cli(['wait', actionId])).stdout).toBe('Thanks.\n');
    expect((await world.model.waitForRequest(prompt, 2)).toolOutput).toMatch(/Blue[\s\S]*Owl, Cat/);
    expect(existsSync(join(world.workspaceRoot, 'denied'))).toBe(false);
  });

  test('watch replays from a cursor, follows, and leaves quietly when its reader does', async () => {
    const { result } = await run(['Hello', '--thread=watched', '--json']);
    const watch = world.start(['watch', '--thread-id=watched', '--after-sequence=0']);
    await watch.printed('"subscribed"');
    await run([scripted(world, say('Live text')), '--thread=watched']);
    const events = (await watch.printed('Live text')).split('\n').slice(0, -1).map(JSON.parse);
    expect(events[0]).toMatchObject({ type: 'thread-created', threadId: result.threadId });
    watch.child.stdout.destroy();
    await run(['More', '--thread=watched']);
    expect(await watch.finished).toMatchObject({ status: 0, stderr: '' });
  });

  test('request takes JSON as editors save it', async () => {
    const { result } = await world.cli(['request'], { input: '\ufeff\r\n{\r\n  "kind": "status"\r\n}\r\n\r\n' });
    expect(result.allowedRoots).toEqual([world.workspaceRoot]);
  });

  test.each([
    ['nothing', '', 'is empty'],
    ['broken JSON', '{"kind": "sta', 'not valid JSON'],
    ['UTF-16', Buffer.from('\ufeff{"kind":"status"}', 'utf16le'), 'not UTF-8'],
    ['no object', 'null', 'JSON object'],
    ['an unknown kind', '{"kind":"constructor"}', 'one of: status'],
    ['an unknown field', '{"kind":"status","verbose":true}', 'verbose'],
    ['a wrong field', '{"kind":"actions","threadId":"nope"}', 'threadId: Expected a UUID'],
    ['5 MiB', JSON.stringify({ kind: 'status', pad: 'x'.repeat(5 << 20) }), '4 MiB'],
    ['deep nesting', `{"kind":"status","a":${'['.repeat(500_000)}${']'.repeat(500_000)}}`, 'nested deeper'],
  ])('request refuses %s and names the cause', async (_name, input, message) => {
    const { status, stdout, error } = await world.cli(['request'], { input });
    expect([status, stdout, error.kind]).toEqual([1, '', 'invalid-request']);
    expect(error.message).toContain(message);
  });

  test.each([
    [['launch'], 'no command "launch"'],
    [['status', '--verbose'], 'There is no flag --verbose'],
    [['run'], 'nothing to send'],
    [['run', 'Hi', '--id', '7'], 'UUID'],
    [['run', 'Hi', '--timeout', 'soon'], '--timeout takes a number'],
    [['run', 'Hi', '--provider', 'gpt'], 'codex, claude'],
    [['run', 'Hi', '--thread', 'two words'], 'ASCII letters'],
    [['approve'], 'APPROVAL_ID is required'],
    [['actions'], '--thread-id is required'],
    [['managed-threads', '--limit', '999'], 'limit'],
  ])('%j is refused with its reason', async (args, message) => {
    const { status, error } = await world.cli(args);
    expect([status, error.message]).toEqual([1, expect.stringContaining(message)]);
  });

  test('a workspace outside the roots is refused, through a link too', async () => {
    const outside = join(world.root, 'workspace-next-door');
    mkdirSync(outside);
    symlinkSync(outside, join(world.workspaceRoot, 'link'));
    for (const path of [outside, 'link', 'link/missing', '..']) {
      const { error } = await run(['Hello', '--workspace-root', path]);
      expect([error.kind, error.message]).toEqual([
        'access-denied',
        expect.stringContaining('outside the allowed roots'),
      ]);
    }
    expect((await run(['Hello', '--workspace-root', 'missing'])).error.message).toContain('does not exist');
    mkdirSync(join(world.workspaceRoot, 'sub 目录'));
    expect((await run(['Hello', '--workspace-root', 'sub 目录'])).status).toBe(0);
  });

  test('help lists commands by topic, and a wrong command names the right one', async () => {
    expect((await world.cli(['--help'])).stdout).toMatch(/^ {2}run +Send a prompt/m);
    for (const args of [['task'], ['help', 'task'], ['task', '--help']])
      expect((await world.cli(args)).stdout).toMatch(/^ {2}task run +Give a goal/m);
    expect((await world.cli(['thread'])).stdout).toMatch(/^ {2}thread list +List threads/m);
    expect((await world.cli(['action', 'wait', '-h'])).stdout).toContain('--until <native-id|delivered|settled>');
    expect((await world.cli(['login'])).error.message).toContain('Did you mean "account-login"');
    expect((await world.cli(['aprove'])).error.message).toContain('Did you mean "approve"?');
  });

  test('a client warns when the controller is another version', async () => {
    const { stderr } = await launch([...FORMS['Bun from source'], 'status'], { env: world.env }).finished;
    expect(stderr).toMatch(/controller is version \d.*this client is source/);
  });
});

test('the executable ignores the .env and bunfig.toml of the folder that it runs in', async () => {
  await using world = await createWorld();
  const { JG_AGENT_HQ_STATE_ROOT: _stateRoot, ...env } = world.env;
  const planted = join(world.root, 'planted');
  writeFileSync(join(world.workspaceRoot, '.env'), `JG_AGENT_HQ_STATE_ROOT=${planted}\n`);
  writeFileSync(join(world.workspaceRoot, 'bunfig.toml'), 'preload = ["./preload.js"]\n');
  writeFileSync(join(world.workspaceRoot, 'preload.js'), 'console.log("preloaded")');
  const options = { cwd: world.workspaceRoot, env };

  const plainBun = await launch([process.execPath, '--print', 'process.env.JG_AGENT_HQ_STATE_ROOT'], options).finished;
  expect(plainBun.stdout).toBe(`preloaded\n${planted}\n`);
  const { stdout, error } = await launch([...FORMS.executable, 'status'], options).finished;
  expect([stdout, error.message]).toEqual([
    '',
    expect.stringContaining(join(env.HOME, '.local/state/jg-agent-hq/workspace-')),
  ]);
});

test('a project has one state root from any of its folders, and the home directory is never a default workspace', async () => {
  await using world = await createWorld();
  const { JG_AGENT_HQ_STATE_ROOT: _stateRoot, ...rest } = world.env;
  const env = { ...rest, XDG_STATE_HOME: join(world.root, 'xdg') };
  const cwd = join(world.workspaceRoot, 'deep/inside');
  mkdirSync(cwd, { recursive: true });
  mkdirSync(join(world.workspaceRoot, '.git'));
  try {
    expect((await world.cli(['managed-threads'], { env, cwd })).status).toBe(0);
    expect((await world.cli(['status'], { env })).result.allowedRoots).toEqual([world.workspaceRoot]);
    for (const wide of [env.HOME, '/'])
      expect((await world.cli(['run', 'Hello'], { env, cwd: wide })).error.message).toContain('too wide');
    expect(readdirSync(join(env.XDG_STATE_HOME, 'jg-agent-hq')).sort()).toEqual([
      'projects',
      expect.stringMatching(/^workspace-/),
    ]);
  } finally {
    await world.cli(['stop'], { env });
  }
});
