import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Markdown } from '../../../shared/ui/markdown.tsx';
import { Badge, Empty, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import { retryTask } from '../../client/sdk/retry-task.ts';
import type { Task } from '../../client/sdk/task.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IMemberSummary, IMessageSummary, IRequestSummary } from '../../contracts/tasks/records.ts';
import { isRequestFinished, needOfRequest } from '../../contracts/tasks/request-state.ts';
import { Approval } from '../parts/approval.tsx';
import { useKeptForm } from '../parts/kept-form.ts';
import { firstRows, standingOfRequest, standingOfTask } from '../parts/task-standing.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import { inPageWords } from '../state/wording.ts';
import { useThreadDetail } from './thread.tsx';

const MORE_TURNS = 10;

interface ITree {
  task: Task;
  members: IMemberSummary[];
  /** The task's requests, oldest first. */
  requests: IRequestSummary[];
}

/** All that was said about a request, oldest first: its own text, and then each question, answer and report. */
async function readExchange(task: Task, requestId: string): Promise<{ id: string; label: string; text: string }[]> {
  const ids = [requestId];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page: { data: IMessageSummary[]; nextCursor: string | null } = await task.read('messages-list', {
      cursor,
      limit: LIMITS.pageSize,
    });
    for (const { id, replyToMessageId, messageKind } of page.data)
      if (replyToMessageId === requestId && messageKind !== 'request') ids.splice(1, 0, id);
    cursor = page.data.some(({ id }) => id === requestId) ? null : page.nextCursor;
  }
  return Promise.all(
    ids.map(async (id) => {
      const { reportId, body, author } = await task.read('message-read', { messageId: id });
      const label =
        id === requestId ? 'Request' : reportId ? 'Report' : author.kind === 'runtime' ? 'Notice' : 'Answer';
      return { id, label, text: reportId ? (await task.report(reportId)).text : body };
    }),
  );
}

