import { execFile } from 'node:child_process';
import { awakeTimeout } from '../base/async.ts';
import type { IEnvironment } from './environment.ts';

const TIMEOUT_MS = 30_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/**
 * The variables that would mislead our Git commands: those that Git sets for its hooks, which point at another
 * repository, and those that change what a pathspec or a patch means.
 */
const MISLEADING_VARIABLE =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY|QUARANTINE_PATH|PREFIX|(LITERAL|GLOB|NOGLOB|ICASE)_PATHSPECS|DIFF_OPTS)$/;

/** The environment without the variables that would make one of our Git commands mean something else. */
export function withoutGitLocation(given: IEnvironment): IEnvironment {
  return Object.fromEntries(Object.entries(given).filter(([name]) => !MISLEADING_VARIABLE.test(name)));
}

/** What a Git command that only reads prints. Null when it fails, as it does outside a repository or without Git. */
export function askGit(directory: string, args: readonly string[], given: IEnvironment): Promise<string | null> {
  const env = withoutGitLocation(given);
  const options = { cwd: directory, env, signal: awakeTimeout(TIMEOUT_MS), maxBuffer: MAX_OUTPUT_BYTES };
  return new Promise((resolve) => {
    execFile('git', ['--no-optional-locks', '-c', 'core.fsmonitor=false', ...args], options, (error, stdout) =>
      resolve(error ? null : stdout),
    );
  });
}
