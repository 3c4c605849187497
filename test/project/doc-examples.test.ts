// Runs every `sh` and `ts` block of the docs on the real CLIs. The blocks of one page share a project, and run in order.
// A `yaml` block becomes that project's configuration file.
import { expect, test } from 'bun:test';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { completed, packetOf } from '../support/delegation.ts';
import { blocksOf, PAGES } from '../support/docs.ts';
import { initRepository, write } from '../support/git.ts';
import { serveGitHub } from '../support/github.ts';
import { createHub, createTeam, pairDevice } from '../support/hub.ts';
import { createWorld, FORMS, launch, NODE, PINNED, PINNED_ACP, REPOSITORY, say } from '../support/world.ts';

/** The last command of a block may be one that runs until it is stopped. */
const SERVER = /^jg-agent-hq (serve|hub serve|hub connect)\b.*\n$/m;
const READY = { serve: '"kind":"ready"', 'hub serve': '"hub-ready"', 'hub connect': '"hub-connected"' };

const ON_ANY_PORT = { replace: { 'hub serve': 'hub serve --port 0' } };

const WITH_PASSING_TESTS = { replace: { '"npm test"': 'true' } };

async function hubWithTeam(stack) {
  const hub = stack.use(await createHub());
  const owner = await hub.person('Owner');
  return { hub, owner, team: await createTeam(owner) };
}

function fixesTheTest({ env, model }) {
  write(env.CLAUDE_CONFIG_DIR, { 'settings.json': '{"permissions": {"defaultMode": "acceptEdits"}}' });
  model.on(/Fix the flaky test$/, [{ kind: 'write', path: 'fix.txt', content: 'Fixed\n' }, say('Done.')]);
}

/** What a page takes for granted. Each may script the model, and return variables and texts to `replace` in the blocks. */
const SETUPS = {
  'docs/getting-started.md': ({ model }) =>
    model.on('Add a note', [{ kind: 'write', path: 'BUILD.md', content: 'npm ci\n' }, say('Done.')]),
  'docs/guides/worktrees.md': fixesTheTest,
  'docs/guides/pull-requests.md': (world, stack) => {
    fixesTheTest(world);
    stack.use(serveGitHub(world));
  },
  'docs/guides/handoff.md': (world) => {
    fixesTheTest(world);
    world.model.on('Review the change below', [{ kind: 'json', value: { summary: 'Fine.', findings: [] } }]);
  },
  'docs/guides/delegation.md': ({ model }) =>
    model.on(/\{"reason":/, ({ prompt }) => ({
      kind: 'json',
      value: {
        requestId: packetOf(prompt).requestId,
        childRequestIds: [],
        requiredAuthority: null,
        ...completed('Fixed.'),
      },
    })),
  'docs/guides/plans.md': () => WITH_PASSING_TESTS,
  'docs/guides/jobs.md': (world) => {
    fixesTheTest(world);
    return WITH_PASSING_TESTS;
  },
  'docs/guides/terminals.md': async ({ env, workspaceRoot }) => {
    const SESSION_ID = crypto.randomUUID();
    await launch([PINNED.claudePath, '-p', 'Hello', '--session-id', SESSION_ID], { cwd: workspaceRoot, env }).finished;
    return { env: { SESSION_ID } };
  },
  'docs/reference/cli.md': ({ env }) => {
    for (const name of ['api', 'web']) mkdirSync(join(env.HOME, 'code', name), { recursive: true });
  },
  'docs/hub/using.md': () => ON_ANY_PORT,
  'docs/hub/operating.md': () => ON_ANY_PORT,
  'docs/hub/connecting.md': async (_world, stack) => {
    const { hub, owner } = await hubWithTeam(stack);
    const { authorization_token } = await owner.ok('POST /v1/device-authorizations');
    return { replace: { 'https://hub.example.com': hub.url, 'gtd_…': authorization_token } };
  },
  'docs/hub/api.md': async (_world, stack) => {
    const { hub, owner, team } = await hubWithTeam(stack);
    const env = { SESSION: team.session_id, TOKEN: (await pairDevice(hub, owner)).token };
    return { env, replace: { 'https://hub.example.com': hub.url } };
  },
};

const examplesOf = (page) => blocksOf(page).filter(({ language }) => ['sh', 'ts', 'yaml'].includes(language));

async function runServer(code, options) {
  const [line, name] = code.match(SERVER);
  const server = launch(['bash', '-ec', code.replace(line, `exec ${line}`)], options);
  await server.printed(READY[name]);
  server.child.kill('SIGTERM');
  await server.finished;
}

test.each(PAGES.filter((page) => examplesOf(page).length > 0))('the examples in %s run', async (page) => {
  await using stack = new AsyncDisposableStack();
  const world = stack.use(await createWorld(page.endsWith('acp.md') ? { opencodePath: PINNED_ACP.opencodePath } : {}));
  const { workspaceRoot: cwd, root } = world;
  initRepository(cwd, { '.gitignore': 'node_modules\nexample.mts\n' });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(REPOSITORY, join(cwd, 'node_modules/jg-agent-hq'));
  symlinkSync(join(REPOSITORY, 'node_modules/zod'), join(cwd, 'node_modules/zod'));
  symlinkSync(FORMS.executable[0], join(root, 'bin/jg-agent-hq'));
  const { env, replace = {} } = (await SETUPS[page]?.(world, stack)) ?? {};
  const options = { cwd, env: { ...world.env, BROWSER: 'true', TMPDIR: root, ...env } };

  for (const { language, code: written } of examplesOf(page)) {
    const code = Object.entries(replace).reduce((text, [from, to]) => text.replaceAll(from, to), written);
    if (language === 'yaml') {
      write(cwd, { 'jg-agent-hq.yaml': code });
      continue;
    }
    if (SERVER.test(code)) {
      await runServer(code, options);
      continue;
    }
    write(cwd, { 'example.mts': code });
    const command = language === 'ts' ? [NODE, 'example.mts'] : ['bash', '-eo', 'pipefail', '-c', code];
    const { status, stdout, stderr } = await launch(command, options).finished;
    expect({ code, failure: status === 0 ? null : stderr, hasOutput: stdout !== '' }).toEqual({
      code,
      failure: null,
      hasOutput: true,
    });
  }
});
