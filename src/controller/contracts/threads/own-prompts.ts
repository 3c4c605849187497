// How the prompts that we word ourselves begin. A commit's message is made from the person's prompts, and not from these.

/** The first input after a handoff, where a person gives none. */
export const HANDOFF_PROMPT = 'Continue this work, as the brief describes it.';

export const OPENINGS = {
  conflicts: 'Resolve the conflicts with',
  checkFailed: 'The check of this work failed',
  cutOff: 'Your last turn was cut off',
  comments: 'Address these comments on your change.',
} as const;

/** Whether a prompt only has an agent go on with what it was asked before. */
export function isContinuation(prompt: string): boolean {
  return [HANDOFF_PROMPT, OPENINGS.cutOff].some((opening) => prompt.startsWith(opening));
}

/** Whether a prompt asks for a repair, whose answer does not describe the work. */
export function isRepair(prompt: string): boolean {
  return [OPENINGS.conflicts, OPENINGS.checkFailed].some((opening) => prompt.startsWith(opening));
}
