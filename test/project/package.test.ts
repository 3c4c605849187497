import { afterAll, beforeAll, expect, test } from 'bun:test';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { IS_THOROUGH } from '../support/matrix.ts';
import { createWorld, launch, NODE, PINNED, REPOSITORY } from '../support/world.ts';

const INSTALL_MS = 240_000;
/** The Node that was installed before this project brought its own. */
const HOST_NODE = process.env.npm_node_execpath ?? NODE;
const NPM = process.env.npm_execpath ?? Bun.which('npm');

/** These are replaced by programs that fail and leave a mark, since npm hides the failure of an optional package. */
const COMPILERS = ['cc', 'c++', 'gcc', 'g++', 'clang', 'clang++', 'make', 'cmake'];

const PROGRAM = `
import { connect, HqError } from 'jg-agent-hq';
import { ActionReceiptSchema, type IActionReceipt, PUBLIC_ERROR_CODES } from 'jg-agent-hq/contracts';
import { createSandbox } from 'jg-agent-hq/testing';
import { z } from 'zod';

const sandbox = await createSandbox(${JSON.stringify(PINNED)});
try {
  sandbox.model.on('Hello', [{ kind: 'say', text: 'Hi.' }]);
  const hq = await sandbox.connect();
  const turn = (await hq.threads.create({ provider: 'codex' })).send('Hello', { onApproval: () => 'accept' });
  const text: string | null = (await turn.result).text;
  const receipt: IActionReceipt = (await hq.request({ kind: 'action-receipt', actionId: turn.id })).result;
  // @ts-expect-error A status request has no such field in its result.
  (await hq.request({ kind: 'status' })).result.delivery;
  const error = await hq.threads.get('nobody').catch((thrown: unknown) => thrown);
  const isNotFound = error instanceof HqError && error.code === PUBLIC_ERROR_CODES['not-found'];
  sandbox.model.on('Count', [{ kind: 'json', value: { count: 2 } }]);
  const counted = await (await hq.threads.get(turn.threadId)).send('Count', { outputSchema: z.object({ count: z.int() }) }).result;
  const count: number = counted.status === 'completed' ? counted.structuredOutput.count : 0;
  console.log(count, text, ActionReceiptSchema.parse(receipt).completion, isNotFound, typeof connect);
} finally {
  await sandbox.close();
}
`;

let scratch;
let tarball;

/** npm needs the registry settings of this environment, but not the project's own programs or script variables. */
async function run(node, command, cwd) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(npm_(?!config_(registry|cache|userconfig))|ANTHROPIC|CLAUDE|OPENAI|CODEX)/.test(name),
  );
  const path = process.env.PATH.split(delimiter).filter((directory) => !directory.includes('node_modules'));
  const env = {
    ...Object.fromEntries(inherited),
    PATH: [join(scratch, node === NODE ? 'bin' : 'none'), join(scratch, 'compilers'), dirname(HOST_NODE), ...path].join(
      delimiter,
    ),
  };
  const { status, stdout, stderr } = await launch(command, { cwd, env }).finished;
  if (status !== 0) throw new Error(`${command.join(' ')} exited with ${status}\n${stdout}${stderr}`);
  return stdout;
}

beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), 'hq-package-'));
  mkdirSync(join(scratch, 'bin'));
  await Bun.$`ln -s ${NODE} ${join(scratch, 'bin/node')}`;
  mkdirSync(join(scratch, 'compilers'));
  for (const name of COMPILERS)
    writeFileSync(join(scratch, 'compilers', name), `#!/bin/sh\ntouch '${scratch}/compiled'\nexit 1\n`, {
      mode: 0o755,
    });
  await run(NODE, [NODE, NPM, 'pack', '--ignore-scripts', '--pack-destination', scratch], REPOSITORY);
  tarball = join(
    scratch,
    readdirSync(scratch).find((name) => name.endsWith('.tgz')),
  );
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }), INSTALL_MS);

async function installAndUse(node, specifier, ...flags) {
  const folder = mkdtempSync(join(scratch, 'consumer-'));
  writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
  await run(node, [node, NPM, 'install', '--no-audit', '--no-fund', ...flags, specifier], folder);
  expect(existsSync(join(scratch, 'compiled'))).toBe(false);
  expect(readdirSync(join(folder, 'node_modules/jg-agent-hq/dist')).sort()).toEqual([
    'THIRD-PARTY-NOTICES.txt',
    'node',
    'types',
  ]);

  writeFileSync(join(folder, 'program.ts'), PROGRAM);
  const options = ['--strict', '--skipLibCheck', 'false', '--module', 'nodenext', '--target', 'es2022'];
  await run(node, [join(REPOSITORY, 'node_modules/.bin/tsc'), ...options, 'program.ts'], folder);
  expect(await launch([node, 'program.js'], { cwd: folder, env: {} }).finished).toMatchObject({
    stdout: '2 Hi. completed true function\n',
    status: 0,
  });

  await using world = await createWorld();
  // Node 24 runs it, whichever installed it. The host's Node is then a client of the controller that this started.
  for (const runtime of [NODE, HOST_NODE]) {
    const cli = [runtime, join(folder, 'node_modules/.bin/jg-agent-hq'), 'run', 'Hello', '--provider=claude'];
    expect(await launch(cli, { cwd: world.workspaceRoot, env: world.env }).finished).toMatchObject({
      stdout: 'Done.\n',
      stderr: '',
      status: 0,
    });
  }
}

test(
  'the tarball passes both linters, installs with no compiler or optional package, type-checks and runs a turn',
  async () => {
    const tool = (name) => join(REPOSITORY, 'node_modules/.bin', name);
    await run(NODE, [tool('publint'), 'run', '--strict', tarball], scratch);
    await run(NODE, [tool('attw'), '--profile=esm-only', tarball], scratch);
    await installAndUse(NODE, tarball, '--omit=optional');
  },
  INSTALL_MS,
);

test.if(IS_THOROUGH)(
  "the tarball installs, type-checks and runs a turn on the host's Node, with no install script",
  () => installAndUse(HOST_NODE, tarball, '--ignore-scripts'),
  INSTALL_MS,
);

test.if(IS_THOROUGH)(
  'a Git URL builds itself, installs, type-checks and runs a turn',
  async () => {
    // A repository of the working tree as it stands, committed or not.
    const listed = await Bun.$`git ls-files -z --cached --others --exclude-standard`.cwd(REPOSITORY).text();
    for (const path of listed.split('\0').filter((each) => each && existsSync(join(REPOSITORY, each))))
      cpSync(join(REPOSITORY, path), join(scratch, 'source', path));
    await Bun.$`git init -q && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm Source`.cwd(
      join(scratch, 'source'),
    );
    await installAndUse(NODE, `git+file://${join(scratch, 'source')}`);
  },
  INSTALL_MS,
);
