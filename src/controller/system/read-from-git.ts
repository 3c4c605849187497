import { type ExecFileException, execFile } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { awakeTimeout } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import { cutText } from '../../shared/base/text.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { withoutGitLocation } from '../../shared/node/git.ts';
import { startAsAgent } from './agent-mark.ts';

const TIMEOUT_MS = 30_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const MAX_REASON_CHARACTERS = 1000;

/**
 * Whether a folder is inside a Git repository, judged by looking for `.git`. Git is not asked, since it gives the same
 * answer for a damaged repository as for none.
 */
export function isInRepository(directory: string): boolean {
  const marker = join(directory, '.git');
  if (existsSync(marker) && (statSync(marker).isFile() || existsSync(join(marker, 'objects')))) return true;
  return dirname(directory) !== directory && isInRepository(dirname(directory));
}

/**
 * Runs a Git command that only reads. Returns null when Git says "no" without a message, as `rev-parse -q` does. Any
 * other failure throws.
 */
export function readFromGit(directory: string, args: readonly string[], given: IEnvironment): Promise<string | null> {
  const options = { cwd: directory, signal: awakeTimeout(TIMEOUT_MS), maxBuffer: MAX_OUTPUT_BYTES };
  const command = ['--no-optional-locks', '-c', 'core.fsmonitor=false', ...args];
  return new Promise((resolve, reject): void => {
    const finish = (error: ExecFileException | null, stdout: string, stderr: string): void => {
      if (!error) resolve(stdout);
      else if (error.code === 1 && args.includes('-q')) resolve(null);
      else {
        const reason = cutText(stderr.trim() || error.message, MAX_REASON_CHARACTERS);
        const message = `The evidence could not be gathered, because "git ${args[0]}" failed in ${directory}: ${reason}`;
        reject(new HqError('JG_AGENT_HQ_GIT_FAILED', message, { cause: error }));
      }
    };
    // Git may run the repository's filter programs, so it is marked as an agent's process.
    startAsAgent(withoutGitLocation(given), (env) => execFile('git', command, { ...options, env }, finish));
  });
}
