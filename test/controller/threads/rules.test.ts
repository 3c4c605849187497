import { afterAll, beforeAll, expect, test } from 'bun:test';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { fakeWorld } from '../../support/fake-provider.ts';
import { rejection } from '../../support/world.ts';

let world;
let threadId;
beforeAll(async () => {
  world = await fakeWorld();
  ({ threadId } = await world.create());
  mkdirSync(join(world.workspaceRoot, '.git'));
  for (const [name, target] of Object.entries({ out: world.root, dangling: join(world.root, 'nothing'), git: '.git' }))
    symlinkSync(target, join(world.workspaceRoot, name));
});
afterAll(() => world[Symbol.asyncDispose]());

/** What becomes of a request under these rules: `accept`, `decline` or `ask`. */
async function verdict(rules, kind, fields, reply) {
  const { sequence } = await world.act({ kind: 'thread-rules-set', threadId, rules });
  const id = crypto.randomUUID();
  const presentation = {
    title: '',
    detail: '',
    command: null,
    files: [],
    tool: null,
    decisions: ['accept', 'decline'],
    questions: [],
    ...fields,
  };
  const { events } = world.fake.sessions[0];
  events.prompt({ id, turnId: null, kind, isBlocking: true, presentation });
  const { approvalId } = await world.event(threadId, ({ type }) => type === 'approval-requested', sequence);
  if (reply) await world.hq.approvals.reply(approvalId, reply);
  const { replyActionId } = await world.read('approval', { approvalId });
  if (replyActionId) await world.settled({ id: replyActionId });
  else events.promptExpired(id);
  return world.fake.replies.find(({ promptId }) => promptId === id)?.response.decision ?? 'ask';
}

test.each([
  ['git status', 'accept'],
  ['git status --short src/a.ts', 'accept'],
  [`git status "a; b" 'c $(d)' e\\&f`, 'accept'],
  ['git stash', 'ask'],
  ['sudo git status', 'ask'],
  ...[
    ' && touch x',
    '; touch x',
    ' | sh',
    ' & touch x',
    '\ntouch x',
    ' $(touch x)',
    ' `touch x`',
    ' "$(touch x)"',
    ' > x',
    ' <(touch x)',
    ' $HOME',
    " #'\ntouch x #'",
    ' "open',
  ].map((tail) => [`git status${tail}`, 'ask']),
  ['git status && rm  -rf "x"', 'decline'],
  ['git status $(rm x)', 'decline'],
  ['X=1 rm x', 'decline'],
  ['if true; then rm x; fi', 'decline'],
  ...['rm', '/bin/rm x', 'sudo -u me rm x', 'ls | xargs rm', `bash -c 'rm x'`, 'r\\\nm x'].map((each) => [
    each,
    'decline',
  ]),
  ['echo rm x', 'ask'],
])('allowing "git status*" and denying "rm *": %j is left to %s', async (command, expected) => {
  expect(await verdict({ allow: [' Command: git status*'], deny: ['command:rm *'] }, 'command', { command })).toBe(
    expected,
  );
});

test.each([
  [['src/a.ts'], 'accept'],
  [['.github/b.ts', 'c.ts'], 'accept'],
  [['a.ts', 'b.js'], 'ask'],
  ...[
    '../a.ts',
    '/etc/a.ts',
    '~/a.ts',
    'out/a.ts',
    'out/../a.ts',
    '.git/a.ts',
    '.GIT/a.ts',
    'git/a.ts',
    'sub/.claude/a.ts',
    '.codex/a.ts',
  ].map((path) => [[path], 'ask']),
  [['a.ts', 'deep/.ENV'], 'decline'],
  [['secrets/a.ts'], 'decline'],
])('allowing "*.ts" and denying ".env" and "secrets/**": %j is left to %s', async (files, expected) => {
  expect(await verdict({ allow: ['file:*.ts'], deny: ['file:.env', 'file:secrets/**'] }, 'file', { files })).toBe(
    expected,
  );
});

