import type { ComponentChildren, VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Problem } from '../../../shared/ui/states.tsx';
import type { Thread } from '../../client/sdk/thread.ts';
import type { IBrowserThreadDetail } from '../../contracts/browser-actions/browser.ts';
import type { IPreparedInput } from '../../contracts/threads/inputs.ts';
import { isReceiptFinal, isSteeringUnread, needsReview, startsTurn } from '../../contracts/threads/receipt-state.ts';
import type { IReceiptSummary } from '../../contracts/threads/receipts.ts';
import { Approval } from '../parts/approval.tsx';
import { baseName } from '../parts/format.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import { inPageWords } from '../state/wording.ts';
import { type IMessageContent, useDraft } from './draft.ts';

function carriesText(kind: IReceiptSummary['commandKind']): boolean {
  return startsTurn(kind) || kind === 'steer';
}

/** Loads what an action sent or queued, if that is still kept. */
function useInput({ id: actionId, commandKind }: IReceiptSummary): IPreparedInput | undefined {
  const project = useProject();
  const load = async (): Promise<IPreparedInput | undefined> =>
    carriesText(commandKind)
      ? ((await project.read({ kind: 'action-receipt', actionId })).queuedInput ?? undefined)
      : undefined;
  return useControllerQuery(actionId, load).value;
}

function contentOf({ text, skill, files = [], settings }: IPreparedInput): Partial<IMessageContent> {
  return {
    text: text ?? '',
    skill: skill?.name ?? '',
    files: files.map(({ path }) => path),
    model: settings?.model ?? '',
    effort: settings?.effort ?? '',
  };
}

function Files({ input }: { input: IPreparedInput | undefined }): VNode {
  const labels = [
    ...(input?.skill ? [`Skill: ${input.skill.name}`] : []),
    ...(input?.files ?? []).map(({ path }) => baseName(path)),
  ];
  return (
    <>
      {labels.map((label) => (
        <span class="chip" key={label}>
          {label}
        </span>
      ))}
    </>
  );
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
  const project = useProject();
  const input = useInput(receipt);
  const work = useWork();
  const command = { kind: 'queue-cancel', threadId: receipt.threadId ?? '', actionId: receipt.id } as const;
  const draft = useDraft(command.threadId);
  const withdraw = async (): Promise<void> => {
    await project.wake();
    const { failure } = await project.read({ kind: 'action', action: { id: crypto.randomUUID(), command } });
    if (input && !failure) draft.restore(contentOf(input));
  };
  return (
    <li>
      <span class="excerpt">{input?.text ?? '…'}</span>
      <Files input={input} />
      <Action work={work} act={withdraw} class="quiet">
        Withdraw
      </Action>
      <Problem message={work.error} />
    </li>
  );
}

function UnreadSteering({ receipt }: { receipt: IReceiptSummary }): VNode {
  return (
    <Card tone="" title="Waiting for the model to read this">
      <blockquote class="excerpt">{useInput(receipt)?.text ?? '…'}</blockquote>
    </Card>
  );
}

function describe({ delivery, completion, commandKind }: IReceiptSummary): [title: string, advice: string] {
  const what = carriesText(commandKind) ? 'message' : commandKind;
  if (commandKind === 'steer' && delivery === 'failed')
    return ['This message was not delivered', 'The turn ended before the model had read it.'];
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
function ActionProblem({ receipt, onEdited }: { receipt: IReceiptSummary; onEdited: (() => void) | undefined }): VNode {
  const project = useProject();
  const work = useWork();
  const draft = useDraft(receipt.threadId ?? '');
  const input = useInput(receipt);
  const [title, advice] = describe(receipt);
  const dismiss = (): Promise<void> => project.wake().then(() => project.hq.dismiss(receipt.id));
  const edit = async (): Promise<void> => {
    await dismiss();
    draft.restore(
      input ? contentOf(input) : { text: 'Your last turn did not finish. Check what is done, then carry on.' },
    );
    onEdited?.();
  };
  return (
    <Card tone="bad" title={title}>
      {input?.text && <blockquote class="excerpt">{input.text}</blockquote>}
      <div class="chips">
        <Files input={input} />
      </div>
      <p>{advice || inPageWords(receipt.failure?.message ?? '')}</p>
      <Problem message={work.error} />
      <div class="buttons">
        {(input || startsTurn(receipt.commandKind)) && (
          <Action work={work} act={edit}>
            {input ? 'Edit and send again' : 'Ask it to carry on'}
          </Action>
        )}
        <Action work={work} act={dismiss}>
          Dismiss
        </Action>
      </div>
    </Card>
  );
}

/** A thread's approvals, queued input and failed or uncertain actions. `onEdited` is called when one is put back in its draft. */
export function Attention({
  detail: { thread, approvals, actions, dismissedActionIds },
  onEdited,
}: {
  detail: IBrowserThreadDetail;
  onEdited?(): void;
}): VNode {
  const project = useProject();
  const work = useWork();
  const withThread = (act: (handle: Thread) => Promise<unknown>) => async (): Promise<unknown> =>
    act(await project.wake().then(() => project.hq.threads.get(thread.id)));
  const queued = actions.filter(({ delivery }) => delivery === 'queued').reverse();
  const lastInput = actions.find(
    ({ commandKind, delivery }) => startsTurn(commandKind) && delivery !== 'queued' && delivery !== 'canceled',
  );
  const problems = actions.filter(
    (receipt) =>
      !dismissedActionIds?.includes(receipt.id) &&
      (needsReview(receipt, thread) ||
        (receipt.commandKind === 'steer' && receipt.delivery === 'failed') ||
        (receipt === lastInput && isReceiptFinal(receipt) && receipt.failure)),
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
        <ActionProblem key={receipt.id} receipt={receipt} onEdited={onEdited} />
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
