// Enforces denials on Codex under every sandbox and approval policy, through a `PreToolUse` hook that Codex runs for
// subagents too. A thread cannot gain a hook once it is loaded, so every thread has it. Until the first denial is set,
// the hook only tests in the shell whether a file exists.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { z } from 'zod';
import { ignore } from '../../../shared/base/async.ts';
import { ensurePrivateDirectory, writePrivateFile } from '../../../shared/node/files.ts';
import type { IProviderContext } from '../port-context.ts';
import { knownMembers, optionalText } from '../wire.ts';
import type { CodexConnection } from './connection.ts';

const ListingSchema = z.object({
  data: knownMembers(
    z.object({
      hooks: knownMembers(z.object({ key: z.string(), currentHash: z.string(), command: optionalText })),
    }),
  ),
});

export class DenialHook {
  /**
   * The path of a flag file. Our `PreToolUse` hook does nothing while the file exists, so losing the file only means
   * that calls are checked needlessly.
   */
  readonly #idleFlag: string;
  readonly #command: string;
  readonly #configs = new WeakMap<CodexConnection, Promise<object | undefined>>();

  constructor({ cacheDirectory, hookCommand }: Pick<IProviderContext, 'cacheDirectory' | 'hookCommand'>) {
    this.#idleFlag = join(cacheDirectory, 'no-denials');
    this.#command = `[ -e ${quote([this.#idleFlag])} ] || ${quote([...hookCommand])} || exit 2`;
    ensurePrivateDirectory(cacheDirectory);
    writePrivateFile(this.#idleFlag, '');
  }

  /** The arguments that declare our `PreToolUse` hook to a Codex server that we start. */
  get serverArguments(): string[] {
    return [
      '-c',
      `hooks.PreToolUse=[{hooks=[{type="command",onFailure="block",command=${JSON.stringify(this.#command)}}]}]`,
    ];
  }

  /**
   * The `config` with which a thread trusts our `PreToolUse` hook, in memory only. Undefined when Codex would not run
   * the hook.
   */
  configFor(connection: CodexConnection): Promise<object | undefined> {
    const config = this.#configs.get(connection) ?? this.#readConfig(connection);
    this.#configs.set(connection, config);
    return config;
  }

  /** Makes our `PreToolUse` hook check every tool call against the denials from now on. */
  activate(): void {
    rmSync(this.#idleFlag, { force: true });
  }

  async #readConfig(connection: CodexConnection): Promise<object | undefined> {
    if (connection.isShared) return undefined;
    const { data } = ListingSchema.safeParse(await connection.request('hooks/list', { cwds: ['/'] }).catch(ignore));
    const hook = data?.data[0]?.hooks.find(({ command }) => command === this.#command);
    // A project's own settings could otherwise turn hooks off.
    return (
      hook && {
        'features.hooks': true,
        'hooks.state': { [hook.key]: { enabled: true, trusted_hash: hook.currentHash } },
      }
    );
  }
}
