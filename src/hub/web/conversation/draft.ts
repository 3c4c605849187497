import { type Signal, signal } from '@preact/signals';
import { StoredDraft } from '../../../shared/ui/draft.ts';
import type { IHubProfile } from '../../contracts/index.ts';
import type { IPickedMember } from './mentions.ts';

const OWNER_KEY = 'hq-drafts-of';

export interface IDraftFields {
  text: string;
  quoteId: string | null;
  picked: IPickedMember[];
}

/** A message in the outbox: the person has sent it, and the hub has not yet confirmed it. */
export interface IUnsent extends IDraftFields {
  request?: { profile: IHubProfile; content_revision: number } | undefined;
}

export const EMPTY_DRAFT: IDraftFields = { text: '', quoteId: null, picked: [] };

interface IDraftContent extends IDraftFields {
  /** The outbox, oldest first. */
  unsent: IUnsent[];
}

/** The message that is being written in a session, and those that wait to be confirmed. */
export class Draft extends StoredDraft<IDraftContent> {
  /** Set while the outbox is being sent. */
  readonly sending: Signal<Promise<void> | undefined> = signal(undefined);

  constructor(sessionId: string) {
    super(sessionId, { ...EMPTY_DRAFT, unsent: [] });
  }

  change(fields: Partial<IDraftContent>): void {
    const next = { ...this.content, ...fields };
    this.save({ ...next, picked: next.picked.filter(({ display_name }) => next.text.includes(`@${display_name}`)) });
  }

  /** Empties the outbox into the editor, in front of what is being typed. */
  takeBack(): void {
    const all = [...this.content.unsent, this.content];
    this.change({
      text: all.flatMap(({ text }) => text || []).join('\n'),
      quoteId: all.find(({ quoteId }) => quoteId)?.quoteId ?? null,
      picked: all.flatMap(({ picked }) => picked),
      unsent: [],
    });
  }
}

const drafts = new Map<string, Draft>();

/** Returns a session's draft. It is cached, because its outbox goes on sending while another session is shown. */
export function draftOf(sessionId: string): Draft {
  const draft = drafts.get(sessionId) ?? new Draft(sessionId);
  drafts.set(sessionId, draft);
  return draft;
}

export function forgetDrafts(): void {
  sessionStorage.clear();
  drafts.clear();
}

/** Discards the drafts unless they are this user's. They survive an expired sign-in, but not a change of user. */
export function keepDraftsOf(userId: string): void {
  if (sessionStorage.getItem(OWNER_KEY) !== userId) forgetDrafts();
  sessionStorage.setItem(OWNER_KEY, userId);
}
