import { serveTools } from '../../../connector/index.ts';
import { createClient } from '../../../controller/client/index.ts';
import { ignore } from '../../../shared/base/async.ts';
import type { IInvocation } from '../../framework/index.ts';

export async function mcp(invocation: IInvocation): Promise<undefined> {
  const location = invocation.location();
  await serveTools(location.stateRoot, createClient(location, { autoStart: false, onWarning: ignore }));
}
