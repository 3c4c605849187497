// The commands that sign in to and out of a provider's account or an MCP server.

import type { IPendingLogin } from '../../../controller/client/index.ts';
import type { ILogin } from '../../../controller/contracts/catalog/accounts.ts';
import { ignore } from '../../../shared/base/async.ts';
import { EXIT, type IInvocation, printNote, printResult } from '../../framework/index.ts';
import { findId, withClient, withThread } from '../common/index.ts';

const LOGIN_EXIT_STATUSES: Record<ILogin['state'], number> = {
  pending: EXIT.done,
  completed: EXIT.done,
  failed: EXIT.failed,
  unavailable: EXIT.uncertain,
  canceled: EXIT.interrupted,
};

/** Prints the link, which is never opened for the person, and then waits for the outcome unless `--detach` is given. */
async function showLogin(invocation: IInvocation<{ detach: boolean }>, login: IPendingLogin): Promise<number> {
  const { actionId, authorizationUrl } = login;
  if (authorizationUrl) printNote(`To sign in, open this page in a browser on this machine:\n${authorizationUrl}`);
  const state = invocation.values.detach && authorizationUrl ? 'pending' : await login.wait();
  const result = { actionId, state, authorizationUrl: state === 'pending' ? authorizationUrl : null };
  printResult(invocation, invocation.name, result, () => `Sign-in ${actionId}: ${state}.`);
  return LOGIN_EXIT_STATUSES[state];
}

export function loginToAccount(invocation: IInvocation<{ provider: string; detach: boolean }>): Promise<number> {
  return withClient(invocation, async (hq): Promise<number> => {
    const provider = hq.provider(invocation.values.provider);
    // Ctrl-C cancels the sign-in, even while it is starting. A pending one keeps all the provider's threads from opening.
    process.once('SIGINT', () => void login.then(({ actionId }) => provider.cancelLogin(actionId)).catch(ignore));
    const login = provider.login();
    return showLogin(invocation, await login);
  });
}

export function loginToMcpServer(
  invocation: IInvocation<{ thread: string; server: string; detach: boolean }>,
): Promise<number> {
  return withThread(invocation, async (thread) =>
    showLogin(invocation, await thread.mcp.login(invocation.values.server)),
  );
}

export function cancelLogin(invocation: IInvocation<{ actionId: string }>): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const actionId = await findId(hq, 'action', invocation.values.actionId);
    const { provider } = (await hq.request({ kind: 'action-receipt', actionId })).result;
    await hq.provider(provider ?? '').cancelLogin(actionId);
    const { result } = await hq.request({ kind: 'login', actionId });
    return printResult(invocation, invocation.name, result, () => 'The sign-in is over.');
  });
}

export function logout(invocation: IInvocation<{ provider: string }>): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const provider = hq.provider(invocation.values.provider);
    await provider.logout();
    const account = await provider.account();
    return printResult(invocation, invocation.name, account, () =>
      account.state === 'authenticated' ? 'Signed out, but the environment still supplies credentials.' : 'Signed out.',
    );
  });
}
