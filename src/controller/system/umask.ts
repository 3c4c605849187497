// A child inherits its parent's umask as it does its variables. So that an agent gets its client's and not the
// controller's, the umask travels in the environment, under a name that is taken out again when a process starts.

import { isMainThread } from 'node:worker_threads';
import type { IEnvironment } from '../../shared/node/environment.ts';

const UMASK_VARIABLE = 'JG_AGENT_HQ_UMASK';

export function withOwnUmask(env: IEnvironment): IEnvironment {
  return { ...env, [UMASK_VARIABLE]: process.umask().toString(8) };
}

export function withoutUmask({ [UMASK_VARIABLE]: _umask, ...env }: IEnvironment): IEnvironment {
  return env;
}

/**
 * Calls `start`, which must spawn synchronously, under the umask that the environment carries. In a worker thread, the
 * umask cannot be changed.
 */
export function underUmaskOf<Child>(given: IEnvironment, start: (env: IEnvironment) => Child): Child {
  const umask = given[UMASK_VARIABLE] ?? '';
  const env = withoutUmask(given);
  if (!/^[0-7]{1,3}$/.test(umask) || !isMainThread) return start(env);
  const previous = process.umask(umask);
  try {
    return start(env);
  } finally {
    process.umask(previous);
  }
}
