import { setTimeout as delay } from 'node:timers/promises';
import { HqError, hasErrorCode } from '../../shared/base/errors.ts';
import type { IHqResponse, IHqResult } from '../contracts/commands.ts';
import { inDoubt } from '../contracts/doubt.ts';
import { findProcess } from '../system/process-table.ts';
import { readOwner, statePaths } from '../system/state-root.ts';
import { requestOwner, requireOwner } from './socket.ts';

const STOP_DEADLINE_MS = 60_000;
const CHECK_INTERVAL_MS = 10;

/**
 * Asks the controller to stop, and resolves once it has released the state root. It gives the threads whose work was
 * interrupted.
 */
export async function stopController(stateRoot: string): Promise<IHqResult<'stop'>['threads']> {
  const owner = requireOwner(stateRoot);
  const { result } = (await requestOwner(stateRoot, owner, { kind: 'stop' }).catch((error: unknown) =>
    Promise.reject(hasErrorCode(error, 'JG_AGENT_HQ_TRANSPORT_FAILED') ? inDoubt(error) : error),
  )) as IHqResponse<'stop'>;
  const isStillOwner = (): boolean => {
    const current = readOwner(stateRoot);
    return current !== 'unreadable' && current?.runtimeEpoch === owner.runtimeEpoch;
  };
  // The owner file is removed after the socket closes, so no event can announce that, and it has to be polled.
  for (const deadline = performance.now() + STOP_DEADLINE_MS; isStillOwner(); await delay(CHECK_INTERVAL_MS)) {
    if ((performance.now() > deadline || !findProcess(owner.pid)) && isStillOwner()) {
      throw new HqError(
        'JG_AGENT_HQ_UNAVAILABLE',
        `The controller did not stop cleanly. See ${statePaths(stateRoot).log}.`,
      );
    }
  }
  // A controller of an older version does not list the threads.
  return result.threads ?? null;
}
