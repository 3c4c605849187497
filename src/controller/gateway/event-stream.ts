import { ignore, onAbort } from '../../shared/base/async.ts';
import { toHqError } from '../../shared/base/errors.ts';
import { printableJson } from '../../shared/base/text.ts';
import type { IEventStream } from '../contracts/events/events.ts';
import { LIMITS } from '../contracts/limits.ts';
import { STREAM_HEADERS } from './replies.ts';

const RECHECK_MS = 1000;
const encoder = new TextEncoder();

/** One server-sent event. `event` is its name, which the controller's own events lack. */
export interface IFrame {
  event?: string;
  id?: number | null;
  data: unknown;
}

function encode({ event, id = null, data }: IFrame): Uint8Array {
  const head = `${event ? `event: ${event}\n` : ''}${id === null ? '' : `id: ${id}\n`}`;
  return encoder.encode(`${head}data: ${printableJson(data)}\n\n`);
}

/** Frames a subscription. A live event gets no ID, so a client's `Last-Event-ID` is always a position in the journal. */
export async function* subscriptionFrames(events: IEventStream): AsyncGenerator<IFrame, void> {
  for await (const data of events) yield { id: 'headSequence' in data ? data.headSequence : data.sequence, data };
  yield { event: 'end', data: {} };
}

/**
 * Streams frames as server-sent events, only as fast as the client reads. If reading them throws, the last event is
 * `failure`. `recheck` must throw once the client may no longer read. `ended` is aborted when the stream ends, and aborting
 * it ends the stream. That must also make a pending read of `frames` settle.
 */
export function toServerSentEvents(
  frames: AsyncGenerator<IFrame, void>,
  recheck: () => Promise<unknown>,
  ended: AbortController,
): ReadableStream<Uint8Array> {
  let isCanceled = false;
  let checkedAt = performance.now();
  const next = async (): Promise<{ frame?: IFrame; isLast: boolean }> => {
    try {
      const { done, value } = await frames.next();
      if (done) return { isLast: true };
      if (performance.now() - checkedAt >= RECHECK_MS) {
        await recheck();
        checkedAt = performance.now();
      }
      return { frame: value, isLast: false };
    } catch (error) {
      return { frame: { event: 'failure', data: toHqError(error) }, isLast: true };
    }
  };
  return new ReadableStream({
    start(controller: ReadableStreamDefaultController<Uint8Array>): void {
      // The heartbeat keeps proxies from closing an idle stream, and lets each end notice when the other is gone.
      const heartbeat = setInterval(
        () => controller.desiredSize === 1 && controller.enqueue(encoder.encode(':\n\n')),
        LIMITS.heartbeatMs,
      ).unref();
      onAbort(ended.signal, (): void => {
        clearInterval(heartbeat);
        frames.return().catch(ignore);
        if (!isCanceled) controller.close();
      });
    },
    async pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
      const { frame, isLast } = await next();
      if (ended.signal.aborted) return;
      if (frame) controller.enqueue(encode(frame));
      if (isLast) ended.abort();
    },
    cancel(): void {
      isCanceled = true;
      ended.abort();
    },
  });
}

/** Answers a request with the frames that `open` gives. `ended` aborts when the client leaves, and when `open` throws. */
export async function streamTo(
  request: Request,
  ended: AbortController,
  open: (ended: AbortController) => Promise<AsyncGenerator<IFrame, void>>,
  recheck: () => Promise<unknown>,
): Promise<Response> {
  onAbort(request.signal, () => ended.abort());
  try {
    const frames = await open(ended);
    // Hono answers HEAD by dropping the body, which would never be read or canceled.
    if (request.method === 'HEAD') ended.abort();
    return new Response(toServerSentEvents(frames, recheck, ended), { headers: STREAM_HEADERS });
  } catch (error) {
    ended.abort();
    throw error;
  }
}
