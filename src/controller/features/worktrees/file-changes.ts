import type { IHqRequest } from '../../contracts/commands.ts';
import type { IActionCommandOf } from '../../contracts/threads/actions.ts';
import { checkRemovalConfirmed } from '../../contracts/worktrees/files-changes.ts';
import type {
  IFilesChange,
  IMergePreview,
  IRemovalPreview,
  IUndoPreview,
} from '../../contracts/worktrees/worktrees.ts';
import type { IPlace } from '../../core/index.ts';
import { notSent } from '../../providers/cli-errors.ts';
import { commitMessageFor } from './delivery/description.ts';
import { checkMergeConfirmed, merge } from './merge.ts';
import { checkMerged } from './merge-check.ts';
import { planMerge } from './merge-plan.ts';
import { noCheckpoints, requireWorktree } from './reads.ts';
import { planRemoval, removeWorktree } from './removal.ts';
import type { Repositories } from './repositories.ts';
import { type IWorktreePlace, WorktreeSetup } from './setup/worktree-setup.ts';
import type { IIndexedCheckout } from './snapshot.ts';
import { checkUndoConfirmed, undo } from './undo.ts';
import { type IUndoPlan, planUndo } from './undo-plan.ts';

/** Previews and performs merges, undos and removals. A preview and its action share one planning function. */
export class FileChanges {
  readonly #repositories: Repositories;

  constructor(repositories: Repositories) {
    this.#repositories = repositories;
  }

  async previewMerge(place: IPlace, request: IHqRequest<'worktree-merge-preview'>): Promise<IMergePreview> {
    return (await planMerge(await this.#repositories.mergeSourceOf(place, requireWorktree(place)), request)).preview;
  }

  async previewRemoval(place: IPlace): Promise<IRemovalPreview> {
    return planRemoval(this.#repositories, place.threadId, requireWorktree(place));
  }

  previewUndo(place: IPlace, request: IHqRequest<'thread-undo-preview'>): Promise<IUndoPreview> {
    return this.#withUndoPlan(place, request, async ({ preview }) => preview);
  }

  /**
   * Performs a merge, an undo or a removal. A failure before its preview is saved has changed nothing, so the action is
   * reported as refused.
   */
  async perform(actionId: string, command: IActionCommandOf<IFilesChange['kind']>, place: IPlace): Promise<void> {
    const repositories = this.#repositories;
    let hasBegun = false;
    const begin = async (preview: IFilesChange): Promise<void> => {
      const change =
        'files' in preview ? { ...preview, files: preview.files.map((file) => ({ ...file, diff: null })) } : preview;
      await repositories.services.store.call('saveFilesChange', { actionId, change });
      hasBegun = true;
    };
    try {
      if (command.kind === 'worktree-remove') {
        const preview = await this.previewRemoval(place);
        checkRemovalConfirmed(preview, command);
        const worktree = requireWorktree(place);
        await this.#cleanUp({ ...place, worktree }, command.force ?? false);
        await begin(preview);
        await repositories.changeWorktrees(worktree, () => removeWorktree(repositories, worktree));
      } else if (command.kind === 'worktree-merge') {
        const source = await repositories.mergeSourceOf(place, requireWorktree(place));
        const plan = await planMerge(source, command);
        checkMergeConfirmed(plan, command.expectedDigest);
        const { check, squash } = command;
        const needsMessage = !plan.preview.isEmpty && (squash || plan.workTree !== null);
        const message =
          command.message ??
          (needsMessage ? await commitMessageFor(repositories, place, squash ? 'squash' : 'commit') : '');
        const timeoutMs = check ? repositories.services.config.forWorktree(place.workspaceRoot).timeoutMs : 0;
        const runCheck = async (result: string): Promise<void> => {
          using run = repositories.runs.start(source.worktree, timeoutMs);
          await checkMerged(source, { result, into: plan.preview.into ?? '' }, check ?? '', run);
        };
        await begin(plan.preview);
        await merge(source, plan, { message, check: check ? runCheck : undefined });
      } else {
        await this.#withUndoPlan(place, command, async (plan, indexed): Promise<void> => {
          checkUndoConfirmed(plan, command);
          await begin(plan.preview);
          await undo(indexed, plan, repositories.checkpoints.records, { actionId, checkpointsId: place.checkpointsId });
        });
      }
    } catch (error) {
      throw hasBegun ? error : notSent(error);
    }
  }

  /** Removes the worktree of a thread that never started, unless that would lose something. */
  async discard(place: IWorktreePlace): Promise<void> {
    const { worktree } = place;
    checkRemovalConfirmed(await this.previewRemoval(place), {});
    await this.#cleanUp(place, true);
    await this.#repositories.changeWorktrees(worktree, () => removeWorktree(this.#repositories, worktree));
  }

  async #cleanUp(place: IWorktreePlace, isForced: boolean): Promise<void> {
    await new WorktreeSetup(this.#repositories).cleanUp(place).catch((error: unknown): void => {
      if (!isForced) throw error;
      this.#repositories.services.log(`The clean-up of thread ${place.threadId} failed`, error);
    });
  }

  async #withUndoPlan<Value>(
    place: IPlace,
    { turnId, actionId, unattributed }: Omit<IHqRequest<'thread-undo-preview'>, 'kind'>,
    use: (plan: IUndoPlan, indexed: IIndexedCheckout) => Promise<Value>,
  ): Promise<Value> {
    const { services, checkpoints, scratch } = this.#repositories;
    const { threadId } = place;
    if (!place.hasCheckpoints) throw noCheckpoints(place);
    const checkout = await this.#repositories.checkoutOf(place);
    const turn = await services.store.call('findChosenTurn', { threadId, turnId, actionId });
    const inputIds = await services.store.call('listRanInputs', threadId);
    return checkpoints.withIndex(checkout, async (indexed): Promise<Value> => {
      const request = {
        threadId,
        targetId: turn?.id,
        unattributed,
        checkpoints: checkpoints.records.list(place.checkpointsId),
        inputIds,
        scratch,
      };
      return use(await planUndo(indexed, request), indexed);
    });
  }
}
