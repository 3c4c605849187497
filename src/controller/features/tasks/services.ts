import type { ICore } from '../../core/index.ts';
import type { History } from '../history/index.ts';
import type { Plans } from '../plans/index.ts';
import type { Worktrees } from '../worktrees/index.ts';
import type { ITaskOperations } from './store/operations.ts';

/** The services that the tasks feature uses: the core's, and the features that it builds on. */
export interface ITaskServices extends ICore<ITaskOperations> {
  history: History;
  plans: Plans;
  worktrees: Worktrees;
}
