import { HqError } from '../../shared/base/errors.ts';
import type { HqClient } from './sdk/client.ts';
import type { Provider } from './sdk/provider.ts';

async function isSignedIn(provider: Provider): Promise<boolean> {
  const { state, isAuthenticationRequired } = await provider.account();
  return state !== 'unauthenticated' || !isAuthenticationRequired;
}

/** The first provider that is installed and signed in. If none is signed in, the first that is installed. */
export async function defaultProvider(hq: HqClient): Promise<string> {
  const { providers } = (await hq.request({ kind: 'status' })).result;
  const installed: Provider[] = [];
  const reasons: (string | undefined)[] = [];
  // Providers are asked one at a time, since each question can start a CLI.
  for (const { provider: id } of providers) {
    const provider = hq.provider(id);
    const support = (await provider.capabilities()).operations['thread-create'];
    reasons.push(support?.reason?.message);
    if (support?.state !== 'supported') continue;
    installed.push(provider);
    // Do not ask whether the first installed provider is signed in until there is a second to choose from.
    if (installed.length === 1) continue;
    const unasked = installed.length === 2 ? installed : [provider];
    for (const each of unasked) if (await isSignedIn(each)) return each.id;
  }
  if (installed[0]) return installed[0].id;
  throw new HqError('JG_AGENT_HQ_PROVIDER_MISSING', `No agent CLI was found. ${reasons.join(' ')}`);
}
