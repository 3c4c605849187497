import type { IHubSession } from '../../../contracts/hub/values.ts';

function keyOf(sessionId: string): string {
  return `hq-read ${sessionId}`;
}

/** What has been read is known only to this browser. */
export function markRead(sessionId: string, sequence: number): void {
  localStorage.setItem(keyOf(sessionId), String(sequence));
}

export function isUnread({ id, current_sequence }: IHubSession): boolean {
  return current_sequence > Number(localStorage.getItem(keyOf(id)) ?? 1);
}
