import { useMemo, useState } from 'preact/hooks';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import { messageOf } from '../../../shared/ui/hooks.ts';
import type { IThreadSummary } from '../../contracts/history/sessions.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { type Project, useProject } from './project.ts';
import { useControllerQuery, usePolling } from './queries.ts';

/** How often the sessions that other programs write are listed, since most of what they do causes no event. */
const LIST_MS = 3000;
const PAGE = 40;

/** A row of the session list: one of the controller's threads, or a session that another program started. */
export interface ISessionRow {
  link: string;
  title: string;
  preview: string | null;
  provider: string;
  state: string;
  isExternal: boolean;
  needsPerson: boolean;
  updatedAt: number;
}

export interface ISessionList {
  /** Undefined until the first answer. */
  rows: ISessionRow[] | undefined;
  /** False until the saved sessions have come too. */
  isComplete: boolean;
  errors: string[];
  /** Loads older sessions. Undefined when all are shown. */
  showMore: (() => void) | undefined;
}

/** A thread's state for a person. One at rest shows what the inbox has of it, so that a failure does not look idle. */
export function stateOfThread({ inbox }: Project, { id, state, pausedCount, isArchived }: IManagedThread): string {
  if (isArchived) return 'archived';
  if (state !== 'idle' && state !== 'closed') return state;
  const trouble = inbox.data.find(
    ({ threadId, kind }) => threadId === id && (kind === 'uncertain' || kind === 'failed'),
  );
  return trouble?.kind ?? (pausedCount > 0 ? 'paused' : state);
}

function ofThread(project: Project, thread: IManagedThread, session: IThreadSummary | undefined): ISessionRow {
  const { id, name: title, provider, updatedAt } = thread;
  return {
    link: project.href('thread', id),
    title,
    // A delegated turn opens with our instructions to the agent, which say nothing about the work.
    preview: session?.preview?.replace(/^\[jg-agent-hq\] .*/s, 'in a task') ?? null,
    provider,
    state: stateOfThread(project, thread),
    isExternal: false,
    needsPerson: project.inbox.data.some(({ threadId }) => threadId === id),
    updatedAt,
  };
}

function ofSession(
  project: Project,
  { provider, nativeId, name, preview, state, updatedAt }: IThreadSummary,
): ISessionRow {
  const link = project.href('session', provider, nativeId);
  const title = name ?? preview ?? 'New session';
  return {
    link,
    title,
    preview: name ? preview : null,
    provider,
    state,
    isExternal: true,
    needsPerson: state === 'waiting',
    updatedAt,
  };
}

interface ISaved {
  provider: string;
  sessions: IThreadSummary[];
  error?: string;
  /** Whether other programs write its sessions, so that they have to be listed again from time to time. */
  isShared: boolean;
}

async function readSaved({ hq }: Project, provider: string, count: number): Promise<ISaved> {
  const sessions: IThreadSummary[] = [];
  try {
    for await (const session of hq.sessions.list({ provider })) if (sessions.push(session) > count) break;
    return {
      provider,
      sessions,
      isShared: (await hq.provider(provider).capabilities()).operations.sharedHistory?.state === 'supported',
    };
  } catch (error) {
    const isAbsent = hasErrorCode(error, 'JG_AGENT_HQ_PROVIDER_MISSING', 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE');
    return {
      provider,
      sessions,
      isShared: !isAbsent && hasErrorCode(error, 'JG_AGENT_HQ_TRANSPORT_FAILED'),
      ...(!isAbsent && { error: messageOf(error) }),
    };
  }
}

/** Lists threads and sessions, newest first. Saved sessions are slow to list, so live ones are loaded separately. */
export function useSessions(): ISessionList {
  const project = useProject();
  const [wanted] = useState({ count: PAGE });
  const live = useControllerQuery(
    'live',
    () => Promise.all([project.hq.threads.list(), project.read({ kind: 'active-sessions', includeIdle: true })]),
    'sessions',
  );
  const readAll = (): Promise<ISaved[]> =>
    Promise.all(project.status.providers.map(({ provider }) => readSaved(project, provider, wanted.count)));
  const saved = useControllerQuery('saved', readAll, 'terminals');
  usePolling(async (): Promise<void> => {
    const before = saved.value;
    const now = await Promise.all(
      (before ?? []).map((each) => (each.isShared ? readSaved(project, each.provider, wanted.count) : each)),
    );
    if (before && saved.value === before && JSON.stringify(now) !== JSON.stringify(before)) {
      saved.setValue(now);
      live.reload();
    }
  }, LIST_MS);
  const { inbox } = project;
  const all = useMemo((): ISessionRow[] | undefined => {
    if (!live.value) return undefined;
    const [threads, active] = live.value;
    const keyOf = ({ provider, nativeId }: { provider: string; nativeId: string | null }): string =>
      `${provider} ${nativeId}`;
    const sessions = new Map(
      [...active.data, ...(saved.value ?? []).flatMap((each) => each.sessions)].map((each) => [keyOf(each), each]),
    );
    for (const each of active.data)
      sessions.set(keyOf(each), { ...each, preview: sessions.get(keyOf(each))?.preview ?? null });
    const own = threads
      .filter(({ state }) => state !== 'failed')
      .map((thread) => ofThread(project, thread, sessions.get(keyOf(thread))));
    for (const thread of threads) sessions.delete(keyOf(thread));
    return [...own, ...[...sessions.values()].map((each) => ofSession(project, each))].sort(
      (a, b) => b.updatedAt - a.updatedAt,
    );
  }, [live.value, saved.value, inbox]);
  const rows = all?.filter((row, index) => index < wanted.count || row.needsPerson || row.state === 'running');
  const showMore = (): void => {
    wanted.count += PAGE;
    saved.reload();
  };
  const hasMore = saved.value?.some(({ sessions }) => sessions.length > wanted.count) || all?.length !== rows?.length;
  return {
    rows,
    isComplete: rows !== undefined && saved.value !== undefined,
    errors: [live.error, ...(saved.value ?? []).map(({ error }) => error)].flatMap((error) => error ?? []),
    showMore: hasMore ? showMore : undefined,
  };
}
