// `account add`, `list` and `remove`.

import { quote } from 'shell-quote';
import type { IInvocation } from '../../framework/index.ts';
import { printResult } from '../../framework/index.ts';
import { table } from '../../terminal/index.ts';
import { withClient } from '../common/index.ts';

export function add(invocation: IInvocation<{ name: string }>): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const account = await hq.accounts.add(invocation.values.name);
    const starts = account.homes.map(({ provider, variable, path }) => `  ${variable}=${quote([path])} ${provider}`);
    return printResult(invocation, 'account-add', account, () =>
      [
        `Sign in with each CLI that you use under ${account.name}, by starting it as:`,
        ...starts,
        `Then: jg-agent-hq run PROMPT --account ${account.name}`,
      ].join('\n'),
    );
  });
}

export function list(invocation: IInvocation): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const data = await hq.accounts.list();
    const rows = data.flatMap(({ name, homes }) => homes.map(({ provider, path }) => ({ name, provider, path })));
    return printResult(invocation, 'accounts', { data }, () =>
      rows.length > 0 ? table(rows, 0) : 'There is no named account. "jg-agent-hq account add NAME" makes one.',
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
