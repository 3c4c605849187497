import { deferred, ignore, settlesWithin } from '../../../shared/base/async.ts';
import { conflict, hasErrorCode } from '../../../shared/base/errors.ts';
import type { IHqEvent } from '../../contracts/events/events.ts';
import { isReceiptSettled } from '../../contracts/threads/receipt-state.ts';
import type { IActionReceipt } from '../../contracts/threads/receipts.ts';
import { ApprovalOffers } from './approvals.ts';
import type { Channel } from './channel.ts';
import type { ITurnOutcome } from './outcome.ts';
import { type IOutputSchema, parseOutput } from './output-schema.ts';
import { TurnEvents } from './turn-events.ts';
import { type ITurnState, type IWaitOptions, TurnWait } from './turn-wait.ts';

/**
 * How long an input waits for its subscription. Subscribing first shows the turn from its start, but must not hold the
 * input up for long.
 */
const SUBSCRIBE_FIRST_MS = 250;

/** The options of a turn: its handlers, its timeout and the shape of its answer. */
export interface ITurnOptions<Output = unknown> extends IWaitOptions {
  /** A zod schema, which also types and parses `structuredOutput`, or a plain JSON Schema. */
  outputSchema?: IOutputSchema<Output> | undefined;
}

/**
 * One input and the turn that it starts. Iterate it for its events, and await `result` for its outcome.
 *
 * @example
 * for await (const event of turn) if (event.type === 'item-delta') process.stdout.write(event.text);
 * const { status } = await turn.result;
 */
export class Turn<Output = unknown> implements AsyncIterable<IHqEvent> {
  /** The input's action ID, known before anything is sent. */
  readonly id: string;
  /** The ID of the turn's thread. */
  readonly threadId: string;
  /** Resolves to the input's receipt once the input is recorded. It rejects if the input is refused. */
  readonly accepted: Promise<IActionReceipt>;
  readonly #state: ITurnState;
  readonly #options: IWaitOptions;
  readonly #outputSchema: IOutputSchema<Output> | undefined;
  #first: Promise<ITurnOutcome<Output>> | undefined;
  #latest: Promise<ITurnOutcome<Output>> | undefined;
  /** The outcome that ends a `for await` over this turn. Undefined when the next such loop must wait for a later one. */
  #current: Promise<ITurnOutcome<Output>> | undefined;
  #arrival = deferred();

  /** `source` is the receipt of an input that exists, or the function that sends a new one. */
  constructor(
    channel: Channel,
    id: string,
    threadId: string,
    source: IActionReceipt | (() => Promise<IActionReceipt>),
    { outputSchema, ...options }: ITurnOptions<Output>,
  ) {
    const accepted = deferred<IActionReceipt>();
    this.id = id;
    this.threadId = threadId;
    this.accepted = accepted.promise;
    this.#options = options;
    this.#outputSchema = outputSchema;
    const onEvent = (): void => this.#arrival.resolve();
    this.#state = {
      channel,
      id,
      threadId,
      accepted: this.accepted,
      events: new TurnEvents(threadId, id),
      offers: new ApprovalOffers(channel),
      onEvent,
    };
    if (typeof source !== 'function') {
      accepted.resolve(source);
      return;
    }
    const wait = this.#newWait(options);
    const send = async (): Promise<IActionReceipt> => {
      wait.start();
      await settlesWithin(wait.subscribed, SUBSCRIBE_FIRST_MS);
      return source();
    };
    channel.sends.run(threadId, send).then(accepted.resolve, accepted.reject);
  }

  /**
   * The outcome of the first wait. It rejects only if the input is refused, a handler throws or the controller is out
   * of reach.
   */
  get result(): Promise<ITurnOutcome<Output>> {
    return this.#first ?? this.wait();
  }

  /** The outcome of the most recent wait. After a `for await` loop, that is the outcome that ended the loop. */
  get latest(): Promise<ITurnOutcome<Output>> {
    return this.#latest ?? this.wait();
  }

  /**
   * Waits until the turn ends or needs attention. Options that are not given here are those that the turn was created
   * with.
   */
  wait(options: IWaitOptions = {}): Promise<ITurnOutcome<Output>> {
    const wait = this.#newWait({ ...this.#options, ...options });
    wait.start();
    return this.latest;
  }

  /**
   * Adds text to this turn, first waiting for the turn to start if it is queued. It throws once the turn is over. The
   * receipt's `controlState` is `accepted` until the model has read the text. If the turn is stopped before then, the
   * text is dropped.
   */
  async steer(text: string): Promise<IActionReceipt> {
    const { channel } = this.#state;
    let receipt = await this.accepted;
    while (receipt.turnId === null && !isReceiptSettled(receipt) && !receipt.isPaused) {
      receipt = await channel.read({ kind: 'action-wait', actionId: this.id, until: 'delivered' });
    }
    if (receipt.turnId === null) throw conflict('This input did not start a turn, so there is nothing to steer.');
    return channel.perform({ kind: 'steer', threadId: this.threadId, turnId: receipt.turnId, text });
  }

  /**
   * Stops this turn, or withdraws its input if that is still queued. It never affects another turn, and does nothing
   * once this one has ended.
   */
  async interrupt(): Promise<void> {
    await this.accepted;
    try {
      await this.#state.channel.perform({ kind: 'interrupt', threadId: this.threadId, actionId: this.id });
    } catch (error) {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT')) throw error;
    }
  }

  /**
   * Yields the turn's events until there is an outcome. If that is `needs-approval` and the loop's body has answered
   * the approval, it goes on.
   */
  async *[Symbol.asyncIterator](): AsyncGenerator<IHqEvent, void> {
    const { channel, events } = this.#state;
    for (;;) {
      const outcome = this.#current ?? this.wait();
      let isOver = false;
      void outcome.catch(ignore).then((): void => {
        isOver = true;
        this.#arrival.resolve();
      });
      for (let batch = events.take(); batch.length > 0 || !isOver; batch = events.take()) {
        if (batch.length > 0) {
          yield* batch;
        } else {
          this.#arrival = deferred();
          await this.#arrival.promise;
        }
      }
      if (this.#current === outcome) this.#current = undefined;
      const { approvalId } = await outcome;
      if (!approvalId || (await channel.read({ kind: 'approval', approvalId })).state === 'pending') return;
    }
  }

  #newWait(options: IWaitOptions): TurnWait {
    const wait = new TurnWait(this.#state, options);
    const outcome = wait.outcome.then((untyped) => parseOutput(untyped, this.#outputSchema));
    outcome.catch(ignore);
    this.#first ??= outcome;
    this.#latest = outcome;
    this.#current = outcome;
    return wait;
  }
}
