// Remembers what this process's one command has sent, so that its exit status never calls that a failure by mistake.
import type { ILinkObserver } from '../client/link.ts';
import { inDoubt, isInDoubt, isOutOfReach } from '../contracts/doubt.ts';
import { LIMITS } from '../contracts/limits.ts';

export const UNCERTAIN_STATUS = 4;

let lastRecordedId: string | undefined;
let firstLedgerId: string | undefined;
let isLedgerReplaced = false;
let isWaiting = false;
let announceWait: (message: string) => void = (message: string): void => void process.stderr.write(`${message}\n`);

/** Give it to every link that the command sends actions through. */
export const SENT_OBSERVER: ILinkObserver = {
  reaching: (ledgerId: string): void => {
    isLedgerReplaced ||= firstLedgerId !== undefined && firstLedgerId !== ledgerId;
  },
  recorded: (id: string, ledgerId: string): void => {
    lastRecordedId = id;
    firstLedgerId ??= ledgerId;
    isWaiting = false;
  },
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
  return lastRecordedId;
}

/**
 * Marks an error as in doubt if it only says that the controller or its ledger was lost, after work was sent.
 * `earlierId` names work that an earlier command may have sent.
 */
export function withDoubt(error: unknown, earlierId?: string): unknown {
  const id = earlierId ?? lastRecordedId;
  return !isInDoubt(error) && id !== undefined && (isOutOfReach(error) || isLedgerReplaced)
    ? inDoubt(error, id)
    : error;
}
