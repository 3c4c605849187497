import type { HqClient } from '../../client/sdk/index.ts';
import type { ICore } from '../../core/index.ts';
import type { Config } from '../config/index.ts';
import type { History } from '../history/index.ts';
import type { Worktrees } from '../worktrees/index.ts';
import type { JOB_STORE } from './store.ts';

export interface IJobServices extends ICore<typeof JOB_STORE.operations> {
  config: Config;
  history: History;
  worktrees: Worktrees;
}

/** A client of this controller, with a person's rights. Close it when its work is done. */
export async function ownClient({ ownRequester }: IJobServices, workspaceRoot: string): Promise<HqClient> {
  const { HqClient } = await import('../../client/sdk/index.ts');
  return new HqClient(await ownRequester, (path) => path ?? workspaceRoot);
}
