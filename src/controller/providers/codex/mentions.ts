import type { IInventory, IProviderSkill } from '../port-reads.ts';

/** The point between the label and the target of `[$name](…/SKILL.md)`. Stopping at the next label keeps it linear. */
const SKILL_LINK_SEAM = /(?<=\[\$[\w:-]+\])(?=\s*\(\s*(?!\s)(?:(?!\[\$)[^)]){0,4096}SKILL\.md)/;
const LINK_TARGET = /^\s*\([^)]*SKILL\.md/;

/**
 * Codex runs any skill whose `$name` appears in an input's text, a shell variable in a diff included. A skill part of
 * that name which leads nowhere stops it, and leaves the text as it is.
 */
export async function mentionBlockers(
  texts: string[],
  invoked: string | undefined,
  readCatalog: () => Promise<IInventory<IProviderSkill>>,
): Promise<object[]> {
  const mentioning = texts.filter((text) => /\$\w/.test(text));
  const { rows } = mentioning.length > 0 ? await readCatalog() : { rows: [] };
  return rows
    .filter(({ name, invocation }) => name !== invoked && mentioning.some((text) => text.includes(invocation)))
    .map(({ name }) => ({ type: 'skill', name, path: '/dev/null' }));
}

/** No blocker stops a skill that a Markdown link leads to, but Codex sees no link that spans two text parts. */
export function splitSkillLinks(text: string): string[] {
  return text.split(SKILL_LINK_SEAM);
}

/** One part to a line, except that a link which `splitSkillLinks` cut is whole again. */
export function joinTextParts(parts: string[]): string {
  return parts.map((part, index) => (index === 0 || LINK_TARGET.test(part) ? part : `\n${part}`)).join('');
}

/** An input's own text, without the files that follow it. */
export function firstText(parts: string[]): string {
  const end = parts.findIndex((part, index) => index > 0 && !LINK_TARGET.test(part));
  return parts.slice(0, end === -1 ? undefined : end).join('');
}
