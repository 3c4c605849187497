// Each worktree has variables of its own, and each environment costs a server of over 100 MB. So those variables are
// kept out of the server's environment, and set for the thread's commands.

import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { ISessionRequest } from '../port.ts';

export function serverEnvironment({ env, worktreeEnvNames }: ISessionRequest): IEnvironment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !worktreeEnvNames.includes(name)));
}

export function worktreeConfig({ env, worktreeEnvNames }: ISessionRequest): object {
  return Object.fromEntries(worktreeEnvNames.map((name) => [`shell_environment_policy.set.${name}`, env[name]]));
}
