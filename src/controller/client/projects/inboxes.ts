// Reads the inbox of every project: from its controller where that answers, and else from the copy in its state root.

import { AwakeTimer } from '../../../shared/base/async.ts';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { readRecord } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { IInbox, IInboxItem, IInboxWork } from '../../contracts/inbox/inbox.ts';
import { awaitsReply, byUrgency } from '../../contracts/inbox/item-state.ts';
import type { IProject, IProjectInbox } from '../../contracts/inbox/projects.ts';
import { statePaths } from '../../system/state-root.ts';
import { ANSWER_MS, processStateOf, requesterOf } from './reach.ts';
import { listProjects } from './registry.ts';

type ISavedInbox = Pick<IInbox, 'data' | 'isTruncated' | 'working'>;

/** The item for work that was under way when its controller stopped. */
function leftBehind({ id, subject, since }: IInboxWork): IInboxItem {
  const common = { id, subject, since, detail: null };
  if (subject.type === 'thread')
    return {
      ...common,
      kind: 'uncertain',
      threadId: subject.id,
      summary: 'Its controller died during a turn',
      nextCommand: `jg-agent-hq show ${subject.name}`,
    };
  const nextCommand = `jg-agent-hq ${subject.type} ${subject.type === 'task' ? 'resume' : 'wait'} ${subject.id.slice(0, 8)}`;
  return {
    ...common,
    kind: 'paused',
    threadId: null,
    summary: 'It waits for its controller to be started',
    nextCommand,
  };
}

/** A project's inbox as its controller last recorded it. The approvals of one that has stopped have ended with their agents. */
export function recordedInbox(project: IProject, state: 'stopped' | 'not-answering'): IProjectInbox {
  const saved = readRecord<ISavedInbox>(statePaths(project.stateRoot).inbox) ?? {
    data: [],
    isTruncated: false,
    working: [],
  };
  const outlasts = (item: IInboxItem): boolean => !awaitsReply(item) || item.subject.type === 'task';
  const inbox =
    state === 'stopped'
      ? {
          ...saved,
          data: [...saved.data.filter(outlasts), ...saved.working.map(leftBehind)].sort(byUrgency),
          working: [],
        }
      : saved;
  return {
    project,
    state,
    inbox: { ...inbox, ended: [], revision: sha256(`${state} ${JSON.stringify(inbox)}`).slice(0, 16) },
  };
}

/** Reads one project's inbox, and starts no controller. With `afterRevision`, it waits up to `waitMs` for a change. */
export async function readProjectInbox(
  project: IProject,
  {
    afterRevision,
    waitMs = 0,
    signal,
  }: { afterRevision?: string | undefined; waitMs?: number; signal?: AbortSignal } = {},
): Promise<IProjectInbox> {
  const state = processStateOf(project);
  if (state !== 'running') return recordedInbox(project, state);
  const overdue = new AbortController();
  const timer = new AwakeTimer(waitMs + ANSWER_MS, () => overdue.abort());
  try {
    const ended = signal ? AbortSignal.any([signal, overdue.signal]) : overdue.signal;
    const { result } = await requesterOf(project)({ kind: 'inbox', afterRevision, timeoutMs: waitMs }, ended);
    return { project, state, inbox: result };
  } catch (error) {
    const isGone =
      hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING') ||
      (hasErrorCode(error, 'JG_AGENT_HQ_TRANSPORT_FAILED') && !overdue.signal.aborted);
    return recordedInbox(project, isGone ? 'stopped' : 'not-answering');
  } finally {
    timer.clear();
  }
}

/**
 * Reads what needs a person in every project. It starts no controller, and a frozen one is given up after a moment.
 *
 * @example
 * for (const { project, inbox } of await readInboxes())
 *   for (const { summary, subject } of inbox.data) console.log(project.name, subject.name, summary);
 */
export function readInboxes(env: IEnvironment = process.env): Promise<IProjectInbox[]> {
  return Promise.all(listProjects(env).map((project) => readProjectInbox(project)));
}
