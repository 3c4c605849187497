import { AwakeTimer, deferred, type IDeferred, ignore } from '../../../shared/base/async.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { inDoubt } from '../../contracts/doubt.ts';
import type { IHqEvent } from '../../contracts/events/events.ts';
import { isReceiptSettled } from '../../contracts/threads/receipt-state.ts';
import type { IActionReceipt } from '../../contracts/threads/receipts.ts';
import { type ApprovalOffers, type IApprovalHandlers, pendingApprovals } from './approvals.ts';
import type { Channel } from './channel.ts';
import { type ITurnOutcome, type ITurnStatus, settledOutcome, unsettledOutcome } from './outcome.ts';
import type { TurnEvents } from './turn-events.ts';

/**
 * How long an earlier turn's pending approval may block this turn before it is reported. That turn's own client gets
 * this long to answer.
 */
const FOREIGN_APPROVAL_MS = 2000;

/** How to wait for a turn or a task: the handlers for its approvals, and a timeout. */
export interface IWaitOptions extends IApprovalHandlers {
  /** Ends the wait with the status `timeout` after this long. The work itself goes on. */
  timeoutMs?: number | undefined;
}

export function startTimeout(timeoutMs: number | undefined, expire: () => void): AwakeTimer {
  if (timeoutMs !== undefined && !(timeoutMs >= 0)) throw invalidRequest('timeoutMs must be a number, zero or more.');
  return new AwakeTimer(timeoutMs ?? Number.POSITIVE_INFINITY, expire);
}

/** The state that all waits on one turn share. */
export interface ITurnState {
  channel: Channel;
  id: string;
  threadId: string;
  accepted: Promise<IActionReceipt>;
  events: TurnEvents;
  offers: ApprovalOffers;
  onEvent(): void;
}

/** One wait on a turn: a subscription that lasts until there is something to report. */
export class TurnWait {
  readonly outcome: Promise<ITurnOutcome>;
  /** Resolves once the subscription is live, so that no later event can be missed. */
  readonly subscribed: Promise<void>;
  readonly #turn: ITurnState;
  readonly #options: IWaitOptions;
  readonly #answer: IDeferred<ITurnOutcome> = deferred();
  readonly #subscribed: IDeferred<void> = deferred();
  readonly #done = new AbortController();
  #foreignTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(turn: ITurnState, options: IWaitOptions) {
    const { timeoutMs, onApproval, onQuestion, onElicitation, ...unknown } = options;
    if (Object.keys(unknown).length > 0) throw invalidRequest(`There is no option ${Object.keys(unknown).join(', ')}.`);
    this.#turn = turn;
    this.#options = options;
    this.outcome = this.#answer.promise;
    this.subscribed = this.#subscribed.promise;
    const timer = startTimeout(timeoutMs, () => this.#timeOut());
    if (onApproval || onQuestion || onElicitation) turn.channel.attended.add(turn.id);
    turn.accepted.catch(this.#answer.reject);
    void this.outcome.catch(ignore).then((): void => {
      timer.clear();
      clearTimeout(this.#foreignTimer);
      turn.channel.attended.delete(turn.id);
      this.#subscribed.resolve();
      this.#done.abort();
    });
  }

  start(): void {
    this.#follow().catch((error: unknown): void => {
      this.#turn.offers.withdrawAllBut([]);
      this.#lose(error);
    });
  }

