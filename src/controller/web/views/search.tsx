import { type Signal, signal } from '@preact/signals';
import type { ComponentChild, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Lanes } from '../../../shared/base/async.ts';
import { age } from '../../../shared/base/time.ts';
import { messageOf } from '../../../shared/ui/hooks.ts';
import { go } from '../../../shared/ui/route.ts';
import { Empty, Loading, Page, Problem } from '../../../shared/ui/states.tsx';
import type { ISearchHit, ISearchPage } from '../../contracts/history/history.ts';
import { patternOf } from '../conversation/mark.ts';
import { connection } from '../state/connection.ts';
import type { Project } from '../state/project.ts';
import { callServer } from '../state/server.ts';

/** How many stopped projects are started at once. */
const STARTED_AT_ONCE = 2;

interface IProgress {
  pages: ISearchPage[];
  isBusy: boolean;
  error?: string;
}

/** One search of every project. It outlives its view, so that Back finds it as it was left. */
class Searching {
  readonly text: string;
  scrollTop = 0;
  readonly #progress = new Map<Project, Signal<IProgress>>();
  readonly #starts = new Lanes();
  #isLeft = false;

  constructor(text: string) {
    this.text = text;
    for (const project of connection.projects) {
      this.#progress.set(project, signal({ pages: [], isBusy: false }));
      void this.readMore(project);
    }
  }

  get all(): (IProgress & { project: Project })[] {
    return [...this.#progress].map(([project, { value }]) => ({ project, ...value }));
  }

  leave(): void {
    this.#isLeft = true;
  }

  async readMore(project: Project): Promise<void> {
    const progress = this.#progress.get(project) as Signal<IProgress>;
    const pages = [...progress.peek().pages];
    progress.value = { pages, isBusy: true };
    const read = async (): Promise<void> => {
      if (connection.site?.isShared && !this.#isLeft)
        await callServer('project-start', { id: project.id, isBrief: true });
      // A page of results may time out before it finds anything, so an empty one is followed at once by the next.
      for (let isEmpty = true; isEmpty && !this.#isLeft; ) {
        const page = await project.read({
          kind: 'history-search',
          text: this.text,
          cursor: pages.at(-1)?.nextCursor ?? undefined,
        });
        pages.push(page);
        isEmpty = page.data.length === 0 && page.nextCursor !== null;
      }
    };
    try {
      const lane = String(connection.projects.indexOf(project) % STARTED_AT_ONCE);
      await (project.view.state === 'stopped' ? this.#starts.run(lane, read) : read());
      progress.value = { pages, isBusy: false };
    } catch (error) {
      progress.value = { pages, isBusy: false, error: messageOf(error) };
    }
  }
}

let latest: Searching | undefined;

function searchAfresh(text: string): Searching {
  latest?.leave();
  latest = new Searching(text);
  return latest;
}

function marked(excerpt: string, text: string): ComponentChild[] {
  return excerpt.split(patternOf(text)).map((part, index) => (index % 2 ? <mark>{part}</mark> : part));
}

function Hit({ project, hit, text }: { project: Project; hit: ISearchHit; text: string }): VNode {
  const { provider, nativeId, nativeItemId, name, preview, kind, excerpt, createdAt } = hit;
  return (
    <li>
      <a href={project.href('session', provider, nativeId, nativeItemId, text)}>
        <span class="buttons">
          <b class="title">{name ?? preview ?? `${provider} ${nativeId.slice(0, 8)}`}</b>
          <span class="muted">
            {[provider, kind.replace('-', ' '), createdAt && age(createdAt)].filter(Boolean).join(' · ')}
          </span>
        </span>
        <span>{marked(excerpt, text)}</span>
      </a>
    </li>
  );
}

function Results({ search }: { search: Searching }): VNode {
  const { all, text } = search;
  const isBusy = all.some((each) => each.isBusy);
  const isPartial = all.some(({ error, pages }) => error ?? pages.some(({ skipped }) => skipped.length > 0));
  const isEmpty = all.every(({ pages }) => pages.every(({ data }) => data.length === 0));
  return (
    <>
      {all.map(({ project, pages, error, isBusy: isReading }) => {
        const hits = pages.flatMap(({ data }) => data);
        const skipped = pages.flatMap((page) => page.skipped);
        const readMore = (): void => void search.readMore(project);
        return (
          (hits.length + skipped.length > 0 || error) && (
            <section key={project.id} class="stack tight" aria-label={`In ${project.name}`}>
              {connection.site?.isShared && <h2 class="heading">{project.name}</h2>}
              <ul class="list">
                {hits.map((hit) => (
                  <Hit key={`${hit.nativeId} ${hit.nativeItemId}`} project={project} hit={hit} text={text} />
                ))}
              </ul>
              {skipped.map(({ provider, nativeId, reason }) => (
                <p class="muted" key={`${provider} ${nativeId}`}>
                  Not searched: {provider} {nativeId}. {reason}
                </p>
              ))}
              <Problem message={error} retry={readMore} />
              {!isReading && !error && pages.at(-1)?.nextCursor && (
                <button type="button" onClick={readMore}>
                  Show more
                </button>
              )}
            </section>
          )
        );
      })}
      {isBusy && <Loading what="Searching" />}
      {!isBusy && isEmpty && (
        <Empty icon="search" title={`No conversation${isPartial ? ' that could be searched' : ''} has that text`} />
      )}
    </>
  );
}

export function Search({ text }: { text: string }): VNode {
  const box = useRef<HTMLInputElement>(null);
  const [search, setSearch] = useState(() => (!text ? undefined : latest?.text === text ? latest : searchAfresh(text)));
  useEffect(() => {
    const page = box.current?.closest('.page') as Element;
    const remember = (): void => void (search && Object.assign(search, { scrollTop: page.scrollTop }));
    box.current?.focus({ preventScroll: true });
    page.scrollTop = search?.scrollTop ?? 0;
    page.addEventListener('scroll', remember);
    return (): void => page.removeEventListener('scroll', remember);
  }, [search]);
  const onSubmit = (event: SubmitEvent): void => {
    const wanted = box.current?.value.trim() ?? '';
    event.preventDefault();
    setSearch(wanted ? searchAfresh(wanted) : undefined);
    go('search', wanted);
  };
  return (
    <Page title="Search">
      <form class="buttons" aria-label="Search" onSubmit={onSubmit}>
        <input
          ref={box}
          class="grow"
          type="search"
          aria-label="Text to find"
          placeholder="Text to find"
          defaultValue={text}
        />
        <button type="submit" class="primary">
          Find
        </button>
      </form>
      {search ? (
        <Results search={search} />
      ) : (
        <Empty icon="search" title="Search every conversation">
          <p>Messages, commands and their output, from threads and terminals alike.</p>
        </Empty>
      )}
    </Page>
  );
}
