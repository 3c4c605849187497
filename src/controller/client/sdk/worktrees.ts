import { hasErrorCode } from '../../../shared/base/errors.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import { isInDoubt } from '../../contracts/doubt.ts';
import type { IActionCommand, IActionCommandOf } from '../../contracts/threads/actions.ts';
import { OPENINGS } from '../../contracts/threads/own-prompts.ts';
import type { IActionReceipt } from '../../contracts/threads/receipts.ts';
import type {
  IWorkDescription,
  IWorktreeAction,
  IWorktreeLog,
  IWorktreeResult,
} from '../../contracts/worktrees/delivery.ts';
import { checkRemovalConfirmed } from '../../contracts/worktrees/files-changes.ts';
import type { IMergePreview, IRemovalPreview, IWorktreeStatus } from '../../contracts/worktrees/worktrees.ts';
import { type Channel, threadRequest } from './channel.ts';
import { type IProgressOptions, withProgress } from './progress.ts';
import { type IReview, type IReviewOptions, reviewThread } from './review.ts';
import type { IThreads } from './threads.ts';

/** The options of `worktrees.merge`. */
export interface IMergeOptions extends IProgressOptions {
  /** The message of the commit that holds uncommitted work, or of the squash. It is worded from the conversation unless set. */
  message?: string | undefined;
  /** Adds all the work as one commit. */
  squash?: boolean | undefined;
  /** A shell command that must succeed on the merged files before your branch moves. */
  check?: string | undefined;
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
export interface IRemoveOptions extends IProgressOptions {
  /** Removes the worktree even if work would be lost. */
  force?: boolean | undefined;
  /** The `digest` of the preview that a person saw. The removal is refused if it would lose anything else. */
  expectedDigest?: string | undefined;
}

/** The options of a call that sends this kind of action: its fields, a UUID of your own for it, and `onProgress`. */
export type IWorktreeOptions<Kind extends IWorktreeAction['kind']> = Omit<IActionCommandOf<Kind>, 'kind' | 'threadId'> &
  IProgressOptions & { id?: string | undefined };

/** What `worktrees.prune` did, or would do. */
export interface IPruneResult {
  removed: IWorktreeStatus[];
  /** The merged worktrees that stay, each with the reason. */
  kept: (IWorktreeStatus & { reason: string })[];
}

/**
 * The prompt that has an agent resolve the conflicts that `update` left, after which `commit` finishes the update.
 *
 * @example
 * await thread.send(conflictPrompt(await hq.worktrees.update('flaky', { keepConflicts: true }))).result;
 */
export function conflictPrompt({ from, conflicts }: IWorktreeResult<'worktree-update'>): string {
  const files = conflicts.map((path) => `- ${JSON.stringify(path)}`).join('\n');
  return `${OPENINGS.conflicts} ${from}.\n\nIt is being merged into your branch, and these files, named from the top of the repository, have conflicts:\n${files}\n\nEdit each so that it keeps what both sides meant, and has no conflict markers. Where there are none, as in a binary file, change the file or stage it with git add. You need not commit, and must not abort the merge.`;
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
  readonly #threads: IThreads;

  constructor(channel: Channel, threads: IThreads) {
    this.#channel = channel;
    this.#threads = threads;
  }

  /** Lists the worktrees, newest first, with how much of each is uncommitted or unmerged. */
  list(): Promise<IWorktreeStatus[]> {
    return this.#channel.readAll((cursor) => this.#channel.read({ kind: 'worktrees', cursor }));
  }

  /** Reads what `merge` would do to the checkout, or why it would be refused. */
  async previewMerge(
    thread: string,
    { into, squash }: Pick<IMergeOptions, 'into' | 'squash'> = {},
  ): Promise<IMergePreview> {
    const { id: threadId } = await this.#channel.read(threadRequest(thread));
    return this.#channel.read({ kind: 'worktree-merge-preview', threadId, into, squash });
  }

  /**
   * Merges all of a worktree's work, committed or not, into the checkout, and gives what was merged. If it is refused,
   * it throws and changes neither side.
   *
   * @example
   * const { digest, files } = await hq.worktrees.previewMerge('flaky');
   * if (await confirm(files)) await hq.worktrees.merge('flaky', { expectedDigest: digest });
   */
  async merge(thread: string, { id, onProgress, signal, ...options }: IMergeOptions = {}): Promise<IMergePreview> {
    const { id: threadId } = await this.#channel.read(threadRequest(thread));
    const { id: actionId } = await this.#perform(
      { ...options, kind: 'worktree-merge', threadId },
      { id, onProgress, signal },
    );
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
  async remove(
    thread: string,
    { force, expectedDigest, onProgress, signal }: IRemoveOptions = {},
  ): Promise<IRemovalPreview | null> {
    const { id: threadId, state, worktree, handedOffToThreadId } = await this.#channel.read(threadRequest(thread));
    if (worktree?.isRemoved && !handedOffToThreadId) return null;
    if (state === 'idle' || state === 'closing') {
      // Check before closing the thread, so that a refused removal leaves the thread open.
      checkRemovalConfirmed(await this.previewRemoval(threadId), { force, expectedDigest });
      await this.#channel.perform({ kind: 'thread-close', threadId });
    }
    const { id: actionId } = await this.#perform(
      { kind: 'worktree-remove', threadId, force, expectedDigest },
      { onProgress, signal },
    );
    return this.#channel.read({ kind: 'files-change', actionId }).then(
      (change) => change as IRemovalPreview,
      // Another client removed it first.
      (error: unknown) => (hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND') ? null : Promise.reject(error)),
    );
  }

