import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, type CallToolResult, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { invalidRequest, toHqError } from '../../shared/base/errors.ts';
import { VERSION } from '../../shared/node/build.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { checkPrivate } from '../../shared/node/files.ts';
import { AGENT_TOOLS_SERVER, BRIDGE_FILE_VARIABLE, type IBridgeCredential } from '../contracts/tasks/bridge.ts';
import { requestAgentHq } from './request.ts';

function readCredential(path: string | undefined): IBridgeCredential {
  if (!path) throw invalidRequest(`${BRIDGE_FILE_VARIABLE} is not set. Only the controller starts agent-bridge.`);
  try {
    checkPrivate(path, 'file');
    return JSON.parse(readFileSync(path, 'utf8'));
  } catch (cause) {
    const message = `The credential in ${path} has been revoked, or cannot be read.`;
    throw toHqError(cause, 'JG_AGENT_HQ_COLLABORATION_FORBIDDEN', message);
  }
}

/**
 * Serves the agent tools over MCP on standard input and output, until the input ends. Each call is forwarded to the
 * controller under one ID, and a request that fails is not retried.
 */
export async function serveBridge(env: IEnvironment): Promise<void> {
  const { stateRoot, token, tools } = readCredential(env[BRIDGE_FILE_VARIABLE]);
  const server = new Server({ name: AGENT_TOOLS_SERVER, version: VERSION }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools }));
  server.setRequestHandler(
    CallToolRequestSchema,
    async ({ params }, { signal, sendNotification }): Promise<CallToolResult> => {
      const request = {
        kind: 'agent-tool',
        token,
        name: params.name,
        arguments: params.arguments,
        callId: randomUUID(),
      } as const;
      try {
        for (;;) {
          const { text, isError, isPending } = (await requestAgentHq(stateRoot, request, signal)).result;
          if (!isPending) return { content: [{ type: 'text', text }], isError };
          // Progress keeps the agent's own time limit for a call from running out.
          const progressToken = params._meta?.progressToken;
          if (progressToken !== undefined)
            await sendNotification({
              method: 'notifications/progress',
              params: { progressToken, progress: Date.now() },
            });
        }
      } catch (error) {
        return { content: [{ type: 'text', text: JSON.stringify({ error: toHqError(error) }) }], isError: true };
      }
    },
  );
  await server.connect(new StdioServerTransport());
}
