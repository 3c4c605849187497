import type { ICore } from '../../core/feature.ts';
import type { History } from '../history/history.ts';
import type { Plans } from '../plans/plans.ts';
import type { Worktrees } from '../worktrees/worktrees.ts';
import type { ITaskOperations } from './store/operations.ts';

/** The core, and the features that tasks build on. */
export interface ITaskServices extends ICore<ITaskOperations> {
  history: History;
  plans: Plans;
  worktrees: Worktrees;
}
