// Saves what the removal of a worktree would lose.

import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { conflict } from '../../../shared/base/errors.ts';
import type { IWorktree } from '../../contracts/worktrees/worktrees.ts';
import type { IPlace } from '../../core/index.ts';
import { commitOf, draftCommit, identityFor } from './checkout.ts';
import { planRemoval } from './removal.ts';
import type { Repositories } from './repositories.ts';
import { readWork } from './starting-point.ts';

export interface IKeptWork {
  /** The branch that has the worktree's commits and uncommitted files. Null if there were none. */
  branch: string | null;
  /** The folder that has its ignored files. Null if there were none. */
  folder: string | null;
}

/** It is safe to repeat, also after the removal. It throws where something that cannot be saved would be lost. */
export async function setWorkAside(repositories: Repositories, place: IPlace): Promise<IKeptWork> {
  const { threadId, name } = place;
  const worktree = place.worktree as IWorktree;
  const repository = repositories.of(worktree);
  const branch = `hq-kept/${name}-${threadId.slice(0, 8)}`;
  const folder = `${worktree.path}.kept`;
  if (!worktree.isRemoved) {
    const checkout = await repositories.checkoutOf(place);
    const { uncommitted, commits, ignored, repositories: nested } = await planRemoval(repositories, threadId, worktree);
    if (nested.length > 0) throw conflict(`${nested.join(', ')} has commits that no remote has.`);
    if (existsSync(join(checkout.gitDirectory, 'locked'))) throw conflict('"git worktree lock" has locked it.');
    const { head, tree } = await readWork(repositories, checkout);
    const tip = (await commitOf(repository, `refs/heads/${worktree.branch}`)) ?? head;
    const subject = `Keep the work of ${name}`;
    const commit =
      tree || tip !== head
        ? await draftCommit(
            checkout.git,
            tree ?? `${head}^{tree}`,
            [...new Set([head, tip])],
            subject,
            await identityFor(repository),
          )
        : head;
    if (commit !== head || commits.length > 0)
      await repository.run(['branch', '--quiet', '--force', '--no-track', branch, commit]);
    // No commit takes a copied secret that the agent changed, or the files of a nested repository.
    const unstaged = uncommitted.filter(
      (path) => checkout.privatePaths.has(path) || existsSync(join(worktree.path, path, '.git')),
    );
    for (const path of [...ignored, ...unstaged].filter((each) => existsSync(join(worktree.path, each)))) {
      mkdirSync(dirname(join(folder, path)), { recursive: true, mode: 0o700 });
      renameSync(join(worktree.path, path), join(folder, path));
    }
  }
  return {
    branch: (await commitOf(repository, `refs/heads/${branch}`)) && branch,
    folder: existsSync(folder) ? folder : null,
  };
}
