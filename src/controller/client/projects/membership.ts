// Adds a project to the registry, and takes one out.

import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { conflict, invalidRequest } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IProject } from '../../contracts/inbox/projects.ts';
import { createLink } from '../link.ts';
import { locate } from '../location.ts';
import { processStateOf } from './reach.ts';
import { forgetProject, listProjects, registerProject } from './registry.ts';
import { knownVariables, recordVariables } from './variables.ts';

/** Starts the controller of the project that a folder is in, unless it runs, and registers it. `given` may start with `~`. */
export async function addProject(env: IEnvironment, given: string, cwd: string): Promise<IProject> {
  const directory = resolve(
    cwd,
    given.trim().replace(/^~(?=$|\/)/, () => env.HOME || homedir()),
  );
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory())
    throw invalidRequest(`${directory} is no folder on this machine.`);
  const { JG_AGENT_HQ_STATE_ROOT: _named, ...others } = env;
  const found = locate({ cwd: directory, env: others });
  if (found.project === undefined)
    throw invalidRequest(`${directory} is too wide to be a project. Choose a repository's folder.`);
  const location = { ...found, env: knownVariables(found.stateRoot, found.env) };
  const { stateRoot, allowedRoots } = (await createLink(location, { onWarning: () => undefined })({ kind: 'status' }))
    .result;
  // A controller of an older version, or one inside another program, has not registered itself.
  registerProject(env, stateRoot, allowedRoots);
  recordVariables(stateRoot, location.env);
  return listProjects(env).find((each) => each.stateRoot === stateRoot) as IProject;
}

export function removeProject(env: IEnvironment, project: IProject): void {
  if (processStateOf(project) !== 'stopped')
    throw conflict(
      `The controller of ${project.name} is running, so what its agents ask would be hidden. Stop it first.`,
    );
  forgetProject(env, project);
}
