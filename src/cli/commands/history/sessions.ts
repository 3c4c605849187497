// The commands that list and search sessions.

import type { HqClient, ISessionListOptions } from '../../../controller/client/index.ts';
import type { ISearchHit } from '../../../controller/contracts/history/history.ts';
import type { IThreadSummary } from '../../../controller/contracts/history/sessions.ts';
import { LIMITS } from '../../../controller/contracts/limits.ts';
import type { ISessionState } from '../../../controller/contracts/threads/threads.ts';
import {
  type IInvocation,
  printEnvelope,
  printText,
  printWarning,
  UsageError,
  wantsJson,
} from '../../framework/index.ts';
import { HistoryProgress, printLaidOut } from '../../terminal/index.ts';
import { readEveryProject, sessionScope, wantsAll, withClient } from '../common/index.ts';
import type { IPageValues } from '../flags.ts';
import { describeHit, projectSessionTable, sessionTable } from './session-tables.ts';

/** The order of `ps`, in which the sessions that need a person come first. */
const URGENCY: readonly ISessionState[] = ['waiting', 'unknown', 'failed', 'running', 'idle', 'closed'];

type IListValues = IPageValues & { provider: string | undefined };

/** A project also sees, as a terminal's, the agents of any project inside its folder. Those are listed once, as threads. */
async function psOfAll(invocation: IInvocation): Promise<undefined> {
  const { answers, unread } = await readEveryProject(
    invocation,
    async (hq) => (await hq.request({ kind: 'active-sessions', includeIdle: true })).result,
  );
  const all = answers.flatMap(({ project, result }) =>
    result.data.map((session) => ({ ...session, project: project.name })),
  );
  const byId = new Map(
    all
      .sort((a, b) => Number(a.managedId !== null) - Number(b.managedId !== null))
      .map((each) => [each.nativeId, each]),
  );
  const data = [...byId.values()].sort((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state));
  const isTruncated = answers.some(({ result }) => result.isTruncated);
  if (wantsJson(invocation)) return printEnvelope('ps', { data, isTruncated, unread });
  const lines = data.length > 0 ? projectSessionTable(data) : 'No running controller has an open session.';
  return printText(`${lines}\n${isTruncated ? 'There are more.\n' : ''}`);
}

export function ps(invocation: IInvocation<{ all: boolean }>): Promise<undefined> {
  if (wantsAll(invocation)) return psOfAll(invocation);
  return withClient(invocation, async (hq): Promise<undefined> => {
    const { result } = await hq.request({ kind: 'active-sessions', includeIdle: true });
    result.data.sort((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state));
    if (wantsJson(invocation)) return printEnvelope('ps', result);
    if (result.data.length === 0)
      return printText('No session is open. "thread list" and "threads" have the closed ones.\n');
    return printText(`${await sessionTable(hq, result.data)}\n${result.isTruncated ? 'There are more.\n' : ''}`);
  });
}

/** Reads one more session than the limit, which tells whether there are more. */
async function readSaved(hq: HqClient, options: ISessionListOptions, limit: number): Promise<IThreadSummary[]> {
  using _progress = new HistoryProgress(hq);
  const sessions: IThreadSummary[] = [];
  for await (const session of hq.sessions.list(options)) if (sessions.push(session) > limit) break;
  return sessions;
}

/** `threads`. A terminal gets one table. JSON, and any page after the first, is the plain `threads` request. */
export function listSaved(invocation: IInvocation<IListValues & { search: string | undefined }>): Promise<undefined> {
  const { search, limit = LIMITS.defaultPageSize, cursor } = invocation.values;
  const options = { ...sessionScope(invocation), search };
  return withClient(invocation, async (hq): Promise<undefined> => {
    if (wantsJson(invocation) || cursor !== undefined)
      return printLaidOut(
        invocation,
        'threads',
        (await hq.request({ kind: 'threads', ...options, limit, cursor })).result,
      );
    const sessions = await readSaved(hq, options, limit);
    if (sessions.length === 0) return printText('Nothing to show.\n');
    const more = sessions.length > limit ? 'There are more: raise --limit, or add --search.\n' : '';
    return printText(`${await sessionTable(hq, sessions.slice(0, limit))}\n${more}`);
  });
}

/** Prints the hits as they are found, and gives the line that ends the list. */
async function showHits(
  hq: HqClient,
  invocation: IInvocation<IListValues>,
  text: string,
  progress: HistoryProgress,
): Promise<string> {
  const limit = invocation.values.limit ?? LIMITS.defaultPageSize;
  let isPartial = false;
  const hits = hq.sessions.search(text, {
    ...sessionScope(invocation),
    pageSize: Math.min(limit + 1, LIMITS.pageSize),
    onSkipped: ({ provider, nativeId, reason }): void => {
      isPartial = true;
      progress.clear();
      printWarning(`${provider} ${nativeId ?? 'history'} was not searched. ${reason}`);
    },
  });
  let previous: ISearchHit | undefined;
  let count = 0;
  for await (const hit of hits) {
    if (++count > limit) return '\nThere are more: raise --limit.\n';
    progress.clear();
    printText(describeHit(hit, previous));
    previous = hit;
  }
  return previous ? '' : `Nothing was found${isPartial ? ' in the sessions that could be searched' : ''}.\n`;
}

export function search(
  invocation: IInvocation<IListValues & { words: string[]; text: string | undefined }>,
): Promise<undefined> {
  const { words, text: fromFlag, limit, cursor } = invocation.values;
  if (words.length > 0 === (fromFlag !== undefined)) throw new UsageError('Give the text to find once');
  const text = fromFlag ?? words.join(' ');
  return withClient(invocation, async (hq): Promise<undefined> => {
    using progress = new HistoryProgress(hq);
    if (!wantsJson(invocation) && cursor === undefined) {
      const ending = await showHits(hq, invocation, text, progress);
      progress.clear();
      return printText(ending);
    }
    const { kind, result } = await hq.request({
      kind: 'history-search',
      text,
      ...sessionScope(invocation),
      limit,
      cursor,
    });
    progress.clear();
    return printLaidOut(invocation, kind, result);
  });
}
