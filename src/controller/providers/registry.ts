import { join } from 'node:path';
import { ignore, settlesWithin } from '../../shared/base/async.ts';
import { HqError, invalidRequest, toHqError } from '../../shared/base/errors.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { sha256 } from '../../shared/node/hash.ts';
import type { INamedAccount } from '../contracts/catalog/named-accounts.ts';
import type { IProviderStatus } from '../contracts/threads/providers.ts';
import { accountFolder, requireAccountFolder } from '../system/account-homes.ts';
import type { Environments } from './environments.ts';
import type { IAgentProvider, IAgentProviderFactory } from './port.ts';
import type { IProviderContext } from './port-context.ts';
import type { IObservedSession, ISessionObserver } from './port-history.ts';
import type { IProviderAgentTools } from './port-tools.ts';

type ISharedContext = Omit<IProviderContext, 'events' | 'signal' | 'agentTools' | 'env'>;

interface IRegistration {
  factory: IAgentProviderFactory;
  status: IProviderStatus;
  /** The provider's instances, by the folder of the CLI's sessions. Nearly always there is one. */
  providers: Map<string | undefined, Promise<IAgentProvider>>;
}

/** Gives any failure of a provider a safe, public form. */
export function providerError(provider: string, error: unknown): HqError {
  const message = `The ${provider} provider failed. The log, hq.log in the state root, has the cause.`;
  return toHqError(error, 'JG_AGENT_HQ_PROVIDER_FAILED', message);
}

/** Runs a read against its deadline. A read changes nothing, so giving up on one leaves nothing uncertain. */
export async function readWithin<Value>(
  provider: string,
  timeoutMs: number,
  read: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const deadline = new AbortController();
  const answer = read(deadline.signal).catch((error: unknown) => Promise.reject(providerError(provider, error)));
  if (await settlesWithin(answer, timeoutMs)) return answer;
  deadline.abort();
  throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', `${provider} did not answer within ${timeoutMs / 1000} seconds.`);
}

/** The agent tools of all features. */
interface IToolSource {
  boundTo(provider: string): IProviderAgentTools;
}

/** Builds each provider on first use, so that a missing or broken one costs the others nothing. */
export class ProviderRegistry {
  readonly environments: Environments;
  readonly #registrations = new Map<string, IRegistration>();
  readonly #context: ISharedContext;
  readonly #closing = new AbortController();
  /** Called when a provider's last usage reading is out of date. */
  onUsageChanged: (provider: string, isNewAccount: boolean) => void = ignore;
  #tools!: IToolSource;

