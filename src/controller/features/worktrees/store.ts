// The worktrees' side of the store worker. They have no table, since a thread's record says where its files are.

import type { IFeatureStore } from '../../core/store.ts';
import { WORKTREE_OPERATIONS } from './records.ts';

export const WORKTREE_STORE = { operations: WORKTREE_OPERATIONS } satisfies IFeatureStore;
