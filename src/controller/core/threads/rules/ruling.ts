import { randomUUID } from 'node:crypto';
import { compileJsonSchema } from '../../../../shared/node/json-schema.ts';
import type { IActionCommandOf } from '../../../contracts/threads/actions.ts';
import { digestCommand } from '../digest.ts';
import type { IRuling } from '../ledger/evidence-types.ts';
import { checkResponse } from '../responses.ts';
import type { IActionServices } from '../services.ts';
import { type IRuleSubject, type IVerdict, judge } from './judge.ts';
import { explainUnmatched, toRefusal, UNMATCHED_RULE } from './unmatched.ts';

/**
 * Declines a form whose schema does not compile. No answer to it could be checked, so nobody is asked to fill it in.
 */
async function refuseBrokenForm({
  presentation: { elicitation },
}: IRuleSubject): Promise<(Omit<IVerdict, 'rule'> & { rule: null }) | null> {
  if (elicitation?.mode !== 'form') return null;
  return compileJsonSchema(elicitation.schema).then(
    () => null,
    () => ({ decision: 'decline', rule: null }),
  );
}

/** Turns a decision that was made without a person into the reply that the ledger records. */
export function toRuling(
  actionKey: Uint8Array,
  reply: Omit<IActionCommandOf<'reply'>, 'kind'>,
  rule: string | null,
): IRuling {
  const command = { kind: 'reply', ...reply } as const;
  return { id: randomUUID(), digest: digestCommand(actionKey, command), command: { ...command, rule } };
}

/** The automatic reply to a new approval, if a rule gives one. After any error here, a person is asked. */
export async function findRuling(
  { store, rules, log }: IActionServices,
  subject: IRuleSubject,
  { threadId, approvalId, originTurnId }: { threadId: string; approvalId: string; originTurnId: string | null },
  denials: { configured(): Promise<string[]> },
): Promise<IRuling | undefined> {
  try {
    const deny = await denials.configured();
    const sets = [rules.current, { deny }, ...(await store.call('readRules', { threadId, originTurnId }))];
    const ruled = judge(sets, subject) ?? (await refuseBrokenForm(subject));
    const explanation = ruled ? undefined : explainUnmatched(sets);
    const verdict = ruled ?? (explanation && ({ decision: 'decline', rule: UNMATCHED_RULE } as const));
    if (!verdict) return undefined;
    const response = await checkResponse(subject, { kind: 'decision', decision: verdict.decision });
    const reason = explanation && toRefusal(explanation);
    return { ...toRuling(store.actionKey, { threadId, approvalId, response }, verdict.rule), reason };
  } catch (error) {
    log('Rules could not be applied', error);
    return undefined;
  }
}
