import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { IPendingLogin } from '../../../controller/client/sdk/login.ts';
import { ignore } from '../../../shared/base/async.ts';
import type { Invocation } from '../../framework/command.ts';
import { printNote, printResult } from '../../framework/output.ts';
import { withClient } from '../common/client.ts';

async function begin(hq: HqClient, invocation: Invocation): Promise<IPendingLogin> {
  if (invocation.name === 'mcp-login')
    return (await hq.threads.get(invocation.argument(0))).mcp.login(invocation.argument(1));
  const provider = hq.provider(invocation.argument(0));
  // A sign-in left pending, even one that is still starting, would keep every thread of the provider from opening.
  process.once('SIGINT', () => void login.then(({ actionId }) => provider.cancelLogin(actionId)).catch(ignore));
  const login = provider.login();
  return login;
}

/** `account-login` and `mcp-login`. The link is printed, and never opened. */
export function login(invocation: Invocation): Promise<number> {
  return withClient(invocation, async (hq: HqClient): Promise<number> => {
    const { actionId, authorizationUrl, wait } = await begin(hq, invocation);
    if (authorizationUrl) printNote(`To sign in, open this page in a browser on this machine:\n${authorizationUrl}`);
    const state = invocation.has('detach') && authorizationUrl ? 'pending' : await wait();
    const result = { actionId, state, authorizationUrl: state === 'pending' ? authorizationUrl : null };
    await printResult(invocation, invocation.name, result, () => `Sign-in ${actionId}: ${state}.`);
    return { pending: 0, completed: 0, failed: 1, unavailable: 4, canceled: 130 }[state];
  });
}
