// What the screen, Markdown and JSON formats of a conversation have in common.

import type { IHistoryItem } from '../../../controller/contracts/history/history.ts';
import type { IThreadSummary } from '../../../controller/contracts/history/sessions.ts';

/** An item with its whole text. */
export interface IEntry extends IHistoryItem {
  /** A tool call's result, where the provider keeps the call and its result in one item. */
  toolResult: string | null;
  /** The command line, where the item's text is a command followed by its output. It may have several lines. */
  command: string | null;
  /**
   * For a tool result that does not directly follow its call: the first words of that call, to show which one it
   * answers.
   */
  answers: string | null;
}

/** Removes the colour codes of a tool's output. Other escape sequences stay, for `plain` to make visible. */
export function withoutColours(text: string): string {
  return text.replace(/\p{Cc}\[[\d;:]*m/gu, (sequence) => (sequence.startsWith('\u001b') ? '' : sequence));
}

export function outputOf({ text, command }: IEntry): string {
  return text.slice((command?.length ?? -1) + 1);
}

/** Formats a conversation piece by piece, so that one of any length needs little memory. */
export interface IConversationFormat {
  head(session: IThreadSummary): string;
  entry(entry: IEntry, previous: IEntry | undefined, session: IThreadSummary): string;
  /** Writes an entry that started a subagent, and under it the entries of that subagent's own conversation. */
  nest(entry: string, nested: AsyncIterable<string>): AsyncIterable<string>;
  tail: string;
}

/** Makes a `nest` that puts a margin before each line of the subagent's conversation. */
export function nestBehind(margin: string): IConversationFormat['nest'] {
  return async function* (entry: string, nested: AsyncIterable<string>): AsyncGenerator<string, void> {
    yield entry;
    for await (const piece of nested) yield piece.replace(/[^\n]*\n/g, (line) => margin + line);
  };
}

export function localTime(time: number): string {
  return new Date(time).toLocaleString('sv');
}

export function describeFiles({ files }: IEntry): string {
  return files.map(({ path, added, removed }) => `${path} +${added} -${removed}`).join(', ');
}

/** The text of a notice. Codex saves no summary of a compaction, so an empty notice from it stands for one. */
export function noticeText({ kind, text }: IEntry, provider: string): string {
  if (kind === 'unsupported') return `Not shown: ${text}`;
  return text || (provider === 'codex' ? 'The context was compacted.' : 'No output.');
}
