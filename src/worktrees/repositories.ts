import { join } from 'node:path';
import type { IPlace } from '../actions/ledger/threads.ts';
import type { ThreadEnvironments } from '../actions/thread-environments.ts';
import type { WorktreeFolders } from '../actions/worktree-folders.ts';
import type { IWorktree } from '../contracts/worktrees.ts';
import type { ILog } from '../platform/log.ts';
import { statePaths } from '../platform/state-root.ts';
import type { ProviderRegistry } from '../providers/registry.ts';
import type { IStore } from '../store/client.ts';
import { findCheckout, type ICheckout, worktreeCheckout } from './checkout.ts';
import { Git } from './git.ts';
import { checkInPlace } from './lifecycle.ts';
import type { IWorktreeOperations } from './records.ts';

export interface IWorktreeServices {
  store: IStore<IWorktreeOperations>;
  stateRoot: string;
  allowedRoots: readonly string[];
  folders: WorktreeFolders;
  providerTimeoutMs: number;
  registry: Pick<ProviderRegistry, 'environments'>;
  threadEnvironments: ThreadEnvironments;
  log: ILog;
}

/** Leads from a thread to its repository and its files. */
export class Repositories {
  /** For indexes of our own. */
  readonly scratch: string;
  readonly services: IWorktreeServices;

  constructor(services: IWorktreeServices) {
    this.services = services;
    this.scratch = join(statePaths(services.stateRoot).cache, 'git');
  }

  /** The checkout that a worktree was made from. */
  of({ repositoryRoot }: IWorktree, signal?: AbortSignal): Git {
    return Git.in(repositoryRoot, this.services.registry.environments.current, signal);
  }

  /** Where a thread's checkpoints can be read, even once its worktree is gone. */
  async historyOf(place: IPlace): Promise<Pick<ICheckout, 'git' | 'pathspecs'>> {
    return place.worktree ? { git: this.of(place.worktree), pathspecs: [] } : this.checkoutOf(place);
  }

  async checkoutOf(
    { workspaceRoot, worktree }: Pick<IPlace, 'workspaceRoot' | 'worktree'>,
    signal?: AbortSignal,
  ): Promise<ICheckout> {
    const { registry, stateRoot } = this.services;
    if (!worktree) return findCheckout(Git.in(workspaceRoot, registry.environments.current, signal), stateRoot);
    checkInPlace(worktree);
    return worktreeCheckout(this.of(worktree, signal), worktree);
  }
}
