import type { HqClient } from '../../client/sdk/index.ts';
import type { IHqRequest, IHqResponse, IRequester } from '../../contracts/commands.ts';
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

/** A client of this controller, with a person's rights. Close it when its work is done. `leaving` ends its waits at once. */
export async function ownClient(
  { ownRequester }: IJobServices,
  workspaceRoot: string,
  leaving?: AbortSignal,
): Promise<HqClient> {
  const [{ HqClient }, requester] = await Promise.all([import('../../client/sdk/index.ts'), ownRequester]);
  const request = async (given: IHqRequest, signal?: AbortSignal): Promise<IHqResponse> => {
    leaving?.throwIfAborted();
    return requester(given, AbortSignal.any([signal, leaving].filter((each) => each !== undefined)));
  };
  return new HqClient(request as IRequester, (path) => path ?? workspaceRoot);
}
