// Runs the shell commands of a worktree's set-up, clean-up and checks, and keeps their output in a log beside the worktree.

import { readFileSync } from 'node:fs';
import { awakeTimeout } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { lastOfText } from '../../../shared/base/text.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { unlessMissing, writePrivateFile } from '../../../shared/node/files.ts';
import { withoutGitLocation } from '../../../shared/node/git.ts';
import { Redactor } from '../../../shared/node/redact.ts';
import type { IWorktreeLog } from '../../contracts/worktrees/delivery.ts';
import { worktreeVariables } from '../../contracts/worktrees/worktree-variables.ts';
import type { IWorktree } from '../../contracts/worktrees/worktrees.ts';
import type { ICore } from '../../core/index.ts';
import { runShellCommand } from '../../system/shell-command.ts';
import { statePaths } from '../../system/state-root.ts';

const LOG_CHARACTERS = 256 * 1024;
/** How much of a failed command's output its error quotes. */
const QUOTED_CHARACTERS = 2000;

export function logPathOf(worktreePath: string): string {
  return `${worktreePath}.log`;
}

interface IRunOptions {
  worktree: IWorktree;
  recordDirectory: string;
  env: IEnvironment;
  timeoutMs: number;
  signal: AbortSignal;
  onEnd(): void;
}

/** One set-up, clean-up, check or command in a worktree. Its log replaces that of the one before. */
export class CommandRun implements Disposable {
  step: string | null = null;
  /** Aborts when a person ends the run. */
  readonly canceling: AbortController = new AbortController();
  readonly #options: IRunOptions;
  #text = '';

  constructor(options: IRunOptions) {
    this.#options = options;
  }

  /** The end of the log, without the secrets that can be recognized. */
  tail(limit: number = LOG_CHARACTERS): string {
    return lastOfText(new Redactor(this.#options.env).whole(lastOfText(this.#text, 2 * limit)), limit).toWellFormed();
  }

  begin(step: string): void {
    this.step = step;
    this.#append(`${/(^|\n)$/.test(this.#text.slice(-1)) ? '' : '\n'}${step}\n`);
    this.#save();
  }

  /** Runs a command, by default in the worktree, and returns its exit status. That is null if it was ended. */
  async exitCodeOf(command: string, cwd: string = this.#options.worktree.workingDirectory): Promise<number | null> {
    const { worktree, recordDirectory, timeoutMs } = this.#options;
    const env = { ...withoutGitLocation(this.#options.env), ...worktreeVariables(worktree) };
    const deadline = awakeTimeout(timeoutMs);
    const signal = AbortSignal.any([this.#options.signal, this.canceling.signal, deadline]);
    this.begin(`$ ${command}`);
    const exitCode = await runShellCommand(recordDirectory, {
      command,
      cwd,
      env,
      signal,
      onOutput: (text) => this.#append(text),
    });
    if (exitCode === null && signal.aborted)
      this.begin(
        deadline.aborted
          ? `It was ended after ${timeoutMs / 1000} seconds, which is worktree.timeout.`
          : `It was ended, ${this.canceling.signal.aborted ? 'as you asked' : 'since the controller stopped'}.`,
      );
    return exitCode;
  }

  /** Like `exitCodeOf`, but throws unless the command succeeds. The error's message starts with `problem`. */
  async require(command: string, problem: string, cwd?: string): Promise<void> {
    const exitCode = await this.exitCodeOf(command, cwd);
    if (exitCode === 0) return;
    const ending = exitCode === null ? 'did not finish' : `exited with status ${exitCode}`;
    const message = `${problem} The command ${ending}. Its log, ${logPathOf(this.#options.worktree.path)}, ends with:\n${this.tail(QUOTED_CHARACTERS).trimEnd()}`;
    throw new HqError('JG_AGENT_HQ_COMMAND_FAILED', message, { nativeRejection: true });
  }

  [Symbol.dispose](): void {
    this.#options.onEnd();
    if (this.step !== null) this.#save();
  }

  #append(text: string): void {
    this.#text += text;
    if (this.#text.length > 4 * LOG_CHARACTERS) this.#text = lastOfText(this.#text, 2 * LOG_CHARACTERS);
  }

  #save(): void {
    writePrivateFile(logPathOf(this.#options.worktree.path), this.tail());
  }
}

/** The runs that are under way, of which each worktree has one at most. */
export class CommandRuns {
  readonly #services: ICore;
  readonly #running = new Map<string, CommandRun>();
  readonly #stopping = new AbortController();

  constructor(services: ICore) {
    this.#services = services;
  }

  start(worktree: IWorktree, timeoutMs: number, signal?: AbortSignal): CommandRun {
    const { stateRoot, registry } = this.#services;
    const run = new CommandRun({
      worktree,
      timeoutMs,
      recordDirectory: statePaths(stateRoot).processes,
      env: registry.environments.current,
      signal: AbortSignal.any([this.#stopping.signal, ...(signal ? [signal] : [])]),
      onEnd: () => this.#running.delete(worktree.path),
    });
    this.#running.set(worktree.path, run);
    return run;
  }

  readLog({ path }: IWorktree, limit: number = LOG_CHARACTERS): IWorktreeLog {
    const run = this.#running.get(path);
    if (run) return { step: run.step, text: run.tail(Math.min(limit, LOG_CHARACTERS)) };
    return { step: null, text: lastOfText(unlessMissing(() => readFileSync(logPathOf(path), 'utf8')) ?? '', limit) };
  }

  /** Ends a worktree's run, and returns whether it had one. */
  cancel({ path }: IWorktree): boolean {
    this.#running.get(path)?.canceling.abort();
    return this.#running.has(path);
  }

  /** Ends every command, now and from now on. */
  stop(): void {
    this.#stopping.abort();
  }
}
