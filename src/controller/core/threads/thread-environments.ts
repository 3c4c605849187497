import { createHmac } from 'node:crypto';
import { HqError } from '../../../shared/base/errors.ts';
import { keepRecent } from '../../../shared/base/recent.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { ProviderRegistry } from '../../providers/registry.ts';
import type { IAccountMarks } from './ledger/threads.ts';

/** Closed threads are remembered too, so that one resumed from the dashboard is as it was. */
const REMEMBERED_THREADS = 1024;

/** Which environment each thread has. They are held in memory only, so a restart forgets them all. */
export class ThreadEnvironments {
  readonly #registry: ProviderRegistry;
  readonly #actionKey: Uint8Array;
  readonly #remembered = new Map<string, IEnvironment>();

  constructor(registry: ProviderRegistry, actionKey: Uint8Array) {
    this.#registry = registry;
    this.#actionKey = actionKey;
  }

  /** Runs `work` with the environment that a thread was last opened with or, if that is not known, the present one. */
  asThread<Value>(threadId: string | null | undefined, work: () => Value): Value {
    const remembered = this.#remembered.get(threadId ?? '');
    return remembered ? this.#registry.environments.as(remembered, work) : work();
  }

  /** The environment in which a thread would open now. A fork with no local client has its source's. */
  forOpening(threadId: string, sourceId?: string | null): IEnvironment {
    const { client, own } = this.#registry.environments;
    return client ?? this.#remembered.get(threadId) ?? this.#remembered.get(sourceId ?? '') ?? own;
  }

  remember(threadId: string, env: IEnvironment): void {
    keepRecent(this.#remembered, threadId, env, REMEMBERED_THREADS);
  }

  /** What the ledger keeps of an account: the names of its variables, each with a keyed hash. Part of the stored format. */
  marksOf(provider: string, env: IEnvironment, moreNames: readonly string[] = []): IAccountMarks {
    const names = [...(this.#registry.check(provider).factory.accountVariables?.(env) ?? []), ...moreNames];
    const markOf = (name: string): string =>
      createHmac('sha256', this.#actionKey).update(`variable ${name}=${env[name]}`).digest('base64url').slice(0, 16);
    return Object.fromEntries(names.filter((name) => env[name]).map((name) => [name, markOf(name)]));
  }

  /** The account variables that are not as they were, whether they are missing, changed or new. */
  changedVariables(provider: string, before: IAccountMarks | undefined, env: IEnvironment): string[] {
    if (!before || this.#registry.environments.isFixed) return [];
    const now = this.marksOf(provider, env, Object.keys(before));
    return Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
  }

  /**
   * Throws if a thread would go on under another account without anybody having chosen that. A local client chooses
   * by giving a variable another value, or an empty one. Merely lacking it is no choice.
   */
  requireAccount(provider: string, before: IAccountMarks | undefined, env: IEnvironment): void {
    const isLocal = this.#registry.environments.client !== undefined;
    const lost = this.changedVariables(provider, before, env).filter((name) => !isLocal || env[name] === undefined);
    if (lost.length === 0) return;
    const names = lost.join(', ');
    const problem = isLocal
      ? `It was opened with ${names}, which this environment lacks.`
      : `The controller's own environment differs from the one that it was opened with in ${names}, and no value is stored.`;
    const message = `This would lose the thread's account, so nothing was opened, and any queued input waits. ${problem} Try again from a shell that has the same account. To go on without a key, set its variable to an empty value.`;
    throw new HqError('JG_AGENT_HQ_ACCOUNT_UNAVAILABLE', message, { nativeRejection: true });
  }

  /** A CLI that finds no history under another account's folder takes it for deleted. This gives the true cause. */
  explainFailure(provider: string, before: IAccountMarks | undefined, env: IEnvironment, error: HqError): HqError {
    const changed = error.reason === 'no-history' ? this.changedVariables(provider, before, env) : [];
    if (changed.length === 0) return error;
    const message = `${provider} does not find the thread's history here. It was opened with another ${changed.join(', ')}: try again with that.`;
    return new HqError('JG_AGENT_HQ_ACCOUNT_UNAVAILABLE', message, { nativeRejection: true });
  }
}
