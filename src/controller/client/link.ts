// Sends requests over the controller's socket, with retries, and starts a controller when none is running.

import { setTimeout as delay } from 'node:timers/promises';
import { ignore } from '../../shared/base/async.ts';
import { conflict, hasErrorCode } from '../../shared/base/errors.ts';
import { VERSION } from '../../shared/node/build.ts';
import { accountFingerprint } from '../../shared/node/environment.ts';
import { BACKGROUND_REQUESTS } from '../contracts/background.ts';
import type { IHqRequest, IHqResponse, IRequester } from '../contracts/commands.ts';
import { isOutOfReach } from '../contracts/doubt.ts';
import { isNoPlace } from '../contracts/threads/places.ts';
import type { IRuntimeOwner } from '../system/state-root.ts';
import { Attempts, effectIdOf } from './attempts.ts';
import { KeptConnections } from './kept-connections.ts';
import type { ILocation } from './location.ts';
import { requestOwner, requireOwner } from './socket.ts';

const MAX_RETRY_DELAY_MS = 250;
/** How long to wait before starting a controller again, after ours lost the race for the state root to another. */
const RESTART_INTERVAL_MS = 1000;
/** Limits the retries after a dropped connection, in case the request itself is what crashes the controller. */
const MAX_DROPPED_CONNECTIONS = 3;

/** Callbacks that report what happens to a link's requests. The command line uses them to choose its exit status. */
export interface ILinkObserver {
  /** Called just before a request is sent, with the ID of the receiving controller's ledger. */
  reaching(ledgerId: string): void;
  /** Called when a ledger has recorded an action, or a change to a task or a plan. */
  recorded(id: string, ledgerId: string): void;
  /** Called when an action's receipt says that it was not delivered. */
  failed(id: string): void;
  /** Called when an action was turned away because the limit of open threads is reached. It will be sent again. */
  waitingForPlace(): void;
}

export interface ILinkOptions {
  /** @internal Only the command line sets it. */
  observer?: ILinkObserver | undefined;
  /** @internal Whether the threads that it opens get the controller's environment, in place of the client's. */
  withholdsEnvironment?: boolean | undefined;
  /** Whether to start a controller when none answers. True unless set. */
  autoStart?: boolean | undefined;
  /**
   * Called when the controller has another version, or other account settings, than this client. The default emits a
   * process warning.
   */
  onWarning?: ((message: string) => void) | undefined;
}

/** The warnings about how the controller that owns a state root differs from this client. */
export function mismatchWarnings(owner: IRuntimeOwner, { env }: ILocation): string[] {
  const advice = 'Run "jg-agent-hq stop" once its work is done, and the next command starts a new one.';
  return [
    owner.version !== VERSION && `The controller is version ${owner.version}, and this client is ${VERSION}. ${advice}`,
    owner.accountFingerprint !== undefined &&
      owner.accountFingerprint !== accountFingerprint(env, owner.runtimeEpoch) &&
      'The controller gives every agent one environment, which has other provider account settings than this one.',
  ].filter((warning) => warning !== false);
}

/**
 * Ties a retry to the ledger that the first attempt went to, so that it cannot run again in a restored or new one. An
 * action carries the ledger's ID, and the controller checks it after looking for the action's receipt.
 */
function fence(request: IHqRequest, ledgerId: string, owner: IRuntimeOwner): IHqRequest {
  if (request.kind === 'action') return { ...request, action: { ledgerId, ...request.action } };
  if (owner.ledgerId === ledgerId) return request;
  throw conflict('The state root was replaced since this was first sent.');
}

/**
 * Creates a requester that retries across restarts of the controller. Retries are safe, since a read changes nothing
 * and the controller recognizes a repeated action by its ID.
 */
export function createLink(location: ILocation, options: ILinkOptions): IRequester {
  const { autoStart = true, onWarning = (message: string) => process.emitWarning(message, 'AgentHqWarning') } = options;
  const { observer } = options;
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

  const retry = async (request: IHqRequest, attempts: Attempts, signal?: AbortSignal): Promise<IHqResponse> => {
    const id = effectIdOf(request);
    // The end of a tool call is no reason to undo a `stop`.
    const mayStart = autoStart && request.kind !== 'tool-call-claim' && request.kind !== 'tool-call-finish';
    const mayRetry = request.kind !== 'stop' && !BACKGROUND_REQUESTS.has(request);
    let droppedConnections = 0;
    /**
     * The ID of the ledger that an unanswered attempt went to. Only that ledger can say whether the request was
     * recorded.
     */
    let ledgerId: string | undefined;
    for (let pause = 5; ; pause = Math.min(pause * 2, MAX_RETRY_DELAY_MS)) {
      let owner: IRuntimeOwner | undefined;
      try {
        owner = requireOwner(location.stateRoot);
        observer?.reaching(owner.ledgerId);
        const fenced = id && ledgerId ? fence(request, ledgerId, owner) : request;
        const response = await requestOwner(location.stateRoot, owner, fenced, {
          signal,
          ...(!options.withholdsEnvironment && { env: location.env }),
          kept: request.kind === 'stop' ? undefined : kept,
        });
        if (knownEpoch !== owner.runtimeEpoch)
          for (const warning of mismatchWarnings(owner, location)) onWarning(warning);
        knownEpoch = owner.runtimeEpoch;
        if (id) observer?.recorded(id, owner.ledgerId);
        if (response.kind === 'action-wait' && response.result.delivery === 'failed')
          observer?.failed(response.result.id);
        return response;
      } catch (error) {
        const isAbsent = hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING');
        const isDropped = hasErrorCode(error, 'JG_AGENT_HQ_TRANSPORT_FAILED');
        const mayComeBack = isAbsent && (autoStart || knownEpoch !== undefined);
        const isTransient =
          mayComeBack ||
          (isDropped && ++droppedConnections <= MAX_DROPPED_CONNECTIONS) ||
          hasErrorCode(error, 'JG_AGENT_HQ_BUSY');
        const hasTime = attempts.hasTimeAfter(error);
        ledgerId = attempts.mayBeRecorded ? (ledgerId ?? owner?.ledgerId) : undefined;
        if (!isTransient || !mayRetry || signal?.aborted || !hasTime)
          throw attempts.conclude(error, !isOutOfReach(error) && owner?.ledgerId === ledgerId);
        if (isNoPlace(error)) observer?.waitingForPlace();
        if (isAbsent && mayStart && performance.now() - lastStartAt > RESTART_INTERVAL_MS) {
          starting ??= start();
          await starting.catch((failure: unknown) => Promise.reject(attempts.conclude(failure, false)));
        } else {
          await delay(pause, undefined, { signal }).catch(ignore);
        }
      }
    }
  };

  const send = (request: IHqRequest, signal?: AbortSignal): Promise<IHqResponse> => {
    const attempts = new Attempts(request);
    return retry(request, attempts, signal).finally(() => attempts.end());
  };
  return send as IRequester;
}
