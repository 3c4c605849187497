import { z } from 'zod';
import { ignore } from '../../../shared/base/async.ts';
import { optional, optionalText } from '../wire.ts';
import type { IRpcPeer, IServerMessage, IThreadListener } from './rpc.ts';

const ParentSchema = z.object({ thread: z.object({ parentThreadId: optionalText }) });
const StartedSchema = z.object({ turn: optional(z.object({ id: z.string() })) });

/**
 * Gives each message to the listener of its thread. A subagent is a thread of its own, and its messages go to the
 * listener of the thread that it works for, however deep it is nested.
 */
export class ThreadRouter {
  readonly listeners: Map<string, IThreadListener> = new Map();
  /** For each subagent's thread, the thread of ours that it works for. */
  readonly owners: Map<string, string> = new Map();
  readonly #connection: IRpcPeer;
  /** The messages of threads whose owner is being looked up, in order. */
  readonly #waiting = new Map<string, IServerMessage[]>();

  constructor(connection: IRpcPeer) {
    this.#connection = connection;
  }

  route(threadId: string, message: IServerMessage): void {
    const waiting = this.#waiting.get(threadId);
    const listener = this.#listenerOf(threadId);
    if (waiting) waiting.push(message);
    else if (listener) listener.receive(message);
    // An unknown thread may be a subagent, which can begin before its parent has announced it.
    else if (message.id !== undefined || message.method === 'turn/started') void this.#findOwner(threadId, message);
  }

  forget(threadId: string): void {
    this.listeners.delete(threadId);
    for (const [subagentId, owner] of this.owners) if (owner === threadId) this.owners.delete(subagentId);
  }

  #listenerOf(threadId: string): IThreadListener | undefined {
    return this.listeners.get(threadId) ?? this.listeners.get(this.owners.get(threadId) ?? '');
  }

  async #findOwner(threadId: string, first: IServerMessage): Promise<void> {
    const messages = [first];
    this.#waiting.set(threadId, messages);
    const seen = new Set<string>();
    let ancestor: string | undefined = threadId;
    while (ancestor && !this.#listenerOf(ancestor) && !seen.has(ancestor)) {
      seen.add(ancestor);
      const reply: unknown = await this.#connection.request('thread/read', { threadId: ancestor }).catch(ignore);
      ancestor = ParentSchema.safeParse(reply).data?.thread.parentThreadId;
    }
    this.#waiting.delete(threadId);
    const listener = this.#listenerOf(ancestor ?? '');
    if (ancestor && listener) this.owners.set(threadId, this.owners.get(ancestor) ?? ancestor);
    for (const message of messages) {
      if (listener) listener.receive(message);
      else if (!this.#connection.isShared) this.#turnAway(threadId, message, seen.size > 1);
    }
  }

  /**
   * Refuses the request, or stops the turn, of a thread that nobody listens to. On a server of our own, no other client
   * would.
   */
  #turnAway(threadId: string, { id, method, params }: IServerMessage, isSubagent: boolean): void {
    if (id !== undefined) this.#connection.refuse(id);
    const turnId = method === 'turn/started' && isSubagent && StartedSchema.safeParse(params).data?.turn?.id;
    if (turnId) this.#connection.request('turn/interrupt', { threadId, turnId }).catch(ignore);
  }
}
