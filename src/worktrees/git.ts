import { spawn } from 'node:child_process';
import { HqError } from '../contracts/errors.ts';
import { ignore } from '../platform/async.ts';
import { findExecutable, type IEnvironment } from '../platform/environment.ts';
import { withoutGitLocation } from '../platform/git.ts';
import { lastOfText } from '../platform/text.ts';

const MAX_OUTPUT_BYTES = 128 * 1024 * 1024;
const MAX_REASON_CHARACTERS = 600;
const SETTINGS = [
  'core.fsmonitor=false',
  'core.ignoreStat=false',
  'core.quotePath=false',
  'core.safecrlf=false',
  'core.splitIndex=false',
  'gc.auto=0',
  'maintenance.auto=false',
];

export interface IGitOptions {
  input?: string | Buffer;
  env?: IEnvironment;
  /** The exit statuses, besides 0, that are an answer and no failure. */
  answers?: readonly number[];
  /** Git is stopped once it has written this much, and that is no failure. */
  cutAtBytes?: number;
  /** For a command that checks files out, which tools such as Git LFS hook into. */
  runsHooks?: boolean;
}

export interface IGitOutput {
  status: number;
  stdout: Buffer;
  isCut: boolean;
}

/** Git said no. Nothing of ours had changed by then, unless the caller knows better. */
export function gitRefusal(message: string, cause?: unknown): HqError {
  return new HqError('JG_AGENT_HQ_GIT_FAILED', message, { cause, nativeRejection: true });
}

/** Runs Git in one directory. */
export class Git {
  readonly directory: string;
  readonly #env: IEnvironment;
  readonly #signal: AbortSignal | undefined;

  private constructor(directory: string, env: IEnvironment, signal: AbortSignal | undefined) {
    this.directory = directory;
    this.#env = env;
    this.#signal = signal;
  }

  static in(directory: string, env: IEnvironment, signal?: AbortSignal): Git {
    return new Git(directory, withoutGitLocation(env), signal);
  }

  with(env: IEnvironment, directory: string = this.directory): Git {
    return new Git(directory, { ...this.#env, ...env }, this.#signal);
  }

  /** What it prints, without the last line feed. */
  async text(args: readonly string[], options?: IGitOptions): Promise<string> {
    return (await this.run(args, options)).stdout.toString().replace(/\n$/, '');
  }

  /** Null when it answers with status 1. */
  async textOrNull(args: readonly string[]): Promise<string | null> {
    const { status, stdout } = await this.run(args, { answers: [1] });
    return status === 0 ? stdout.toString().replace(/\n$/, '') : null;
  }

  /** The fields of a `-z` output, with one character for each byte, so that any file name can be given back to Git. */
  async fields(args: readonly string[], options?: IGitOptions): Promise<string[]> {
    return (await this.run(args, options)).stdout.toString('latin1').split('\0').slice(0, -1);
  }

  run(args: readonly string[], options: IGitOptions = {}): Promise<IGitOutput> {
    const { input, answers = [], cutAtBytes, runsHooks } = options;
    const path = findExecutable('git', this.#env);
    if (!path) return Promise.reject(gitRefusal('Worktrees and checkpoints need git, which is not on PATH.'));
    const settings = [...SETTINGS, ...(runsHooks ? [] : ['core.hooksPath=/dev/null'])].flatMap((each) => ['-c', each]);
    const env = { ...this.#env, GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C', ...options.env };
    const child = spawn(path, ['-C', this.directory, ...settings, ...args], { cwd: '/', env, signal: this.#signal });
    const chunks: Buffer[] = [];
    let [size, stderr, isCut] = [0, '', false];
    child.stdin.on('error', ignore).end(input);
    child.stderr.setEncoding('utf8').on('data', (text: string): void => {
      stderr = lastOfText(stderr + text, MAX_REASON_CHARACTERS);
    });
    child.stdout.on('data', (chunk: Buffer): void => {
      if (isCut) return;
      chunks.push(chunk);
      size += chunk.length;
      isCut = size > (cutAtBytes ?? MAX_OUTPUT_BYTES);
      if (isCut) child.kill();
    });
    return new Promise((resolve, reject): void => {
      child.on('error', (cause) => reject(gitRefusal(`git ${args[0]} was stopped, or could not start.`, cause)));
      child.on('close', (status: number | null): void => {
        const isAnswer = isCut ? cutAtBytes !== undefined : status === 0 || answers.includes(status ?? -1);
        const reason = isCut
          ? 'Its output is too large.'
          : stderr
              .replace(/^hint:.*/gm, '')
              .replace(/\s+/g, ' ')
              .trim();
        if (isAnswer) resolve({ status: status ?? 0, stdout: Buffer.concat(chunks), isCut });
        else reject(gitRefusal(`git ${args[0]} failed in ${this.directory}: ${reason}`));
      });
    });
  }
}

/** A field of `Git.fields`, for people. */
export function readable(field: string): string {
  return Buffer.from(field, 'latin1').toString();
}

export function nameSome(fields: readonly string[]): string {
  const shown = fields.slice(0, 8).map(readable);
  return shown.join(', ') + (fields.length > shown.length ? ` and ${fields.length - shown.length} more` : '');
}
