const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
] as const;

/** Such as `3h`. Empty for less than a minute. */
export function span(ms: number): string {
  const [unit, length] = UNITS.find(([, each]) => ms >= each) ?? [];
  return length ? `${Math.floor(ms / length)}${unit}` : '';
}

export function ago(time: number): string {
  return span(Date.now() - time) || 'now';
}

export function baseName(path: string): string {
  return path.split('/').findLast(Boolean) ?? path;
}

/** Spells out the characters that could hide or reorder part of what is to be approved. */
export function revealed(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu,
      (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}
