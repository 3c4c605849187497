import { isatty } from 'node:tty';
import type { Session } from '../../client/sdk/session.ts';
import { invalidRequest } from '../../contracts/errors.ts';
import type { IHistoryItem } from '../../contracts/history.ts';
import { findSession, withClient } from '../client.ts';
import type { Invocation } from '../command.ts';
import type { IConversationFormat, IEntry } from '../conversation/format.ts';
import { jsonFormat } from '../conversation/json.ts';
import { MARKDOWN } from '../conversation/markdown.ts';
import { screenFormat } from '../conversation/screen.ts';
import { printStream, printText } from '../output.ts';
import { HistoryProgress } from '../terminal/history-progress.ts';
import { oneLine } from '../terminal/plain.ts';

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

/** `calls` holds the start of each call that has had no result yet. */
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

function printConversation(invocation: Invocation, format: IConversationFormat): Promise<undefined> {
  const turns = invocation.number('last');
  if (turns !== undefined && !(Number.isInteger(turns) && turns > 0))
    throw invalidRequest('--last takes a whole number of turns, 1 or more.');
  return withClient(invocation, async (hq): Promise<undefined> => {
    using progress = new HistoryProgress(hq);
    const session = await findSession(hq, invocation, invocation.positionals[0] ?? invocation.text('native-id'));
    // The head waits for the first page, so that a history that cannot be read prints nothing but its error.
    async function* pieces(): AsyncGenerator<string, void> {
      let previous: IEntry | undefined;
      let count = 0;
      const calls = new Map<string, string>();
      for await (const item of turns === undefined ? session.items() : await lastItems(session, turns)) {
        const entry = await toEntry(session, item, previous, calls);
        yield (previous ? '' : format.head(session.summary)) + format.entry(entry, previous, session.summary);
        previous = entry;
        progress.fallback = isatty(1) ? null : `Wrote ${++count} items`;
      }
      yield (previous ? '' : format.head(session.summary)) + format.tail;
    }
    return await printStream(pieces(), (text: string): void => {
      if (isatty(1)) progress.clear();
      printText(text);
    });
  });
}

export function show(invocation: Invocation): Promise<undefined> {
  return printConversation(
    invocation,
    invocation.has('json') ? jsonFormat('show') : screenFormat(invocation.has('full')),
  );
}

export function exportConversation(invocation: Invocation): Promise<undefined> {
  const format = invocation.text('format')?.trim().toLowerCase() ?? (invocation.has('json') ? 'json' : 'markdown');
  if (!['json', 'markdown', 'md'].includes(format)) throw invalidRequest('--format is "markdown" or "json".');
  return printConversation(invocation, format === 'json' ? jsonFormat('export') : MARKDOWN);
}
