import type { ComponentChild, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { age } from '../../../shared/base/time.ts';
import { useWork } from '../../../shared/ui/hooks.ts';
import { go, href } from '../../../shared/ui/route.ts';
import { Empty, Loading, Page, Problem } from '../../../shared/ui/states.tsx';
import type { ISearchPage } from '../../contracts/history/history.ts';
import { read } from '../state/connection.ts';

function marked(excerpt: string, text: string): ComponentChild[] {
  const pattern = new RegExp(`(${text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'iu');
  return excerpt.split(pattern).map((part, index) => (index % 2 ? <mark>{part}</mark> : part));
}

function Results({ text }: { text: string }): VNode {
  const [pages, setPages] = useState<ISearchPage[]>([]);
  const work = useWork();
  const last = pages.at(-1);
  const hits = pages.flatMap(({ data }) => data);
  const skipped = pages.flatMap((page) => page.skipped);
  const readMore = (): void =>
    work.run(async () =>
      setPages([...pages, await read({ kind: 'history-search', text, cursor: last?.nextCursor ?? undefined })]),
    );
  // A page of results may time out before it finds anything, so an empty one is followed at once by the next.
  useEffect(() => {
    const needsMore = !last || (last.nextCursor && last.data.length === 0);
    if (needsMore && !work.error) readMore();
  }, [last, work.isBusy]);
  return (
    <>
      <ul class="list">
        {hits.map(({ provider, nativeId, nativeItemId, name, kind, excerpt, createdAt }) => (
          <li key={`${nativeId} ${nativeItemId}`}>
            <a href={href('session', provider, nativeId, nativeItemId)}>
              <span class="buttons">
                <b>{name ?? 'Untitled session'}</b>
                <span class="muted">
                  {[provider, kind.replace('-', ' '), createdAt && age(createdAt)].filter(Boolean).join(' · ')}
                </span>
              </span>
              <span>{marked(excerpt, text)}</span>
            </a>
          </li>
        ))}
      </ul>
      {skipped.map(({ provider, nativeId, reason }) => (
        <p class="muted" key={`${provider} ${nativeId}`}>
          Not searched: {provider} {nativeId}. {reason}
        </p>
      ))}
      <Problem message={work.error} retry={readMore} />
      {work.isBusy && <Loading what="Searching" />}
      {!work.isBusy && last?.nextCursor && (
        <button type="button" onClick={readMore}>
          Show more
        </button>
      )}
      {last?.nextCursor === null && hits.length === 0 && (
        <Empty
          icon="search"
          title={
            skipped.length > 0
              ? 'No conversation that could be searched has that text'
              : 'No conversation has that text'
          }
        />
      )}
    </>
  );
}

export function Search({ text }: { text: string }): VNode {
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => box.current?.focus(), []);
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    go('search', box.current?.value.trim() ?? '');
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
      {text ? (
        <Results text={text} />
      ) : (
        <Empty icon="search" title="Search every conversation">
          <p>Messages, commands and their output, from threads and terminals alike.</p>
        </Empty>
      )}
    </Page>
  );
}
