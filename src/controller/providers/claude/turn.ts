import { deferred, type IDeferred } from '../../../shared/base/async.ts';
import { processClock } from '../../system/process-table.ts';
import type { IModelSpending } from '../port-spending.ts';
import type { IProviderTurn, IProviderTurnOutcome } from '../port-turns.ts';
import { addUsage, NO_USAGE } from '../token-usage.ts';
import { CutAnswer } from './cut-answer.ts';
import { combineSpending } from './usage-meter.ts';

/**
 * A turn as callers see it. The CLI runs a second turn, with a result of its own, for steering that comes while the
 * model writes its last message, and for the report of each background subagent. Those are folded in here, so the turn
 * ends once all that it caused is answered, and the last answer is its result.
 */
export class ClaudeTurn {
  readonly identity: IProviderTurn;
  /** The turn's messages that no result has answered yet, each with a promise of the CLI's acknowledgement. */
  readonly unanswered: Map<string, IDeferred<void>> = new Map();
  /** Resolves when the CLI begins the turn, or when the turn ends without beginning. */
  readonly begun: IDeferred<void> = deferred();
  readonly ended: IDeferred<IProviderTurnOutcome> = deferred();
  /**
   * What the turn is for. `housekeeping` is a local command that we run for our own purposes, and is not reported as a
   * turn.
   */
  readonly purpose: 'conversation' | 'compaction' | 'housekeeping';
  readonly startedAt: number = processClock();
  /** Whether the CLI is working on the turn and has yet to send its result. */
  isRunning = false;
  /** Whether the input is a slash command, which the CLI may answer without the model. */
  isCommand = false;
  isStopping = false;
  isCompacted = false;
  /** The reset time of a quota that refused this turn, or null if the CLI gave none. */
  quotaResetsAt: number | null | undefined;
  /** The turn has started a subagent, so only the CLI's going idle shows that it is over. */
  awaitsIdle = false;
  /** The turn has ended, and its last details are being read from the CLI before it is reported. */
  isFinishing = false;
  /** The kind of the latest API error, which the result does not repeat. */
  apiErrorKind: string | undefined;
  /** Why a hook stopped the turn, which the result does not repeat. */
  hookStopReason: string | undefined;
  readonly answer: CutAnswer = new CutAnswer();
  /** What the turn has spent so far. */
  spending: IModelSpending[] = [];
  #isCounted = false;
  #outcome: IProviderTurnOutcome | undefined;
  /** The outcome is fixed, whatever results follow while the turn's subagents are being stopped. */
  #isDecided = false;

  constructor(identity: IProviderTurn, purpose: ClaudeTurn['purpose'] = 'conversation') {
    this.identity = identity;
    this.purpose = purpose;
  }

  get isOver(): boolean {
    return !this.isRunning && !this.awaitsIdle && this.unanswered.size === 0;
  }

  /** The turn's outcome. With no result, its input was withdrawn before it ran. */
  get outcome(): IProviderTurnOutcome {
    const { spending } = this;
    const usage = this.#isCounted ? spending.reduce((sum, each) => addUsage(sum, each.usage), NO_USAGE) : null;
    return { ...(this.#outcome ?? { ...this.identity, state: 'interrupted', text: null }), usage, spending };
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
    // The answer to a subagent's report need not repeat the structured output.
    const { structuredOutput = this.#outcome?.structuredOutput } = outcome;
    if (!this.#isDecided) this.#outcome = { ...outcome, structuredOutput };
  }

  /**
   * Fixes the turn's outcome while its subagents are still at work. An interrupt of those gives no result of its own.
   */
  decide(outcome: IProviderTurnOutcome): void {
    if (!this.#isDecided) this.#outcome = outcome;
    this.#isDecided = true;
  }

  addSpending(more: IModelSpending[] | null): void {
    this.#isCounted ||= more !== null;
    this.spending = combineSpending(this.spending, more ?? []);
  }

  fail(error: unknown): void {
    for (const waiter of [...this.unanswered.values(), this.begun, this.ended]) waiter.reject(error);
  }
}
