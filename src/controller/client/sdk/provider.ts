import type { IAccount, IUsage } from '../../contracts/catalog/accounts.ts';
import type { IConfiguration, IModel, ISkill } from '../../contracts/catalog/catalog.ts';
import type { IProviderCapabilities } from '../../contracts/threads/providers.ts';
import type { Channel } from './channel.ts';
import { followLogin, type IPendingLogin } from './login.ts';

const CONFIRMATION = 'Asked for through a provider handle';

/** A handle on one provider, for what needs no thread. None of its reads calls a model. */
export class Provider {
  readonly id: string;
  readonly #channel: Channel;
  readonly #resolveWorkspace: (path?: string) => string;

  constructor(channel: Channel, id: string, resolveWorkspace: (path?: string) => string) {
    this.id = id;
    this.#channel = channel;
    this.#resolveWorkspace = resolveWorkspace;
  }

  capabilities(): Promise<IProviderCapabilities> {
    return this.#channel.read({ kind: 'capabilities', provider: this.id });
  }

  models(): Promise<IModel[]> {
    return this.#channel.readAll((cursor) => this.#channel.read({ kind: 'models', provider: this.id, cursor }));
  }

  /** What a new thread in the workspace would have. */
  configuration(workspaceRoot?: string): Promise<IConfiguration> {
    return this.#channel.read({
      kind: 'configuration',
      provider: this.id,
      workspaceRoot: this.#resolveWorkspace(workspaceRoot),
      limit: 128,
    });
  }

  /** What a new thread in the workspace would have. */
  skills(workspaceRoot?: string): Promise<ISkill[]> {
    return this.#channel.readCatalog({
      kind: 'skills',
      provider: this.id,
      workspaceRoot: this.#resolveWorkspace(workspaceRoot),
    });
  }

  account(): Promise<IAccount> {
    return this.#channel.read({ kind: 'account', provider: this.id });
  }

  usage(): Promise<IUsage> {
    return this.#channel.read({ kind: 'usage', provider: this.id });
  }

  /** The provider's threads must be closed, and none can open until the sign-in has ended. */
  async login(): Promise<IPendingLogin> {
    return followLogin(
      this.#channel,
      await this.#channel.act({ kind: 'account-login', provider: this.id, operatorConfirmation: CONFIRMATION }),
    );
  }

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
    await this.#channel.perform({ kind: 'account-logout', provider: this.id, operatorConfirmation: CONFIRMATION });
  }
}
