// Decides which threads an MCP client may read, and which it may drive. The controller takes a server in a person's
// terminal for that person, so these checks are all that keeps the client from borrowing another thread's rights.

import { HqError } from '../../shared/base/errors.ts';
import { isInside } from '../../shared/node/files.ts';
import { defaultProvider, type HqClient, type Thread } from '../client/index.ts';
import type { IHqResult } from '../contracts/commands.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { IManagedThread } from '../contracts/threads/threads.ts';
import { ActionIds } from './action-ids.ts';
import { describeModes, findChangedModes, findWiderRight, type IGrant, isDefaultMode } from './grant.ts';

function refuse(message: string): HqError {
  return new HqError('JG_AGENT_HQ_ACCESS_DENIED', message, { reason: 'wider-rights' });
}

export class ThreadAccess {
  readonly grant: IGrant;
  /** The real path of the folder in which this server's threads work. */
  readonly workspaceRoot: string;
  readonly ids: ActionIds;
  readonly #hq: HqClient;
  readonly #isAgentProcess: boolean;
  /** The ID of the action that created each thread, by the thread's ID. It never changes. */
  readonly #creations = new Map<string, string>();
  #provider: string | undefined;

  constructor(hq: HqClient, grant: IGrant, workspaceRoot: string, isAgentProcess: boolean) {
    this.grant = grant;
    this.workspaceRoot = workspaceRoot;
    this.ids = new ActionIds(workspaceRoot, describeModes(grant));
    this.#hq = hq;
    this.#isAgentProcess = isAgentProcess;
    this.#provider = grant.provider;
  }

  /** The provider of this server's threads. Without `--provider` it is chosen on first use, as `run` would. */
  async provider(): Promise<string> {
    this.#provider ??= await defaultProvider(this.#hq);
    return this.#provider;
  }

  isReadable({ workspaceRoot }: Pick<IManagedThread, 'workspaceRoot'>): boolean {
    return isInside(this.workspaceRoot, workspaceRoot);
  }

  /** Finds a thread of this workspace. One elsewhere gets the same answer as one that does not exist. */
  async findReadable(hq: HqClient, idOrName: string): Promise<Thread> {
    const thread = await hq.threads.get(idOrName).catch((error: unknown): null => {
      const isAbsent = error instanceof HqError && (error.kind === 'not-found' || error.reason === 'other-project');
      if (!isAbsent) throw error;
      return null;
    });
    if (thread && this.isReadable(thread)) return thread;
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', `This workspace has no thread "${idOrName}". See list_threads.`);
  }

  /** Finds a thread that the client may send to, steer and stop. */
  async findDrivable(hq: HqClient, idOrName: string): Promise<Thread> {
    const thread = await this.findReadable(hq, idOrName);
    const obstacle = await this.whyNotDrivable(await thread.read());
    if (obstacle)
      throw refuse(
        `Thread ${thread.name} can be read here, but not continued, steered or stopped: it ${obstacle}. Use start_thread.`,
      );
    return thread;
  }

  /** Throws for a turn that somebody else sent. It may have rules of its own, which no record shows. */
  requireOwnTurn(actionId: string): void {
    if (!this.ids.isOwn(actionId))
      throw refuse('That turn was not sent through this server, so it cannot be steered or stopped here.');
  }

  /** Why the client may not drive a thread, to follow "it". Undefined if it may. */
  async whyNotDrivable(thread: IManagedThread): Promise<string | undefined> {
    if (thread.workspaceRoot !== this.workspaceRoot) return `works in ${thread.workspaceRoot}`;
    if (!this.ids.isOwn(await this.#creationOf(thread.id)))
      return 'was not started by an "mcp serve" with this permission mode and sandbox';
    if (thread.provider !== (await this.provider())) return `is on ${thread.provider}`;
    const wider = findWiderRight(this.grant, thread) ?? (await this.#findWiderMode(thread));
    return wider && `${wider}, unlike this server's own threads`;
  }

  async #findWiderMode(thread: IManagedThread): Promise<string | undefined> {
    // The controller fills in an agent's own modes where its server sets none, and lets it drive only what it opened.
    const changed = findChangedModes(this.grant, thread).filter(
      (name) => !this.#isAgentProcess || this.grant.settings?.[name] !== undefined,
    );
    if (changed.length === 0) return undefined;
    const { settings: defaults } = await this.#hq.provider(thread.provider).configuration(this.workspaceRoot);
    const name = changed.find((each) => !isDefaultMode(each, this.grant, thread, defaults));
    return name && `now has the ${name} ${thread.settings[name] ?? 'of its CLI'}`;
  }

  /** The ID of a thread's oldest action, which is the one that created it. */
  async #creationOf(threadId: string): Promise<string> {
    let oldest = this.#creations.get(threadId);
    if (oldest !== undefined) return oldest;
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const request = { kind: 'actions', threadId, cursor, limit: LIMITS.pageSize } as const;
      const page: IHqResult<'actions'> = (await this.#hq.request(request)).result;
      oldest = page.data.at(-1)?.id ?? oldest;
      cursor = page.nextCursor;
    }
    this.#creations.set(threadId, oldest ?? '');
    return oldest ?? '';
  }
}
