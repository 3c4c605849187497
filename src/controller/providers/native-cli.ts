import { type ExecFileException, execFile } from 'node:child_process';
import type { z } from 'zod';
import { awakeTimeout, deferred, type IDeferred } from '../../shared/base/async.ts';
import { HqError, toHqError } from '../../shared/base/errors.ts';
import { findExecutable, type IEnvironment } from '../../shared/node/environment.ts';
import { withoutMissingTemporaryFolder } from '../system/clean-environment.ts';
import type { IOwnedProcess, IProcessEnd } from '../system/owned-process.ts';
import { projectDirectoryOf } from '../system/project-directory.ts';
import { quoteOutput } from '../system/quote-output.ts';
import { describeSpawnFailure, startAsShellWould } from '../system/start-program.ts';
import { withoutUmask } from '../system/umask.ts';
import { findEmbeddedJson } from '../system/wrapper-output.ts';
import type { IProviderContext } from './port-context.ts';

const COMMAND_TIMEOUT_MS = 20_000;
const COMMAND_OUTPUT_BYTES = 1024 * 1024;
export const DIAGNOSIS_MS = 20_000;

/** A CLI that a built-in provider drives. */
export interface INativeCli {
  name: string;
  npmPackage: string;
  signInCommand: string;
}

/** The CLI of Claude Code or Codex. */
export interface IVersionedCli extends INativeCli {
  /** Finds the version, as its first group, in the output of `--version` and whatever a wrapper adds to that. */
  versionPattern: RegExp;
  /** The oldest version that we support. */
  oldestVersion: string;
}

export type IDiagnosisContext = Pick<IProviderContext, 'env' | 'spawn'>;

/** What `doctor` learns from a CLI that starts. */
export interface ISetup {
  isSignedIn: boolean;
  /** The policy that withholds the agent tools from the CLI's threads, as a clause. */
  whyNoAgentTools: string | undefined;
}

type INamed = Pick<INativeCli, 'name'>;

/** What to state as the `agentTools` operation. */
export function agentToolsSupport({ agentTools }: IProviderContext): true | string {
  return agentTools !== undefined || 'The controller was started without them.';
}

export function locateCli(cli: INativeCli, path: string | undefined, env: IEnvironment): string {
  const found = findExecutable(path ?? cli.name, env);
  if (found) return found;
  throw new HqError(
    'JG_AGENT_HQ_PROVIDER_MISSING',
    path === undefined
      ? `${cli.name} is not on PATH. Install it (npm install -g ${cli.npmPackage}), or start the controller with --${cli.name}-path.`
      : `${cli.name} was not found: ${path} is not an executable file. Correct --${cli.name}-path.`,
    { nativeRejection: true },
  );
}

export function signedOut(cli: INativeCli): HqError {
  const message = `${cli.name} is not signed in. Run "${cli.signInCommand}", then try again.`;
  return new HqError('JG_AGENT_HQ_PROVIDER_SIGNED_OUT', message, { nativeRejection: true });
}

/**
 * The error for a failed model request. `reason` must be a classification, never the API's own text, which can quote a
 * credential.
 */
export function modelFailed(
  cli: Omit<INativeCli, 'npmPackage'>,
  httpStatus: number | null,
  reason: string | null,
  cause: unknown,
): HqError {
  if (httpStatus === 401) {
    const message = `The model API refused the credentials of ${cli.name} (HTTP 401). Sign in again with "${cli.signInCommand}".`;
    return new HqError('JG_AGENT_HQ_PROVIDER_SIGNED_OUT', message, { cause });
  }
  const facts = [httpStatus && `HTTP ${httpStatus}`, reason?.match(/^\w{1,64}$/)?.[0]].filter(Boolean).join(', ');
  const message = `The model request of ${cli.name} failed${facts && ` (${facts})`}. The thread's last notice has the details. To retry, send the input again under a new ID.`;
  return new HqError('JG_AGENT_HQ_MODEL_FAILED', message, { cause });
}

export function quotaExhausted(cli: INativeCli, resetsAt: number | undefined, cause: unknown): HqError {
  const when = resetsAt
    ? `It resets at ${new Date(resetsAt).toISOString().slice(0, 16).replace('T', ' ')} UTC.`
    : 'It did not say when that resets.';
  return new HqError('JG_AGENT_HQ_QUOTA_EXHAUSTED', `${cli.name} has used up its quota. ${when}`, { cause, resetsAt });
}

export function settingRejected(cli: INamed, name: string, value: string, detail: string): HqError {
  const message = `${cli.name} did not take ${name} "${value}", so nothing was sent. ${detail}`;
  return new HqError('JG_AGENT_HQ_SETTING_REJECTED', message, { nativeRejection: true });
}

/**
 * Marks an error as having come before anything was written to the agent, so that the action fails instead of being
 * uncertain.
 */
export function notSent(error: unknown): HqError {
  const { code, message, reason } = toHqError(
    error,
    'JG_AGENT_HQ_PROVIDER_FAILED',
    'This could not be sent. The log, hq.log in the state root, has the cause.',
  );
  return new HqError(code, message, { cause: error, reason, nativeRejection: true });
}

