import { json } from 'node:stream/consumers';
import { requestOwner, requireOwner } from '../../../controller/client/socket.ts';
import { type IInvocation, printJson } from '../../framework/index.ts';

/** A CLI runs this before a tool call. Any failure blocks that call. */
export async function agentHook(invocation: IInvocation): Promise<undefined> {
  const { stateRoot } = invocation.location();
  const request = { kind: 'agent-hook', input: JSON.stringify(await json(process.stdin)) } as const;
  printJson((await requestOwner(stateRoot, requireOwner(stateRoot), request)).result);
}
