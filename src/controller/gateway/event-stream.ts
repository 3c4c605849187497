import { toHqError } from '../../shared/base/errors.ts';
import { printableJson } from '../../shared/base/text.ts';
import type { IEventStream, IHqEvent } from '../contracts/events/events.ts';
import { LIMITS } from '../contracts/limits.ts';

const RECHECK_MS = 1000;
const encoder = new TextEncoder();

/** Encodes an event. A live event gets no ID, so a client's `Last-Event-ID` is always a position in the journal. */
function frameOf(event: IHqEvent): string {
  const id = 'headSequence' in event ? event.headSequence : event.sequence;
  return `${id === null ? '' : `id: ${id}\n`}data: ${printableJson(event)}\n\n`;
}

/**
 * Streams events as server-sent events, only as fast as the client reads. The controller limits what is buffered.
 * `recheck` must throw once the client may no longer read. `onEnd` is called once.
 */
export function toServerSentEvents(
  events: IEventStream,
  recheck: () => Promise<unknown>,
  onEnd: () => void,
): ReadableStream<Uint8Array> {
  let heartbeat: NodeJS.Timeout | undefined;
  let isOver = false;
  const end = (): void => {
    if (isOver) return;
    isOver = true;
    clearInterval(heartbeat);
    void events.return();
    onEnd();
  };
  let checkedAt = performance.now();
  const next = async (): Promise<IteratorResult<IHqEvent>> => {
    const result = await events.next();
    if (performance.now() - checkedAt < RECHECK_MS) return result;
    await recheck();
    checkedAt = performance.now();
    return result;
  };
  const nextFrame = async (): Promise<{ text: string; isLast: boolean }> => {
    try {
      const { done, value } = await next();
      return done ? { text: 'event: end\ndata: {}\n\n', isLast: true } : { text: frameOf(value), isLast: false };
    } catch (error) {
      return { text: `event: failure\ndata: ${printableJson(toHqError(error))}\n\n`, isLast: true };
    }
  };
  return new ReadableStream({
    start(controller: ReadableStreamDefaultController<Uint8Array>): void {
      // The heartbeat keeps proxies from closing an idle stream, and lets each end notice when the other is gone.
      heartbeat = setInterval(
        () => controller.desiredSize === 1 && controller.enqueue(encoder.encode(':\n\n')),
        LIMITS.heartbeatMs,
      ).unref();
    },
    async pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
      const { text, isLast } = await nextFrame();
      if (isOver) return;
      controller.enqueue(encoder.encode(text));
      if (!isLast) return;
      end();
      controller.close();
    },
    cancel: end,
  });
}
