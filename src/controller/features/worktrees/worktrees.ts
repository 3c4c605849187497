import { rm } from 'node:fs/promises';
import { relative } from 'node:path';
import { Lanes, settlesWithin } from '../../../shared/base/async.ts';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import { isInsideAny } from '../../../shared/node/files.ts';
import type { IHandlers } from '../../contracts/commands.ts';
import { checkRemovalConfirmed } from '../../contracts/worktrees/files-changes.ts';
import type { IWorktreeOption, WORKTREE_COMMANDS } from '../../contracts/worktrees/worktrees.ts';
import type { IEffectOf, IFeature, IPlace, IThreadFiles, IWorktreePlan } from '../../core/index.ts';
import { commitOf, currentBranch, draftCommit, identityFor } from './checkout.ts';
import { FileChanges } from './file-changes.ts';
import { requireUsableGit } from './git-version.ts';
import { checkInPlace, checkNewBranch, ensureWorktree } from './lifecycle.ts';
import { copyIndex, stageAll } from './reading.ts';
import { listWorktrees, readDiff } from './reads.ts';
import type { IPlaceRecord } from './records.ts';
import { removeWorktree } from './removal.ts';
import { followRenamedBranch } from './renamed-branch.ts';
import { type IWorktreeServices, Repositories } from './repositories.ts';
import { TurnCheckpoints } from './turn-checkpoints.ts';
import { snapshotSubject } from './unmerged.ts';
import { Whereabouts } from './whereabouts.ts';

/** How long a start waits for old checkpoints to be moved. After that, only the threads that need them wait. */
const MIGRATION_WAIT_MS = 10_000;

