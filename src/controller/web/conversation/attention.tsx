import type { ComponentChildren, VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Problem } from '../../../shared/ui/states.tsx';
import type { Thread } from '../../client/sdk/thread.ts';
import type { IBrowserThreadDetail } from '../../contracts/browser-actions/browser.ts';
import { isReceiptFinal, isSteeringUnread, startsTurn } from '../../contracts/threads/receipt-state.ts';
import type { IReceiptSummary } from '../../contracts/threads/receipts.ts';
import { Approval } from '../parts/approval.tsx';
import { connection, read } from '../state/connection.ts';
import { useControllerQuery } from '../state/queries.ts';
import { dismiss, isDismissed, needsReview } from '../state/uncertain-actions.ts';

function carriesText(kind: IReceiptSummary['commandKind']): boolean {
  return startsTurn(kind) || kind === 'steer';
}

/** Loads the text that an action sent or queued, if it has any. */
function useInputText({ id: actionId, commandKind }: IReceiptSummary): string | undefined {
  const load = async (): Promise<string | undefined> =>
    carriesText(commandKind) ? (await read({ kind: 'action-receipt', actionId })).queuedInput?.text : undefined;
  return useControllerQuery(actionId, load).value;
}

function Card({ tone, title, children }: { tone: string; title: string; children: ComponentChildren }): VNode {
  return (
    <section class={`card ${tone}`} aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

function Queued({ receipt }: { receipt: IReceiptSummary }): VNode {
  const text = useInputText(receipt);
  const work = useWork();
  const command = { kind: 'queue-cancel', threadId: receipt.threadId ?? '', actionId: receipt.id } as const;
  return (
    <li>
      <span class="excerpt">{text ?? '…'}</span>
      <Action
        work={work}
        act={() => read({ kind: 'action', action: { id: crypto.randomUUID(), command } })}
        class="quiet"
      >
        Withdraw
      </Action>
      <Problem message={work.error} />
    </li>
  );
}

function UnreadSteering({ receipt }: { receipt: IReceiptSummary }): VNode {
  return (
    <Card tone="" title="Waiting for the model to read this">
      <blockquote class="excerpt">{useInputText(receipt) ?? '…'}</blockquote>
    </Card>
  );
}

function describe({ delivery, completion, commandKind }: IReceiptSummary): [title: string, advice: string] {
  const what = carriesText(commandKind) ? 'message' : commandKind;
  if (commandKind === 'steer' && delivery === 'failed')
    return ['This message was not delivered', 'The turn was stopped before the model had read it.'];
  if (delivery === 'uncertain' || (commandKind === 'steer' && completion === 'unknown'))
    return [
      `It is uncertain whether this ${what} arrived`,
      'It was not sent again. Check what the agent did before you repeat it.',
    ];
  if (completion === 'unknown')
    return [
      'The last turn was lost from sight',
      'The agent took it, and may have changed files. It was not sent again.',
    ];
  return [delivery === 'failed' ? 'This message was not sent' : 'The last turn failed', ''];
}

/**
 * A card for an action that failed, or whose outcome is unknown. Only the person can send it again, as a new action.
 */
function ActionProblem({
  receipt,
  onEdit,
  onDismiss,
}: {
  receipt: IReceiptSummary;
  onEdit(text: string): void;
  onDismiss(): void;
}): VNode {
  const text = useInputText(receipt);
  const [title, advice] = describe(receipt);
  const followUp = text ?? 'Your last turn was cut off. Check what is done, then carry on.';
  const edit = (): void => {
    onEdit(followUp);
    onDismiss();
  };
  return (
    <Card tone="bad" title={title}>
      {text && <blockquote class="excerpt">{text}</blockquote>}
      <p>{advice || receipt.failure?.message.replace(/ To retry, .*/, '')}</p>
      <div class="buttons">
        {(text || startsTurn(receipt.commandKind)) && (
          <button type="button" onClick={edit}>
            {text ? 'Edit and send again' : 'Ask it to carry on'}
          </button>
        )}
        <button type="button" onClick={onDismiss}>
          Dismiss
        </button>
      </div>
    </Card>
  );
}

/** A thread's approvals, queued input and failed or uncertain actions. `onEdit` puts text in the composer. */
export function Attention({
  detail: { thread, approvals, actions },
  onEdit,
}: {
  detail: IBrowserThreadDetail;
  onEdit(text: string): void;
}): VNode {
  const work = useWork();
  const withThread = (act: (handle: Thread) => Promise<unknown>) => async (): Promise<unknown> =>
    act(await connection.hq.threads.get(thread.id));
  const queued = actions.filter(({ delivery }) => delivery === 'queued').reverse();
  const lastInput = actions.find(
    ({ commandKind, delivery }) => startsTurn(commandKind) && delivery !== 'queued' && delivery !== 'canceled',
  );
  const problems = actions.filter(
    (receipt) =>
      needsReview(receipt, thread) ||
      (receipt.failure?.reason === 'not-delivered' && !isDismissed(receipt)) ||
      (receipt === lastInput && isReceiptFinal(receipt) && receipt.failure && !isDismissed(receipt)),
  );
  return (
    <>
      {approvals.map((approval) => (
        <Approval key={approval.id} approval={approval} />
      ))}
      {actions
        .filter((receipt) => isSteeringUnread(receipt) && !receipt.completion)
        .reverse()
        .map((receipt) => (
          <UnreadSteering key={receipt.id} receipt={receipt} />
        ))}
      {problems.map((receipt) => (
        <ActionProblem key={receipt.id} receipt={receipt} onEdit={onEdit} onDismiss={() => dismiss(receipt)} />
      ))}
      {thread.state === 'uncertain' && (
        <Card tone="bad" title="This thread's agent may still be at work">
          <p>{thread.failure?.message} Recover it once you know that nothing else drives it.</p>
          <div class="buttons">
            <Action
              work={work}
              act={withThread((handle) => handle.recover('Recovered from the dashboard'))}
              class="primary"
            >
              Recover
            </Action>
          </div>
        </Card>
      )}
      {thread.queuedCount > 0 && (
        <Card
          tone={thread.pausedCount > 0 ? 'warn' : ''}
          title={
            thread.pausedCount > 0 ? `The queue is paused (${thread.pausedCount})` : `Queued (${thread.queuedCount})`
          }
        >
          {thread.pausedCount > 0 && <p>These were written before a turn that did not finish.</p>}
          <ul class="rows">
            {queued.map((receipt) => (
              <Queued key={receipt.id} receipt={receipt} />
            ))}
          </ul>
          {thread.pausedCount > 0 && thread.state !== 'uncertain' && (
            <div class="buttons">
              <Action work={work} act={withThread((handle) => handle.resumeQueue())} class="primary">
                Resume the queue
              </Action>
            </div>
          )}
        </Card>
      )}
      <Problem message={work.error} />
    </>
  );
}
