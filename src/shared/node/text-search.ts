import { cutText, lastOfText } from '../base/text.ts';

const CONTEXT_CHARACTERS = 60;
const STRIDES = [65_536, 1024, 16];

/**
 * Normalizes text, so that two texts are equal if they differ only in letter case or in how accents are encoded: ß and
 * SS, ς and Σ, İ and i.
 */
export function foldCase(text: string): string {
  const lower = text.toLowerCase();
  if (!/[^\0-\x7f]/.test(lower)) return lower;
  return lower.toUpperCase().toLowerCase().replaceAll('ς', 'σ').replaceAll('i\u0307', 'i').normalize();
}

/** Folding can change a text's length, so this finds, to within a few characters, where a folded index came from. */
function unfoldIndex(text: string, foldedIndex: number): number {
  let index = 0;
  let remaining = foldedIndex;
  for (const stride of STRIDES) {
    while (index < text.length) {
      const marks = text.slice(index + stride, index + stride + 8).match(/^[\p{M}\u1160-\u11ff\udc00-\udfff]*/u);
      const piece = text.slice(index, index + stride + (marks?.[0].length ?? 0));
      const { length } = foldCase(piece);
      if (length > remaining) break;
      remaining -= length;
      index += piece.length;
    }
  }
  return index + remaining;
}

/** Returns a function that gives the first literal, case-insensitive match in a text with its surroundings, or null. */
export function createMatcher(wanted: string): (text: string) => string | null {
  const needle = foldCase(wanted);
  return (text: string): string | null => {
    const found = foldCase(text).indexOf(needle);
    if (found === -1) return null;
    const from = Math.max(0, unfoldIndex(text, found) - CONTEXT_CHARACTERS);
    const to = Math.min(text.length, unfoldIndex(text, found + needle.length) + CONTEXT_CHARACTERS);
    const excerpt = lastOfText(cutText(text, to), to - from).toWellFormed();
    return `${from > 0 ? '…' : ''}${excerpt}${to < text.length ? '…' : ''}`;
  };
}
