import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { ServerNotification, ServerRequest } from '@modelcontextprotocol/sdk/types.js';
import { ignore } from '../../shared/base/async.ts';
import { cutText } from '../../shared/base/text.ts';

export type IRequestContext = RequestHandlerExtra<ServerRequest, ServerNotification>;

/** How often a quiet call shows that it is alive. Some clients restart their time limit at each notification. */
const HEARTBEAT_MS = 5000;
const MESSAGE_CHARACTERS = 200;

/** Sends the progress notifications of one call, if its client asked for them. `progress` counts the notifications. */
export class Progress {
  readonly #context: IRequestContext;
  readonly #heartbeat = setInterval(() => this.#send(), HEARTBEAT_MS).unref();
  #count = 0;
  #message = 'Waiting for the agent';

  constructor(context: IRequestContext) {
    this.#context = context;
  }

  /** Reports the first line of what the agent is doing, unless that was the last thing reported. */
  setActivity(text: string): void {
    const message = cutText(text.trim().split('\n', 1)[0] ?? '', MESSAGE_CHARACTERS);
    if (message === '' || message === this.#message) return;
    this.#message = message;
    this.#send();
  }

  stop(): void {
    clearInterval(this.#heartbeat);
  }

  #send(): void {
    const progressToken = this.#context._meta?.progressToken;
    if (progressToken === undefined) return;
    const params = { progressToken, progress: ++this.#count, message: this.#message };
    this.#context.sendNotification({ method: 'notifications/progress', params }).catch(ignore);
  }
}
