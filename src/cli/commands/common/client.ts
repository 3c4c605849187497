import { createClient, type HqClient, type Thread } from '../../../controller/client/index.ts';
import { type IInvocation, printWarning, SENT_OBSERVER } from '../../framework/index.ts';
import { findThread } from './lookup.ts';

/** Runs a command's work with a client, which starts the controller if none is running. */
export async function withClient<Value>(
  invocation: IInvocation,
  work: (hq: HqClient) => Promise<Value>,
): Promise<Value> {
  const hq = createClient(invocation.location(), { onWarning: printWarning, observer: SENT_OBSERVER });
  try {
    return await work(hq);
  } finally {
    await hq.close();
  }
}

/** Like `withClient`, for the thread that the command's `THREAD` argument names. */
export function withThread<Value>(
  invocation: IInvocation<{ thread: string }>,
  work: (thread: Thread, hq: HqClient) => Promise<Value>,
): Promise<Value> {
  return withClient(invocation, async (hq) => work(await findThread(hq, invocation.values.thread), hq));
}
