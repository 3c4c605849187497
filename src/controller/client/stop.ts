import { setTimeout as delay } from 'node:timers/promises';
import { HqError, hasErrorCode } from '../../shared/base/errors.ts';
import type { IHqResponse, IHqResult } from '../contracts/commands.ts';
import { inDoubt } from '../contracts/doubt.ts';
import { findProcess } from '../system/process-table.ts';
import { readOwner, statePaths } from '../system/state-root.ts';
import { requestOwner, requireOwner } from './socket.ts';

const STOP_DEADLINE_MS = 60_000;
const CHECK_INTERVAL_MS = 10;

/** Asks the controller to stop, and resolves once it has released the state root, with the threads that had work. */
export async function stopController(stateRoot: string): Promise<IHqResult<'stop'>['threads']> {
  const owner = requireOwner(stateRoot);
  const { result } = (await requestOwner(stateRoot, owner, { kind: 'stop' }).catch((error: unknown) =>
    Promise.reject(hasErrorCode(error, 'JG_AGENT_HQ_TRANSPORT_FAILED') ? inDoubt(error) : error),
  )) as IHqResponse<'stop'>;
  const isStillOwner = (): boolean => {
    const current = readOwner(stateRoot);
    return current !== 'unreadable' && current?.runtimeEpoch === owner.runtimeEpoch;
  };
  // The owner record goes last, after the socket, so no connection is left to announce it.
  for (const deadline = performance.now() + STOP_DEADLINE_MS; isStillOwner(); await delay(CHECK_INTERVAL_MS)) {
    if ((performance.now() > deadline || !findProcess(owner.pid)) && isStillOwner()) {
      throw new HqError(
        'JG_AGENT_HQ_UNAVAILABLE',
        `The controller did not stop cleanly. See ${statePaths(stateRoot).log}.`,
      );
    }
  }
  // After an upgrade, the controller that is being stopped may be too old to say.
  return result.threads ?? null;
}
