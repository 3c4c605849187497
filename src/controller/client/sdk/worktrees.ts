import { hasErrorCode } from '../../../shared/base/errors.ts';
import { checkRemovalConfirmed } from '../../contracts/worktrees/files-changes.ts';
import type { IMergePreview, IRemovalPreview, IWorktreeStatus } from '../../contracts/worktrees/worktrees.ts';
import { type Channel, threadRequest } from './channel.ts';

/** The options of `worktrees.merge`. */
export interface IMergeOptions {
  /** The commit message for work in the worktree that is not committed yet. */
  message?: string | undefined;
  /**
   * The branch to merge into, which must be checked out in your own checkout. It is required if the worktree started
   * from another branch.
   */
  into?: string | undefined;
  /** The `digest` of the preview that a person saw. The merge is refused if it would do anything else. */
  expectedDigest?: string | undefined;
  /** A UUID of your own for the merge. */
  id?: string | undefined;
}

/** The options of `worktrees.remove`. */
export interface IRemoveOptions {
  /** Removes the worktree even if work would be lost. */
  force?: boolean | undefined;
  /** The `digest` of the preview that a person saw. The removal is refused if it would lose anything else. */
  expectedDigest?: string | undefined;
}

/**
 * The Git worktrees of threads. It is a client's `worktrees`. Each method takes a thread's name or ID.
 *
 * @example
 * await hq.worktrees.merge('flaky', { message: 'Fix the login race' });
 * await hq.worktrees.remove('flaky');
 */
export class Worktrees {
  readonly #channel: Channel;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** Lists the worktrees, newest first, with how much of each is uncommitted or unmerged. */
  list(): Promise<IWorktreeStatus[]> {
    return this.#channel.readAll((cursor) => this.#channel.read({ kind: 'worktrees', cursor }));
  }

  /** Reads what `merge` would do to the checkout, or why it would be refused. */
  async previewMerge(thread: string, { into }: Pick<IMergeOptions, 'into'> = {}): Promise<IMergePreview> {
    const { id: threadId } = await this.#channel.read(threadRequest(thread));
    return this.#channel.read({ kind: 'worktree-merge-preview', threadId, into });
  }

  /**
   * Merges all of a worktree's work, committed or not, into the checkout, and gives what was merged. If it is refused,
   * it throws and changes neither side.
   *
   * @example
   * const { digest, files } = await hq.worktrees.previewMerge('flaky');
   * if (await confirm(files)) await hq.worktrees.merge('flaky', { expectedDigest: digest });
   */
  async merge(thread: string, { id, ...options }: IMergeOptions = {}): Promise<IMergePreview> {
    const { id: threadId } = await this.#channel.read(threadRequest(thread));
    const { id: actionId } = await this.#channel.perform({ ...options, kind: 'worktree-merge', threadId }, id);
    return (await this.#channel.read({ kind: 'files-change', actionId })) as IMergePreview;
  }

  /** Reads what `remove` would lose. */
  async previewRemoval(thread: string): Promise<IRemovalPreview> {
    const { id: threadId } = await this.#channel.read(threadRequest(thread));
    return this.#channel.read({ kind: 'worktree-remove-preview', threadId });
  }

  /**
   * Deletes a worktree's folder and branch, and closes its thread for good. Without `force`, it throws if work would be
   * lost. It gives what was lost, or null if the worktree was already gone.
   */
  async remove(thread: string, { force, expectedDigest }: IRemoveOptions = {}): Promise<IRemovalPreview | null> {
    const { id: threadId, state, worktree } = await this.#channel.read(threadRequest(thread));
    if (worktree?.isRemoved) return null;
    if (state === 'idle' || state === 'closing') {
      // Check before closing the thread, so that a refused removal leaves the thread open.
      checkRemovalConfirmed(await this.previewRemoval(threadId), { force, expectedDigest });
      await this.#channel.perform({ kind: 'thread-close', threadId });
    }
    const { id: actionId } = await this.#channel.perform({ kind: 'worktree-remove', threadId, force, expectedDigest });
    return this.#channel.read({ kind: 'files-change', actionId }).then(
      (change) => change as IRemovalPreview,
      // Another client removed it first.
      (error: unknown) => (hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND') ? null : Promise.reject(error)),
    );
  }
}
