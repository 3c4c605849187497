import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import type { IQuery } from '../../../shared/ui/query.ts';
import { Empty, Loading, Problem } from '../../../shared/ui/states.tsx';
import { Chunk } from './chunk.tsx';
import { type History, toChunks } from './history.ts';
import { type IMark, markPhrase } from './mark.ts';

/** Earlier items are read while the top is within this many pixels. */
const READ_AHEAD = 2500;
const AWAY_FROM_END = 400;
const SETTLING_FRAMES = 6;

interface ITimelineProps {
  query: IQuery<History>;
  /** An item to scroll to. */
  mark: IMark | undefined;
  /** Content to render after the last item. */
  children?: ComponentChildren;
}

/**
 * A scrolling conversation. It is laid out from the bottom, so it follows streaming text, and loading earlier items
 * moves nothing.
 */
export function Timeline({ query, mark, children }: ITimelineProps): VNode {
  const markedId = mark?.id;
  const { value: history, error, reload } = query;
  const scroller = useRef<HTMLElement>(null);
  const hasJumped = useRef(false);
  const unmark = useRef<() => void>(undefined);
  const [isAway, setAway] = useState(false);
  const earlier = useWork();
  const live = history?.liveItems() ?? [];
  const chunks = [...(history?.chunks ?? []), ...toChunks(live, 'live')];
  const isSeeking =
    markedId !== undefined && !hasJumped.current && !history?.has(markedId) && !live.some(({ id }) => id === markedId);

  const readEarlier = (): void =>
    earlier.run(async () =>
      history
        ?.readEarlier()
        .catch((thrown: unknown) =>
          hasErrorCode(thrown, 'JG_AGENT_HQ_CURSOR_INVALID') ? reload() : Promise.reject(thrown),
        ),
    );
  const checkScroll = (): void => {
    const box = scroller.current;
    if (!box) return;
    setAway(box.scrollTop < -AWAY_FROM_END);
    const toTop = box.scrollHeight - box.clientHeight + box.scrollTop;
    if (history?.cursor && !earlier.error && (isSeeking || toTop < READ_AHEAD)) readEarlier();
  };
  useEffect(() => {
    checkScroll();
    const marked = hasJumped.current ? null : scroller.current?.querySelector('.marked');
    if (marked) unmark.current = markPhrase(marked, mark?.phrase);
    hasJumped.current ||= Boolean(marked);
  }, [history, history?.chunks, earlier.isBusy]);
  useEffect(() => () => unmark.current?.(), []);

  const jumping = useWork();
  const goToStart = (): void =>
    jumping.run(async (): Promise<void> => {
      while (history?.cursor) await history.readEarlier();
      // A part of the conversation takes its real height only once it is in view, which moves the top again.
      for (let frame = 0; frame < SETTLING_FRAMES; frame++) {
        await new Promise(requestAnimationFrame);
        scroller.current?.scrollTo({ top: -scroller.current.scrollHeight });
      }
    });
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== 'Home') return;
    event.preventDefault();
    goToStart();
  };

  return (
    <div class="timeline">
      <section
        class="scroller"
        aria-label="Conversation"
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be reachable by keyboard
        tabIndex={0}
        ref={scroller}
        onScroll={checkScroll}
        onKeyDown={onKeyDown}
      >
        <div class="column">
          <Problem message={error} retry={reload} />
          <Problem message={earlier.error} retry={readEarlier} />
          <Problem message={jumping.error} retry={goToStart} />
          {(history ? history.cursor && !earlier.error : !error) && <Loading what="Reading the conversation" />}
          {history && chunks.length === 0 && !history.cursor && (
            <Empty icon="spark" title="Nothing has been said yet" />
          )}
          {chunks.map(({ key, items }, index) => (
            <Chunk
              key={key}
              items={items}
              address={history?.address ?? null}
              scroller={scroller}
              isEager={index >= chunks.length - 2 || items.some(({ id }) => id === markedId)}
              markedId={markedId}
            />
          ))}
          {children}
        </div>
      </section>
      {isAway && (
        <div class="jumps">
          <button type="button" aria-disabled={jumping.isBusy} onClick={goToStart}>
            <Icon name="up" /> Start
          </button>
          <button type="button" onClick={() => scroller.current?.scrollTo({ top: 0 })}>
            <Icon name="down" /> Latest
          </button>
        </div>
      )}
    </div>
  );
}
