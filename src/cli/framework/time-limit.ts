// Enforces `--timeout` for the one command that this process runs, from its start to its exit.

import { AwakeTimer, deferred } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import type { IInvocation } from './command.ts';
import { EXIT } from './exit-status.ts';
import { printError } from './output.ts';

/** The least time that the controller and a thread get to start, however short `--timeout` is. */
export const MIN_START_MS = 5000;
/**
 * How long after `--timeout` a command is cut off. In that time it can report the timeout itself, with a better
 * message.
 */
const REPORT_MS = 2000;
const STARTED_AT = performance.now();

let limit: { timeoutMs: number; elapsedMs(): number } | undefined;
let describeTimeout = (): string => 'The time ran out. Whatever the controller has accepted goes on.';

/** Thrown when a command cannot go on within its `--timeout`. */
export class TimeUp extends Error {}

/** What is left of `--timeout`, counting it as no shorter than `atLeastMs`. Infinity without the flag. */
export function timeLeftMs(atLeastMs: number = 0): number {
  return limit ? Math.max(0, Math.max(limit.timeoutMs, atLeastMs) - limit.elapsedMs()) : Number.POSITIVE_INFINITY;
}

/** Sets the function that gives the error message if the command has to be cut off. */
export function whenCutOff(describe: () => string): void {
  describeTimeout = describe;
}

/**
 * Exits at once, since a pending request would keep the process alive. It first ends the command's child processes,
 * such as a plan's check.
 */
async function exitTimedOut(message: string, isJson: boolean): Promise<never> {
  const { listProcesses } = await import('../../controller/entries/host.ts');
  printError(new HqError('JG_AGENT_HQ_UNAVAILABLE', message).toJSON(), isJson);
  await new Promise((resolve) => process.stderr.write('', resolve));
  // Leave out process group leaders. A controller that this command started is one, and must go on running.
  const processes = listProcesses().filter(({ pid, groupId }) => pid !== groupId);
  const family = new Set([process.pid]);
  for (const parent of family) for (const { pid, parentPid } of processes) if (parentPid === parent) family.add(pid);
  family.delete(process.pid);
  for (const pid of family) {
    try {
      process.kill(pid);
    } catch {
      // The process has already ended.
    }
  }
  process.exit(EXIT.uncertain);
}

/** Runs a command, and exits with status 4 if it throws `TimeUp` or outlasts its `--timeout`. */
export async function withinTimeLimit<Value>(invocation: IInvocation, run: () => Promise<Value>): Promise<Value> {
  const timeoutMs = invocation.timeLimitMs;
  if (timeoutMs === undefined) return run();
  const cutOff = deferred<never>();
  const totalMs = Math.max(timeoutMs, MIN_START_MS) + REPORT_MS;
  const timer = new AwakeTimer(totalMs - (performance.now() - STARTED_AT), () =>
    cutOff.reject(new TimeUp(describeTimeout())),
  );
  limit = { timeoutMs, elapsedMs: (): number => totalMs - timer.remainingMs };
  try {
    return await Promise.race([run(), cutOff.promise]);
  } catch (error) {
    if (error instanceof TimeUp) await exitTimedOut(error.message, invocation.isJson);
    throw error;
  } finally {
    timer.clear();
  }
}
