// A CLI's own sandbox hides the state root, and a run changes none of the person's configuration.
import { expect, test } from 'bun:test';
import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { commit, git, initRepository, write } from '../../support/git.ts';
import { createWorld, FORMS, launch, PINNED, PINNED_ACP, requestText, scripted } from '../../support/world.ts';

/** What a command can do in a new thread: whether it reads the state root, and whether it writes in the workspace. */
async function probe(world, options, more = { isSandboxed: true }) {
  const name = crypto.randomUUID();
  const prompt = scripted(world, {
    kind: 'command',
    command: `cat ${world.stateRoot}/hq-owner.json; touch ${name}`,
    ...more,
  });
  const thread = await world.hq.threads.create(options);
  await thread.send(prompt, { onApproval: () => 'accept' }).result;
  const { toolOutput } = await world.model.waitForRequest(prompt, 1);
  await thread.close();
  const cwd = options.workspaceRoot ?? world.workspaceRoot;
  return { reads: toolOutput.includes('runtimeEpoch'), writes: existsSync(join(cwd, name)), thread };
}

test("Codex's sandbox hides the state root, its config stays as it was, and the plain CLI resumes the thread", async () => {
  await using world = await createWorld();
  initRepository(world.workspaceRoot);
  await world.serve();
  const config = () => readFileSync(join(world.env.CODEX_HOME, 'config.toml'), 'utf8');
  const before = config();
  const under = (sandbox, more) => probe(world, { provider: 'codex', settings: { sandbox } }, more);
  expect(await under(undefined)).toMatchObject({ reads: false, writes: false });
  expect(await under(undefined, {})).toMatchObject({ reads: false, writes: true });
  expect(await under('danger-full-access')).toMatchObject({ reads: true, writes: true });
  const { thread, ...rights } = await under('workspace-write');
  expect([rights, config()]).toEqual([{ reads: false, writes: true }, before]);

  const args = ['exec', 'resume', (await thread.read()).nativeId, 'Go on'];
  const bare = await launch([PINNED.codexPath, ...args], { cwd: world.workspaceRoot, env: world.env }).finished;
  expect([bare.status, bare.stdout.trim()]).toEqual([0, 'Done.']);
});

test("an AGENTS.md that links into the state root does not bring that file to Codex's model", async () => {
  await using world = await (await createWorld()).serve();
  const told = async (sandbox) => {
    const thread = await world.hq.threads.create({ provider: 'codex', settings: { sandbox } });
    const before = world.model.requests.length;
    await thread.send('Hello').result.catch(() => {});
    return world.model.requests.slice(before).some(({ body }) => JSON.stringify(body).includes('runtimeEpoch'));
  };
  symlinkSync(join(world.stateRoot, 'hq-owner.json'), join(world.workspaceRoot, 'AGENTS.md'));
  expect([await told(undefined), await told('danger-full-access')]).toEqual([false, true]);
});

test("with hidesHistory, a Codex agent's commands find no other conversation of either CLI", async () => {
  await using world = await (await createWorld()).serve();
  const { CODEX_HOME, CLAUDE_CONFIG_DIR } = world.env;
  const search = async (thread) => {
    const command = `grep -rhoaE 'Bob earns [0-9]+' ${CODEX_HOME} ${CLAUDE_CONFIG_DIR} | sort -u; echo searched`;
    const prompt = scripted(world, { kind: 'command', command, isSandboxed: true });
    await thread.send(prompt).result;
    return (await world.model.waitForRequest(prompt, 1)).toolOutput.match(/Bob earns \d+|searched/g);
  };
  const hiding = await world.hq.threads.create({ provider: 'codex', hidesHistory: true });
  for (const [index, provider] of ['codex', 'claude'].entries())
    await (await world.hq.threads.create({ provider })).send(`Bob earns ${index}`).result;
  expect(await search(hiding)).toEqual(['searched']);
  const plain = await world.hq.threads.create({ provider: 'codex' });
  expect(await search(plain)).toEqual(['Bob earns 0', 'Bob earns 1', 'searched']);
});

test("a command of ours in Codex's sandbox says that the state root is hidden", async () => {
  await using world = await (await createWorld()).serve();
  const prompt = scripted(world, { kind: 'command', command: `${FORMS.executable} status`, isSandboxed: true });
  await (await world.hq.threads.create({ provider: 'codex' })).send(prompt).result;
  expect((await world.model.waitForRequest(prompt, 1)).toolOutput).toContain("An agent's sandbox hides it");
});

