import { hasErrorCode } from '../../../shared/base/errors.ts';
import type { IAction, IActionCommand } from '../../contracts/threads/actions.ts';
import type { IActionReceipt } from '../../contracts/threads/receipts.ts';
import type { ISettingsChange } from '../../contracts/threads/settings.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import type { Channel } from './channel.ts';
import { type IWithTypedSchema, toPlainSettings } from './output-schema.ts';

/** A thread can close again between our resume and our command: when it is evicted, or closes when idle. */
const MAX_RESUMES = 4;

/** Reaches one thread's session, and resumes the thread first when it is closed. */
export class ThreadLink {
  readonly channel: Channel;
  readonly threadId: string;

  constructor(channel: Channel, threadId: string) {
    this.channel = channel;
    this.threadId = threadId;
  }

  read(): Promise<IManagedThread> {
    return this.channel.read({ kind: 'managed-thread', threadId: this.threadId });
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
    await this.channel.perform(command, undefined, plan);
  }

  /** For a read, which does not say that the thread is closed. */
  async open(): Promise<void> {
    const { state } = await this.read();
    if (state === 'closed' || state === 'closing') await this.#resume();
  }

  async act(
    command: IActionCommand,
    id: string = crypto.randomUUID(),
    plan?: IAction['plan'],
  ): Promise<IActionReceipt> {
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
        // Another client may have resumed it first, or the controller may have been replaced meanwhile.
        const isPassing = hasErrorCode(error, 'JG_AGENT_HQ_THREAD_CLOSED', 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING');
        if (!isPassing && (await this.read()).state === 'closed') throw error;
      },
    );
  }
}
