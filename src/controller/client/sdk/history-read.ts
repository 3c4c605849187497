import { HqError } from '../../../shared/base/errors.ts';
import type { IHqRequest, IHqResult } from '../../contracts/commands.ts';
import type { Channel } from './channel.ts';

/**
 * Reads history, and retries for as long as the controller says that it is still indexing. The controller delays each
 * such answer, so this does not spin.
 */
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
