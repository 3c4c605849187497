// The one stream that a page holds: the inbox of every project, and the events of each that is running.

import { basename } from 'node:path';
import { ignore, onAbort } from '../../shared/base/async.ts';
import { delay } from '../../shared/base/retry.ts';
import type { IRequester } from '../contracts/commands.ts';
import type { IInbox } from '../contracts/inbox/inbox.ts';
import type { IPageFrame, IProjectView, ISite } from '../contracts/inbox/page.ts';
import type { IFrame } from './event-stream.ts';

const RESUBSCRIBE_MS = 200;

export interface IPageSource {
  site: ISite;
  projects(): IProjectView[];
  requesterOf(view: IProjectView): IRequester;
  /** Calls `listener` when `projects` or the paired devices may have changed. Returns the function that stops the calls. */
  onChange(listener: (what: 'projects' | 'devices') => void): () => void;
}

/** A project whose events wait for a slow page holds up only its own subscription, which then reports a gap. */
export async function* pageFrames(source: IPageSource, ended: AbortSignal): AsyncGenerator<IFrame, void> {
  const { readable, writable } = new TransformStream<IPageFrame | 'projects', IPageFrame | 'projects'>();
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  const sent = new Map<string, string>();
  const subscribed = new Set<string>();
  let isListDue = false;

  const runningView = (id: string): IProjectView | undefined =>
    source.projects().find(({ project, state }) => project.id === id && state !== 'stopped');
  const relay = async (projectId: string): Promise<void> => {
    subscribed.add(projectId);
    for (let view = runningView(projectId); view && !ended.aborted; view = runningView(projectId)) {
      const over = new AbortController();
      const stopWatching = onAbort(ended, () => over.abort());
      try {
        const { result } = await source.requesterOf(view)(
          { kind: 'subscribe', isPassive: source.site.isShared },
          over.signal,
        );
        onAbort(over.signal, () => void result.return());
        for await (const event of result) await writer.write({ type: 'event', projectId, event });
      } catch {
        // The list of projects tells the page what became of this one.
      }
      over.abort();
      stopWatching();
      await delay(RESUBSCRIBE_MS, ended);
    }
    subscribed.delete(projectId);
  };
  const listProjects = (): IPageFrame => {
    isListDue = false;
    const views = source.projects();
    const stampOf = ({ project, inbox }: IProjectView): string => `${inbox.revision} ${project.name}`;
    const changed = views.filter((view) => sent.get(view.project.id) !== stampOf(view));
    sent.clear();
    for (const view of views) sent.set(view.project.id, stampOf(view));
    for (const { project, state } of views)
      if (state !== 'stopped' && !subscribed.has(project.id)) void relay(project.id);
    return { type: 'projects', site: source.site, ids: [...sent.keys()], changed };
  };

  const stopListening = source.onChange((what): void => {
    if (what === 'projects' && isListDue) return;
    isListDue ||= what === 'projects';
    writer.write(what === 'projects' ? what : { type: what }).catch(ignore);
  });
  onAbort(ended, (): void => {
    stopListening();
    reader.cancel().catch(ignore);
  });
  yield { data: listProjects() };
  for (let next = await reader.read(); !next.done; next = await reader.read())
    yield { data: next.value === 'projects' ? listProjects() : next.value };
}

/** The source of a page that has one controller. It aborts `ended` once that no longer answers. */
export async function singleProjectSource(
  hq: { request: IRequester },
  operatorRef: string,
  ended: AbortController,
): Promise<IPageSource> {
  const request = ((sent, signal) => hq.request(sent, signal)) as IRequester;
  const { stateRoot, allowedRoots } = (await request({ kind: 'status' })).result;
  const [root = '/'] = allowedRoots;
  const project = { id: 'own', name: basename(root), root, allowedRoots, stateRoot };
  const read = async (afterRevision?: string): Promise<IInbox> =>
    (await request({ kind: 'inbox', operatorRef, afterRevision }, ended.signal)).result;
  let inbox = await read();
  const follow = async (listener: (what: 'projects') => void): Promise<void> => {
    while (!ended.signal.aborted) {
      const { revision } = inbox;
      inbox = await read(revision);
      if (inbox.revision === revision) await delay(RESUBSCRIBE_MS, ended.signal);
      else listener('projects');
    }
  };
  return {
    site: { isShared: false, origin: null, deviceId: null },
    projects: () => [{ project, state: 'running', inbox, path: '' }],
    requesterOf: () => request,
    onChange: (listener): (() => void) => {
      follow(listener).catch(() => ended.abort());
      return ignore;
    },
  };
}
