import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { age } from '../../../shared/base/time.ts';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Markdown } from '../../../shared/ui/markdown.tsx';
import { href } from '../../../shared/ui/route.ts';
import { Badge, Empty, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import type { Task } from '../../client/sdk/task.ts';
import type { IMemberSummary, IRequestSummary } from '../../contracts/tasks/records.ts';
import { isRequestFinished } from '../../contracts/tasks/request-state.ts';
import { connection } from '../state/connection.ts';
import { useControllerQuery } from '../state/queries.ts';

const MAX_ROWS = 512;

async function firstRows<Row>(rows: AsyncIterable<Row>): Promise<Row[]> {
  const found: Row[] = [];
  for await (const row of rows) if (found.push(row) >= MAX_ROWS) break;
  return found;
}

interface ITree {
  task: Task;
  members: IMemberSummary[];
  /** The task's requests, oldest first. */
  requests: IRequestSummary[];
}

/** A task request's latest report or, without one, the controller's notice or the request's own text. */
function Reply({ task, request: { id, lastReplyId, state } }: { task: Task; request: IRequestSummary }): VNode {
  const work = useWork();
  const query = useControllerQuery(lastReplyId ?? '', async (): Promise<string> => {
    const { reportId, body } = await task.read('message-read', { messageId: lastReplyId ?? id });
    return reportId ? (await task.report(reportId)).text : body;
  });
  const onSubmit = (event: SubmitEvent): void => {
    const answer = String(new FormData(event.currentTarget as HTMLFormElement).get('answer'));
    event.preventDefault();
    work.run(() => task.getRequest(id).input(answer));
  };
  return (
    <div class="report stack tight">
      <p class="muted">{lastReplyId ? 'Report' : 'Request'}</p>
      <Loaded query={query} what="Reading">
        {(text) => <Markdown text={text} />}
      </Loaded>
      {state === 'needs-input' && (
        <form class="buttons" aria-label="Answer" onSubmit={onSubmit}>
          <input class="grow" type="text" name="answer" aria-label="Your answer" placeholder="Your answer" required />
          <button type="submit" class="primary">
            Answer
          </button>
        </form>
      )}
      <Problem message={work.error} />
    </div>
  );
}

function Request({ tree, request }: { tree: ITree; request: IRequestSummary }): VNode {
  const { task, members } = tree;
  const { id, summary, state, assigneeAgentId, dispatchBlockedReason, failureReason, parentRequestId } = request;
  const [isToggled, setOpen] = useState<boolean>();
  const work = useWork();
  const isOpen = isToggled ?? (state === 'needs-input' || (parentRequestId === null && isRequestFinished(request)));
  const member = members.find(({ agentId }) => agentId === assigneeAgentId);
  return (
    <li>
      <div class="card">
        <div class="buttons">
          <button type="button" class="quiet disclosure grow" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            <Icon name="chevron" /> <span>{summary}</span>
          </button>
          {member && <a href={href('thread', member.agentId)}>{`${member.role} · ${member.provider}`}</a>}
          <Badge state={state} />
          {(dispatchBlockedReason ?? failureReason) && (
            <span class="muted">{(dispatchBlockedReason ?? failureReason)?.replaceAll('-', ' ')}</span>
          )}
          {dispatchBlockedReason === 'awaiting-dispatch' && (
            <Action work={work} act={() => task.getRequest(id).dispatch()} class="primary">
              Run
            </Action>
          )}
          {!isRequestFinished(request) && (
            <Action work={work} act={() => task.getRequest(id).cancel()} class="quiet" question="Cancel this request?">
              Cancel
            </Action>
          )}
        </div>
        <Problem message={work.error} />
        {isOpen && <Reply task={task} request={request} />}
      </div>
      <Requests tree={tree} parentId={id} />
    </li>
  );
}

function Requests({ tree, parentId }: { tree: ITree; parentId: string | null }): VNode | null {
  const { requests } = tree;
  const own = requests.filter(
    ({ parentRequestId }) => (requests.some(({ id }) => id === parentRequestId) ? parentRequestId : null) === parentId,
  );
  if (own.length === 0) return null;
  return (
    <ul class="tree">
      {own.map((request) => (
        <Request key={request.id} tree={tree} request={request} />
      ))}
    </ul>
  );
}

export function TaskView({ taskId }: { taskId: string }): VNode {
  const work = useWork();
  const query = useControllerQuery(
    taskId,
    async () => {
      const task = await connection.hq.tasks.get(taskId);
      const [record, { isProgressing }, members, requests] = await Promise.all([
        task.read('task-read', {}),
        task.status(),
        task.members(),
        firstRows(task.requests()),
      ]);
      return { task, record, isProgressing, members, requests: requests.reverse() };
    },
    'tasks',
  );
  return (
    <Page title={query.value?.record.title ?? 'Task'} aside={query.value && <Badge state={query.value.record.state} />}>
      <Loaded query={query} what="Reading the task">
        {({ record: { state, automaticTurnCount, policy }, isProgressing, ...tree }) => (
          <>
            <div class="buttons">
              <span class="grow muted">
                {automaticTurnCount} of {policy.automaticTurnLimit} turns used
              </span>
              {state !== 'stopped' &&
                (state === 'paused' || (!isProgressing && !tree.requests.every(isRequestFinished))) && (
                  <Action work={work} act={() => tree.task.resume()} class="primary">
                    Resume
                  </Action>
                )}
              {state === 'active' && isProgressing && (
                <Action work={work} act={() => tree.task.pause()}>
                  Pause
                </Action>
              )}
              {state !== 'stopped' && (
                <Action work={work} act={() => tree.task.stop()} question="Stop this task for good?">
                  Stop
                </Action>
              )}
            </div>
            <Problem message={work.error} />
            {tree.requests.length === 0 ? (
              <Empty icon="tasks" title="It has no requests yet" />
            ) : (
              <Requests tree={tree} parentId={null} />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function Tasks(): VNode {
  const query = useControllerQuery('tasks', () => firstRows(connection.hq.tasks.list()), 'tasks');
  return (
    <Page title="Tasks">
      <Loaded query={query} what="Reading tasks">
        {(tasks) =>
          tasks.length === 0 ? (
            <Empty icon="tasks" title="No tasks yet">
              <p>In a task, agents delegate to each other. Start one from a terminal:</p>
              <code>jg-agent-hq task run "Fix the test" --lead claude --with codex</code>
            </Empty>
          ) : (
            <ul class="list">
              {tasks.map(({ id, title, state, updatedAt }) => (
                <li key={id}>
                  <a href={href('tasks', id)} class="buttons">
                    <b class="grow">{title}</b> <span class="muted">{age(updatedAt)}</span> <Badge state={state} />
                  </a>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Page>
  );
}
