import { z } from 'zod';
import { deferred, type IDeferred, ignore, settlesWithin } from '../../../shared/base/async.ts';
import type { HqError } from '../../../shared/base/errors.ts';
import type { IProviderSessionEvents } from '../port.ts';
import { knownMembers } from '../wire.ts';
import type { CodexConnection } from './connection.ts';
import { type IItem, subagentNameIn, subagentsNamedIn } from './items.ts';
import { listAll } from './lists.ts';
import { CodexLiveOutput } from './live-output.ts';
import { TurnSchema } from './outcome.ts';
import { readLiveSettings } from './settings.ts';
import { readThread } from './threads.ts';

/** How long to wait for news of a subagent before asking Codex whether it is still at work. */
const RECHECK_MS = 1000;

const TurnListSchema = z.object({ data: knownMembers(TurnSchema) });

interface ISubagent {
  id: string;
  name: string;
  output: CodexLiveOutput;
  /**
   * The ID of the subagent's running turn, or null when it has none. `pending` is for a subagent that was announced and
   * has not begun yet.
   */
  nativeTurnId: string | 'pending' | null;
  hasRun: boolean;
  /** Its model, once Codex has said. */
  model?: string | null;
  /** Resolves when the subagent's `nativeTurnId` next changes. */
  changed: IDeferred<void>;
}

/** The subagents of one thread, at any depth. Codex runs each as a thread, and never stops one when its parent stops. */
export class CodexSubagents {
  readonly #connection: CodexConnection;
  readonly #threadId: string;
  readonly #events: IProviderSessionEvents;
  readonly #known = new Map<string, ISubagent>();

  constructor(connection: CodexConnection, threadId: string, events: IProviderSessionEvents) {
    this.#connection = connection;
    this.#threadId = threadId;
    this.#events = events;
  }

  /** Whether any is at work, or has left a command running. */
  get isBusy(): boolean {
    return [...this.#known.values()].some(({ nativeTurnId, output }) => nativeTurnId !== null || output.hasCommands);
  }

  get ids(): string[] {
    return [...this.#known.keys()];
  }

  outputOf(id: string): CodexLiveOutput {
    return this.#subagent(id).output;
  }

  nameOf(id: string): string {
    return this.#subagent(id).name;
  }

  modelOf(id: string): string | null {
    return this.#known.get(id)?.model ?? null;
  }

  nativeTurnOf(id: string): string | null {
    return this.#subagent(id).nativeTurnId;
  }

  /** Learns of the subagents that an item of the thread, or of one of its subagents, names. */
  noteItem(item: IItem): void {
    for (const id of subagentsNamedIn(item).filter((each) => each !== this.#threadId)) {
      const subagent = this.#subagent(id);
      subagent.name = subagentNameIn(item) ?? subagent.name;
      if (!subagent.hasRun && (item.kind === 'started' || item.tool === 'spawnAgent'))
        subagent.nativeTurnId = 'pending';
    }
  }

  /** `nativeTurnId` is null when the subagent's turn has ended. */
  noteTurn(id: string, nativeTurnId: string | null): void {
    const subagent = this.#subagent(id);
    subagent.changed.resolve();
    if (nativeTurnId !== null)
      readLiveSettings(this.#connection, id).then(({ model }) => Object.assign(subagent, { model }), ignore);
    Object.assign(subagent, { nativeTurnId, hasRun: true, changed: deferred() });
  }

  /** Stops every subagent and its commands, and returns the names of those that were at work. */
  async stopAll(): Promise<string[]> {
    const stopped = new Set<ISubagent>();
    // Loop, since a subagent that is being stopped can still start another.
    for (let working = this.#working(); working.length > 0; working = this.#working()) {
      for (const subagent of working) stopped.add(subagent);
      await Promise.all(working.map((subagent) => this.#stop(subagent)));
    }
    // Stopped subagents are included, since one that was found on the daemon may have begun a command that was never
    // announced to this connection.
    const withCommands = [...this.#known.values()].filter((each) => each.output.hasCommands || stopped.has(each));
    await Promise.all(withCommands.map(({ id }) => this.#request('thread/backgroundTerminals/clean', id)));
    for (const { output } of withCommands) output.forgetCommands();
    return [...stopped].map(({ name }) => name);
  }

  /**
   * Lets Codex unload the subagents, which would otherwise stay in the memory of the server that other threads share.
   */
  async release(): Promise<void> {
    await Promise.all(this.ids.map((id) => this.#request('thread/unsubscribe', id)));
  }

  /** Finds the subagents that were started on the daemon before this connection was, and are still at work. */
  async findRunning(): Promise<void> {
    for await (const id of listAll(this.#connection, { method: 'thread/loaded/list', params: {}, row: z.string() })) {
      const thread = id === this.#threadId ? null : await readThread(this.#connection, id).catch(ignore);
      if (!thread?.parentThreadId || thread.sessionId !== this.#threadId || thread.status.type !== 'active') continue;
      this.#subagent(id).name = subagentNameIn({ agentPath: thread.source?.subAgent.thread_spawn.agent_path }) ?? id;
      await this.#request('thread/resume', id, { excludeTurns: true });
      await this.#readTurn(id);
    }
  }

  #working(): ISubagent[] {
    return [...this.#known.values()].filter(({ nativeTurnId }) => nativeTurnId !== null);
  }

  #subagent(id: string): ISubagent {
    const known = this.#known.get(id);
    if (known) return known;
    const output = new CodexLiveOutput(this.#events, id);
    const subagent = { id, name: id, output, nativeTurnId: null, hasRun: false, changed: deferred() };
    this.#known.set(id, subagent);
    this.#connection.routeTo(this.#threadId, id);
    return subagent;
  }

  async #stop({ id, nativeTurnId: turnId, changed }: ISubagent): Promise<void> {
    if (turnId !== 'pending') await this.#request('turn/interrupt', id, { turnId });
    if (!(await settlesWithin(changed.promise, RECHECK_MS))) await this.#readTurn(id);
  }

  async #readTurn(id: string): Promise<void> {
    const { changed } = this.#subagent(id);
    const [last] =
      TurnListSchema.safeParse(await this.#request('thread/turns/list', id, { limit: 1, itemsView: 'notLoaded' })).data
        ?.data ?? [];
    // If a notification has changed the subagent's state meanwhile, it is newer than this reply, which is then ignored.
    if (this.#subagent(id).changed === changed) this.noteTurn(id, last?.status === 'inProgress' ? last.id : null);
  }

  /**
   * Sends a request about a subagent. A refusal is ignored, since it means that the subagent has ended or was unloaded.
   * A lost connection is still thrown.
   */
  #request(method: string, threadId: string, params: object = {}): Promise<unknown> {
    return this.#connection.request(method, { threadId, ...params }).catch((error: HqError): void => {
      if (!error.nativeRejection) throw error;
    });
  }
}
