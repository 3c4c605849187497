import { type HqClient, isUuid, type Thread } from '../../../controller/client/index.ts';
import { conflict, HqError } from '../../../shared/base/errors.ts';
import { hasNotRun, type IInvocation, mayHaveRun } from '../../framework/index.ts';
import { findThreadNamed, findThreadOfSession, matchPrefix, nullIfNotFound, withTurnSession } from '../common/index.ts';

/** The ID of the input that `wait` was given: directly, by its start, or as the latest input of a thread. */
async function findInput(hq: HqClient, given: string): Promise<string> {
  const latestOf = async (thread: Thread): Promise<string> => {
    const input = await thread.lastInput();
    // After `queue-cancel`, the turn that the withdrawn input was queued behind may still be running.
    if (input?.delivery === 'canceled') return (await thread.read()).activeActionId ?? input.id;
    if (input) return input.id;
    throw conflict(`Thread ${thread.name} has had no input, so there is nothing to wait for.`);
  };
  if (isUuid(given)) {
    const own = await hq.threads.get(given).catch(nullIfNotFound);
    if (!own && (await hq.request({ kind: 'action-receipt', actionId: given }).catch(nullIfNotFound))) return given;
    const thread = own ?? (await findThreadOfSession(hq, given));
    if (!thread) return given;
    hasNotRun(given);
    return latestOf(thread);
  }
  const named = await findThreadNamed(hq, given);
  if (named) return latestOf(named);
  const match = await matchPrefix(hq, given, ['thread', 'action']);
  if (match?.type === 'action') return match.id;
  const thread = match ? await hq.threads.get(match.id) : await findThreadOfSession(hq, given);
  if (thread) return latestOf(thread);
  throw new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no thread or input "${given}". See "jg-agent-hq thread list".`);
}

/** Ctrl-C only exits here, since this command did not start the turn. */
export function wait(invocation: IInvocation<{ input: string; stream: boolean }>): Promise<number> {
  const { input } = invocation.values;
  return withTurnSession(invocation, isUuid(input) ? input : undefined, async (hq, session): Promise<number> => {
    const actionId = await findInput(hq, input);
    mayHaveRun(actionId);
    return session.follow(hq, await hq.turns.get(actionId, session.waitOptions()));
  });
}
