// Works out the project, the workspace and the state root from a working directory and the environment.

import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, resolve } from 'node:path';
import { HqError } from '../../shared/base/errors.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { isInside, unlessMissing } from '../../shared/node/files.ts';
import { withAbsoluteHomes } from '../system/clean-environment.ts';
import { statePaths } from '../system/state-root.ts';
import { readNote } from '../system/worktree-notes.ts';

export interface ILocationOptions {
  /**
   * The controller's private folder. Unless set: `$JG_AGENT_HQ_STATE_ROOT`, or a folder under
   * `$XDG_STATE_HOME/jg-agent-hq` that is named for the project.
   */
  stateRoot?: string | undefined;
  /** Where new threads work. The project unless set. */
  workspaceRoot?: string | undefined;
  /**
   * The working directory. The project is its Git top level, or else the directory itself. Relative paths are resolved
   * from it.
   */
  cwd?: string | undefined;
  /**
   * The environment of the threads that this client opens, and of a controller that it starts. This process's own
   * unless set.
   */
  env?: IEnvironment | undefined;
}

/** A client's project and workspace, and the state root of the controller that it talks to. */
export interface ILocation {
  stateRoot: string;
  /** Whether the state root was named by the caller, and is not the default. */
  isStateRootChosen: boolean;
  /** Whether the workspace was named by the caller, and is not the default. */
  isWorkspaceChosen: boolean;
  cwd: string;
  env: IEnvironment;
  /**
   * Set when `cwd` is in a thread's worktree. `name` is the thread's, and is unknown for a worktree that is still
   * inside its state root.
   */
  worktree: { name: string | undefined } | undefined;
  /** Where new threads work. It throws if that would default to the home directory or `/`. */
  workspaceRoot(): string;
  /** The project's folder, unless that would be the home directory or `/`. */
  project: string | undefined;
  /** The folder that a controller started from here may work in. It throws as `workspaceRoot` does. */
  allowedRoot(): string;
  /** More folders that such a controller may work in. */
  otherRoots?: string[];
}

function canonical(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}

/**
 * The nearest Git top level, or else the directory itself. A repository at the home directory is ignored, since it
 * holds dotfiles.
 */
function findProject(directory: string, isTooWide: (path: string) => boolean): string {
  for (let path = directory; !isTooWide(path); path = dirname(path)) if (existsSync(join(path, '.git'))) return path;
  return directory;
}

/** If a folder is a thread's worktree, gives the project and the state root that it belongs to. */
export function ownerOfWorktree(project: string): { project: string; stateRoot: string; name?: string } | undefined {
  const note = readNote(project);
  if (note) return { project: note.worktree.repositoryRoot, stateRoot: note.stateRoot, name: note.name };
  // A worktree that an earlier version made is inside the state root, until that state root's controller next starts.
  const stateRoot = resolve(project, '../../..');
  const { worktrees, database } = statePaths(stateRoot);
  if (resolve(project, '../..') !== worktrees || !existsSync(database)) return undefined;
  const link = unlessMissing(() => readFileSync(join(project, '.git'), 'utf8'));
  const checkout = link?.match(/^gitdir: (.+)\/\.git\/worktrees\/[^/]+$/m)?.[1];
  return checkout === undefined ? undefined : { project: resolve(project, checkout), stateRoot };
}

/** The folder that holds the default state root of every project. */
export function stateHome({ XDG_STATE_HOME = '', HOME }: IEnvironment): string {
  return join(
    isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : join(canonical(HOME || homedir()), '.local', 'state'),
    'jg-agent-hq',
  );
}

/** A project's state root when none is named. The hash tells apart projects whose folders have the same name. */
export function defaultStateRoot(project: string, env: IEnvironment): string {
  const label =
    basename(project)
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[.-]+|-+$/g, '')
      .slice(0, 24) || 'project';
  const hash = createHash('sha256').update(project).digest('hex').slice(0, 12);
  return join(stateHome(env), `${label}-${hash}`);
}

export function locate(options: ILocationOptions): ILocation {
  const { env = process.env } = options;
  const cwd = canonical(resolve(options.cwd ?? '.'));
  const home = canonical(env.HOME || homedir());
  const isTooWide = (path: string): boolean => isInside(path, home);
  const found = findProject(cwd, isTooWide);
  const owner = ownerOfWorktree(found);
  const project = owner?.project ?? found;
  const stateRoot = options.stateRoot || env.JG_AGENT_HQ_STATE_ROOT;
  const workspace = options.workspaceRoot ? resolve(cwd, options.workspaceRoot) : undefined;

  const checkedProject = (): string => {
    if (!isTooWide(project)) return project;
    const message = `${project} is too wide to be a workspace by default. Change to a project's folder, or name it with --workspace-root.`;
    throw new HqError('JG_AGENT_HQ_ACCESS_DENIED', message);
  };
  // A controller for a project's default state root must be allowed that project, whatever workspace is named.
  const isElsewhere = (path: string): boolean =>
    isTooWide(project) || (Boolean(stateRoot) && !isInside(project, canonical(path)));
  return {
    stateRoot: stateRoot ? resolve(cwd, stateRoot) : (owner?.stateRoot ?? defaultStateRoot(project, env)),
    isStateRootChosen: Boolean(stateRoot),
    isWorkspaceChosen: workspace !== undefined,
    cwd,
    worktree: owner && { name: owner.name },
    env: withAbsoluteHomes(env, cwd),
    project: isTooWide(project) ? undefined : project,
    workspaceRoot: (): string => workspace ?? checkedProject(),
    allowedRoot: (): string => (workspace && isElsewhere(workspace) ? workspace : checkedProject()),
  };
}
