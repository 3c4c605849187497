// Pruning deletes old rows in steps of bounded size, so that no write of a receipt waits long behind it.

/** How many rows a step removed. `next` is the `after` of the following step, or null at the end. */
export interface IPruneStep {
  count: number;
  next: number | null;
}

export interface IPruneRange {
  /** Only what was last changed before this time is removed. */
  before: number;
  /** The position at which the previous step ended. */
  after: number;
}
