import type { VNode } from 'preact';
import { Attention } from '../conversation/attention.tsx';
import { Badge, Empty, Loading, Page } from '../parts/states.tsx';
import { href } from '../state/route.ts';
import type { ISessionRow } from '../state/sessions.ts';
import { useThreadDetail } from './thread.tsx';

function Waiting({ threadId }: { threadId: string }): VNode | null {
  const { value } = useThreadDetail(threadId);
  return value ? <Attention detail={value} /> : null;
}

/** Everything that waits for a person, to be settled in place. */
export function Inbox({ rows }: { rows: ISessionRow[] | undefined }): VNode {
  const waiting = rows?.filter(({ needsPerson }) => needsPerson);
  const busyCount = rows?.filter(({ state }) => state === 'running').length;
  return (
    <Page title="Inbox">
      {!waiting && <Loading what="Reading sessions" />}
      {waiting?.length === 0 && (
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
    </Page>
  );
}
