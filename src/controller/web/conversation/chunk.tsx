// Renders a conversation in chunks, leaving out those that are far from the screen.

import { Component, type RefObject, type VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Icon } from '../../../shared/ui/icon.tsx';
import type { IAddress, IItem } from './history.ts';
import { IsMarked } from './mark.ts';
import { Message } from './message.tsx';
import { Subagent } from './subagent.tsx';
import { ToolCall } from './tool-call.tsx';

const NEAR = '1500px 0px';
const GUESSED_ITEM_HEIGHT = 56;

interface IChunkProps {
  items: IItem[];
  address: IAddress | null;
  scroller: RefObject<HTMLElement | null>;
  /** Whether to render the chunk at once, before its position on the screen is known. */
  isEager: boolean;
  markedId: string | undefined;
}

interface IRowProps {
  item: IItem;
  /** The call's result, if the CLI reports that as a separate item. */
  result: IItem | undefined;
  address: IAddress | null;
}

function Content({ item, result, address }: IRowProps): VNode {
  switch (item.kind) {
    case 'user-message':
    case 'agent-message':
      return <Message item={item} address={address} />;
    case 'notice':
    case 'unsupported':
      return <p>{item.text.slice(0, 2000) || 'The context was compacted.'}</p>;
    case 'question':
    case 'todo-list':
      return (
        <>
          <Icon name={item.kind === 'question' ? 'chat' : 'tasks'} />
          <p>{item.kind === 'question' && result ? `${item.text}\n\n${result.text}` : item.text}</p>
        </>
      );
    case 'subagent':
      return (
        <Subagent
          call={item}
          result={result}
          address={address}
          drawItems={(items, own) => <Rows items={items} address={own} markedId={undefined} />}
        />
      );
    default:
      return <ToolCall call={item} result={result} address={address} />;
  }
}

/** Renders items, joining each tool call and its result in one row. */
function Rows({ items, address, markedId }: Pick<IChunkProps, 'items' | 'address' | 'markedId'>): VNode {
  const firstOf = ({ callId }: IItem): IItem | undefined =>
    callId === null ? undefined : items.find((each) => each.callId === callId);
  const rows = items
    .filter((item) => (firstOf(item) ?? item) === item)
    .map((item): VNode => {
      const result = items.findLast((each) => each !== item && firstOf(each) === item);
      const isMarked = markedId !== undefined && (item.id === markedId || result?.id === markedId);
      const isStreaming = 'state' in item && item.state === 'streaming';
      return (
        <div key={item.id} class={`item ${item.kind}${isStreaming ? ' streaming' : ''}${isMarked ? ' marked' : ''}`}>
          <IsMarked value={isMarked}>
            <Content item={item} result={result} address={address} />
          </IsMarked>
        </div>
      );
    });
  return <>{rows}</>;
}

/** Renders a chunk or, far from the screen, an empty box of its height. This keeps a long conversation's DOM small. */
function Windowed({ items, address, scroller, isEager, markedId }: IChunkProps): VNode {
  const box = useRef<HTMLDivElement>(null);
  const [height, setHeight] = useState(isEager ? null : items.length * GUESSED_ITEM_HEIGHT);
  useEffect(() => {
    const onChange = (entries: IntersectionObserverEntry[]): void => {
      const { isIntersecting, boundingClientRect } = entries.at(-1) as IntersectionObserverEntry;
      setHeight(isIntersecting ? null : boundingClientRect.height);
    };
    const observer = new IntersectionObserver(onChange, { root: scroller.current, rootMargin: NEAR });
    observer.observe(box.current as HTMLElement);
    return (): void => observer.disconnect();
  }, []);
  if (height !== null) return <div ref={box} class="chunk far" style={{ height: `${height}px` }} />;
  return (
    <div ref={box} class="chunk" style={{ height: 'auto' }}>
      <Rows items={items} address={address} markedId={markedId} />
    </div>
  );
}

/** A chunk that renders again only when one of its items is replaced. */
export class Chunk extends Component<IChunkProps> {
  override shouldComponentUpdate({ items, address, markedId }: IChunkProps): boolean {
    const old = this.props;
    const isSame = items.length === old.items.length && items.every((item, index) => item === old.items[index]);
    return !isSame || address !== old.address || markedId !== old.markedId;
  }

  override render(): VNode {
    return <Windowed {...this.props} />;
  }
}
