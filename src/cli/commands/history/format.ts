import type { IHistoryItem } from '../../../controller/contracts/history/history.ts';
import type { IThreadSummary } from '../../../controller/contracts/history/sessions.ts';

/** An item with its whole text. */
export interface IEntry extends IHistoryItem {
  /** For a provider that keeps a call and its result in one item. */
  toolResult: string | null;
  /** Where the text is a command and then its output: the command, which may have several lines. */
  command: string | null;
  /** For a result that does not come straight after its call: the start of that call. */
  answers: string | null;
}

/** Tools colour their output. That is dropped, and any other escape sequence is spelled out. */
export function withoutColours(text: string): string {
  return text.replace(/\p{Cc}\[[\d;:]*m/gu, (sequence) => (sequence.startsWith('\u001b') ? '' : sequence));
}

export function outputOf({ text, command }: IEntry): string {
  return text.slice((command?.length ?? -1) + 1);
}

/** Writes a conversation out piece by piece, so that one of any length needs little memory. */
export interface IConversationFormat {
  head(session: IThreadSummary): string;
  entry(entry: IEntry, previous: IEntry | undefined, session: IThreadSummary): string;
  /** Writes an entry that started a subagent, and under it the entries of that subagent's own conversation. */
  nest(entry: string, nested: AsyncIterable<string>): AsyncIterable<string>;
  tail: string;
}

/** A `nest` that puts a margin before each line. */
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

/** Codex saves no summary of a compaction, so its notice is empty. */
export function noticeText({ kind, text }: IEntry, provider: string): string {
  if (kind === 'unsupported') return `Not shown: ${text}`;
  return text || (provider === 'codex' ? 'The context was compacted.' : 'No output.');
}
