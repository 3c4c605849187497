import { HqError } from '../../../shared/base/errors.ts';
import type { IHqRequest, IHqResult } from '../../contracts/commands.ts';
import type { Channel } from './channel.ts';

/** Reads history, and asks again for as long as the answer is that it is still being indexed. Each try waits a while. */
export async function readHistory<Request extends IHqRequest>(
  channel: Channel,
  request: Request,
): Promise<IHqResult<Request['kind']>> {
  for (;;) {
    try {
      return await channel.read(request);
    } catch (error) {
      if (!(error instanceof HqError && error.reason === 'indexing')) throw error;
    }
  }
}
