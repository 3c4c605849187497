import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { CommandRun } from './command-runs.ts';
import { provideIgnored, provideTools } from './hook-files.ts';
import type { IMergeSource } from './merge-plan.ts';
import { provideSubmodules } from './setup/submodules.ts';
import { TrialCheckout } from './trial-checkout.ts';

/** Runs a command on the files of a merge's result, in a throwaway checkout. It throws if the command fails. */
export async function checkMerged(
  source: IMergeSource,
  { result, into }: { result: string; into: string },
  command: string,
  run: CommandRun,
): Promise<void> {
  const { worktree, repository, checkout } = source;
  run.begin('Checking out the merged files');
  await using trial = new TrialCheckout(source);
  await trial.stage(result, [result], into);
  // The worktree's ignored files come first, since its agent may have installed a dependency that the work needs.
  await provideIgnored(checkout.git, trial.git, () => true);
  await provideTools(repository, trial.git);
  await provideSubmodules(repository, trial);
  const cwd = join(trial.git.directory, relative(worktree.path, worktree.workingDirectory));
  mkdirSync(cwd, { recursive: true });
  await run.require(command, 'Nothing was merged, since the check failed.', cwd);
}
