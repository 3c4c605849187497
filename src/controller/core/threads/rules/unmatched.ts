// Requests that no rule answers, where nobody is to be asked.

import { cutText } from '../../../../shared/base/text.ts';
import type { IRules } from '../../../contracts/threads/settings.ts';
import { DENIAL_PREFIX } from '../../../providers/port-denials.ts';

/** The `rule` of an approval that was declined for want of a rule. */
export const UNMATCHED_RULE = 'unmatched';

const LISTED_CHARACTERS = 2000;

/** Says why the requests that no rule allows are declined. Undefined if they go to a person. The last set that chooses wins. */
export function explainUnmatched(sets: readonly IRules[]): string | undefined {
  if (sets.findLast(({ unmatched }) => unmatched)?.unmatched !== 'deny') return undefined;
  const allowed = cutText([...new Set(sets.flatMap(({ allow = [] }) => allow))].join(', '), LISTED_CHARACTERS);
  const rules = allowed
    ? `These are allowed, with no substitution or variable in a command: ${allowed}.`
    : 'No rule allows any.';
  return `Nobody is there to ask, so questions are declined, and so are the calls that need approval and that no rule allows. ${rules} Go on without the rest, and say what you could not do.`;
}

export function toRefusal(explanation: string): string {
  return `${DENIAL_PREFIX} "${UNMATCHED_RULE}". ${explanation}`;
}
