import type { ITokenUsage } from '../../contracts/receipts.ts';
import { deferred, type IDeferred } from '../../platform/async.ts';
import type { IProviderTurn, IProviderTurnOutcome } from '../port.ts';

function addUsage(a: ITokenUsage | null | undefined, b: ITokenUsage | null | undefined): ITokenUsage | null {
  if (!a || !b) return a ?? b ?? null;
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    cachedInputTokens: a.cachedInputTokens + b.cachedInputTokens,
    scope: 'turn',
  };
}

/**
 * A turn as callers see it. Steering that comes while the model writes its last message makes the CLI run a second
 * turn, with a result of its own. That is folded in here, so the turn ends, as on Codex, once the steering is answered.
 */
export class ClaudeTurn {
  readonly identity: IProviderTurn;
  /** Its messages that no result has accounted for yet, each with the CLI's acknowledgement. */
  readonly unanswered: Map<string, IDeferred<void>> = new Map();
  /** Resolves when the CLI begins it, or when it ends without beginning. */
  readonly begun: IDeferred<void> = deferred();
  readonly ended: IDeferred<IProviderTurnOutcome> = deferred();
  /** `housekeeping` is a local command that we run for our own ends. It is not reported. */
  readonly purpose: 'conversation' | 'compaction' | 'housekeeping';
  /** Whether the CLI is at work on it and owes a result. */
  isRunning = false;
  /** A command may be answered by the CLI alone. */
  isCommand = false;
  isStopping = false;
  isCompacted = false;
  /** The reset time of a quota that refused this turn, or null if the CLI gave none. */
  quotaResetsAt: number | null | undefined;
  #outcome: IProviderTurnOutcome | undefined;

  constructor(identity: IProviderTurn, purpose: ClaudeTurn['purpose'] = 'conversation') {
    this.identity = identity;
    this.purpose = purpose;
  }

  get isOver(): boolean {
    return !this.isRunning && this.unanswered.size === 0;
  }

  /** With no result, its input was withdrawn before it ran. */
  get outcome(): IProviderTurnOutcome {
    return this.#outcome ?? { ...this.identity, state: 'interrupted', text: null };
  }

  expect(uuid: string): Promise<void> {
    const acknowledgement = deferred();
    this.unanswered.set(uuid, acknowledgement);
    return acknowledgement.promise;
  }

  account(uuid: string): void {
    this.unanswered.get(uuid)?.resolve();
    this.unanswered.delete(uuid);
  }

  addResult(outcome: IProviderTurnOutcome): void {
    this.isRunning = false;
    this.#outcome = { ...outcome, usage: addUsage(this.#outcome?.usage, outcome.usage) };
  }

  fail(error: unknown): void {
    for (const waiter of [...this.unanswered.values(), this.begun, this.ended]) waiter.reject(error);
  }
}
