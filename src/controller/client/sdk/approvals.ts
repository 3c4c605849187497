import { hasErrorCode } from '../../../shared/base/errors.ts';
import type { IApproval, IApprovalResponse, IDecision, IShownPresentation } from '../../contracts/threads/approvals.ts';
import type { IActionReceipt } from '../../contracts/threads/receipts.ts';
import type { Channel } from './channel.ts';

/** How often a reply that names no digest is tried, while a file changes under it. */
const MAX_TRIES = 5;

export type IPendingApproval = IApproval & { presentation: IShownPresentation };

/** For each question's ID, its answer or answers. */
export type IAnswers = Record<string, string | string[]>;

/** `always` accepts, and adds a rule to the thread for this very command, these files or this tool. */
export type IApprovalDecision = IDecision | 'always';

/** Chooses one of `presentation.options`, the replies that the agent itself offers. */
export type IOptionChoice = { optionId: string };

/** A form's values, or for a link, `accept` once the person has visited it. */
export type IElicitationAnswer = Record<string, unknown> | 'accept' | 'decline' | 'cancel';

export type IReplyAnswer = IApprovalDecision | IOptionChoice | IAnswers | IElicitationAnswer;

export interface IReplyOptions {
  /** The `presentation.digest` that a person saw. If the request has changed since, a reply that allows it is refused. */
  expectedDigest?: string | undefined;
}

/** `answered` is the request as the reply met it. */
export type IReplyReceipt = IActionReceipt & { answered: IShownPresentation | null };

/**
 * Return undefined to leave the request for someone else. `signal` aborts once it no longer needs an answer.
 * If a file that it would change has changed before the answer allows it, the handler is called again, with the new diff.
 */
export type IApprovalHandler<Answer> = (
  approval: IPendingApproval,
  signal: AbortSignal,
) => Answer | undefined | Promise<Answer | undefined>;

export interface IApprovalHandlers {
  /** Decides on a command, a file change, a tool call or additional permissions. */
  onApproval?: IApprovalHandler<IApprovalDecision | IOptionChoice> | undefined;
  onQuestion?: IApprovalHandler<IAnswers | 'decline'> | undefined;
  /** Answers an MCP server's form or link, which is in `presentation.elicitation`. */
  onElicitation?: IApprovalHandler<IElicitationAnswer> | undefined;
}

function toResponse({ kind }: IApproval, answer: IReplyAnswer): IApprovalResponse {
  if (typeof answer !== 'object' || answer === null)
    return { kind: 'decision', decision: answer === 'always' ? 'accept' : answer };
  if (kind === 'elicitation') return { kind, action: 'accept', content: answer };
  if (kind !== 'question' && 'optionId' in answer) return { kind: 'option', optionId: answer.optionId as string };
  return {
    kind: 'answers',
    answers: Object.fromEntries(Object.entries(answer).map(([id, given]) => [id, [given].flat() as string[]])),
  };
}

/** Whether a reply was refused because its request is no longer as it was shown. */
export function isStaleApproval(error: unknown): boolean {
  return hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT') && error.reason === 'stale-approval';
}

function reply(
  channel: Channel,
  approval: IApproval,
  answer: IReplyAnswer,
  expectedDigest: string | undefined = approval.presentation?.digest,
): Promise<IActionReceipt> {
  const { id: approvalId, threadId } = approval;
  return channel.act({
    kind: 'reply',
    threadId,
    approvalId,
    response: toResponse(approval, answer),
    expectedDigest,
    ...(answer === 'always' && { isAlways: true }),
  });
}

/** Without a digest it names the one that it has just read, so that `answered` is exactly what was allowed. */
export async function replyTo(
  channel: Channel,
  approvalId: string,
  answer: IReplyAnswer,
  { expectedDigest }: IReplyOptions = {},
): Promise<IReplyReceipt> {
  for (let triesLeft = MAX_TRIES - 1; ; triesLeft--) {
    const approval = await channel.read({ kind: 'approval', approvalId });
    try {
      return { ...(await reply(channel, approval, answer, expectedDigest)), answered: approval.presentation };
    } catch (error) {
      if (expectedDigest !== undefined || triesLeft === 0 || !isStaleApproval(error)) throw error;
    }
  }
}

/** Oldest first. */
export async function pendingApprovals(channel: Channel, threadId: string | undefined): Promise<IPendingApproval[]> {
  const all = await channel.readAll((cursor) =>
    channel.read({ kind: 'approvals', threadId, state: 'pending', cursor }),
  );
  return all.filter((approval): approval is IPendingApproval => approval.presentation !== null).reverse();
}

/** Puts each approval of one turn to its handler, once, however many waits on the turn see it. */
export class ApprovalOffers {
  readonly #channel: Channel;
  readonly #offers = new Map<string, { isTaken: Promise<boolean>; withdrawal: AbortController }>();

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** Resolves to whether the approval is dealt with. If not, a later wait may offer it again. */
  offer(approval: IPendingApproval, { onApproval, onQuestion, onElicitation }: IApprovalHandlers): Promise<boolean> {
    const existing = this.#offers.get(approval.id);
    if (existing) return existing.isTaken;
    const handler =
      approval.kind === 'question' ? onQuestion : approval.kind === 'elicitation' ? onElicitation : onApproval;
    if (!handler) return Promise.resolve(false);
    const withdrawal = new AbortController();
    const isTaken = this.#ask(approval, handler, withdrawal.signal);
    const forget = (): void => void this.#offers.delete(approval.id);
    this.#offers.set(approval.id, { isTaken, withdrawal });
    isTaken.then((taken: boolean) => taken || forget(), forget);
    return isTaken;
  }

  withdrawAllBut(pending: readonly IApproval[]): void {
    for (const [id, { withdrawal }] of this.#offers)
      if (!pending.some((approval) => approval.id === id)) withdrawal.abort();
  }

  async #ask(
    approval: IPendingApproval,
    handler: IApprovalHandler<IReplyAnswer>,
    signal: AbortSignal,
  ): Promise<boolean> {
    try {
      const answer = await handler(approval, signal);
      if (answer === undefined || answer === null || signal.aborted) return signal.aborted;
      await reply(this.#channel, approval, answer);
    } catch (error) {
      if (isStaleApproval(error)) {
        const { presentation } = await this.#channel.read({ kind: 'approval', approvalId: approval.id });
        return presentation === null || this.#ask({ ...approval, presentation }, handler, signal);
      }
      // A conflict means that someone else answered first, or that the agent stopped waiting.
      if (!signal.aborted && !hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT')) throw error;
    }
    return true;
  }
}
