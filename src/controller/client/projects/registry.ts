// The registry of a user's projects: one small file for each state root that a controller has been served from.

import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { ensurePrivateDirectory, readRecord, unlessMissing, writePrivateFile } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { IProject } from '../../contracts/inbox/projects.ts';
import { statePaths } from '../../system/state-root.ts';
import { stateHome } from '../location.ts';

type IEntry = Pick<IProject, 'stateRoot' | 'allowedRoots'> & { addedAt: number };

export function registryFolder(env: IEnvironment): string {
  return join(stateHome(env), 'projects');
}

export function projectIdOf(stateRoot: string): string {
  return sha256(stateRoot).slice(0, 12);
}

/** `stateRoot` and `allowedRoots` must be real paths. */
export function registerProject(env: IEnvironment, stateRoot: string, allowedRoots: string[]): void {
  const path = join(registryFolder(env), `${projectIdOf(stateRoot)}.json`);
  ensurePrivateDirectory(registryFolder(env));
  writePrivateFile(
    path,
    JSON.stringify({ stateRoot, allowedRoots, addedAt: readRecord<IEntry>(path)?.addedAt ?? Date.now() }),
  );
}

export function forgetProject(env: IEnvironment, { id }: IProject): void {
  rmSync(join(registryFolder(env), `${id}.json`), { force: true });
}

function simplify(name: string): string {
  return name
    .normalize()
    .trim()
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{M}._]+/gu, '-')
    .replace(/^-+|-+$/g, '');
}

/**
 * Lists the projects whose controllers have run, by name. Of two folders with one name, the one that came later gets its parent's
 * name in front.
 *
 * @example
 * for (const { name, stateRoot } of listProjects()) console.log(name, stateRoot);
 */
export function listProjects(env: IEnvironment = process.env): IProject[] {
  const folder = registryFolder(env);
  const entries = (unlessMissing(() => readdirSync(folder)) ?? [])
    .flatMap((name) => (name.endsWith('.json') && readRecord<IEntry>(join(folder, name))) || [])
    .filter(({ stateRoot }) => existsSync(stateRoot))
    .sort((a, b) => a.addedAt - b.addedAt);
  const taken = new Set<string>();
  const projects = entries.map(({ stateRoot, allowedRoots }): IProject => {
    const [root = ''] = allowedRoots;
    const id = projectIdOf(stateRoot);
    const own = simplify(basename(root)) || 'project';
    const name =
      [own, simplify(`${basename(dirname(root))}-${own}`)].find((each) => !taken.has(each)) ??
      `${own}-${id.slice(0, 6)}`;
    taken.add(name);
    return { id, name, root, allowedRoots, stateRoot };
  });
  return projects.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function findProjectNamed(projects: readonly IProject[], given: string): IProject | undefined {
  return projects.find(({ name }) => name === simplify(given)) ?? projects.find(({ id }) => id === given.trim());
}

export function requireProjectNamed(env: IEnvironment, given: string): IProject {
  const projects = listProjects(env);
  const found = findProjectNamed(projects, given);
  if (found) return found;
  if (projects.length === 0)
    throw invalidRequest('There is no project yet. Any command that runs an agent adds its own.');
  const names = projects.map(({ name }) => name).join(', ');
  throw new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no project "${given}". There is: ${names}.`);
}

/** The labels of the default state roots that no controller of this version has served, and so has not registered. */
export function listUnregistered(env: IEnvironment): string[] {
  const home = stateHome(env);
  return (unlessMissing(() => readdirSync(home)) ?? []).flatMap((name): string[] => {
    const { database, variables } = statePaths(join(home, name));
    return /-[\da-f]{12}$/.test(name) && !existsSync(variables) && existsSync(database) ? [name.slice(0, -13)] : [];
  });
}
