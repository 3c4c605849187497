import { useMemo, useState } from 'preact/hooks';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import { messageOf } from '../../../shared/ui/hooks.ts';
import { href } from '../../../shared/ui/route.ts';
import type { IThreadSummary } from '../../contracts/history/sessions.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IReceiptSummary } from '../../contracts/threads/receipts.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { connection, read } from './connection.ts';
import { useControllerQuery } from './queries.ts';
import { needsReview } from './uncertain-actions.ts';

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
  thread?: IManagedThread;
}

export interface ISessionList {
  /** Undefined until the first answer. */
  rows: ISessionRow[] | undefined;
  errors: string[];
  /** Loads older sessions. Undefined when all are shown. */
  showMore: (() => void) | undefined;
}

export function stateOfThread({ state, pausedCount, isArchived }: IManagedThread): string {
  const isAtRest = state === 'idle' || state === 'closed';
  return isArchived ? 'archived' : isAtRest && pausedCount > 0 ? 'paused' : state;
}

function ofThread(thread: IManagedThread, preview: string | null, uncertain: IReceiptSummary[]): ISessionRow {
  const { id, name: title, provider, updatedAt } = thread;
  const hasUncertainAction = uncertain.some((receipt) => receipt.threadId === id && needsReview(receipt, thread));
  const state = hasUncertainAction && thread.state === 'closed' ? 'uncertain' : stateOfThread(thread);
  const needsPerson = hasUncertainAction || ['waiting', 'uncertain', 'paused'].includes(state);
  return {
    link: href('thread', id),
    title,
    preview,
    provider,
    state,
    isExternal: false,
    needsPerson,
    updatedAt,
    thread,
  };
}

function ofSession({ provider, nativeId, name, preview, state, updatedAt }: IThreadSummary): ISessionRow {
  const title = name ?? preview ?? 'New session';
  const link = href('session', provider, nativeId);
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

async function readSaved(count: number): Promise<{ sessions: IThreadSummary[]; errors: string[]; hasMore: boolean }> {
  const errors: string[] = [];
  let hasMore = false;
  const readOne = async (provider: string): Promise<IThreadSummary[]> => {
    const found: IThreadSummary[] = [];
    try {
      for await (const session of connection.hq.sessions.list({ provider })) if (found.push(session) > count) break;
    } catch (error) {
      if (!hasErrorCode(error, 'JG_AGENT_HQ_PROVIDER_MISSING', 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE'))
        errors.push(messageOf(error));
    }
    hasMore ||= found.length > count;
    return found;
  };
  const sessions = (await Promise.all(connection.status.providers.map(({ provider }) => readOne(provider)))).flat();
  return { sessions, errors, hasMore };
}

/** Lists threads and sessions, newest first. Saved sessions are slow to list, so live ones are loaded separately. */
export function useSessions(): ISessionList {
  const [wanted] = useState({ count: PAGE });
  const live = useControllerQuery(
    'live',
    () =>
      Promise.all([
        connection.hq.threads.list(),
        read({ kind: 'active-sessions', includeIdle: true }),
        read({ kind: 'uncertain-actions', limit: LIMITS.pageSize }),
      ]),
    'sessions',
  );
  const saved = useControllerQuery('saved', () => readSaved(wanted.count), 'terminals');
  const all = useMemo((): ISessionRow[] | undefined => {
    if (!live.value) return undefined;
    const [threads, active, uncertain] = live.value;
    const keyOf = ({ provider, nativeId }: { provider: string; nativeId: string | null }): string =>
      `${provider} ${nativeId}`;
    const sessions = new Map([...active.data, ...(saved.value?.sessions ?? [])].map((each) => [keyOf(each), each]));
    for (const each of active.data)
      sessions.set(keyOf(each), { ...each, preview: sessions.get(keyOf(each))?.preview ?? null });
    const own = threads
      .filter(({ state }) => state !== 'failed')
      .map((thread) => ofThread(thread, sessions.get(keyOf(thread))?.preview ?? null, uncertain.data));
    for (const thread of threads) sessions.delete(keyOf(thread));
    return [...own, ...[...sessions.values()].map(ofSession)].sort((a, b) => b.updatedAt - a.updatedAt);
  }, [live.value, saved.value]);
  const rows = all?.filter((row, index) => index < wanted.count || row.needsPerson || row.state === 'running');
  const showMore = (): void => {
    wanted.count += PAGE;
    saved.reload();
  };
  return {
    rows,
    errors: [live.error ?? [], saved.value?.errors ?? []].flat(),
    showMore: saved.value?.hasMore || all?.length !== rows?.length ? showMore : undefined,
  };
}
