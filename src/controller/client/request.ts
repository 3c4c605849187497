import type { IHqRequest, IHqResponse } from '../contracts/commands.ts';
import { withAbsoluteHomes } from '../system/clean-environment.ts';
import { requestOwner, requireOwner } from './socket.ts';

/**
 * Sends one request to the controller of a state root. It neither starts a controller nor retries. Aborting closes
 * this connection, and never undoes an action that was recorded. A thread that it opens gets this process's environment.
 *
 * @example
 * const { result } = await requestAgentHq(stateRoot, { kind: 'status' });
 */
export async function requestAgentHq<Request extends IHqRequest>(
  stateRoot: string,
  request: Request,
  signal?: AbortSignal,
): Promise<IHqResponse<Request['kind']>> {
  const options = { signal, env: withAbsoluteHomes(process.env) };
  return (await requestOwner(stateRoot, requireOwner(stateRoot), request, options)) as IHqResponse<Request['kind']>;
}
