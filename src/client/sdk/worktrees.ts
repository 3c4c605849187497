import type { IWorktreeStatus } from '../../contracts/worktrees.ts';
import { type Channel, threadRequest } from './channel.ts';

export interface IMergeOptions {
  /** For the commit of what was uncommitted. */
  message?: string | undefined;
  /** The branch that is checked out now, if that is not the one that the worktree began from. */
  into?: string | undefined;
  /** A UUID of your own for the merge. */
  id?: string | undefined;
}

/** The worktrees of threads. Each is named by its thread's name or ID. */
export class Worktrees {
  readonly #channel: Channel;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** Newest first. */
  list(): Promise<IWorktreeStatus[]> {
    return this.#channel.readAll((cursor) => this.#channel.read({ kind: 'worktrees', cursor }));
  }

  /** Merges all of its work, committed or not, into the checkout. A conflict throws, and changes neither side. */
  async merge(thread: string, { id, ...options }: IMergeOptions = {}): Promise<void> {
    const { id: threadId } = await this.#channel.read(threadRequest(thread));
    await this.#channel.perform({ ...options, kind: 'worktree-merge', threadId }, id);
  }

  /** Closes its thread for good, and deletes its folder and branch. Without `force`, it throws rather than lose work. */
  async remove(thread: string, { force }: { force?: boolean | undefined } = {}): Promise<void> {
    const { id: threadId, state, worktree } = await this.#channel.read(threadRequest(thread));
    if (worktree && (state === 'idle' || state === 'closing'))
      await this.#channel.perform({ kind: 'thread-close', threadId });
    await this.#channel.perform({ kind: 'worktree-remove', threadId, force });
  }
}
