// Chooses how one Codex session gets the controller's tools.

import { HqError } from '../../../shared/base/errors.ts';
import { requireNoProgramTools, SessionToolServer } from '../mcp-tools.ts';
import type { ISessionRequest } from '../port.ts';
import type { IProviderAgentTools } from '../port-tools.ts';
import { dynamicTools } from './agent-tools.ts';
import { CODEX } from './cli.ts';
import type { CodexConnection } from './connection.ts';
import { toolServerConfig } from './thread-servers.ts';
import type { ToolEndpoint } from './tool-endpoint.ts';

const IN_DAEMON = 'the shared daemon has its session loaded. Close it in any terminal, and try again in a minute';

export interface IToolOffer {
  agentTools: IProviderAgentTools;
  endpoint: ToolEndpoint;
  /** A clause that says why the session cannot have the tools, if it cannot. */
  whyUnavailable: string | undefined;
  /** Whether this controller creates its threads on the daemon, where they get dynamic tools. */
  isOnDaemon: boolean;
}

export interface ISessionTools {
  /** The `config` for the request that opens the thread. */
  config: object;
  /** The `dynamicTools` of a new thread. */
  dynamic?: object[];
  /** Answers the calls of dynamic tools. Undefined when a policy forbids those. */
  agentTools: IProviderAgentTools | undefined;
  /** Undefined when the session keeps the dynamic tools that it was created with, if any. */
  hasAgentTools: boolean | undefined;
  /** Ends the session's access to its MCP server. Undefined when it has none. */
  revoke?(): void;
}

export async function prepareTools(
  connection: CodexConnection,
  request: ISessionRequest,
  { agentTools, endpoint, whyUnavailable, isOnDaemon }: IToolOffer,
  nativeId: () => string,
): Promise<ISessionTools> {
  const { tools, mcpServers } = request;
  const why = whyUnavailable ?? (connection.isShared ? IN_DAEMON : undefined);
  if (why) requireNoProgramTools(CODEX.name, tools, why);
  if (connection.isShared && Object.keys(mcpServers).length > 0) {
    const message = `codex cannot be given this thread's MCP servers, because ${IN_DAEMON}.`;
    throw new HqError('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', message, { nativeRejection: true });
  }
  if (whyUnavailable || tools.length === 0) return { config: {}, agentTools: undefined, hasAgentTools: false };
  if (connection.isShared) {
    const isNew = !request.nativeId && !request.forkOf;
    return {
      config: {},
      dynamic: dynamicTools(agentTools),
      agentTools,
      hasAgentTools: isNew || (isOnDaemon ? undefined : false),
    };
  }
  const address = await endpoint.add(new SessionToolServer(agentTools, tools, nativeId));
  return { config: toolServerConfig(address, tools), agentTools, hasAgentTools: true, revoke: address.revoke };
}
