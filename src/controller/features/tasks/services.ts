import type { ICore } from '../../core/index.ts';
import type { History } from '../history/index.ts';
import type { Plans } from '../plans/index.ts';
import type { Worktrees } from '../worktrees/index.ts';
import type { ITaskOperations } from './store/operations.ts';

/** The core, and the features that tasks build on. */
export interface ITaskServices extends ICore<ITaskOperations> {
  history: History;
  plans: Plans;
  worktrees: Worktrees;
}
