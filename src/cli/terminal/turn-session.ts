import { constants } from 'node:os';
import type { HqClient, ITurnOutcome, IWaitOptions, Turn } from '../../controller/client/index.ts';
import {
  type IInvocation,
  isWaitingForPlace,
  printNote,
  STOP_SIGNALS,
  timeLeftMs,
  whenCutOff,
  whenWaitingForPlace,
} from '../framework/index.ts';
import { terminalHandlers } from './ask.ts';
import { reportOutcome } from './turn-report.ts';
import { TurnView } from './turn-view.ts';

/**
 * Shows one turn for a command: it owns the view, supplies the options of the wait, and handles Ctrl-C and other
 * signals.
 */
export class TurnSession implements Disposable {
  readonly view: TurnView;
  /** What the next Ctrl-C does. A Ctrl-C after that exits at once. */
  onInterrupt: (() => void) | undefined;
  readonly #invocation: IInvocation;
  readonly #farewell: string | undefined;
  #turn: Turn | undefined;
  #isOver = false;
  readonly #onSignal = (signal: NodeJS.Signals): void => {
    if (isWaitingForPlace()) this.#turn = undefined;
    const handle = isWaitingForPlace() ? undefined : this.onInterrupt;
    this.onInterrupt = undefined;
    if (signal !== 'SIGINT' || !handle) this.#leave(signal);
    this.view.status('Stopping. Press Ctrl-C again to leave at once');
    handle();
  };

  /** `farewell` replaces the advice that is given when a signal ends the command. */
  constructor(invocation: IInvocation<{ stream: boolean }>, farewell?: string) {
    this.#farewell = farewell;
    this.#invocation = invocation;
    this.view = new TurnView({ isJson: invocation.isJson, isStreamed: invocation.values.stream });
    for (const signal of STOP_SIGNALS) process.on(signal, this.#onSignal);
    whenWaitingForPlace((message: string) => this.view.note(message));
    whenCutOff((): string => {
      this.view.stop();
      if (isWaitingForPlace()) return 'The time ran out while it waited for a place. Nothing was sent.';
      if (!this.actionId || this.#isOver) return 'The time ran out before the command was done.';
      return `The time ran out before the controller answered. To see what became of the input: jg-agent-hq wait ${this.actionId}`;
    });
  }

  [Symbol.dispose](): void {
    for (const signal of STOP_SIGNALS) process.off(signal, this.#onSignal);
    this.view.stop();
  }

  get actionId(): string | undefined {
    return this.#turn?.id;
  }

  get threadId(): string | undefined {
    return this.#turn?.threadId;
  }

  waitOptions(): IWaitOptions {
    return { timeoutMs: timeLeftMs(), ...terminalHandlers(this.view) };
  }

  /** Marks a turn as started by this command, so that Ctrl-C interrupts it. */
  own(turn: Turn): Turn {
    this.#turn = turn;
    this.onInterrupt = (): void =>
      void turn.interrupt().catch((error: Error) => this.view.stopped.aborted || this.view.note(error.message));
    return turn;
  }

  /** Draws the turn until there is an outcome. */
  async show(turn: Turn): Promise<ITurnOutcome> {
    this.#turn = turn;
    for await (const event of turn) this.view.show(event);
    const outcome = await turn.latest;
    this.#isOver = true;
    this.view.finish(outcome);
    return outcome;
  }

  /** Draws the turn, reports its outcome and returns the exit status. */
  async follow(hq: HqClient, turn: Turn): Promise<number> {
    return reportOutcome(hq, this.#invocation, await this.show(turn), this.view.unshownNotices);
  }

  #leave(signal: NodeJS.Signals): never {
    this.view.stop();
    if (this.#farewell) printNote(this.#farewell);
    else if (this.actionId) printNote(`Left without waiting. Follow the turn with: jg-agent-hq wait ${this.actionId}`);
    process.exit(128 + constants.signals[signal]);
  }
}
