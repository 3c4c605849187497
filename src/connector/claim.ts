import { type IHubEvent, type IHubProgress, type IHubResponse, isHubError } from '../hub/contracts/index.ts';
import type { IConnector } from './context.ts';

/** Identifies an agent request, and the runtime that it is for. */
export interface IWorkAddress {
  session_id: string;
  event_id: string;
  runtime_id: string;
}

/**
 * A runtime's lease on an agent request: its right, for a limited time, to answer it. If the lease expires, as it does
 * while a laptop sleeps, the next write to the hub claims the request again.
 */
export class Claim {
  readonly request: IHubEvent;
  readonly address: IWorkAddress;
  readonly content_revision: number;
  readonly #connector: IConnector;
  #attempt: number;

  private constructor(
    connector: IConnector,
    address: IWorkAddress,
    claimed: { request: IHubEvent; attempt_count: number; content_revision: number },
  ) {
    this.#connector = connector;
    this.address = address;
    this.request = claimed.request;
    this.content_revision = claimed.content_revision;
    this.#attempt = claimed.attempt_count;
  }

  /** Claims a request. Returns undefined if it has been paused or answered. */
  static async take(connector: IConnector, address: IWorkAddress, signal: AbortSignal): Promise<Claim | undefined> {
    const claimed = await connector.retryingApi('claim', address, signal);
    return claimed.status === 'claimed' ? new Claim(connector, address, claimed) : undefined;
  }

  async isActive(signal: AbortSignal): Promise<boolean> {
    return (
      await this.#connector.retryingApi('readExecution', { ...this.address, claim_attempt: this.#attempt }, signal)
    ).active;
  }

  progress(payload: IHubProgress, signal: AbortSignal): Promise<void> {
    const key = crypto.randomUUID();
    return this.#withLease(signal, () =>
      this.#connector.retryingApi('progress', { ...this.#fields(key), payload }, signal),
    );
  }

  complete(payload: IHubResponse, signal: AbortSignal): Promise<void> {
    return this.#withLease(signal, () =>
      this.#connector.retryingApi('complete', { ...this.#fields(this.address.event_id), payload }, signal),
    );
  }

  #fields(key: string): IWorkAddress & { claim_attempt: number; content_revision: number; idempotency_key: string } {
    const { address, content_revision } = this;
    return { ...address, claim_attempt: this.#attempt, content_revision, idempotency_key: `${key}:${this.#attempt}` };
  }

  async #withLease(signal: AbortSignal, write: () => Promise<unknown>): Promise<void> {
    try {
      await write();
    } catch (error) {
      const again = isHubError(error, 'agent_claim_lost') && (await Claim.take(this.#connector, this.address, signal));
      if (!again) throw error;
      this.#attempt = again.#attempt;
      await write();
    }
  }
}
