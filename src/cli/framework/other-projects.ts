// Runs a command in the project that it is about: the one that `--project` or `PROJECT/NAME` names, or the one that has an ID.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type ILocation, locate } from '../../controller/client/location.ts';
import {
  findProjectNamed,
  listProjects,
  missingFolderOf,
  processStateOf,
  readInboxes,
  readProjectInbox,
  requesterOf,
  requireProjectNamed,
} from '../../controller/client/projects/index.ts';
import type { IProject } from '../../controller/contracts/inbox/projects.ts';
import { HqError, hasErrorCode, invalidRequest } from '../../shared/base/errors.ts';
import { isInside } from '../../shared/node/files.ts';
import type { ICommand, IInvocation } from './command.ts';
import { printNote } from './output.ts';

type ICall = IInvocation<Record<string, unknown>>;
type IRun = (invocation: ICall) => Promise<number | undefined>;

const ID_PREFIX = /^[\da-f]{4,8}$|^[\da-f]{8}-[\da-f-]{0,27}$/;
const SEARCH_MS = 1500;

function isInRepository({ project, isStateRootChosen, isWorkspaceChosen }: ILocation): boolean {
  return isStateRootChosen || isWorkspaceChosen || (project !== undefined && existsSync(join(project, '.git')));
}

/** Whether a command runs in the home folder, or in one that holds projects, and so in no project of its own. */
export function isAboveProjects(location: ILocation): boolean {
  const { project, env } = location;
  if (isInRepository(location)) return false;
  return project === undefined || listProjects(env).some(({ root }) => root !== project && isInside(project, root));
}

function movedTo(project: IProject, invocation: ICall): ICall {
  const { root, stateRoot } = project;
  const missing = missingFolderOf(project);
  if (missing && processStateOf(project) === 'stopped') throw missing;
  const { cwd, env } = invocation.location();
  const location = locate({ cwd: root, env, stateRoot, workspaceRoot: root });
  const { workspaceRoot } = invocation.roots;
  const chosen =
    workspaceRoot === undefined
      ? { ...location, isWorkspaceChosen: false }
      : locate({ cwd, env, stateRoot, workspaceRoot });
  return { ...invocation, project: root, location: (): ILocation => ({ ...chosen, cwd, isStateRootChosen: true }) };
}

async function hasId(project: IProject, prefix: string): Promise<boolean> {
  const state = processStateOf(project);
  if (state !== 'running')
    return (await import('../../controller/entries/stored-ids.ts')).hasStoredId(project.stateRoot, prefix);
  const request = requesterOf(project);
  const signal = AbortSignal.timeout(SEARCH_MS);
  if ((await request({ kind: 'find-ids', prefix }, signal)).result.data.length > 0) return true;
  const { data } = (await request({ kind: 'active-sessions', includeIdle: true }, signal)).result;
  return data.some(({ nativeId }) => nativeId.startsWith(prefix));
}

/** The one of these projects that has an ID. Running ones are asked first, since they have nearly all that people answer. */
async function findOwner(projects: IProject[], prefix: string): Promise<IProject | undefined> {
  for (const isRunning of [true, false]) {
    const asked = projects.filter((project) => (processStateOf(project) === 'running') === isRunning);
    const answers = await Promise.all(asked.map((project) => hasId(project, prefix).catch(() => false)));
    const owners = asked.filter((_project, at) => answers[at]);
    if (owners.length > 1)
      throw invalidRequest(
        `An ID starts with "${prefix}" in ${owners.map(({ name }) => name).join(' and ')}. Give more of it, or add --project.`,
      );
    if (owners[0]) return owners[0];
  }
  return undefined;
}

async function notInAnyProject(projects: IProject[], given: string): Promise<HqError> {
  const inboxes = await Promise.all(projects.map((project) => readProjectInbox(project)));
  const meant = inboxes.filter(({ inbox }) => inbox.data.some(({ subject }) => subject.name === given));
  const example = meant.map(({ project }) => `${project.name}/${given}`).join(' or ') || 'PROJECT/NAME';
  const message = `No project has the ID "${given}". Outside a project, a name needs its project, as in ${example}. See "jg-agent-hq inbox".`;
  return new HqError('JG_AGENT_HQ_NOT_FOUND', message);
}

async function runWhereIdIs(given: string, invocation: ICall, run: IRun): Promise<number | undefined> {
  const location = invocation.location();
  const isOutside = isAboveProjects(location);
  const others = listProjects(location.env).filter(({ stateRoot }) => stateRoot !== location.stateRoot);
  const find = async (): Promise<IProject | undefined> =>
    ID_PREFIX.test(given) ? findOwner(others, given) : undefined;
  // No controller is started for a folder that has never had one, only to hear that it lacks the ID.
  if (isOutside || !existsSync(location.stateRoot)) {
    const owner = await find();
    if (owner) return run(movedTo(owner, invocation));
    if (isOutside && !existsSync(location.stateRoot)) throw await notInAnyProject(others, given);
    return run(invocation);
  }
  try {
    return await run(invocation);
  } catch (error) {
    const owner = hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND') ? await find() : undefined;
    if (!owner) throw error;
    return run(movedTo(owner, invocation));
  }
}

async function mentionWhatWaits(location: ILocation, isForAll: boolean): Promise<void> {
  if (isInRepository(location) && !isForAll) return;
  const others = (await readInboxes(location.env)).filter(
    ({ project }) => isForAll || project.stateRoot !== location.stateRoot,
  );
  const names = others.filter(({ inbox }) => inbox.data.length > 0).map(({ project }) => project.name);
  if (names.length > 0) printNote(`Something needs you in ${names.join(', ')}. See "jg-agent-hq inbox".`);
}

export async function runInItsProject(command: ICommand, invocation: ICall, run: IRun): Promise<number | undefined> {
  const { project, roots, values } = invocation;
  const location = invocation.location();
  if (project !== undefined) {
    if (roots.stateRoot !== undefined) throw invalidRequest('Give --project or --state-root, not both.');
    return run(movedTo(requireProjectNamed(location.env, project), invocation));
  }
  const key = Object.keys(command.args).find((each) => command.args[each]?.completes === 'thread') ?? '';
  const given = typeof values[key] === 'string' ? values[key].trim() : '';
  const [, prefix, name] = /^([^/]+)\/([^/]+)$/.exec(given) ?? [];
  // For the other commands, what comes before a slash may be a batch.
  const named =
    prefix &&
    (command.findsIdsAnywhere
      ? requireProjectNamed(location.env, prefix)
      : findProjectNamed(listProjects(location.env), prefix));
  if (named) return run(movedTo(named, { ...invocation, values: { ...values, [key]: name } }));
  if (command.findsIdsAnywhere && given && !location.isStateRootChosen)
    return runWhereIdIs(given.toLowerCase(), invocation, run);
  try {
    return await run(invocation);
  } finally {
    if (command.listsWork) await mentionWhatWaits(location, values.all === true).catch(() => undefined);
  }
}