  /**
   * Ends a wait that can no longer follow the turn. Unless the input was refused, the error says that the turn may have
   * run.
   */
  #lose(error: unknown): void {
    this.#subscribed.resolve();
    this.#turn.accepted.then(() => this.#answer.reject(inDoubt(error, this.#turn.id)), this.#answer.reject);
  }

  async #follow(): Promise<void> {
    const { channel, id: actionId, threadId, events, accepted, onEvent } = this.#turn;
    const { signal } = this.#done;
    // An action has no thread only if the ledger has lost its record, and then no event will come.
    if (!threadId) return this.#answer.resolve(settledOutcome(await accepted));
    let isCheckDue = false;
    // A stream ends when its controller stops. The turn's receipt survives that, so subscribe to the next controller.
    while (!signal.aborted) {
      let isReplaying = true;
      for await (const event of channel.subscribe({ threadId, actionId, afterSequence: events.cursor }, signal)) {
        isReplaying &&= event.type !== 'subscribed';
        events.add(event);
        onEvent();
        if (isReplaying || !mayDecide(event)) continue;
        this.#subscribed.resolve();
        const admitted = await accepted;
        isCheckDue ||= needsCheck(event, admitted);
        if (isCheckDue) isCheckDue = !(await this.#check());
      }
      channel.checkOpen();
    }
  }

  /**
   * Reads the turn's receipt, and ends the wait if there is an outcome. It gives false if the receipt is newer than the
   * events received so far. The caller must then check again at a later event, so that whoever iterates the turn gets
   * all its events before its outcome.
   */
  async #check(): Promise<boolean> {
    const { channel, id, offers, events } = this.#turn;
    const hasArrived = ({ sequence }: { sequence: number }): boolean => sequence <= (events.cursor ?? 0);
    const receipt = await channel.read({ kind: 'action-receipt', actionId: id });
    if (!hasArrived(receipt)) return false;
    if (isReceiptSettled(receipt)) {
      offers.withdrawAllBut([]);
      this.#answer.resolve(settledOutcome(receipt));
    } else if (receipt.isPaused) this.#report('paused');
    else await this.#offerApprovals(hasArrived);
    return true;
  }

  async #offerApprovals(hasArrived: (approval: { sequence: number }) => boolean): Promise<void> {
    const { channel, id, threadId, offers } = this.#turn;
    const all = await pendingApprovals(channel, threadId);
    const pending = all.filter(hasArrived);
    offers.withdrawAllBut(all);
    clearTimeout(this.#foreignTimer);
    if (this.#done.signal.aborted) return;
    for (const approval of pending.filter(({ actionId }) => actionId === id)) {
      offers
        .offer(approval, this.#options)
        .then((isTaken: boolean) => isTaken || this.#report('needs-approval', approval.id), this.#answer.reject);
    }
    const foreign = pending.find(({ actionId }) => actionId !== id);
    if (foreign) this.#watchForeign(foreign.id, foreign.actionId ?? '');
  }

  #watchForeign(approvalId: string, actionId: string): void {
    this.#foreignTimer = setTimeout((): void => {
      if (this.#turn.channel.attended.has(actionId)) this.#watchForeign(approvalId, actionId);
      else this.#report('needs-approval', approvalId);
    }, FOREIGN_APPROVAL_MS);
  }

  /**
   * Ends the wait with `timeout`. If the turn has already ended, it does nothing, and the subscription reports the
   * turn's real outcome.
   */
  #timeOut(): void {
    const { accepted, channel, id } = this.#turn;
    accepted
      .then(() => channel.read({ kind: 'action-receipt', actionId: id }))
      .then(
        (receipt) => isReceiptSettled(receipt) || this.#report('timeout'),
        (error: unknown) => this.#lose(error),
      );
  }

  #report(status: ITurnStatus, approvalId?: string): void {
    this.#answer.resolve(unsettledOutcome(status, this.#turn.id, this.#turn.threadId, approvalId));
  }
}

/** Whether an event can change the outcome of a wait. */
function mayDecide(event: IHqEvent): boolean {
  return event.type === 'action-updated' || 'headSequence' in event || 'approvalId' in event;
}

/**
 * Whether an event calls for a read of the receipt. In the usual case, where the turn starts at once and asks nothing,
 * only its last event does.
 */
function needsCheck(event: IHqEvent, admitted: IActionReceipt): boolean {
  if (event.type === 'subscribed') return admitted.sequence <= event.headSequence || admitted.delivery !== 'submitted';
  return event.type !== 'action-updated' || event.receipt.isPaused || isReceiptSettled(event.receipt);
}
