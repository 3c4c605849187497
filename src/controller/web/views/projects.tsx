import type { VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { go } from '../../../shared/ui/route.ts';
import { Empty, Page, Problem } from '../../../shared/ui/states.tsx';
import { atWorkIn } from '../../contracts/inbox/item-state.ts';
import { connection } from '../state/connection.ts';
import type { Project } from '../state/project.ts';
import { callServer } from '../state/server.ts';

function ProjectRow({ project }: { project: Project }): VNode {
  const work = useWork();
  const { id, name, inbox, view } = project;
  const busyCount = atWorkIn(inbox).length;
  return (
    <li class="card">
      <div class="buttons">
        <span class="grow">
          <a class="strong" href={project.href()}>
            {name}
          </a>
          <small class="below place">{view.project.root}</small>
        </span>
        {inbox.data.length > 0 && <span class="badge warn">{inbox.data.length} for you</span>}
        {busyCount > 0 && <span class="badge busy">{busyCount} at work</span>}
        <span class={`badge ${view.state === 'not-answering' ? 'bad' : 'plain'}`}>{view.state.replace('-', ' ')}</span>
        {view.state === 'stopped' && (
          <Action
            work={work}
            act={() => callServer('project-remove', { id })}
            class="quiet"
            question={`Take ${name} out of this list? Nothing is deleted.`}
          >
            Remove
          </Action>
        )}
      </div>
      <Problem message={work.error} />
    </li>
  );
}

export function Projects(): VNode {
  const work = useWork();
  const onSubmit = (event: SubmitEvent): void => {
    const directory = String(new FormData(event.currentTarget as HTMLFormElement).get('directory'));
    event.preventDefault();
    work.run(async () => go('p', (await callServer('project-add', { directory })).id, 'new'));
  };
  return (
    <Page title="Projects">
      <form class="buttons" aria-label="Add a project" onSubmit={onSubmit}>
        <input
          class="grow"
          type="text"
          name="directory"
          aria-label="The project's folder"
          placeholder="~/code/api"
          autocapitalize="none"
          spellcheck={false}
          required
        />
        <button type="submit" class="primary" aria-disabled={work.isBusy}>
          Add project
        </button>
      </form>
      <Problem message={work.error} />
      {connection.projects.length === 0 && (
        <Empty icon="folder" title="No projects yet">
          <p>Add a repository's folder above. One in which you run an agent is added by itself.</p>
        </Empty>
      )}
      <ul class="stack tight cards">
        {connection.projects.map((project) => (
          <ProjectRow key={project.id} project={project} />
        ))}
      </ul>
    </Page>
  );
}
