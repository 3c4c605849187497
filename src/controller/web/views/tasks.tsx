import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { age } from '../../../shared/base/time.ts';
import { Badge, Empty, Loaded, Page } from '../../../shared/ui/states.tsx';
import type { ITaskSummary } from '../../contracts/tasks/records.ts';
import { firstRows, standingOfTask } from '../parts/task-standing.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';

const PAGE = 25;

function TaskRow({ task }: { task: ITaskSummary }): VNode {
  const project = useProject();
  const { id, title, updatedAt } = task;
  const { value: requests } = useControllerQuery(
    id,
    async () => firstRows((await project.hq.tasks.get(id)).requests()),
    'tasks',
  );
  return (
    <li>
      <a href={project.href('tasks', id)} class="buttons">
        <b class="grow">{title}</b> <span class="muted age">{age(updatedAt)}</span>
        {requests && <Badge state={standingOfTask(task, requests, project.inbox)} />}
      </a>
    </li>
  );
}

export function Tasks(): VNode {
  const { hq } = useProject();
  const [count, setCount] = useState(PAGE);
  const query = useControllerQuery('tasks', () => firstRows(hq.tasks.list()), 'tasks');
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
            <>
              <ul class="list">
                {tasks.slice(0, count).map((task) => (
                  <TaskRow key={task.id} task={task} />
                ))}
              </ul>
              {tasks.length > count && (
                <button type="button" onClick={() => setCount(count + PAGE)}>
                  Show older
                </button>
              )}
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
