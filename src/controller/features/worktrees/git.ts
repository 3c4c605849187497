import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { PassThrough, Readable, type Writable } from 'node:stream';
import { ignore } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { lastOfText } from '../../../shared/base/text.ts';
import { findExecutable, type IEnvironment } from '../../../shared/node/environment.ts';
import { withoutGitLocation } from '../../../shared/node/git.ts';
import { listSome } from '../../contracts/worktrees/files-changes.ts';
import { startAsAgent } from '../../system/agent-mark.ts';

const MAX_OUTPUT_BYTES = 128 * 1024 * 1024;
const MAX_REASON_CHARACTERS = 600;
const SETTINGS = [
  'core.fsmonitor=false',
  'core.ignoreStat=false',
  'core.quotePath=false',
  'log.showSignature=false',
  'core.safecrlf=false',
  'core.splitIndex=false',
  'gc.auto=0',
  'maintenance.auto=false',
];

export interface IGitOptions {
  input?: string | Buffer | Readable;
  /** Receives Git's standard output, which is then not buffered. */
  output?: Writable;
  env?: IEnvironment;
  /** Git settings for this command alone, each as `name=value`. */
  settings?: readonly string[];
  /** The exit statuses, besides 0, that count as success. */
  answers?: readonly number[];
  /** Git is stopped once it has written this much, and the truncated output counts as success. */
  cutAtBytes?: number;
  /** Enables the repository's hooks, which tools such as Git LFS need when files are checked out. */
  runsHooks?: boolean;
}

export interface IGitOutput {
  status: number;
  stdout: Buffer;
  isCut: boolean;
}

/**
 * The error for a failed Git command. It reports the action as refused with nothing changed, so a caller that has
 * already changed something must wrap it.
 */
export function gitRefusal(message: string, cause?: unknown): HqError {
  return new HqError('JG_AGENT_HQ_GIT_FAILED', message, { cause, nativeRejection: true });
}

/** Runs Git in one directory. */
export class Git {
  readonly directory: string;
  readonly #env: IEnvironment;
  readonly #signal: AbortSignal | undefined;
  readonly #settings: readonly string[];

  private constructor(
    directory: string,
    env: IEnvironment,
    signal: AbortSignal | undefined,
    settings: readonly string[] = [],
  ) {
    this.directory = directory;
    this.#env = env;
    this.#signal = signal;
    this.#settings = settings;
  }

  static in(directory: string, env: IEnvironment, signal?: AbortSignal): Git {
    return new Git(directory, withoutGitLocation(env), signal);
  }

