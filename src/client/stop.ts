import { setTimeout as delay } from 'node:timers/promises';
import { HqError } from '../contracts/errors.ts';
import { findProcess } from '../platform/process-table.ts';
import { readOwner, statePaths } from '../platform/state-root.ts';
import { requestOwner, requireOwner } from './socket.ts';

const STOP_DEADLINE_MS = 60_000;
const CHECK_INTERVAL_MS = 10;

/** Asks the controller to stop, and resolves once it has released the state root. */
export async function stopController(stateRoot: string): Promise<void> {
  const owner = requireOwner(stateRoot);
  await requestOwner(stateRoot, owner, { kind: 'stop' });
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
}
