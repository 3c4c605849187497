import { LIMITS } from '../../contracts/limits.ts';
import type {
  IChangeKind,
  IChangeResult,
  ICollaborationCommand,
  ICollaborationKind,
  ICollaborationResult,
} from '../../contracts/tasks/commands.ts';
import type { IMemberSummary } from '../../contracts/tasks/records.ts';
import type { Channel } from './channel.ts';
import { ThreadLink } from './thread-link.ts';

type IScoped = Extract<ICollaborationCommand, { taskId: string }>;

/** The kinds of command that `task.read` and `task.change` take. */
export type ITaskKind = IScoped['kind'];
type IReadKind = Exclude<ITaskKind, IChangeKind>;
type ITaskChangeKind = Extract<ITaskKind, IChangeKind>;

/** The fields of such a command, without the task's ID. A change gets a new `id` unless it is given one. */
export type ITaskFields<Kind extends ITaskKind> = Omit<ICollaborationCommand<Kind>, 'kind' | 'taskId' | 'id'> &
  (Kind extends IChangeKind ? { id?: string | undefined } : unknown);

/** Sends a task command on behalf of an owner. */
export async function collaborate<Kind extends ICollaborationKind>(
  channel: Channel,
  operatorRef: string,
  command: { kind: Kind } & ICollaborationCommand,
): Promise<ICollaborationResult<Kind>> {
  const actor = { kind: 'host', operatorRef } as const;
  return (await channel.read({ kind: 'collaboration', actor, command })) as ICollaborationResult<Kind>;
}

/** Runs commands on one task, as its owner. */
export class TaskLink {
  readonly channel: Channel;
  readonly taskId: string;
  readonly #operatorRef: string;

  constructor(channel: Channel, operatorRef: string, taskId: string) {
    this.channel = channel;
    this.taskId = taskId;
    this.#operatorRef = operatorRef;
  }

  read<Kind extends IReadKind>(kind: Kind, fields: ITaskFields<Kind>): Promise<ICollaborationResult<Kind>> {
    return this.#send(kind, fields) as Promise<ICollaborationResult<Kind>>;
  }

  async change<Kind extends ITaskChangeKind>(kind: Kind, fields: ITaskFields<Kind>): Promise<IChangeResult<Kind>> {
    const { id = crypto.randomUUID() } = fields as { id?: string };
    const { operation } = (await this.#send(kind, { ...fields, id })) as ICollaborationResult<IChangeKind>;
    return operation.result as IChangeResult<Kind>;
  }

  /** Lists the members, oldest first. */
  async members(): Promise<IMemberSummary[]> {
    const readPage = (cursor: string | undefined): Promise<ICollaborationResult<'members-list'>> =>
      this.read('members-list', { cursor, limit: LIMITS.pageSize });
    return (await this.channel.readAll(readPage)).reverse();
  }

  /** Resumes the thread of every active member that is closed, since work may be delegated to any of them. */
  async openMembers(): Promise<void> {
    const active = (await this.members()).filter(({ state }) => state === 'active');
    await Promise.allSettled(active.map(({ agentId }) => new ThreadLink(this.channel, agentId).open()));
  }

  #send(kind: ITaskKind, fields: object): Promise<unknown> {
    return collaborate(this.channel, this.#operatorRef, { ...fields, kind, taskId: this.taskId } as IScoped);
  }
}
