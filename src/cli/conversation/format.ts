import type { IHistoryItem } from '../../contracts/history.ts';
import type { IThreadSummary } from '../../contracts/sessions.ts';

/** An item with its whole text. `toolResult` is for a provider that keeps a call and its result in one item. */
export interface IEntry extends IHistoryItem {
  toolResult: string | null;
}

/** Writes a conversation out piece by piece, so that one of any length needs little memory. */
export interface IConversationFormat {
  head(session: IThreadSummary): string;
  entry(entry: IEntry, previous: IEntry | undefined, session: IThreadSummary): string;
  tail: string;
}

export function localTime(time: number): string {
  return new Date(time).toLocaleString('sv');
}

export function describeFiles({ files }: IEntry): string {
  return files.map(({ path, added, removed }) => `${path} +${added} -${removed}`).join(', ');
}

/** Codex saves no summary of a compaction, so its notice is empty. */
export function noticeText({ kind, text }: IEntry): string {
  return kind === 'unsupported' ? `Not shown: ${text}` : text || 'The context was compacted.';
}