test.each([
  ['file:**', 'file', { files: ['dangling'] }, 'ask'],
  ['file:**', 'file', { files: [] }, 'ask'],
  ['file:.git/config', 'file', { files: ['.git/config'] }, 'accept'],
  ['file:a.txt', 'file', { files: ['deep/a.txt'] }, 'ask'],
  ['file:src/', 'file', { files: ['src/deep/a.ts'] }, 'accept'],
  ['file:src/*', 'file', { files: ['src/deep/a.ts'] }, 'ask'],
  ['file:src', 'file', { files: ['src/.git/config'] }, 'ask'],
  ['file:app/[id]/*.{ts,tsx}', 'file', { files: ['app/[id]/a.tsx'] }, 'accept'],
  ['file:app/[id]/*.{ts,tsx}', 'file', { files: ['app/i/a.tsx'] }, 'ask'],
  ['command:touch made', 'command', { command: 'touch made', cwd: '/etc' }, 'ask'],
  ['tool:Read', 'tool', { tool: 'Read', files: ['/etc/passwd'] }, 'ask'],
  ['tool:*', 'tool', { tool: 'WebFetch' }, 'accept'],
  ['tool:*', 'tool', { tool: 'Read', files: ['/etc/passwd'] }, 'ask'],
  ['tool:Bash', 'command', { tool: 'Bash', command: 'ls; id' }, 'accept'],
  ['tool:Bash', 'command', { tool: 'Bash', command: 'ls $(id)' }, 'ask'],
  ['tool:Bash', 'command', { tool: 'Bash', command: 'ls > x' }, 'ask'],
  ['tool:Write', 'file', { tool: 'Write', files: ['.git/config'] }, 'ask'],
  ['tool:*', 'question', { tool: 'AskUserQuestion' }, 'ask'],
  ['command:*', 'permission', { command: 'ls' }, 'ask'],
])('allowing %j: the %s request %j is left to %s', async (rule, kind, fields, expected) => {
  expect(await verdict({ allow: [rule] }, kind, fields)).toBe(expected);
});

test.each([
  ['command', { command: 'ls *.ts' }, { command: 'ls secret.ts' }],
  ['file', { files: ['app/[id]*.ts'] }, { files: ['app/i.ts'] }],
])('"always" for a %s makes no wildcard of what it holds', async (kind, same, other) => {
  await verdict({}, kind, same, 'always');
  const { rules } = await world.thread(threadId);
  expect([await verdict(rules, kind, same), await verdict(rules, kind, other)]).toEqual(['accept', 'ask']);
});

test.each(['secrets', 'secrets/', '/app/(auth)/secrets/**', './app/(auth)', 'app/(auth)/**', 'app/*'])(
  'denying %j covers what is in that folder',
  async (pattern) => {
    const rules = { allow: ['file:**'], deny: [`file:${pattern}`, 'file:workspace'] };
    expect(await verdict(rules, 'file', { files: ['app/(auth)/secrets/key'] })).toBe('decline');
    expect(await verdict(rules, 'file', { files: ['lib/auth/key'] })).toBe('accept');
  },
);

test('a negated rule is refused, and so is "always" for a tool that names one file', async () => {
  expect((await rejection(verdict({ allow: ['file:!src/gen/**'] }))).message).toContain('negated');
  expect((await rejection(verdict({}, 'tool', { tool: 'Read', files: ['notes.txt'] }, 'always'))).message).toContain(
    'No rule can stand',
  );
});

test.each([
  ['command:touch:*', { command: 'touch x' }],
  ['command:git push', { command: 'git -C sub push --force' }],
  ['tool:Bash(touch:*)', { command: 'touch x' }],
  ['tool:mcp__github', { tool: 'mcp__github__merge' }],
  ['file:~/x', { files: [() => join(world.root, 'x')] }],
  ['file:$HOME/.ssh/*', { command: 'cat ~/.ssh/id' }],
  ['file:*.[pP]em', { files: ['keys/a.pem'] }],
  ['file:./a//./b', { files: ['a/b'] }],
  ['file:cafe\u0301', { files: ['caf\u00e9/menu'] }],
  ['file:caf\u00e9', { files: ['cafe\u0301/menu'] }],
  ['file:.env', { command: 'grep KEY <".env"' }],
  ['file:.env', { command: `python -c "open('.env')"` }],
  ['file:.git', { command: 'ls .g?t' }],
  ['command:git clean', { command: 'git --git-dir .git --work-tree . clean -f' }],
  ['command:git clean', { command: 'git -c user.name="A B" clean -f' }],
  ...['FOO="a; b" rm x', '2>/dev/null rm x', '>out 2>&1 rm x', 'time -p rm x', 'flock lock rm x'].map((command) => [
    'command:rm *',
    { command },
  ]),
  ['file:.git/config', { command: 'cat .g*/config' }],
  ['file:conf/prod.json', { command: 'cat "$PWD/conf/prod.json"' }],
  ['file:conf/my key', { command: 'cd conf && cat my\\ key' }],
])('denying %j covers %j', async (rule, fields) => {
  const files = fields.files?.map((path) => (typeof path === 'function' ? path() : path)) ?? [];
  expect(await verdict({ deny: [rule] }, 'command', { ...fields, files })).toBe('decline');
  expect(await verdict({ deny: [rule] }, 'command', { command: 'cat .env.example', tool: 'mcp__git__log' })).toBe(
    'ask',
  );
});