export function turnOver(): HqError {
  return new HqError(
    'JG_AGENT_HQ_ACTION_CONFLICT',
    'The turn ended first, so the text was not sent. Queue it instead.',
    { nativeRejection: true },
  );
}

/** Adds a CLI's own words, from `quoteOutput`, to a sentence about it. */
export function withQuote(sentence: string, quote: string): string {
  return quote ? `${sentence} It said: ${quote}` : sentence;
}

/**
 * The error for a request that the CLI refused. A `cause` that is text is its reason, and is shown without the secrets
 * of `env`.
 */
export function refused(cli: INamed, what: string, cause?: unknown, env: IEnvironment = {}): HqError {
  const sentence = `${cli.name} refused ${what}.`;
  const message =
    typeof cause === 'string' || cause === undefined
      ? withQuote(sentence, quoteOutput(cause ?? '', env))
      : `${sentence} The log, hq.log in the state root, has its reason.`;
  return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause, nativeRejection: true });
}

export function processEnded(cli: INamed, { description, lastWords, detail }: IProcessEnd): HqError {
  const message = withQuote(`${cli.name} ${description}.`, lastWords);
  return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause: detail });
}

export function promptGone(cli: INamed, nativeRejection: boolean): HqError {
  const message = `${cli.name} withdrew its request before it confirmed the reply.`;
  return new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { nativeRejection });
}

export async function stopOrThrow(cli: INamed, child: IOwnedProcess): Promise<void> {
  if ((await child.stop()).isStopped) return;
  throw new HqError(
    'JG_AGENT_HQ_PROVIDER_FAILED',
    `A process started by ${cli.name} survived SIGKILL. End it by hand.`,
  );
}

export interface ICommandOutput {
  isSuccess: boolean;
  stdout: string;
  /** For a caller that cannot use the output: how the command ended, and what it said. */
  toError(): HqError;
}

interface ICommandLimits {
  timeout?: number;
  maxBuffer?: number;
  signal?: AbortSignal;
}

function describeCommandEnd(error: ExecFileException | null, path: string, cwd: string): string {
  if (!error) return 'gave an answer that could not be understood';
  if (typeof error.code === 'number') return `exited with status ${error.code}`;
  if (error.syscall?.includes('spawn')) return describeSpawnFailure(error, path, cwd);
  if (error.signal && !error.killed) return `was killed by ${error.signal}`;
  return 'took too long or printed too much, and was ended';
}

/** Runs a short command of a CLI, in the project's folder. */
export function runCli(
  cli: INamed,
  path: string,
  args: string[],
  env: IEnvironment,
  { timeout = COMMAND_TIMEOUT_MS, maxBuffer = COMMAND_OUTPUT_BYTES, signal }: ICommandLimits = {},
): Promise<ICommandOutput> {
  const cwd = projectDirectoryOf(env);
  return new Promise((resolve) => {
    const finish = (error: ExecFileException | null, stdout: string = '', stderr: string = ''): void => {
      const toError = (): HqError => {
        const sentence = `"${[cli.name, ...args].join(' ')}" ${describeCommandEnd(error, path, cwd)}.`;
        const message = withQuote(sentence, quoteOutput(`${stdout}\n${stderr}`, env));
        return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause: error });
      };
      resolve({ isSuccess: !error, stdout, toError });
    };
    const options = {
      env: withoutMissingTemporaryFolder(withoutUmask(env)),
      cwd,
      maxBuffer,
      killSignal: 'SIGKILL',
      signal: AbortSignal.any([awakeTimeout(timeout), ...(signal ? [signal] : [])]),
    } as const;
    try {
      startAsShellWould(path, args, (...line) => execFile(...line, options, finish)).stdin?.end();
    } catch (error) {
      // Some failures to start are thrown, and others are passed to the callback.
      finish(error as ExecFileException);
    }
  });
}

/** The JSON that a command printed, amid any text of a wrapper's. Of several values that fit, the longest is the CLI's. */
export function parseCliJson<Value>({ stdout, toError }: ICommandOutput, schema: z.ZodType<Value>): Value {
  const longestFirst = findEmbeddedJson(stdout).sort((a, b) => b.end - b.start - (a.end - a.start));
  for (const { value } of longestFirst) {
    const parsed = schema.safeParse(value);
    if (parsed.success) return parsed.data;
  }
  throw toError();
}

/**
 * The calls to a CLI that await their answers. None times out here: the controller keeps the deadline, and still
 * records a late answer.
 */
export class PendingCalls {
  readonly #calls = new Map<string, IDeferred<unknown>>();
  #failure: HqError | undefined;

  expect(id: string): Promise<unknown> {
    if (this.#failure) return Promise.reject(this.#failure);
    const call = deferred<unknown>();
    this.#calls.set(id, call);
    return call.promise;
  }

  take(id: string): IDeferred<unknown> | undefined {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    return call;
  }

  /** Rejects the calls that wait, and every later one. */
  fail(error: HqError): void {
    this.#failure ??= error;
    for (const call of this.#calls.values()) call.reject(error);
    this.#calls.clear();
  }
}
