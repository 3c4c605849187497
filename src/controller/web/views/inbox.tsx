import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { age } from '../../../shared/base/time.ts';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { href } from '../../../shared/ui/route.ts';
import { Badge, Empty, Page, Problem } from '../../../shared/ui/states.tsx';
import type { IInboxItem } from '../../contracts/inbox/inbox.ts';
import { atWorkIn, awaitsReply, byUrgency } from '../../contracts/inbox/item-state.ts';
import { Attention } from '../conversation/attention.tsx';
import { now } from '../parts/clock.ts';
import { connection } from '../state/connection.ts';
import { type Project, ProjectContext, useProject } from '../state/project.ts';
import { callServer } from '../state/server.ts';
import { inPageWords } from '../state/wording.ts';
import { TaskQuestions } from './task.tsx';
import { useThreadDetail } from './thread.tsx';

const PAGE = 30;

/** The items of one thread, job, task or plan. */
interface IGroup {
  project: Project;
  items: [IInboxItem, ...IInboxItem[]];
}

function ItemCard({ item }: { item: IInboxItem }): VNode {
  const project = useProject();
  const work = useWork();
  const { id, kind, subject, summary, detail } = item;
  const dismiss = async (): Promise<void> => {
    if (project.view.state === 'stopped') await callServer('project-start', { id: project.id, isBrief: true });
    await project.hq.dismiss(id);
  };
  return (
    <section class={`card ${kind === 'failed' || kind === 'uncertain' ? 'bad' : 'warn'}`} aria-label={summary}>
      <h2>{summary}</h2>
      {subject.type === 'task' && kind === 'question' && project.view.state === 'running' ? (
        <TaskQuestions taskId={subject.id} />
      ) : (
        detail && <p class="clamped">{awaitsReply(item) ? detail : inPageWords(detail)}</p>
      )}
      <Problem message={work.error} />
      <div class="buttons">
        <a class="button primary" href={project.linkTo(subject)}>
          Open the {subject.type}
        </a>
        {!awaitsReply(item) && (
          <Action work={work} act={dismiss}>
            Dismiss
          </Action>
        )}
      </div>
    </section>
  );
}

function ItemCards({ items }: Pick<IGroup, 'items'>): VNode {
  return (
    <>
      {items.map((item) => (
        <ItemCard key={item.id} item={item} />
      ))}
    </>
  );
}

/** A thread's own cards, with the controls that answer them. */
function ThreadCards({ items }: Pick<IGroup, 'items'>): VNode | null {
  const project = useProject();
  const threadId = items[0].subject.id;
  const { value, error } = useThreadDetail(threadId);
  if (value) return <Attention detail={value} onEdited={() => project.go('thread', threadId)} />;
  return error ? <ItemCards items={items} /> : null;
}

function Group({ project, items }: IGroup): VNode {
  const [{ subject, kind, since }] = items;
  const { state } = project.view;
  return (
    <ProjectContext value={project}>
      <article class="stack tight" aria-label={`${project.name}/${subject.name}`}>
        <p class="buttons">
          {connection.site?.isShared && <span class="chip">{project.name}</span>}
          <a href={project.linkTo(subject)} class="strong title">
            {subject.name}
          </a>
          <Badge state={kind} />
          <span class="grow" />
          <span class="muted age">{age(since, now.value)}</span>
        </p>
        {subject.type === 'thread' && state === 'running' ? <ThreadCards items={items} /> : <ItemCards items={items} />}
      </article>
    </ProjectContext>
  );
}

function readGroups(): Map<string, IGroup> {
  const all = connection.projects.flatMap((project) => project.inbox.data.map((item) => ({ project, item })));
  const groups = new Map<string, IGroup>();
  for (const { project, item } of all.sort((a, b) => byUrgency(a.item, b.item))) {
    const key = `${project.id} ${item.subject.id}`;
    if (!groups.get(key)?.items.push(item)) groups.set(key, { project, items: [item] });
  }
  return groups;
}

function AtWork(): VNode | null {
  const all = connection.projects.flatMap((project) => atWorkIn(project.inbox).map((work) => ({ project, ...work })));
  if (all.length === 0) return null;
  return (
    <section aria-label="At work">
      <h2 class="heading">At work</h2>
      <ul class="list">
        {all.map(({ project, id, subject, since }) => (
          <li key={id}>
            <a class="buttons" href={project.linkTo(subject)}>
              <span class="dot busy" />
              {connection.site?.isShared && <span class="chip">{project.name}</span>}
              <span class="grow title">{subject.name}</span>
              <span class="muted">
                {subject.type} · <span class="age">{age(since, now.value)}</span>
              </span>
            </a>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** The inbox: everything that waits for a person in any project, with the controls to answer it. */
export function Inbox(): VNode {
  const { projects } = connection;
  const [count, setCount] = useState(PAGE);
  const order = useMemo(() => new Set<string>(), []);
  const groups = readGroups();
  // New groups go last, so that none moves under the pointer just before a click.
  for (const key of order) if (!groups.has(key)) order.delete(key);
  for (const key of groups.keys()) order.add(key);
  const shown = [...order].filter((key, at) => at < count || groups.get(key)?.items.some(awaitsReply));
  const frozen = projects.filter(({ view }) => view.state === 'not-answering');
  return (
    <Page title="Inbox">
      {frozen.map(({ id, name }) => (
        <Problem key={id} message={`The controller of ${name} is not answering, so this has what it last recorded.`} />
      ))}
      {groups.size === 0 && (
        <Empty
          icon="check"
          title={
            projects.length === 0 ? 'No projects yet' : `Nothing needs you${frozen.length > 0 ? ' elsewhere' : ''}`
          }
        >
          <p>Approvals, questions, plans and failed work appear here.</p>
          <a class="button primary" href={href(projects.length === 0 ? 'projects' : 'new')}>
            {projects.length === 0 ? 'Add a project' : 'Start a thread'}
          </a>
        </Empty>
      )}
      {shown.map((key) => (
        <Group key={key} {...(groups.get(key) as IGroup)} />
      ))}
      {shown.length < order.size && (
        <button type="button" onClick={() => setCount(count + PAGE)}>
          Show more ({order.size - shown.length})
        </button>
      )}
      <AtWork />
    </Page>
  );
}
