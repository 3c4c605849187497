import { setTimeout as delay } from 'node:timers/promises';
import type { IHqRequest, IHqResponse, IRequester } from '../contracts/commands.ts';
import { hasErrorCode } from '../contracts/errors.ts';
import { AwakeTimer, ignore } from '../platform/async.ts';
import { VERSION } from '../platform/build.ts';
import { accountFingerprint } from '../platform/environment.ts';
import type { IRuntimeOwner } from '../platform/state-root.ts';
import { KeptConnections } from './kept-connections.ts';
import type { ILocation } from './location.ts';
import { requestOwner, requireOwner } from './socket.ts';

const RETRY_WINDOW_MS = 20_000;
const MAX_RETRY_DELAY_MS = 250;
/** A controller that lost the race to another needs no successor for at least this long. */
const RESTART_INTERVAL_MS = 1000;
/** Keeps a request that brings the controller down from doing so for ever. */
const MAX_CUT_CONNECTIONS = 3;

export interface ILinkOptions {
  /** Whether to start a controller when none answers. True unless set. */
  autoStart?: boolean | undefined;
  /** Told when the controller is another version, or gives agents other account settings than this client's. A process warning unless set. */
  onWarning?: ((message: string) => void) | undefined;
}

export function mismatchWarnings(owner: IRuntimeOwner, { env }: ILocation): string[] {
  const advice = 'Run "jg-agent-hq stop" once its work is done, and the next command starts a new one.';
  return [
    owner.version !== VERSION && `The controller is version ${owner.version}, and this client is ${VERSION}. ${advice}`,
    owner.accountFingerprint !== undefined &&
      owner.accountFingerprint !== accountFingerprint(env, owner.runtimeEpoch) &&
      'The controller gives every agent one environment, which has other provider account settings than this one.',
  ].filter((warning) => warning !== false);
}

/** A requester that outlasts restarts. Retrying is safe: a read changes nothing, and an action is known by its ID. */
export function createLink(location: ILocation, options: ILinkOptions): IRequester {
  const { autoStart = true, onWarning = (message: string) => process.emitWarning(message, 'AgentHqWarning') } = options;
  const kept = new KeptConnections();
  let knownEpoch: string | undefined;
  let starting: Promise<void> | undefined;
  let lastStartAt = Number.NEGATIVE_INFINITY;

  const start = async (): Promise<void> => {
    try {
      await (await import('./autostart.ts')).startController(location);
    } catch (error) {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_OWNED')) throw error;
      lastStartAt = performance.now();
    } finally {
      starting = undefined;
    }
  };

  const retry = async (request: IHqRequest, deadline: AwakeTimer, signal?: AbortSignal): Promise<IHqResponse> => {
    let cutConnections = 0;
    let ledgerId: string | undefined;
    for (let pause = 5; ; pause = Math.min(pause * 2, MAX_RETRY_DELAY_MS)) {
      let owner: IRuntimeOwner | undefined;
      try {
        owner = requireOwner(location.stateRoot);
        // Once an attempt may have been recorded, only that ledger can say so. A restored copy might run it again.
        const fenced =
          ledgerId && request.kind === 'action' ? { ...request, action: { ledgerId, ...request.action } } : request;
        const response = await requestOwner(location.stateRoot, owner, fenced, {
          signal,
          env: location.env,
          kept: request.kind === 'stop' ? undefined : kept,
        });
        if (knownEpoch !== owner.runtimeEpoch)
          for (const warning of mismatchWarnings(owner, location)) onWarning(warning);
        knownEpoch = owner.runtimeEpoch;
        return response;
      } catch (error) {
        const isAbsent = hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING');
        const isCut = hasErrorCode(error, 'JG_AGENT_HQ_TRANSPORT_FAILED');
        const mayReturn = isAbsent && (autoStart || knownEpoch !== undefined);
        const isPassing =
          mayReturn || (isCut && ++cutConnections <= MAX_CUT_CONNECTIONS) || hasErrorCode(error, 'JG_AGENT_HQ_BUSY');
        if (!isPassing || request.kind === 'stop' || signal?.aborted || deadline.remainingMs === 0) throw error;
        if (isCut) ledgerId ??= owner?.ledgerId;
        if (isAbsent && autoStart && performance.now() - lastStartAt > RESTART_INTERVAL_MS) {
          starting ??= start();
          await starting;
        } else {
          await delay(pause, undefined, { signal }).catch(ignore);
        }
      }
    }
  };

  const send = (request: IHqRequest, signal?: AbortSignal): Promise<IHqResponse> => {
    const deadline = new AwakeTimer(RETRY_WINDOW_MS);
    return retry(request, deadline, signal).finally(() => deadline.clear());
  };
  return send as IRequester;
}
