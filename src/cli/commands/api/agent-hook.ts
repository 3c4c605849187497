import { json } from 'node:stream/consumers';
import { requestOwner, requireOwner } from '../../../controller/client/socket.ts';
import { type IInvocation, printJson } from '../../framework/index.ts';

/**
 * Asks the controller whether a tool call may run. An agent's CLI runs this before each call, and blocks the call if it
 * fails.
 */
export async function agentHook(invocation: IInvocation): Promise<undefined> {
  const { stateRoot } = invocation.location();
  const request = { kind: 'agent-hook', input: JSON.stringify(await json(process.stdin)) } as const;
  printJson((await requestOwner(stateRoot, requireOwner(stateRoot), request)).result);
}
