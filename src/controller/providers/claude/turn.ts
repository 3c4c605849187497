import { deferred, type IDeferred } from '../../../shared/base/async.ts';
import type { ITokenUsage } from '../../contracts/threads/receipts.ts';
import { processClock } from '../../system/process-table.ts';
import type { IProviderTurn, IProviderTurnOutcome } from '../port-turns.ts';
import { addUsage } from '../token-usage.ts';
import { CutAnswer } from './cut-answer.ts';

/**
 * A turn as callers see it. The CLI runs a second turn, with a result of its own, for steering that comes while the
 * model writes its last message, and for the report of each background subagent. Those are folded in here, so the turn
 * ends once all that it caused is answered, and the last answer is its result.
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
  readonly startedAt: number = processClock();
  /** Whether the CLI is at work on it and owes a result. */
  isRunning = false;
  /** A command may be answered by the CLI alone. */
  isCommand = false;
  isStopping = false;
  isCompacted = false;
  /** The reset time of a quota that refused this turn, or null if the CLI gave none. */
  quotaResetsAt: number | null | undefined;
  /** It has started a subagent, so only the CLI's going idle shows that it is over. */
  awaitsIdle = false;
  /** What it still takes to report it is being read from the CLI. */
  isFinishing = false;
  /** The kind of the latest API error, which the result does not repeat. */
  apiErrorKind: string | undefined;
  /** Why a hook stopped it, which the result does not repeat either. */
  hookStopReason: string | undefined;
  readonly answer: CutAnswer = new CutAnswer();
  #usage: ITokenUsage | null = null;
  #outcome: IProviderTurnOutcome | undefined;
  /** Its outcome stands, whatever results follow while its subagents are being stopped. */
  #isDecided = false;

  constructor(identity: IProviderTurn, purpose: ClaudeTurn['purpose'] = 'conversation') {
    this.identity = identity;
    this.purpose = purpose;
  }

  get isOver(): boolean {
    return !this.isRunning && !this.awaitsIdle && this.unanswered.size === 0;
  }

  /** With no result, its input was withdrawn before it ran. */
  get outcome(): IProviderTurnOutcome {
    return { ...(this.#outcome ?? { ...this.identity, state: 'interrupted', text: null }), usage: this.#usage };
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

  /** Ends it this way although subagents are still at work. An interrupt of those gives no result of its own. */
  decide(outcome: IProviderTurnOutcome): void {
    if (!this.#isDecided) this.#outcome = outcome;
    this.#isDecided = true;
  }

  addUsage(usage: ITokenUsage | null): void {
    if (usage) this.#usage = addUsage(this.#usage, usage);
  }

  fail(error: unknown): void {
    for (const waiter of [...this.unanswered.values(), this.begun, this.ended]) waiter.reject(error);
  }
}