  constructor(
    factories: readonly IAgentProviderFactory[],
    { environments, ...context }: ISharedContext & { environments: Environments },
  ) {
    this.environments = environments;
    this.#context = context;
    environments.toAccount = (env, account) => this.#toAccount(env, account);
    for (const factory of factories) {
      if (this.#registrations.has(factory.id))
        throw invalidRequest(`The provider ID "${factory.id}" is registered twice.`);
      this.#registrations.set(factory.id, {
        factory,
        providers: new Map(),
        status: { provider: factory.id, state: 'idle', version: null },
      });
    }
  }

  statuses(): IProviderStatus[] {
    return [...this.#registrations.values()]
      .filter(({ factory }) => factory.isInstalled?.(this.environments.current) ?? true)
      .map(({ status }) => ({ ...status }));
  }

  /** Starts the observer of each provider that has one. One that cannot start is logged, and left out. */
  observe(report: (provider: string, sessions: IObservedSession[] | null) => void): Map<string, ISessionObserver> {
    const { log, timeoutMs } = this.#context;
    const env = this.environments.own;
    const observers = new Map<string, ISessionObserver>();
    for (const [id, { factory }] of this.#registrations) {
      try {
        const observer = factory.observe?.({ env, log, timeoutMs, report: (sessions) => report(id, sessions) });
        if (observer) observers.set(id, observer);
      } catch (error) {
        log(`The observer of provider ${id} could not start`, error);
      }
    }
    return observers;
  }

  has(id: string): boolean {
    return this.#registrations.has(id);
  }

  /** Where a named account keeps the home of each CLI that can have several. */
  homesOf(env: IEnvironment, account: string): INamedAccount['homes'] {
    return [...this.#registrations.values()].flatMap(({ factory: { id: provider, homeVariable: variable } }) =>
      variable ? [{ provider, variable, path: join(accountFolder(env, account), provider) }] : [],
    );
  }

  /** Drops the keys and addresses that would outrank an account's own sign-in, or send it elsewhere. */
  #toAccount(env: IEnvironment, account: string): IEnvironment {
    const homes = this.homesOf(env, account);
    if (homes.every(({ variable, path }) => env[variable] === path)) return env;
    const dropped = homes.flatMap(({ provider }) => this.check(provider).factory.accountVariables?.(env) ?? []);
    const kept = Object.entries(env).filter(([name]) => name === 'HOME' || !dropped.includes(name));
    return Object.fromEntries([...kept, ...homes.map(({ variable, path }) => [variable, path])]);
  }

  /** Throws unless there is such a provider. It does not start it. */
  check(id: string): IRegistration {
    const registration = this.#registrations.get(id);
    if (registration) return registration;
    throw invalidRequest(
      `There is no provider "${id}". This controller has: ${[...this.#registrations.keys()].join(', ')}.`,
    );
  }

  /** The provider that serves the present client. */
  async get(id: string): Promise<IAgentProvider> {
    const registration = this.check(id);
    if (this.#closing.signal.aborted)
      throw new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller is stopping.');
    const { factory, providers } = registration;
    const { account, current } = this.environments;
    if (account) requireAccountFolder(current, account);
    const home = factory.homeOf?.(current);
    const provider =
      providers.get(home) ??
      this.#create(registration, home).catch((error: unknown): never => {
        providers.delete(home);
        registration.status.state = 'unavailable';
        this.#context.log(`Provider ${id} could not start`, error);
        throw providerError(id, error);
      });
    providers.set(home, provider);
    return provider;
  }

  /** The providers that are in use, each with its ID. It starts none. */
  async created(): Promise<[id: string, provider: IAgentProvider][]> {
    const creations = [...this.#registrations].flatMap(([id, { providers }]) =>
      [...providers.values()].map(async (provider): Promise<[string, IAgentProvider]> => [id, await provider]),
    );
    return (await Promise.allSettled(creations)).flatMap((each) => (each.status === 'fulfilled' ? [each.value] : []));
  }

  /** A cache key for a provider under the present client's account, so that two accounts never share a reading. */
  accountKeyOf(id: string): string {
    const env = this.environments.current;
    const names = this.check(id).factory.accountVariables?.(env) ?? [];
    return `${id} ${sha256(JSON.stringify(names.map((name) => [name, env[name]])))}`;
  }

  async keepSpares(ids: readonly string[]): Promise<void> {
    for (const id of ids) {
      const provider = await this.get(id);
      if (!provider.keepSpare)
        throw invalidRequest(`${id} cannot keep a spare process. Of the built-in providers, only claude can.`);
      provider.keepSpare(this.#context.allowedRoots[0] ?? '/');
    }
  }

  /** Where every provider's CLI keeps its conversations, for this environment. */
  historyPaths(env: IEnvironment): string[] {
    return [...this.#registrations.values()].flatMap(({ factory }) => factory.historyPaths?.(env) ?? []);
  }

  /** The files from which any provider's CLI reads instructions, as lines of a `.gitignore`. */
  instructionFiles(): string[] {
    return [...this.#registrations.values()].flatMap(({ factory }) => factory.instructionFiles ?? []);
  }

  /** Sets the tools of every provider. It must be called before the first is created. */
  offerTools(tools: IToolSource): void {
    this.#tools = tools;
  }

  async #create({ factory, status }: IRegistration, home: string | undefined): Promise<IAgentProvider> {
    const { environments } = this;
    const first = environments.current;
    const isUsualHome = home === factory.homeOf?.(environments.own);
    status.state = 'idle';
    return factory.create({
      ...this.#context,
      get env(): IEnvironment {
        return factory.homeOf?.(environments.current) === home ? environments.current : first;
      },
      cacheDirectory: join(
        this.#context.cacheDirectory,
        isUsualHome ? factory.id : `${factory.id}-${sha256(home ?? '').slice(0, 12)}`,
      ),
      signal: this.#closing.signal,
      agentTools: this.#tools.boundTo(factory.id),
      events: {
        usageChanged: ({ isNewAccount }): void => this.onUsageChanged(factory.id, isNewAccount),
        status: ({ state = status.state, version = status.version }): void => {
          Object.assign(status, { state, version: version?.slice(0, 256) ?? null });
        },
      },
    });
  }

  /** Closes every provider, and returns whether each confirmed that it stopped. */
  async close(): Promise<boolean> {
    this.#closing.abort();
    const close = async (factory: IAgentProviderFactory, provider: Promise<IAgentProvider>): Promise<boolean> => {
      try {
        await (await provider.catch(() => undefined))?.close();
        return true;
      } catch (error) {
        this.#context.log(`Provider ${factory.id} did not confirm that it stopped`, error);
        return false;
      }
    };
    const closings = [...this.#registrations.values()].flatMap(({ factory, providers }) =>
      [...providers.values()].map((provider) => close(factory, provider)),
    );
    return (await Promise.all(closings)).every(Boolean);
  }
}
