import { deferred, ignore, onAbort, settlesWithin } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { IProviderSession } from '../../providers/port.ts';
import { providerError } from '../../providers/registry.ts';
import type { IEvidence } from './ledger/evidence-types.ts';
import { timedOut } from './provider-call.ts';
import type { SessionDenials } from './session-denials.ts';
import {
  describeOpened,
  type ILaunch,
  type IPreparedLaunch,
  launchSession,
  prepareLaunch,
  withLastWords,
} from './session-launch.ts';

/** How long a provider gets to clean up after it was told to give up on opening a session. */
const ABORT_GRACE_MS = 6000;

export interface IOpenSession extends IPreparedLaunch {
  native: IProviderSession;
}

/**
 * Opens a thread's session within the provider's deadline, once `predecessorGone` resolves. It gives the evidence for the
 * ledger and, unless the opening failed, the session. `giveUp` is the controller of the launch's signal.
 */
export async function openInTime(
  launch: ILaunch,
  giveUp: AbortController,
  predecessorGone: Promise<void> | undefined,
  denials: SessionDenials,
): Promise<{ evidence: IEvidence; session?: IOpenSession }> {
  const { effect, services, env, signal } = launch;
  const { actionId, provider, request, place, account } = effect;
  const { threadEnvironments, providerTimeoutMs: timeoutMs, log } = services;
  const preparing = prepareLaunch(launch);
  await preparing.catch(ignore);
  const launched = Promise.all([preparing, predecessorGone]).then(
    async ([prepared]): Promise<IOpenSession> => ({ ...prepared, native: await launchSession(prepared, launch) }),
  );
  const abortion = deferred();
  onAbort(signal, abortion.resolve);
  const isInTime = await settlesWithin(Promise.race([launched, abortion.promise]), timeoutMs);
  if (!isInTime) giveUp.abort();
  const whyGivenUp = (): HqError =>
    isInTime
      ? new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller was stopped.')
      : timedOut({ provider, timeoutMs }, 'open the session');
  if (!(await settlesWithin(launched, Math.min(ABORT_GRACE_MS, timeoutMs)))) {
    launched.then((late) => late.native.close()).catch(ignore);
    return { evidence: { kind: 'provider-lost', isStopped: false, failure: whyGivenUp().toJSON() } };
  }
  try {
    const session = await launched;
    // Work that was handed to an agent which can take no input would be stranded, so such an opening fails.
    if (place.isHandedOff && request.nativeId === null)
      await denials
        .enforce(session.native)
        .catch((error: unknown) => session.native.close().then(() => Promise.reject(error)));
    return { evidence: describeOpened(session.native, session.setup, launch), session };
  } catch (error) {
    log(`Action ${actionId} could not open a session`, error);
    if (request.nativeId === null && !place.isHandedOff) await services.hooks().files.discard(place);
    const failure = signal.aborted
      ? withLastWords(whyGivenUp(), isInTime ? undefined : error)
      : threadEnvironments.explainFailure(provider, account, env, providerError(provider, error));
    return { evidence: { kind: 'open-failed', actionId, failure: failure.toJSON() } };
  }
}
