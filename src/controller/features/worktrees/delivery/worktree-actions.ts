import type { IWorktreeAction, IWorktreeResult } from '../../../contracts/worktrees/delivery.ts';
import { notSent } from '../../../providers/cli-errors.ts';
import type { Repositories } from '../repositories.ts';
import { type IWorktreePlace, WorktreeSetup } from '../setup/worktree-setup.ts';
import { commitWork } from './commit.ts';
import { commitMessageFor, describeWork } from './description.ts';
import { openPullRequest } from './pull-request.ts';
import { updateWorktree } from './update.ts';

const OUTPUT_CHARACTERS = 32 * 1024;

/** Carries out an action that changes only the thread's own worktree, or its pull request. */
export async function performWorktreeAction(
  repositories: Repositories,
  place: IWorktreePlace,
  command: IWorktreeAction,
): Promise<IWorktreeResult> {
  const { store, config, registry } = repositories.services;
  const { threadId, workspaceRoot, worktree } = place;
  const source = await repositories
    .mergeSourceOf(place, worktree)
    .catch((error: unknown) => Promise.reject(notSent(error)));
  const getMessage = async (): Promise<string> =>
    ('message' in command && command.message) || commitMessageFor(repositories, place, 'commit');
  switch (command.kind) {
    case 'worktree-setup':
      await new WorktreeSetup(repositories).repeat(place, command.skip ?? false);
      return { kind: command.kind };
    case 'worktree-exec': {
      using run = repositories.runs.start(worktree, config.forWorktree(workspaceRoot).timeoutMs);
      return {
        kind: command.kind,
        exitCode: await run.exitCodeOf(command.shellCommand),
        output: run.tail(OUTPUT_CHARACTERS),
      };
    }
    case 'worktree-commit':
      return { kind: command.kind, commit: await commitWork(source, getMessage) };
    case 'worktree-update':
      return updateWorktree(source, command, getMessage);
    case 'worktree-pr': {
      const describe = (): ReturnType<typeof describeWork> => describeWork(repositories, place, 'pull-request');
      const result = await openPullRequest(source, command, {
        env: registry.environments.current,
        getMessage,
        describe,
      });
      await store.call('updateWorktree', {
        threadId,
        changes: { pullRequest: { number: result.number, url: result.url } },
      });
      return result;
    }
  }
}
