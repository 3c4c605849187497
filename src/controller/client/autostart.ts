import { spawn } from 'node:child_process';
import { AwakeTimer, deferred } from '../../shared/base/async.ts';
import { HqError, type IErrorBody } from '../../shared/base/errors.ts';
import { ownCommand } from '../../shared/node/build.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { cleanEnvironment } from '../system/clean-environment.ts';
import type { ILocation } from './location.ts';

const IDLE_EXIT_SECONDS = 600;
const START_DEADLINE_MS = 30_000;

/** Rebuilds the error that a program printed as it failed to start. */
function startFailure(stderr: string, problem: string): HqError {
  try {
    const line = stderr.split('\n').find((each) => each.startsWith('{"schemaVersion"'));
    return HqError.fromBody((JSON.parse(line ?? '') as { error: IErrorBody }).error);
  } catch {
    return new HqError('JG_AGENT_HQ_UNAVAILABLE', problem, {
      cause: stderr,
    });
  }
}

/** Starts a controller that outlives this process, and resolves when it is ready. */
export async function startController(
  { stateRoot, env, allowedRoot, otherRoots = [] }: ILocation,
  idleSeconds: number = IDLE_EXIT_SECONDS,
): Promise<void> {
  const args = [
    'serve',
    '--json',
    `--state-root=${stateRoot}`,
    ...[allowedRoot(), ...otherRoots].map((root) => `--workspace-root=${root}`),
    `--idle-exit=${idleSeconds}`,
  ];
  return startDetached(args, env, 'The controller did not start. Run "jg-agent-hq serve" to see why.');
}

/** Runs this program in the background, and resolves at its first output. `problem` is the message for a failure with no error. */
export async function startDetached(args: string[], env: IEnvironment, problem: string): Promise<void> {
  const [command, ...prefix] = ownCommand();
  // These two variables would make the Bun executable run other code.
  const { BUN_OPTIONS: _options, BUN_BE_BUN: _beBun, ...inherited } = cleanEnvironment(env);
  const child = spawn(command, [...prefix, ...args], {
    cwd: '/',
    env: inherited,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });

  const started = deferred();
  let stderr = '';
  const fail = (): void => started.reject(startFailure(stderr, problem));
  const deadline = new AwakeTimer(START_DEADLINE_MS, fail);
  child.stderr.setEncoding('utf8').on('data', (text: string): void => {
    stderr += text;
  });
  child.stdout.once('data', () => started.resolve());
  child.on('error', fail).on('close', fail);
  try {
    await started.promise;
  } finally {
    deadline.clear();
    child.stdout.destroy();
    child.stderr.destroy();
    child.unref();
  }
}
