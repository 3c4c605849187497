import type { IErrorBody } from '../../../shared/base/errors.ts';
import type { IDenial } from '../../contracts/threads/denials.ts';
import type { IActionReceipt, ITokenUsage } from '../../contracts/threads/receipts.ts';
import type { ICost } from '../../contracts/threads/spending.ts';

interface IOutcomeFields {
  /** The whole final message, unless the turn had an output schema. */
  text: string | null;
  /** The tokens that the turn used, if the agent reports them. */
  usage: ITokenUsage | null;
  /** What those tokens cost, if the model's price is known. */
  cost: ICost | null;
  /** The calls that a rule, a person or the CLI kept from running, even in a turn that completed. */
  denials: IDenial[];
  actionId: string;
  threadId: string;
  /** The provider's ID of the turn, once it has ended. `thread.revert` takes it. */
  turnId: string | null;
  /** Present when the result was pruned, which is then why `text` and `structuredOutput` are null. */
  isPruned?: true;
}

/**
 * How a wait on a turn ended. After `needs-approval`, `paused` and `timeout` the turn is still alive, and can be waited
 * for again.
 */
export type ITurnOutcome<Output = unknown> = IOutcomeFields &
  (
    | { status: 'completed'; turnId: string; structuredOutput: Output; approvalId: null; failure: null }
    | { status: 'failed' | 'uncertain'; structuredOutput: unknown; approvalId: null; failure: IErrorBody }
    | { status: 'needs-approval'; structuredOutput: null; approvalId: string; failure: null }
    | {
        status: 'interrupted' | 'canceled' | 'paused' | 'timeout';
        structuredOutput: null;
        approvalId: null;
        failure: null;
      }
  );

/** The `status` of a turn's outcome. */
export type ITurnStatus = ITurnOutcome['status'];

/** An outcome with no result, for a turn that has not ended. */
export function unsettledOutcome(
  status: ITurnStatus,
  actionId: string,
  threadId: string,
  approvalId: string | null = null,
): ITurnOutcome {
  return {
    status,
    text: null,
    structuredOutput: null,
    usage: null,
    cost: null,
    denials: [] as IDenial[],
    actionId,
    threadId,
    turnId: null,
    approvalId,
    failure: null,
  } as ITurnOutcome;
}

/** The outcome that a settled receipt stands for. */
export function settledOutcome({
  id,
  threadId,
  turnId,
  delivery,
  completion,
  result,
  failure,
  isPruned,
}: IActionReceipt): ITurnOutcome {
  const ending = completion ?? delivery;
  const status =
    ending === 'completed' || ending === 'failed' || ending === 'interrupted' || ending === 'canceled'
      ? ending
      : 'uncertain';
  const { text = null, structuredOutput = null, usage = null, cost = null, denials = [] } = result ?? {};
  return {
    ...unsettledOutcome(status, id, threadId ?? ''),
    text,
    structuredOutput,
    usage,
    cost,
    denials,
    turnId,
    failure,
    ...(isPruned && { isPruned }),
  } as ITurnOutcome;
}
