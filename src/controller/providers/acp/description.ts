import type { IProviderDescription } from '../port.ts';
import type { IHandshake } from './frames.ts';

const NOT_IN_PROTOCOL = 'The Agent Client Protocol has no way to do that.';
const NOT_OFFERED = 'The agent does not offer it over the Agent Client Protocol.';
const ABSENT = [
  'steer',
  'thread-compact',
  'thread-revert',
  'thread-archive',
  'thread-unarchive',
  'history-search',
  'usage',
  'skills-reload',
  'plugins-reload',
  'mcp-reload',
  'mcp-reconnect',
  'mcp-set-enabled',
  'mcp-login',
  'mcp-servers',
  'mcp-tools',
  'mcp-resources',
];

/**
 * An agent's capabilities. Its models, efforts and modes are known only to a session, so a wrong one is refused when
 * that opens.
 */
export function describeAgent({ agentCapabilities }: IHandshake, agentTools: true | string): IProviderDescription {
  const { loadSession, mcpCapabilities, promptCapabilities, sessionCapabilities } = agentCapabilities ?? {};
  const { list, resume, fork } = sessionCapabilities ?? {};
  const stated = (isOffered: boolean | undefined, ...kinds: string[]): [string, true | string][] =>
    kinds.map((kind) => [kind, isOffered || NOT_OFFERED]);
  return {
    operations: Object.fromEntries([
      ...ABSENT.map((kind) => [kind, NOT_IN_PROTOCOL]),
      ...stated(true, 'models', 'configuration', 'programTools', 'mcpServers'),
      ...stated(mcpCapabilities?.http, 'httpMcpServers'),
      ...stated(mcpCapabilities?.sse, 'sseMcpServers'),
      ...stated(fork, 'thread-fork'),
      ...stated(resume || loadSession, 'thread-resume', 'thread-recover'),
      ...stated(list, 'threads', 'sessions'),
      ...stated(list && (resume || loadSession), 'thread-adopt'),
      ...stated(loadSession, 'turns', 'items', 'item-detail', 'item-text', 'item-image', 'session-evidence'),
      ['agentTools', agentTools],
    ]),
    settings: {
      model: { changeMode: 'live', choices: null },
      effort: { changeMode: 'live', choices: null },
      outputSchema: { changeMode: 'live', choices: null },
      permissionMode: { changeMode: 'idle-restart', choices: null },
    },
    input: {
      supportedMediaTypes: [
        'text/plain',
        ...(promptCapabilities?.image ? ['image/png', 'image/jpeg', 'image/webp'] : []),
      ],
    },
  };
}
