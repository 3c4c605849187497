import { setTimeout as delay } from 'node:timers/promises';
import { HqError } from '../../../shared/base/errors.ts';

const OVERLOADED = -32001;
/** Codex documents this text as its answer when its queue of incoming requests is full, so the request was never taken. */
const QUEUE_FULL = /^Server overloaded; retry later/;
const READ_METHOD = /\/(read|list)$/;
const FIRST_PAUSE_MS = 50;
/** How often a call is retried. The pauses double, and come to at most 6.4 seconds in all. */
const RETRIES = 7;

interface IReply {
  error?: { code?: number | undefined; message?: string | undefined } | undefined;
}

/**
 * Makes a call, and repeats it with backoff and jitter while Codex answers that it is overloaded. A call that has an
 * effect is repeated only when the answer proves that it was not taken. Otherwise its outcome is reported as unknown.
 */
export async function retryWhileOverloaded<Reply extends IReply>(
  method: string,
  call: () => Promise<Reply>,
): Promise<Reply> {
  for (let retry = 0; ; retry++) {
    const reply = await call();
    if (reply.error?.code !== OVERLOADED) return reply;
    const cause = reply.error.message ?? '';
    if (!READ_METHOD.test(method) && !QUEUE_FULL.test(cause)) {
      const message = `codex is overloaded, and did not say whether it took ${method}. It was not sent again.`;
      throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause });
    }
    if (retry === RETRIES) {
      const message = `codex is overloaded, and kept refusing ${method}. Try again shortly.`;
      throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause, nativeRejection: true });
    }
    await delay(FIRST_PAUSE_MS * 2 ** retry * (0.5 + Math.random() / 2));
  }
}
