// The connector's main loops for one runtime: sending heartbeats, and waiting for requests.

import { setTimeout as sleep } from 'node:timers/promises';
import { type IHubRuntime, isHubError } from '../hub/contracts/index.ts';
import { ignore, Lanes, onAbort } from '../shared/base/async.ts';
import { retry } from '../shared/base/retry.ts';
import type { IWorkAddress } from './claim.ts';
import type { IConnector } from './context.ts';
import { answer, dropJob } from './job.ts';

const HEARTBEAT_MS = 10_000;
const RETRY_MS = 3000;

/** Answers a request, retrying after any error for as long as the hub lists it. */
async function answerWithRetries(
  connector: IConnector,
  runtime: IHubRuntime,
  address: IWorkAddress,
  signal: AbortSignal,
): Promise<void> {
  const { report, stopping, state } = connector;
  const requestId = address.event_id;
  let lastMessage = '';
  const shouldRetry = (error: unknown): boolean => {
    const { message } = error as Error;
    if (!signal.aborted && message !== lastMessage) report({ type: 'warning', message, requestId });
    lastMessage = message;
    return true;
  };
  try {
    return await retry(() => answer(connector, runtime, address, signal), {
      firstDelayMs: RETRY_MS,
      signal,
      shouldRetry,
    });
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  if (stopping.aborted || !state.jobs[requestId]) return;
  await dropJob(connector, requestId);
  report({ type: 'stopped', message: 'The request was paused or withdrawn, so its turn was stopped.', requestId });
}

export async function keepOnline({ api, stopping }: IConnector, runtime: IHubRuntime): Promise<never> {
  for (;;) {
    await sleep(HEARTBEAT_MS, undefined, { signal: stopping });
    await api('heartbeat', { runtime_id: runtime.id }, stopping).catch(ignore);
  }
}

/** Runs a runtime's requests until the connector stops: in order within a session, and concurrently across sessions. */
export async function serveRequests(connector: IConnector, runtime: IHubRuntime): Promise<never> {
  const { retryingApi, state, stopping, report } = connector;
  const runtime_id = runtime.id;
  const known = new Map<string, AbortController>();
  const sessions = new Lanes();
  const withdrawAllBut = async (listed: string[]): Promise<void> => {
    const leftOver = Object.keys(state.jobs).filter(
      (id) => state.jobs[id]?.runtime_id === runtime_id && !known.has(id),
    );
    for (const id of leftOver) if (!listed.includes(id)) await dropJob(connector, id);
    for (const [id, withdrawal] of known) {
      if (listed.includes(id)) continue;
      withdrawal.abort();
      known.delete(id);
    }
  };
  onAbort(stopping, () => known.forEach((withdrawal) => void withdrawal.abort()));
  for (let unless_digest: string | undefined; ; ) {
    const { requests, digest } = await retryingApi('listWork', { runtime_id, unless_digest }).catch(
      async (error: unknown): Promise<never> => {
        // The device was revoked, or its user has left the project, so no answer could be delivered.
        if (isHubError(error)) await withdrawAllBut([]).then(() => sessions.drain());
        throw error;
      },
    );
    unless_digest = digest;
    await withdrawAllBut(requests.map(({ event_id }) => event_id));
    for (const request of requests.filter(({ event_id }) => !known.has(event_id))) {
      const withdrawal = new AbortController();
      known.set(request.event_id, withdrawal);
      sessions
        .run(request.session_id, () =>
          answerWithRetries(connector, runtime, { ...request, runtime_id }, withdrawal.signal),
        )
        .catch(({ message }: Error) => report({ type: 'warning', message, requestId: request.event_id }));
    }
  }
}
