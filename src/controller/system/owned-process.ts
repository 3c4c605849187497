import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { deferred, ignore, settlesWithin } from '../../shared/base/async.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { FrameError, jsonLine, readJsonLines } from '../../shared/node/json-lines.ts';
import { Redactor } from '../../shared/node/redact.ts';
import { LIMITS } from '../contracts/limits.ts';
import { startAsAgent } from './agent-mark.ts';
import { withoutMissingTemporaryFolder } from './clean-environment.ts';
import { ProcessRecord } from './process-record.ts';
import { endDetachedMembers } from './process-tree.ts';
import { quoteOutput } from './quote-output.ts';
import { describeSpawnFailure, startAsShellWould } from './start-program.ts';
import { underUmaskOf } from './umask.ts';
import { skipBanner } from './wrapper-output.ts';

const OUTPUT_TAIL_CHARACTERS = 4096;
/**
 * How long to wait for the end of output after an exit, or for the exit after the end of output. A surviving child can
 * hold the pipe open for ever.
 */
const SETTLE_MS = 250;

export interface ISpawnOptions {
  command: string;
  args: string[];
  cwd: string;
  env: IEnvironment;
  /**
   * Ignores plain text before and between JSON lines, such as a wrapper script's. Without this, such text ends the
   * process.
   */
  skipsText?: boolean | undefined;
  /** Gets each JSON line of standard output. If it throws, the process is ended. */
  onFrame(frame: unknown): void;
}

export interface IProcessEnd {
  /**
   * How the process ended, as the rest of a sentence that begins with the program's name: "was killed by SIGKILL". Safe
   * to show.
   */
  description: string;
  /** Whether the process and all that it started are known to have ended. */
  isStopped: boolean;
  /**
   * The text that the process printed besides its JSON lines, if it failed or never sent one. Safe to show, and often
   * empty.
   */
  lastWords: string;
  /** The raw standard error and cause. They are for the log only, and may hold secrets. */
  detail: { stderr: string; cause: unknown };
}

/** A child that speaks JSON lines. It is recorded on disk, so the next controller can end it if this one dies. */
export interface IOwnedProcess {
  /** The process ID. Absent if the process could not be started. */
  readonly pid?: number | undefined;
  /** The value of `JG_AGENT_HQ_PROCESS_TREE` that its descendants inherit. */
  readonly marker?: string;
  send(frame: unknown): void;
  /** Resolves at the first sign that the process is ending, after which nothing should be written to it. */
  readonly dying: Promise<unknown>;
  /**
   * Resolves after the last line of output has been handled, once the process has ended and we have tried to end its
   * descendants.
   */
  readonly ended: Promise<IProcessEnd>;
  /** Ends the process and its descendants. Safe to repeat. `reason` becomes the end's description. */
  stop(reason?: string): Promise<IProcessEnd>;
  /** Ends only the descendants that have detached themselves, and that began at this `processClock` time or later. */
  endDetachedSince(time: number): Promise<unknown>;
  /** Has the process ended as soon as this one dies, and not only when the next controller starts. */
  endWithController(): void;
}

/**
 * Appends to a program's output, and keeps only its end. A word that the limit cuts is dropped whole, since redaction
 * would not recognize half a credential.
 */
function appendToTail(tail: string, text: string): string {
  const whole = tail + text;
  return whole.length > OUTPUT_TAIL_CHARACTERS ? whole.slice(-OUTPUT_TAIL_CHARACTERS).replace(/^\S*/, '') : whole;
}

function neverStarted(description: string, cause: unknown): IOwnedProcess {
  const ended = Promise.resolve({ description, isStopped: true, lastWords: '', detail: { stderr: '', cause } });
  return {
    send: ignore,
    dying: ended,
    ended,
    stop: () => ended,
    endDetachedSince: () => ended,
    endWithController: ignore,
  };
}

