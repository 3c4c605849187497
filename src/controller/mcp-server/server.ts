import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { deferred, onAbort } from '../../shared/base/async.ts';
import { toHqError } from '../../shared/base/errors.ts';
import { VERSION } from '../../shared/node/build.ts';
import { isInside, realPathOf } from '../../shared/node/files.ts';
import { createClient, HqClient, type ILocation } from '../client/index.ts';
import type { IRequester } from '../contracts/commands.ts';
import { LIMITS } from '../contracts/limits.ts';
import { traceProcess } from '../system/agent-mark.ts';
import { type IGrant, parseGrant } from './grant.ts';
import { type IRequestContext, Progress } from './progress.ts';
import { READ_TOOLS } from './read-tools.ts';
import { ThreadAccess } from './thread-access.ts';
import type { ITool, IToolCall } from './tool.ts';
import { TURN_TOOLS } from './turn-tools.ts';

/** It is above the controller's limit, so that a prompt that is too long gets an error and does not end the server. */
const MAX_MESSAGE_BYTES = 4 * LIMITS.requestBytes;

const INSTRUCTIONS =
  'Runs coding agents in durable threads. A turn goes on after a call returns or times out, so follow it with wait_for_turn. The rights of the agents are fixed, and only a person can answer their approvals.';

const AGENT_ADVICE =
  'This "mcp serve" was started by an agent of jg-agent-hq, so it has no more rights than that agent. Only a person can change its flags or give it more.';

type ISharedScope = Omit<IToolCall, 'startedAt' | 'setActivity'>;

function errorResult(thrown: unknown): CallToolResult {
  const error = toHqError(thrown, 'JG_AGENT_HQ_INTERNAL', `mcp serve failed unexpectedly: ${String(thrown)}`).toJSON();
  if (error.reason === 'agent-process') error.message = `${error.message} ${AGENT_ADVICE}`;
  return { content: [{ type: 'text', text: JSON.stringify({ error }) }], isError: true };
}

async function callTool(
  tool: ITool,
  input: unknown,
  context: IRequestContext,
  scope: ISharedScope,
): Promise<CallToolResult> {
  // The call's own client shares the server's connections, and can be closed without ending any other call.
  const hq = new HqClient(scope.hq.request.bind(scope.hq) as IRequester, () => scope.access.workspaceRoot);
  const progress = new Progress(context);
  const stopWatching = onAbort(context.signal, () => void hq.close());
  try {
    const setActivity = (text: string): void => progress.setActivity(text);
    const output = await tool.run({ ...scope, hq, startedAt: performance.now(), setActivity }, input);
    return {
      content: [{ type: 'text', text: JSON.stringify(output) }],
      structuredContent: output,
      isError: tool.isFailure?.(output) ?? false,
    };
  } catch (error) {
    return errorResult(error);
  } finally {
    stopWatching();
    progress.stop();
    void hq.close();
  }
}

/** Checkpoints are on by default wherever they can work, since `read_diff` needs them. */
function withCheckpoints(grant: IGrant, { project }: ILocation, workspaceRoot: string): IGrant {
  const top = project !== undefined && isInside(project, workspaceRoot) ? project : workspaceRoot;
  return { ...grant, checkpoints: grant.checkpoints ?? (existsSync(join(top, '.git')) || undefined) };
}

/**
 * Serves the tools on standard input and output until the client leaves. Turns go on after that. The controller is
 * started by the first call that needs it.
 */
export async function serveMcp(location: ILocation, given: IGrant, onWarning: (text: string) => void): Promise<void> {
  const workspaceRoot = await realPathOf(location.workspaceRoot());
  const grant = withCheckpoints(parseGrant(given), location, workspaceRoot);
  const hq = createClient(location, { onWarning });
  const access = new ThreadAccess(hq, grant, workspaceRoot, traceProcess(process.pid).isMarked);
  const scope: ISharedScope = { hq, access, stateRoot: location.stateRoot, reportedApprovals: new Set() };

  const server = new McpServer({ name: 'jg-agent-hq', version: VERSION }, { instructions: INSTRUCTIONS });
  for (const [name, tool] of Object.entries({ ...TURN_TOOLS, ...READ_TOOLS })) {
    const { title, description, annotations, input: inputSchema, output: outputSchema } = tool;
    server.registerTool(
      name,
      { title, description, annotations, inputSchema, outputSchema },
      (input: unknown, context: IRequestContext) => callTool(tool, input, context, scope),
    );
  }

  const left = deferred();
  server.server.onclose = left.resolve;
  server.server.onerror = ({ message }: Error): void => onWarning(`A message could not be handled: ${message}`);
  process.stdin.once('end', () => left.resolve());
  process.stdout.on('error', () => left.resolve());
  await server.connect(new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: MAX_MESSAGE_BYTES }));
  await left.promise;
  await server.close();
  await hq.close();
}
