// Tracks which actions this process has sent. If the controller is lost after that, the command must exit as uncertain
// and not as failed, since the work may have run.

import type { ILinkObserver } from '../../controller/client/link.ts';
import { inDoubt, isInDoubt, isOutOfReach } from '../../controller/contracts/doubt.ts';
import { LIMITS } from '../../controller/contracts/limits.ts';

/** The IDs of the last two actions. The earlier one is needed if the later one turns out to have done nothing. */
let sentIds: string[] = [];
let firstLedgerId: string | undefined;
let isLedgerReplaced = false;
let isWaiting = false;
let announceWait: (message: string) => void = (message: string): void => void process.stderr.write(`${message}\n`);

/** Records that an action may have been carried out, whether this command sent it or an earlier one did. */
export function mayHaveRun(id: string): void {
  sentIds = [...sentIds.filter((each) => each !== id), id].slice(-2);
}

/** Records that an action is known to have done nothing. */
export function hasNotRun(id: string): void {
  sentIds = sentIds.filter((each) => each !== id);
}

/**
 * Records which actions this process has sent, for `withDoubt` and `lastRecorded`. Pass it as the `observer` of every
 * client through which the command sends actions.
 */
export const SENT_OBSERVER: ILinkObserver = {
  reaching: (ledgerId: string): void => {
    isLedgerReplaced ||= firstLedgerId !== undefined && firstLedgerId !== ledgerId;
  },
  recorded: (id: string, ledgerId: string): void => {
    mayHaveRun(id);
    firstLedgerId ??= ledgerId;
    isWaiting = false;
  },
  failed: hasNotRun,
  waitingForPlace: (): void => {
    if (!isWaiting) announceWait(`Waiting for a place: ${LIMITS.openThreads} threads are open and in use.`);
    isWaiting = true;
  },
};

/** Whether the command has yet to send its input, because the limit of open threads is reached. */
export function isWaitingForPlace(): boolean {
  return isWaiting;
}

/**
 * Sets the function that tells the person when the command starts to wait because the limit of open threads is reached.
 */
export function whenWaitingForPlace(announce: (message: string) => void): void {
  announceWait = announce;
}

/** The ID of the latest action, or change to a task or a plan, that the controller has recorded for this command. */
export function lastRecorded(): string | undefined {
  return sentIds.at(-1);
}

/**
 * Once this command has sent an action, turns an error about losing the controller or its ledger into one that says
 * that the action may have been carried out.
 */
export function withDoubt(error: unknown): unknown {
  const id = lastRecorded();
  return !isInDoubt(error) && id !== undefined && (isOutOfReach(error) || isLedgerReplaced)
    ? inDoubt(error, id)
    : error;
}
