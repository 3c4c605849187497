import type { INamedAccount } from '../../contracts/catalog/named-accounts.ts';
import type { Channel } from './channel.ts';

/**
 * The named accounts, each with its own sign-ins, history and quota. It is a client's `accounts`.
 *
 * @example
 * await hq.accounts.add('work');
 * const { authorizationUrl } = await hq.provider('codex', { account: 'work' }).login();
 */
export class Accounts {
  readonly #channel: Channel;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** Lists the accounts, with the home of each CLI. */
  async list(): Promise<INamedAccount[]> {
    return (await this.#channel.read({ kind: 'accounts' })).data;
  }

  /** Makes an account that is not signed in yet, unless it exists. */
  add(name: string): Promise<INamedAccount> {
    return this.#channel.read({ kind: 'account-add', name });
  }

  /** Deletes an account. Without `force`, it throws if that has conversations. */
  remove(name: string, { force }: { force?: boolean | undefined } = {}): Promise<INamedAccount> {
    return this.#channel.read({ kind: 'account-remove', name, force });
  }
}
