import type { IHandlers, IHqRequest } from '../contracts/commands.ts';
import type { IAction } from '../contracts/threads/actions.ts';
import type { IActionReceipt } from '../contracts/threads/receipts.ts';
import type { ICore } from '../core/index.ts';
import {
  boundCommand,
  dependsOnCaller,
  isForOwnThread,
  refuseAgent,
  showsApprovals,
  withoutFileContents,
} from './agent-requests.ts';
import type { Callers } from './callers.ts';
import type { IRequestGuard } from './router.ts';

const DELEGATE = 'To hand work on, use the hq_ tools.';

/** Creates the guard that limits each request to the rights of the process that sent it. */
export function createCallerGuard(
  callers: Callers,
  { store, threadEnvironments, dispatcher: { sessions } }: ICore,
  handlers: IHandlers,
): IRequestGuard {
  const actAsAgent = async (action: IAction, agentId: string | null, signal?: AbortSignal): Promise<IActionReceipt> => {
    const { command } = action;
    const isCreation = command.kind === 'thread-create';
    if (!isCreation && !isForOwnThread(command)) throw refuseAgent(`send "${command.kind}"`);
    if (agentId === null) throw refuseAgent('drive a thread here, since it is no agent of this controller');
    if (action.plan !== undefined || (await handlers['thread-plan']({ kind: 'thread-plan', threadId: agentId })))
      throw refuseAgent('drive another thread while a plan is involved', DELEGATE);
    if ('threadId' in command && (await store.call('readOpener', command.threadId)) !== agentId)
      throw refuseAgent('drive a thread that it did not open');
    const bounded = { ...action, command: boundCommand(command, await store.call('readAgentRights', agentId)) };
    const since = Date.now();
    // A thread that an agent opens gets the environment of that agent's own thread. The sending process's environment
    // is not used, since it could point the CLI at other settings.
    const receipt = await threadEnvironments.asThread(agentId, () =>
      handlers.action({ kind: 'action', action: bounded }, signal),
    );
    if (isCreation && receipt.threadId)
      await store.call('saveOpener', { threadId: receipt.threadId, openerId: agentId, since });
    return receipt;
  };

  return async (request: IHqRequest, answer: () => Promise<unknown>, signal?: AbortSignal): Promise<unknown> => {
    if (showsApprovals(request))
      return callers.current(sessions).kind === 'agent' ? withoutFileContents(await answer()) : answer();
    const caller = dependsOnCaller(request) ? callers.current(sessions) : undefined;
    if (caller?.kind !== 'agent') return answer();
    if (request.kind === 'action') return actAsAgent(request.action, caller.threadId, signal);
    if (request.kind === 'run-defaults') return handlers['run-defaults']({ ...request, withoutRights: true });
    if (request.kind === 'plan') throw refuseAgent(`send the plan command "${request.command.kind}"`);
    if (request.kind !== 'collaboration') throw refuseAgent(`send "${request.kind}"`);
    if (request.actor.kind === 'agent' && request.actor.agentId === caller.threadId) return answer();
    throw refuseAgent('act in a task as its owner or as another agent', DELEGATE);
  };
}
