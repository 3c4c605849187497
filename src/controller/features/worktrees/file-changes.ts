import { conflict, invalidRequest } from '../../../shared/base/errors.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import { checkRemovalConfirmed } from '../../contracts/worktrees/files-changes.ts';
import type {
  IFilesChange,
  IMergePreview,
  IRemovalPreview,
  IUndoPreview,
  IWorktree,
} from '../../contracts/worktrees/worktrees.ts';
import type { IEffectOf, IPlace } from '../../core/index.ts';
import { notSent } from '../../providers/cli-errors.ts';
import { checkMergeConfirmed, merge } from './merge.ts';
import { planMerge } from './merge-plan.ts';
import { noCheckpoints } from './reads.ts';
import { planRemoval, removeWorktree } from './removal.ts';
import type { Repositories } from './repositories.ts';
import type { IIndexedCheckout } from './snapshot.ts';
import { checkUndoConfirmed, undo } from './undo.ts';
import { type IUndoPlan, planUndo } from './undo-plan.ts';

function requireWorktree({ name, worktree }: IPlace): IWorktree {
  if (!worktree) throw invalidRequest(`Thread ${name} has no worktree.`);
  if (worktree.isRemoved) throw conflict(`The worktree of thread ${name} was removed. Create a new thread.`);
  return worktree;
}

/** Previews and performs merges, undos and removals. A preview and its action share one planning function. */
export class FileChanges {
  readonly #repositories: Repositories;

  constructor(repositories: Repositories) {
    this.#repositories = repositories;
  }

  async previewMerge(place: IPlace, into: string | undefined): Promise<IMergePreview> {
    return (await planMerge(await this.#repositories.mergeSourceOf(place, requireWorktree(place)), into)).preview;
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
  async perform({ actionId, command, place }: IEffectOf<'files-call'>): Promise<void> {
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
        await begin(preview);
        await removeWorktree(repositories, requireWorktree(place));
      } else if (command.kind === 'worktree-merge') {
        const source = await repositories.mergeSourceOf(place, requireWorktree(place));
        const plan = await planMerge(source, command.into);
        checkMergeConfirmed(plan, command.expectedDigest);
        await begin(plan.preview);
        await merge(source, plan, command.message ?? `Work of thread ${place.name}`);
      } else {
        await this.#withUndoPlan(place, command, async (plan, indexed): Promise<void> => {
          checkUndoConfirmed(plan, command);
          await begin(plan.preview);
          await undo(indexed, plan, repositories.checkpoints.records, actionId);
        });
      }
    } catch (error) {
      throw hasBegun ? error : notSent(error);
    }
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
        checkpoints: checkpoints.records.list(threadId),
        inputIds,
        scratch,
      };
      return use(await planUndo(indexed, request), indexed);
    });
  }
}
