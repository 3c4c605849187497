import type { IAccount, IUsage } from '../../contracts/catalog/accounts.ts';
import type { IConfiguration, IModel, ISkill } from '../../contracts/catalog/catalog.ts';
import type { IProviderCapabilities } from '../../contracts/threads/providers.ts';
import type { Channel } from './channel.ts';
import { followLogin, type IPendingLogin } from './login.ts';

const CONFIRMATION = 'Asked for through a provider handle';

/**
 * A handle on one provider, for what needs no thread. None of its reads calls a model.
 *
 * @example
 * const models = await hq.provider('claude').models();
 * console.log(models.map(({ id }) => id));
 */
export class Provider {
  readonly id: string;
  readonly #scope: { provider: string; account: string | undefined };
  readonly #channel: Channel;
  readonly #resolveWorkspace: (path?: string) => string;

  constructor(channel: Channel, id: string, resolveWorkspace: (path?: string) => string, account?: string) {
    this.#scope = { provider: id, account };
    this.id = id;
    this.#channel = channel;
    this.#resolveWorkspace = resolveWorkspace;
  }

  /** Reads which operations and settings the provider supports, and why any is unavailable. */
  capabilities(): Promise<IProviderCapabilities> {
    return this.#channel.read({ kind: 'capabilities', provider: this.id });
  }

  /** Lists the provider's models, with the reasoning efforts of each. */
  models(): Promise<IModel[]> {
    return this.#channel.readAll((cursor) => this.#channel.read({ kind: 'models', ...this.#scope, cursor }));
  }

  /** Reads the settings that a new thread in the workspace would have. */
  configuration(workspaceRoot?: string): Promise<IConfiguration> {
    return this.#channel.read({
      kind: 'configuration',
      provider: this.id,
      workspaceRoot: this.#resolveWorkspace(workspaceRoot),
      limit: 128,
    });
  }

  /** Lists the skills that a new thread in the workspace would have. */
  skills(workspaceRoot?: string): Promise<ISkill[]> {
    return this.#channel.readCatalog({
      kind: 'skills',
      provider: this.id,
      workspaceRoot: this.#resolveWorkspace(workspaceRoot),
    });
  }

  /** Reads whether, and how, the provider's CLI is signed in. */
  account(): Promise<IAccount> {
    return this.#channel.read({ kind: 'account', ...this.#scope });
  }

  /** Reads the account's quota windows and credits. */
  usage(): Promise<IUsage> {
    return this.#channel.read({ kind: 'usage', ...this.#scope });
  }

  /** Starts a sign-in. The provider's threads must be closed, and none can open until the sign-in has ended. */
  async login(): Promise<IPendingLogin> {
    return followLogin(
      this.#channel,
      await this.#channel.act({ kind: 'account-login', ...this.#scope, operatorConfirmation: CONFIRMATION }),
    );
  }

  /** Gives up a pending sign-in, by its `actionId`. */
  async cancelLogin(loginActionId: string): Promise<void> {
    await this.#channel.perform({
      kind: 'account-login-cancel',
      provider: this.id,
      loginActionId,
      operatorConfirmation: CONFIRMATION,
    });
  }

  /** Signs the CLI itself out, for every program that uses it. The provider's threads must be closed. */
  async logout(): Promise<void> {
    await this.#channel.perform({ kind: 'account-logout', ...this.#scope, operatorConfirmation: CONFIRMATION });
  }
}
