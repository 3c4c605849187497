import { ACCOUNT_VARIABLE, createClient, type HqClient, type Thread } from '../../../controller/client/index.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { type IInvocation, printWarning, SENT_OBSERVER } from '../../framework/index.ts';
import { findThread } from './lookup.ts';

/** Runs a command's work with a client, which starts the controller if none is running. */
export async function withClient<Value>(
  invocation: IInvocation,
  work: (hq: HqClient) => Promise<Value>,
): Promise<Value> {
  const location = invocation.location();
  const { account } = invocation.values as { account?: string | undefined };
  const env = account === undefined ? location.env : { ...location.env, [ACCOUNT_VARIABLE]: readAccountName(account) };
  const hq = createClient({ ...location, env }, { onWarning: printWarning, observer: SENT_OBSERVER });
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

function readAccountName(given: string): string {
  if (/^[a-z\d][a-z\d-]{0,31}$/i.test(given.trim())) return given.trim().toLowerCase();
  throw invalidRequest(`"${given}" is no account's name. "jg-agent-hq account list" lists them.`);
}
