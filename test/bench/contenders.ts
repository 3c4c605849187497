// Each way to run a turn. Given a sandbox of its own, it gives `open`, which starts a conversation with `send` and `close`.
import { spawn } from 'node:child_process';
import { EventEmitter, on, once } from 'node:events';
import { chmodSync, mkdtempSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { launch, NODE, PINNED } from '../support/world.ts';

const rival = (path) => join(import.meta.dir, 'rivals/node_modules', path);
const ADAPTER = rival('.bin/claude-agent-acp');
const userMessage = (content) => ({ type: 'user', message: { role: 'user', content }, parent_tool_use_id: null });

function jsonProcess(command, args, { env, workspaceRoot: cwd }) {
  const child = spawn(command, args, { cwd, env, stdio: ['pipe', 'pipe', 'ignore'] });
  const frames = new EventEmitter();
  createInterface({ input: child.stdout }).on('line', (line) => frames.emit('frame', JSON.parse(line)));
  const write = (frame) => child.stdin.write(`${JSON.stringify(frame)}\n`);
  return {
    write,
    async exchange(frame, isAnswer) {
      const arriving = on(frames, 'frame');
      write(frame);
      for await (const [each] of arriving) if (isAnswer(each)) return each;
    },
    close: () => once(child.stdin.end() && child, 'exit'),
  };
}

async function codexServer(world, threadOptions = {}) {
  const server = jsonProcess('codex', ['app-server'], world);
  let lastId = 0;
  const call = (method, params, isAnswer = ({ id }) => id === lastId) =>
    server.exchange({ id: ++lastId, method, params }, isAnswer);
  await call('initialize', { clientInfo: { name: 'bench', version: '0' } });
  server.write({ method: 'initialized' });
  const open = async () => {
    const threadId = (await call('thread/start', { cwd: world.workspaceRoot, ...threadOptions })).result.thread.id;
    const send = (text) =>
      call('turn/start', { threadId, input: [{ type: 'text', text }] }, ({ method }) => method === 'turn/completed');
    return { send, close: () => call('thread/unsubscribe', { threadId }) };
  };
  return { open, close: server.close };
}

function freePort() {
  using server = Bun.listen({ hostname: '127.0.0.1', port: 0, socket: { data() {} } });
  return server.port;
}

async function httpServer(command, { env, workspaceRoot: cwd }, healthPath, moreEnv) {
  const port = freePort();
  const { child, finished } = launch([...command, `--port=${port}`], { cwd, env: { ...env, ...moreEnv } });
  const call = async (path, body) => {
    const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, init);
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  };
  const isUp = () =>
    fetch(`http://127.0.0.1:${port}${healthPath}`, { signal: AbortSignal.timeout(1000) }).then(
      ({ ok }) => ok,
      () => false,
    );
  while (child.exitCode === null && !(await isUp())) await Bun.sleep(100);
  return { call, close: () => child.kill('SIGKILL') && finished };
}

async function succeed(running) {
  const { status, stderr } = await running;
  if (status !== 0) throw new Error(stderr);
}

async function threadsOf(world, options, flags = []) {
  await world.serve(flags);
  const open = async () => {
    const thread = await world.hq.threads.create(options);
    return { send: (text) => thread.send(text).result, close: () => thread.close() };
  };
  return { open };
}

export function ours(provider, ...flags) {
  return (world) => threadsOf(world, { provider }, flags);
}

/** Each conversation gets a new controller, which is not timed, and so a new app server, which is. */
export async function oursWithColdCodex(world) {
  const { open } = await ours('codex')(world);
  return { open: async () => ({ ...(await open()), close: () => world.cli(['stop']).then(() => world.serve()) }) };
}

export async function ourCommand(world) {
  await world.serve();
  const open = () => {
    const name = crypto.randomUUID().slice(0, 8);
    const send = (text) => succeed(world.cli(['run', text, '--provider=claude', `--thread=${name}`]));
    return { send, close: () => world.cli(['thread-close', name]) };
  };
  return { open };
}

