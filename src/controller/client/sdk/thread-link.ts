import { hasErrorCode } from '../../../shared/base/errors.ts';
import type { IAction, IActionCommand } from '../../contracts/threads/actions.ts';
import type { IActionReceipt } from '../../contracts/threads/receipts.ts';
import type { ISettingsChange } from '../../contracts/threads/settings.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import type { Channel } from './channel.ts';
import { type IWithTypedSchema, toPlainSettings } from './output-schema.ts';
import type { IProgramTools } from './program-tools.ts';

/**
 * How many times one action may resume its thread. The thread can close again before the action arrives, if it is
 * evicted or closes when idle.
 */
const MAX_RESUMES = 4;

/** Sends actions to one thread, and resumes the thread first if it is closed. */
export class ThreadLink {
  readonly channel: Channel;
  readonly threadId: string;
  /** The functions of the thread's tools, if this program has them. */
  tools: IProgramTools | undefined;

  constructor(channel: Channel, threadId: string) {
    this.channel = channel;
    this.threadId = threadId;
  }

  read(): Promise<IManagedThread> {
    return this.channel.read({ kind: 'managed-thread', threadId: this.threadId });
  }

  /** Has the client run the thread's tool calls, if this handle was given the functions. */
  supplyTools(): void {
    if (this.tools) this.channel.tools.supply(this.threadId, this.tools);
  }

  async reopen(
    kind: 'thread-resume' | 'thread-recover',
    operatorConfirmation: string,
    settings?: IWithTypedSchema<ISettingsChange>,
    plan?: IAction['plan'],
  ): Promise<void> {
    const command = {
      kind,
      threadId: this.threadId,
      operatorConfirmation,
      settings: toPlainSettings(settings),
      isEvictable: true,
    };
    this.supplyTools();
    await this.channel.perform(command, undefined, plan);
  }

  /**
   * Resumes the thread if it is closed. Call it before a read that needs a live agent: only actions resume the thread
   * by themselves.
   */
  async open(): Promise<void> {
    const { state } = await this.read();
    if (state === 'closed' || state === 'closing') await this.#resume();
  }

  /** Like `Channel.act`, but resumes a closed thread and tries again. */
  async act(
    command: IActionCommand,
    id: string = crypto.randomUUID(),
    plan?: IAction['plan'],
  ): Promise<IActionReceipt> {
    this.supplyTools();
    for (let resumes = 0; ; resumes++) {
      try {
        return await this.channel.act(command, id, plan);
      } catch (error) {
        if (!hasErrorCode(error, 'JG_AGENT_HQ_THREAD_CLOSED') || resumes === MAX_RESUMES) throw error;
      }
      await this.#resume();
    }
  }

  async perform(command: IActionCommand): Promise<IActionReceipt> {
    return this.channel.confirm(await this.act(command));
  }

  async #resume(): Promise<void> {
    await this.reopen('thread-resume', 'Resumed through a thread handle').catch(
      async (error: unknown): Promise<void> => {
        // A failed resume may be harmless: another client may have resumed the thread first, or the controller may have
        // been replaced meanwhile.
        const isTransient = hasErrorCode(error, 'JG_AGENT_HQ_THREAD_CLOSED', 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING');
        if (!isTransient && (await this.read()).state === 'closed') throw error;
      },
    );
  }
}
