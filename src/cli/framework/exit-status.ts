/** The exit statuses that all commands share. */
export const EXIT = {
  done: 0,
  /** Failed or refused, with nothing in doubt. */
  failed: 1,
  needsPerson: 3,
  /** The outcome is not known, or the time ran out. */
  uncertain: 4,
  interrupted: 130,
} as const;
