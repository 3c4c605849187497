import { type ExecFileException, execFile } from 'node:child_process';
import type { z } from 'zod';
import { awakeTimeout } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { withoutMissingTemporaryFolder } from '../system/clean-environment.ts';
import { projectDirectoryOf } from '../system/project-directory.ts';
import { quoteOutput } from '../system/quote-output.ts';
import { describeSpawnFailure, startAsShellWould } from '../system/start-program.ts';
import { withoutUmask } from '../system/umask.ts';
import { findEmbeddedJson } from '../system/wrapper-output.ts';
import { withQuote } from './cli-errors.ts';
import type { INamed } from './native-cli.ts';

// Runs a CLI's short commands, such as `--version`, and reads their output.

const COMMAND_TIMEOUT_MS = 20_000;

const COMMAND_OUTPUT_BYTES = 1024 * 1024;

export interface ICommandOutput {
  isSuccess: boolean;
  stdout: string;
  /** Builds an error that says how the command ended and what it printed, for a caller that cannot use the output. */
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
