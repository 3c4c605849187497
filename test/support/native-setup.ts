import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BUN, launch, NODE, PINNED } from './world.ts';

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

export const mcpServerCommand = (...flags) => ({
  command: BUN[0],
  args: [...BUN.slice(1), join(import.meta.dir, 'mcp-server.ts'), ...flags],
});

/** Adds an MCP server to the user-level settings of both CLIs: the test server, or the one at `url`. */
export function addMcpServer({ env }, name = 'demo', url = undefined, flags = []) {
  const server = url ? { url } : mcpServerCommand(...flags);
  const claudePath = join(env.CLAUDE_CONFIG_DIR, '.claude.json');
  const claude = existsSync(claudePath) ? JSON.parse(readFileSync(claudePath, 'utf8')) : {};
  writeFileSync(
    claudePath,
    JSON.stringify({
      ...claude,
      mcpServers: { ...claude.mcpServers, [name]: { type: url ? 'http' : 'stdio', ...server } },
    }),
  );
  const fields = Object.entries({ ...server, required: !url }).map(
    ([key, value]) => `${key} = ${JSON.stringify(value)}\n`,
  );
  appendFileSync(join(env.CODEX_HOME, 'config.toml'), `[mcp_servers.${name}]\n${fields.join('')}`);
}

/** A skill that only an explicit invocation runs. */
export function writeSkill(folder, name, lineEnd = '\n') {
  const lines = [
    '---',
    `name: ${name}`,
    `description: "About ${name}: a test skill"`,
    'disable-model-invocation: true',
    '---',
    `Body of ${name}`,
  ];
  mkdirSync(join(folder, name), { recursive: true });
  writeFileSync(join(folder, name, 'SKILL.md'), lines.join(lineEnd));
}

/** Gives the sandbox what a real user has: instructions, a secret in the settings, and skills of the operator's. Returns each provider's flag for those. */
export function plantUserSettings(world) {
  const { env, root, workspaceRoot } = world;
  writeFileSync(join(env.CLAUDE_CONFIG_DIR, 'settings.json'), '{"env":{"TOKEN":"planted-secret"}}');
  editCodexConfig(
    world,
    /^/,
    'mcp_oauth_credentials_store = "file"\nshell_environment_policy.set.TOKEN = "planted-secret"\n',
  );
  for (const name of ['CLAUDE.md', 'AGENTS.md']) writeFileSync(join(workspaceRoot, name), 'Work neatly.\n');
  const skills = join(root, 'house/.claude/skills');
  writeSkill(skills, 'house-style', '\r\n');
  return {
    claude: `--claude-additional-directory=${join(root, 'house')}`,
    codex: `--codex-extra-skill-root=${skills}`,
  };
}

/** Puts a shell script in the place of one of the sandbox's CLIs. */
export function replaceCli({ root }, name, script) {
  const path = join(root, 'bin', name);
  rmSync(path);
  writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}

const OVERLAY_ETC = 'mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && exec "$@"';

/** Neither CLI can be told to read its policies from elsewhere, so they need a private mount namespace. */
export const CAN_OVERLAY_ETC =
  spawnSync('unshare', ['-rm', 'sh', '-c', OVERLAY_ETC, import.meta.dir, 'true']).status === 0;

/** Shows one of the sandbox's CLIs these files under /etc, in place of any from an earlier call. The real /etc is not touched. */
export function overlayEtc(world, name, files) {
  const layer = join(world.root, `etc-${crypto.randomUUID()}`);
  mkdirSync(layer);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(layer, path)), { recursive: true });
    writeFileSync(join(layer, path), typeof content === 'string' ? content : JSON.stringify(content));
  }
  replaceCli(world, name, `exec unshare -rm sh -c '${OVERLAY_ETC}' ${layer} ${PINNED[`${name}Path`]} "$@"`);
}

/** What `doctor` says about one provider. */
export async function diagnose(world, provider) {
  return (await world.cli(['doctor'])).result.providers.find((each) => each.provider === provider);
}

/** Runs a real CLI behind frame-filter.ts. */
export function filterFrames(world, name) {
  replaceCli(world, name, `exec ${NODE} ${join(import.meta.dir, 'frame-filter.ts')} ${PINNED[`${name}Path`]} "$@"`);
}

export function editCodexConfig({ env }, from, to) {
  const path = join(env.CODEX_HOME, 'config.toml');
  writeFileSync(path, readFileSync(path, 'utf8').replace(from, to));
}

/** Runs the shared Codex server as our own child, which spares the 400 MB copy that `daemon start` makes. */
export async function startCodexDaemon({ env, root }) {
  const daemon = launch([join(root, 'bin/codex'), 'app-server', '--listen', 'unix://'], {
    cwd: root,
    env: { ...env, RUST_LOG: 'info', NO_COLOR: '1' },
  });
  await daemon.printed('listening');
  return {
    ...daemon,
    async stop() {
      daemon.child.kill('SIGKILL');
      await once(daemon.child, 'exit');
    },
  };
}
