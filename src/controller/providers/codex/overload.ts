import pRetry from 'p-retry';
import { HqError } from '../../../shared/base/errors.ts';

const OVERLOADED = -32001;
/** Codex documents this text as its answer when its queue of incoming requests is full, so the request was never taken. */
const QUEUE_FULL = /^Server overloaded; retry later/;
const READ_METHOD = /\/(read|list)$/;
/** The pauses double, and come to at most 6.4 seconds in all. */
const BACKOFF = { retries: 7, minTimeout: 25, randomize: true };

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
  let refusal: HqError | undefined;
  const attempt = async (): Promise<Reply> => {
    const reply = await call();
    if (reply.error?.code !== OVERLOADED) return reply;
    const cause = reply.error.message ?? '';
    const isUntaken = READ_METHOD.test(method) || QUEUE_FULL.test(cause);
    const message = isUntaken
      ? `codex is overloaded, and kept refusing ${method}. Try again shortly.`
      : `codex is overloaded, and did not say whether it took ${method}. It was not sent again.`;
    const error = new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause, nativeRejection: isUntaken });
    if (isUntaken) refusal = error;
    throw error;
  };
  return pRetry(attempt, { ...BACKOFF, shouldRetry: ({ error }) => error === refusal });
}
