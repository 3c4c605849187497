// One stream for all the windows of a browser, which allows only six connections to a server. The window that holds a lock follows
// it, and passes each frame on to the others. A window that comes into view takes the lock and opens the stream afresh. That gives it
// the whole present state, and keeps the stream out of a window that the system may have put to sleep.

import { ignore } from '../../../shared/base/async.ts';
import { type HqError, hasErrorCode } from '../../../shared/base/errors.ts';
import { delay } from '../../../shared/base/retry.ts';
import { type IPageFrame, NOT_PAIRED } from '../../contracts/inbox/page.ts';
import { followStream } from './server.ts';

const NAME = 'hq-stream';
const RETRY_MS = 1000;

export type IStreamNews = IPageFrame | { type: 'lost' | 'signed-out' | 'unpaired' };
type IMessage = { streamId: string; news: IStreamNews | { type: 'opening' } };

export class SharedStream {
  readonly #channel = new BroadcastChannel(NAME);
  readonly #onNews: (news: IStreamNews) => void;
  #claim = new AbortController();
  /** The stream that was opened last. Late frames of an earlier one are dropped. */
  #streamId: string | undefined;
  #isLeading = false;

  constructor(onNews: (news: IStreamNews) => void) {
    this.#onNews = onNews;
  }

  /** Whether this is the one window that follows the stream itself. */
  get isLeading(): boolean {
    return this.#isLeading;
  }

  start(): void {
    this.#channel.onmessage = ({ data }: MessageEvent<IMessage>): void => this.#receive(data);
    document.addEventListener('visibilitychange', () => void (!document.hidden && this.reopen()));
    for (const type of ['online', 'offline']) addEventListener(type, () => void (this.#isLeading && this.reopen()));
    this.#lead(!document.hidden);
  }

  reopen(): void {
    this.#lead(true);
  }

  #lead(isTakingOver: boolean): void {
    this.#claim.abort();
    const claim = new AbortController();
    const { signal } = claim;
    this.#claim = claim;
    this.#isLeading = false;
    const follow = async (): Promise<void> => {
      this.#isLeading ||= !signal.aborted;
      while (!signal.aborted) await this.#followOnce(signal);
    };
    // The request rejects when another window takes the lock. This one then waits for its turn again.
    navigator.locks
      .request(NAME, isTakingOver ? { steal: true } : { signal }, follow)
      .catch(ignore)
      .then(() => void (!signal.aborted && this.#lead(false)));
  }

  async #followOnce(signal: AbortSignal): Promise<void> {
    const streamId = crypto.randomUUID();
    const tell = (news: IMessage['news']): void => {
      if (signal.aborted) return;
      if (news.type !== 'opening') this.#streamId = streamId;
      this.#channel.postMessage({ streamId, news });
      this.#receive({ streamId, news });
    };
    tell({ type: 'opening' });
    const error = await followStream(signal, tell).catch((thrown: unknown) => thrown);
    const isRefused = hasErrorCode(error, 'JG_AGENT_HQ_UNAUTHENTICATED');
    tell({ type: !isRefused ? 'lost' : (error as HqError).reason === NOT_PAIRED ? 'unpaired' : 'signed-out' });
    await delay(RETRY_MS, signal);
  }

  #receive({ streamId, news }: IMessage): void {
    if (news.type === 'opening') this.#streamId = streamId;
    else if (streamId === this.#streamId) this.#onNews(news);
  }
}
