// Makes test/fixtures/old-sessions: runs older real CLIs in a sandbox, against the scripted model, and keeps what they saved.
// Usage: bun test/support/make-old-sessions.ts FOLDER, where npm has installed the two versions named below.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { startCodexServer } from './old-sessions.ts';
import { createWorld, launch, say } from './world.ts';

const VERSIONS = { codex: '0.120.0', claude: '2.1.101' };
const OUTPUT = join(import.meta.dir, '../fixtures/old-sessions');

const bin = join(process.argv[2], 'node_modules/.bin');
await using world = await createWorld({ claudePath: join(bin, 'claude'), codexPath: join(bin, 'codex') });
const { env, root, workspaceRoot, model } = world;
const start = (name, args, input) => launch([join(root, 'bin', name), ...args], { cwd: workspaceRoot, env, input });

async function run(name, args, input) {
  const { status, stdout, stderr } = await start(name, args, input).finished;
  if (status !== 0) throw new Error(`${name} ${args.join(' ')} failed: ${stdout}${stderr}`);
  return stdout;
}

/** Takes out the CLI's own prompt text, which is long and is not ours to publish. */
function withoutPrompts(_key, value) {
  const isPrompt = typeof value === 'string' && value.length > 600;
  return isPrompt
    ? `${value.match(/^<[\w ]+>/)?.[0] ?? ''}Left out.${value.match(/<\/[\w ]+>\s*$/)?.[0] ?? ''}`
    : value;
}

function keep(path, name) {
  const lines = readFileSync(path, 'utf8').trimEnd().split('\n');
  const text = lines.map((line) => `${JSON.stringify(JSON.parse(line), withoutPrompts)}\n`).join('');
  mkdirSync(join(OUTPUT, name), { recursive: true });
  writeFileSync(
    join(OUTPUT, name, basename(path)),
    text.replaceAll(workspaceRoot, '/home/dev/demo').replaceAll(root, '/home/dev'),
  );
}

function savedFile(folder, id) {
  const name = readdirSync(folder, { recursive: true }).find((each) => each.endsWith(`${id}.jsonl`));
  return join(folder, name);
}

/** `codex exec`, which saves commands and patches only as the model's calls. */
async function codexExec() {
  const flags = ['--json', '--skip-git-repo-check', '--dangerously-bypass-approvals-and-sandbox'];
  const { thread_id: id } = JSON.parse((await run('codex', ['exec', ...flags, 'Count the apples'])).split('\n')[0]);
  for (const prompt of ['Write the note', 'Say goodbye']) await run('codex', ['exec', 'resume', ...flags, id, prompt]);
  keep(savedFile(join(env.CODEX_HOME, 'sessions'), id), 'codex-exec');
}

/** The app-server, as an editor uses it: with a title, and a prompt that is wrapped in the editor's context. */
async function codexEditor() {
  const { request, runTurn, stop } = await startCodexServer(world);
  const settings = { approvalPolicy: 'never', sandbox: 'danger-full-access', persistExtendedHistory: true };
  const threadId = (await request('thread/start', { cwd: workspaceRoot, ...settings })).thread.id;
  const context = `# Context from my IDE setup:\n\n## Active file: ${'src/'.repeat(30)}fruit.ts\n\n## My request for Codex:\n`;
  for (const text of [`${context}Count the apples\n`, 'Write the note', 'Say goodbye']) await runTurn(threadId, text);
  await request('thread/name/set', { threadId, name: 'Fruit notes' });
  await stop();
  keep(savedFile(join(env.CODEX_HOME, 'sessions'), threadId), 'codex-editor');
  cpSync(join(env.CODEX_HOME, 'session_index.jsonl'), join(OUTPUT, 'codex-editor/session_index.jsonl'));
}

/** Claude Code, as an editor uses it: the first prompt follows a block that names the open file. */
async function claudeEditor() {
  const id = crypto.randomUUID();
  const flags = ['-p', '--input-format=stream-json', '--output-format=stream-json', '--verbose'];
  const opened = `<ide_opened_file>The user opened the file ${workspaceRoot}/fruit.ts in the IDE. This may or may not be related to the current task.</ide_opened_file>`;
  const send = (args, ...texts) => {
    const message = { role: 'user', content: texts.map((text) => ({ type: 'text', text })) };
    return run(
      'claude',
      [...flags, '--allowedTools=Bash,Write', ...args],
      `${JSON.stringify({ type: 'user', message })}\n`,
    );
  };
  await send(['--session-id', id, '--name', 'Fruit notes'], opened, 'Count the apples');
  for (const prompt of ['Write the note', 'Say goodbye']) await send(['--resume', id], prompt);
  keep(savedFile(join(env.CLAUDE_CONFIG_DIR, 'projects'), id), 'claude-editor');
}

for (const [name, version] of Object.entries(VERSIONS))
  if (!(await run(name, ['--version'])).includes(version)) throw new Error(`${name} is not ${version}.`);
model.on('Count the apples', [
  { kind: 'command', command: 'echo $((3 + 4)) apples', isSandboxed: true },
  say('There are seven.'),
]);
model.on('Write the note', [{ kind: 'write', path: 'note.txt', content: 'Buy pears\n' }, say('The note is written.')]);
// This Codex follows a patch that came as a command with a warning in the user's role.
model.on('apply_patch was requested', () => say('The note is written.'));
model.on('Say goodbye', [say('Goodbye, 世界.')]);
rmSync(OUTPUT, { recursive: true, force: true });
for (const make of [codexExec, codexEditor, claudeEditor]) {
  rmSync(join(workspaceRoot, 'note.txt'), { force: true });
  await make();
}
