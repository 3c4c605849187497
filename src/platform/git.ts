import { execFile } from 'node:child_process';
import type { IEnvironment } from './environment.ts';

const TIMEOUT_MS = 30_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;

/** What a Git command that only reads prints. Null when it fails, as it does outside a repository or without Git. */
export function askGit(directory: string, args: readonly string[], given: IEnvironment): Promise<string | null> {
  // Git sets these for its hooks, and they would point the command at another repository.
  const { GIT_DIR: _repository, GIT_WORK_TREE: _tree, GIT_INDEX_FILE: _index, ...env } = given;
  const options = { cwd: directory, env, timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES };
  return new Promise((resolve) => {
    execFile('git', ['--no-optional-locks', '-c', 'core.fsmonitor=false', ...args], options, (error, stdout) =>
      resolve(error ? null : stdout),
    );
  });
}