function Exchange({ task, request: { id, state } }: { task: Task; request: IRequestSummary }): VNode {
  const work = useWork();
  const query = useControllerQuery(id, () => readExchange(task, id), 'tasks');
  const form = useRef<HTMLFormElement>(null);
  const forget = useKeptForm(`request ${id}`, form);
  const onSubmit = (event: SubmitEvent): void => {
    const answer = String(new FormData(event.currentTarget as HTMLFormElement).get('answer'));
    event.preventDefault();
    work.run(() => task.getRequest(id).input(answer).then(forget));
  };
  return (
    <div class="report stack tight">
      <Loaded query={query} what="Reading">
        {(messages) =>
          messages.map((message) => (
            <div key={message.id}>
              <p class="muted">{message.label}</p>
              <Markdown text={message.label === 'Notice' ? inPageWords(message.text) : message.text} />
            </div>
          ))
        }
      </Loaded>
      {state === 'needs-input' && (
        <form ref={form} class="buttons" aria-label="Answer" onSubmit={onSubmit}>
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

/** The questions that a task's agents have for its owner, each with a box for the answer. */
export function TaskQuestions({ taskId }: { taskId: string }): VNode {
  const { hq } = useProject();
  const load = async (): Promise<{ task: Task; requests: IRequestSummary[] }> => {
    const task = await hq.tasks.get(taskId);
    const { data } = await task.read('requests-list', { state: 'needs-input' });
    return { task, requests: data.filter((request) => needOfRequest(request) === 'answer') };
  };
  return (
    <Loaded query={useControllerQuery(taskId, load, 'tasks')} what="Reading the question">
      {({ task, requests }) => requests.map((request) => <Exchange key={request.id} task={task} request={request} />)}
    </Loaded>
  );
}

function Approvals({ threadId }: { threadId: string }): VNode {
  const approvals = useThreadDetail(threadId).value?.approvals ?? [];
  return (
    <>
      {approvals.map((approval) => (
        <Approval key={approval.id} approval={approval} />
      ))}
    </>
  );
}

function Request({ tree, request }: { tree: ITree; request: IRequestSummary }): VNode {
  const project = useProject();
  const { task, members } = tree;
  const { id, summary, state, assigneeAgentId, dispatchBlockedReason, failureReason, parentRequestId } = request;
  const [isToggled, setOpen] = useState<boolean>();
  const work = useWork();
  const isOpen = isToggled ?? (state === 'needs-input' || (parentRequestId === null && isRequestFinished(request)));
  const member = members.find(({ agentId }) => agentId === assigneeAgentId);
  const standing = standingOfRequest(request, project.inbox);
  const reason = standing === 'out-of-turns' ? null : (dispatchBlockedReason ?? failureReason);
  return (
    <li>
      <div class="card">
        <div class="buttons">
          <button type="button" class="quiet disclosure grow" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            <Icon name="chevron" /> <span>{summary}</span>
          </button>
          {member && <a href={project.href('thread', member.agentId)}>{`${member.role} · ${member.provider}`}</a>}
          <Badge state={standing} />
          {reason && <span class="muted">{reason.replaceAll('-', ' ')}</span>}
          {needOfRequest(request) === 'dispatch' && (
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
        {standing === 'waiting' && assigneeAgentId && <Approvals threadId={assigneeAgentId} />}
        {isOpen && <Exchange task={task} request={request} />}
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

async function allowMoreTurns(task: Task): Promise<void> {
  const { policy, revision } = await task.read('task-read', {});
  await task.change('task-policy-set', {
    policy: { ...policy, automaticTurnLimit: policy.automaticTurnLimit + MORE_TURNS },
    expectedRevision: revision,
  });
  await task.resume();
}

export function TaskView({ taskId }: { taskId: string }): VNode {
  const { hq, inbox } = useProject();
  const work = useWork();
  const query = useControllerQuery(
    taskId,
    async () => {
      const task = await hq.tasks.get(taskId);
      const [record, { isProgressing }, members, newestFirst] = await Promise.all([
        task.read('task-read', {}),
        task.status(),
        task.members(),
        firstRows(task.requests()),
      ]);
      return { task, record, isProgressing, members, newestFirst };
    },
    'tasks',
  );
  const standing = query.value && standingOfTask(query.value.record, query.value.newestFirst, inbox);
  return (
    <Page title={query.value?.record.title ?? 'Task'} aside={standing && <Badge state={standing} />}>
      <Loaded query={query} what="Reading the task">
        {({ record: { state, automaticTurnCount, policy }, isProgressing, task, members, newestFirst }) => {
          const needs = state === 'stopped' ? [] : newestFirst.map(needOfRequest);
          return (
            <>
              <div class="buttons">
                <span class="grow muted">
                  {automaticTurnCount} of {policy.automaticTurnLimit} turns used
                </span>
                {needs.includes('turns') && (
                  <Action work={work} act={() => allowMoreTurns(task)} class="primary">
                    Allow {MORE_TURNS} more turns
                  </Action>
                )}
                {(state === 'paused' || needs.includes('resume')) && (
                  <Action work={work} act={() => task.resume()} class="primary">
                    Resume
                  </Action>
                )}
                {standing === 'failed' && (
                  <Action work={work} act={() => retryTask(task)} class="primary">
                    Retry
                  </Action>
                )}
                {state === 'active' && isProgressing && (
                  <Action work={work} act={() => task.pause()}>
                    Pause
                  </Action>
                )}
                {state !== 'stopped' && (
                  <Action work={work} act={() => task.stop()} question="Stop this task for good?">
                    Stop
                  </Action>
                )}
              </div>
              <Problem message={work.error} />
              {newestFirst.length === 0 ? (
                <Empty icon="tasks" title="It has no requests yet" />
              ) : (
                <Requests tree={{ task, members, requests: newestFirst.toReversed() }} parentId={null} />
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}
