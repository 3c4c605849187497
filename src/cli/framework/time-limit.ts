// Keeps `--timeout` for the one command that this process runs, from its start to its exit.

import { AwakeTimer, deferred } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import type { Invocation } from './command.ts';
import { printError } from './output.ts';

/** However short `--timeout` is, the controller and a thread get this long to start, so that there is a turn to wait for. */
export const MIN_START_MS = 5000;
/** A command reports its own timeout best, since it knows how far it got. It has this long to do so. */
const REPORT_MS = 2000;
const TIMEOUT_STATUS = 4;

let limit: { timeoutMs: number; elapsedMs(): number } | undefined;
let describeTimeout = (): string => 'The time ran out. Whatever the controller has accepted goes on.';

/** The command could not go on within its `--timeout`. */
export class TimeUp extends Error {}

/** What is left of `--timeout`, or of `atLeastMs` if that is longer. Infinity without the flag. */
export function timeLeftMs(atLeastMs: number = 0): number {
  return limit ? Math.max(0, Math.max(limit.timeoutMs, atLeastMs) - limit.elapsedMs()) : Number.POSITIVE_INFINITY;
}

/** Sets what is called, and gives the message, if the command has to be cut off from now on. */
export function whenCutOff(describe: () => string): void {
  describeTimeout = describe;
}

/** Exits at once, since a request or a controller's start may still be pending. It ends a plan's check, but no controller. */
async function exitTimedOut(message: string, isJson: boolean): Promise<never> {
  const { listProcesses } = await import('../../controller/system/process-table.ts');
  printError(new HqError('JG_AGENT_HQ_UNAVAILABLE', message).toJSON(), isJson);
  await new Promise((resolve) => process.stderr.write('', resolve));
  // A controller leads a process group of its own.
  const processes = listProcesses().filter(({ pid, groupId }) => pid !== groupId);
  const family = new Set([process.pid]);
  for (const parent of family) for (const { pid, parentPid } of processes) if (parentPid === parent) family.add(pid);
  family.delete(process.pid);
  for (const pid of family) {
    try {
      process.kill(pid);
    } catch {
      // It has ended by itself.
    }
  }
  process.exit(TIMEOUT_STATUS);
}

/** Runs a command, and exits with status 4 if it throws `TimeUp` or outlasts its `--timeout`. */
export async function withinTimeLimit<Value>(invocation: Invocation, run: () => Promise<Value>): Promise<Value> {
  const timeoutMs = invocation.milliseconds('timeout');
  if (timeoutMs === undefined) return run();
  const cutOff = deferred<never>();
  const totalMs = Math.max(timeoutMs, MIN_START_MS) + REPORT_MS;
  const timer = new AwakeTimer(totalMs - (performance.now() - invocation.startedAt), () =>
    cutOff.reject(new TimeUp(describeTimeout())),
  );
  limit = { timeoutMs, elapsedMs: (): number => totalMs - timer.remainingMs };
  try {
    return await Promise.race([run(), cutOff.promise]);
  } catch (error) {
    if (error instanceof TimeUp) await exitTimedOut(error.message, invocation.has('json'));
    throw error;
  } finally {
    timer.clear();
  }
}
