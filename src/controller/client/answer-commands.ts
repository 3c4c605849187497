import { quote } from 'shell-quote';
import type { IApproval } from '../contracts/threads/approvals.ts';

/** Shell commands with which a person deals with one pending approval. */
export interface IAnswerCommands {
  /** Shows the approval in full, and asks about it. */
  review: string;
  /** Allows or answers it. Words in capitals are for the person to fill in. */
  accept: string;
  decline: string;
}

/** The commands that answer an approval. They name the state root, so that they work in any folder. */
export function answerCommands({ id, threadId, kind, presentation }: IApproval, stateRoot: string): IAnswerCommands {
  const command = (words: string): string => `jg-agent-hq ${words} --state-root ${quote([stateRoot])}`;
  const isForm = presentation?.elicitation?.mode === 'form';
  const answer = isForm ? 'NAME=VALUE...' : kind === 'question' ? 'ANSWER...' : undefined;
  return {
    review: command(`wait ${threadId}`),
    accept: command(answer ? `answer ${id} ${answer}` : `approve ${id}`),
    decline: command(`deny ${id}`),
  };
}
