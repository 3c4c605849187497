const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['m', 60_000],
] as const;

/** How long ago a time was, in its largest whole unit, such as `3h ago`. */
export function ago(time: number): string {
  const elapsed = Date.now() - time;
  const [unit, length] = UNITS.find(([, each]) => elapsed >= each) ?? [];
  return length ? `${Math.floor(elapsed / length)}${unit} ago` : 'now';
}
