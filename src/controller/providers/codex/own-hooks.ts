// The two hooks that Codex runs for us, under every sandbox and approval policy and for subagents too. A thread cannot gain a
// hook once it is loaded. So every thread has `PreToolUse`, for denials, which until the first denial only tests in the
// shell whether a file exists. Only a metered thread has `PreModelRequest`, for limits on spending.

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

type IListedHook = z.infer<typeof ListingSchema>['data'][number]['hooks'][number];

export class OwnHooks {
  /**
   * The path of a flag file. Our `PreToolUse` hook does nothing while the file exists, so losing the file only means
   * that calls are checked needlessly.
   */
  readonly #idleFlag: string;
  readonly #commands: Record<'PreToolUse' | 'PreModelRequest', string>;
  readonly #listings = new WeakMap<CodexConnection, Promise<IListedHook[]>>();

  constructor({ cacheDirectory, hookCommand }: Pick<IProviderContext, 'cacheDirectory' | 'hookCommand'>) {
    const ask = `${quote([...hookCommand])} || exit 2`;
    this.#idleFlag = join(cacheDirectory, 'no-denials');
    this.#commands = { PreToolUse: `[ -e ${quote([this.#idleFlag])} ] || ${ask}`, PreModelRequest: ask };
    ensurePrivateDirectory(cacheDirectory);
    writePrivateFile(this.#idleFlag, '');
  }

  /** The arguments that declare our hooks to a Codex server that we start. */
  get serverArguments(): string[] {
    // Codex drops a hook with `onFailure` unless it is of a kind that can block.
    return Object.entries(this.#commands).flatMap(([event, command]) => [
      '-c',
      `hooks.${event}=[{hooks=[{type="command",${event === 'PreToolUse' ? 'onFailure="block",' : ''}command=${JSON.stringify(command)}}]}]`,
    ]);
  }

  /** The `config` with which a thread trusts our hooks, in memory only. Undefined when Codex would not run them. */
  async configFor(connection: CodexConnection, isMetered: boolean): Promise<object | undefined> {
    const listing = this.#listings.get(connection) ?? this.#list(connection);
    this.#listings.set(connection, listing);
    const hooks = await listing;
    const [denials, meter] = Object.values(this.#commands).map((own) => hooks.find(({ command }) => command === own));
    if (!denials || (isMetered && !meter)) return undefined;
    const stateOf = ({ key, currentHash }: IListedHook, enabled: boolean): object => ({
      [key]: { enabled, trusted_hash: currentHash },
    });
    // A project's own settings could otherwise turn hooks off.
    return {
      'features.hooks': true,
      'hooks.state': { ...stateOf(denials, true), ...(meter && stateOf(meter, isMetered)) },
    };
  }

  /** Makes our `PreToolUse` hook check every tool call against the denials from now on. */
  activate(): void {
    rmSync(this.#idleFlag, { force: true });
  }

  async #list(connection: CodexConnection): Promise<IListedHook[]> {
    if (connection.isShared) return [];
    const { data } = ListingSchema.safeParse(await connection.request('hooks/list', { cwds: ['/'] }).catch(ignore));
    return data?.data[0]?.hooks ?? [];
  }
}
