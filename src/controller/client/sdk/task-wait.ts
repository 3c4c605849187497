import { deferred, type IDeferred, Lanes } from '../../../shared/base/async.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { IHqEvent } from '../../contracts/events/events.ts';
import type { ITaskStatus } from '../../contracts/tasks/records.ts';
import { ApprovalOffers, pendingApprovals } from './approvals.ts';
import type { TaskLink } from './task-link.ts';
import { type IWaitOptions, startTimeout } from './turn-wait.ts';

/** The options of a wait on a task or on one of its requests. */
export interface ITaskWaitOptions extends IWaitOptions {
  /** Called at the start, and after each change of the task. Calls never overlap. */
  onChange?: ((status: ITaskStatus) => void | Promise<void>) | undefined;
}

/**
 * How a wait on a task ended. After `idle`, nothing more happens until somebody acts. After any other status, the task
 * goes on.
 */
export type ITaskOutcome =
  { status: 'idle' | 'timeout'; approvalId: null } | { status: 'needs-approval'; approvalId: string };

/** One wait on a task. An event only triggers a read of the task's current state, so a stale event cannot mislead. */
export class TaskWait {
  readonly outcome: Promise<ITaskOutcome>;
  readonly #link: TaskLink;
  readonly #options: ITaskWaitOptions;
  readonly #isOver: () => Promise<boolean>;
  readonly #offers: ApprovalOffers;
  readonly #answer: IDeferred<ITaskOutcome> = deferred();
  readonly #done = new AbortController();
  readonly #checks = new Lanes();
  #isCheckDue = false;

  /** `isOver` is asked at each change, and ends the wait as `idle` by giving true. */
  constructor(link: TaskLink, options: ITaskWaitOptions, isOver: () => Promise<boolean> = async () => false) {
    const { timeoutMs, onChange, onApproval, onQuestion, onElicitation, ...unknown } = options;
    if (Object.keys(unknown).length > 0) throw invalidRequest(`There is no option ${Object.keys(unknown).join(', ')}.`);
    this.#link = link;
    this.#options = options;
    this.#isOver = isOver;
    this.#offers = new ApprovalOffers(link.channel);
    const timer = startTimeout(timeoutMs, () => this.#answer.resolve({ status: 'timeout', approvalId: null }));
    this.outcome = this.#answer.promise.finally(async (): Promise<void> => {
      timer.clear();
      this.#done.abort();
      this.#offers.withdrawAllBut([]);
      await this.#checks.drain();
    });
    this.#follow().catch(this.#answer.reject);
  }

  async #follow(): Promise<void> {
    const { channel, taskId } = this.#link;
    const concernsTask = (event: IHqEvent): boolean =>
      'taskId' in event
        ? event.taskId === taskId
        : 'headSequence' in event || 'approvalId' in event || event.type === 'session-state-changed';
    // A stream ends when its controller stops. The task survives that, so subscribe to the next controller.
    while (!this.#done.signal.aborted) {
      for await (const event of channel.subscribe({}, this.#done.signal)) {
        if (!concernsTask(event) || this.#isCheckDue) continue;
        this.#isCheckDue = true;
        this.#checks.run(taskId, () => this.#check()).catch(this.#answer.reject);
      }
      channel.checkOpen();
    }
  }

  async #check(): Promise<void> {
    this.#isCheckDue = false;
    if (this.#done.signal.aborted) return;
    const link = this.#link;
    const isOver = await this.#isOver();
    const status = await link.read('task-status', {});
    await this.#options.onChange?.(status);
    if (isOver || !status.isProgressing) return this.#answer.resolve({ status: 'idle', approvalId: null });
    const approvals = await pendingApprovals(link.channel, undefined);
    const running =
      approvals.length === 0
        ? []
        : await link.channel.readAll((cursor) => link.read('requests-list', { state: 'running', cursor }));
    if (this.#done.signal.aborted) return;
    this.#offers.withdrawAllBut(approvals);
    for (const approval of approvals.filter(({ threadId }) =>
      running.some(({ assigneeAgentId }) => assigneeAgentId === threadId),
    )) {
      this.#offers
        .offer(approval, this.#options)
        .then(
          (isTaken) => isTaken || this.#answer.resolve({ status: 'needs-approval', approvalId: approval.id }),
          this.#answer.reject,
        );
    }
  }
}
