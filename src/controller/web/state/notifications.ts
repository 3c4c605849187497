import { go, href } from '../../../shared/ui/route.ts';
import type { IJournalEvent } from '../../contracts/events/events.ts';
import { read } from './connection.ts';

const shown = new Map<string, Notification>();

export function canAskToNotify(): boolean {
  return 'Notification' in globalThis && Notification.permission === 'default';
}

/**
 * Shows a desktop notification for an approval in a thread that is not in view, and closes it once that is answered.
 */
export async function notifyOf(event: IJournalEvent): Promise<void> {
  if (!('approvalId' in event) || !('Notification' in globalThis) || Notification.permission !== 'granted') return;
  const { approvalId, threadId } = event;
  shown.get(approvalId)?.close();
  shown.delete(approvalId);
  if (
    event.type !== 'approval-requested' ||
    !threadId ||
    (document.hasFocus() && location.hash === href('thread', threadId))
  )
    return;
  const [{ presentation }, { name }] = await Promise.all([
    read({ kind: 'approval', approvalId }),
    read({ kind: 'managed-thread', threadId }),
  ]);
  if (!presentation) return;
  const notification = new Notification(`${name} needs you`, { body: presentation.title, tag: approvalId });
  notification.onclick = (): void => {
    focus();
    go('thread', threadId);
  };
  shown.set(approvalId, notification);
}