export function rawClaude(world) {
  const open = () => {
    const flags = [
      '--print',
      '--input-format=stream-json',
      '--output-format=stream-json',
      '--verbose',
      '--include-partial-messages',
    ];
    const { exchange, close } = jsonProcess('claude', flags, world);
    return { send: (text) => exchange(userMessage(text), ({ type }) => type === 'result'), close };
  };
  return { open };
}

export const rawCodex = (world) => codexServer(world);

export const rawOpenCodex = (world) => codexServer(world, { sandbox: 'danger-full-access' });

/** What Codex itself spends on keeping a folder from its agent, as it keeps the state root. */
export function rawHidingCodex(world) {
  const hidden = mkdtempSync(join(world.root, 'hidden-'));
  const hiding = { extends: ':read-only', filesystem: { [hidden]: 'deny' } };
  return codexServer(world, { config: { permissions: { hiding }, default_permissions: 'hiding' } });
}

export const oursWithOpenCodex = (world) =>
  threadsOf(world, { provider: 'codex', settings: { sandbox: 'danger-full-access' } });

export function rawColdCodex(world) {
  const open = async () => {
    const server = await codexServer(world);
    return { ...(await server.open()), close: server.close };
  };
  return { open };
}

export async function agentSdk({ env, workspaceRoot: cwd }) {
  const { query } = await import(rival('@anthropic-ai/claude-agent-sdk/sdk.mjs'));
  const open = () => {
    const { readable, writable } = new TransformStream();
    const writer = writable.getWriter();
    const systemPrompt = { type: 'preset', preset: 'claude_code' };
    const options = {
      cwd,
      env,
      systemPrompt,
      includePartialMessages: true,
      pathToClaudeCodeExecutable: PINNED.claudePath,
    };
    const messages = query({ prompt: readable, options });
    const send = async (text) => {
      void writer.write(userMessage(text));
      while ((await messages.next()).value.type !== 'result');
    };
    return { send, close: () => writer.close().then(() => Array.fromAsync(messages)) };
  };
  return { open };
}

export function acpx({ env, workspaceRoot: cwd }) {
  const options = { cwd, env: { ...env, CLAUDE_CODE_EXECUTABLE: PINNED.claudePath } };
  const run = (...args) => succeed(launch([NODE, rival('.bin/acpx'), '--agent', ADAPTER, ...args], options).finished);
  const open = async () => {
    await run('sessions', 'new');
    return { send: (text) => run('prompt', text), close: () => run('sessions', 'close') };
  };
  return { open };
}

export async function sandboxAgent(world) {
  const program = rival(`@sandbox-agent/cli-${process.platform}-${process.arch}/bin/sandbox-agent`);
  chmodSync(program, 0o755);
  symlinkSync(ADAPTER, join(world.root, 'bin/claude-agent-acp'));
  const env = { CLAUDE_CODE_EXECUTABLE: PINNED.claudePath, SANDBOX_AGENT_REQUIRE_PREINSTALL: '1' };
  const start = () => httpServer([program, 'server', '--no-token', '--no-telemetry'], world, '/v1/health', env);
  let server = await start();
  // Its DELETE of an agent is never answered, so the server is started again, which is not timed.
  const close = async () => {
    await server.close();
    server = await start();
  };
  const open = async () => {
    const ask = async (method, params) =>
      (await server.call('/v1/acp/bench?agent=claude', { jsonrpc: '2.0', id: crypto.randomUUID(), method, params }))
        .result;
    await ask('initialize', { protocolVersion: 1, clientCapabilities: {} });
    const { sessionId } = await ask('session/new', { cwd: world.workspaceRoot, mcpServers: [] });
    return { send: (text) => ask('session/prompt', { sessionId, prompt: [{ type: 'text', text }] }), close };
  };
  return { open, close: () => server.close() };
}

export async function opencode(world) {
  const { call, close } = await httpServer(['opencode', 'serve'], world, '/global/health');
  const open = async () => {
    const { id } = await call('/session', { title: 'Bench' });
    return { send: (text) => call(`/session/${id}/message`, { parts: [{ type: 'text', text }] }), close() {} };
  };
  return { open, close };
}
