// What the socket and HTTP clients share about retrying: how long to go on, and what a request's last error means.

import { AwakeTimer } from '../../shared/base/async.ts';
import { hasErrorCode } from '../../shared/base/errors.ts';
import type { IHqRequest } from '../contracts/commands.ts';
import { inDoubt, isInDoubt } from '../contracts/doubt.ts';
import { LIMITS } from '../contracts/limits.ts';
import { isNoPlace } from '../contracts/threads/places.ts';

/** Longer than the longest wait that a request can ask for. */
export const RESPONSE_DEADLINE_MS: number = LIMITS.waitMs + 5000;
/** Counted from the first failure, so an attempt that used up its whole deadline is always followed by another. */
const RETRY_WINDOW_MS = 20_000;

/** The caller's ID of a request that changes something: an action, a snapshot, or a change to a task or a plan. */
export function effectIdOf(request: IHqRequest): string | undefined {
  if (request.kind === 'snapshot-create') return request.id;
  const { action, command } = request as { action?: { id?: unknown }; command?: { id?: unknown } };
  const id = (action ?? command)?.id;
  return typeof id === 'string' ? id : undefined;
}

/** The attempts at one request. */
export class Attempts {
  /** Whether an attempt went unanswered, and no later one has shown that it was not recorded. */
  mayBeRecorded = false;
  readonly #request: IHqRequest;
  #window: AwakeTimer | undefined;

  constructor(request: IHqRequest) {
    this.#request = request;
  }

  /** Notes a failed attempt, and says whether there is time for another. Waiting for a place has no limit. */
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

  /** The error to give up with. `isRefusal` says that it is a controller's answer, given after a look for the ID. */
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
