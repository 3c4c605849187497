import { sha256 } from '../../../shared/node/hash.ts';
import type { IPage } from '../../contracts/primitives.ts';
import type { IStoredItem } from '../../providers/port-history.ts';

/** Only a page of at least this size is cached, since a smaller one is cheap to read again. */
const WORTH_BYTES = 1024 * 1024;
const HOLD_MS = 10_000;

/** A history item, with its text as bytes and the hash of those bytes. */
export interface IHashedItem extends IStoredItem {
  bytes: Buffer;
  hash: string;
}

function toHashed(item: IStoredItem): IHashedItem {
  const bytes = Buffer.from(item.text);
  return { ...item, text: '', bytes, hash: sha256(bytes) };
}

/**
 * Briefly caches the last large page of history items, since `session-evidence` returns one page's text over many
 * responses.
 */
export class HeldPage {
  #held: { key: string; page: IPage<IHashedItem>; timer: ReturnType<typeof setTimeout> } | undefined;

  /** Returns the cached page or fetches it. `key` must change whenever the page may have. */
  async read(key: string, fetch: () => Promise<IPage<IStoredItem>>): Promise<IPage<IHashedItem>> {
    if (this.#held?.key === key) {
      this.#held.timer.refresh();
      return this.#held.page;
    }
    const { data, nextCursor } = await fetch();
    const page = { data: data.map(toHashed), nextCursor };
    if (page.data.some(({ bytes }) => bytes.length > WORTH_BYTES)) {
      clearTimeout(this.#held?.timer);
      const release = (): void => {
        this.#held = undefined;
      };
      this.#held = { key, page, timer: setTimeout(release, HOLD_MS).unref() };
    }
    return page;
  }
}
