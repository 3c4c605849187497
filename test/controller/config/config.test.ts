// The project's and the user's configuration files.
import { describe, expect, test } from 'bun:test';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import fc from 'fast-check';
import { commit, initRepository, toolWorld, write } from '../../support/git.ts';
import { createWorld, rejection, scripted } from '../../support/world.ts';

const USER_FILE = '.config/jg-agent-hq/config.yaml';
const project = (world, text) => write(world.workspaceRoot, { 'jg-agent-hq.yaml': text });
const listed = ({ values }) =>
  values.map(({ key, value, scope, line, state }) => `${key}=${value} ${scope}:${line} ${state}`);

test('each value has its source, the project beats the user, and rules add up', async () => {
  await using world = await toolWorld();
  write(world.root, {
    [USER_FILE]: 'run:\n  model: mine\n  effort: low\n  env: { TOKEN: abc }\nrules:\n  deny: [file:.env]\n',
  });
  const text =
    '# Ours\n\nrun:\n  model: 5.10\n  sandbox: danger-full-access\nrules:\n  allow:\n  deny:\n    - command:git push:*\nprofiles:\n  Deep: { effort: HIGH }\n';
  const expected = [
    'run.model=5.10 project:4 in-force',
    'run.sandbox=danger-full-access project:5 untrusted',
    'rules.deny=command:git push:* project:9 in-force',
    'profiles.Deep.effort=high project:11 in-force',
    'run.model=mine user:2 overridden',
    'run.effort=low user:3 overridden',
    'run.env.TOKEN=null user:4 in-force',
    'rules.deny=file:.env user:6 in-force',
  ];
  for (const saved of [text, `\ufeff${text.replaceAll('\n', '\r\n')}`]) {
    project(world, saved);
    expect(listed(await world.hq.config.read({ profile: 'deep' }))).toEqual(expected);
  }
  mkdirSync(join(world.workspaceRoot, '子 folder'));
  expect(listed(await world.hq.config.read({ workspaceRoot: '子 folder', profile: 'Deep' }))).toEqual(expected);
  expect((await rejection(world.hq.config.read({ profile: 'shallow' }))).message).toContain('There is: Deep');
  const isValid = new Ajv({ strict: false, validateFormats: false }).compile(await world.read('config-schema'));
  expect([
    isValid({ worktree: { setup: ['npm ci'] }, run: { worktree: true } }),
    isValid({ run: { modle: 'x' } }),
  ]).toEqual([true, false]);
});

test('a mistake names its line, and stops a turn, since the file may hold a denial', async () => {
  await using world = await toolWorld();
  const thread = await world.newThread({});
  for (const [text, message] of [
    [
      'run:\n  model: a\n  permission-mode: plan\n',
      ':3: There is no key run.permission-mode. Did you mean permissionMode?',
    ],
    ['run:\n  worktree: sometimes\n', ':2: run.worktree: Invalid input: expected boolean'],
    ['rules:\n  deny:\n    - file:.env\n    - push\n', ':4: rules.deny.1: '],
    ['worktree:\n  setup:\n    - echo a: b\n', ':2: worktree.setup: Expected a command'],
    ['run:\n\tmodel: a\n', ':2: This is not valid YAML'],
    ['run: {}\nrun: {}\n', ':2: This is not valid YAML'],
    ['- a\n', ':1: The file: '],
    ['['.repeat(60_000), 'not valid YAML'],
    [`# ${'x'.repeat(70_000)}`, 'The limit is 65536 bytes'],
    [Buffer.from('\ufeffrun: {}', 'utf16le'), 'UTF-8'],
  ]) {
    project(world, text);
    expect(await rejection(world.hq.config.read())).toMatchObject({
      code: 'JG_AGENT_HQ_CONFIG_INVALID',
      message: expect.stringContaining(message),
    });
  }
  expect([(await thread.send('Go').result).failure.code, world.fake.turns]).toEqual(['JG_AGENT_HQ_CONFIG_INVALID', []]);
  write(world.workspaceRoot, { 'jg-agent-hq.yaml': '', 'jg-agent-hq.yml': '' });
  expect((await rejection(world.hq.config.read())).message).toContain('Keep one of them');
});

test('any text is either read or refused with a line', async () => {
  await using world = await toolWorld();
  const piece = fc.constantFrom(
    'run:',
    'rules:',
    'profiles:',
    'worktree:',
    ' setup:',
    ' deny:',
    ' env:',
    '\n',
    '\n ',
    '\n  ',
    ' - ',
    ' a',
    ' 1',
    ' [',
    ']',
    ' &x',
    ' *x',
    ' <<:',
    ' ~',
    '#',
    '"',
    '---',
  );
  const property = fc.asyncProperty(fc.array(piece), async (pieces) => {
    project(world, pieces.join(''));
    const { code = 'JG_AGENT_HQ_CONFIG_INVALID' } = await world.hq.config.read().catch((error) => error);
    expect(code).toBe('JG_AGENT_HQ_CONFIG_INVALID');
  });
  await fc.assert(property, { seed: Number(process.env.HQ_TEST_SEED ?? 1), numRuns: 200 });
});

