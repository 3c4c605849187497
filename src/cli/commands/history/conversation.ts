// `show` and `export`: print a conversation, with its subagents, in one of three formats.

import { isatty } from 'node:tty';
import type { Session } from '../../../controller/client/index.ts';
import type { IHistoryItem } from '../../../controller/contracts/history/history.ts';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import { type IInvocation, oneLine, printStream, printText, UsageError } from '../../framework/index.ts';
import { HistoryProgress } from '../../terminal/index.ts';
import { findSession, sessionScope, withClient } from '../common/index.ts';
import type { IConversationFormat, IEntry } from './format.ts';
import { jsonFormat } from './json-format.ts';
import { MARKDOWN } from './markdown-format.ts';
import { screenFormat } from './screen-format.ts';

const CALL_WIDTH = 100;

async function lastItems(session: Session, turns: number): Promise<IHistoryItem[]> {
  const items: IHistoryItem[] = [];
  const turnIds = new Set<string>();
  for await (const item of session.items({ order: 'newest-first' })) {
    if (turnIds.add(item.turnId).size > turns) break;
    items.push(item);
  }
  return items.reverse();
}

/**
 * Completes an item with its whole text and its result. `calls` holds the start of each tool call whose result has not
 * been seen yet, by call ID.
 */
async function toEntry(
  session: Session,
  item: IHistoryItem,
  previous: IEntry | undefined,
  calls: Map<string, string>,
): Promise<IEntry> {
  const { kind, callId, outcome } = item;
  const holdsItsResult = (kind === 'tool' || kind === 'command') && callId === null && outcome !== null;
  const { tool, command } = (holdsItsResult && (await session.detail(item))) || {};
  const isApart = kind === 'tool' && outcome !== null && previous?.callId !== callId;
  const answers = (isApart && calls.get(callId ?? '')) || null;
  if (callId !== null && outcome === null) calls.set(callId, oneLine(item.text, CALL_WIDTH));
  else calls.delete(callId ?? '');
  return {
    ...item,
    text: await session.text(item),
    isTruncated: false,
    toolResult: tool?.input === null ? null : (tool?.result ?? null),
    command: command?.command ?? null,
    answers,
  };
}

/**
 * Formats the items of a conversation, with each subagent's conversation under the entry that started it. For a
 * subagent, `parent` is that entry.
 */
async function* formatEntries(
  session: Session,
  items: AsyncIterable<IHistoryItem> | Iterable<IHistoryItem>,
  format: IConversationFormat,
  parent?: IEntry,
): AsyncGenerator<string, void> {
  let previous = parent;
  const calls = new Map<string, string>();
  for await (const item of items) {
    const isTask = previous === parent && item.kind === 'user-message' && parent?.text.includes(item.text);
    if (isTask) continue;
    const entry = await toEntry(session, item, previous, calls);
    const text = format.entry(entry, previous, session.summary);
    if (entry.subagentId === undefined) yield text;
    else yield* format.nest(text, formatSubagent(session, entry, entry.subagentId, format));
    previous = entry;
  }
}

/** Formats a subagent's conversation. If that cannot be read, it leaves a notice, so that the rest is still printed. */
async function* formatSubagent(
  session: Session,
  parent: IEntry,
  subagentId: string,
  format: IConversationFormat,
): AsyncGenerator<string, void> {
  try {
    const own = await session.subagent(subagentId);
    yield* formatEntries(own, own.items(), format, parent);
  } catch (error) {
    if (!hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND', 'JG_AGENT_HQ_UNAVAILABLE')) throw error;
    const text = error.kind === 'not-found' ? 'None of its work is saved.' : error.message;
    const notice = { id: `${parent.id}-unread`, kind: 'notice', text, callId: null, subagentId: undefined } as const;
    yield format.entry({ ...parent, ...notice }, parent, session.summary);
  }
}

interface IConversationValues {
  nativeId: string | undefined;
  provider: string | undefined;
  last: number | undefined;
}

function printConversation(
  invocation: IInvocation<IConversationValues>,
  format: IConversationFormat,
): Promise<undefined> {
  const { nativeId, last: turns } = invocation.values;
  if (nativeId === undefined) throw new UsageError('SESSION is required');
  return withClient(invocation, async (hq): Promise<undefined> => {
    using progress = new HistoryProgress(hq);
    const session = await findSession(hq, nativeId, sessionScope(invocation));
    // The heading is held back until the first item is read, so that an unreadable history prints only its error.
    async function* pieces(): AsyncGenerator<string, void> {
      let count = 0;
      const items = turns === undefined ? session.items() : await lastItems(session, turns);
      for await (const piece of formatEntries(session, items, format)) {
        yield (count++ > 0 ? '' : format.head(session.summary)) + piece;
        progress.fallback = isatty(1) ? null : `Wrote ${count} items`;
      }
      yield (count > 0 ? '' : format.head(session.summary)) + format.tail;
    }
    return await printStream(pieces(), (text: string): void => {
      if (isatty(1)) progress.clear();
      printText(text);
    });
  });
}

export function show(invocation: IInvocation<IConversationValues & { full: boolean }>): Promise<undefined> {
  return printConversation(invocation, invocation.isJson ? jsonFormat('show') : screenFormat(invocation.values.full));
}

export function exportConversation(
  invocation: IInvocation<IConversationValues & { format: string | undefined }>,
): Promise<undefined> {
  const format = invocation.values.format ?? (invocation.isJson ? 'json' : 'markdown');
  return printConversation(invocation, format === 'json' ? jsonFormat('export') : MARKDOWN);
}
