import type { ICollaborationCommand } from '../../contracts/tasks/commands.ts';
import type { IReport, IWorkRequest } from '../../contracts/tasks/records.ts';
import { isRequestFinished } from '../../contracts/tasks/request-state.ts';
import type { TaskLink } from './task-link.ts';
import { type ITaskWaitOptions, TaskWait } from './task-wait.ts';

type IPublication = ICollaborationCommand<'message-publish'>;

export interface IRequestOptions
  extends Omit<NonNullable<IPublication['request']>, 'targetAgentId' | 'claimable'>,
    Pick<IPublication, 'references'> {
  /** A UUID of your own. Asking again with it, from any process, runs nothing twice. */
  id?: string | undefined;
  /** The start of the text unless set. */
  summary?: string | undefined;
  /** The task's main stream unless set. */
  streamId?: string | undefined;
}

export interface IWholeReport extends IReport {
  text: string;
}

export interface IRequestOutcome {
  /**
   * The first three are final. `needs-input` is this request's own question. `blocked`: nothing in the task is moving,
   * and the states of its requests say why.
   */
  status: 'completed' | 'failed' | 'canceled' | 'needs-input' | 'needs-approval' | 'blocked' | 'timeout';
  request: IWorkRequest;
  /** What the agent wrote with this outcome. Null when it was the controller or a person who ended the request. */
  report: IWholeReport | null;
  /** What that controller or person said. */
  notice: string | null;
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

function isAtRest(request: IWorkRequest): boolean {
  return isRequestFinished(request) || request.state === 'needs-input';
}

/** A handle on one request. It holds no connection, and stays good across restarts. */
export class TaskRequest {
  readonly id: string;
  readonly #link: TaskLink;

  constructor(link: TaskLink, id: string) {
    this.id = id;
    this.#link = link;
  }

  read(): Promise<IWorkRequest> {
    return this.#link.read('request-read', { requestId: this.id });
  }

  /** Until it ends, asks something, or can go no further. The handlers answer for every agent that works in the task. */
  async wait(options: ITaskWaitOptions = {}): Promise<IRequestOutcome> {
    const { status, approvalId } = await new TaskWait(this.#link, options, async () => isAtRest(await this.read()))
      .outcome;
    const request = await this.read();
    if (!isAtRest(request))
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

  /** Answers its question, or tells a paused or interrupted one how to go on. */
  async input(text: string): Promise<void> {
    await this.#link.change('request-input', { requestId: this.id, text });
    await this.#link.openMembers();
  }

  /** Allows its next turn, whatever the policy says of automatic ones. */
  async dispatch(): Promise<void> {
    await this.#link.change('request-dispatch', { requestId: this.id });
    await this.#link.openMembers();
  }

  /** Interrupts its turn. What it has delegated goes on. */
  async cancel(): Promise<void> {
    await this.#link.change('request-cancel', { requestId: this.id });
  }
}
