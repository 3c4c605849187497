// Puts a thread's approvals to the editor, and sends its answers to the controller. An approval may be answered
// elsewhere at any moment, and one that the editor fails to answer stays pending.

import { ignore } from '../../shared/base/async.ts';
import { HqError, hasErrorCode } from '../../shared/base/errors.ts';
import { answerCommands } from '../client/answer-commands.ts';
import type { IPendingApproval, IReplyAnswer } from '../client/index.ts';
import { isStaleApproval } from '../client/sdk/approvals.ts';
import type { IApproval } from '../contracts/threads/approvals.ts';
import type { ConversationView } from './conversation-view.ts';
import { type Editor, fenced, textContent } from './editor.ts';
import { choicesWithoutForm, toAnswer, toElicitation } from './forms.ts';
import { choicesFor, describeApproval, findCall } from './permission-request.ts';
import type { IProject } from './projects.ts';

/** How often a form is shown if its answers are refused. An editor that fills it in by itself would never stop. */
const MAX_INVALID_ANSWERS = 3;

export class ApprovalRelay {
  readonly #project: IProject;
  readonly #editor: Editor;
  readonly #view: ConversationView;
  readonly #isCanceling: () => boolean;
  /** What withdraws each approval that has been put to the editor, by the approval's ID. */
  readonly #withdrawals = new Map<string, AbortController>();

  constructor(project: IProject, editor: Editor, view: ConversationView, isCanceling: () => boolean) {
    this.#project = project;
    this.#editor = editor;
    this.#view = view;
    this.#isCanceling = isCanceling;
  }

  /** Puts an approval to the editor, unless it is there already, and withdraws it once it is no longer pending. */
  offer(approval: IPendingApproval): void {
    if (this.#withdrawals.has(approval.id)) return;
    const withdrawal = new AbortController();
    this.#withdrawals.set(approval.id, withdrawal);
    void this.#relay(approval, withdrawal).finally(() => this.#withdrawals.delete(approval.id));
  }

  /** Takes every request back from the editor. The approvals stay pending. */
  withdrawAll(): void {
    for (const withdrawal of this.#withdrawals.values()) withdrawal.abort();
  }

  async #relay(approval: IPendingApproval, withdrawal: AbortController): Promise<void> {
    const { signal } = withdrawal;
    const call = findCall(approval, this.#view);
    const toolCallId = call?.toolCallId ?? approval.id;
    const { title, kind } = describeApproval(approval, toolCallId, this.#view);
    if (!call)
      await this.#editor.update({
        sessionUpdate: 'tool_call',
        toolCallId,
        title: title ?? '',
        kind: kind ?? 'other',
        status: 'pending',
      });
    this.#askUntilAnswered(approval, toolCallId, signal).catch((error: unknown) =>
      signal.aborted || this.#editor.hasLeft ? undefined : this.#leaveToTerminal(approval, error),
    );
    const ending = await this.#ending(approval, signal).catch(ignore);
    withdrawal.abort();
    // An editor that does not know `$/cancel_request` takes its buttons away when the call's status changes.
    const update = { sessionUpdate: 'tool_call_update', toolCallId } as const;
    if (!call) {
      // The approval had a call of its own, whose status must not pass for that of what was asked for.
      const content = [textContent(ending === 'answered' ? 'Answered.' : 'This no longer waits for an answer here.')];
      await this.#editor.update({
        ...update,
        title: `Asked: ${title}`,
        kind: 'other',
        status: ending === 'answered' ? 'completed' : 'failed',
        content,
      });
    } else if (ending === 'answered' && this.#view.openCalls().some((each) => each.toolCallId === toolCallId)) {
      await this.#editor.update({ ...update, status: 'in_progress' });
    }
  }

  /** Waits until an approval is no longer pending. One whose controller stops has expired. */
  async #ending({ id, threadId, sequence }: IApproval, signal: AbortSignal): Promise<'answered' | 'expired'> {
    for await (const event of this.#project.hq.subscribe({ threadId, afterSequence: sequence }, signal)) {
      if (event.type === 'approval-answered' && event.approvalId === id) return 'answered';
      if (event.type === 'approval-expired' && event.approvalId === id) break;
    }
    return 'expired';
  }

  async #askUntilAnswered(first: IPendingApproval, toolCallId: string, signal: AbortSignal): Promise<void> {
    const { hq } = this.#project;
    let approval = first;
    for (let invalidCount = 0; ; ) {
      const answer = await this.#ask(approval, toolCallId, signal);
      if (answer === undefined || signal.aborted) return;
      try {
        await hq.approvals.reply(approval.id, answer, { expectedDigest: approval.presentation.digest });
        return;
      } catch (error) {
        if (isStaleApproval(error)) {
          const { presentation } = (await hq.request({ kind: 'approval', approvalId: approval.id })).result;
          if (!presentation) return;
          approval = { ...approval, presentation };
          await this.#editor.notice('warning', 'A file changed while you were asked, so here is the new diff.');
        } else if (
          error instanceof HqError &&
          error.kind === 'invalid-request' &&
          ++invalidCount < MAX_INVALID_ANSWERS
        ) {
          await this.#editor.notice('warning', error.message);
        } else if (hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT')) {
          // Somebody else answered first, or the agent stopped waiting.
          return;
        } else throw error;
      }
    }
  }

  /** The editor's answer. Undefined when it gave none because it is canceling the turn, which ends the approval too. */
  async #ask(approval: IPendingApproval, toolCallId: string, signal: AbortSignal): Promise<IReplyAnswer | undefined> {
    const elicitation = toElicitation(approval, this.#editor);
    if (elicitation) {
      const response = await this.#editor.elicit(elicitation, signal);
      return this.#isCanceling() ? undefined : toAnswer(approval, response);
    }
    const lacksForm = approval.kind === 'question' || approval.kind === 'elicitation';
    const choices = lacksForm ? choicesWithoutForm(approval) : choicesFor(approval);
    const toolCall = describeApproval(approval, toolCallId, this.#view);
    if (lacksForm) toolCall.content?.push(textContent(this.#terminalAdvice(approval)));
    const options = choices.map(({ optionId, name, kind }) => ({ optionId, name, kind }));
    const outcome = await this.#editor.requestPermission(toolCall, options, signal);
    if (outcome.outcome === 'cancelled') return this.#isCanceling() ? undefined : 'decline';
    const choice = choices.find(({ optionId }) => optionId === outcome.optionId);
    if (!choice) throw new Error(`It chose "${outcome.optionId}", which was not offered.`);
    return choice.answer;
  }

  #terminalAdvice(approval: IApproval): string {
    return `To answer it in a terminal:\n${fenced(answerCommands(approval, this.#project.stateRoot).review)}`;
  }

  #leaveToTerminal(approval: IApproval, error: unknown): Promise<void> {
    const cause = error instanceof Error ? error.message : String(error);
    const text = `The agent still waits, since the editor's answer could not be used.\n${cause}\n${this.#terminalAdvice(approval)}`;
    return this.#editor.notice('error', text);
  }
}
