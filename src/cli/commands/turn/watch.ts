import { type IInvocation, printJson, printStream, wantsJson } from '../../framework/index.ts';
import { printEvent } from '../../terminal/index.ts';
import { findId, findThread, withClient } from '../common/index.ts';

type IWatchValues = { afterSequence: number | undefined; threadId: string | undefined; actionId: string | undefined };

export function watch(invocation: IInvocation<IWatchValues>): Promise<undefined> {
  const { afterSequence, threadId, actionId } = invocation.values;
  return withClient(invocation, async (hq): Promise<undefined> => {
    const events = hq.subscribe({
      afterSequence,
      threadId: threadId === undefined ? undefined : (await findThread(hq, threadId)).id,
      actionId: actionId === undefined ? undefined : await findId(hq, 'action', actionId),
    });
    return printStream(events, wantsJson(invocation) ? printJson : printEvent);
  });
}
