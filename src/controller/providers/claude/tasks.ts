import { deferred, type IDeferred } from '../../../shared/base/async.ts';
import type { IProviderSessionEvents } from '../port.ts';
import { shakeHands } from './catalog.ts';
import type { ClaudeConnection } from './connection.ts';
import type { ISystemFrame } from './frames.ts';

/**
 * How long to wait for a follow-up turn. The turn that reports a finished command begins some milliseconds after the
 * task list empties.
 */
const FOLLOW_UP_MS = 1000;
/** The tasks that run a model, and that `claude -p` waits for. The others are commands and watchers. */
const SUBAGENT_TYPES: readonly unknown[] = ['local_agent', 'local_workflow'];
const WAKE_UP_TOOLS: readonly unknown[] = ['ScheduleWakeup', 'CronCreate'];

interface ISubagent {
  /** The turn that last gave the subagent work. */
  turnId: string | null;
  /** The tool call that first started it. */
  callId: string | undefined;
}

/** Tracks what one process runs besides its main agent: subagents, which belong to their turn, and background work. */
export class ClaudeTasks {
  /** Whether the CLI must be asked for its scheduled wake-ups, which it never announces. */
  mayHaveWakeUps = false;
  readonly #events: IProviderSessionEvents;
  /** The subagents by task ID, which is also the `agent_id` of their frames. */
  readonly #subagents = new Map<string, ISubagent>();
  /** The unfinished tasks that are subagents, or that a subagent started. */
  readonly #subagentWork = new Map<string, IDeferred<void>>();
  #tasks: ISystemFrame['tasks'] = [];
  #sleepingIds: string[] = [];
  #wakeUpCount = 0;
  #hasBackgroundWork = false;
  #followUp: ReturnType<typeof setTimeout> | undefined;

  constructor(events: IProviderSessionEvents) {
    this.#events = events;
  }

  get isBusy(): boolean {
    return this.#hasBackgroundWork || this.#tasks.length > 0;
  }

  subagent(agentId: string | undefined): ISubagent | undefined {
    return this.#subagents.get(agentId ?? '');
  }

  hasSubagentOf(turnId: string): boolean {
    return [...this.#subagents.values()].some((subagent) => subagent.turnId === turnId);
  }

  /** The task IDs of a turn's subagents that are at work, and of those that wait for a command of their own. */
  unfinishedOf(turnId: string): { running: string[]; sleeping: string[] } {
    const isOfTurn = (id: string): boolean => this.#subagents.get(id)?.turnId === turnId;
    return { running: [...this.#subagentWork.keys()].filter(isOfTurn), sleeping: this.#sleepingIds.filter(isOfTurn) };
  }

  /** Records a task that has started, and returns whether it is a subagent. */
  started(
    { task_id: id = '', task_type, tool_use_id, ambient, owned_by_subagent }: ISystemFrame,
    turnId: string | null,
  ): boolean {
    const isSubagent = SUBAGENT_TYPES.includes(task_type) && !ambient;
    if (isSubagent) this.#subagents.set(id, { turnId, callId: this.#subagents.get(id)?.callId ?? tool_use_id });
    if ((isSubagent || owned_by_subagent) && !this.#subagentWork.has(id)) this.#subagentWork.set(id, deferred());
    return isSubagent;
  }

  ended({ task_id: id = '' }: ISystemFrame): void {
    this.#subagentWork.get(id)?.resolve();
    this.#subagentWork.delete(id);
  }

  /** Resolves once every subagent, and every command of theirs, has ended. */
  async stopped(): Promise<void> {
    await Promise.all([...this.#subagentWork.values()].map(({ promise }) => promise));
  }

  /**
   * Takes in the CLI's list of running tasks. An `ambient` task is the CLI's own housekeeping, and does not count as
   * the thread's work.
   */
  listed({ tasks, waiting_task_ids }: ISystemFrame): void {
    this.#sleepingIds = waiting_task_ids;
    this.#tasks = tasks.filter(({ ambient }) => !ambient);
    clearTimeout(this.#followUp);
    const hasCommands = this.#tasks.some(({ task_type }) => !SUBAGENT_TYPES.includes(task_type));
    if (hasCommands) this.#report(true);
    else this.#followUp = setTimeout(() => this.#reportAll(), FOLLOW_UP_MS);
  }

  toolCalled(name: string | null): void {
    this.mayHaveWakeUps ||= WAKE_UP_TOOLS.includes(name);
  }

  async countWakeUps(connection: ClaudeConnection): Promise<void> {
    this.#wakeUpCount = (await shakeHands(connection)).work_in_flight?.session_crons ?? 0;
    this.mayHaveWakeUps = this.#wakeUpCount > 0;
    this.#reportAll();
  }

  /** Counts whatever a turn leaves running as background work, even a subagent that the CLI did not wait for. */
  turnEnded(turnId: string): void {
    if (this.hasSubagentOf(turnId)) this.#reportAll();
  }

  close(): void {
    clearTimeout(this.#followUp);
  }

  #reportAll(): void {
    this.#report(this.#tasks.length > 0 || this.#wakeUpCount > 0);
  }

  #report(hasBackgroundWork: boolean): void {
    if (hasBackgroundWork !== this.#hasBackgroundWork) this.#events.backgroundWork(hasBackgroundWork);
    this.#hasBackgroundWork = hasBackgroundWork;
  }
}
