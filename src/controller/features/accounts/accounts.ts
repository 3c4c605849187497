import { existsSync, mkdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { conflict, invalidRequest } from '../../../shared/base/errors.ts';
import type { INamedAccount, NAMED_ACCOUNT_COMMANDS } from '../../contracts/catalog/named-accounts.ts';
import type { IHandlers } from '../../contracts/commands.ts';
import type { ICore } from '../../core/index.ts';
import { accountFolder, DEFAULT_ACCOUNT, listAccounts, requireAccountFolder } from '../../system/account-homes.ts';

type IAccountHandlers = Pick<IHandlers, keyof typeof NAMED_ACCOUNT_COMMANDS>;

export function createAccounts({ registry, store }: ICore): { handlers: IAccountHandlers } {
  const describe = (name: string): INamedAccount => ({
    name,
    homes: registry.homesOf(registry.environments.current, name),
  });
  const handlers: IAccountHandlers = {
    accounts: async () => ({ data: listAccounts(registry.environments.current).map(describe) }),
    'account-add': async ({ name }) => {
      if (name === DEFAULT_ACCOUNT || registry.has(name))
        throw invalidRequest(
          `${name} names ${registry.has(name) ? 'a provider' : 'your usual sign-ins'}. Choose another name.`,
        );
      const account = describe(name);
      for (const { path } of account.homes) mkdirSync(path, { recursive: true, mode: 0o700 });
      return account;
    },
    'account-remove': async ({ name, force }) => {
      const env = registry.environments.current;
      const account = describe(name);
      if (!existsSync(accountFolder(env, name)) && force) return account;
      const folder = requireAccountFolder(env, name, 'JG_AGENT_HQ_NOT_FOUND');
      const [open] = await store.call('listOpenUnder', name);
      if (open) throw conflict(`Thread ${open} is open under the account ${name}. Close it first.`);
      const hasHistory = account.homes.some(({ provider, variable, path }) =>
        registry
          .check(provider)
          .factory.historyPaths?.({ [variable]: path })
          .some(existsSync),
      );
      if (hasHistory && !force)
        throw conflict(
          `${folder} has conversations, which would be deleted with the sign-ins. Add --force to do that.`,
        );
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
      return account;
    },
  };
  return { handlers };
}
