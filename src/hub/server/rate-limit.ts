import { HubError } from '../contracts/index.ts';

const WINDOW_MS = 60_000;

/** Limits each caller's requests to this process, in fixed one-minute windows. A limit of 0 turns it off. */
export class RateLimit {
  readonly #limit: number;
  readonly #counts = new Map<string, number>();
  #endsAt = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** Counts one request, and throws `rate_limited` if the caller is over the limit. */
  charge(caller: string): void {
    if (this.#limit === 0) return;
    const now = Date.now();
    if (now >= this.#endsAt) {
      this.#counts.clear();
      this.#endsAt = now + WINDOW_MS;
    }
    const count = (this.#counts.get(caller) ?? 0) + 1;
    this.#counts.set(caller, count);
    if (count <= this.#limit) return;
    const retry_after_seconds = Math.ceil((this.#endsAt - now) / 1000);
    const message = `The limit is ${this.#limit} requests a minute. Try again in ${retry_after_seconds} seconds.`;
    throw new HubError('rate_limited', message, { details: { retry_after_seconds } });
  }
}
