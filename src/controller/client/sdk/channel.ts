import { Lanes, onAbort, stoppable } from '../../../shared/base/async.ts';
import { HqError, hasErrorCode } from '../../../shared/base/errors.ts';
import type { IHqRequest, IHqResponse, IHqResult, IRequester } from '../../contracts/commands.ts';
import { inDoubt } from '../../contracts/doubt.ts';
import type { IEventStream, IHqEvent } from '../../contracts/events/events.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IPage } from '../../contracts/primitives.ts';
import type { IAction, IActionCommand } from '../../contracts/threads/actions.ts';
import { isReceiptSettled, isReceiptUncertain } from '../../contracts/threads/receipt-state.ts';
import type { IActionReceipt } from '../../contracts/threads/receipts.ts';
import { ToolRunner } from './tool-runner.ts';

/** The options of `subscribe`: where in the journal to start, and which thread or action to follow. */
export type ISubscribeOptions = Omit<IHqRequest<'subscribe'>, 'kind'>;

/** Whether text is a UUID. A thread's name is always shorter, so the two cannot be confused. */
export function isUuid(text: string): boolean {
  return /^\s*[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\s*$/i.test(text);
}

/** The request that reads a thread by its ID or by its name. */
export function threadRequest(idOrName: string): IHqRequest<'managed-thread' | 'managed-thread-name'> {
  return isUuid(idOrName)
    ? { kind: 'managed-thread', threadId: idOrName }
    : { kind: 'managed-thread-name', name: idOrName };
}

type IPageReader<Row> = (cursor: string | undefined) => Promise<IPage<Row>>;

type ICatalogKind = 'skills' | 'mcp-servers' | 'mcp-tools' | 'mcp-resources';

/**
 * What all the handles of one client share: the requester, the order of inputs, and closing. It works over any
 * transport.
 */
export class Channel {
  /** One queue for each thread, so that its inputs are recorded in the order of the calls. */
  readonly sends: Lanes = new Lanes();
  /** The IDs of the inputs whose approvals a handler of this client will answer. */
  readonly attended: Set<string> = new Set();
  readonly tools: ToolRunner = new ToolRunner((request, signal) => this.request(request, signal));
  readonly #requester: IRequester;
  readonly #open = new Set<AbortController>();
  #isClosed = false;

  constructor(requester: IRequester) {
    this.#requester = requester;
  }

  async request<Request extends IHqRequest>(
    request: Request,
    signal?: AbortSignal,
  ): Promise<IHqResponse<Request['kind']>> {
    this.checkOpen();
    const { controller, release } = this.#scope(signal);
    try {
      const response = await this.#requester(request, controller.signal);
      if (response.kind !== 'subscribe') release();
      return response;
    } catch (error) {
      release();
      this.checkOpen();
      throw error;
    }
  }

  async read<Request extends IHqRequest>(request: Request): Promise<IHqResult<Request['kind']>> {
    return (await this.request(request)).result as IHqResult<Request['kind']>;
  }

  /** Yields the rows of every page. Each page is read only when it is needed. */
  async *rows<Row>(readPage: IPageReader<Row>): AsyncGenerator<Row, void> {
    let cursor: string | undefined;
    do {
      const { data, nextCursor } = await readPage(cursor);
      yield* data;
      cursor = nextCursor ?? undefined;
    } while (cursor);
  }

  async readAll<Row>(readPage: IPageReader<Row>): Promise<Row[]> {
    const all: Row[] = [];
    for await (const row of this.rows(readPage)) all.push(row);
    return all;
  }

  /** Records an action, and gives its first receipt. */
  act(command: IActionCommand, id: string = crypto.randomUUID(), plan?: IAction['plan']): Promise<IActionReceipt> {
    return this.read({ kind: 'action', action: { id, command, plan } });
  }

  /**
   * Waits until a recorded action is settled. If the wait fails, the error names the action and says that it may have
   * been carried out.
   */
  async settle(admitted: IActionReceipt): Promise<IActionReceipt> {
    let receipt = admitted;
    while (!isReceiptSettled(receipt))
      receipt = await this.read({ kind: 'action-wait', actionId: receipt.id, until: 'settled' }).catch(
        (error: unknown) => Promise.reject(inDoubt(error, admitted.id)),
      );
    return receipt;
  }

  /** Like `settle`, but throws the action's failure if it has one. */
  async confirm(admitted: IActionReceipt): Promise<IActionReceipt> {
    const receipt = await this.settle(admitted);
    if (!receipt.failure) return receipt;
    const failure = HqError.fromBody(receipt.failure);
    throw isReceiptUncertain(receipt) ? inDoubt(failure, receipt.id) : failure;
  }

  /** Records an action and waits for it to succeed. */
  async perform(command: IActionCommand, id?: string, plan?: IAction['plan']): Promise<IActionReceipt> {
    return this.confirm(await this.act(command, id, plan));
  }

  /** Reads every row of a catalog. A catalog that is unavailable is an error, and not an empty list. */
  readCatalog<Request extends IHqRequest<ICatalogKind>>(request: Request): Promise<IHqResult<Request['kind']>['data']> {
    const readPage = async (cursor: string | undefined): Promise<IPage<unknown>> => {
      const page = await this.read<IHqRequest<ICatalogKind>>({ ...request, limit: LIMITS.pageSize, cursor });
      if (page.state === 'available' || page.state === 'partial') return page;
      const advice =
        page.state === 'unsupported'
          ? "The provider's capabilities give the reason"
          : 'The log, hq.log in the state root, has the cause';
      throw new HqError(
        'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE',
        `${request.kind} is ${page.state} on ${page.provider}. ${advice}.`,
      );
    };
    return this.readAll(readPage) as Promise<IHqResult<Request['kind']>['data']>;
  }

  /**
   * Subscribes to events. After a dropped connection it continues from its cursor, and it ends when the controller
   * stops.
   */
  subscribe(options: ISubscribeOptions, signal?: AbortSignal): IEventStream {
    const { controller, release } = this.#scope(signal);
    return stoppable(this.#follow(options, controller.signal, release), release);
  }

  checkOpen(): void {
    if (this.#isClosed)
      throw new HqError(
        'JG_AGENT_HQ_TRANSPORT_FAILED',
        'This client has been closed. Its turns go on in the controller.',
      );
  }

  /** Waits until the inputs already queued are recorded, and then aborts every open request and subscription. */
  async close(): Promise<void> {
    await this.sends.drain();
    this.#isClosed = true;
    this.tools.close();
    for (const controller of this.#open) controller.abort();
  }

  /** Creates the abort controller of one request or subscription, which the caller's signal and `close` both abort. */
  #scope(signal: AbortSignal | undefined): { controller: AbortController; release: () => void } {
    const controller = new AbortController();
    let stopWatching: (() => void) | undefined;
    const release = (): void => {
      this.#open.delete(controller);
      stopWatching?.();
      controller.abort();
    };
    this.#open.add(controller);
    stopWatching = onAbort(signal, release);
    return { controller, release };
  }

  async *#follow(options: ISubscribeOptions, signal: AbortSignal, release: () => void): AsyncGenerator<IHqEvent, void> {
    let { afterSequence } = options;
    try {
      this.checkOpen();
      while (!signal.aborted) {
        try {
          const { result } = await this.#requester({ ...options, kind: 'subscribe', afterSequence }, signal);
          for await (const event of result) {
            afterSequence = 'headSequence' in event ? event.headSequence : (event.sequence ?? afterSequence);
            yield event;
          }
          return;
        } catch (error) {
          if (!signal.aborted && !hasErrorCode(error, 'JG_AGENT_HQ_TRANSPORT_FAILED', 'JG_AGENT_HQ_BUSY')) throw error;
        }
      }
    } finally {
      release();
    }
  }
}
