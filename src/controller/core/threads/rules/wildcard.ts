/** The literal pieces between a pattern's stars. `\*` is a literal star, and `\\` a backslash. */
function piecesOf(pattern: string): string[] {
  const pieces = [''];
  for (const [token] of pattern.matchAll(/\\[\\*]|./gs)) {
    if (token === '*') pieces.push('');
    else pieces[pieces.length - 1] += token.slice(-1);
  }
  return pieces;
}

export function hasWildcard(pattern: string): boolean {
  return piecesOf(pattern).length > 1;
}

export function escapeWildcards(text: string): string {
  return text.replace(/[\\*]/g, '\\$&');
}

/**
 * Matches text against a pattern in which `*` stands for any text. That includes slashes, so a path matcher will not
 * do. It never backtracks.
 */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...middle] = piecesOf(pattern);
  const last = middle.pop();
  if (last === undefined) return text === first;
  let position = first.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, position);
    if (found === -1) return false;
    position = found + piece.length;
  }
  return text.startsWith(first) && text.endsWith(last) && position <= text.length - last.length;
}
