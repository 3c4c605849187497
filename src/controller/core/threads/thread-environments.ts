import { createHmac } from 'node:crypto';
import { HqError } from '../../../shared/base/errors.ts';
import { keepRecent } from '../../../shared/base/recent.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { ProviderRegistry } from '../../providers/registry.ts';
import type { IAccountMarks, IThreadRecord } from './ledger/threads.ts';

/**
 * How many environments are kept. Those of closed threads count too, so that a thread resumed from the dashboard gets
 * its own back.
 */
const REMEMBERED_THREADS = 1024;

type IThreadAccount = Pick<IThreadRecord, 'id' | 'account'>;

interface IThreadEnvironment {
  /** The environment of whoever opened the thread. */
  opener: IEnvironment;
  /** The same with the thread's own variables. */
  whole: IEnvironment;
}

/** The environment that each thread was opened in. It is held in memory only, so a restart forgets it. */
export class ThreadEnvironments {
  readonly #registry: ProviderRegistry;
  readonly #actionKey: Uint8Array;
  readonly #remembered = new Map<string, IThreadEnvironment>();

  constructor(registry: ProviderRegistry, actionKey: Uint8Array) {
    this.#registry = registry;
    this.#actionKey = actionKey;
  }

  /**
   * Runs `work` with the environment that a thread was last opened with or, if that is not known, the present one. Pass the
   * thread's record where it may be closed, so that its named account applies either way.
   */
  asThread<Value>(thread: string | IThreadAccount | null | undefined, work: () => Value): Value {
    const { environments } = this.#registry;
    const record = typeof thread === 'object' ? thread : null;
    const remembered = this.#remembered.get(record?.id ?? String(thread));
    if (remembered) return environments.as(remembered.whole, work);
    return record ? environments.asAccount(record.account, work) : work();
  }

  /**
   * The environment in which a thread would open now: that of the local client, or else the one that the thread last
   * had, or else that of the fork's source, or else the controller's own.
   */
  forOpening({ id, account }: IThreadAccount, sourceId?: string | null): IEnvironment {
    const { environments } = this.#registry;
    const earlier = (this.#remembered.get(id) ?? this.#remembered.get(sourceId ?? ''))?.opener;
    return environments.under(environments.client ?? earlier ?? environments.own, account);
  }

  remember(threadId: string, env: IThreadEnvironment): void {
    keepRecent(this.#remembered, threadId, env, REMEMBERED_THREADS);
  }

  /** What the ledger keeps of an account: the names of its variables, each with a keyed hash. Part of the stored format. */
  marksOf(provider: string, env: IEnvironment, moreNames: readonly string[] = []): IAccountMarks {
    const names = [...(this.#registry.check(provider).factory.accountVariables?.(env) ?? []), ...moreNames];
    const markOf = (name: string): string =>
      createHmac('sha256', this.#actionKey).update(`variable ${name}=${env[name]}`).digest('base64url').slice(0, 16);
    return Object.fromEntries(names.filter((name) => env[name]).map((name) => [name, markOf(name)]));
  }

  /** The names of the account variables that have been removed, changed or added since `before` was recorded. */
  changedVariables(provider: string, before: IAccountMarks | undefined, env: IEnvironment): string[] {
    if (!before || this.#registry.environments.isFixed) return [];
    const now = this.marksOf(provider, env, Object.keys(before));
    return Object.keys({ ...before, ...now }).filter((name) => before[name] !== now[name]);
  }

  /**
   * Throws if a thread would continue under another account that nobody chose. A local client chooses one by giving a
   * variable another value, or an empty one. Leaving the variable unset is not a choice.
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

  /**
   * Adds the true cause to a failed resume. Under another account's folder, a CLI finds no history and reports the
   * session as deleted.
   */
  explainFailure(provider: string, before: IAccountMarks | undefined, env: IEnvironment, error: HqError): HqError {
    const changed = error.reason === 'no-history' ? this.changedVariables(provider, before, env) : [];
    if (changed.length === 0) return error;
    const message = `${provider} does not find the thread's history here. It was opened with another ${changed.join(', ')}: try again with that.`;
    return new HqError('JG_AGENT_HQ_ACCOUNT_UNAVAILABLE', message, { nativeRejection: true });
  }
}
