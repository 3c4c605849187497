import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import { Code, Diff, LineCounts } from '../../../shared/ui/code.tsx';
import { Icon, type IIconName } from '../../../shared/ui/icon.tsx';
import { baseName } from '../parts/format.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import type { IAddress, IItem } from './history.ts';
import { Images, readDetail } from './images.tsx';
import { IsMarked } from './mark.ts';

const SUBJECT_FIELDS = [
  'command',
  'file_path',
  'filePath',
  'path',
  'pattern',
  'url',
  'query',
  'summary',
  'description',
];
/** The calls that are expanded. This is kept outside the component, which is unmounted while far from the screen. */
const openIds = new Set<string>();

interface ICallProps {
  call: IItem;
  /** The call's result, if the CLI reports that as a separate item. */
  result: IItem | undefined;
  address: IAddress | null;
}

interface ISummary {
  icon: IIconName;
  name: string;
  subject: string;
  input?: Record<string, unknown>;
}

function parseInput(text: string): Record<string, unknown> | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function summarize(call: IItem, end: IItem): ISummary {
  const [firstLine = ''] = call.text.split('\n', 1);
  const ran = end.outcome === 'succeeded' ? 'Ran' : 'Run';
  const changed = end.outcome === 'succeeded' ? 'Changed' : 'Change';
  if (end.kind === 'file-change' && end.files.length > 0)
    return { icon: 'file', name: changed, subject: end.files.map(({ path }) => baseName(path)).join(', ') };
  if (call.kind === 'command') return { icon: 'terminal', name: ran, subject: firstLine };
  const [, name, json = ''] = firstLine.match(/^(\S+) (\{.*\})$/) ?? [];
  const input = parseInput(json);
  if (!name || !input) return { icon: call.kind === 'file-change' ? 'file' : 'tool', name: '', subject: firstLine };
  const subject = SUBJECT_FIELDS.map((field) => input[field]).find((value) => typeof value === 'string') ?? '';
  if (typeof input.command === 'string') return { icon: 'terminal', name: ran, subject, input };
  return { icon: 'tool', name: name.replace(/^mcp__/, '').replace('__', ' · '), subject, input };
}

/** A call's input and output. It shows the item's own text until the saved detail has loaded, or if there is none. */
function Body({ call, result, address }: ICallProps): VNode {
  const project = useProject();
  const end = result ?? call;
  const { value: detail } = useControllerQuery(`${end.id} ${end.outcome}`, async () =>
    end.outcome ? readDetail(project, address, end) : null,
  );
  const { input, icon } = summarize(call, end);
  if (detail?.files.length)
    return (
      <>
        {detail.files.map(({ path, diff }) => (
          <div key={path}>
            <p class="path">{path}</p>
            <Diff text={diff} />
          </div>
        ))}
      </>
    );
  if (end.kind === 'file-change') return <Diff text={end.text} />;
  const [firstLine = '', ...rest] = call.text.split('\n');
  const command = detail?.command?.command ?? (icon === 'terminal' ? String(input?.command ?? firstLine) : undefined);
  const output = detail?.command?.output ?? detail?.tool?.result ?? result?.text ?? rest.join('\n');
  return (
    <>
      {command === undefined ? (
        <Code text={input ? JSON.stringify(input, null, 2) : firstLine} language="json" />
      ) : (
        <Code text={command} language="bash" />
      )}
      {output.trim() !== '' && <Code text={output.trimEnd()} />}
      {detail && <Images address={address} item={end} count={detail.images.length} />}
    </>
  );
}

/** A tool call, as one line that expands. */
export function ToolCall(props: ICallProps): VNode {
  const { call, result: end = call } = props;
  const [isOpen, setOpen] = useState(useContext(IsMarked) || openIds.has(call.id));
  const { icon, name, subject } = summarize(call, end);
  const total = (field: 'added' | 'removed'): number => end.files.reduce((sum, file) => sum + file[field], 0);
  const onToggle = ({ currentTarget }: Event): void => {
    const { open } = currentTarget as HTMLDetailsElement;
    if (open) openIds.add(call.id);
    else openIds.delete(call.id);
    setOpen(open);
  };
  return (
    <details class="call" open={isOpen} onToggle={onToggle}>
      <summary>
        <Icon name="chevron" />
        <Icon name={icon} />
        {name && <span class="name">{name}</span>}
        <code>{subject.slice(0, 300)}</code>
        {end.files.length > 0 && <LineCounts added={total('added')} removed={total('removed')} />}
        {end.outcome === 'failed' && <span class="badge bad">failed</span>}
        {end.outcome === 'denied' && <span class="badge warn">Denied</span>}
      </summary>
      {isOpen && (
        <div class="stack tight">
          <Body {...props} />
        </div>
      )}
    </details>
  );
}
