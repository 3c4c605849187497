import { serveTools } from '../../../connector/mcp.ts';
import { createClient } from '../../../controller/client/connect.ts';
import { ignore } from '../../../shared/base/async.ts';
import type { Invocation } from '../../framework/command.ts';

export async function mcp(invocation: Invocation): Promise<undefined> {
  const location = invocation.location();
  await serveTools(location.stateRoot, createClient(location, { autoStart: false, onWarning: ignore }));
}
