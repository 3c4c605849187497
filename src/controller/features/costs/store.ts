// The costs' side of the store worker.

import type { IDatabase } from '../../../shared/node/sqlite.ts';
import { type IFeatureStore, type ISpendingSlice, requireThread, sliceSpending } from '../../core/store.ts';

/** What the rows of a cost report can be grouped by, besides the time and the model. */
export type IThreadFacts = Record<'thread' | 'project' | 'provider' | 'account', string>;

function readSpending(
  db: IDatabase,
  { since = 0, threadId }: { since?: number | undefined; threadId?: string | undefined },
): { slices: ISpendingSlice[]; threads: Record<string, IThreadFacts> } {
  const slices = sliceSpending(db, since, threadId && requireThread(db, threadId).id);
  const factsOf = (id: string): [string, IThreadFacts] => {
    const { name: thread, workspaceRoot: project, provider, account = 'default' } = requireThread(db, id);
    return [id, { thread, project, provider, account }];
  };
  return { slices, threads: Object.fromEntries([...new Set(slices.map((each) => each.threadId))].map(factsOf)) };
}

export const COST_STORE = { operations: { readSpending } } satisfies IFeatureStore;
