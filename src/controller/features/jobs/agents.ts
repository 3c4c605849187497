// Turns the agents that some work names into those that its jobs may use, and refuses what one of them cannot do.

import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import { defaultProvider } from '../../client/default-provider.ts';
import { providerIn, withLayers } from '../../client/run-choices.ts';
import type { HqClient } from '../../client/sdk/client.ts';
import type { IRunLayer } from '../../contracts/config/config.ts';
import { nameAgent } from '../../contracts/jobs/job-state.ts';
import type { IJobAgent } from '../../contracts/jobs/jobs.ts';
import type { IJobLimits, IJobOptions } from '../../contracts/jobs/options.ts';
import type { IProviderCapabilities } from '../../contracts/threads/providers.ts';
import type { ISessionSettings, ISettingName } from '../../contracts/threads/settings.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { hasPrice } from '../../core/index.ts';
import { requireOperation } from '../../providers/capabilities.ts';
import { DEFAULT_ACCOUNT, listAccounts, requireAccountFolder } from '../../system/account-homes.ts';
import { limitsSpending } from './limits.ts';
import type { IJobServices } from './services.ts';
import type { IAgentOption } from './store/records.ts';

/** The settings that keep an agent from doing things. An agent that cannot take one is not used in its place. */
const CONFINING: Partial<Record<ISettingName, RegExp>> = {
  sandbox: /^read-only$/i,
  permissionMode: /^(plan|dontAsk|untrusted)$/i,
  nativeAgent: /./,
};

export interface IAgentScope {
  services: IJobServices;
  hq: HqClient;
  workspaceRoot: string;
  options: IJobOptions;
  /** The profile's layers of the configuration, and then its defaults. */
  layers: IRunLayer[];
  /** The thread that the work continues, if there is one. */
  thread: IManagedThread | null;
}

/** Resolves the agents of one request. It asks each provider only once, however many entries name it. */
export class AgentResolver {
  readonly #scope: IAgentScope;
  readonly #offers = new Map<string, Promise<IProviderCapabilities>>();
  readonly #measurable = new Set<string>();
  #provider: Promise<string> | undefined;

  constructor(scope: IAgentScope) {
    this.#scope = scope;
  }

