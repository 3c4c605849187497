import { setupWarning } from '../../../controller/contracts/worktrees/files-changes.ts';
import type { IWorktreeStatus } from '../../../controller/contracts/worktrees/worktrees.ts';
import { ago } from '../../../shared/base/time.ts';
import { type IInvocation, printResult, printText, printWarning, wantsJson } from '../../framework/index.ts';
import { table } from '../../terminal/index.ts';
import { readLastInput, withClient } from '../common/index.ts';

export function list(invocation: IInvocation): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const data = await hq.worktrees.list();
    if (wantsJson(invocation) || data.length === 0)
      return printResult(invocation, 'worktrees', { data, nextCursor: null }, () => 'No thread has a worktree.');
    const toRow = async (worktree: IWorktreeStatus): Promise<Record<string, unknown>> => {
      const { lastOutcome, activeAt } = await readLastInput(hq, worktree.threadId);
      return {
        thread: worktree.name,
        branch: worktree.currentBranch ?? worktree.branch,
        last: worktree.setup === 'pending' ? 'setting up' : lastOutcome,
        active: ago(activeAt),
        uncommitted: worktree.uncommittedCount,
        unmerged: worktree.isMerged ? 'merged' : worktree.unmergedCount,
        path: worktree.isMissing ? '(missing)' : worktree.path,
      };
    };
    printText(`${table(await Promise.all(data.map(toRow)), 0)}\n`);
    for (const worktree of data) {
      const { name, branch, currentBranch } = worktree;
      for (const warning of [worktree.warning, setupWarning(name, worktree)])
        if (warning) printWarning(`${name}: ${warning}`);
      if (currentBranch !== null && currentBranch !== branch)
        printWarning(`${name}: its worktree is on ${currentBranch}, and "worktree merge" needs it on ${branch}.`);
    }
  });
}