/** Worktrees and checkpoints, as a feature of the controller. */
export class Worktrees implements IFeature, IThreadFiles {
  readonly handlers: Pick<IHandlers, keyof typeof WORKTREE_COMMANDS> = {
    worktrees: (request) => listWorktrees(this.#repositories, request),
    'turn-diff': (request) => this.#placeOf(request.threadId).then(() => readDiff(this.#repositories, request)),
    'thread-undo-preview': async (request) => this.#changes.previewUndo(await this.#placeOf(request.threadId), request),
    'worktree-merge-preview': async ({ threadId, into }) =>
      this.#changes.previewMerge(await this.#placeOf(threadId), into),
    'worktree-remove-preview': async ({ threadId }) => this.#changes.previewRemoval(await this.#placeOf(threadId)),
    'files-change': ({ actionId }) => this.#services.store.call('readFilesChange', actionId),
    'workspace-move': ({ from, to }) => this.#whereabouts.attach(from, to),
  };
  readonly #services: IWorktreeServices;
  readonly #repositories: Repositories;
  readonly #whereabouts: Whereabouts;
  readonly #changes: FileChanges;
  readonly #turns: TurnCheckpoints;
  /** One queue for each repository, whose branches and checkout take one change at a time. */
  readonly #lanes = new Lanes();

  constructor(services: IWorktreeServices) {
    this.#services = services;
    this.#repositories = new Repositories(services);
    this.#whereabouts = new Whereabouts(this.#repositories);
    this.#changes = new FileChanges(this.#repositories);
    this.#turns = new TurnCheckpoints(this.#repositories);
  }

  async start(): Promise<void> {
    await rm(this.#repositories.scratch, { recursive: true, force: true, maxRetries: 3 });
    this.#repositories.checkpoints.recover();
    await this.#whereabouts.start();
    await settlesWithin(this.#whereabouts.moveAllOldCheckpoints(), MIGRATION_WAIT_MS);
  }

  async plan(workspaceRoot: string, option: IWorktreeOption): Promise<IWorktreePlan | undefined> {
    const { allowedRoots, folders } = this.#services;
    await requireUsableGit(this.#repositories.git(workspaceRoot));
    const { git } = await this.#repositories.checkoutOf({ workspaceRoot, worktree: null });
    if (
      (await git.textOrNull(['check-ignore', '-q', `./${relative(git.directory, workspaceRoot)}`])) !== null &&
      git.directory !== workspaceRoot
    )
      throw invalidRequest(`Git ignores ${workspaceRoot}, so a worktree or a checkpoint would see none of its files.`);
    if (option === false) return undefined;
    const { base, branch } = option === true ? {} : option;
    const repositoryRoot = git.directory;
    if (!isInsideAny(allowedRoots, repositoryRoot))
      throw new HqError(
        'JG_AGENT_HQ_ACCESS_DENIED',
        `A worktree copies all of ${repositoryRoot}, which is not inside the allowed roots.`,
      );
    const baseCommit = await commitOf(git, base ?? 'HEAD');
    if (!baseCommit)
      throw invalidRequest(
        base
          ? `${repositoryRoot} has no commit "${base}".`
          : `${repositoryRoot} has no commit for a worktree to start from. Make one first.`,
      );
    if (branch !== undefined) await checkNewBranch(git, branch);
    const taken = await git.text(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads/hq', 'refs/heads/hq-*']);
    const folder = this.#whereabouts.folderFor(workspaceRoot);
    folders.add(folder, workspaceRoot);
    return {
      repositoryRoot,
      baseCommit,
      branch,
      folder,
      baseBranch: await currentBranch(git),
      subfolder: relative(repositoryRoot, workspaceRoot),
      takenBranches: taken.split('\n'),
    };
  }

  /**
   * Plans the worktree of a spawned agent. If the parent has one, the child's starts from the parent's current files.
   */
  async planForChild(
    parentId: string,
    workspaceRoot: string | undefined,
    isAsked: boolean,
  ): Promise<IWorktreePlan | undefined> {
    const parent = await this.#services.store.call('readPlace', parentId);
    if (!isAsked && !parent.worktree) return undefined;
    const plan = await this.plan(workspaceRoot ?? parent.workspaceRoot, true);
    if (!plan || plan.repositoryRoot !== parent.worktree?.repositoryRoot) return plan;
    const checkout = await this.#repositories.checkoutOf(parent);
    const { git } = checkout;
    await using staged = await copyIndex(checkout, this.#repositories.scratch);
    const tree = await stageAll(staged);
    const [head = '', headTree] = await git.lines(['rev-parse', 'HEAD', 'HEAD^{tree}']);
    const message = snapshotSubject(parent.name);
    const work = tree === headTree ? head : await draftCommit(git, tree, head, message, await identityFor(git));
    return { ...plan, baseCommit: work, baseBranch: parent.worktree.baseBranch };
  }

  async open(place: IPlace, isNew: boolean, signal: AbortSignal): Promise<void> {
    const { threadId, workspaceRoot, worktree, hasCheckpoints } = place;
    const { store } = this.#services;
    this.#whereabouts.rememberProjects([workspaceRoot]);
    if (!worktree && !hasCheckpoints) return;
    await requireUsableGit(this.#repositories.git(workspaceRoot));
    this.#whereabouts.remember(await this.#placeOf(threadId));
    if (!worktree) return;
    const warnings = await this.#lanes.run(worktree.repositoryRoot, () =>
      ensureWorktree(this.#repositories.of(worktree, signal), worktree, isNew),
    );
    const warning = warnings?.join(' ') || undefined;
    if (warnings && warning !== worktree.warning)
      await store.call('updateWorktree', { threadId, changes: { warning } });
  }

  async discard(place: IPlace): Promise<void> {
    const { threadId, worktree } = place;
    if (!worktree) return;
    const remove = async (): Promise<void> => {
      checkRemovalConfirmed(await this.#changes.previewRemoval(place), {});
      await removeWorktree(this.#repositories, worktree);
    };
    await this.#lanes
      .run(worktree.repositoryRoot, remove)
      .catch((error: unknown) => this.#services.log(`The worktree of thread ${threadId} is left`, error));
  }

  async beforeTurn(place: IPlace, actionId: string): Promise<void> {
    if (place.worktree) checkInPlace(place.worktree);
    if (place.hasCheckpoints) await this.#turns.begin(place, actionId);
  }

  afterTurn(threadId: string): Promise<void> {
    return this.#turns.end(threadId);
  }

  async perform(effect: IEffectOf<'files-call'>): Promise<void> {
    const { worktree, workspaceRoot } = effect.place;
    await this.#lanes.run(worktree?.repositoryRoot ?? workspaceRoot, async (): Promise<void> => {
      await this.#whereabouts.moveOldCheckpoints(effect.place);
      await this.#changes.perform({ ...effect, place: await this.#withPresentBranch(effect.place) });
    });
  }

  /** Drops the checkpoints of threads that were closed before this time. */
  async prune(before: number): Promise<void> {
    const { store, log } = this.#services;
    const { checkpoints } = this.#repositories;
    const kept = new Set(checkpoints.records.threadIds());
    const old = (await store.call('listOldCheckpointed', before)).filter(({ threadId }) => kept.has(threadId));
    for (const { threadId } of old) checkpoints.records.drop(threadId);
    if (old.length > 0)
      await checkpoints
        .compact(this.#repositories.git('/'))
        .catch((error: unknown) => log('The objects of pruned checkpoints could not be freed', error));
  }

  /**
   * Reads where a thread's files are, after moving any checkpoints that an earlier version left in the person's
   * repository.
   */
  async #placeOf(threadId: string): Promise<IPlaceRecord> {
    const place = await this.#services.store.call('readPlace', threadId);
    if (place.hasCheckpoints) await this.#whereabouts.moveOldCheckpoints(place);
    return this.#withPresentBranch(place);
  }

  async #withPresentBranch<Place extends IPlace>(place: Place): Promise<Place> {
    const { threadId, worktree } = place;
    return { ...place, worktree: worktree && (await followRenamedBranch(this.#repositories, threadId, worktree)) };
  }
}
