import { rm } from 'node:fs/promises';
import { relative } from 'node:path';
import { Lanes, settlesWithin } from '../../../shared/base/async.ts';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import { isInsideAny } from '../../../shared/node/files.ts';
import type { IHandlers } from '../../contracts/commands.ts';
import type { DELIVERY_COMMANDS } from '../../contracts/worktrees/delivery.ts';
import { worktreeVariables } from '../../contracts/worktrees/worktree-variables.ts';
import type { IWorktree, IWorktreeOption, WORKTREE_COMMANDS } from '../../contracts/worktrees/worktrees.ts';
import type { IEffectOf, IFeature, IPlace, IThreadFiles, IWorktreePlan } from '../../core/index.ts';
import { draftCommit, identityFor } from './checkout.ts';
import { describeWork } from './delivery/description.ts';
import { performWorktreeAction } from './delivery/worktree-actions.ts';
import { FileChanges } from './file-changes.ts';
import { requireUsableGit } from './git-version.ts';
import { checkInPlace, checkNewBranch, ensureWorktree } from './lifecycle.ts';
import { listWorktrees, readDiff, requireWorktree } from './reads.ts';
import type { IPlaceRecord } from './records.ts';
import { followRenamedBranch } from './renamed-branch.ts';
import { type IWorktreeServices, Repositories } from './repositories.ts';
import type { IKeptWork } from './set-aside.ts';
import { setWorkAside } from './set-aside.ts';
import { type IWorktreePlace, setupAdvice, WorktreeSetup } from './setup/worktree-setup.ts';
import { findStartingPoint, readWork } from './starting-point.ts';
import { TurnCheckpoints } from './turn-checkpoints.ts';
import { snapshotSubject } from './unmerged.ts';
import { Whereabouts } from './whereabouts.ts';

/** How long a start waits for old checkpoints to be moved. After that, only the threads that need them wait. */
const MIGRATION_WAIT_MS = 10_000;

