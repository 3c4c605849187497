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
