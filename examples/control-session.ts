// One turn through the raw API: node control-session.ts STATE_ROOT WORKSPACE PROVIDER PROMPT
// It needs a running controller, and asks on standard input before the agent may do anything.
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { type IActionCommand, type IActionReceipt, isReceiptSettled, requestAgentHq } from 'jg-agent-hq';

const [stateRoot = '', workspaceRoot = '', provider = '', text = ''] = process.argv.slice(2);
const keyboard = createInterface({ input: process.stdin });
const typedLines = keyboard[Symbol.asyncIterator]();

// A real application saves each ID before it sends. After a crash it sends the same action again, or reads its receipt.
async function act(command: IActionCommand, id: string = randomUUID()): Promise<IActionReceipt> {
  return (await requestAgentHq(stateRoot, { kind: 'action', action: { id, command } })).result;
}

async function settle(receipt: IActionReceipt): Promise<IActionReceipt> {
  if (isReceiptSettled(receipt)) return receipt;
  return settle(
    (await requestAgentHq(stateRoot, { kind: 'action-wait', actionId: receipt.id, until: 'settled' })).result,
  );
}

async function decide(threadId: string, approvalId: string): Promise<void> {
  const { result } = await requestAgentHq(stateRoot, { kind: 'approval', approvalId });
  if (!result.presentation) return;
  // The title is the agent's own text. Quoting it keeps control characters away from the terminal.
  console.log(`Allow ${JSON.stringify(result.presentation.title)}? [y/N]`);
  const isAllowed = result.kind !== 'question' && (await typedLines.next()).value === 'y';
  await act({
    kind: 'reply',
    threadId,
    approvalId,
    response: { kind: 'decision', decision: isAllowed ? 'accept' : 'decline' },
  });
}

const created = await settle(await act({ kind: 'thread-create', provider, workspaceRoot, name: 'example' }));
if (created.failure || !created.threadId) throw new Error(created.failure?.message);
const { threadId } = created;

// Subscribing before sending means that no event of the turn can be missed.
const { result: events } = await requestAgentHq(stateRoot, { kind: 'subscribe', threadId });
const { id: actionId } = await act({ kind: 'message', threadId, input: { kind: 'text', text } });
for await (const event of events) {
  if (event.type === 'approval-requested') await decide(threadId, event.approvalId);
  if (event.type !== 'action-updated' || event.actionId !== actionId) continue;
  console.log(`Delivery: ${event.receipt.delivery}, completion: ${event.receipt.completion ?? 'none yet'}`);
  if (isReceiptSettled(event.receipt)) break;
}
keyboard.close();

const { result: receipt } = await requestAgentHq(stateRoot, { kind: 'action-receipt', actionId });
console.log(`Answer: ${JSON.stringify(receipt.result?.text ?? receipt.failure?.message ?? null)}`);
console.log(`Tokens: ${receipt.result?.usage?.inputTokens} in, ${receipt.result?.usage?.outputTokens} out`);
await settle(await act({ kind: 'thread-close', threadId }));