  with(env: IEnvironment, directory: string = this.directory): Git {
    return new Git(directory, { ...this.#env, ...env }, this.#signal, this.#settings);
  }

  /** Returns a copy with more settings, each as `name=value`. */
  configured(settings: readonly string[]): Git {
    return new Git(this.directory, this.#env, this.#signal, [...this.#settings, ...settings]);
  }

  /** Runs a command and returns its output, without the last line feed. */
  async text(args: readonly string[], options?: IGitOptions): Promise<string> {
    return (await this.run(args, options)).stdout.toString().replace(/\n$/, '');
  }

  /** Like `text`, but returns null when the command exits with status 1. */
  async textOrNull(args: readonly string[]): Promise<string | null> {
    const { status, stdout } = await this.run(args, { answers: [1] });
    return status === 0 ? stdout.toString().replace(/\n$/, '') : null;
  }

  /**
   * Splits a command's `-z` output into fields. They are decoded as Latin-1, so that any file name round-trips to Git.
   */
  async fields(args: readonly string[], options?: IGitOptions): Promise<string[]> {
    return (await this.run(args, options)).stdout.toString('latin1').split('\0').slice(0, -1);
  }

  /** Runs a command and returns the non-empty lines of its output. */
  async lines(args: readonly string[], options?: IGitOptions): Promise<string[]> {
    return (await this.text(args, options)).split('\n').filter(Boolean);
  }

  /** Returns a copy for `directory`, without the variables that choose a repository, an index or an object store. */
  at(directory: string): Git {
    return Git.in(directory, this.#env, this.#signal);
  }

  run(args: readonly string[], options: IGitOptions = {}): Promise<IGitOutput> {
    const path = findExecutable('git', this.#env);
    if (!path) return Promise.reject(gitRefusal('Worktrees and checkpoints need git, which is not on PATH.'));
    const settings = [
      ...SETTINGS,
      ...(options.runsHooks ? [] : ['core.hooksPath=/dev/null']),
      ...this.#settings,
      ...(options.settings ?? []),
    ];
    const all = ['-C', this.directory, ...settings.flatMap((each) => ['-c', each]), ...args];
    const env = { GIT_OPTIONAL_LOCKS: '0', GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C', ...options.env };
    return this.#spawn(`git ${args[0]}`, path, all, { ...options, env });
  }

  /** Pipes what one command prints into a command of `receiver`, and gives what that prints. */
  async transfer(
    args: readonly string[],
    options: IGitOptions,
    receiver: Git,
    receiverArgs: readonly string[],
  ): Promise<string> {
    const pipe = new PassThrough();
    const sending = this.run(args, { ...options, output: pipe }).finally(() => pipe.end());
    // A receiver that fails must not leave the sender waiting for it to read.
    const receiving = receiver.text(receiverArgs, { input: pipe }).finally(() => pipe.unpipe().resume());
    await Promise.allSettled([sending, receiving]);
    return sending.then(() => receiving);
  }

  /** Runs a hook's file in this directory, as Git would. It rejects with what the hook printed. */
  async runHook(path: string, args: readonly string[], env: IEnvironment = {}): Promise<void> {
    // The shell runs a script that has no `#!` line, as Git does.
    const script = ['-c', 'cd "$1" && shift && "$@" >&2', 'sh', this.directory, path, ...args];
    await this.#spawn(`The ${basename(path)} hook`, '/bin/sh', script, { env }, '');
  }

  #spawn(
    name: string,
    path: string,
    args: string[],
    { input, output, answers = [], cutAtBytes, env }: IGitOptions,
    where: string = ` in ${this.directory}`,
  ): Promise<IGitOutput> {
    // Git runs hooks and filters, which an agent may have written.
    const child = startAsAgent({ ...this.#env, ...env }, (marked) =>
      spawn(path, args, { cwd: '/', env: marked, signal: this.#signal }),
    );
    const chunks: Buffer[] = [];
    let size = 0;
    let stderr = '';
    let isCut = false;
    child.stdin.on('error', ignore);
    if (input instanceof Readable) input.pipe(child.stdin);
    else child.stdin.end(input);
    if (output) child.stdout.pipe(output);
    child.stderr.setEncoding('utf8').on('data', (text: string): void => {
      stderr = lastOfText(stderr + text, MAX_REASON_CHARACTERS);
    });
    child.stdout.on('data', (chunk: Buffer): void => {
      if (isCut || output) return;
      chunks.push(chunk);
      size += chunk.length;
      isCut = size > (cutAtBytes ?? MAX_OUTPUT_BYTES);
      if (isCut) child.kill();
    });
    return new Promise((resolve, reject): void => {
      child.on('error', (cause): void => {
        const fail = (): void => reject(gitRefusal(`${name} was stopped, or could not start.`, cause));
        // Reject only once Git has exited, since the caller then cleans up the files that Git was writing.
        if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) fail();
        else child.once('exit', fail);
      });
      child.on('close', (status: number | null): void => {
        const isAnswer = isCut ? cutAtBytes !== undefined : status === 0 || answers.includes(status ?? -1);
        const reason = isCut
          ? 'Its output is too large.'
          : stderr
              .replace(/^hint:.*/gm, '')
              .replace(/\s+/g, ' ')
              .trim();
        if (isAnswer) resolve({ status: status ?? 0, stdout: Buffer.concat(chunks), isCut });
        else reject(gitRefusal(`${name} failed${where}: ${reason || `status ${status}`}`));
      });
    });
  }
}

/** Decodes a field of `Git.fields` for display. */
export function readable(field: string): string {
  return Buffer.from(field, 'latin1').toString();
}

export function nameSome(fields: readonly string[]): string {
  return listSome(fields.map(readable));
}

/** Encodes a path as `Git.fields` does. */
export function toField(path: string): string {
  return Buffer.from(path).toString('latin1');
}
