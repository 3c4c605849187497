// A project's default state root is named for its path, so after a rename the project gets another. This finds the old one.

import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { unlessMissing } from '../../shared/node/files.ts';
import { folderIdentity, readProjects } from '../system/project-identity.ts';
import { statePaths } from '../system/state-root.ts';
import { type ILocation, ownerOfWorktree, stateHome } from './location.ts';

export interface IFormerHome {
  /** Where the project was. */
  from: string;
  stateRoot: string;
}

function listFolder(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** A move to another disk changes the folder's inode, but Git's records of its worktrees still lead to their state root. */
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

/** The place and the state root that this project had under another name, if its threads are still there. */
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
