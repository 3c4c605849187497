// A version manager chooses a CLI by the folder that it starts in. So a process that serves no single workspace, such
// as Codex's server, starts in the project, whose path travels in the environment.

import { existsSync } from 'node:fs';
import type { IEnvironment } from '../../shared/node/environment.ts';

const PROJECT_VARIABLE = 'JG_AGENT_HQ_PROJECT';

export function inProject(env: IEnvironment, directory: string | undefined): IEnvironment {
  return { ...env, [PROJECT_VARIABLE]: directory };
}

/**
 * The project's folder, or `/` when there is none. The shared temporary folder would not do, since a CLI would load
 * settings that anyone can plant there.
 */
export function projectDirectoryOf({ [PROJECT_VARIABLE]: directory }: IEnvironment): string {
  return directory && existsSync(directory) ? directory : '/';
}
