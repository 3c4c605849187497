import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { ISearchHit } from '../../../controller/contracts/history/history.ts';
import type { IThreadSummary } from '../../../controller/contracts/history/sessions.ts';
import { LIMITS } from '../../../controller/contracts/limits.ts';
import type { ISessionState } from '../../../controller/contracts/threads/threads.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { printResult, printText, printWarning, wantsJson } from '../../framework/output.ts';
import { HistoryProgress } from '../../terminal/history-progress.ts';
import { sessionScope, withClient } from '../common/client.ts';
import { describeHit, sessionTable } from './session-tables.ts';

/** What needs a person comes first. */
const URGENCY: readonly ISessionState[] = ['waiting', 'unknown', 'failed', 'running', 'idle', 'closed'];

export function ps(invocation: Invocation): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const { result } = await hq.request({ kind: 'active-sessions', includeIdle: true });
    result.data.sort((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state));
    if (wantsJson(invocation)) return printResult(invocation, 'ps', result);
    if (result.data.length === 0) return printText('No session is open. "threads" lists the saved ones.\n');
    return printText(`${sessionTable(result.data)}\n${result.isTruncated ? 'There are more.\n' : ''}`);
  });
}

/** `threads` on a terminal: every provider's, in one table. */
export async function showThreads(hq: HqClient, invocation: Invocation): Promise<undefined> {
  const limit = invocation.number('limit') ?? LIMITS.defaultPageSize;
  const sessions: IThreadSummary[] = [];
  {
    using _progress = new HistoryProgress(hq);
    for await (const session of hq.sessions.list({ ...sessionScope(invocation), search: invocation.text('search') }))
      if (sessions.push(session) > limit) break;
  }
  if (sessions.length === 0) return printText('Nothing to show.\n');
  const more = sessions.length > limit ? 'There are more: raise --limit, or add --search.\n' : '';
  return printText(`${sessionTable(sessions.slice(0, limit))}\n${more}`);
}

async function showHits(
  hq: HqClient,
  invocation: Invocation,
  text: string,
  progress: HistoryProgress,
): Promise<string> {
  const limit = invocation.number('limit') ?? LIMITS.defaultPageSize;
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

export function search(invocation: Invocation): Promise<undefined> {
  const words = [...invocation.positionals, ...invocation.texts('text')];
  if (words.length === 0 || (invocation.has('text') && words.length > 1))
    throw invalidRequest('Give the text to find once. See "jg-agent-hq history-search --help".');
  const text = words.join(' ');
  return withClient(invocation, async (hq): Promise<undefined> => {
    using progress = new HistoryProgress(hq);
    if (!wantsJson(invocation) && !invocation.has('cursor')) {
      const ending = await showHits(hq, invocation, text, progress);
      progress.clear();
      return printText(ending);
    }
    const page = { limit: invocation.number('limit'), cursor: invocation.text('cursor') };
    const { kind, result } = await hq.request({ kind: 'history-search', text, ...sessionScope(invocation), ...page });
    progress.clear();
    return printResult(invocation, kind, result);
  });
}
