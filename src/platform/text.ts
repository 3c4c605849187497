/** The first `limit` UTF-16 code units, or one fewer where the cut would split a surrogate pair. */
export function cutText(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const splitsPair = (text.codePointAt(limit - 1) ?? 0) > 0xffff;
  // Cloned, because a slice would keep the whole of a large string alive.
  return structuredClone(text.slice(0, splitsPair ? limit - 1 : limit));
}
