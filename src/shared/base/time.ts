// Short forms of durations and ages, for lists and tables.

const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
] as const;

/** A duration in its largest whole unit, such as `3h`. It is empty for less than a minute. */
export function shortDuration(ms: number): string {
  const [unit, length] = UNITS.find(([, each]) => ms >= each) ?? [];
  return length ? `${Math.floor(ms / length)}${unit}` : '';
}

/** The time since `time`, such as `3h`, or `now` within a minute. */
export function age(time: number, now: number = Date.now()): string {
  return shortDuration(now - time) || 'now';
}

/** The time since `time` as a phrase, such as `3h ago`, or `now` within a minute. */
export function ago(time: number, now: number = Date.now()): string {
  const elapsed = shortDuration(now - time);
  return elapsed ? `${elapsed} ago` : 'now';
}

/** A duration in its two largest units, such as `1h 5m` or `42s`. */
export function formatDuration(ms: number): string {
  const all = [...UNITS, ['s', 1000] as const];
  const at = all.findIndex(([, length]) => ms >= length);
  const [[unit, length] = ['s', 1000], smaller] = all.slice(at);
  const rest = smaller && Math.floor((ms % length) / smaller[1]);
  return `${Math.floor(ms / length)}${unit}${rest ? ` ${rest}${smaller[0]}` : ''}`;
}

const DURATION_PART =
  /(\d+(?:\.\d+)?)\s*(w(?:eeks?)?|d(?:ays?)?|h(?:(?:ou)?rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)\s*/gy;
const UNIT_MS: Readonly<Record<string, number>> = { w: 604_800_000, ...Object.fromEntries(UNITS), s: 1000 };

/** Reads a duration such as `30m` or `1h 30m`, in milliseconds. Null for any other text, a bare number too. */
export function parseDuration(given: string): number | null {
  const text = given.trim().toLowerCase();
  const parts = [...text.matchAll(DURATION_PART)];
  if (text === '' || parts.map(([part]) => part).join('') !== text) return null;
  return Math.round(
    parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNIT_MS[unit.charAt(0)] ?? 0), 0),
  );
}
