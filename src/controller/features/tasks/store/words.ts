import { foldCase } from '../../../../shared/node/text-search.ts';

/** Scripts that are written without spaces between words. */
const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const LETTER = String.raw`[\p{L}\p{N}\p{M}]`;
const TOKEN = new RegExp(`((?:(?![${UNSPACED}])${LETTER}){1,64})|\\S`, 'gu');
/** FTS5's `ascii` tokenizer drops ASCII punctuation and spaces, so those are moved to a private plane. */
const PRIVATE_PLANE = 0xf0000;
const SPACE = String.fromCodePoint(PRIVATE_PLANE + 0x20);

/**
 * Spells a text out as the tokens that the search index holds, so that a phrase matches literally. A word is a token,
 * and so is each mark of punctuation and each character of a script without spaces. Between two tokens stands their
 * pair, which keeps a search for a rare phrase quick however common its words are.
 * The index is stored, so a change here needs a migration that rebuilds it.
 */
export function toWords(text: string): string {
  const tokens: string[] = [];
  let previousEnd = 0;
  for (const { 0: found, 1: word, index } of foldCase(text).matchAll(TOKEN)) {
    const code = found.charCodeAt(0);
    const token = word === undefined && code < 0x80 ? String.fromCodePoint(PRIVATE_PLANE + code) : found;
    if (tokens.length > 0) tokens.push(tokens.at(-1) + (index > previousEnd ? SPACE : '') + token);
    tokens.push(token);
    previousEnd = index + found.length;
  }
  return tokens.join(' ');
}

/** The token under which a task's or a stream's messages are filed. */
export function scopeWord(kind: 'task' | 'stream', id: string): string {
  return kind + id.replaceAll('-', '');
}
