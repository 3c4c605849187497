import { invalidRequest } from '../../../shared/base/errors.ts';
import type { IHqRequest, IHqResponse, IRequester } from '../../contracts/commands.ts';
import type { IEventStream } from '../../contracts/events/events.ts';
import type { IInbox } from '../../contracts/inbox/inbox.ts';
import { startsTurn } from '../../contracts/threads/receipt-state.ts';
import type { ICostReport } from '../../contracts/threads/spending.ts';
import { Accounts } from './accounts.ts';
import {
  type IPendingApproval,
  type IReplyAnswer,
  type IReplyOptions,
  type IReplyReceipt,
  pendingApprovals,
  replyTo,
} from './approvals.ts';
import { Channel, type ISubscribeOptions } from './channel.ts';
import { Jobs } from './jobs.ts';
import { Plans } from './plan.ts';
import { ProjectConfig } from './project-config.ts';
import { Provider } from './provider.ts';
import { Schedules } from './schedules.ts';
import { Sessions } from './sessions.ts';
import { Tasks } from './tasks.ts';
import { createThreads, type IThreads } from './threads.ts';
import { type ITurnOptions, Turn } from './turn.ts';
import { Worktrees } from './worktrees.ts';

/**
 * Finds the turns of inputs that were sent earlier. It is a client's `turns`.
 *
 * @example
 * const { status, text } = await (await hq.turns.get(savedActionId)).result;
 */
export interface ITurns {
  /**
   * Gives a handle on an input by its action ID, whichever process sent it. It throws if the action is not an input.
   */
  get<Output = unknown>(actionId: string, options?: ITurnOptions<Output>): Promise<Turn<Output>>;
}

/**
 * Lists and answers what agents are waiting for, in every thread. It is a client's `approvals`.
 *
 * @example
 * for (const { id, kind } of await hq.approvals.pending()) if (kind === 'command') await hq.approvals.reply(id, 'decline');
 */
export interface IApprovals {
  /** Lists the approvals, questions and forms that wait for an answer, oldest first. */
  pending(): Promise<IPendingApproval[]>;
  /**
   * Answers a pending approval, and resolves once the reply is recorded. It throws if the approval is no longer
   * pending.
   *
   * @example
   * for (const { id, presentation } of await hq.approvals.pending())
   *   if (await confirm(presentation)) await hq.approvals.reply(id, 'accept', { expectedDigest: presentation.digest });
   */
  reply(approvalId: string, answer: IReplyAnswer, options?: IReplyOptions): Promise<IReplyReceipt>;
}

/**
 * A connection to a controller, as `connect()` and `connectHttp()` return it.
 *
 * @example
 * await using hq = await connect();
 * const thread = await hq.threads.create({ provider: 'codex' });
 * console.log((await thread.send('Explain the build').result).text);
 */
export class HqClient implements AsyncDisposable {
  /** Creates and finds threads. */
  readonly threads: IThreads;
  /** Reads the history of every conversation, those from terminals too. */
  readonly sessions: Sessions;
  /** Creates and finds tasks, in which agents delegate to each other. */
  readonly tasks: Tasks;
  /** Opens plans. */
  readonly plans: Plans;
  /** Reads and trusts the configuration files. */
  readonly config: ProjectConfig;
  /** Sets up, commits, reviews, merges and removes the Git worktrees of threads. */
  readonly worktrees: Worktrees;
  /** Starts and follows jobs, batches and comparisons. */
  readonly jobs: Jobs;
  /** Starts jobs at set times. */
  readonly schedules: Schedules;
  /** Adds, lists and removes named accounts. */
  readonly accounts: Accounts;
  /** Finds the turns of earlier inputs. */
  readonly turns: ITurns;
  /** Lists and answers what agents are waiting for. */
  readonly approvals: IApprovals;
  readonly #channel: Channel;
  readonly #resolveWorkspace: (path?: string) => string;

