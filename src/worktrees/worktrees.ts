import { rm } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { IWorktreePlan } from '../actions/ledger/admit-files.ts';
import type { IEffectOf } from '../actions/ledger/effects.ts';
import type { IPlace } from '../actions/ledger/threads.ts';
import type { IThreadFiles } from '../actions/services.ts';
import type { IHandlers } from '../contracts/commands.ts';
import { HqError, invalidRequest } from '../contracts/errors.ts';
import type { IWorktreeOption, WORKTREE_COMMANDS } from '../contracts/worktrees.ts';
import { awakeTimeout, Lanes } from '../platform/async.ts';
import { isInsideAny } from '../platform/files.ts';
import { sha256 } from '../platform/hash.ts';
import { statePaths } from '../platform/state-root.ts';
import { notSent } from '../providers/native-cli.ts';
import { commitWork } from './checkout.ts';
import { dropCheckpoints, nextKey, saveMarks } from './checkpoints.ts';
import { checkInPlace, checkNewBranch, commitOf, currentBranch, ensureWorktree } from './lifecycle.ts';
import { merge } from './merge.ts';
import { currentTree, type IReading, readFiles } from './reading.ts';
import { listWorktrees, noCheckpoints, readDiff } from './reads.ts';
import { removeWorktree } from './removal.ts';
import { type IWorktreeServices, Repositories } from './repositories.ts';
import { undo } from './undo.ts';
import { saveUnrecorded } from './unrecorded.ts';

/** Worktrees and checkpoints, as the runtime wires them in. */
export class Worktrees implements IThreadFiles {
  readonly handlers: Pick<IHandlers, keyof typeof WORKTREE_COMMANDS> = {
    worktrees: (request) => listWorktrees(this.#repositories, request),
    'turn-diff': (request) => readDiff(this.#repositories, request),
  };
  readonly #services: IWorktreeServices;
  readonly #repositories: Repositories;
  /** One for each repository, whose branches and checkout take one change at a time. */
  readonly #lanes = new Lanes();
  /** By thread, the turns that have their first checkpoint. */
  readonly #open = new Map<string, { place: IPlace; key: string; before: string }>();

  constructor(services: IWorktreeServices) {
    this.#services = services;
    this.#repositories = new Repositories(services);
  }

  async start(): Promise<void> {
    const { store, folders } = this.#services;
    for (const { folder, workspaceRoot } of await store.call('listWorktreeFolders', undefined))
      folders.add(folder, workspaceRoot);
    await rm(this.#repositories.scratch, { recursive: true, force: true });
  }

  async plan(workspaceRoot: string, option: IWorktreeOption): Promise<IWorktreePlan | undefined> {
    const { allowedRoots, stateRoot, folders } = this.#services;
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
    const folder = join(statePaths(stateRoot).worktrees, sha256(workspaceRoot).slice(0, 8));
    folders.add(folder, workspaceRoot);
    return {
      ...{ repositoryRoot, baseCommit, branch, folder },
      baseBranch: await currentBranch(git),
      subfolder: relative(repositoryRoot, workspaceRoot),
      takenBranches: taken.split('\n'),
    };
  }

  /** For an agent that another spawns. The child of one in a worktree gets its own, with the parent's files as they are. */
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
    const tree = await currentTree(checkout, this.#repositories.scratch);
    const { work } = await commitWork(checkout.git, tree, `Work of thread ${parent.name} so far`);
    return { ...plan, baseCommit: work, baseBranch: parent.worktree.baseBranch };
  }

  async open({ worktree }: IPlace, isNew: boolean, signal: AbortSignal): Promise<void> {
    if (worktree)
      await this.#lanes.run(worktree.repositoryRoot, () =>
        ensureWorktree(this.#repositories.of(worktree, signal), worktree, isNew),
      );
  }

  async discard({ threadId, worktree }: IPlace): Promise<void> {
    if (!worktree) return;
    await this.#lanes
      .run(worktree.repositoryRoot, () => removeWorktree(this.#repositories, worktree, false))
      .catch((error: unknown) => this.#services.log(`The worktree of thread ${threadId} is left`, error));
  }

  async beforeTurn(place: IPlace, actionId: string): Promise<void> {
    const { threadId, worktree, hasCheckpoints } = place;
    this.#open.delete(threadId);
    if (worktree) checkInPlace(worktree);
    if (!hasCheckpoints) return;
    await this.#checkpoint(place, undefined, async (reading): Promise<void> => {
      const { git, tree: before } = reading;
      const [key, unrecorded] = await Promise.all([nextKey(git, threadId, actionId), saveUnrecorded(reading)]);
      await saveMarks(git, [
        [key, 'before', before],
        [key, 'unrecorded', unrecorded],
      ]);
      this.#open.set(threadId, { place, key, before });
    });
  }

  async afterTurn(threadId: string): Promise<void> {
    const turn = this.#open.get(threadId);
    this.#open.delete(threadId);
    if (turn)
      await this.#checkpoint(turn.place, turn.before, ({ git, tree }) => saveMarks(git, [[turn.key, 'after', tree]]));
  }

  perform({ actionId, command, place }: IEffectOf<'files-call'>): Promise<void> {
    const repositories = this.#repositories;
    const { scratch } = repositories;
    const { threadId, worktree, name } = place;
    const untouched = (error: unknown): Promise<never> => Promise.reject(notSent(error));
    return this.#lanes.run(worktree?.repositoryRoot ?? place.workspaceRoot, async (): Promise<void> => {
      if (command.kind === 'worktree-remove')
        return worktree ? removeWorktree(repositories, worktree, command.force === true) : undefined;
      const checkout = await repositories.checkoutOf(place).catch(untouched);
      if (command.kind === 'worktree-merge') {
        const { into, message = `Work of thread ${name}` } = command;
        return worktree ? merge(repositories.of(worktree), checkout, worktree, { into, message }, scratch) : undefined;
      }
      if (!place.hasCheckpoints) throw noCheckpoints(place);
      const turn = await this.#services.store.call('findChosenTurn', command).catch(untouched);
      await undo(checkout, { threadId, actionId, targetId: turn?.id, scratch });
    });
  }

  /** Drops the checkpoints of threads that were closed before this time. */
  async prune(before: number): Promise<void> {
    const { store, log } = this.#services;
    for (const place of await store.call('listOldCheckpointed', before))
      await this.#repositories
        .historyOf(place)
        .then(({ git }) => dropCheckpoints(git, place.threadId))
        .catch((error: unknown) => log(`The checkpoints of thread ${place.threadId} could not be pruned`, error));
  }

  /** A turn runs without its checkpoint rather than not at all. Half of its deadline is left for the agent. */
  async #checkpoint(
    place: IPlace,
    earlier: string | undefined,
    save: (reading: IReading) => Promise<void>,
  ): Promise<void> {
    const { providerTimeoutMs, threadEnvironments, log } = this.#services;
    const deadline = awakeTimeout(Math.ceil(providerTimeoutMs / 2));
    try {
      const checkout = await threadEnvironments.asThread(place.threadId, () =>
        this.#repositories.checkoutOf(place, deadline),
      );
      await using reading = await readFiles(checkout, this.#repositories.scratch, earlier);
      await save(reading);
    } catch (error) {
      log(`A checkpoint of thread ${place.threadId} failed`, error);
    }
  }
}
