// Lists saved sessions, of one provider or of all of them in one order.

import { hasErrorCode } from '../../../shared/base/errors.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import type { IThreadSummary } from '../../contracts/history/sessions.ts';
import type { IPage } from '../../contracts/primitives.ts';
import { Cursors } from './cursor.ts';
import type { SessionDirectory } from './directory.ts';

/** For each provider that has more, its own cursor, or null for its start. */
type IPosition = Record<string, string | null>;

/** A provider that is not installed, or keeps no history, has no sessions. */
function emptyWithoutHistory(error: unknown): IPage<IThreadSummary> {
  if (!hasErrorCode(error, 'JG_AGENT_HQ_PROVIDER_MISSING', 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE')) throw error;
  return { data: [], nextCursor: null };
}

/**
 * Picks up to `limit` of the latest sessions from several providers' pages. It stops early when it uses up a page that
 * has a successor, since that next page could hold the next latest session.
 */
function latestOf(pages: IPage<IThreadSummary>[], limit: number): Set<IThreadSummary> {
  const rests = pages.map(({ data }) => [...data]);
  const chosen = new Set<IThreadSummary>();
  const isSpent = (rest: IThreadSummary[], index: number): boolean =>
    rest.length === 0 && pages[index]?.nextCursor !== null;
  while (chosen.size < limit && !rests.some(isSpent)) {
    const [latest] = rests.filter((rest) => rest[0]).sort((a, b) => (b[0]?.updatedAt ?? 0) - (a[0]?.updatedAt ?? 0));
    const row = latest?.shift();
    if (!row) break;
    chosen.add(row);
  }
  return chosen;
}

/** One page of about `limit` sessions, latest first. */
export async function listSessions(
  directory: SessionDirectory,
  request: IHqRequest<'threads' | 'sessions'>,
  limit: number,
): Promise<IPage<IThreadSummary>> {
  const query = { roots: await directory.rootsOf(request.workspaceRoot), search: request.search };
  if (request.provider !== undefined) {
    const cursors = new Cursors<string>(request);
    const { data, nextCursor } = await directory.list(request.provider, { ...query, limit, cursor: cursors.position });
    return { data, nextCursor: cursors.at(nextCursor) };
  }
  const cursors = new Cursors<IPosition>(request);
  const sources = cursors.position
    ? Object.entries(cursors.position)
    : directory.services.registry.statuses().map(({ provider }) => [provider, null] as const);
  const read = ([provider, cursor]: (typeof sources)[number], count: number): Promise<IPage<IThreadSummary>> =>
    directory.list(provider, { ...query, limit: count, cursor: cursor ?? undefined }).catch(emptyWithoutHistory);
  const pages = await Promise.all(sources.map((source) => read(source, limit)));
  const chosen = latestOf(pages, limit);
  const data: IThreadSummary[] = [];
  const next: IPosition = {};
  for (const [index, source] of sources.entries()) {
    const [provider, cursor] = source;
    const whole = pages[index] as IPage<IThreadSummary>;
    const count = whole.data.filter((row) => chosen.has(row)).length;
    if (count === 0 && whole.data.length > 0) {
      next[provider] = cursor;
      continue;
    }
    // A provider's cursor is opaque. To get one that points into the middle of its page, read that page again with a
    // smaller limit.
    const page = count === whole.data.length ? whole : await read(source, count);
    data.push(...page.data);
    if (page.nextCursor !== null) next[provider] = page.nextCursor;
  }
  data.sort((a, b) => b.updatedAt - a.updatedAt);
  return { data, nextCursor: cursors.at(Object.keys(next).length > 0 ? next : null) };
}
