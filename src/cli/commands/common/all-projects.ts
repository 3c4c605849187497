// What the commands that take `--all` share.

import { statSync } from 'node:fs';
import { createClient, type HqClient, statePaths } from '../../../controller/client/index.ts';
import { listProjects, locateProject, processStateOf, wakeToRead } from '../../../controller/client/projects/index.ts';
import type { IProject } from '../../../controller/contracts/inbox/projects.ts';
import { toHqError } from '../../../shared/base/errors.ts';
import { type IInvocation, isAboveProjects, printWarning } from '../../framework/index.ts';

/** Each may start a controller. */
const READ_AT_ONCE = 4;

export interface IAnswers<Result> {
  answers: { project: IProject; result: Result }[];
  /** The projects that could not be read. */
  unread: { project: string; problem: string }[];
}

export function wantsAll(invocation: IInvocation<{ all?: boolean }>): boolean {
  if (invocation.values.all) return true;
  const location = invocation.location();
  return isAboveProjects(location) && listProjects(location.env).length > 0;
}

/** A command line that does the same from any folder. */
export function fromAnywhere(command: string, { name }: IProject): string {
  return `${command} --project ${name}`;
}

/**
 * Reads something from every project, and warns of those that cannot be read. With `isNeeded`, a stopped project that passes it is
 * started for a moment. Without, stopped projects are left out.
 */
export async function readEveryProject<Result>(
  invocation: IInvocation,
  read: (hq: HqClient) => Promise<Result>,
  isNeeded: (project: IProject) => boolean = () => false,
): Promise<IAnswers<Result>> {
  const { env } = invocation.location();
  const wanted = listProjects(env).filter((project) => processStateOf(project) !== 'stopped' || isNeeded(project));
  const all: IAnswers<Result> = { answers: [], unread: [] };
  const queue = [...wanted];
  const readNext = async (): Promise<void> => {
    for (let project = queue.shift(); project; project = queue.shift()) {
      try {
        await wakeToRead(project, env);
        await using hq = createClient(locateProject(project, env), { autoStart: false, onWarning: () => undefined });
        all.answers.push({ project, result: await read(hq) });
      } catch (error) {
        all.unread.push({ project: project.name, problem: toHqError(error).message });
        printWarning(`${project.name} is left out. ${toHqError(error).message}`);
      }
    }
  };
  await Promise.all(Array.from({ length: READ_AT_ONCE }, readNext));
  all.answers.sort((a, b) => wanted.indexOf(a.project) - wanted.indexOf(b.project));
  return all;
}

/** Whether a stopped project may have done anything since a time. */
export function wasUsedSince({ stateRoot }: IProject, since: number = 0): boolean {
  const { database, due } = statePaths(stateRoot);
  const changedAt = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? -1;
  return Math.max(changedAt(database), changedAt(`${database}-wal`)) >= since || changedAt(due) >= 0;
}
