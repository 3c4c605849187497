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
  /** Takes what Git prints, which is then not kept. */
  output?: Writable;
  env?: IEnvironment;
  /** Each is `name=value`, for this command alone. */
  settings?: readonly string[];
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

  /** The same, with more settings, each as `name=value`. */
  configured(settings: readonly string[]): Git {
    return new Git(this.directory, this.#env, this.#signal, [...this.#settings, ...settings]);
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

  /** The lines that it prints. */
  async lines(args: readonly string[], options?: IGitOptions): Promise<string[]> {
    return (await this.text(args, options)).split('\n').filter(Boolean);
  }

  /** The same, without the variables that `with` added to choose a repository, an index or a store of objects. */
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
    let [size, stderr, isCut] = [0, '', false];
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
        // The caller cleans up after a Git that was stopped, so it must have ended by then.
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

/** A field of `Git.fields`, for people. */
export function readable(field: string): string {
  return Buffer.from(field, 'latin1').toString();
}

export function nameSome(fields: readonly string[]): string {
  return listSome(fields.map(readable));
}

/** A path as `Git.fields` would give it. */
export function toField(path: string): string {
  return Buffer.from(path).toString('latin1');
}