  /** Removes each worktree whose work is merged, even by a squash, unless it is in use or that would lose something. */
  async prune({ dryRun = false }: { dryRun?: boolean | undefined } = {}): Promise<IPruneResult> {
    const result: IPruneResult = { removed: [], kept: [] };
    const remove = async ({ threadId }: IWorktreeStatus): Promise<string | null> => {
      const { state, queuedCount, hasBackgroundWork } = await this.#channel.read(threadRequest(threadId));
      if (!['idle', 'closed'].includes(state) || queuedCount > 0 || hasBackgroundWork)
        return 'Its thread has work under way.';
      const { loss, digest } = await this.previewRemoval(threadId);
      if (loss === null && !dryRun) await this.remove(threadId, { expectedDigest: digest });
      return loss;
    };
    for (const worktree of (await this.list()).filter(({ isMerged }) => isMerged)) {
      const reason = await remove(worktree).catch((error: Error) =>
        isInDoubt(error) ? Promise.reject(error) : error.message,
      );
      if (reason === null) result.removed.push(worktree);
      else result.kept.push({ ...worktree, reason });
    }
    return result;
  }

  /** Runs a worktree's set-up again, and throws if it fails. With `skip`, the thread goes on without it. */
  async setUp(thread: string, options: IWorktreeOptions<'worktree-setup'> = {}): Promise<void> {
    await this.#act('worktree-setup', thread, options);
  }

  /** Reads the output of the worktree's latest set-up, clean-up, check or command. */
  async log(thread: string): Promise<IWorktreeLog> {
    return this.#channel.read({
      kind: 'worktree-output',
      threadId: (await this.#channel.read(threadRequest(thread))).id,
    });
  }

  /** Runs a shell command in an idle thread's worktree, with its ports, and gives the exit status and the output. */
  exec(
    thread: string,
    shellCommand: string,
    options: Omit<IWorktreeOptions<'worktree-exec'>, 'shellCommand'> = {},
  ): Promise<IWorktreeResult<'worktree-exec'>> {
    return this.#act('worktree-exec', thread, { ...options, shellCommand });
  }

  /** Proposes a title and a body for the work, as a commit or a pull request would get them. */
  async describe(thread: string, purpose?: IHqRequest<'worktree-description'>['purpose']): Promise<IWorkDescription> {
    const { id: threadId } = await this.#channel.read(threadRequest(thread));
    return this.#channel.read({ kind: 'worktree-description', threadId, purpose });
  }

  /** Commits the worktree's files on its branch, under your hooks. That also finishes an update whose conflicts are resolved. */
  commit(
    thread: string,
    options: IWorktreeOptions<'worktree-commit'> = {},
  ): Promise<IWorktreeResult<'worktree-commit'>> {
    return this.#act('worktree-commit', thread, options);
  }

  /**
   * Commits the worktree's files, and merges the base branch into its branch. A conflict refuses that, unless
   * `keepConflicts` is set.
   *
   * @example
   * const update = await hq.worktrees.update('flaky', { keepConflicts: true });
   * if (update.conflicts.length > 0) await thread.send(conflictPrompt(update)).result;
   * await hq.worktrees.commit('flaky');
   */
  update(
    thread: string,
    options: IWorktreeOptions<'worktree-update'> = {},
  ): Promise<IWorktreeResult<'worktree-update'>> {
    return this.#act('worktree-update', thread, options);
  }

  /** Commits and pushes the worktree's work, and opens or updates its pull request through `gh`. A repeat opens no second one. */
  openPullRequest(
    thread: string,
    options: IWorktreeOptions<'worktree-pr'> = {},
  ): Promise<IWorktreeResult<'worktree-pr'>> {
    return this.#act('worktree-pr', thread, options);
  }

  /**
   * Has a second agent read a thread's diff, in a copy of its files, and gives the findings. The thread needs a worktree
   * or checkpoints.
   *
   * @example
   * for (const { file, line, title } of (await hq.worktrees.review('flaky')).findings) console.log(file, line, title);
   */
  async review(thread: string, options: IReviewOptions = {}): Promise<IReview> {
    const removeWorktree = (threadId: string): Promise<unknown> => this.remove(threadId, { force: true });
    const services = { channel: this.#channel, threads: this.#threads, removeWorktree };
    return reviewThread(services, await this.#channel.read(threadRequest(thread)), options);
  }

  #perform(
    command: IActionCommand & { threadId: string },
    { id, onProgress, signal }: IProgressOptions & { id?: string | undefined },
  ): Promise<IActionReceipt> {
    return withProgress(this.#channel, command.threadId, { onProgress, signal }, this.#channel.perform(command, id));
  }

  async #act<Kind extends IWorktreeAction['kind']>(
    kind: Kind,
    thread: string,
    { id, onProgress, signal, ...fields }: IWorktreeOptions<Kind>,
  ): Promise<IWorktreeResult<Kind>> {
    const { id: threadId } = await this.#channel.read(threadRequest(thread));
    const { id: actionId } = await this.#perform({ ...fields, kind, threadId } as IWorktreeAction, {
      id,
      onProgress,
      signal,
    });
    return (await this.#channel.read({ kind: 'worktree-result', actionId })) as IWorktreeResult<Kind>;
  }
}
