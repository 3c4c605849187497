import { HqError } from '../../../shared/base/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { findMember } from '../../contracts/tasks/members.ts';
import type { IMemberSummary, IRequestSummary, ITaskStatus } from '../../contracts/tasks/records.ts';
import type { TaskLink } from './task-link.ts';
import { type IRequestOptions, type IWholeReport, readWholeReport, TaskRequest } from './task-request.ts';
import { type ITaskOutcome, type ITaskWaitOptions, TaskWait } from './task-wait.ts';

const SUMMARY_CHARACTERS = 120;

/** The start of a text's first line. */
export function summarize(text: string): string {
  const characters = [...(text.trim().split(/[\r\n]/, 1)[0] ?? '').slice(0, 4 * SUMMARY_CHARACTERS)];
  return characters.length > SUMMARY_CHARACTERS
    ? `${characters.slice(0, SUMMARY_CHARACTERS - 1).join('')}…`
    : characters.join('');
}

/** A handle on one task, for its owner. It holds no connection, and stays good across restarts. */
export class Task {
  readonly id: string;
  /**
   * Any read of this task.
   *
   * @example
   * const { data } = await task.read('messages-search', { text: 'race' });
   */
  readonly read: TaskLink['read'];
  /** Any change of this task. It resolves to the operation's result. */
  readonly change: TaskLink['change'];
  readonly #link: TaskLink;

  constructor(link: TaskLink) {
    this.id = link.taskId;
    this.#link = link;
    this.read = link.read.bind(link);
    this.change = link.change.bind(link);
  }

  /**
   * Asks a member, by its role, name or ID, for some work. Resolves once that is recorded.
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

  /** A handle on a request that was made earlier, by anyone. */
  getRequest(requestId: string): TaskRequest {
    return new TaskRequest(this.#link, requestId);
  }

  /** A handle on the latest request that the owner made, as opposed to those that agents delegated. */
  async mainRequest(): Promise<TaskRequest> {
    for await (const { id, requester } of this.requests()) if (requester.kind === 'host') return this.getRequest(id);
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', 'The owner has asked for nothing in this task.');
  }

  /** Newest first. Pages are read as you go. */
  requests(): AsyncGenerator<IRequestSummary, void> {
    return this.#link.channel.rows((cursor) => this.read('requests-list', { cursor, limit: LIMITS.pageSize }));
  }

  /** Oldest first. */
  members(): Promise<IMemberSummary[]> {
    return this.#link.members();
  }

  status(): Promise<ITaskStatus> {
    return this.read('task-status', {});
  }

  report(reportId: string): Promise<IWholeReport> {
    return readWholeReport(this.#link, reportId);
  }

  /** Until nothing in the task is moving. */
  async wait(options: ITaskWaitOptions = {}): Promise<ITaskOutcome> {
    return new TaskWait(this.#link, options).outcome;
  }

  /** Starts no more turns. Those that run go on. */
  async pause(): Promise<void> {
    await this.change('task-pause', {});
  }

  /** Reopens the members, and takes up what a pause, an interrupt or a restart stopped. */
  async resume(): Promise<void> {
    await this.change('task-resume', {});
  }

  /** Cancels every unfinished request, for good. All that the task holds can still be read. */
  async stop(): Promise<void> {
    await this.change('task-stop', {});
  }
}