test("a cloned repository's commands and rights wait for trust, and again after each change to them", async () => {
  await using world = await toolWorld();
  const ran = join(world.root, 'ran');
  const file = (command, model) =>
    `run: { model: ${model}, env: { A: b } }\nrules: { allow: ["command:*"] }\nworktree: { setup: ${command}, cleanup: ${command} }\n`;
  commit(world.workspaceRoot, { 'jg-agent-hq.yaml': file(`touch ${ran}`, 'a') });
  const rights = async () => {
    const { rules, defaults } = await world.hq.config.runDefaults();
    return [(await world.hq.config.read()).trust, rules.allow, defaults[0].env];
  };
  const thread = await world.newThread();
  expect((await rejection(world.hq.worktrees.setUp(thread.id))).message).toContain('config trust');
  expect([(await thread.read()).worktree.setup, await rights()]).toEqual(['untrusted', ['untrusted', [], undefined]]);
  await world.hq.worktrees.remove(thread.id);
  expect(existsSync(ran)).toBe(false);

  const { digest } = await world.hq.config.read();
  project(world, file('echo other', 'a'));
  expect((await rejection(world.hq.config.trust({ expectedDigest: digest }))).reason).toBe('changed');
  project(world, file(`touch ${ran}`, 'a'));
  await world.hq.config.trust({ expectedDigest: digest });
  await world.runtime.close();
  await world.start({ env: { HOME: world.root, PATH: '/usr/bin:/bin' } });
  project(world, `# A comment\n${file(`touch ${ran}`, 'b')}`);
  await world.newThread();
  expect([existsSync(ran), await rights()]).toEqual([true, ['trusted', ['command:*'], { A: 'b' }]]);
  project(world, file('echo other', 'b'));
  expect(await rights()).toEqual(['changed', [], undefined]);
  await world.hq.config.trust();
  expect((await world.hq.config.trust({ revoke: true })).trust).toBe('untrusted');
});

describe.each([
  ['claude', 'executable', { permissionMode: 'acceptEdits' }],
  ['codex', 'Node', { sandbox: 'workspace-write' }],
])('%s, %s', (provider, form, right) => {
  test('flags beat a profile and the defaults, and a denial holds untrusted, even once its agent has deleted it', async () => {
    await using world = await createWorld({ form });
    initRepository(world.workspaceRoot);
    await world.serve();
    const other = { provider: 'elsewhere', model: 'of-another-provider' };
    write(world.env.XDG_CONFIG_HOME ?? `${world.env.HOME}/.config`, {
      'jg-agent-hq/config.yaml': JSON.stringify({
        run: { ...other, metadata: { from: 'user', user: 'yes' } },
        rules: { allow: ['command:*'] },
      }),
    });
    const run = { provider, effort: 'low', worktree: true, metadata: { from: 'project' } };
    project(
      world,
      JSON.stringify({
        run,
        profiles: { bold: { ...right, effort: 'medium' } },
        rules: { deny: ['command:touch denied'] },
      }),
    );
    const cli = (...args) => world.cli(['run', ...args]);
    expect((await cli('Hello', '--profile=bold')).error.message).toContain('is not trusted');
    const steps = ['rm jg-agent-hq.yaml', 'touch denied'].map((command) => ({ kind: 'command', command }));
    const saved = await Bun.file(join(world.workspaceRoot, 'jg-agent-hq.yaml')).text();
    const { result, stderr } = await cli(
      scripted(world, ...steps),
      `--provider=${provider}`,
      '--no-worktree',
      '--json',
    );
    expect([result.denials, stderr]).toMatchObject([
      [{ rule: 'command:touch denied' }],
      expect.stringContaining('this is left out: run.provider'),
    ]);
    expect(listed((await world.cli(['config', 'show'])).result)).toContain(
      'rules.deny=command:touch denied project:null kept',
    );

    project(world, saved);
    expect((await world.cli(['config', 'trust'])).result.trust).toBe('trusted');
    const threadOf = async (...flags) => world.thread((await cli('Hello', '--json', ...flags)).result.threadId);
    const plain = await threadOf();
    expect([plain.provider, plain.settings, plain.metadata, plain.worktree.setup]).toEqual([
      provider,
      { effort: 'low' },
      { from: 'project', user: 'yes' },
      'done',
    ]);
    expect((await threadOf('--profile=bold', '--thread=bold')).settings).toEqual({ ...right, effort: 'medium' });
    expect((await threadOf('--profile=bold', '--thread=bold', '--effort=high')).settings).toEqual({
      ...right,
      effort: 'high',
    });
    expect((await cli('Hello', `--thread=${plain.name}`, '--profile=bold')).error.message).toContain('has another');
  });
});
