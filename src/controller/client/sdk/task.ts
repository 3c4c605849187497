import { HqError } from '../../../shared/base/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { findMember } from '../../contracts/tasks/members.ts';
import type { IMemberSummary, IRequestSummary, ITaskStatus } from '../../contracts/tasks/records.ts';
import type { TaskLink } from './task-link.ts';
import { type IRequestOptions, type IWholeReport, readWholeReport, TaskRequest } from './task-request.ts';
import { type ITaskOutcome, type ITaskWaitOptions, TaskWait } from './task-wait.ts';

const SUMMARY_CHARACTERS = 120;

/** The first line of a text, cut to the length of a task request's summary. */
export function summarize(text: string): string {
  const characters = [...(text.trim().split(/[\r\n]/, 1)[0] ?? '').slice(0, 4 * SUMMARY_CHARACTERS)];
  return characters.length > SUMMARY_CHARACTERS
    ? `${characters.slice(0, SUMMARY_CHARACTERS - 1).join('')}…`
    : characters.join('');
}

/**
 * A handle on one task, for its owner. It holds no connection, and stays valid across restarts of the controller.
 *
 * @example
 * const task = await hq.tasks.create({ title: 'Audit', members: { lead: 'claude', helper: 'codex' } });
 * const { report } = await (await task.request('lead', 'Audit the parser')).wait();
 * await task.stop();
 */
export class Task {
  readonly id: string;
  /**
   * Sends any task command that only reads.
   *
   * @example
   * const { data } = await task.read('messages-search', { text: 'race' });
   */
  readonly read: TaskLink['read'];
  /**
   * Sends any task command that changes something, and resolves to that operation's result.
   *
   * @example
   * await task.change('member-resume', { agentId });
   */
  readonly change: TaskLink['change'];
  readonly #link: TaskLink;

  constructor(link: TaskLink) {
    this.id = link.taskId;
    this.#link = link;
    this.read = link.read.bind(link);
    this.change = link.change.bind(link);
  }

  /**
   * Asks a member for some work, and resolves once the request is recorded. `to` is the member's role, name or ID.
   *
   * @example
   * const request = await task.request('lead', 'Fix the test, and have the reviewer check it');
   * const { status, report } = await request.wait();
   */
  async request(to: string, text: string, options: IRequestOptions = {}): Promise<TaskRequest> {
    const { id, summary = summarize(text), streamId = this.id, references, ...fields } = options;
    const request = { ...fields, targetAgentId: findMember(await this.members(), to).agentId };
    const publication = { id, streamId, messageKind: 'request', summary, body: text, references, request } as const;
    const { message } = await this.change('message-publish', publication);
    await this.#link.openMembers();
    return this.getRequest(message.id);
  }

  /** Gives a handle on an earlier task request, whoever made it. */
  getRequest(requestId: string): TaskRequest {
    return new TaskRequest(this.#link, requestId);
  }

  /** A handle on the latest task request that the owner made, as opposed to those that agents delegated. */
  async mainRequest(): Promise<TaskRequest> {
    for await (const { id, requester } of this.requests()) if (requester.kind === 'host') return this.getRequest(id);
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', 'The owner has asked for nothing in this task.');
  }

  /** Yields the task's requests, newest first. Pages are read as they are needed. */
  requests(): AsyncGenerator<IRequestSummary, void> {
    return this.#link.channel.rows((cursor) => this.read('requests-list', { cursor, limit: LIMITS.pageSize }));
  }

  /** Lists the task's members, in the order in which they joined. */
  members(): Promise<IMemberSummary[]> {
    return this.#link.members();
  }

  /** Reads the task's state, and whether anything in it is in progress. */
  status(): Promise<ITaskStatus> {
    return this.read('task-status', {});
  }

  /** Reads a report with its whole text. */
  report(reportId: string): Promise<IWholeReport> {
    return readWholeReport(this.#link, reportId);
  }

  /** Waits until no request of the task can make progress, or until one needs an approval that no handler gives. */
  async wait(options: ITaskWaitOptions = {}): Promise<ITaskOutcome> {
    return new TaskWait(this.#link, options).outcome;
  }

  /** Starts no more turns. Those that are running go on. */
  async pause(): Promise<void> {
    await this.change('task-pause', {});
  }

  /** Reopens the members, and continues the work that a pause, an interrupt or a restart stopped. */
  async resume(): Promise<void> {
    await this.change('task-resume', {});
  }

  /** Ends the task for good, and cancels every unfinished request. Its messages and reports can still be read. */
  async stop(): Promise<void> {
    await this.change('task-stop', {});
  }
}
