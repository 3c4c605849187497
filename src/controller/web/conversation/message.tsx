import type { VNode } from 'preact';
import { useContext, useEffect, useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { Code } from '../../../shared/ui/code.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Markdown } from '../../../shared/ui/markdown.tsx';
import { Problem } from '../../../shared/ui/states.tsx';
import { baseName } from '../parts/format.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import type { IAddress, IItem } from './history.ts';
import { Images, readDetail } from './images.tsx';
import { IsMarked } from './mark.ts';

const IMAGE_MARK = /^\[(?:image|localImage)\]$\n?/gm;
const DOCUMENT_MARK = /^\[document(?:: (.*))?\]$\n?/gm;
const ATTACHED_FILE = /^Attached file "(.*)" \(sha256 [\da-f]{64}\):$/m;
const DELEGATED = /^\[jg-agent-hq\] [\s\S]*\n(\{"reason":.*\})$/;
const FOLDED_CHARACTERS = 1200;

interface IMessageProps {
  item: IItem;
  address: IAddress | null;
}

/** The images of a user's message. They are reloaded after each turn, since a CLI may save the message only then. */
function SentImages({ item, address }: IMessageProps): VNode {
  const project = useProject();
  const { value, error } = useControllerQuery(item.id, () => readDetail(project, address, item), 'turns');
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
  const isMarked = useContext(IsMarked);
  const [isWhole, setWhole] = useState(isMarked);
  const [words = '', ...parts] = whole.split(ATTACHED_FILE);
  const files = parts.flatMap((path, at) =>
    at % 2 === 0 ? [{ name: baseName(path), content: parts[at + 1]?.replace(IMAGE_MARK, '') ?? '' }] : [],
  );
  const documents = [...words.matchAll(DOCUMENT_MARK)].map(([, name = 'PDF']) => name);
  const text = words.replace(IMAGE_MARK, '').replace(DOCUMENT_MARK, '').trim();
  const request = parseObject(text.match(DELEGATED)?.[1] ?? '');
  const brief = request
    ? `${request.reason === 'start' ? 'Request' : 'Continue'}: ${request.summary}`
    : text.length > FOLDED_CHARACTERS
      ? `${text.slice(0, FOLDED_CHARACTERS)}…`
      : text;
  return (
    <div class="bubble">
      {whole.search(IMAGE_MARK) !== -1 && <SentImages {...props} />}
      <p>{isWhole ? text : brief}</p>
      {brief !== text && (
        <button type="button" class="quiet" onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Show less' : 'Show all'}
        </button>
      )}
      {documents.map((name) => (
        <span class="chip" key={name}>
          {name}
        </span>
      ))}
      {files.map((file) => (
        <AttachedText key={file.name} {...file} />
      ))}
    </div>
  );
}

function AttachedText({ name, content }: { name: string; content: string }): VNode {
  const [isOpen, setOpen] = useState(useContext(IsMarked));
  return (
    <details class="call" open={isOpen} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <span class="chip">{name}</span>
      </summary>
      {isOpen && <Code text={content.trim()} />}
    </details>
  );
}

function AgentMessage({ text }: { text: string }): VNode {
  const value = parseObject(text);
  return value ? <Code text={JSON.stringify(value, null, 2)} language="json" /> : <Markdown text={text} />;
}

export function Message({ item, address }: IMessageProps): VNode {
  const project = useProject();
  const [whole, setWhole] = useState<string>();
  const work = useWork();
  const { id: nativeItemId, turnId, kind, isTruncated } = item;
  const text = whole ?? item.text;
  const readWhole = async (): Promise<void> => {
    if (address && turnId) setWhole((await project.read({ kind: 'item-text', ...address, turnId, nativeItemId })).text);
  };
  const isMarked = useContext(IsMarked);
  useEffect(() => void (isMarked && isTruncated && work.run(readWhole)), []);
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
