import type { IProviderDescription } from '../port.ts';

/** Codex refuses more than 1,048,576 characters in one input. The rest is for the labels of the files. */
const MAX_TOTAL_CHARACTERS = 1_012_000;
/** The daemon drops a connection whose message passes 16 MiB, and images grow by a third in base64. */
const MAX_DAEMON_FILE_BYTES = 7 * 1024 * 1024;
const WHOLE_RELOAD = 'Codex takes MCP settings only from its config.toml. Edit that, then use mcp-reload.';
const FIXED_ON_DAEMON = 'The shared daemon keeps a thread loaded, and takes no servers for it meanwhile.';

export function describeCodex(isOnDaemon: boolean, agentTools: true | string): IProviderDescription {
  return {
    operations: {
      steer: true,
      'thread-fork': true,
      'thread-compact': true,
      'thread-revert': true,
      'thread-archive': true,
      'thread-unarchive': true,
      'skills-reload': true,
      'plugins-reload': 'Codex has no request that reloads plugins. Close and resume the thread.',
      'mcp-reload': true,
      'mcp-reconnect': WHOLE_RELOAD,
      'mcp-set-enabled': WHOLE_RELOAD,
      'mcp-login': true,
      'account-login': true,
      'account-login-cancel': true,
      'account-logout': true,
      models: true,
      configuration: true,
      skills: true,
      'mcp-servers': true,
      'mcp-tools': true,
      'mcp-resources': true,
      account: true,
      usage: true,
      agentTools,
      programTools: !isOnDaemon || FIXED_ON_DAEMON,
      mcpServers: !isOnDaemon || FIXED_ON_DAEMON,
      httpMcpServers: !isOnDaemon || FIXED_ON_DAEMON,
      namedAccounts: true,
      sharedHistory: true,
      metering: !isOnDaemon || 'The shared daemon takes no hook of ours.',
      sseMcpServers: "Codex has no SSE transport. Use the server's streamable HTTP address.",
    },
    settings: {
      model: { changeMode: 'live', choices: null },
      effort: { changeMode: 'live', choices: null },
      outputSchema: { changeMode: 'live', choices: null },
      permissionMode: { changeMode: 'idle-restart', choices: ['untrusted', 'on-request', 'never'] },
      sandbox: { changeMode: 'idle-restart', choices: ['read-only', 'workspace-write', 'danger-full-access'] },
      // Codex does not report instructions back, and on the daemon it ignores new ones while another client has the thread.
      systemInstructions: { changeMode: isOnDaemon ? 'create-only' : 'idle-restart', choices: null },
      // A resumed thread accepts new developer instructions, but the model still sees the old ones until the thread is
      // compacted.
      developerInstructions: { changeMode: 'create-only', choices: null },
    },
    input: {
      supportedMediaTypes: ['text/plain', 'image/png', 'image/jpeg', 'image/webp'],
      maxTotalCharacters: MAX_TOTAL_CHARACTERS,
      ...(isOnDaemon && { maxFileBytes: MAX_DAEMON_FILE_BYTES }),
    },
  };
}
