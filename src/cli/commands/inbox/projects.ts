// `project list`, `add` and `remove`.

import {
  addProject,
  readInboxes,
  removeProject,
  requireProjectNamed,
} from '../../../controller/client/projects/index.ts';
import { atWorkIn } from '../../../controller/contracts/inbox/item-state.ts';
import { requirePerson } from '../../../controller/entries/host.ts';
import { type IInvocation, printEnvelope, printResult, printText, wantsJson } from '../../framework/index.ts';
import { table } from '../../terminal/index.ts';

export async function list(invocation: IInvocation): Promise<undefined> {
  const data = (await readInboxes(invocation.location().env)).map(({ project, state, inbox }) => ({
    ...project,
    state,
    waitingCount: inbox.data.length,
    workingCount: atWorkIn(inbox).length,
  }));
  if (wantsJson(invocation)) return printEnvelope('projects', { data });
  const rows = data.map(({ name, state, waitingCount, workingCount, root }) => ({
    name,
    controller: state,
    needsYou: waitingCount,
    atWork: workingCount,
    path: root,
  }));
  return printText(
    `${rows.length > 0 ? table(rows, 0) : 'There is no project yet. Any command that runs an agent adds its own.'}\n`,
  );
}

export async function add(invocation: IInvocation<{ directory: string | undefined }>): Promise<undefined> {
  const { env, cwd } = invocation.location();
  const project = await addProject(env, invocation.values.directory ?? '.', cwd);
  return printResult(invocation, 'project', project, () => `${project.root} is the project ${project.name}.`);
}

export async function remove(invocation: IInvocation<{ name: string }>): Promise<undefined> {
  const { env } = invocation.location();
  const project = requireProjectNamed(env, invocation.values.name);
  await requirePerson('remove a project', project.stateRoot, false);
  removeProject(env, project);
  return printResult(
    invocation,
    'project',
    project,
    () => `${project.name} is removed from the list. Its records stay in ${project.stateRoot}.`,
  );
}
