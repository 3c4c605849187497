import { foldCase } from '../../platform/text-search.ts';

/** Scripts that are written without spaces between words. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
const TOKEN = new RegExp(`((?=${LETTER})[${UNSPACED}])|((?:(?![${UNSPACED}])${LETTER}){1,64})|\\S`, 'gu');
/** FTS5's `ascii` tokenizer drops ASCII punctuation, so that is moved to a private plane. */
const PRIVATE_PLANE = 0xf0000;

/**
 * Spells a text out as the tokens that the search index holds, so that a phrase matches literally. A word is a token,
 * and so is each mark of punctuation. In a script without spaces each character is one, and so is each pair.
 * The index is stored, so a change here needs a migration that rebuilds it.
 */
export function toWords(text: string): string {
  const tokens: string[] = [];
  let pairsAt = -1;
  let previous = '';
  for (const { 0: token, 1: unspaced, 2: word, index } of foldCase(text).matchAll(TOKEN)) {
    if (unspaced && index === pairsAt) tokens.push(previous + token);
    if (unspaced) [previous, pairsAt] = [token, index + token.length];
    const code = token.charCodeAt(0);
    tokens.push(word === undefined && code < 0x80 ? String.fromCodePoint(PRIVATE_PLANE + code) : token);
  }
  return tokens.join(' ');
}

/** The token under which a task's or a stream's messages are filed. */
export function scopeWord(kind: 'task' | 'stream', id: string): string {
  return kind + id.replaceAll('-', '');
}
