import type { IHqResult } from '../../contracts/commands.ts';
import type { IProjectConfig } from '../../contracts/config/config.ts';
import type { Channel } from './channel.ts';

/** Chooses the project whose configuration is meant. */
export interface IConfigScopeOptions {
  /** A folder of the project. The client's workspace unless set. */
  workspaceRoot?: string | undefined;
}

/**
 * The project's `jg-agent-hq.yaml` and the user's `config.yaml`. It is a client's `config`.
 *
 * @example
 * const { trust, digest, values } = await hq.config.read();
 * if (trust === 'untrusted' && (await confirm(values))) await hq.config.trust({ expectedDigest: digest });
 */
export class ProjectConfig {
  readonly #channel: Channel;
  readonly #resolveWorkspace: (path?: string) => string;

  constructor(channel: Channel, resolveWorkspace: (path?: string) => string) {
    this.#channel = channel;
    this.#resolveWorkspace = resolveWorkspace;
  }

  /** Reads every value, with its file and line. It throws for a file that has a mistake. */
  read({
    workspaceRoot,
    profile,
  }: IConfigScopeOptions & { profile?: string | undefined } = {}): Promise<IProjectConfig> {
    return this.#channel.read({ kind: 'config', workspaceRoot: this.#resolveWorkspace(workspaceRoot), profile });
  }

  /** Lets the project's file run its commands and grant its rights, until those change. `revoke` takes that back. */
  trust({
    workspaceRoot,
    ...options
  }: IConfigScopeOptions & {
    expectedDigest?: string | undefined;
    revoke?: boolean | undefined;
  } = {}): Promise<IProjectConfig> {
    return this.#channel.read({
      ...options,
      kind: 'config-trust',
      workspaceRoot: this.#resolveWorkspace(workspaceRoot),
    });
  }

  /** Proposes the text of a file for the project. Nothing is written. */
  propose({ workspaceRoot }: IConfigScopeOptions = {}): Promise<IHqResult<'config-proposal'>> {
    return this.#channel.read({ kind: 'config-proposal', workspaceRoot: this.#resolveWorkspace(workspaceRoot) });
  }

  /** Reads the defaults, the profile and the rules that `run` would apply. `threads.create` applies none of them by itself. */
  runDefaults({
    workspaceRoot,
    profile,
  }: IConfigScopeOptions & { profile?: string | undefined } = {}): Promise<IHqResult<'run-defaults'>> {
    return this.#channel.read({ kind: 'run-defaults', workspaceRoot: this.#resolveWorkspace(workspaceRoot), profile });
  }
}
