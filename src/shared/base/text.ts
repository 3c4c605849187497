/** The first `limit` UTF-16 code units, or one fewer where the cut would split a surrogate pair. */
export function cutText(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const splitsPair = (text.codePointAt(limit - 1) ?? 0) > 0xffff;
  // Cloned, because a slice would keep the whole of a large string alive.
  return structuredClone(text.slice(0, splitsPair ? limit - 1 : limit));
}

/** Like `cutText`, from the other end. */
export function lastOfText(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const start = text.length - limit;
  return structuredClone(text.slice((text.codePointAt(start - 1) ?? 0) > 0xffff ? start + 1 : start));
}

/** The whole characters that fit in `limit` bytes. `bytes` must be UTF-8 that starts at a character. */
export function cutUtf8(bytes: Uint8Array, limit: number): string {
  return new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes.subarray(0, limit), { stream: true });
}

/** JSON in which terminal controls, characters that reorder text and Unicode line separators are escaped too. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value).replace(
    /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A value's size as the CLI prints it, which is never less than the socket carries. */
export function printedBytes(value: unknown): number {
  return new TextEncoder().encode(printableJson(value)).length;
}

/** Cuts UTF-8 text so that it takes no more than `room` bytes, as `printedBytes` counts them. */
export function fitUtf8(bytes: Uint8Array, room: number): string {
  let size = Math.min(room, bytes.length);
  let text = cutUtf8(bytes, size);
  while (printedBytes(text) > room) {
    size = Math.floor((size * room) / printedBytes(text)) - 1;
    text = cutUtf8(bytes, size);
  }
  return text;
}
