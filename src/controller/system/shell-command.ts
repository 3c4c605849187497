import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { deferred, ignore, onAbort, settlesWithin } from '../../shared/base/async.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { startAsAgent } from './agent-mark.ts';
import { ProcessRecord } from './process-record.ts';
import { underUmaskOf } from './umask.ts';

/** How long to wait for the last output, once the command and all that it started have been ended. */
const OUTPUT_GRACE_MS = 250;

export interface IShellCommand {
  command: string;
  cwd: string;
  env: IEnvironment;
  /** Aborts to end the command. */
  signal: AbortSignal;
  /** Gets its standard output and standard error, as they arrive. */
  onOutput(text: string): void;
}

/**
 * Runs a command with `/bin/sh`, as an agent's process, since it may run an agent's files. Whatever it leaves running is
 * ended. Returns its exit status, or null if a signal ended it.
 */
export async function runShellCommand(
  recordDirectory: string,
  { command, cwd, env, signal, onOutput }: IShellCommand,
): Promise<number | null> {
  if (signal.aborted) return null;
  const record = new ProcessRecord(recordDirectory);
  const exit = deferred<number | null>();
  const start = (marked: IEnvironment): ChildProcessByStdio<null, Readable, Readable> =>
    spawn('/bin/sh', ['-c', command], { cwd, env: marked, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const child = startAsAgent(env, (marked) => underUmaskOf(marked, start), record.tree.marker);
  const streams = [child.stdout, child.stderr];
  const closed = once(child, 'close').catch(ignore);
  child.on('error', exit.reject).on('exit', exit.resolve);
  for (const stream of streams) stream.setEncoding('utf8').on('data', onOutput);
  if (child.pid !== undefined) record.noteStarted(child.pid);
  const stopWatching = onAbort(signal, () => exit.resolve(null));
  try {
    return await exit.promise;
  } finally {
    stopWatching();
    await record.end();
    await settlesWithin(closed, OUTPUT_GRACE_MS);
    for (const stream of streams) stream.destroy();
  }
}
