// What the socket and HTTP clients share about retrying: how long to go on, and what a request's last error means.

import { AwakeTimer } from '../../shared/base/async.ts';
import { hasErrorCode } from '../../shared/base/errors.ts';
import type { IHqRequest } from '../contracts/commands.ts';
import { inDoubt, isInDoubt } from '../contracts/doubt.ts';
import { LIMITS } from '../contracts/limits.ts';
import { isNoPlace } from '../contracts/threads/places.ts';

/** How long one attempt waits for its response. It is longer than the longest wait that a request can ask for. */
export const RESPONSE_DEADLINE_MS: number = LIMITS.waitMs + 5000;
/**
 * How long to keep retrying. It counts from the first failure, so even an attempt that timed out is followed by
 * another.
 */
const RETRY_WINDOW_MS = 20_000;

/** The caller's ID of a request that changes something: an action, a snapshot, or a change to a task or a plan. */
export function effectIdOf(request: IHqRequest): string | undefined {
  if (['snapshot-create', 'job-start', 'job-retry', 'pick', 'schedule-add', 'schedule-run'].includes(request.kind))
    return (request as { id: string }).id;
  const { action, command } = request as { action?: { id?: unknown }; command?: { id?: unknown } };
  const id = (action ?? command)?.id;
  return typeof id === 'string' ? id : undefined;
}

/** Tracks the attempts at one request: how long to go on, and whether one of them may have had an effect. */
export class Attempts {
  /** Whether an attempt went unanswered, and no later one has shown that it was not recorded. */
  mayBeRecorded = false;
  readonly #request: IHqRequest;
  #window: AwakeTimer | undefined;

  constructor(request: IHqRequest) {
    this.#request = request;
  }

  /**
   * Records a failed attempt, and says whether there is time for another. An action that waits because the limit of
   * open threads is reached is retried without a time limit.
   */
  hasTimeAfter(error: unknown): boolean {
    if (isNoPlace(error)) {
      this.mayBeRecorded = false;
      this.end();
      return true;
    }
    this.mayBeRecorded ||= hasErrorCode(error, 'JG_AGENT_HQ_TRANSPORT_FAILED');
    this.#window ??= new AwakeTimer(RETRY_WINDOW_MS);
    return this.#window.remainingMs > 0;
  }

  /**
   * Gives the error to throw after the last attempt. If an earlier attempt may have been recorded, the error says that
   * the request may have been carried out. `isRefusal` rules that out: the controller looked for the request's ID, and
   * then refused the request.
   */
  conclude(error: unknown, isRefusal: boolean): unknown {
    const id = effectIdOf(this.#request);
    const hasEffect = id !== undefined || this.#request.kind === 'stop' || this.#request.kind === 'prune';
    return hasEffect && this.mayBeRecorded && !isRefusal && !isInDoubt(error) ? inDoubt(error, id) : error;
  }

  end(): void {
    this.#window?.clear();
    this.#window = undefined;
  }
}
