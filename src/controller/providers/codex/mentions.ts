import type { IInventory, IProviderSkill } from '../port-reads.ts';

/**
 * Matches the point between the label and the target of a skill link, `[$name](…/SKILL.md)`. The lookahead stops at the
 * next label, which keeps matching linear in time.
 */
const SKILL_LINK_SEAM = /(?<=\[\$[\w:-]+\])(?=\s*\(\s*(?!\s)(?:(?!\[\$)[^)]){0,4096}SKILL\.md)/;
const LINK_TARGET = /^\s*\([^)]*SKILL\.md/;

/**
 * Extra input parts that keep skills from running by accident. Codex runs any skill whose `$name` appears in an input's
 * text, even a shell variable in a diff. A skill part of that name with a path that does not exist stops it, and leaves
 * the text as it is.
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

/**
 * Splits text in the middle of each Markdown link to a skill. Codex runs a linked skill despite `mentionBlockers`, but
 * does not recognize a link that spans two text parts.
 */
export function splitSkillLinks(text: string): string[] {
  return text.split(SKILL_LINK_SEAM);
}

/** Joins an input's text parts with line feeds, except that a link which `splitSkillLinks` cut is made whole again. */
export function joinTextParts(parts: string[]): string {
  return parts.map((part, index) => (index === 0 || LINK_TARGET.test(part) ? part : `\n${part}`)).join('');
}

/** An input's own text, without the files that follow it. */
export function firstText(parts: string[]): string {
  const end = parts.findIndex((part, index) => index > 0 && !LINK_TARGET.test(part));
  return parts.slice(0, end === -1 ? undefined : end).join('');
}
