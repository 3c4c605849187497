/**
 * Characters that are drawn as nothing, as a plain space or as a nameless box, that reorder text, or that drive a
 * terminal. A tab, a line feed and the space itself are not among them.
 */
const UNSEEN = /[^\P{C}\t\n]|[^\P{Z} ]|[\p{Default_Ignorable_Code_Point}\u2800\ufffc]/gu;
const ENDS_WITH_EMOJI = /[\p{Extended_Pictographic}\p{Emoji_Modifier}]$/u;
const STARTS_WITH_EMOJI = /^\p{Extended_Pictographic}/u;

/** A character as an escape, such as `\u200b` or `\u{e0041}`. */
export function spelledOut(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16).padStart(4, '0');
  return hex.length > 4 ? `\\u{${hex}}` : `\\u${hex}`;
}

/**
 * Whether the character at `index` is a single variation selector after an emoji, or a single zero-width joiner between
 * two.
 */
function isPartOfEmoji(text: string, index: number): boolean {
  const before = text.slice(Math.max(0, index - 3), index);
  if (text[index] === '\ufe0f') return ENDS_WITH_EMOJI.test(before);
  return (
    text[index] === '\u200d' &&
    ENDS_WITH_EMOJI.test(before.replace(/\ufe0f$/, '')) &&
    STARTS_WITH_EMOJI.test(text.slice(index + 1, index + 3))
  );
}

/**
 * Replaces each invisible character with a visible escape, for text that a person is asked to approve. A model or a
 * shell would read those characters even though the person cannot see them.
 *
 * @example
 * revealed('rm\u200b -rf') // rm\u200b -rf, with the escape as six visible characters
 */
export function revealed(text: string): string {
  return text.replace(UNSEEN, (character: string, index: number): string =>
    isPartOfEmoji(text, index) ? character : spelledOut(character),
  );
}

/** Like `revealed`, and also escapes line breaks, so that a name or a label cannot pass for several lines. */
export function revealedLine(text: string): string {
  return revealed(text).replaceAll('\n', spelledOut('\n'));
}
