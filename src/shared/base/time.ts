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
