import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Lanes } from '../../../shared/base/async.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { IWorktree } from '../../contracts/worktrees/worktrees.ts';
import type { ICore, IPlace } from '../../core/index.ts';
import { statePaths } from '../../system/state-root.ts';
import type { Config } from '../config/index.ts';
import type { History } from '../history/index.ts';
import { commitOf, commonDirectoryOf, findCheckout, type ICheckout, worktreeCheckout } from './checkout.ts';
import { CheckpointStore } from './checkpoint-store.ts';
import { CommandRuns } from './command-runs.ts';
import { Git } from './git.ts';
import { checkFullyMade, checkInPlace } from './lifecycle.ts';
import type { IMergeSource } from './merge-plan.ts';
import { openStore } from './object-store.ts';
import { findRenamedCopies } from './private-files.ts';
import type { IWorktreeOperations } from './records.ts';

export type IWorktreeServices = ICore<IWorktreeOperations> & { config: Config; history: History };

/** Resolves a thread to its repository and its checkout. */
export class Repositories {
  /** The folder for temporary indexes and checkouts, and for the objects of merge previews. Each start empties it. */
  readonly scratch: string;
  readonly checkpoints: CheckpointStore;
  readonly runs: CommandRuns;
  readonly services: IWorktreeServices;
  readonly #lanes = new Lanes();

  constructor(services: IWorktreeServices) {
    this.services = services;
    this.scratch = join(statePaths(services.stateRoot).cache, 'git');
    this.runs = new CommandRuns(services);
    this.checkpoints = new CheckpointStore(services.stateRoot);
  }

  /** Returns a Git that runs in `directory`, with the environment variables of the current client or thread. */
  git(directory: string, signal?: AbortSignal): Git {
    return Git.in(directory, this.services.registry.environments.current, signal);
  }

  /** Returns a Git that runs in the checkout that a worktree was made from. */
  of({ repositoryRoot }: IWorktree, signal?: AbortSignal): Git {
    return this.git(repositoryRoot, signal);
  }

  /** Adds or deletes a worktree. A repository takes one such change at a time, since Git reads the records of all for each. */
  changeWorktrees<Value>({ repositoryRoot }: IWorktree, change: () => Promise<Value>): Promise<Value> {
    return this.#lanes.run(repositoryRoot, change);
  }

  async checkoutOf(
    { workspaceRoot, worktree }: Pick<IPlace, 'workspaceRoot' | 'worktree'>,
    signal?: AbortSignal,
  ): Promise<ICheckout> {
    const git = this.git(worktree?.repositoryRoot ?? workspaceRoot, signal);
    mkdirSync(this.scratch, { recursive: true, mode: 0o700 });
    if (!worktree) return findCheckout(git, this.services.stateRoot);
    checkInPlace(worktree);
    const checkout = await worktreeCheckout(git, worktree);
    checkFullyMade(worktree, checkout.gitDirectory);
    if (checkout.privatePaths.size === 0) return checkout;
    const renamed = await findRenamedCopies(checkout, (await commitOf(git, 'HEAD')) ?? worktree.baseCommit);
    return { ...checkout, privatePaths: new Set([...checkout.privatePaths, ...renamed]) };
  }

  async mergeSourceOf({ threadId, workspaceRoot }: IPlace, worktree: IWorktree): Promise<IMergeSource> {
    const { scratch } = this;
    const checkout = await this.checkoutOf({ workspaceRoot, worktree });
    const repository = this.of(worktree);
    return { threadId, worktree, repository, checkout, store: this.scratchStoreOf(repository, checkout), scratch };
  }

  /** The scratch repository that takes the objects of previews, and can read those of the real one. */
  scratchStoreOf(repository: Git, checkout: ICheckout): Git {
    const objects = join(commonDirectoryOf(checkout), 'objects');
    return openStore(
      repository,
      join(this.scratch, `${sha256(objects).slice(0, 12)}.git`),
      checkout.objectFormat,
      objects,
    );
  }
}
