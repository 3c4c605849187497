// Runs the shell commands whose success is the evidence that a milestone is done.

import type { ChildProcess } from 'node:child_process';
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { ignore, onAbort, settlesWithin } from '../../../shared/base/async.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { lastOfText } from '../../../shared/base/text.ts';
import { PLAN_LIMITS } from '../../contracts/limits.ts';
import type { IMilestone } from '../../contracts/plans/records.ts';
import type { IPlanCheck } from '../../contracts/plans/values.ts';
import { prepareAgentMark, startAsAgent } from '../../system/agent-mark.ts';
import type { IWorkflowOptions } from './options.ts';

const KEPT_OUTPUT_CHARACTERS = 8000;
/** How long to wait for output after a check exits. A process that it left behind may hold the pipes open for ever. */
const OUTPUT_GRACE_MS = 500;
/** A check command that did not exit with status 0. */
export interface IFailedCheck {
  command: string;
  /** The exit status, or the name of the signal that ended the command. */
  exitCode: number | string;
  /** The last 8,000 characters of its standard output and standard error. */
  output: string;
}

function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid) process.kill(-pid, 'SIGKILL');
  } catch {
    // The command has just ended by itself.
  }
}

/**
 * Runs the commands in order, and stops at the first that fails. They run code that an agent wrote, so they are marked
 * as an agent's processes.
 */
export async function runChecks(
  commands: readonly string[],
  cwd: string,
  milestone: IMilestone | undefined,
  { env: given = process.env, onEvent, signal: ending }: IWorkflowOptions,
): Promise<IPlanCheck[] | IFailedCheck> {
  const env = { ...given, JG_AGENT_HQ_MILESTONE: String(milestone?.ordinal ?? '') };
  const passed: IPlanCheck[] = [];
  await prepareAgentMark();
  for (const command of commands) {
    onEvent?.({ type: 'check-started', command });
    const child = startAsAgent(env, (marked) =>
      spawn('/bin/sh', ['-c', command], {
        cwd,
        env: marked,
        detached: ending !== undefined,
        stdio: ['ignore', 'pipe', 'pipe'],
      }),
    );
    const stopWatching = onAbort(ending, () => killGroup(child));
    const hash = createHash('sha256');
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string): void => {
        hash.update(text);
        output = lastOfText(output + text, KEPT_OUTPUT_CHARACTERS);
        onEvent?.({ type: 'check-output', text });
      });
    }
    const closed = once(child, 'close').catch(ignore);
    const [exitCode, signal] = await once(child, 'exit').finally(stopWatching);
    await settlesWithin(closed, OUTPUT_GRACE_MS);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    if (exitCode !== 0) return { command, exitCode: exitCode ?? signal, output };
    passed.push({
      command,
      exitCode,
      reference: `Run at ${new Date().toISOString()}. Its output has the SHA-256 ${hash.digest('hex')}`,
    });
  }
  return passed;
}

/** Throws unless the plan could record these commands as evidence. Call it before any work, so that none is wasted. */
export function validateChecks(commands: readonly string[]): void {
  const { checks, noteCharacters } = PLAN_LIMITS;
  const isUnfit = (command: string): boolean => command.trim() === '' || command.length > noteCharacters;
  if (commands.length === 0 || commands.length > checks || commands.some(isUnfit))
    throw invalidRequest(`Give 1 to ${checks} check commands, each of 1 to ${noteCharacters} characters.`);
}

export function describeFailedCheck({ command, exitCode }: IFailedCheck): string {
  return `The check failed (${exitCode}), so nothing is recorded as done: ${command}`;
}
