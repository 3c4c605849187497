// What the user has read. It is kept in local storage, so only this browser knows it.

import type { IHubSession } from '../../contracts/index.ts';

function keyOf(id: string): string {
  return `hq-read ${id}`;
}

export function markRead(sessionId: string, sequence: number): void {
  localStorage.setItem(keyOf(sessionId), String(sequence));
}

export function isUnread({ id, current_sequence }: Pick<IHubSession, 'id' | 'current_sequence'>): boolean {
  return current_sequence > Number(localStorage.getItem(keyOf(id)) ?? 1);
}

export function markMentionSeen(projectId: string, eventId: string): void {
  localStorage.setItem(keyOf(projectId), eventId);
}

/** Whether a mention is unseen. Opening the list of mentions, or reading the session, marks it as seen. */
export function isNewMention(
  projectId: string,
  { id, session_id, sequence }: { id: string; session_id: string; sequence: number },
): boolean {
  return localStorage.getItem(keyOf(projectId)) !== id && isUnread({ id: session_id, current_sequence: sequence });
}
