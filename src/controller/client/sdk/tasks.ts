import { ignore } from '../../../shared/base/async.ts';
import { LOCAL_OPERATOR } from '../../contracts/operators.ts';
import type { ITaskSummary } from '../../contracts/tasks/records.ts';
import type { IPlanReference, ITaskPolicy } from '../../contracts/tasks/values.ts';
import type { Channel } from './channel.ts';
import { Task } from './task.ts';
import { collaborate, TaskLink } from './task-link.ts';
import { Thread } from './thread.ts';
import type { ICreateThreadOptions, IThreads } from './threads.ts';

const DEFAULT_POLICY = {
  effects: ['read', 'write'],
  canManagePeerSubscriptions: false,
  canExecuteRequests: true,
  automaticDispatch: true,
  concurrencyLimit: 4,
  spawnLimit: 0,
  automaticTurnLimit: 20,
} as const satisfies Partial<Record<keyof ITaskPolicy, unknown>>;

/** Says whose tasks a call is about. */
export interface ITaskOwner {
  /** The owner's ID, for a program that serves several people. `local` unless set. */
  operatorRef?: string | undefined;
}

/** A member of a new task: a provider's ID, the options of a new thread, or an existing thread. */
export type ITaskMember = string | ICreateThreadOptions | Thread;

/** The options of `tasks.create`. */
export interface ICreateTaskOptions extends ITaskOwner {
  title: string;
  /** The task's agents, by role. */
  members: Record<string, ITaskMember>;
  /**
   * What the agents may do. The defaults are the members' providers and workspaces, the effects `read` and `write`, 4
   * turns at once, 20 in all, and no spawning.
   */
  policy?: { [Field in keyof ITaskPolicy]?: ITaskPolicy[Field] | undefined } | undefined;
  /** The folder in which new members work. The client's workspace unless set. */
  workspaceRoot?: string | undefined;
  /** The plan that the task works on, if any. */
  plan?: IPlanReference | undefined;
}

/**
 * Creates and finds tasks, in which agents delegate to each other. It is a client's `tasks`.
 *
 * @example
 * for await (const { id, title, state } of hq.tasks.list()) console.log(id, title, state);
 */
export class Tasks {
  readonly #channel: Channel;
  readonly #threads: IThreads;
  readonly #resolveWorkspace: (path?: string) => string;

  constructor(channel: Channel, threads: IThreads, resolveWorkspace: (path?: string) => string) {
    this.#channel = channel;
    this.#threads = threads;
    this.#resolveWorkspace = resolveWorkspace;
  }

  /**
   * Creates a task, and resolves when every member is ready. No model is called. If it fails, it closes the threads
   * that it started.
   *
   * @example
   * const task = await hq.tasks.create({ title: 'Flaky test', members: { lead: 'claude', reviewer: 'codex' } });
   */
  async create({
    title,
    members,
    policy = {},
    plan,
    operatorRef = LOCAL_OPERATOR,
    ...place
  }: ICreateTaskOptions): Promise<Task> {
    const workspaceRoot = this.#resolveWorkspace(place.workspaceRoot);
    const started: Thread[] = [];
    const opening = Object.entries(members).map(async ([role, member]): Promise<{ role: string; thread: Thread }> => {
      if (member instanceof Thread) return { role, thread: member };
      const thread = await this.#threads.create({
        workspaceRoot,
        ...(typeof member === 'string' ? { provider: member } : member),
      });
      started.push(thread);
      return { role, thread };
    });
    const task = new Task(new TaskLink(this.#channel, operatorRef, crypto.randomUUID()));
    try {
      const joining = await Promise.all(opening);
      const whole = {
        ...DEFAULT_POLICY,
        effects: [...DEFAULT_POLICY.effects],
        providers: [...new Set(joining.map(({ thread }) => thread.provider))],
        workspaceRoots: [...new Set([workspaceRoot, ...joining.map(({ thread }) => thread.workspaceRoot)])],
        canSpawn: Boolean(policy.spawnLimit),
        ...Object.fromEntries(Object.entries(policy).filter(([, value]) => value !== undefined)),
      };
      await collaborate(this.#channel, operatorRef, {
        kind: 'task-create',
        id: task.id,
        title,
        workspaceRoot,
        policy: whole,
        plan,
      });
      for (const { role, thread } of joining) await task.change('member-add', { agentId: thread.id, role });
      return task;
    } catch (error) {
      await Promise.allSettled(opening);
      await task.stop().catch(ignore);
      await Promise.allSettled(started.map((thread) => thread.close()));
      throw error;
    }
  }

  /** Gives a handle on the task with this whole ID. It throws if the owner has no such task. */
  async get(taskId: string, { operatorRef = LOCAL_OPERATOR }: ITaskOwner = {}): Promise<Task> {
    const { id } = await collaborate(this.#channel, operatorRef, { kind: 'task-read', taskId });
    return new Task(new TaskLink(this.#channel, operatorRef, id));
  }

  /** Yields the owner's tasks, newest first. Pages are read as they are needed. */
  list({ operatorRef = LOCAL_OPERATOR }: ITaskOwner = {}): AsyncGenerator<ITaskSummary, void> {
    return this.#channel.rows((cursor) => collaborate(this.#channel, operatorRef, { kind: 'tasks-list', cursor }));
  }
}
