import { toHqError } from '../../shared/base/errors.ts';
import { printableJson } from '../../shared/base/text.ts';
import type { IEventStream, IHqEvent } from '../contracts/events/events.ts';
import { LIMITS } from '../contracts/limits.ts';

const RECHECK_MS = 1000;
const encoder = new TextEncoder();

/** A live event has no ID, so a client's last one stays that of the journal. */
function frameOf(event: IHqEvent): string {
  const id = 'headSequence' in event ? event.headSequence : event.sequence;
  return `${id === null ? '' : `id: ${id}\n`}data: ${printableJson(event)}\n\n`;
}

/**
 * It reads only as fast as the client does, and the controller bounds what waits. `recheck` throws once the client may
 * no longer read, and `onEnd` is called once.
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
  return new ReadableStream({
    start(controller: ReadableStreamDefaultController<Uint8Array>): void {
      // It keeps proxies from closing a quiet stream, and shows each end that the other is gone.
      heartbeat = setInterval(
        () => controller.desiredSize === 1 && controller.enqueue(encoder.encode(':\n\n')),
        LIMITS.heartbeatMs,
      ).unref();
    },
    async pull(controller: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
      const [text, isLast] = await next().then(
        ({ done, value }): [string, boolean] => (done ? ['event: end\ndata: {}\n\n', true] : [frameOf(value), false]),
        (error: unknown): [string, boolean] => [`event: failure\ndata: ${printableJson(toHqError(error))}\n\n`, true],
      );
      if (isOver) return;
      controller.enqueue(encoder.encode(text));
      if (!isLast) return;
      end();
      controller.close();
    },
    cancel: end,
  });
}
