import { hasErrorCode } from '../../../shared/base/errors.ts';
import { checkRemovalConfirmed } from '../../contracts/worktrees/files-changes.ts';
import type { IMergePreview, IRemovalPreview, IWorktreeStatus } from '../../contracts/worktrees/worktrees.ts';
import { type Channel, threadRequest } from './channel.ts';

export interface IMergeOptions {
  /** For the commit of what was uncommitted. */
  message?: string | undefined;
  /** The branch that is checked out now, if that is not the one that the worktree began from. */
  into?: string | undefined;
  /** The `digest` of the preview that a person saw. The merge is refused if it would do anything else. */
  expectedDigest?: string | undefined;
  /** A UUID of your own for the merge. */
  id?: string | undefined;
}

export interface IRemoveOptions {
  /** Even if work would be lost. */
  force?: boolean | undefined;
  /** The `digest` of the preview that a person saw. The removal is refused if it would lose anything else. */
  expectedDigest?: string | undefined;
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

  /** What `merge` would do to the checkout, or why it would be refused. */
  async previewMerge(thread: string, { into }: Pick<IMergeOptions, 'into'> = {}): Promise<IMergePreview> {
    const { id: threadId } = await this.#channel.read(threadRequest(thread));
    return this.#channel.read({ kind: 'worktree-merge-preview', threadId, into });
  }

  /**
   * Merges all of its work, committed or not, into the checkout, and says what that was. A refusal throws, and changes neither side.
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

  /** What `remove` would lose. */
  async previewRemoval(thread: string): Promise<IRemovalPreview> {
    const { id: threadId } = await this.#channel.read(threadRequest(thread));
    return this.#channel.read({ kind: 'worktree-remove-preview', threadId });
  }

  /**
   * Closes its thread for good, and deletes its folder and branch. Without `force`, it throws rather than lose work. It
   * says what was lost, or gives null for a worktree that was gone already.
   */
  async remove(thread: string, { force, expectedDigest }: IRemoveOptions = {}): Promise<IRemovalPreview | null> {
    const { id: threadId, state, worktree } = await this.#channel.read(threadRequest(thread));
    if (worktree?.isRemoved) return null;
    if (state === 'idle' || state === 'closing') {
      // A refusal must leave the thread open.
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
