import { batch, signal } from '@preact/signals';
import { reloadQueries } from '../../../shared/ui/query.ts';
import type { IPageFrame, ISite } from '../../contracts/inbox/page.ts';
import { pageKeyHeaders } from './page-key.ts';
import { Project } from './project.ts';
import { type IStreamNews, SharedStream } from './shared-stream.ts';

type IConnectionState = 'connecting' | 'live' | 'lost' | 'signed-out' | 'unpaired';

/** The page's link to its server, and the projects that this has told of. */
class Connection {
  readonly stream: SharedStream = new SharedStream((news) => this.#handle(news));
  readonly #state = signal<IConnectionState>('connecting');
  readonly #site = signal<ISite | undefined>(undefined);
  readonly #projects = signal<Project[]>([]);
  #usedKey: string | undefined;

  get state(): IConnectionState {
    return this.#state.value;
  }

  /** Undefined until the stream has been live. */
  get site(): ISite | undefined {
    return this.#site.value;
  }

  /** In the order of their names. */
  get projects(): Project[] {
    return this.#projects.value;
  }

  #handle(news: IStreamNews): void {
    if (news.type === 'event') this.projects.find(({ id }) => id === news.projectId)?.handle(news.event);
    else if (news.type === 'projects') batch(() => this.#list(news));
    else if (news.type === 'devices') reloadQueries(['devices']);
    // A device that is not paired stays on that screen when its network drops, with what was typed there.
    else if (news.type !== 'lost' || this.state !== 'unpaired') this.#state.value = news.type;
  }

  #list({ site, ids, changed }: Extract<IPageFrame, { type: 'projects' }>): void {
    // Another window may have signed in again, and the projects' clients have the old key.
    const key = JSON.stringify(pageKeyHeaders());
    if ((this.#usedKey ?? key) !== key) location.reload();
    this.#usedKey = key;
    const known = new Map(this.projects.map((project) => [project.id, project]));
    for (const view of changed) {
      const project = known.get(view.project.id) ?? new Project(view);
      project.view = view;
      known.set(project.id, project);
    }
    const projects = ids.flatMap((id) => known.get(id) ?? []);
    if (projects.length !== this.projects.length || projects.some((each, at) => each !== this.projects[at]))
      this.#projects.value = projects;
    if (JSON.stringify(site) !== JSON.stringify(this.site)) this.#site.value = site;
    if (this.state !== 'live') reloadQueries(['devices']);
    this.#state.value = 'live';
  }
}

export const connection: Connection = new Connection();
