import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { connect } from '../controller/client/connect.ts';
import { listProjects } from '../controller/client/projects/index.ts';
import type { HqClient } from '../controller/client/sdk/client.ts';
import { stopController } from '../controller/client/stop.ts';
import { stopDashboard } from '../controller/dashboard-server/control.ts';
import { isPreviousRuntimeStopped } from '../controller/runtime/ownership.ts';
import { SANDBOX_VARIABLE } from '../controller/system/clean-environment.ts';
import { ignore } from '../shared/base/async.ts';
import { HqError, hasErrorCode } from '../shared/base/errors.ts';
import { findExecutable } from '../shared/node/environment.ts';
import { ACP_SETUPS } from './acp-agents.ts';
import { type IScriptedModel, startScriptedModel } from './model.ts';

const SYSTEM_PATH = ['/usr/bin', '/bin'];

export interface ISandboxOptions {
  /** The `claude` to run. Unless set, the one on PATH; null leaves it out. */
  claudePath?: string | null;
  /** The `codex` to run. Unless set, the one on PATH; null leaves it out. */
  codexPath?: string | null;
  /** The `opencode` to run, as a path or a name on PATH. It is left out unless set. */
  opencodePath?: string | undefined;
  /** The `gemini` to run, as a path or a name on PATH. It is left out unless set. */
  geminiPath?: string | undefined;
}

export interface ISandbox extends AsyncDisposable {
  readonly model: IScriptedModel;
  /** The temporary directory that holds everything else. */
  readonly root: string;
  /** An empty directory for agents to work in. */
  readonly workspaceRoot: string;
  readonly stateRoot: string;
  /** A whole environment, built from nothing. Give it to `createAgentHq`, or to a process that uses the CLI or `connect()`. */
  readonly env: Record<string, string>;
  /** A client of the sandbox's controller, which is started when needed. */
  connect(): Promise<HqClient>;
  /** Stops the controller, its agents and the model, and deletes the directory. */
  close(): Promise<void>;
}

/**
 * The sandbox's config.toml. It names no model, so that Codex picks its default one. The rest keeps Codex off the
 * network, makes its failures quick, and lets the `ask` step work with a model that has no tool for questions by
 * default.
 */
function codexConfig(modelUrl: string): string {
  return `model_provider = "scripted"
check_for_update_on_startup = false
suppress_unstable_features_warning = true

[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[analytics]
enabled = false

[features]
plugins = false
daemon_updates = false
unbounded_connection_retries = false
default_mode_request_user_input = true
`;
}

function findPrograms({
  claudePath,
  codexPath,
  opencodePath,
  geminiPath,
}: ISandboxOptions): [name: string, path: string][] {
  // The npm builds of Codex and Gemini CLI start through Node scripts.
  const wanted = Object.entries({
    claude: claudePath,
    codex: codexPath,
    opencode: opencodePath ?? null,
    gemini: geminiPath ?? null,
    node: process.versions.bun ? undefined : process.execPath,
  });
  return wanted.flatMap(([name, chosen]): [string, string][] => {
    const path = chosen === null ? undefined : findExecutable(chosen ?? name, process.env);
    if (chosen && !path) throw new HqError('JG_AGENT_HQ_PROVIDER_MISSING', `${chosen} is not an executable file.`);
    return path ? [[name, path]] : [];
  });
}

/**
 * Points the real CLIs at a scripted model, with a temporary home and none of your settings or credentials.
 * It isolates configuration only: a command that you approve really runs.
 *
 * @example
 * await using sandbox = await createSandbox();
 * sandbox.model.on('Hello', [{ kind: 'say', text: 'Hi.' }]);
 * const hq = await sandbox.connect();
 */
export async function createSandbox(options: ISandboxOptions = {}): Promise<ISandbox> {
  const programs = findPrograms(options);
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'hq-sandbox-')));
  const directory = (...path: string[]): string => {
    mkdirSync(join(root, ...path), { recursive: true, mode: 0o700 });
    return join(root, ...path);
  };
  const model = await startScriptedModel();
  const workspaceRoot = directory('workspace');
  const stateRoot = join(root, 'state');
  const env = {
    PATH: [directory('bin'), ...SYSTEM_PATH].join(delimiter),
    HOME: directory('home'),
    TMPDIR: directory('tmp'),
    JG_AGENT_HQ_STATE_ROOT: stateRoot,
    [SANDBOX_VARIABLE]: root,
    CLAUDE_CONFIG_DIR: directory('claude'),
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: 'scripted',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_MAX_RETRIES: '0',
    CODEX_HOME: directory('codex'),
    ...(options.opencodePath && ACP_SETUPS.opencode(directory('home'), model.url)),
    ...(options.geminiPath && ACP_SETUPS.gemini(directory('home'), model.url)),
  };
  for (const [name, path] of programs) symlinkSync(path, join(root, 'bin', name));
  writeFileSync(join(env.CODEX_HOME, 'config.toml'), codexConfig(model.url));
  // Without this, starting the Codex daemon leaves an updater running.
  writeFileSync(
    join(directory('codex', 'app-server-daemon'), 'settings.json'),
    '{"updater":{"autoUpdateEnabled":false}}',
  );

  const clients: HqClient[] = [];
  const close = async (): Promise<void> => {
    try {
      await Promise.all(clients.map((client) => client.close()));
      await stopDashboard(env);
      for (const project of listProjects(env))
        if (project.stateRoot !== stateRoot) await stopController(project.stateRoot).catch(ignore);
      await stopController(stateRoot).catch(async (error: unknown): Promise<void> => {
        if (!hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'JG_AGENT_HQ_TRANSPORT_FAILED')) throw error;
        // A test may have killed the controller, and left its agents behind.
        await isPreviousRuntimeStopped(stateRoot);
      });
    } finally {
      await model.close();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    }
  };
  const connectClient = async (): Promise<HqClient> => {
    const client = await connect({ cwd: workspaceRoot, workspaceRoot, env });
    clients.push(client);
    return client;
  };
  return { model, root, workspaceRoot, stateRoot, env, connect: connectClient, close, [Symbol.asyncDispose]: close };
}
