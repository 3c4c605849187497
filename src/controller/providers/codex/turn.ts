import { deferred, type IDeferred } from '../../../shared/base/async.ts';
import type { IProviderTurn } from '../port-turns.ts';
import { type ITurn, TurnRecord } from './outcome.ts';

/** A turn as Codex counts it. One of our turns can span several of these native turns. */
interface INativeTurn {
  id: string;
  /** Resolves when Codex reports it as started, or as over. */
  begun: IDeferred<void>;
  ended: IDeferred<void>;
}

/**
 * A turn as callers see it, which has the ID of its first native turn. It stays open after that one while a question
 * of the model's has no reply. The reply then starts another native turn, which is folded in here.
 */
export class CodexTurn {
  readonly identity: IProviderTurn;
  readonly record: TurnRecord = new TurnRecord();
  readonly ended: IDeferred<void> = deferred();
  /** The native turn that is running, or null between two and after the last. */
  native: INativeTurn | null = null;
  /** How the latest native turn ended. */
  ending: ITurn | undefined;
  /** The turn's output schema. It is sent with each native turn, since Codex applies it to only one. */
  outputSchema: unknown;
  /** Another native turn has been asked for, and its ID is not known yet. */
  isContinuing = false;
  /** The controller began the turn before a restart, and has found it still running on the daemon. */
  isRecovered = false;
  /** An interrupt was asked for. */
  isStopping = false;
  /** The turn takes no more input, and ends once its subagents have stopped. */
  isFinishing = false;

  constructor(identity: IProviderTurn) {
    this.identity = identity;
    this.continueAs(identity.turnId);
  }

  continueAs(id: string): void {
    if (this.native?.id !== id) this.native = { id, begun: deferred(), ended: deferred() };
  }

  nativeEnded(ending: ITurn): void {
    this.native?.begun.resolve();
    this.native?.ended.resolve();
    this.native = null;
    this.ending = ending;
  }

  fail(error: unknown): void {
    for (const waiter of [this.native?.begun, this.native?.ended, this.ended]) waiter?.reject(error);
  }
}
