import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../../shared/node/hash.ts';
import type { IWorktree } from '../../contracts/worktrees/worktrees.ts';
import type { ICore, IPlace } from '../../core/index.ts';
import { statePaths } from '../../system/state-root.ts';
import { commonDirectoryOf, findCheckout, type ICheckout, worktreeCheckout } from './checkout.ts';
import { CheckpointStore } from './checkpoint-store.ts';
import { Git } from './git.ts';
import { checkFullyMade, checkInPlace } from './lifecycle.ts';
import type { IMergeSource } from './merge-plan.ts';
import { openStore } from './object-store.ts';
import type { IWorktreeOperations } from './records.ts';

export type IWorktreeServices = ICore<IWorktreeOperations>;

/** Resolves a thread to its repository and its checkout. */
export class Repositories {
  /** The folder for temporary indexes and checkouts, and for the objects of merge previews. Each start empties it. */
  readonly scratch: string;
  readonly checkpoints: CheckpointStore;
  readonly services: IWorktreeServices;

  constructor(services: IWorktreeServices) {
    this.services = services;
    this.scratch = join(statePaths(services.stateRoot).cache, 'git');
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
    return checkout;
  }

  async mergeSourceOf({ threadId, workspaceRoot }: IPlace, worktree: IWorktree): Promise<IMergeSource> {
    const { scratch } = this;
    const checkout = await this.checkoutOf({ workspaceRoot, worktree });
    const repository = this.of(worktree);
    const objects = join(commonDirectoryOf(checkout), 'objects');
    const store = openStore(
      repository,
      join(scratch, `${sha256(objects).slice(0, 12)}.git`),
      checkout.objectFormat,
      objects,
    );
    return { threadId, worktree, repository, checkout, store, scratch };
  }
}
