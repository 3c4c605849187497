import { setTimeout as sleep } from 'node:timers/promises';
import type { IHqEvent } from '../controller/contracts/events/events.ts';
import { HUB_LIMITS, type IHubProgress } from '../hub/contracts/index.ts';
import { onAbort } from '../shared/base/async.ts';
import { cutUtf8 } from '../shared/base/text.ts';
import type { Redactor } from '../shared/node/redact.ts';
import type { Claim } from './claim.ts';

const CADENCE_MS = 1500;
/**
 * How often progress is sent even if nothing has changed. Sending it renews the connector's claim on the agent request,
 * which would otherwise expire.
 */
const RENEW_MS = HUB_LIMITS.leaseMs / 3;
/**
 * How much text is redacted for one progress update. It is more than is sent, so that a secret which spans the point
 * where the text is cut is still recognized.
 */
const REDACTED_CHARACTERS = 2 * HUB_LIMITS.progressBytes;

/**
 * Sends a turn's progress to the hub: its status and the agent's messages, but no reasoning, commands or tool output.
 */
export class ProgressPublisher {
  readonly #claim: Claim;
  readonly #redactor: Redactor;
  readonly #approvals = new Set<string>();
  #message = { itemId: '', text: '' };
  #isUsingTools = false;
  #stream = { id: crypto.randomUUID(), revision: 0, content: '' };
  #lastSent = { status: '', at: 0 };

  constructor(claim: Claim, redactor: Redactor) {
    this.#claim = claim;
    this.#redactor = redactor;
  }

  /** Shows the turn as awaiting approval until the signal aborts. */
  awaitApproval(id: string, signal: AbortSignal): void {
    this.#approvals.add(id);
    onAbort(signal, () => this.#approvals.delete(id));
  }

  observe(event: IHqEvent): void {
    if (event.type === 'item-updated')
      this.#isUsingTools ||= ['command', 'tool', 'file-change', 'subagent'].includes(event.item.kind);
    else if (event.type === 'item-delta') {
      // Only text seen from its start is kept. A fragment could be the middle of a secret, which redaction would miss.
      if (event.offset === 0) this.#message = { itemId: event.itemId, text: '' };
      const { itemId, text } = this.#message;
      if (itemId === event.itemId && event.offset === text.length && text.length < REDACTED_CHARACTERS)
        this.#message.text += event.text;
    }
  }

  /** Sends progress to the hub until the signal aborts, and then rejects. */
  async run(signal: AbortSignal): Promise<never> {
    for (;;) {
      const payload = this.#activity() ?? this.#snapshot();
      if (payload) await this.#claim.progress(payload, signal);
      await sleep(CADENCE_MS, undefined, { signal });
    }
  }

  #activity(): IHubProgress | undefined {
    const status = this.#approvals.size > 0 ? 'awaiting_approval' : this.#isUsingTools ? 'running' : 'thinking';
    if (status === this.#lastSent.status && Date.now() - this.#lastSent.at < RENEW_MS) return undefined;
    this.#lastSent = { status, at: Date.now() };
    return { phase: 'activity', status };
  }

  #snapshot(): IHubProgress | undefined {
    const text = this.#redactor.unfinished(this.#message.text.slice(0, REDACTED_CHARACTERS));
    const content = cutUtf8(Buffer.from(text), HUB_LIMITS.progressBytes);
    if (content === this.#stream.content || content.trim() === '') return undefined;
    const { id, revision } =
      this.#stream.revision < HUB_LIMITS.streamRevisions ? this.#stream : { id: crypto.randomUUID(), revision: 0 };
    this.#stream = { id, revision: revision + 1, content };
    this.#lastSent.at = Date.now();
    return {
      phase: 'stream',
      stream_id: id,
      stream_mode: 'snapshot',
      stream_kind: 'answer',
      stream_revision: revision + 1,
      stream_state: 'running',
      content,
    };
  }
}
