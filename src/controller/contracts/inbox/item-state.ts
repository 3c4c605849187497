// What the kinds of an inbox's items mean. Nothing here loads zod.

import type { IInbox, IInboxItem, IInboxWork } from './inbox.ts';

/** Whether an agent is held up until a person replies. Such an item is answered, and cannot be dismissed. */
export function awaitsReply({ kind }: Pick<IInboxItem, 'kind'>): boolean {
  return kind === 'approval' || kind === 'question';
}

/** The order of an inbox, for `sort`. */
export function byUrgency(a: IInboxItem, b: IInboxItem): number {
  return Number(awaitsReply(b)) - Number(awaitsReply(a)) || a.since - b.since || a.id.localeCompare(b.id);
}

/** The work that is under way, and does not wait for a person. */
export function atWorkIn({ data, working }: Pick<IInbox, 'data' | 'working'>): IInboxWork[] {
  const waitingIds = new Set(data.map(({ subject }) => subject.id));
  return working.filter(({ subject }) => !waitingIds.has(subject.id));
}
