import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { go, href } from '../../../shared/ui/route.ts';
import { Badge, Empty, Loading, Page } from '../../../shared/ui/states.tsx';
import { Attention } from '../conversation/attention.tsx';
import { useDraft } from '../conversation/draft.ts';
import type { ITaskQuestion } from '../state/questions.ts';
import type { ISessionRow } from '../state/sessions.ts';
import { useThreadDetail } from './thread.tsx';

function Waiting({ threadId }: { threadId: string }): VNode | null {
  const { value } = useThreadDetail(threadId);
  const draft = useDraft(threadId);
  const onEdit = (text: string): void => {
    draft.append(text);
    go('thread', threadId);
  };
  return value ? <Attention detail={value} onEdit={onEdit} /> : null;
}

/** The inbox: everything that waits for a person, with the controls to answer it. */
export function Inbox({ rows, questions }: { rows: ISessionRow[] | undefined; questions: ITaskQuestion[] }): VNode {
  const order = useMemo(() => new Set<string>(), []);
  const byLink = new Map(rows?.filter(({ needsPerson }) => needsPerson).map((row) => [row.link, row]));
  // New rows go last, so that none moves under the pointer just before a click.
  for (const link of order) if (!byLink.has(link)) order.delete(link);
  for (const link of byLink.keys()) order.add(link);
  const waiting = rows && [...order].flatMap((link) => byLink.get(link) ?? []);
  const busyCount = rows?.filter(({ state }) => state === 'running').length;
  return (
    <Page title="Inbox">
      {!waiting && <Loading what="Reading sessions" />}
      {waiting?.length === 0 && questions.length === 0 && (
        <Empty icon="check" title={rows?.length ? 'Nothing needs you' : 'No sessions yet'}>
          <p>
            {busyCount ? `At work now: ${busyCount}. ` : ''}
            {rows?.length
              ? 'Approvals, questions and paused queues appear here.'
              : 'Start a thread here, or run claude or codex in this project.'}
          </p>
          <a class="button primary" href={href('new')}>
            Start a thread
          </a>
        </Empty>
      )}
      {waiting?.map(({ link, title, state, provider, thread }) => (
        <div class="stack tight" key={link}>
          <p class="buttons">
            <a href={link} class="strong">
              {title}
            </a>
            <Badge state={state} />
            <span class="muted">{provider}</span>
          </p>
          {thread ? <Waiting threadId={thread.id} /> : <p class="card">It waits for you in its terminal.</p>}
        </div>
      ))}
      {questions.map(({ taskId, title, request }) => (
        <p class="card warn" key={request.id}>
          <a href={href('tasks', taskId)} class="strong">
            {title}
          </a>{' '}
          An agent needs your answer on: {request.summary}
        </p>
      ))}
    </Page>
  );
}
