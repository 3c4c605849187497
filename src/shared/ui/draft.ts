import { type Signal, signal } from '@preact/signals';

/** What a person is writing in one conversation. It is kept in storage, the tab's unless another is given, so it survives a reload. */
export class StoredDraft<Content extends object> {
  readonly #key: string;
  readonly #storage: Storage;
  readonly #content: Signal<Content>;

  /** `blank` gives the fields that storage does not have. */
  constructor(conversationId: string, blank: Content, storage: Storage = sessionStorage) {
    this.#storage = storage;
    this.#key = `hq-draft ${conversationId}`;
    this.#content = signal({ ...blank, ...JSON.parse(storage.getItem(this.#key) ?? '{}') });
  }

  /** A snapshot, which later changes leave alone. Reading it in a component subscribes that component. */
  get content(): Readonly<Content> {
    return this.#content.value;
  }

  protected save(content: Content): void {
    // The page is updated first, so that typing still works when the storage is full.
    this.#content.value = content;
    this.#storage.setItem(this.#key, JSON.stringify(content));
  }
}
