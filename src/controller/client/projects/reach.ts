// Reaches the controllers of other projects than the one that a client is in.

import { existsSync } from 'node:fs';
import { HqError, hasErrorCode } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IHqRequest, IHqResponse, IRequester } from '../../contracts/commands.ts';
import type { IProject } from '../../contracts/inbox/projects.ts';
import { findProcess, isSuspended } from '../../system/process-table.ts';
import { readOwner, statePaths } from '../../system/state-root.ts';
import { type ILocation, locate } from '../location.ts';
import { requestOwner, requireOwner } from '../socket.ts';
import { knownVariables } from './variables.ts';

/** How long a controller has to answer a request that takes no time, before it counts as frozen. */
export const ANSWER_MS = 1500;
/** How long a controller that was started only to be read stays. */
const BRIEF_IDLE_SECONDS = 3;

/** The location of a client that works in a project, from wherever it runs. Its threads get the variables that the project knows. */
export function locateProject({ root, stateRoot, allowedRoots }: IProject, env: IEnvironment): ILocation {
  const location = locate({ cwd: root, stateRoot, workspaceRoot: root, env: knownVariables(stateRoot, env) });
  return {
    ...location,
    isWorkspaceChosen: false,
    otherRoots: allowedRoots.slice(1).filter(existsSync),
    allowedRoot: () => root,
  };
}

/** A requester that neither starts the controller nor retries, and sends no environment. */
export function requesterOf({ stateRoot }: IProject): IRequester {
  const send = async (request: IHqRequest, signal?: AbortSignal): Promise<IHqResponse> =>
    requestOwner(stateRoot, requireOwner(stateRoot), request, { signal });
  return send as IRequester;
}

/** How a project's controller stands, as far as its process shows. */
export function processStateOf({ stateRoot }: Pick<IProject, 'stateRoot'>): 'running' | 'stopped' | 'not-answering' {
  const owner = readOwner(stateRoot);
  if (owner === null || owner === 'unreadable' || !findProcess(owner.pid)) return 'stopped';
  return isSuspended(owner.pid) ? 'not-answering' : 'running';
}

export function notAnswering({ name }: IProject): HqError {
  return new HqError('JG_AGENT_HQ_TRANSPORT_FAILED', `The controller of ${name} is not answering.`);
}

/** The error for a project whose folder was deleted or moved. Undefined while the folder is there. */
export function missingFolderOf({ name, root }: IProject): HqError | undefined {
  if (existsSync(root)) return undefined;
  return new HqError(
    'JG_AGENT_HQ_NOT_FOUND',
    `The folder of ${name} is gone: ${root}. If it has moved, run "jg-agent-hq project-attach" in its new place. Otherwise "jg-agent-hq project remove ${name}" takes it off the list.`,
  );
}

export async function startProject(project: IProject, env: IEnvironment, idleSeconds?: number): Promise<void> {
  const missing = missingFolderOf(project);
  if (missing) throw missing;
  const { startController } = await import('../autostart.ts');
  await startController(locateProject(project, env), idleSeconds).catch((error: unknown): void => {
    if (!hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_OWNED')) throw error;
  });
}

/**
 * Makes sure that a project can be read: a stopped controller is started, and exits a few seconds after its last request. It throws
 * for one that is frozen, or that would take up unfinished jobs or schedules.
 */
export async function wakeToRead(project: IProject, env: IEnvironment): Promise<void> {
  if (processStateOf(project) === 'not-answering') throw notAnswering(project);
  const isRunning = await requesterOf(project)({ kind: 'inbox' }, AbortSignal.timeout(2 * ANSWER_MS)).then(
    Boolean,
    (error: unknown): boolean => {
      if (hasErrorCode(error, 'JG_AGENT_HQ_TRANSPORT_FAILED')) throw notAnswering(project);
      // A controller of an older version refuses the request.
      return !hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING');
    },
  );
  if (isRunning) return;
  if (existsSync(statePaths(project.stateRoot).due))
    throw new HqError(
      'JG_AGENT_HQ_RUNTIME_NOT_RUNNING',
      `${project.name} is stopped, and reading it would set its jobs or schedules going.`,
    );
  await startProject(project, env, BRIEF_IDLE_SECONDS);
}
