import { type IInvocation, plain, printEnvelope, printText, wantsJson } from '../../framework/index.ts';
import { withClient } from '../common/index.ts';
import { DEFAULT_READ_PROVIDER } from '../flags.ts';
import { describeUsage } from './usage-bars.ts';

export function usage(invocation: IInvocation<{ provider: string | undefined }>): Promise<undefined> {
  const { provider } = invocation.values;
  return withClient(invocation, async (hq): Promise<undefined> => {
    if (wantsJson(invocation))
      return printEnvelope('usage', await hq.provider(provider ?? DEFAULT_READ_PROVIDER).usage());
    const ids = provider
      ? [provider]
      : (await hq.request({ kind: 'status' })).result.providers.map((each) => each.provider);
    const usages = await Promise.all(ids.map((id) => hq.provider(id).usage()));
    return printText(`${plain(usages.map(describeUsage).join('\n'))}\n`);
  });
}
