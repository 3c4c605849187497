// Turns the projects' inboxes into the one list that `inbox` prints.

import { realpathSync } from 'node:fs';
import {
  listProjects,
  missingFolderOf,
  projectIdOf,
  readProjectInbox,
} from '../../../controller/client/projects/index.ts';
import type { IInboxItem } from '../../../controller/contracts/inbox/inbox.ts';
import { awaitsReply, byUrgency } from '../../../controller/contracts/inbox/item-state.ts';
import type { IProject, IProjectInbox } from '../../../controller/contracts/inbox/projects.ts';
import { revealed } from '../../../shared/base/revealed.ts';
import { ago } from '../../../shared/base/time.ts';
import { unlessMissing } from '../../../shared/node/files.ts';
import { type IInvocation, oneLine } from '../../framework/index.ts';

const DETAIL_WIDTH = 200;

/** An item whose `nextCommand` works from any folder. */
export type IRow = IInboxItem & { project: string };

/** The projects that a command is about: all of them, unless it names one. A state root that it names need not be registered. */
export function chosenProjects(invocation: IInvocation): IProject[] {
  const { env, stateRoot, isStateRootChosen, cwd } = invocation.location();
  const all = listProjects(env);
  if (!isStateRootChosen) return all;
  const real = unlessMissing(() => realpathSync(stateRoot)) ?? stateRoot;
  const own = all.find((each) => each.stateRoot === real) ?? {
    id: projectIdOf(real),
    name: '',
    root: cwd,
    allowedRoots: [cwd],
    stateRoot: real,
  };
  return (invocation.project ?? invocation.roots.stateRoot) ? [own] : [...new Set([own, ...all])];
}

export function readChosen(invocation: IInvocation): Promise<IProjectInbox[]> {
  return Promise.all(chosenProjects(invocation).map((project) => readProjectInbox(project)));
}

export function toRows(inboxes: readonly IProjectInbox[]): IRow[] {
  const rows = inboxes.flatMap(({ project: { name, stateRoot }, inbox }) =>
    inbox.data.map((item): IRow => {
      const needsNoPlace = name && awaitsReply(item) && item.subject.type === 'thread';
      const place = needsNoPlace ? '' : name ? ` --project ${name}` : ` --state-root ${JSON.stringify(stateRoot)}`;
      return { project: name || stateRoot, ...item, nextCommand: item.nextCommand && item.nextCommand + place };
    }),
  );
  return rows.sort(byUrgency);
}

export function describeRow({ id, project, subject, kind, summary, detail, since, nextCommand }: IRow): string {
  return [
    `${project}/${oneLine(subject.name, 60)}: ${kind}, ${ago(since)} (${id.slice(0, 8)})`,
    `  ${summary}${detail ? `: ${oneLine(revealed(detail), DETAIL_WIDTH)}` : '.'}`,
    ...(nextCommand ? [`  Next: ${nextCommand}`] : []),
  ].join('\n');
}

export function describeTrouble({ project, state, inbox }: IProjectInbox): string[] {
  const name = project.name || project.stateRoot;
  const missing = inbox.data.length > 0 && missingFolderOf(project);
  return [
    ...(missing ? [missing.message] : []),
    ...(state === 'not-answering' ? [`${name} is not answering, so this shows what it last recorded.`] : []),
    ...(inbox.isTruncated ? [`${name} has more than are shown.`] : []),
  ];
}
