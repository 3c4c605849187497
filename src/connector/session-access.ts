// Decides which sessions the `hub mcp` tools may use. An agent that answers in a session has those tools too, and
// whatever it reads may end up in an answer that all of that session's readers get. An MCP server cannot tell which
// thread is calling, since Codex does not say and its daemon serves every thread. So the limits apply to every caller
// in the folder, for as long as any of the connector's threads is running.

import type { HqClient } from '../controller/client/sdk/client.ts';
import type { IHubApi } from '../hub/client/index.ts';
import { isHubError } from '../hub/contracts/index.ts';
import { hasErrorCode } from '../shared/base/errors.ts';
import type { IBoundThread, IConnectorState } from './state.ts';

type IReaders = ReadonlySet<string>;

/** Whether a thread is running. A turn that the person typed counts too, since it may be uploaded to the session. */
async function isRunning(hq: HqClient, { jobs }: IConnectorState, bound: IBoundThread): Promise<boolean> {
  if (bound.requestIds.some((id) => jobs[id])) return true;
  try {
    const { result: thread } = await hq.request({ kind: 'managed-thread', threadId: bound.threadId });
    return thread.hasBackgroundWork || !['idle', 'closed', 'failed'].includes(thread.state);
  } catch (error) {
    return !hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND') && !hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING');
  }
}

/** The IDs of a session's readers. Null if the session is gone, or hidden from the connector's own user. */
async function readersOf(api: IHubApi, session_id: string): Promise<IReaders | null> {
  try {
    const { members } = await api('listReaders', { session_id });
    return new Set(members.filter(({ session_visible }) => session_visible !== false).map(({ user_id }) => user_id));
  } catch (error) {
    if (isHubError(error, 'not_found')) return null;
    throw error;
  }
}

function includesAll(readers: IReaders | null, others: IReaders | null): boolean {
  return readers !== null && others !== null && [...others].every((id) => readers.has(id));
}

/** The sessions that one tool call may read and write. */
export class SessionAccess {
  readonly #api: IHubApi;
  /**
   * The readers of each hub session in which an agent is answering. Null means that a session's readers are unknown,
   * and then all access is refused.
   */
  readonly #audiences: readonly (IReaders | null)[];

  private constructor(api: IHubApi, audiences: readonly (IReaders | null)[]) {
    this.#api = api;
    this.#audiences = audiences;
  }

  static async find(api: IHubApi, hq: HqClient, state: IConnectorState): Promise<SessionAccess> {
    const answering = new Set<string>();
    for (const bound of Object.values(state.threads))
      if (await isRunning(hq, state, bound)) answering.add(bound.session_id);
    return new SessionAccess(api, await Promise.all([...answering].map((session_id) => readersOf(api, session_id))));
  }

  get isLimited(): boolean {
    return this.#audiences.length > 0;
  }

  /**
   * Whether a tool may read this hub session. It may only if everyone who will see a running agent's answer can read
   * the session too.
   */
  async mayRead(session_id: string): Promise<boolean> {
    if (!this.isLimited) return true;
    const readers = await readersOf(this.#api, session_id);
    return this.#audiences.every((audience) => includesAll(readers, audience));
  }

  /**
   * Whether a tool may write to this hub session. It may only if all of the session's readers can also read each
   * session in which an agent is answering.
   */
  async mayWrite(session_id: string): Promise<boolean> {
    if (!this.isLimited) return true;
    const readers = await readersOf(this.#api, session_id);
    return this.#audiences.every((audience) => includesAll(audience, readers));
  }

  /** Keeps only the entries that belong to a session which may be read. */
  async readable<Entry>(entries: readonly Entry[], sessionOf: (entry: Entry) => string): Promise<Entry[]> {
    const allowed = new Set<string>();
    for (const id of new Set(entries.map(sessionOf))) if (await this.mayRead(id)) allowed.add(id);
    return entries.filter((entry) => allowed.has(sessionOf(entry)));
  }
}
