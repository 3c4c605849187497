import { useMemo } from 'preact/hooks';
import type { IHubMention } from '../../../contracts/hub/inputs.ts';
import type { IHubMember } from '../../../contracts/hub/values.ts';
import { useRedraw } from '../../state/hooks.ts';

export interface IDraftFields {
  text: string;
  quoteId: string | null;
  /** Only a name that was picked from the list is a mention. */
  picked: Pick<IHubMember, 'user_id' | 'display_name'>[];
}

export interface IDraft extends IDraftFields {
  change(fields: Partial<IDraftFields>): void;
}

export const EMPTY_DRAFT: IDraftFields = { text: '', quoteId: null, picked: [] };

/** It outlives a reload, and not the tab. */
export function useDraft(sessionId: string): IDraft {
  const redraw = useRedraw();
  return useMemo((): IDraft => {
    const key = `hq-draft ${sessionId}`;
    const draft: IDraft = {
      ...EMPTY_DRAFT,
      ...JSON.parse(sessionStorage.getItem(key) ?? '{}'),
      change(fields: Partial<IDraftFields>): void {
        sessionStorage.setItem(key, JSON.stringify(Object.assign(draft, fields)));
        redraw();
      },
    };
    return draft;
  }, [sessionId]);
}

/** Where the picked names stand now. Of two that fit at one place, the longer wins. */
export function mentionsIn({ text, picked }: IDraftFields): IHubMention[] {
  const longestFirst = picked.toSorted((first, second) => second.display_name.length - first.display_name.length);
  const mentions: IHubMention[] = [];
  for (const { index: start } of text.matchAll(/@/g)) {
    const member = longestFirst.find(({ display_name }) => text.startsWith(display_name, start + 1));
    if (member && start >= (mentions.at(-1)?.end ?? 0))
      mentions.push({ user_id: member.user_id, start, end: start + 1 + member.display_name.length });
  }
  return mentions;
}
