import type { HqClient } from '../../../controller/client/index.ts';
import type { IReceiptSummary } from '../../../controller/contracts/threads/receipts.ts';

/** How a thread's latest input ended, or how far it has got. */
export type ILastOutcome =
  'completed' | 'failed' | 'interrupted' | 'canceled' | 'uncertain' | 'paused' | 'queued' | 'running';

function outcomeOf({ isPaused, completion, delivery }: IReceiptSummary): ILastOutcome {
  if (isPaused) return 'paused';
  if (completion !== null) return completion === 'unknown' ? 'uncertain' : completion;
  return delivery === 'submitted' || delivery === 'acknowledged' ? 'running' : delivery;
}

/** What lists show of a thread's latest input. Both fields are null for a thread that has had none. */
export interface ILastInput {
  lastOutcome: ILastOutcome | null;
  lastActionId: string | null;
  /** When that input last changed or, with no input, when the thread was created. */
  activeAt: number;
}

export async function readLastInput(hq: HqClient, threadId: string): Promise<ILastInput> {
  const thread = await hq.threads.get(threadId);
  const input = await thread.lastInput();
  if (!input) return { lastOutcome: null, lastActionId: null, activeAt: (await thread.read()).createdAt };
  return { lastOutcome: outcomeOf(input), lastActionId: input.id, activeAt: input.updatedAt };
}
