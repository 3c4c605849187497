// Desktop notifications, for a page on the computer itself. A paired device gets its notices by Web Push instead.

import { effect } from '@preact/signals';
import { InboxNews, noticesOf } from '../../contracts/inbox/notices.ts';
import { connection } from './connection.ts';

export function canAskToNotify(): boolean {
  return 'Notification' in globalThis && Notification.permission === 'default' && !connection.site?.deviceId;
}

/** Notifies of each new item of the inbox that is not in view, and closes the notification once the item is gone. */
export function notifyOfInbox(): void {
  const news = new InboxNews();
  const shown = new Map<string, Notification>();
  let hasLooked = false;
  effect((): void => {
    const { site, projects, stream } = connection;
    const mayNotify =
      hasLooked &&
      stream.isLeading &&
      !site?.deviceId &&
      'Notification' in globalThis &&
      Notification.permission === 'granted';
    hasLooked ||= site !== undefined;
    const waitingIds = new Set(projects.flatMap(({ inbox }) => inbox.data.map(({ id }) => id)));
    for (const [id, notification] of shown) if (!waitingIds.has(id) && shown.delete(id)) notification.close();
    for (const project of projects) {
      const unseen = news
        .take(project.inbox)
        .items.filter(({ subject }) => !document.hasFocus() || location.hash !== project.linkTo(subject));
      for (const { title, body, tag, link } of mayNotify ? noticesOf(project.view.project, unseen, [], true) : []) {
        const notification = new Notification(title, { body, tag });
        notification.onclick = (): void => {
          focus();
          location.hash = link;
        };
        if (waitingIds.has(tag)) shown.set(tag, notification);
      }
    }
  });
}