test.each([
  ['Bash(touch:*)', 'command:touch:*'],
  ['tool:Read(./.env)', 'file:./.env'],
  ['tool:WebFetch(domain:example.com)', 'tool:WebFetch'],
  ['tool:Read,Write', 'a rule of its own'],
  ['command:"rm *"', 'command:rm *'],
  ['file:src\\secret', '"/"'],
  ['file:.env,*.pem', 'a rule of its own'],
  ['file:.env *.pem', 'a rule of its own'],
  ['file:a/../.env', '".."'],
  ['command:cat|less', 'a rule of its own'],
  ['command:^cat', 'regular expression'],
  ['file:$XDG_CONFIG_HOME/x', '"~/"'],
])('%j could match nothing, and is refused with %j', async (rule, advice) => {
  expect((await rejection(verdict({ deny: [rule] }))).message).toContain(advice);
});

test('the rule that "always" makes for any file name covers that file, as an allowance and as a denial', async () => {
  const name = fc.string({ unit: fc.constantFrom(...'ab[]{}*?!(). é\u0301-'), minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(name, async (text) => {
    const files = [`dir/x${text}y`];
    await verdict({}, 'file', { files }, 'always');
    const { allow } = (await world.thread(threadId)).rules;
    expect([await verdict({ allow }, 'file', { files }), await verdict({ deny: allow }, 'file', { files })]).toEqual([
      'accept',
      'decline',
    ]);
  });
  await fc.assert(property, { seed: 16, numRuns: 60 });
});

test('a rule of no known type is refused', async () => {
  expect(
    (await rejection(world.act({ kind: 'thread-rules-set', threadId, rules: { allow: ['git status'] } }))).message,
  ).toContain('command:GLOB');
});

test('whatever a wildcard allows, bash runs nothing else for it', async () => {
  const pieces = fc.constantFrom(
    ' ',
    ' touch made ',
    ' touch made ',
    "'",
    "'",
    '"',
    '"',
    '\\',
    ';',
    '&&',
    '\n',
    '#',
    '$',
    '$(',
    ')',
    '`',
    '>made',
    '|',
    '2>&1',
    '>&made',
    '(',
    ' true ',
    '<<',
    '{',
    '}',
  );
  let allowed = 0;
  const property = fc.asyncProperty(fc.array(pieces, { maxLength: 6 }), async (tail) => {
    const command = `true ${tail.join('')}`;
    if ((await verdict({ allow: ['command:true*'] }, 'command', { command })) !== 'accept') return;
    allowed++;
    Bun.spawnSync(['bash', '-c', command], { cwd: world.workspaceRoot });
    expect(existsSync(join(world.workspaceRoot, 'made'))).toBe(false);
  });
  await fc.assert(property, {
    seed: Number(process.env.HQ_TEST_SEED ?? 7),
    numRuns: 400 * Number(process.env.HQ_TEST_SCALE ?? 1),
  });
  expect(allowed).toBeGreaterThan(20);
});

test.each([
  ['npm test 2>&1 | tail -5', 'accept'],
  ['npm   test >/dev/null && tail x || tail y; tail z\ntail w # done', 'accept'],
  ['(npm test; tail "$?") 2>&- | { tail -1; }', 'accept'],
  ['npm test > "logs/a b.txt" 2>> logs/errors < logs/in', 'accept'],
  ['cd logs && npm test > logs/out', 'accept'],
  ['npm test | sh', 'ask'],
  ['npm test --watch', 'ask'],
  ['PATH=. npm test', 'ask'],
  ['npm test > src.ts', 'ask'],
  ['npm test >& src.ts', 'ask'],
  ['{ npm test; } > src.ts', 'ask'],
  ['tail < secret', 'ask'],
  ['npm test > logs/../src.ts', 'ask'],
  ['npm test > logs/*', 'ask'],
  ['npm test > ~/logs/x', 'ask'],
  ['cd out && npm test > logs/x', 'ask'],
  ['cd - && npm test > logs/x', 'ask'],
  ['tail <<END\nx\nEND', 'ask'],
  ['tail x &', 'ask'],
  ['tail {a,$(id)}', 'ask'],
  ['tail *(e:id:)', 'ask'],
  ['for a in b; do tail x; done', 'ask'],
  ['tail x &&', 'ask'],
  [`tail x; $'\\x72m' y`, 'decline'],
])('each part of %j needs a rule: %s', async (command, expected) => {
  const rules = { allow: ['command:npm test', 'command:tail *', 'command:cd *', 'file:logs/**'], deny: ['command:rm'] };
  expect(await verdict(rules, 'command', { command })).toBe(expected);
});

test.each(['command', 'file', 'tool', 'plan'])(
  'with unmatched set to deny, nobody is asked about a %s',
  async (kind) => {
    expect(await verdict({ unmatched: 'deny' }, kind, { command: 'ls' })).toBe('decline');
    expect(await verdict({ unmatched: 'ask' }, kind, { command: 'ls' })).toBe('ask');
  },
);
