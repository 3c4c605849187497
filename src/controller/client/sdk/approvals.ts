import { hasErrorCode } from '../../../shared/base/errors.ts';
import type { IApproval, IApprovalResponse, IDecision, IShownPresentation } from '../../contracts/threads/approvals.ts';
import type { IActionReceipt } from '../../contracts/threads/receipts.ts';
import type { Channel } from './channel.ts';

/** How many times a reply without an expected digest is tried, if the approval's files keep changing. */
const MAX_TRIES = 5;

/** An approval, question or form that waits for an answer. `presentation` is what to show a person. */
export type IPendingApproval = IApproval & { presentation: IShownPresentation };

/** The answers to an agent's questions, by each question's ID. */
export type IAnswers = Record<string, string | string[]>;

/**
 * A yes or a no to an approval. `always` accepts, and adds a rule to the thread for this same command, these files or
 * this tool.
 */
export type IApprovalDecision = IDecision | 'always';

/** Chooses one of `presentation.options`, the replies that the agent itself offers. */
export type IOptionChoice = { optionId: string };

/** The answer to an MCP server: a form's values or, for a link, `accept` once the person has visited it. */
export type IElicitationAnswer = Record<string, unknown> | 'accept' | 'decline' | 'cancel';

/** Any answer that `approvals.reply` takes. It must fit the kind of the approval. */
export type IReplyAnswer = IApprovalDecision | IOptionChoice | IAnswers | IElicitationAnswer;

/** The options of `approvals.reply`. */
export interface IReplyOptions {
  /**
   * The `presentation.digest` that a person saw. If the approval has changed since, a reply that allows it is refused.
   */
  expectedDigest?: string | undefined;
}

/** The receipt of a reply. `answered` is the approval as it was when the reply was taken. */
export type IReplyReceipt = IActionReceipt & { answered: IShownPresentation | null };

/**
 * Answers one approval. Return undefined to leave it for someone else. `signal` aborts once the approval no longer
 * needs an answer. If a file that the agent asks to change is modified meanwhile, the handler is called again with the
 * new diff.
 *
 * @example
 * const onApproval: IApprovalHandler<IApprovalDecision> = ({ kind }) => (kind === 'file' ? 'accept' : undefined);
 */
export type IApprovalHandler<Answer> = (
  approval: IPendingApproval,
  signal: AbortSignal,
) => Answer | undefined | Promise<Answer | undefined>;

/**
 * The handlers that answer approvals during a wait. An approval that no handler answers ends the wait with the status
 * `needs-approval`.
 *
 * @example
 * await thread.send('Tidy the imports', { onApproval: () => 'accept', onQuestion: () => 'decline' }).result;
 */
export interface IApprovalHandlers {
  /** Decides on a command, a file change, a tool call or additional permissions. */
  onApproval?: IApprovalHandler<IApprovalDecision | IOptionChoice> | undefined;
  /** Answers the agent's questions. */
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

/** Whether a reply was refused because its approval is no longer as it was shown. */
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

/**
 * Replies to an approval. Without an expected digest it sends the digest that it has just read, so that `answered` is
 * exactly what was allowed.
 */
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

/** Lists the pending approvals of one thread or of all, oldest first. */
export async function pendingApprovals(channel: Channel, threadId: string | undefined): Promise<IPendingApproval[]> {
  const all = await channel.readAll((cursor) =>
    channel.read({ kind: 'approvals', threadId, state: 'pending', cursor }),
  );
  return all.filter((approval): approval is IPendingApproval => approval.presentation !== null).reverse();
}

/** Passes each pending approval to its handler once, however many waits see that approval. */
export class ApprovalOffers {
  readonly #channel: Channel;
  readonly #offers = new Map<string, { isTaken: Promise<boolean>; withdrawal: AbortController }>();

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** Resolves to whether the approval has been dealt with. If it has not, a later wait may offer it again. */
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

  /** Aborts the handlers of the approvals that are no longer pending. */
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
