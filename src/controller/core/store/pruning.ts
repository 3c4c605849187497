// Pruning works in steps. Each does a bounded share, so that no receipt waits long behind it.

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
