import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IHqRequest, IHqResponse, IRequester } from '../../contracts/commands.ts';
import type { IEventStream } from '../../contracts/events/events.ts';
import type { IActionPlanContext } from '../../contracts/plans/values.ts';
import type { IActionCommandOf } from '../../contracts/threads/actions.ts';
import { startsTurn } from '../../contracts/threads/receipt-state.ts';
import type { ISessionSettings } from '../../contracts/threads/settings.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import {
  type IPendingApproval,
  type IReplyAnswer,
  type IReplyOptions,
  type IReplyReceipt,
  pendingApprovals,
  replyTo,
} from './approvals.ts';
import { Channel, type ISubscribeOptions, threadRequest } from './channel.ts';
import { type IWithTypedSchema, toPlainSettings } from './output-schema.ts';
import { Plans } from './plan.ts';
import { Provider } from './provider.ts';
import { type ISessionScope, Sessions } from './sessions.ts';
import { Tasks } from './tasks.ts';
import { Thread } from './thread.ts';
import { type ITurnOptions, Turn } from './turn.ts';
import { Worktrees } from './worktrees.ts';

export interface ICreateThreadOptions
  extends Omit<IActionCommandOf<'thread-create'>, 'kind' | 'workspaceRoot' | 'settings'> {
  settings?: IWithTypedSchema<ISessionSettings> | undefined;
  /** The client's workspace unless set. */
  workspaceRoot?: string | undefined;
  /** Binds the thread to a plan's authority. */
  plan?: IActionPlanContext | undefined;
  /** A UUID of your own for the creation. Creating again with it gives the same thread. */
  id?: string | undefined;
}

export interface IAdoptOptions extends ISessionScope {
  /** Made from the session's title unless set. */
  name?: string | undefined;
  operatorConfirmation?: string | undefined;
  /** A UUID of your own for the adoption. Adopting again with it gives the same thread. */
  id?: string | undefined;
}

export interface IThreads {
  /** Resolves when the agent is ready. No model is called. */
  create(options: ICreateThreadOptions): Promise<Thread>;
  /** Takes over a session that was started elsewhere, by the CLI's own ID. Close it there first. */
  adopt(nativeId: string, options?: IAdoptOptions): Promise<Thread>;
  get(idOrName: string): Promise<Thread>;
  /** Newest first. */
  list(): Promise<IManagedThread[]>;
}

export interface ITurns {
  /** A handle on an input that was sent earlier, by any process. */
  get<Output = unknown>(actionId: string, options?: ITurnOptions<Output>): Promise<Turn<Output>>;
}

export interface IApprovals {
  /** Those of every thread that wait for an answer, oldest first. */
  pending(): Promise<IPendingApproval[]>;
  /**
   * Resolves once the reply is durable.
   *
   * @example
   * const [{ id, presentation }] = await hq.approvals.pending();
   * if (await confirm(presentation)) await hq.approvals.reply(id, 'accept', { expectedDigest: presentation.digest });
   */
  reply(approvalId: string, answer: IReplyAnswer, options?: IReplyOptions): Promise<IReplyReceipt>;
}

/** What `connect()` returns. */
export class HqClient implements AsyncDisposable {
  readonly threads: IThreads;
  readonly sessions: Sessions;
  readonly tasks: Tasks;
  readonly plans: Plans;
  readonly worktrees: Worktrees;
  readonly turns: ITurns;
  readonly approvals: IApprovals;
  readonly #channel: Channel;
  readonly #resolveWorkspace: (path?: string) => string;

  /** `resolveWorkspace` makes a path absolute, and gives the default one for none. */
  constructor(requester: IRequester, resolveWorkspace: (path?: string) => string) {
    const channel = new Channel(requester);
    this.#channel = channel;
    this.#resolveWorkspace = resolveWorkspace;
    this.sessions = new Sessions(channel, resolveWorkspace);
    this.threads = {
      create: async ({ id, plan, workspaceRoot, settings, ...options }: ICreateThreadOptions): Promise<Thread> => {
        const command = {
          isEvictable: true,
          ...options,
          kind: 'thread-create',
          settings: toPlainSettings<ISessionSettings>(settings),
          workspaceRoot: resolveWorkspace(workspaceRoot),
        } as const;
        const { delivery, failure, threadId } = await channel.settle(await channel.act(command, id, plan));
        // After an uncertain creation the thread exists all the same, and its first input opens it or says what to do.
        if (delivery === 'failed' && failure) throw HqError.fromBody(failure);
        return this.threads.get(threadId ?? '');
      },
      adopt: async (nativeId: string, options: IAdoptOptions = {}): Promise<Thread> => {
        const { id, name, operatorConfirmation = 'Adopted through the SDK', ...scope } = options;
        const { provider, workspaceRoot, nativeId: found } = (await this.sessions.get(nativeId, scope)).summary;
        const session = { provider, workspaceRoot, nativeId: found };
        const command = { kind: 'thread-adopt', ...session, name, operatorConfirmation, isEvictable: true } as const;
        return this.threads.get((await channel.perform(command, id)).threadId ?? '');
      },
      get: async (idOrName: string): Promise<Thread> =>
        new Thread(channel, await channel.read(threadRequest(idOrName))),
      list: (): Promise<IManagedThread[]> =>
        channel.readAll((cursor) => channel.read({ kind: 'managed-threads', cursor })),
    };
    this.tasks = new Tasks(channel, this.threads, resolveWorkspace);
    this.plans = new Plans(channel, resolveWorkspace);
    this.worktrees = new Worktrees(channel);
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

  /** A handle for a provider's models, skills, account and quota. */
  provider(id: string): Provider {
    return new Provider(this.#channel, id, this.#resolveWorkspace);
  }

  /** The raw API, typed by the request's `kind`. */
  request<Request extends IHqRequest>(request: Request, signal?: AbortSignal): Promise<IHqResponse<Request['kind']>> {
    return this.#channel.request(request, signal);
  }

  /** Follows the journal and the live items. It reconnects from its cursor, and ends when the controller is stopped. */
  subscribe(options: ISubscribeOptions = {}, signal?: AbortSignal): IEventStream {
    return this.#channel.subscribe(options, signal);
  }

  /** Closes this client once its sends are recorded. The controller and its turns go on. */
  close(): Promise<void> {
    return this.#channel.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
