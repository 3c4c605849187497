import { createClient } from '../client/connect.ts';
import type { HqClient } from '../client/sdk/client.ts';
import type { Invocation } from './command.ts';
import { printWarning } from './output.ts';

/** Runs a command's work with a client that starts the controller when it has to. */
export async function withClient<Value>(
  invocation: Invocation,
  work: (hq: HqClient) => Promise<Value>,
): Promise<Value> {
  const hq = createClient(invocation.location(), { onWarning: printWarning });
  try {
    return await work(hq);
  } finally {
    await hq.close();
  }
}
