import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { Code } from '../../../shared/ui/code.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Markdown } from '../../../shared/ui/markdown.tsx';
import { Problem } from '../../../shared/ui/states.tsx';
import { baseName } from '../parts/format.ts';
import { read } from '../state/connection.ts';
import { useControllerQuery } from '../state/queries.ts';
import type { IAddress, IItem } from './history.ts';
import { Images, readDetail } from './images.tsx';

const IMAGE_MARK = /^\[(?:image|localImage)\]$\n?/gm;
const ATTACHED_FILE = /^Attached file "(.*)" \(sha256 [\da-f]{64}\):$/gm;
const DELEGATED = /^\[jg-agent-hq\] [\s\S]*\n(\{"reason":.*\})$/;
const FOLDED_CHARACTERS = 1200;

interface IMessageProps {
  item: IItem;
  address: IAddress | null;
}

/** The images of a user's message. They are reloaded after each turn, since a CLI may save the message only then. */
function SentImages({ item, address }: IMessageProps): VNode {
  const { value, error } = useControllerQuery(item.id, () => readDetail(address, item), 'turns');
  return value && !error ? (
    <Images address={address} item={item} count={value.images.length} />
  ) : (
    <span class="chip">Image</span>
  );
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    return text.startsWith('{') ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}

function UserMessage({ text: whole, ...props }: IMessageProps & { text: string }): VNode {
  const [isWhole, setWhole] = useState(false);
  const text = whole.replace(IMAGE_MARK, '').trim();
  const request = parseObject(text.match(DELEGATED)?.[1] ?? '');
  const brief = request
    ? `${request.reason === 'start' ? 'Request' : 'Continue'}: ${request.summary}`
    : text.length > FOLDED_CHARACTERS
      ? `${text.slice(0, FOLDED_CHARACTERS)}…`
      : text;
  const files = [...text.matchAll(ATTACHED_FILE)].map(([, path = '']) => baseName(path));
  return (
    <div class="bubble">
      {text.length < whole.trim().length && <SentImages {...props} />}
      {files.map((name) => (
        <span class="chip" key={name}>
          {name}
        </span>
      ))}
      <p>{isWhole ? text : brief}</p>
      {brief !== text && (
        <button type="button" class="quiet" onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Show less' : 'Show all'}
        </button>
      )}
    </div>
  );
}

function AgentMessage({ text }: { text: string }): VNode {
  const value = parseObject(text);
  return value ? <Code text={JSON.stringify(value, null, 2)} language="json" /> : <Markdown text={text} />;
}

export function Message({ item, address }: IMessageProps): VNode {
  const [whole, setWhole] = useState<string>();
  const work = useWork();
  const { id: nativeItemId, turnId, kind, isTruncated } = item;
  const text = whole ?? item.text;
  const readWhole = async (): Promise<void> => {
    if (address && turnId) setWhole((await read({ kind: 'item-text', ...address, turnId, nativeItemId })).text);
  };
  return (
    <>
      {kind === 'user-message' ? (
        <UserMessage item={item} address={address} text={text} />
      ) : (
        <AgentMessage text={text} />
      )}
      {isTruncated && whole === undefined && (
        <Action work={work} act={readWhole} class="quiet">
          This is cut short. Load the rest
        </Action>
      )}
      <Problem message={work.error} />
    </>
  );
}