/** Starts a shell that signals a process group when its own input closes, which the kernel does if this process dies. */
function watchForOwnDeath(groupId: number, until: Promise<unknown>): void {
  const watcher = spawn('/bin/sh', ['-c', 'read -r _; kill -TERM "-$0"', String(groupId)], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  }).on('error', ignore);
  void until.then(() => watcher.kill('SIGKILL'));
}

export function spawnOwned(recordDirectory: string, options: ISpawnOptions): IOwnedProcess {
  const record = new ProcessRecord(recordDirectory);
  const { tree } = record;
  const env = withoutMissingTemporaryFolder(options.env);
  const { command, args, cwd, skipsText } = options;
  let child: ChildProcessWithoutNullStreams;
  try {
    const start = (own: IEnvironment): ChildProcessWithoutNullStreams =>
      startAsShellWould(command, args, (...line) => spawn(...line, { cwd, env: own, detached: true, stdio: 'pipe' }));
    child = startAsAgent(env, (marked) => underUmaskOf(marked, start), tree.marker);
  } catch (error) {
    // `spawn` throws some failures, as here, and emits others.
    record.delete();
    return neverStarted(describeSpawnFailure(error, command, cwd), error);
  }
  const exited = deferred<string>();
  const stopping = deferred();
  const detail: IProcessEnd['detail'] = { stderr: '', cause: undefined };
  child.on('error', (error: Error): void => exited.resolve(describeSpawnFailure(error, command, cwd)));
  child.on('exit', (status: number | null, signal: string | null): void =>
    exited.resolve(signal ? `was killed by ${signal}` : `exited with status ${status}`),
  );
  // A broken pipe means an exit, which is reported on its own.
  child.stdin.on('error', ignore);
  child.stderr.setEncoding('utf8').on('data', (text: string): void => {
    detail.stderr = appendToTail(detail.stderr, text);
  });

  let fault: string | undefined;
  let banner = '';
  let hasSentFrame = false;
  const keepBanner = (text: string): void => {
    banner = appendToTail(banner, text);
  };
  const read = async (): Promise<void> => {
    if (child.pid === undefined) return;
    record.noteStarted(child.pid);
    const output = skipsText ? skipBanner(child.stdout, LIMITS.frameBytes, keepBanner) : child.stdout;
    for await (const frame of readJsonLines(output, LIMITS.frameBytes, skipsText)) {
      hasSentFrame = true;
      options.onFrame(frame);
    }
  };
  const reading = read().catch((error: unknown): void => {
    detail.cause = error;
    if (error instanceof FrameError && error.problem === 'incomplete') return;
    fault =
      error instanceof FrameError ? `wrote output that ${error.message}` : 'wrote output that could not be understood';
  });

  const dying = Promise.race([
    stopping.promise,
    exited.promise,
    reading.then(() => settlesWithin(exited.promise, fault ? 0 : SETTLE_MS)),
  ]);
  const end = async (): Promise<IProcessEnd> => {
    await dying;
    const hasFailed = Boolean(child.exitCode);
    const isStopped = await record.end();
    await settlesWithin(Promise.all([reading, exited.promise]), SETTLE_MS);
    const description = fault ?? (await Promise.race([exited.promise, 'did not stop']));
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    // The output of a process that worked and was then stopped is not quoted, since it says nothing about why it ended.
    const words = hasSentFrame ? (hasFailed ? detail.stderr : '') : `${banner}\n${detail.stderr}`;
    return {
      description,
      isStopped,
      lastWords: quoteOutput(words, env),
      detail: { ...detail, stderr: new Redactor(env).whole(detail.stderr) },
    };
  };
  const ended = end();

  return {
    pid: child.pid,
    marker: tree.marker,
    send: (frame: unknown): void => void child.stdin.write(jsonLine(frame)),
    dying,
    ended,
    stop: (reason?: string): Promise<IProcessEnd> => {
      fault ??= reason;
      stopping.resolve();
      return ended;
    },
    endDetachedSince: (time: number) => endDetachedMembers(tree, time),
    endWithController: (): void => void (child.pid && watchForOwnDeath(child.pid, exited.promise)),
  };
}
