import type { IHubSession } from '../../contracts/index.ts';

function keyOf(id: string): string {
  return `hq-read ${id}`;
}

/** What has been read is known only to this browser. */
export function markRead(sessionId: string, sequence: number): void {
  localStorage.setItem(keyOf(sessionId), String(sequence));
}

export function isUnread({ id, current_sequence }: Pick<IHubSession, 'id' | 'current_sequence'>): boolean {
  return current_sequence > Number(localStorage.getItem(keyOf(id)) ?? 1);
}

export function markMentionSeen(projectId: string, eventId: string): void {
  localStorage.setItem(keyOf(projectId), eventId);
}

/** A mention is seen in the list of them, or by reading its session. */
export function isNewMention(
  projectId: string,
  { id, session_id, sequence }: { id: string; session_id: string; sequence: number },
): boolean {
  return localStorage.getItem(keyOf(projectId)) !== id && isUnread({ id: session_id, current_sequence: sequence });
}
