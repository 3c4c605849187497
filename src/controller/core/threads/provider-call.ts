import { AwakeTimer, ignore } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { ILog } from '../../../shared/node/log.ts';
import { LinkSchema } from '../../contracts/threads/approvals.ts';
import type { IProviderCall, IProviderLogin } from '../../providers/port.ts';
import { providerError } from '../../providers/registry.ts';
import type { IAcknowledgement, ICallEvidence } from './ledger/evidence-types.ts';

export interface ICallContext {
  provider: string;
  timeoutMs: number;
  log: ILog;
  /** The sign-ins that wait for a person, by action ID. Their links are kept only here, and never stored. */
  logins: Map<string, IProviderLogin>;
  record(evidence: ICallEvidence): void;
}

/** The details that a provider call returned with its acknowledgement. */
export type ICallAnswer = (IAcknowledgement & { login?: IProviderLogin }) | undefined;

export function timedOut({ provider, timeoutMs }: Pick<ICallContext, 'provider' | 'timeoutMs'>, task: string): HqError {
  return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', `${provider} did not ${task} within ${timeoutMs / 1000} seconds.`);
}

function followLogin({ provider, logins, record }: ICallContext, actionId: string, login: IProviderLogin): void {
  const refusal = new HqError(
    'JG_AGENT_HQ_PROVIDER_FAILED',
    'The sign-in was refused, or was not finished in time.',
  ).toJSON();
  logins.set(actionId, login);
  login.completion
    .finally(() => logins.delete(actionId))
    .then(
      (completion) =>
        record({ kind: 'login-ended', actionId, completion, failure: completion === 'failed' ? refusal : null }),
      (error: unknown) =>
        record({
          kind: 'login-ended',
          actionId,
          completion: 'unknown',
          failure: providerError(provider, error).toJSON(),
        }),
    );
}

/**
 * Makes an action's one provider call, and records what comes of it. At the deadline the action becomes uncertain, and
 * an answer after that is still recorded. Resolves to the answer, or to undefined without one.
 */
export async function callProvider(
  context: ICallContext,
  actionId: string,
  send: (call: IProviderCall) => Promise<ICallAnswer>,
  hasDeadline: boolean = true,
): Promise<ICallAnswer> {
  const { provider, timeoutMs, log, record } = context;
  const deadline = new AbortController();
  const expire = (): void => {
    record({ kind: 'unconfirmed', actionId, failure: timedOut(context, 'confirm the request').toJSON() });
    deadline.abort();
  };
  const timer = hasDeadline ? new AwakeTimer(timeoutMs, expire).unref() : undefined;
  try {
    const { login, ...answer } = (await send({ requestId: actionId, signal: deadline.signal })) ?? {};
    if (login) {
      login.completion.catch(ignore);
      LinkSchema.parse(login.authorizationUrl);
    }
    record({ kind: 'acknowledged', actionId, ...answer, ...(login && { controlState: 'accepted' }) });
    if (login) followLogin(context, actionId, login);
    return answer;
  } catch (cause) {
    log(`Action ${actionId} was not acknowledged`, cause);
    const error = providerError(provider, cause);
    record({ kind: error.nativeRejection ? 'rejected' : 'unconfirmed', actionId, failure: error.toJSON() });
    return undefined;
  } finally {
    timer?.clear();
  }
}
