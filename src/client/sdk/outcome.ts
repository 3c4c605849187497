import type { IErrorBody } from '../../contracts/errors.ts';
import type { IActionReceipt, ITokenUsage } from '../../contracts/receipts.ts';

/** The last three mean that the turn is still alive, and can be waited for again. */
export type ITurnStatus =
  'completed' | 'failed' | 'interrupted' | 'canceled' | 'uncertain' | 'needs-approval' | 'paused' | 'timeout';

export interface ITurnOutcome {
  status: ITurnStatus;
  /** The whole final message of a completed turn. */
  text: string | null;
  structuredOutput: unknown;
  usage: ITokenUsage | null;
  actionId: string;
  threadId: string;
  /** With `needs-approval`, what to answer. */
  approvalId: string | null;
  /** With `failed` and `uncertain`, why. */
  failure: IErrorBody | null;
}

export function unsettledOutcome(
  status: ITurnStatus,
  actionId: string,
  threadId: string,
  approvalId: string | null = null,
): ITurnOutcome {
  return { status, text: null, structuredOutput: null, usage: null, actionId, threadId, approvalId, failure: null };
}

export function settledOutcome({ id, threadId, delivery, completion, result, failure }: IActionReceipt): ITurnOutcome {
  const ending = completion ?? delivery;
  const status =
    ending === 'completed' || ending === 'failed' || ending === 'interrupted' || ending === 'canceled'
      ? ending
      : 'uncertain';
  const { text = null, structuredOutput = null, usage = null } = result ?? {};
  return { ...unsettledOutcome(status, id, threadId ?? ''), text, structuredOutput, usage, failure };
}
