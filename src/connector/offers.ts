// Registers this machine's agents with the hub, each with the models that it offers.

import type { Provider } from '../controller/client/sdk/provider.ts';
import type { ISessionSettings } from '../controller/contracts/threads/settings.ts';
import { HUB_LIMITS, type IHubOffer, type IHubRuntime } from '../hub/contracts/index.ts';
import { HqError, invalidRequest } from '../shared/base/errors.ts';
import type { IConnector } from './context.ts';

/** The model name that stands for whichever model the agent is set up to use. */
export const DEFAULT_MODEL = 'default';
const HARNESSES: Partial<Record<string, string>> = { claude: 'claude-code' };

async function offersOf(provider: Provider): Promise<IHubOffer[]> {
  const { operations } = await provider.capabilities();
  const models = operations.models?.state === 'supported' ? await provider.models() : [];
  const own = models.find(({ id }) => id === DEFAULT_MODEL) ?? { id: DEFAULT_MODEL, efforts: [] };
  return [own, ...models.filter((model) => model !== own)]
    .slice(0, HUB_LIMITS.profiles)
    .map(({ id, efforts }) => ({ provider: provider.id, model: id, reasoning_efforts: efforts ?? [] }));
}

/**
 * Throws unless a provider is installed, signed in, and supports the person's settings. An unsupported setting is an
 * error, and is never left out to make the provider usable.
 */
async function requireReady(provider: Provider, settings: ISessionSettings): Promise<void> {
  const { operations, configurationSchema } = await provider.capabilities();
  const { state, reason } = operations['thread-create'] ?? {};
  if (state !== 'supported')
    throw new HqError('JG_AGENT_HQ_PROVIDER_MISSING', reason?.message ?? `${provider.id} is not installed.`);
  for (const [name, value] of Object.entries(settings)) {
    const choices = configurationSchema[name]?.choices ?? [];
    if (!choices.some((choice) => choice.toLowerCase() === String(value).trim().toLowerCase()))
      throw new HqError(
        'JG_AGENT_HQ_SETTING_REJECTED',
        `${provider.id} has no ${name} "${value}". It has ${choices.join(', ') || 'none'}.`,
      );
  }
  const account = operations.account?.state === 'supported' ? await provider.account() : undefined;
  if (account?.state === 'unauthenticated' && account.isAuthenticationRequired)
    throw new HqError('JG_AGENT_HQ_PROVIDER_SIGNED_OUT', `${provider.id} is signed out.`);
}

async function register(connector: IConnector, provider: Provider): Promise<IHubRuntime> {
  const { retryingApi, state, settings } = connector;
  await requireReady(provider, settings);
  const { runtime } = await retryingApi('registerRuntime', {
    project_id: state.projectId ?? '',
    harness: HARNESSES[provider.id] ?? provider.id,
    provider: provider.id,
    model: DEFAULT_MODEL,
    execution_profiles: await offersOf(provider),
    context_deletion_version: 1,
  });
  return runtime;
}

/** Registers the named providers or, if none is named, every provider that is ready. */
export async function registerAgents(connector: IConnector, named: string[]): Promise<IHubRuntime[]> {
  const { hq, report } = connector;
  const known = (await hq.request({ kind: 'status' })).result.providers.map(({ provider }) => provider);
  const agents: IHubRuntime[] = [];
  for (const id of named.length > 0 ? new Set(named.map((each) => each.trim().toLowerCase())) : known) {
    if (!known.includes(id)) throw invalidRequest(`There is no provider "${id}". There are ${known.join(', ')}.`);
    try {
      agents.push(await register(connector, hq.provider(id)));
    } catch (error) {
      if (named.length > 0 || !(error instanceof HqError)) throw error;
      if (error.code !== 'JG_AGENT_HQ_PROVIDER_MISSING')
        report({ type: 'warning', message: `${id} is not offered: ${error.message}` });
    }
  }
  if (agents.length === 0)
    throw new HqError('JG_AGENT_HQ_PROVIDER_MISSING', 'No agent is ready here. Run "jg-agent-hq doctor" to see why.');
  return agents;
}
