// The commands that work inside a worktree: its path, a command of the person's, its set-up and its log.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import type { Thread } from '../../../controller/client/index.ts';
import { worktreeVariables } from '../../../controller/contracts/worktrees/worktree-variables.ts';
import type { IWorktree } from '../../../controller/contracts/worktrees/worktrees.ts';
import { prepareAgentMark, startAsAgent } from '../../../controller/entries/agent-mark.ts';
import { ignore } from '../../../shared/base/async.ts';
import { conflict, invalidRequest } from '../../../shared/base/errors.ts';
import { withoutGitLocation } from '../../../shared/node/git.ts';
import { type IInvocation, plain, printEnvelope, printText, UsageError } from '../../framework/index.ts';
import { printThread, withSpinner, withThread } from '../common/index.ts';

/** A shell's exit status for a command that a signal ended is this plus the signal's number. */
const SIGNAL_STATUS = 128;

async function worktreeOf(thread: Thread): Promise<IWorktree> {
  const { name, worktree, handedOffToThreadId } = await thread.read();
  if (!worktree) throw invalidRequest(`Thread ${name} has no worktree.`);
  if (worktree.isRemoved)
    throw conflict(
      `The worktree of thread ${name} was ${handedOffToThreadId ? 'handed to another thread' : 'removed'}.`,
    );
  if (!existsSync(worktree.workingDirectory))
    throw conflict(`${worktree.workingDirectory} is gone. "jg-agent-hq worktree setup ${name}" makes it again.`);
  return worktree;
}

/** Prints the bare path in a pipe too, since it is meant for `cd "$(…)"`. */
export function path(invocation: IInvocation<{ thread: string }>): Promise<undefined> {
  return withThread(invocation, async (thread): Promise<undefined> => {
    const { workingDirectory } = await worktreeOf(thread);
    return invocation.isJson
      ? printEnvelope('worktree-path', { path: workingDirectory })
      : printText(`${workingDirectory}\n`);
  });
}

/** The command runs here, and not in the controller, so that it has the terminal and can run beside a turn. */
export async function exec(invocation: IInvocation<{ thread: string; command: string[] }>): Promise<number> {
  const { command } = invocation.values;
  if (command.length === 0) throw new UsageError('Give a command after --');
  const worktree = await withThread(invocation, worktreeOf);
  const cwd = worktree.workingDirectory;
  const env = { ...withoutGitLocation(process.env), ...worktreeVariables(worktree), PWD: cwd };
  // A single word is a line for the shell. Several are a program and its arguments, exactly as they were typed.
  const args = command.length === 1 ? ['-c', ...command] : ['-c', 'exec "$@"', 'sh', ...command];
  await prepareAgentMark();
  const child = startAsAgent(env, (marked) => spawn('/bin/sh', args, { cwd, env: marked, stdio: 'inherit' }));
  // The terminal sends its own signals to the command too.
  process
    .on('SIGINT', ignore)
    .on('SIGQUIT', ignore)
    .on('SIGTERM', () => child.kill());
  const [status, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals];
  return status ?? SIGNAL_STATUS + constants.signals[signal];
}

export function setUp(invocation: IInvocation<{ thread: string; skip: boolean }>): Promise<undefined> {
  const { skip } = invocation.values;
  return withThread(invocation, async (thread, hq): Promise<undefined> => {
    await withSpinner((progress) => hq.worktrees.setUp(thread.id, { skip: skip || undefined, ...progress }));
    return printThread(invocation, thread, { before: skip ? 'The set-up is skipped.' : 'The set-up is done.' });
  });
}

export function log(invocation: IInvocation<{ thread: string }>): Promise<undefined> {
  return withThread(invocation, async (thread, hq): Promise<undefined> => {
    const result = await hq.worktrees.log(thread.id);
    return invocation.isJson ? printEnvelope('worktree-output', result) : printText(plain(result.text));
  });
}
