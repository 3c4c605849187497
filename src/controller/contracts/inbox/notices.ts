// Words what is new in an inbox, for a push message or a desktop notification.

import { keepRecent } from '../../../shared/base/recent.ts';
import type { IInboxItem, IInboxWork } from './inbox.ts';
import { type IPushNotice, routeOf } from './page.ts';
import type { IProject } from './projects.ts';

/** More than this many at once become one notice. */
const MAX_NOTICES = 3;
const MAX_SEEN = 32_768;
const DETAIL_CHARACTERS = 300;

/** A task's or a plan's title is a person's free text, and may quote code. */
function nameOf({ subject: { type, name } }: IInboxWork, showsDetail: boolean): string {
  return !showsDetail && (type === 'task' || type === 'plan') ? `a ${type}` : name.slice(0, 80);
}

export function noticesOf(
  project: IProject,
  items: IInboxItem[],
  ended: IInboxWork[],
  showsDetail: boolean,
): IPushNotice[] {
  const about = (work: IInboxWork, what: string, body: string): IPushNotice => ({
    title: `${project.name}: ${nameOf(work, showsDetail)} ${what}`,
    body,
    link: `#/${routeOf(project.id, work.subject).map(encodeURIComponent).join('/')}`,
    tag: work.id,
  });
  const notices = [
    ...items.map((item) =>
      about(
        item,
        'needs you',
        showsDetail && item.detail ? item.detail.slice(0, DETAIL_CHARACTERS) : `${item.summary}.`,
      ),
    ),
    ...ended.map((work) => about(work, 'has ended', `Open the ${work.subject.type} to see what came of it.`)),
  ];
  if (notices.length <= MAX_NOTICES) return notices;
  const title = `${project.name}: ${items.length > 0 ? `${items.length} need you` : `${ended.length} have ended`}`;
  return [{ title, body: 'Open the inbox to see them.', link: '#/', tag: project.id }];
}

/** Tells what is new in the inboxes of some projects from what has been seen before. */
export class InboxNews {
  readonly #seen = new Map<string, true>();
  readonly #startedAt = Date.now();

  /** Marks an inbox's entries as seen, and returns those that were not. */
  take({ data, ended }: { data: IInboxItem[]; ended: IInboxWork[] }): { items: IInboxItem[]; ended: IInboxWork[] } {
    const isNew = (key: string): boolean => {
      const wasSeen = this.#seen.delete(key);
      keepRecent(this.#seen, key, true, MAX_SEEN);
      return !wasSeen;
    };
    return {
      items: data.filter(({ kind, id }) => isNew(`${kind} ${id}`)),
      // A controller that starts lists its earlier endings again.
      ended: ended.filter(({ id, since }) => isNew(id) && since >= this.#startedAt),
    };
  }
}
