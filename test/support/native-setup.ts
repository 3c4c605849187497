import { once } from 'node:events';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launch, NODE } from './world.ts';

/** Adds the test MCP server, as `demo`, to the user-level settings of both CLIs. */
export function addMcpServer({ env }) {
  const server = { command: NODE, args: [join(import.meta.dir, 'mcp-server.ts')] };
  const claudePath = join(env.CLAUDE_CONFIG_DIR, '.claude.json');
  const claude = existsSync(claudePath) ? JSON.parse(readFileSync(claudePath, 'utf8')) : {};
  writeFileSync(claudePath, JSON.stringify({ ...claude, mcpServers: { demo: server } }));
  const table = `[mcp_servers.demo]\ncommand = ${JSON.stringify(server.command)}\nargs = ${JSON.stringify(server.args)}\nrequired = true\n`;
  appendFileSync(join(env.CODEX_HOME, 'config.toml'), table);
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
