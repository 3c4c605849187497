import { serveTools } from '../../connector/mcp.ts';
import type { Invocation } from '../command.ts';

export async function mcp(invocation: Invocation): Promise<undefined> {
  await serveTools(invocation.location().stateRoot);
}