/** Worktrees and checkpoints, as a feature of the controller. */
export class Worktrees implements IFeature, IThreadFiles {
  readonly handlers: Pick<IHandlers, keyof typeof WORKTREE_COMMANDS | keyof typeof DELIVERY_COMMANDS> = {
    worktrees: (request) => listWorktrees(this.#repositories, request),
    'turn-diff': (request) => this.#placeOf(request.threadId).then(() => readDiff(this.#repositories, request)),
    'thread-undo-preview': async (request) => this.#changes.previewUndo(await this.#placeOf(request.threadId), request),
    'worktree-merge-preview': async (request) =>
      this.#changes.previewMerge(await this.#placeOf(request.threadId), request),
    'worktree-remove-preview': async ({ threadId }) => this.#changes.previewRemoval(await this.#placeOf(threadId)),
    'files-change': ({ actionId }) => this.#services.store.call('readFilesChange', actionId),
    'worktree-result': ({ actionId }) => this.#services.store.call('readWorktreeResult', actionId),
    'worktree-description': async ({ threadId, purpose = 'commit' }) =>
      describeWork(this.#repositories, await this.#worktreePlaceOf(threadId), purpose),
    'worktree-output': async ({ threadId, limit }) =>
      this.#repositories.runs.readLog(
        requireWorktree(await this.#services.store.call('readOwnPlace', threadId)),
        limit,
      ),
    'worktree-stop': async ({ threadId }) => ({
      wasRunning: this.#repositories.runs.cancel(
        requireWorktree(await this.#services.store.call('readOwnPlace', threadId)),
      ),
    }),
    'workspace-move': ({ from, to }) => this.#whereabouts.attach(from, to),
  };
  readonly #services: IWorktreeServices;
  readonly #repositories: Repositories;
  readonly #whereabouts: Whereabouts;
  readonly #changes: FileChanges;
  readonly #turns: TurnCheckpoints;
  readonly #setup: WorktreeSetup;
  /** One queue for each checkout, whose branch and files take one merge or undo at a time. */
  readonly #lanes = new Lanes();

  constructor(services: IWorktreeServices) {
    this.#services = services;
    this.#repositories = new Repositories(services);
    this.#whereabouts = new Whereabouts(this.#repositories);
    this.#changes = new FileChanges(this.#repositories);
    this.#setup = new WorktreeSetup(this.#repositories);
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
    const checkout = await this.#repositories.checkoutOf({ workspaceRoot, worktree: null });
    const { git } = checkout;
    if (
      git.directory !== workspaceRoot &&
      (await git.textOrNull(['check-ignore', '-q', `./${relative(git.directory, workspaceRoot)}`])) !== null
    )
      throw invalidRequest(`Git ignores ${workspaceRoot}, so a worktree or a checkpoint would see none of its files.`);
    if (option === false) return undefined;
    const choices = option === true ? {} : option;
    const { branch, setup } = choices;
    const repositoryRoot = git.directory;
    if (!isInsideAny(allowedRoots, repositoryRoot))
      throw new HqError(
        'JG_AGENT_HQ_ACCESS_DENIED',
        `A worktree copies all of ${repositoryRoot}, which is not inside the allowed roots.`,
      );
    // A mistake in the configuration refuses the thread before anything is made.
    this.#services.config.forWorktree(workspaceRoot);
    const start = await findStartingPoint(this.#repositories, checkout, choices);
    if (branch !== undefined) await checkNewBranch(git, branch);
    const taken = await git.text(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads/hq', 'refs/heads/hq-*']);
    const folder = this.#whereabouts.folderFor(workspaceRoot);
    folders.add(folder, workspaceRoot);
    return {
      repositoryRoot,
      ...start,
      ...(setup === false && { skipsCommands: true }),
      branch,
      folder,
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
    const { head, tree } = await readWork(this.#repositories, checkout);
    const baseCommit = tree
      ? await draftCommit(git, tree, head, snapshotSubject(parent.name), await identityFor(git))
      : head;
    // Set-up commands run outside any sandbox, so they must not run on files that an agent wrote.
    const skipsCommands = baseCommit !== plan.baseCommit || undefined;
    const { baseBranch, startRef, path: sourcePath } = parent.worktree;
    return { ...plan, baseCommit, baseBranch, startRef, sourcePath, skipsCommands };
  }

  async open(
    { threadId, workspaceRoot, ...files }: IPlace,
    isNew: boolean,
    signal: AbortSignal,
  ): Promise<Record<string, string>> {
    this.#whereabouts.rememberProjects([workspaceRoot]);
    if (!files.worktree && !files.hasCheckpoints) return {};
    await requireUsableGit(this.#repositories.git(workspaceRoot));
    const place = await this.#placeOf(threadId);
    this.#whereabouts.remember(place);
    if (!place.worktree) return {};
    const worktree = await this.#checkOut({ ...place, worktree: place.worktree }, isNew, signal);
    return worktreeVariables(await this.#setup.ensure({ ...place, worktree }, signal));
  }

  async discard({ threadId }: IPlace): Promise<void> {
    const discard = async (): Promise<void> => {
      const { worktree, ...place } = await this.#placeOf(threadId);
      if (worktree && worktree.setup !== 'failed') await this.#changes.discard({ ...place, worktree });
    };
    await discard().catch((error: unknown) => this.#services.log(`The worktree of thread ${threadId} is left`, error));
  }

  async beforeTurn(place: IPlace, actionId: string): Promise<void> {
    if (place.worktree) {
      checkInPlace(place.worktree);
      const { name, worktree } = await this.#services.store.call('readPlace', place.threadId);
      if (worktree?.setup === 'failed')
        throw new HqError('JG_AGENT_HQ_COMMAND_FAILED', `The set-up of thread ${name} failed. ${setupAdvice(name)}`);
    }
    if (place.hasCheckpoints) await this.#turns.begin(place, actionId);
  }

  afterTurn(threadId: string): Promise<void> {
    return this.#turns.end(threadId);
  }

  async perform({ actionId, command, place: recorded }: IEffectOf<'files-call'>): Promise<void> {
    await this.#whereabouts.moveOldCheckpoints(recorded);
    const place = await this.#withPresentBranch(recorded);
    const { worktree, workspaceRoot } = place;
    if (command.kind === 'worktree-merge' || command.kind === 'worktree-remove' || command.kind === 'thread-undo') {
      const checkout = (command.kind === 'worktree-merge' ? worktree?.repositoryRoot : worktree?.path) ?? workspaceRoot;
      return this.#lanes.run(checkout, () => this.#changes.perform(actionId, command, place));
    }
    const own = { ...place, worktree: requireWorktree(place) };
    // A crash can leave a new thread's worktree unmade.
    if (command.kind === 'worktree-setup') own.worktree = await this.#checkOut(own, own.worktree.setup === 'pending');
    const result = await performWorktreeAction(this.#repositories, own, command);
    await this.#services.store.call('saveWorktreeResult', { actionId, result });
  }

  async setWorkAside(threadId: string): Promise<IKeptWork> {
    return setWorkAside(this.#repositories, await this.#placeOf(threadId));
  }

  async stop(): Promise<void> {
    this.#repositories.runs.stop();
  }

  /** Drops the checkpoints of threads that were closed before this time. */
  async prune(before: number): Promise<void> {
    const { store, log } = this.#services;
    const { checkpoints } = this.#repositories;
    const kept = new Set(checkpoints.records.threadIds());
    const old = (await store.call('listOldCheckpointed', before)).filter(({ checkpointsId }) =>
      kept.has(checkpointsId),
    );
    for (const { checkpointsId } of old) checkpoints.records.drop(checkpointsId);
    if (old.length > 0)
      await checkpoints
        .compact(this.#repositories.git('/'))
        .catch((error: unknown) => log('The objects of pruned checkpoints could not be freed', error));
  }

  /** Makes the worktree if it is missing, and returns its record. One that had to be made needs its set-up again. */
  async #checkOut({ threadId, worktree }: IWorktreePlace, isNew: boolean, signal?: AbortSignal): Promise<IWorktree> {
    const { store } = this.#services;
    const save = (changes: Partial<IWorktree>): Promise<void> => store.call('updateWorktree', { threadId, changes });
    const markPending = async (): Promise<void> =>
      worktree.setup === 'pending' ? undefined : save({ setup: 'pending' });
    const warnings = await this.#repositories.changeWorktrees(worktree, () =>
      ensureWorktree(this.#repositories.of(worktree, signal), worktree, isNew, markPending),
    );
    if (!warnings) return worktree;
    const warning = warnings.join(' ') || undefined;
    if (warning !== worktree.warning) await save({ warning });
    return { ...worktree, warning, setup: 'pending' };
  }

  async #worktreePlaceOf(threadId: string): Promise<IWorktreePlace> {
    const place = await this.#placeOf(threadId);
    return { ...place, worktree: requireWorktree(place) };
  }

  /**
   * Reads where a thread's files are, after moving any checkpoints that an earlier version left in the person's
   * repository.
   */
  async #placeOf(threadId: string): Promise<IPlaceRecord> {
    const place = await this.#services.store.call('readOwnPlace', threadId);
    if (place.hasCheckpoints) await this.#whereabouts.moveOldCheckpoints(place);
    return this.#withPresentBranch(place);
  }

  async #withPresentBranch<Place extends IPlace>(place: Place): Promise<Place> {
    const { threadId, worktree } = place;
    return { ...place, worktree: worktree && (await followRenamedBranch(this.#repositories, threadId, worktree)) };
  }
}
