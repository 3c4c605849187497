import { signal } from '@preact/signals';
import { isMessageType } from '../../contracts/event-types.ts';
import type { IHubEvent } from '../../contracts/index.ts';

export type IRequestStatus =
  'waiting' | 'thinking' | 'running' | 'awaiting_approval' | 'paused' | 'failed' | 'answered';

/** The state of an agent request, as built up from its events. */
export interface IRequestProgress {
  status: IRequestStatus;
  /** The answer so far. */
  text: string;
  tools: string[];
  revisions: Map<string, number>;
}

/** A range of a session's log, ready to show: its messages in order, and the progress of each agent request. */
export class Transcript {
  readonly messages: IHubEvent[] = [];
  readonly #erasures = signal(0);
  readonly #byId = new Map<string, IHubEvent>();
  readonly #progress = new Map<string, IRequestProgress>();

  /** How many times `blank` has been called. Reading it in a component subscribes that component. */
  get erasures(): number {
    return this.#erasures.value;
  }

  /** Finds a message. A component that calls this renders again when messages are blanked. */
  find(id: string): IHubEvent | undefined {
    void this.erasures;
    return this.#byId.get(id);
  }

  progressOf(requestId: string): IRequestProgress {
    const progress = this.#progress.get(requestId) ?? { status: 'waiting', text: '', tools: [], revisions: new Map() };
    this.#progress.set(requestId, progress);
    return progress;
  }

  add(event: IHubEvent): void {
    if (isMessageType(event.type)) {
      this.messages.push(event);
      this.#byId.set(event.id, event);
    }
    if (!event.reply_to_event_id || event.type === 'human_chat' || event.type === 'agent_request') return;
    const progress = this.progressOf(event.reply_to_event_id);
    const { phase, status, content, name, stream_id = '', stream_kind, stream_revision = 0 } = event.payload;
    if (event.type === 'agent_response')
      Object.assign(progress, { status: status === 'failed' ? 'failed' : 'answered', text: '' });
    else if (event.deleted) return;
    else if (event.type === 'tool_call' && name) progress.tools.push(name);
    else if (phase === 'activity' || phase === 'lifecycle') progress.status = status as IRequestStatus;
    else if (
      event.type === 'agent_progress' &&
      (phase !== 'stream' || stream_kind === 'answer') &&
      stream_revision >= (progress.revisions.get(stream_id) ?? 0)
    ) {
      progress.revisions.set(stream_id, stream_revision);
      Object.assign(progress, {
        text: content ?? '',
        status: progress.status === 'waiting' ? 'thinking' : progress.status,
      });
    }
  }

  /** Hides a deleted message and the agents' answers after it, until the log has been read again. */
  blank(targetId: string, deleted_at: string): void {
    const from = this.#byId.get(targetId)?.sequence ?? 0;
    for (const [index, message] of this.messages.entries()) {
      const isTarget = message.id === targetId;
      const isLaterAnswer = message.sequence > from && message.type === 'agent_response' && message.runtime_provenance;
      if (!isTarget && !isLaterAnswer) continue;
      const blanked: IHubEvent = {
        ...message,
        payload: {},
        deleted: { deleted_at, reason: isTarget ? 'author' : 'summary_invalidated' },
      };
      this.messages[index] = blanked;
      this.#byId.set(message.id, blanked);
    }
    for (const progress of this.#progress.values()) progress.text = '';
    this.#erasures.value++;
  }
}
