// Finds the state root that a project had before its folder was renamed or moved. A default state root is named for the
// project's path, so the project would otherwise start afresh in a new one.

import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { unlessMissing } from '../../shared/node/files.ts';
import { folderIdentity, readProjects } from '../system/project-identity.ts';
import { statePaths } from '../system/state-root.ts';
import { type ILocation, ownerOfWorktree, stateHome } from './location.ts';

export interface IFormerHome {
  /** The project's old path. */
  from: string;
  stateRoot: string;
}

function listFolder(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/**
 * Finds old locations through the project's worktrees. A move to another disk changes the folder's inode, but Git's
 * worktree records still lead to the state root.
 */
function ownersOfWorktrees(project: string): IFormerHome[] {
  const records = statSync(join(project, '.git'), { throwIfNoEntry: false })?.isDirectory()
    ? listFolder(join(project, '.git/worktrees'))
    : [];
  return records.flatMap((record) => {
    const link = unlessMissing(() => readFileSync(join(record, 'gitdir'), 'utf8'));
    const owner = link === null ? undefined : ownerOfWorktree(dirname(resolve(record, link.trim())));
    return owner && !existsSync(owner.project) ? { from: owner.project, stateRoot: owner.stateRoot } : [];
  });
}

/** The old path and state root of this project, if it has moved and that state root still exists. */
export function findFormerHome({ project, stateRoot, isStateRootChosen, env }: ILocation): IFormerHome | undefined {
  const identity = project && folderIdentity(project);
  if (!project || !identity) return undefined;
  const byIdentity = (isStateRootChosen ? [stateRoot] : listFolder(stateHome(env))).flatMap((root) =>
    Object.entries(readProjects(root))
      .filter(([path, known]) => known === identity && path !== project)
      .map(([from]) => ({ from, stateRoot: root })),
  );
  const candidates = [...byIdentity, ...ownersOfWorktrees(project)];
  // A folder that is reached by two paths, as through a bind mount, has not moved.
  const hasMoved = ({ from }: IFormerHome): boolean =>
    folderIdentity(from) !== identity || realpathSync(from) === project;
  const isOurs = (each: IFormerHome): boolean =>
    isStateRootChosen ? each.stateRoot === stateRoot : dirname(each.stateRoot) === stateHome(env);
  return candidates.find((each) => hasMoved(each) && isOurs(each) && existsSync(statePaths(each.stateRoot).database));
}