  /** The agent that a name stands for or, with none, the one that the options and the configuration choose. */
  async resolve(name?: string): Promise<IAgentOption> {
    const { options, thread, layers, services } = this.#scope;
    const named = name === undefined ? {} : this.#parse(name);
    const provider = named.provider ?? (await this.#ownProvider());
    const isOwn = named.provider === undefined || provider === (await this.#ownProvider());
    const configured = withLayers({ settings: {}, choices: {}, setup: {} }, layers, provider).choices.account;
    const inherited =
      thread?.provider === provider
        ? (thread.account ?? DEFAULT_ACCOUNT)
        : (services.registry.environments.account ?? configured);
    const chosen = named.account ?? options.account ?? inherited ?? DEFAULT_ACCOUNT;
    const account = chosen === DEFAULT_ACCOUNT ? null : chosen;
    if (account) requireAccountFolder(services.registry.environments.current, account, 'JG_AGENT_HQ_NOT_FOUND');
    const offer = await this.#offerOf(provider);
    const { state, reason } = offer.operations['thread-create'] ?? {};
    if (state === 'unavailable')
      throw new HqError('JG_AGENT_HQ_PROVIDER_MISSING', reason?.message ?? `${provider} is not available.`);
    if (account) requireOperation(provider, offer, 'namedAccounts');
    const { model, effort, ...others } = options.settings ?? {};
    const settings = name === undefined ? others : fitSettings(offer, others);
    return {
      provider,
      account,
      model: named.model ?? (isOwn ? model : undefined) ?? null,
      settings: { ...settings, ...(isOwn && effort && { effort }) },
    };
  }

  /** Throws unless what this agent spends can be held against these limits. */
  async requireMeasurable(agent: IAgentOption, ...limits: (IJobLimits | undefined)[]): Promise<void> {
    const limitsCost = limits.some((each) => each?.maxCost !== undefined);
    const key = `${nameAgent(agent)} ${limitsCost}`;
    if (!limits.some((each) => limitsSpending(each)) || this.#measurable.has(key)) return;
    const { services, workspaceRoot } = this.#scope;
    const offer = await this.#offerOf(agent.provider);
    requireOperation(agent.provider, offer, 'metering');
    if (limitsCost && offer.operations.ownCost?.state !== 'supported') {
      const model = await this.#modelOf(agent);
      if (!(await hasPrice(model, services.config.pricesFor(workspaceRoot, services.registry.environments.current))))
        throw new HqError(
          'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE',
          `A limit on cost cannot be measured on ${agent.provider}, since no price is known for ${model ?? 'its model'}. Limit the tokens, or give the price under "prices" in the configuration.`,
        );
    }
    this.#measurable.add(key);
  }

  #parse(name: string): Partial<Record<keyof IJobAgent, string | undefined>> {
    const { registry } = this.#scope.services;
    const [, first = '', model, account] = /^([^/@]*)(?:\/(.+?))?(?:@([a-z\d-]+))?$/is.exec(name.trim()) ?? [];
    const word = first.trim().toLowerCase();
    if (registry.has(word) || (word === '' && account))
      return { provider: word || undefined, model, account: account?.toLowerCase() };
    const accounts = [DEFAULT_ACCOUNT, ...listAccounts(registry.environments.current)];
    if (accounts.includes(word) && !model && !account) return { account: word };
    const providers = registry.statuses().map(({ provider }) => provider);
    throw invalidRequest(
      `"${name}" names no agent. Give PROVIDER, PROVIDER/MODEL or PROVIDER@ACCOUNT. The providers are ${providers.join(', ')}, and the accounts ${accounts.join(', ')}.`,
    );
  }

  #ownProvider(): Promise<string> {
    const { options, thread, layers, hq } = this.#scope;
    const given = options.provider ?? thread?.provider ?? providerIn(layers);
    this.#provider ??= given ? Promise.resolve(given) : defaultProvider(hq);
    return this.#provider;
  }

  #offerOf(provider: string): Promise<IProviderCapabilities> {
    const offer = this.#offers.get(provider) ?? this.#scope.hq.provider(provider).capabilities();
    this.#offers.set(provider, offer);
    return offer;
  }

  async #modelOf({ provider, account, model }: IAgentOption): Promise<string | null> {
    const { hq, thread, layers } = this.#scope;
    const chosen =
      model ??
      (thread?.provider === provider
        ? thread.settings.model
        : withLayers({ settings: {}, choices: {}, setup: {} }, layers, provider).settings.model);
    const handle = hq.provider(provider, { account: account ?? DEFAULT_ACCOUNT });
    return (
      chosen ??
      (await handle.configuration()).settings.model ??
      (await handle.models()).find(({ isDefault }) => isDefault)?.id ??
      null
    );
  }
}

/** The settings that a provider can take. It gets its own default for any other, unless that would give it more rights. */
function fitSettings(
  { provider, configurationSchema }: IProviderCapabilities,
  settings: ISessionSettings,
): ISessionSettings {
  const fits = ([name, value]: [string, unknown]): boolean => {
    const support = configurationSchema[name];
    if (support && (support.choices?.some((choice) => choice.toLowerCase() === String(value).toLowerCase()) ?? true))
      return true;
    if (CONFINING[name as ISettingName]?.test(String(value)))
      throw invalidRequest(
        `${provider} cannot take the ${name} ${value}, so it would have more rights than was meant. Leave out one of them.`,
      );
    return false;
  };
  return Object.fromEntries(
    Object.entries(settings)
      .filter(([, value]) => value !== undefined)
      .filter(fits),
  );
}
