import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { authorizeWorkspace, type IActionServices, type ThreadSession } from '../../core/index.ts';
import { readOffer } from '../../providers/capabilities.ts';
import type { IAgentProvider, IProviderSession } from '../../providers/port.ts';
import { readWithin } from '../../providers/registry.ts';

type IAsk<Source, Value> = (source: Source, signal: AbortSignal) => Promise<Value> | undefined;

/**
 * Reads models, settings and the like from providers and sessions. Concurrent reads of the same thing share one call,
 * and nothing is cached.
 */
export class CatalogReader {
  readonly services: IActionServices;
  readonly #sessions: ReadonlyMap<string, ThreadSession>;
  readonly #inFlight = new Map<string, Promise<unknown>>();

  constructor(services: IActionServices, sessions: ReadonlyMap<string, ThreadSession>) {
    this.services = services;
    this.#sessions = sessions;
    // A read that began before a change was confirmed may not show it, so later reads must not share its call.
    services.bus.listen({
      event: (event) => void (event.type === 'action-updated' && event.receipt.controlState && this.#inFlight.clear()),
    });
  }

  /** The reason why a provider does not offer a read, or null when it may be tried. */
  async objection(id: string, kind: string): Promise<string | null> {
    const support = (await readOffer(await this.services.registry.get(id), this.services.providerTimeoutMs)).operations[
      kind
    ];
    return support?.state === 'unsupported' ? (support.reason?.message ?? '') : null;
  }

  /** Reads a thread, and throws if the request also names a provider or a workspace that is not the thread's. */
  async thread(
    threadId: string,
    { provider, workspaceRoot }: { provider?: string | undefined; workspaceRoot?: string | undefined } = {},
  ): Promise<IManagedThread> {
    const thread = await this.services.store.call('readThread', threadId);
    const isElsewhere = workspaceRoot !== undefined && (await this.workspace(workspaceRoot)) !== thread.workspaceRoot;
    if (isElsewhere || (provider ?? thread.provider) !== thread.provider) {
      throw invalidRequest(
        `Thread ${thread.name} runs on ${thread.provider} in ${thread.workspaceRoot}. Name those, or leave them out.`,
      );
    }
    return thread;
  }

  workspace(path: string): Promise<string> {
    return authorizeWorkspace(this.services.allowedRoots, path);
  }

  fromProvider<Value>(id: string, subject: string, ask: IAsk<IAgentProvider, Value>): Promise<Value> {
    return this.#shared(`${this.services.registry.accountKeyOf(id)} ${subject}`, async (): Promise<Value> => {
      const provider = await this.services.registry.get(id);
      const value = await readWithin(id, this.services.providerTimeoutMs, async (signal) => ask(provider, signal));
      if (value === undefined)
        throw new HqError('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', `${id} does not offer this read.`);
      return value;
    });
  }

  /** Reads from a thread's open session. It never opens a thread, and throws the reason if this one is not open. */
  fromSession<Value>(threadId: string, subject: string, ask: IAsk<IProviderSession, Value>): Promise<Value> {
    return this.#shared(`${threadId} ${subject}`, async (): Promise<Value> => {
      const value = await this.#sessions.get(threadId)?.read(ask);
      if (value === undefined) throw HqError.fromBody(await this.services.store.call('explainState', threadId));
      return value;
    });
  }

  /**
   * Turns a failed read into null, for a result that can say "unavailable". The caller's own mistake is still thrown,
   * and any other error is logged.
   */
  async orNull<Value>(read: Promise<Value>): Promise<Value | null> {
    try {
      return await read;
    } catch (error) {
      if (error instanceof HqError && (error.kind === 'invalid-request' || error.kind === 'access-denied')) throw error;
      this.services.log('A provider could not be read', error);
      return null;
    }
  }

  #shared<Value>(key: string, read: () => Promise<Value>): Promise<Value> {
    const leave = (): void => void (this.#inFlight.get(key) === shared && this.#inFlight.delete(key));
    const shared = (this.#inFlight.get(key) as Promise<Value> | undefined) ?? read().finally(leave);
    this.#inFlight.set(key, shared);
    return shared;
  }
}
