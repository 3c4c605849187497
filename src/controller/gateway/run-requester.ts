// The requester under the SDK client of one run. It does for a controller in this process what the socket client does
// for one in another: it waits for a place among the open threads, and says when an action may have been recorded.

import { hasErrorCode } from '../../shared/base/errors.ts';
import { delay } from '../../shared/base/retry.ts';
import type { IHqRequest, IHqResponse, IRequester } from '../contracts/commands.ts';
import { inDoubt } from '../contracts/doubt.ts';
import { isNoPlace } from '../contracts/threads/places.ts';

const RETRY_DELAY_MS = 100;
const MAX_OPERATOR_CHARACTERS = 256;

/** Names the operator in an action that asks who confirmed it, as the reopening of a thread does. */
function confirmedBy(operatorId: string, request: IHqRequest): IHqRequest {
  if (request.kind !== 'action' || !('operatorConfirmation' in request.action.command)) return request;
  const operatorConfirmation = `${operatorId.slice(0, MAX_OPERATOR_CHARACTERS)}, through the HTTP gateway`;
  return { ...request, action: { ...request.action, command: { ...request.action.command, operatorConfirmation } } };
}

/** Creates the requester. Once `ended` has aborted, it no longer waits for a place. */
export function runRequester(hq: { request: IRequester }, operatorId: string, ended: AbortSignal): IRequester {
  const send = async (request: IHqRequest, signal?: AbortSignal): Promise<IHqResponse> => {
    for (;;) {
      try {
        return await hq.request(confirmedBy(operatorId, request), signal);
      } catch (error) {
        if (request.kind === 'action' && hasErrorCode(error, 'JG_AGENT_HQ_STORE_FAILED'))
          throw inDoubt(error, request.action.id);
        // The SDK subscribes again at once after these errors, which without a pause would block this process.
        if (hasErrorCode(error, 'JG_AGENT_HQ_BUSY', 'JG_AGENT_HQ_TRANSPORT_FAILED')) await delay(RETRY_DELAY_MS, ended);
        if (!isNoPlace(error) || ended.aborted) throw error;
      }
    }
  };
  return send as IRequester;
}
