import { deferred, type IDeferred, Lanes } from '../../../shared/base/async.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { IHqEvent } from '../../contracts/events/events.ts';
import type { ITaskStatus } from '../../contracts/tasks/records.ts';
import { ApprovalOffers, pendingApprovals } from './approvals.ts';
import type { TaskLink } from './task-link.ts';
import { type IWaitOptions, startTimeout } from './turn-wait.ts';

export interface ITaskWaitOptions extends IWaitOptions {
  /** Called at the start, and after each change of the task. Calls never overlap. */
  onChange?: ((status: ITaskStatus) => void | Promise<void>) | undefined;
}

/** `idle`: nothing more happens until somebody acts. After the other two, the task goes on. */
export type ITaskOutcome =
  { status: 'idle' | 'timeout'; approvalId: null } | { status: 'needs-approval'; approvalId: string };

/** One wait on a task. Events only say when to look: what is reported comes from the present state. */
export class TaskWait {
  readonly outcome: Promise<ITaskOutcome>;
  readonly #link: TaskLink;
  readonly #options: ITaskWaitOptions;
  readonly #isOver: () => Promise<boolean>;
  readonly #offers: ApprovalOffers;
  readonly #answer: IDeferred<ITaskOutcome> = deferred();
  readonly #done = new AbortController();
  readonly #looks = new Lanes();
  #isLookDue = false;

  /** With `isOver`, it also ends as `idle` as soon as that says so. */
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
      await this.#looks.drain();
    });
    this.#follow().catch(this.#answer.reject);
  }

  async #follow(): Promise<void> {
    const { channel, taskId } = this.#link;
    const concernsTask = (event: IHqEvent): boolean =>
      'taskId' in event
        ? event.taskId === taskId
        : 'headSequence' in event || 'approvalId' in event || event.type === 'session-state-changed';
    // A stream ends when its controller is stopped. The task is still there for the next one.
    while (!this.#done.signal.aborted) {
      for await (const event of channel.subscribe({}, this.#done.signal)) {
        if (!concernsTask(event) || this.#isLookDue) continue;
        this.#isLookDue = true;
        this.#looks.run(taskId, () => this.#look()).catch(this.#answer.reject);
      }
      channel.checkOpen();
    }
  }

  async #look(): Promise<void> {
    this.#isLookDue = false;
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
