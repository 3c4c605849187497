import { AsyncLocalStorage } from 'node:async_hooks';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { ACCOUNT_VARIABLE, DEFAULT_ACCOUNT } from '../system/account-homes.ts';
import { cleanEnvironment, SANDBOX_VARIABLE, withAbsoluteHomes } from '../system/clean-environment.ts';
import { inProject } from '../system/project-directory.ts';
import { withOwnUmask } from '../system/umask.ts';

/**
 * The local client that sent a request. `cleanEnvironment` is applied to its environment only when something needs
 * that, which most requests do not.
 */
interface IClient {
  given: IEnvironment;
  cleaned?: IEnvironment;
}

/**
 * Says which environment a provider's processes get. That is the one of the local client whose request is being
 * served, or else the controller's own. No value is ever stored.
 */
export class Environments {
  /** The controller's own environment, for work that has no local client, such as a request over HTTP. */
  readonly own: IEnvironment;
  /** Whether the controller was started with a fixed environment, which is then used in place of every client's. */
  readonly isFixed: boolean;
  /** Points an environment's CLIs at a named account's homes. The registry, which knows the CLIs, sets it. */
  toAccount: (env: IEnvironment, account: string) => IEnvironment = (env) => env;
  readonly #scope = new AsyncLocalStorage<{ client?: IClient | undefined; account?: string | undefined }>();
  readonly #project: string | undefined;

  constructor(fixed: IEnvironment | undefined, project: string | undefined) {
    this.#project = project;
    this.isFixed = fixed !== undefined;
    // The account of whichever client started the controller is not that of the others.
    const own = fixed ?? cleanEnvironment(withOwnUmask(withAbsoluteHomes(process.env)));
    this.own = inProject(this.under(own, undefined), project);
  }

  /** The environment of the present request's client. Undefined when there is no local client. */
  get client(): IEnvironment | undefined {
    const client = this.#scope.getStore()?.client;
    if (client) client.cleaned ??= inProject(cleanEnvironment(client.given), this.#project);
    return client?.cleaned;
  }

  get current(): IEnvironment {
    return this.under(this.client ?? this.own, this.account);
  }

  /** The named account that the present work runs under. Undefined for the default one. */
  get account(): string | undefined {
    const account = this.#scope.getStore()?.account?.trim().toLowerCase();
    return account && account !== DEFAULT_ACCOUNT ? account : undefined;
  }

  under(env: IEnvironment, account: string | undefined): IEnvironment {
    if (account) return { ...this.toAccount(env, account), [ACCOUNT_VARIABLE]: account };
    if (env[ACCOUNT_VARIABLE] === undefined) return env;
    const { [ACCOUNT_VARIABLE]: _account, ...rest } = env;
    return rest;
  }

  /** Runs `work` for the same client, under this account. */
  asAccount<Value>(account: string | undefined, work: () => Value): Value {
    return this.#scope.run({ ...this.#scope.getStore(), account }, work);
  }

  /**
   * Runs `work`, and all that it awaits, on behalf of a client with this environment. Undefined means no local client.
   */
  as<Value>(given: IEnvironment | undefined, work: () => Value): Value {
    // A controller in a test sandbox ignores the environment of a client outside that sandbox, so that its agents never
    // get the real home folder and account.
    const sandbox = this.own[SANDBOX_VARIABLE];
    const isTaken = given && !this.isFixed && (!sandbox || given[SANDBOX_VARIABLE] === sandbox);
    return this.#scope.run({ client: isTaken ? { given } : undefined, account: given?.[ACCOUNT_VARIABLE] }, work);
  }
}
