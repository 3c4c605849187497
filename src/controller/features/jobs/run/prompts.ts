// What a job says to its agent, besides the person's prompt.

import type { IJobCheck } from '../../../contracts/jobs/jobs.ts';
import { OPENINGS } from '../../../contracts/threads/own-prompts.ts';
import type { IConversation } from '../../history/index.ts';

/** How much of a message has to be found in a conversation for the agent to have it. */
const RECOGNIZED_CHARACTERS = 500;

export function mendPrompt({ command, exitCode, output }: IJobCheck): string {
  const ending = exitCode === null ? 'did not finish' : `exited with status ${exitCode}`;
  return `${OPENINGS.checkFailed}.\n\nThe command ${JSON.stringify(command)} ${ending}. Mend the work so that it succeeds. Do not weaken the check or the tests behind it: the person is shown any change to those.\n\nIts output ended:\n${output}`;
}

export function hasMessage({ goal, recent }: IConversation, text: string): boolean {
  const start = text.trim().slice(0, RECOGNIZED_CHARACTERS);
  return [goal, ...recent.flatMap((message) => (message.role === 'user' ? message.text : []))].some((each) =>
    each?.includes(start),
  );
}

/** `missed` is what the unfinished turn was asked, where the conversation does not have that. */
export function continuationPrompt(missed: string | null): string {
  const prompt = `${OPENINGS.cutOff} before it ended. Look at what is done already, and repeat nothing that must happen only once. Then finish the work.`;
  return missed === null
    ? prompt
    : `${prompt}\n\nThe conversation has no record of what you were asked, which was:\n\n${missed}`;
}
