// Records what an MCP client sends. Every action's ID comes from the caller's key, so a repeat runs nothing twice.

import { conflict, HqError, hasErrorCode } from '../../shared/base/errors.ts';
import type { HqClient, Thread } from '../client/index.ts';
import { inDoubt } from '../contracts/doubt.ts';
import { isReceiptUncertain } from '../contracts/threads/receipt-state.ts';
import type { IActionReceipt } from '../contracts/threads/receipts.ts';
import type { IToolCall } from './tool.ts';

/** An input that the controller has recorded. */
export interface IRecordedInput {
  thread: Thread;
  /** The action ID of the turn to follow. */
  actionId: string;
}

export async function findReceipt(hq: HqClient, actionId: string): Promise<IActionReceipt | undefined> {
  try {
    return (await hq.request({ kind: 'action-receipt', actionId })).result;
  } catch (error) {
    if (hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND')) return undefined;
    throw error;
  }
}

function usedKey(key: string): HqError {
  return conflict(`The id "${key}" was already used for another request. Use a new one.`);
}

/** Rewords the controller's refusal of a reused action ID, which the caller knows only by its key. */
function explainReuse(error: unknown, actionId: string, key: string): never {
  const isReuse =
    hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT') && !error.reason && error.message.includes(actionId);
  throw isReuse ? usedKey(key) : error;
}

/** Queues a prompt on a thread that the caller may drive. */
export async function queuePrompt(
  { access }: IToolCall,
  thread: Thread,
  prompt: string,
  key: string,
): Promise<IRecordedInput> {
  const actionId = access.ids.input(key);
  await thread.send(prompt, { id: actionId }).accepted.catch((error: unknown) => explainReuse(error, actionId, key));
  return { thread, actionId };
}

/** Creates the thread for a key, or finds the one that an earlier call with that key created, and sends the prompt. */
export async function startThread(
  call: IToolCall,
  prompt: string,
  name: string | undefined,
  key: string,
): Promise<IRecordedInput> {
  const { hq, access } = call;
  const earlierInput = await findReceipt(hq, access.ids.input(key));
  for (let attempt = 1; ; attempt++) {
    const id = access.ids.creation(key, attempt);
    const creation = await findReceipt(hq, id);
    // A creation that failed did nothing, so the same key may try again.
    if (creation?.delivery === 'failed') continue;
    // The key has an input and no thread of its own, so send_message used it. A concurrent start has both.
    if (earlierInput && !creation) throw usedKey(key);
    const options = { ...access.grant, provider: await access.provider(), name, id };
    const thread = await hq.threads.create(options).catch((error: unknown) => explainReuse(error, id, key));
    // A thread from an earlier call may have been given more rights since.
    const isNewInput = creation && !earlierInput;
    return queuePrompt(call, isNewInput ? await access.findDrivable(hq, thread.id) : thread, prompt, key);
  }
}

/** The turn that a new steering is for: the running one, once its agent has taken it. */
async function findSteerable({ hq, access }: IToolCall, thread: Thread): Promise<string> {
  const { activeActionId: actionId } = await thread.read();
  if (actionId) access.requireOwnTurn(actionId);
  const turnId = actionId && (await hq.request({ kind: 'action-wait', actionId, until: 'delivered' })).result.turnId;
  if (!turnId) throw conflict(`No turn is running in thread ${thread.name}. Send the message without steer.`);
  return turnId;
}

/** Adds text to the running turn. A repeat names the turn that the first call did, even if that has ended. */
export async function steerTurn(call: IToolCall, thread: Thread, text: string, key: string): Promise<IRecordedInput> {
  const { hq, access } = call;
  const id = access.ids.input(key);
  const earlier = await findReceipt(hq, id);
  if (earlier && earlier.commandKind !== 'steer') throw usedKey(key);
  const turnId = earlier?.turnId ?? (await findSteerable(call, thread));
  await hq
    .request({ kind: 'action', action: { id, command: { kind: 'steer', threadId: thread.id, turnId, text } } })
    .catch((error: unknown) => explainReuse(error, id, key));
  const { result: receipt } = await hq.request({ kind: 'action-wait', actionId: id, until: 'settled' });
  if (receipt.failure) {
    const failure = HqError.fromBody(receipt.failure);
    throw isReceiptUncertain(receipt) ? inDoubt(failure, id) : failure;
  }
  if (!receipt.relatedActionId) throw conflict('The text went to a turn that the agent began by itself.');
  return { thread, actionId: receipt.relatedActionId };
}
