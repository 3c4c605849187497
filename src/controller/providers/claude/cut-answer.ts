/** Whether the CLI asks the model to continue after a message that ended for this reason. */
export function isContinuedAfter(stopReason: unknown): boolean {
  return stopReason === 'max_tokens' || stopReason === 'model_context_window_exceeded';
}

/**
 * The earlier parts of an answer. When a message reaches the model's limit of output tokens, the CLI has the model go
 * on in another, and its result holds only that last one.
 */
export class CutAnswer {
  #earlierParts = '';
  #message = '';

  addText(text: string): void {
    this.#message += text;
  }

  /**
   * Notes the end of a message. Call it with the stop reason of each stream event, which for most events is undefined.
   */
  messageEnded(stopReason: string | undefined): void {
    if (stopReason === undefined) return;
    if (isContinuedAfter(stopReason)) this.#earlierParts += this.#message;
    else if (stopReason === 'tool_use') this.#earlierParts = '';
    this.#message = '';
  }

  /** Joins the earlier parts of the answer with its last part, and resets for the next answer. */
  endWith(lastPart: string): string {
    const whole = this.#earlierParts + lastPart;
    this.#earlierParts = '';
    this.#message = '';
    return whole;
  }
}
