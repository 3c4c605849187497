import type { IActionCommand } from '../../contracts/actions.ts';
import { hasErrorCode } from '../../contracts/errors.ts';
import type { IActionReceipt } from '../../contracts/receipts.ts';
import type { IManagedThread } from '../../contracts/threads.ts';
import { type IPendingApproval, pendingApprovals } from './approvals.ts';
import type { Channel } from './channel.ts';
import { Turn } from './turn.ts';
import type { IWaitOptions } from './turn-wait.ts';

/** A thread can close again between our resume and our input: when it is evicted, or closes when idle. */
const MAX_RESUMES = 4;

export interface ISendOptions extends IWaitOptions {
  /** A UUID of your own for the input. Sending again with it, from any process, runs nothing twice. */
  id?: string | undefined;
}

/** A handle on one thread. It holds no connection, and stays good across restarts of the controller. */
export class Thread {
  readonly id: string;
  readonly provider: string;
  readonly workspaceRoot: string;
  readonly #channel: Channel;
  #name: string;

  constructor(channel: Channel, record: IManagedThread) {
    this.#channel = channel;
    this.id = record.id;
    this.provider = record.provider;
    this.workspaceRoot = record.workspaceRoot;
    this.#name = record.name;
  }

  /** The name as this handle last saw it. */
  get name(): string {
    return this.#name;
  }

  /** Queues text, in call order, and resumes the thread first if it is closed. */
  send(text: string, { id = crypto.randomUUID(), ...options }: ISendOptions = {}): Turn {
    const command: IActionCommand = { kind: 'queue', threadId: this.id, input: { kind: 'text', text } };
    const actionId = id.trim().toLowerCase();
    return new Turn(this.#channel, actionId, this.id, () => this.#actWhileOpen(command, actionId), options);
  }

  async read(): Promise<IManagedThread> {
    const record = await this.#channel.read({ kind: 'managed-thread', threadId: this.id });
    this.#name = record.name;
    return record;
  }

  /** The approvals and questions that wait for an answer, oldest first. */
  approvals(): Promise<IPendingApproval[]> {
    return pendingApprovals(this.#channel, this.id);
  }

  async rename(name: string): Promise<void> {
    await this.#channel.perform({ kind: 'thread-rename', threadId: this.id, name });
    await this.read();
  }

  /** Stops whichever turn is running, and pauses the inputs queued behind it. */
  async interrupt(): Promise<void> {
    await this.#channel.perform({ kind: 'interrupt', threadId: this.id });
  }

  /** Lets paused inputs run, and resumes the thread first if it is closed. */
  async resumeQueue(): Promise<void> {
    await this.#actWhileOpen({ kind: 'queue-resume', threadId: this.id });
  }

  /** Ends the processes of an idle thread. Its history and receipts stay, and `send` opens it again. */
  async close(): Promise<void> {
    await this.#channel.perform({ kind: 'thread-close', threadId: this.id });
  }

  async resume(): Promise<void> {
    await this.#reopen('thread-resume', 'Resumed through a thread handle');
  }

  /** Opens an uncertain thread. Call it once you have checked that nothing else is driving its session. */
  async recover(operatorConfirmation: string = 'Recovered through a thread handle'): Promise<void> {
    await this.#reopen('thread-recover', operatorConfirmation);
  }

  #reopen(kind: 'thread-resume' | 'thread-recover', operatorConfirmation: string): Promise<IActionReceipt> {
    return this.#channel.perform({ kind, threadId: this.id, operatorConfirmation, isEvictable: true });
  }

  async #actWhileOpen(command: IActionCommand, id: string = crypto.randomUUID()): Promise<IActionReceipt> {
    for (let resumes = 0; ; resumes++) {
      try {
        return await this.#channel.act(command, id);
      } catch (error) {
        if (!hasErrorCode(error, 'JG_AGENT_HQ_THREAD_CLOSED') || resumes === MAX_RESUMES) throw error;
      }
      await this.resume().catch(async (error: unknown): Promise<void> => {
        // Another client may have resumed it first, or the controller may have been replaced meanwhile.
        const isPassing = hasErrorCode(error, 'JG_AGENT_HQ_THREAD_CLOSED', 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING');
        if (!isPassing && (await this.read()).state === 'closed') throw error;
      });
    }
  }
}
