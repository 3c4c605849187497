import type { IHubMember, IHubMention, IHubProfile } from '../../contracts/index.ts';

const OWNER_KEY = 'hq-drafts-of';

export interface IDraftFields {
  text: string;
  quoteId: string | null;
  /** Only a name that was picked from the list is a mention. */
  picked: Pick<IHubMember, 'user_id' | 'display_name'>[];
}

/** A message that was sent, and that the hub has not confirmed. */
export interface IUnsent extends IDraftFields {
  request?: { profile: IHubProfile; content_revision: number } | undefined;
}

export const EMPTY_DRAFT: IDraftFields = { text: '', quoteId: null, picked: [] };

/** What a person is writing in a session. It outlives a reload, and not the tab. It emits `change`. */
export class Draft extends EventTarget implements IDraftFields {
  text = '';
  quoteId: string | null = null;
  picked: IDraftFields['picked'] = [];
  /** Oldest first. */
  unsent: IUnsent[] = [];
  sending: Promise<void> | undefined;
  readonly #key: string;

  constructor(sessionId: string) {
    super();
    this.#key = `hq-draft ${sessionId}`;
    Object.assign(this, JSON.parse(sessionStorage.getItem(this.#key) ?? '{}'));
  }

  change(fields: Partial<IDraftFields> & { unsent?: IUnsent[] }): void {
    const { text, quoteId, unsent } = Object.assign(this, fields);
    this.picked = this.picked.filter(({ display_name }) => text.includes(`@${display_name}`));
    this.dispatchEvent(new Event('change'));
    sessionStorage.setItem(this.#key, JSON.stringify({ text, quoteId, picked: this.picked, unsent }));
  }

  /** Puts what is unsent back before what is being typed. */
  takeBack(): void {
    const all = [...this.unsent, this];
    this.change({
      text: all.flatMap(({ text }) => text || []).join('\n'),
      quoteId: all.find(({ quoteId }) => quoteId)?.quoteId ?? null,
      picked: all.flatMap(({ picked }) => picked),
      unsent: [],
    });
  }
}

const drafts = new Map<string, Draft>();

/** The same one each time, since it goes on sending while the person looks elsewhere. */
export function draftOf(sessionId: string): Draft {
  const draft = drafts.get(sessionId) ?? new Draft(sessionId);
  drafts.set(sessionId, draft);
  return draft;
}

export function forgetDrafts(): void {
  sessionStorage.clear();
  drafts.clear();
}

/** Drafts wait for a person whose sign-in has lapsed, and are not for whoever signs in instead. */
export function keepDraftsOf(userId: string): void {
  if (sessionStorage.getItem(OWNER_KEY) !== userId) forgetDrafts();
  sessionStorage.setItem(OWNER_KEY, userId);
}

/** Where the picked names stand now, other than inside a word. Of two that fit at one place, the longer wins. */
export function mentionsIn({ text, picked }: IDraftFields): IHubMention[] {
  const longestFirst = picked.toSorted((first, second) => second.display_name.length - first.display_name.length);
  const mentions: IHubMention[] = [];
  for (const { index: start } of text.matchAll(/(?<![\w.])@/g)) {
    const endOf = (name: string): number => start + 1 + name.length;
    const member = longestFirst.find(
      ({ display_name: name }) => text.startsWith(name, start + 1) && !/^\w\w/.test(text.slice(endOf(name) - 1)),
    );
    if (member && start >= (mentions.at(-1)?.end ?? 0))
      mentions.push({ user_id: member.user_id, start, end: endOf(member.display_name) });
  }
  return mentions;
}
