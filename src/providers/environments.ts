import { AsyncLocalStorage } from 'node:async_hooks';
import { cleanEnvironment, SANDBOX_VARIABLE } from '../platform/clean-environment.ts';
import type { IEnvironment } from '../platform/environment.ts';
import { withOwnUmask } from '../platform/umask.ts';

/** A request's client. Its environment is cleaned only when something needs it, which most requests do not. */
interface IClient {
  given: IEnvironment;
  cleaned?: IEnvironment;
}

/**
 * Says which environment a provider's processes get. That is the one of the local client whose request is being
 * served, or else the controller's own. No value is ever stored.
 */
export class Environments {
  /** For work that has no local client, such as a request over HTTP. */
  readonly own: IEnvironment;
  /** The controller was given its environment, which then wins over every client's. */
  readonly isFixed: boolean;
  readonly #client = new AsyncLocalStorage<IClient | undefined>();

  constructor(fixed: IEnvironment | undefined) {
    this.isFixed = fixed !== undefined;
    this.own = fixed ?? cleanEnvironment(withOwnUmask(process.env));
  }

  /** Undefined when the present work has no local client. */
  get client(): IEnvironment | undefined {
    const client = this.#client.getStore();
    if (client) client.cleaned ??= cleanEnvironment(client.given);
    return client?.cleaned;
  }

  get current(): IEnvironment {
    return this.client ?? this.own;
  }

  /** Runs `work`, and all that it awaits, as for a client with this environment. Undefined means no local client. */
  as<Value>(given: IEnvironment | undefined, work: () => Value): Value {
    // A test that calls its sandbox from outside must not give the agents there its real home and account.
    const sandbox = this.own[SANDBOX_VARIABLE];
    const isTaken = given && !this.isFixed && (!sandbox || given[SANDBOX_VARIABLE] === sandbox);
    return this.#client.run(isTaken ? { given } : undefined, work);
  }
}
