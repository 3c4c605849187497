// `account add`, `list` and `remove`.

import { quote } from 'shell-quote';
import type { INamedAccount } from '../../../controller/contracts/catalog/named-accounts.ts';
import type { IInvocation } from '../../framework/index.ts';
import { printResult } from '../../framework/index.ts';
import { withClient } from '../common/index.ts';

function describeHomes({ homes }: INamedAccount): string[] {
  return homes.map(({ provider, variable, path }) => `  ${variable}=${quote([path])} ${provider}`);
}

export function add(invocation: IInvocation<{ name: string }>): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const account = await hq.accounts.add(invocation.values.name);
    return printResult(invocation, 'account-add', account, () =>
      [
        `Sign in with each CLI that you use under ${account.name}, by starting it as:`,
        ...describeHomes(account),
        `Then: jg-agent-hq run PROMPT --account ${account.name}`,
      ].join('\n'),
    );
  });
}

export function list(invocation: IInvocation): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const data = await hq.accounts.list();
    const advice =
      data.length > 0
        ? 'To sign in under one, start its CLI as shown.'
        : 'There is no named account. "jg-agent-hq account add NAME" makes one.';
    return printResult(invocation, 'accounts', { data }, () =>
      [...data.flatMap((account) => [account.name, ...describeHomes(account)]), advice].join('\n'),
    );
  });
}

export function remove(invocation: IInvocation<{ name: string; force: boolean }>): Promise<undefined> {
  const { name, force } = invocation.values;
  return withClient(invocation, async (hq): Promise<undefined> => {
    const account = await hq.accounts.remove(name, { force });
    return printResult(invocation, 'account-remove', account, () => `The account ${account.name} is deleted.`);
  });
}
