import { HqError } from '../../../shared/base/errors.ts';
import type { IActionPlanContext } from '../../contracts/plans/values.ts';
import type { IActionCommandOf } from '../../contracts/threads/actions.ts';
import type { ISessionSettings } from '../../contracts/threads/settings.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { type Channel, threadRequest } from './channel.ts';
import { type IWithTypedSchema, toPlainSettings } from './output-schema.ts';
import { type IProgramTools, toDefinitions } from './program-tools.ts';
import { type IProgressOptions, withProgress } from './progress.ts';
import type { ISessionScope, Sessions } from './sessions.ts';
import { type IThreadUpdate, Thread } from './thread.ts';

/** The options of `threads.create`: the fields of the `thread-create` action, and these. */
export interface ICreateThreadOptions<Schemas = Record<string, unknown>>
  extends Omit<IActionCommandOf<'thread-create'>, 'kind' | 'workspaceRoot' | 'settings' | 'tools'>,
    Pick<IThreadUpdate<Schemas>, 'tools'>,
    IProgressOptions {
  /** The model, permission mode and other settings. `outputSchema` may be a zod schema. */
  settings?: IWithTypedSchema<ISessionSettings> | undefined;
  /** The folder in which the agent works. The client's workspace unless set. */
  workspaceRoot?: string | undefined;
  /** Binds the thread to a plan. Pass one of the values that `plan.authorize` returns. */
  plan?: IActionPlanContext | undefined;
  /** A UUID of your own for the creation. Creating again with it gives the same thread. */
  id?: string | undefined;
}

/** The options of `threads.adopt`. */
export interface IAdoptOptions extends ISessionScope {
  /** The new thread's name. It is made from the session's title unless set. */
  name?: string | undefined;
  /** A note of who confirmed that the session is no longer open elsewhere. */
  operatorConfirmation?: string | undefined;
  /** A UUID of your own for the adoption. Adopting again with it gives the same thread. */
  id?: string | undefined;
}

/**
 * Creates and finds threads. It is a client's `threads`.
 *
 * @example
 * const thread = await hq.threads.create({ provider: 'claude', name: 'review', ifExists: 'reuse' });
 */
export interface IThreads {
  /** Starts a thread, and resolves when its agent is ready. No model is called. */
  create<Schemas>(options: ICreateThreadOptions<Schemas>): Promise<Thread>;
  /**
   * Turns a session that was started elsewhere into a thread. `nativeId` is the agent CLI's ID of it. Close the session
   * there first.
   */
  adopt(nativeId: string, options?: IAdoptOptions): Promise<Thread>;
  /**
   * Gives a handle on the thread with this name or whole ID. It throws if there is none. A program that has started again
   * supplies the thread's `tools` here, as it would to `thread.update`.
   */
  get<Schemas>(idOrName: string, options?: Pick<IThreadUpdate<Schemas>, 'tools'>): Promise<Thread>;
  /** Lists the record of every thread, newest first. */
  list(): Promise<IManagedThread[]>;
}

/** Builds a client's `threads`. */
export function createThreads(
  channel: Channel,
  sessions: Sessions,
  resolveWorkspace: (path?: string) => string,
): IThreads {
  const get: IThreads['get'] = async (idOrName, { tools } = {}) => {
    const thread = new Thread(channel, await channel.read(threadRequest(idOrName)));
    if (tools) await thread.update({ tools });
    return thread;
  };

  const create: IThreads['create'] = async ({
    id,
    plan,
    workspaceRoot,
    settings,
    tools: typed,
    onProgress,
    signal,
    ...options
  }) => {
    const tools = typed as IProgramTools | undefined;
    const command = {
      isEvictable: true,
      ...options,
      kind: 'thread-create',
      tools: tools && toDefinitions(tools),
      settings: toPlainSettings<ISessionSettings>(settings),
      workspaceRoot: resolveWorkspace(workspaceRoot),
    } as const;
    const admitted = await channel.act(command, id, plan);
    const progress = command.worktree ? { onProgress, signal } : {};
    const { delivery, failure, threadId } = await withProgress(
      channel,
      admitted.threadId ?? '',
      progress,
      channel.settle(admitted),
    );
    // Throw only if the creation is known to have failed. An uncertain one still leaves a thread, whose first input
    // either opens it or fails with advice.
    if (delivery === 'failed' && failure) throw HqError.fromBody(failure);
    return new Thread(channel, await channel.read(threadRequest(threadId ?? '')), tools);
  };

  const adopt = async (nativeId: string, options: IAdoptOptions = {}): Promise<Thread> => {
    const { id, name, operatorConfirmation = 'Adopted through the SDK', ...scope } = options;
    const { summary } = await sessions.get(nativeId, scope);
    const session = { provider: summary.provider, workspaceRoot: summary.workspaceRoot, nativeId: summary.nativeId };
    const command = { kind: 'thread-adopt', ...session, name, operatorConfirmation, isEvictable: true } as const;
    return get((await channel.perform(command, id)).threadId ?? '');
  };

  const list = (): Promise<IManagedThread[]> =>
    channel.readAll((cursor) => channel.read({ kind: 'managed-threads', cursor }));

  return { create, adopt, get, list };
}
