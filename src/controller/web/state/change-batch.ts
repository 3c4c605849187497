/** Changes that arrive within this time of the first are handled together. */
const BATCH_MS = 30;

/** Collects the names of things that have changed, so that a burst of events causes one reload or one render. */
export class ChangeBatch<Name> {
  readonly #onFlush: (names: ReadonlySet<Name>) => void;
  #names = new Set<Name>();

  constructor(onFlush: (names: ReadonlySet<Name>) => void) {
    this.#onFlush = onFlush;
  }

  add(name: Name): void {
    if (this.#names.size === 0) setTimeout(() => this.#flush(), BATCH_MS);
    this.#names.add(name);
  }

  #flush(): void {
    const names = this.#names;
    this.#names = new Set();
    this.#onFlush(names);
  }
}