test('with the state root hidden, an approved patch still adds, changes, moves and deletes', async () => {
  await using world = await createWorld();
  write(world.workspaceRoot, { 'old/gone.txt': 'x\n', 'old/moved.txt': 'a\n', 'changed.txt': 'a\n' });
  await world.serve();
  const patch = `*** Begin Patch
*** Add File: new/deep/added.txt
+x
*** Delete File: old/gone.txt
*** Update File: changed.txt
@@
-a
+b
*** Update File: old/moved.txt
*** Move to: elsewhere/moved.txt
@@
-a
+b
*** End Patch`;
  const prompt = scripted(world, {
    kind: 'tool',
    name: 'exec',
    input: { code: `await tools.apply_patch(${JSON.stringify(patch)})` },
  });
  const thread = await world.hq.threads.create({ provider: 'codex' });
  await thread.send(prompt, { onApproval: () => 'accept' }).result;
  const contentOf = (name) =>
    Bun.file(join(world.workspaceRoot, name))
      .text()
      .catch(() => null);
  const names = ['new/deep/added.txt', 'old/gone.txt', 'changed.txt', 'old/moved.txt', 'elsewhere/moved.txt'];
  expect(await Promise.all(names.map(contentOf))).toEqual(['x\n', null, 'b\n', null, 'b\n']);
});

test("a Codex thread has the sandbox that the person's own settings give it", async () => {
  await using world = await createWorld();
  const { workspaceRoot, env } = world;
  const path = join(env.CODEX_HOME, 'config.toml');
  const original = readFileSync(path, 'utf8');
  initRepository(workspaceRoot);
  mkdirSync(join(workspaceRoot, 'sub'));
  git(workspaceRoot, 'worktree', 'add', '-q', 'linked');
  await world.serve();
  const trusted = `\n[projects."${workspaceRoot}"]\ntrust_level = "trusted"\n`;
  const cases = [
    ['', trusted, 'sub', true],
    ['', trusted, 'linked', true],
    ['sandbox_mode = "read-only"\n', trusted, '', false],
    ['sandbox_mode = "workspace-write"\n', '', '', true],
    ['default_permissions = "mine"\n', '\n[permissions.mine]\nextends = ":workspace"\n', '', true],
  ];
  for (const [head, tail, folder, writes] of cases) {
    write(env.CODEX_HOME, { 'config.toml': head + original });
    appendFileSync(path, tail);
    const { thread: _, ...rights } = await probe(world, {
      provider: 'codex',
      workspaceRoot: join(workspaceRoot, folder),
    });
    expect([head, folder, rights, readFileSync(path, 'utf8')]).toEqual([
      head,
      folder,
      { reads: false, writes },
      head + original + tail,
    ]);
  }
});

test.skipIf(!Bun.which('bwrap') || !Bun.which('socat'))(
  "Claude Code's sandbox hides it too (needs bwrap and socat)",
  async () => {
    await using world = await createWorld();
    await world.serve();
    expect(await probe(world, { provider: 'claude' })).toMatchObject({ reads: true, writes: true });
    const sandbox = { enabled: true, failIfUnavailable: true, network: { allowAllUnixSockets: true } };
    write(world.env.CLAUDE_CONFIG_DIR, { 'settings.json': JSON.stringify({ sandbox }) });
    expect(await probe(world, { provider: 'claude' })).toMatchObject({ reads: false, writes: true });
  },
);

test('Gemini CLI trusts a worktree just when it trusts the checkout', async () => {
  await using world = await createWorld({ geminiPath: PINNED_ACP.geminiPath });
  initRepository(world.workspaceRoot);
  commit(world.workspaceRoot, { 'GEMINI.md': 'Mind the marmalade.' });
  await world.serve([], { env: { ...world.env, GEMINI_CLI_TRUST_WORKSPACE: undefined } });
  const hasInstructions = async (level) => {
    write(world.env.HOME, { '.gemini/trustedFolders.json': JSON.stringify({ [world.workspaceRoot]: level }) });
    const prompt = scripted(world);
    await (await world.hq.threads.create({ provider: 'gemini', worktree: true })).send(prompt).result;
    return (await requestText(world, prompt)).includes('marmalade');
  };
  expect([await hasInstructions('TRUST_FOLDER'), await hasInstructions('DO_NOT_TRUST')]).toEqual([true, false]);
});
