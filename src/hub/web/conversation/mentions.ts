import type { IHubMember, IHubMention } from '../../contracts/index.ts';

/** A member whose name was picked from the composer's list. Only such a name counts as a mention. */
export type IPickedMember = Pick<IHubMember, 'user_id' | 'display_name'>;

/** Finds the picked names in a text, except inside a word. If two names start at the same place, the longer wins. */
export function mentionsIn(text: string, picked: readonly IPickedMember[]): IHubMention[] {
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
