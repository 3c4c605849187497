import type { IHqEvent } from './events.ts';

const EVENT_OVERHEAD = 256;

/** Roughly the bytes that an event takes while it waits for a reader. */
export function weigh(event: IHqEvent): number {
  if (event.type === 'item-delta') return EVENT_OVERHEAD + event.text.length;
  return EVENT_OVERHEAD + (event.type === 'item-updated' ? event.item.text.length : 0);
}