  /** `resolveWorkspace` makes a path absolute, and gives the default workspace when it is passed none. */
  constructor(requester: IRequester, resolveWorkspace: (path?: string) => string) {
    const channel = new Channel(requester);
    this.#channel = channel;
    this.#resolveWorkspace = resolveWorkspace;
    this.sessions = new Sessions(channel, resolveWorkspace);
    this.threads = createThreads(channel, this.sessions, resolveWorkspace);
    this.tasks = new Tasks(channel, this.threads, resolveWorkspace);
    this.plans = new Plans(channel, resolveWorkspace);
    this.worktrees = new Worktrees(channel, this.threads);
    this.config = new ProjectConfig(channel, resolveWorkspace);
    this.jobs = new Jobs(channel, resolveWorkspace);
    this.schedules = new Schedules(channel, resolveWorkspace);
    this.accounts = new Accounts(channel);
    this.turns = {
      get: async <Output>(actionId: string, options: ITurnOptions<Output> = {}): Promise<Turn<Output>> => {
        const receipt = await channel.read({ kind: 'action-receipt', actionId });
        if (!startsTurn(receipt.commandKind))
          throw invalidRequest(`Action ${receipt.id} is a ${receipt.commandKind}, not an input. Use action-wait.`);
        return new Turn(channel, receipt.id, receipt.threadId ?? '', receipt, options);
      },
    };
    this.approvals = {
      pending: (): Promise<IPendingApproval[]> => pendingApprovals(channel, undefined),
      reply: (approvalId: string, answer: IReplyAnswer, options?: IReplyOptions): Promise<IReplyReceipt> =>
        replyTo(channel, approvalId, answer, options),
    };
  }

  /** Gives a handle on a provider's models, skills, account and quota, under a named account if one is given. */
  provider(id: string, { account }: { account?: string | undefined } = {}): Provider {
    return new Provider(this.#channel, id, this.#resolveWorkspace, account);
  }

  /** Lists what needs a person in this project. With `afterRevision`, it first waits up to 30 seconds for a change. */
  inbox({ afterRevision }: { afterRevision?: string | undefined } = {}): Promise<IInbox> {
    return this.#channel.read({ kind: 'inbox', afterRevision });
  }

  /** Takes items out of the inbox, for everybody. It throws for an approval or a question, which has to be answered. */
  async dismiss(...ids: string[]): Promise<void> {
    await this.#channel.read({ kind: 'inbox-dismiss', ids });
  }

  /** Sums the tokens and the cost of turns, by day unless `by` says otherwise. */
  cost(options: Omit<IHqRequest<'cost'>, 'kind'> = {}): Promise<ICostReport> {
    return this.#channel.read({ timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone, ...options, kind: 'cost' });
  }

  /**
   * Sends any request of the API. The response's type follows from the request's `kind`.
   *
   * @example
   * const { result } = await hq.request({ kind: 'status' });
   */
  request<Request extends IHqRequest>(request: Request, signal?: AbortSignal): Promise<IHqResponse<Request['kind']>> {
    return this.#channel.request(request, signal);
  }

  /**
   * Streams the journal's events and the live items. After a dropped connection it continues where it was, and it ends
   * when the controller stops.
   *
   * @example
   * for await (const event of hq.subscribe({ threadId: thread.id })) console.log(event.type);
   */
  subscribe(options: ISubscribeOptions = {}, signal?: AbortSignal): IEventStream {
    return this.#channel.subscribe(options, signal);
  }

  /**
   * Keeps your program running, so that it runs its threads' tools for turns that other clients send. It resolves when
   * the client is closed or the signal aborts. A program that waits for its own turns does not need it.
   *
   * @example
   * await hq.threads.get('support', { tools });
   * await hq.serveTools();
   */
  serveTools(signal?: AbortSignal): Promise<void> {
    return this.#channel.tools.standBy(signal);
  }

  /**
   * Waits until the inputs already sent are recorded, and then ends this client's waits. The controller and its turns
   * go on.
   */
  close(): Promise<void> {
    return this.#channel.close();
  }

  /** Closes the client at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
