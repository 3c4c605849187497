// Remembers what this process's one command has sent, so that its exit status never calls that a failure by mistake.
import type { ILinkObserver } from '../../controller/client/link.ts';
import { inDoubt, isInDoubt, isOutOfReach } from '../../controller/contracts/doubt.ts';
import { LIMITS } from '../../controller/contracts/limits.ts';

export const UNCERTAIN_STATUS = 4;

/** The latest two, so that one is left when the latest turns out to have done nothing. */
let sentIds: string[] = [];
let firstLedgerId: string | undefined;
let isLedgerReplaced = false;
let isWaiting = false;
let announceWait: (message: string) => void = (message: string): void => void process.stderr.write(`${message}\n`);

/** Notes work that this command, or an earlier one, has sent. */
export function mayHaveRun(id: string): void {
  sentIds = [...sentIds.filter((each) => each !== id), id].slice(-2);
}

export function hasNotRun(id: string): void {
  sentIds = sentIds.filter((each) => each !== id);
}

/** Give it to every link that the command sends actions through. */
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

/** Whether the command is held up by the cap on open threads, and so has yet to send its input. */
export function isWaitingForPlace(): boolean {
  return isWaiting;
}

export function whenWaitingForPlace(announce: (message: string) => void): void {
  announceWait = announce;
}

/** The ID of the latest action, or change to a task or a plan, that the controller has recorded for this command. */
export function lastRecorded(): string | undefined {
  return sentIds.at(-1);
}

/** Marks an error as in doubt if it only says that the controller or its ledger was lost, after work was sent. */
export function withDoubt(error: unknown): unknown {
  const id = lastRecorded();
  return !isInDoubt(error) && id !== undefined && (isOutOfReach(error) || isLedgerReplaced)
    ? inDoubt(error, id)
    : error;
}
