import type { IApprovalResponse, IQuestion } from '../../contracts/threads/approvals.ts';
import type { IProviderSessionEvents } from '../port.ts';
import type { IItem } from './items.ts';
import { writeQuestionReply } from './question-reply.ts';

/**
 * The questions that the model has asked without waiting. Codex reports each as a message and sends no request for it,
 * so they are tracked here until a reply has been sent or their turn has ended.
 */
export class AsyncQuestions {
  readonly #events: IProviderSessionEvents;
  readonly #open = new Map<string, IQuestion[]>();

  constructor(events: IProviderSessionEvents) {
    this.#events = events;
  }

  get isWaiting(): boolean {
    return this.#open.size > 0;
  }

  ask(item: IItem, turnId: string): void {
    const questions = item.questions.map(
      ({ title, options }, index): IQuestion => ({
        id: `question_${index + 1}`,
        header: '',
        question: title,
        options: options.map((label) => ({ label, description: '' })),
        allowsMultiple: false,
        allowsFreeText: true,
        isSecret: false,
      }),
    );
    const id = `message-${item.id}`;
    const title = questions.map(({ question }) => question).join(' ');
    this.#open.set(id, questions);
    this.#events.prompt({
      id,
      turnId,
      kind: 'question',
      isBlocking: false,
      presentation: {
        title,
        detail: item.text ?? '',
        command: null,
        files: [],
        tool: null,
        decisions: ['decline'],
        questions,
      },
    });
  }

  /** The message that replies to a prompt, or undefined if that is none of these questions. */
  replyText(promptId: string, response: IApprovalResponse): string | undefined {
    const given = response.kind === 'answers' ? response.answers : {};
    const replies = this.#open.get(promptId)?.map(({ id, question }) => ({ question, answers: given[id] ?? [] }));
    return replies && writeQuestionReply(replies);
  }

  close(promptId: string): void {
    this.#open.delete(promptId);
  }

  expireAll(): void {
    for (const id of this.#open.keys()) this.#events.promptExpired(id);
    this.#open.clear();
  }
}
