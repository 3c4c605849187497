import type { IHandlers, IHqRequest, IHqResponse, IRequester } from '../contracts/commands.ts';
import { isNoPlace } from '../contracts/threads/places.ts';
import type { ICore } from '../core/index.ts';
import type { Maintenance } from './maintenance.ts';
import { createRouter, isWatch } from './router.ts';

/**
 * Creates the requester of a feature that works by itself, as a job does. Where a client would be refused for maintenance, or for
 * lack of a place among the open threads, it waits.
 */
export function createOwnRequester(handlers: IHandlers, core: ICore, maintenance: Maintenance): IRequester {
  const answer = createRouter(handlers, (_request, unguarded) => unguarded(), core);
  const send = async (request: IHqRequest, signal?: AbortSignal): Promise<IHqResponse> => {
    for (;;) {
      while (maintenance.held) await maintenance.held;
      try {
        return await (isWatch(request) ? answer(request, signal) : maintenance.track(answer(request, signal)));
      } catch (error) {
        if (!isNoPlace(error) || signal?.aborted) throw error;
      }
    }
  };
  return send as IRequester;
}
