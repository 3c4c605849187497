// Ends a turn that has had subagents. A subagent that reports while a command of its own is still running is only
// asleep: the CLI goes idle, and wakes it when the command ends.

import { randomUUID } from 'node:crypto';
import { AwakeTimer, ignore } from '../../../shared/base/async.ts';
import type { IProviderSessionEvents } from '../port.ts';
import type { ClaudeConnection } from './connection.ts';
import type { ClaudeTasks } from './tasks.ts';
import type { ClaudeTurn } from './turn.ts';
import type { UsageMeter } from './usage-meter.ts';

/**
 * How long a command may run on after the subagent that started it has reported, before it is ended. `claude -p` waits
 * just as long.
 */
const SLEEPER_MS = 10_000;

export interface IProcessParts {
  readonly connection: ClaudeConnection;
  readonly tasks: ClaudeTasks;
  readonly usage: UsageMeter;
}

export class WindDown {
  readonly #parts: IProcessParts;
  readonly #events: IProviderSessionEvents;
  readonly #onOver: (turn: ClaudeTurn) => void;
  /** The timer for `SLEEPER_MS`. It runs only while the CLI is idle and the turn has a subagent that is not done. */
  #patience: AwakeTimer | undefined;

  /** `onOver` is called once nothing more can come of a turn's subagents. */
  constructor(parts: IProcessParts, events: IProviderSessionEvents, onOver: (turn: ClaudeTurn) => void) {
    this.#parts = parts;
    this.#events = events;
    this.#onOver = onOver;
  }

  /** Call it when the CLI goes idle during a turn that has started a subagent. */
  idle(turn: ClaudeTurn): void {
    this.cancel();
    const { running, sleeping } = this.#parts.tasks.unfinishedOf(turn.identity.turnId);
    if (turn.isStopping || running.length + sleeping.length === 0) this.#end(turn);
    else this.#patience = new AwakeTimer(SLEEPER_MS, () => this.#giveUp(turn));
  }

  /** Call it when the turn is told to stop. A CLI that is idle already will not say so again. */
  stopping(turn: ClaudeTurn): void {
    if (this.#patience) this.idle(turn);
  }

  /** Call it when the CLI is at work again, or gone. */
  cancel(): void {
    this.#patience?.clear();
    this.#patience = undefined;
  }

  /**
   * The clean-up and the reads that must finish before a turn is reported, because the CLI does not do or announce them
   * itself.
   */
  leftoversOf(turn: ClaudeTurn): Promise<unknown>[] {
    const { connection, tasks, usage } = this.#parts;
    const { turnId } = turn.identity;
    const { running, sleeping } = tasks.unfinishedOf(turnId);
    const stop = (task_id: string): Promise<unknown> => connection.control('stop_task', { task_id }).catch(ignore);
    const isCutShort = tasks.hasSubagentOf(turnId) && (turn.isStopping || sleeping.length > 0);
    return [
      ...(tasks.mayHaveWakeUps ? [tasks.countWakeUps(connection)] : []),
      // A subagent that is stopped has used tokens since the last result, and may still have a command running.
      ...(isCutShort
        ? [
            ...[...sleeping, ...(turn.isStopping ? running : [])].map(stop),
            tasks.stopped(),
            usage.read(connection).then((used) => turn.addSpending(used)),
            turn.isStopping ? connection.endDetachedSince(turn.startedAt) : Promise.resolve(),
          ]
        : []),
    ];
  }

  #giveUp(turn: ClaudeTurn): void {
    const { turnId } = turn.identity;
    const { running, sleeping } = this.#parts.tasks.unfinishedOf(turnId);
    if (running.length > 0) {
      this.idle(turn);
      return;
    }
    const text = `A subagent's background command was still running ${SLEEPER_MS / 1000} s after the answer, and was stopped.`;
    if (sleeping.length > 0) this.#events.item({ id: randomUUID(), turnId, kind: 'notice', text });
    this.#end(turn);
  }

  #end(turn: ClaudeTurn): void {
    this.cancel();
    turn.awaitsIdle = false;
    this.#onOver(turn);
  }
}
