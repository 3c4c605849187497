import type { ICollaborationCommand } from '../../contracts/tasks/commands.ts';
import type { IReport, IWorkRequest } from '../../contracts/tasks/records.ts';
import { isRequestFinished } from '../../contracts/tasks/request-state.ts';
import type { TaskLink } from './task-link.ts';
import { type ITaskWaitOptions, TaskWait } from './task-wait.ts';

type IPublication = ICollaborationCommand<'message-publish'>;

/** The options of `task.request`. */
export interface IRequestOptions
  extends Omit<NonNullable<IPublication['request']>, 'targetAgentId' | 'claimable'>,
    Pick<IPublication, 'references'> {
  /** A UUID of your own. Asking again with it, from any process, runs nothing twice. */
  id?: string | undefined;
  /** A line that stands for the task request in lists. The start of its text unless set. */
  summary?: string | undefined;
  /** The stream to which the task request is published. The task's main stream unless set. */
  streamId?: string | undefined;
}

/** A report with all of its text. */
export interface IWholeReport extends IReport {
  text: string;
}

/** How a wait on a task request ended. */
export interface IRequestOutcome {
  /**
   * `completed`, `failed` and `canceled` are final. `needs-input` means that this request's agent has asked a question.
   * `blocked` means that no request of the task can make progress, and their states say why.
   */
  status: 'completed' | 'failed' | 'canceled' | 'needs-input' | 'needs-approval' | 'blocked' | 'timeout';
  request: IWorkRequest;
  /** The report that the agent wrote with this outcome. Null if the controller or a person ended the request. */
  report: IWholeReport | null;
  /** The message of the controller or the person who ended the request, if there is no report. */
  notice: string | null;
  /** With `needs-approval`: the ID of the pending approval. */
  approvalId: string | null;
}

export async function readWholeReport(link: TaskLink, reportId: string): Promise<IWholeReport> {
  let page = await link.read('report-read', { reportId });
  let { text } = page;
  while (page.nextCursor) {
    page = await link.read('report-read', { reportId, cursor: page.nextCursor });
    text += page.text;
  }
  return { ...page.report, text };
}

function isFinishedOrAsking(request: IWorkRequest): boolean {
  return isRequestFinished(request) || request.state === 'needs-input';
}

/**
 * A handle on one request of a task. It holds no connection, and stays valid across restarts of the controller.
 *
 * @example
 * const request = await task.request('lead', 'Migrate the database');
 * if ((await request.wait()).status === 'needs-input') await request.input('Use the staging copy');
 */
export class TaskRequest {
  readonly id: string;
  readonly #link: TaskLink;

  constructor(link: TaskLink, id: string) {
    this.id = id;
    this.#link = link;
  }

  /** Reads the task request's current record. */
  read(): Promise<IWorkRequest> {
    return this.#link.read('request-read', { requestId: this.id });
  }

  /**
   * Waits until the task request ends, asks a question or is blocked. The handlers answer for every agent in the task.
   */
  async wait(options: ITaskWaitOptions = {}): Promise<IRequestOutcome> {
    const { status, approvalId } = await new TaskWait(this.#link, options, async () =>
      isFinishedOrAsking(await this.read()),
    ).outcome;
    const request = await this.read();
    if (!isFinishedOrAsking(request))
      return { status: status === 'idle' ? 'blocked' : status, request, report: null, notice: null, approvalId };
    const { reportId, body } = await this.#link.read('message-read', { messageId: request.lastReplyId ?? '' });
    const report = reportId === null ? null : await readWholeReport(this.#link, reportId);
    return {
      status: request.state as IRequestOutcome['status'],
      request,
      report,
      notice: report ? null : body,
      approvalId: null,
    };
  }

  /** Answers the task request's question, or tells a paused or interrupted request how to go on. */
  async input(text: string): Promise<void> {
    await this.#link.change('request-input', { requestId: this.id, text });
    await this.#link.openMembers();
  }

  /** Allows the task request's next turn, even if the task's policy would not start it automatically. */
  async dispatch(): Promise<void> {
    await this.#link.change('request-dispatch', { requestId: this.id });
    await this.#link.openMembers();
  }

  /** Cancels the task request, and interrupts its turn. The requests that it has delegated go on. */
  async cancel(): Promise<void> {
    await this.#link.change('request-cancel', { requestId: this.id });
  }
}
