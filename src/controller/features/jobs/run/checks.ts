// Runs a job's checks, and keeps their latest output for those who watch.

import { awakeTimeout } from '../../../../shared/base/async.ts';
import { lastOfText } from '../../../../shared/base/text.ts';
import { withoutGitLocation } from '../../../../shared/node/git.ts';
import { Redactor } from '../../../../shared/node/redact.ts';
import type { IJobOutput } from '../../../contracts/jobs/commands.ts';
import type { IJobCheck } from '../../../contracts/jobs/jobs.ts';
import type { ISetupChange } from '../../../contracts/threads/setup.ts';
import type { IManagedThread } from '../../../contracts/threads/threads.ts';
import { worktreeVariables } from '../../../contracts/worktrees/worktree-variables.ts';
import { runShellCommand } from '../../../system/shell-command.ts';
import { statePaths } from '../../../system/state-root.ts';
import type { IJobServices } from '../services.ts';

const WATCHED_CHARACTERS = 64 * 1024;
/** How much of a failed check's output is recorded, and goes back to the agent. */
const KEPT_CHARACTERS = 8000;

export class CheckOutput {
  command: string | null = null;
  #text = '';
  #end = 0;

  add(text: string): void {
    this.#end += text.length;
    this.#text = lastOfText(this.#text + text, WATCHED_CHARACTERS);
  }

  read(after: number): IJobOutput {
    const count = after > this.#end ? this.#end : this.#end - after;
    return { command: this.command, text: count > 0 ? lastOfText(this.#text, count) : '', end: this.#end };
  }
}

interface ICheckRun {
  commands: readonly string[];
  thread: IManagedThread;
  /** The job's own variables. */
  env: ISetupChange['env'];
  output: CheckOutput;
  signal: AbortSignal;
}

/** Runs the commands in order, in the thread's folder. Returns the first that fails, or null. */
export async function runJobChecks(
  { registry, stateRoot, config }: IJobServices,
  { commands, thread, output, signal, ...run }: ICheckRun,
): Promise<IJobCheck | null> {
  const { worktree, workspaceRoot } = thread;
  const own = Object.entries(run.env ?? {}).map(([name, value]) => [name, value ?? undefined]);
  const env = {
    ...withoutGitLocation(registry.environments.current),
    ...Object.fromEntries(own),
    ...(worktree && worktreeVariables(worktree)),
  };
  const { timeoutMs } = config.forWorktree(workspaceRoot);
  const redactor = new Redactor(env);
  for (const command of commands) {
    let text = '';
    let unfinishedLine = '';
    const onOutput = (chunk: string): void => {
      text = lastOfText(text + chunk, 2 * KEPT_CHARACTERS);
      // A secret is recognized only if it is whole, so a line is shown once it has ended.
      const [, lines = '', rest = ''] =
        /^(.*[\r\n])?(.*)$/s.exec(lastOfText(unfinishedLine + chunk, WATCHED_CHARACTERS)) ?? [];
      output.add(redactor.whole(lines));
      unfinishedLine = rest;
    };
    const timeout = awakeTimeout(timeoutMs);
    const cwd = worktree?.workingDirectory ?? workspaceRoot;
    output.command = command;
    output.add(`$ ${command}\n`);
    const exitCode = await runShellCommand(statePaths(stateRoot).processes, {
      command,
      cwd,
      env,
      onOutput,
      signal: AbortSignal.any([signal, timeout]),
    });
    if (exitCode === null && timeout.aborted)
      onOutput(`\nIt was ended after ${timeoutMs / 1000} seconds, which is worktree.timeout.\n`);
    if (unfinishedLine) onOutput('\n');
    output.command = null;
    if (exitCode !== 0)
      return { command, exitCode, output: lastOfText(redactor.whole(text), KEPT_CHARACTERS).toWellFormed() };
  }
  return null;
}
