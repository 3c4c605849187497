import type { ServerResponse } from 'node:http';

/** The answers that are under way, streams among them. It cuts off each whose sender is no longer let in. */
export class OpenAnswers {
  readonly #answers = new Map<ServerResponse, () => boolean>();
  readonly #deviceListeners = new Set<() => void>();
  #lastClosedAt = performance.now();

  /** How long there has been none. */
  get idleMs(): number {
    return this.#answers.size > 0 ? 0 : performance.now() - this.#lastClosedAt;
  }

  add(response: ServerResponse, isStillAdmitted: () => boolean): void {
    this.#answers.set(response, isStillAdmitted);
    response.once('close', (): void => {
      this.#answers.delete(response);
      this.#lastClosedAt = performance.now();
    });
  }

  recheck(): void {
    for (const [response, isStillAdmitted] of this.#answers) if (!isStillAdmitted()) response.destroy();
  }

  noteDevicesChanged(): void {
    this.recheck();
    for (const listener of this.#deviceListeners) listener();
  }

  /** Returns the function that stops the calls. */
  onDevicesChange(listener: () => void): () => void {
    this.#deviceListeners.add(listener);
    return (): void => void this.#deviceListeners.delete(listener);
  }
}
