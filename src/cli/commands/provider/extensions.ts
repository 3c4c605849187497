// The commands that reload or switch a thread's skills, plugins and MCP servers.

import { type IInvocation, printResult } from '../../framework/index.ts';
import { changeThread, withThread } from '../common/index.ts';

export const reloadSkills = changeThread((thread) => thread.reloadSkills(), 'Skills were reloaded.');

export function reloadPlugins(invocation: IInvocation<{ thread: string }>): Promise<undefined> {
  return withThread(invocation, async (thread): Promise<undefined> => {
    const receipt = await thread.reloadPlugins();
    return printResult(invocation, invocation.name, receipt, () =>
      receipt.controlState === 'held' ? 'The agent has postponed the reload.' : 'Plugins were reloaded.',
    );
  });
}

export const reloadMcp = changeThread((thread) => thread.mcp.reload(), 'The MCP settings are being reloaded.');

export const reconnectMcp = changeThread(
  (thread, { server }: { server: string }) => thread.mcp.reconnect(server),
  'The server was reconnected.',
);

export const setMcpEnabled = changeThread(
  (thread, { server, state }: { server: string; state: string }) =>
    thread.mcp.setEnabled(server, state === 'on' || state === 'true'),
  'The server was switched.',
);
