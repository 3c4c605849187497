import { execFile } from 'node:child_process';
import { awakeTimeout } from './async.ts';
import type { IEnvironment } from './environment.ts';

const TIMEOUT_MS = 30_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** Git sets these for its hooks, and they would point a command at another repository. */
export function withoutGitLocation(given: IEnvironment): IEnvironment {
  const { GIT_DIR: _repository, GIT_COMMON_DIR: _common, GIT_WORK_TREE: _tree, GIT_INDEX_FILE: _index, ...env } = given;
  return env;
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
