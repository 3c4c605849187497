// Describes an item as a tool call. Some providers report a call and its result as one item that changes, and others
// as two items with the same `callId`.

import type { ToolCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { cutText } from '../../shared/base/text.ts';
import type { ILiveItem } from '../contracts/threads/items.ts';
import { diffsOfItem } from './diffs.ts';
import { fenced, textContent } from './editor.ts';

/** What live and saved items have in common. A saved item has no `state`. */
export type IShownItem = Pick<ILiveItem, 'id' | 'kind' | 'text' | 'isTruncated' | 'callId' | 'outcome' | 'files'> &
  Partial<Pick<ILiveItem, 'state' | 'replacesId' | 'ofSubagentId'>>;

const TITLE_CHARACTERS = 200;

/** The kinds of Claude Code's own tools. The other providers say by the item's kind what a call does. */
const KINDS_BY_TOOL: ReadonlyMap<string, ToolKind> = new Map([
  ['Bash', 'execute'],
  ['Read', 'read'],
  ['Edit', 'edit'],
  ['Write', 'edit'],
  ['NotebookEdit', 'edit'],
  ['Grep', 'search'],
  ['Glob', 'search'],
  ['WebFetch', 'fetch'],
  ['WebSearch', 'fetch'],
  ['EnterPlanMode', 'switch_mode'],
  ['ExitPlanMode', 'switch_mode'],
]);

const optionalText = z.string().optional().catch(undefined);
const ToolInputSchema = z.looseObject({
  command: optionalText,
  file_path: optionalText,
  pattern: optionalText,
  url: optionalText,
  query: optionalText,
});

function parseToolInput(json: string): z.infer<typeof ToolInputSchema> | undefined {
  try {
    return ToolInputSchema.parse(JSON.parse(json));
  } catch {
    return undefined;
  }
}

function titleOf(text: string): string {
  const [line = '', ...more] = text.trim().split('\n', 2);
  return line.length > TITLE_CHARACTERS || more.length > 0 ? `${cutText(line, TITLE_CHARACTERS)}…` : line;
}

function outputContent(output: string, { isTruncated, outcome }: IShownItem): ToolCallContent[] {
  const parts = [
    output.trim() !== '' && fenced(output),
    isTruncated && 'The rest is too long to show here.',
    outcome === 'denied' && 'This call was not allowed to run.',
  ];
  return parts.filter((part) => part !== false).map(textContent);
}

function statusOf({ outcome, state, callId }: IShownItem): ToolCall['status'] {
  if (outcome !== null) return outcome === 'succeeded' ? 'completed' : 'failed';
  // A finished item with neither an outcome nor a result to come, such as a web search, is all that will be reported.
  return state === 'streaming' || callId !== null ? 'in_progress' : 'completed';
}

type IDescription = Omit<ToolCall, 'toolCallId' | 'status'>;

/** Describes an item of the kind `tool`, whose first line is usually a name and then the input as JSON. */
function describeTool(
  item: IShownItem,
  head: string,
  rest: string,
  resolvePath: (path: string) => string,
): IDescription {
  const [, name, json = ''] = /^(.+?) (\{.*\})$/s.exec(head) ?? [];
  const rawInput = parseToolInput(json);
  const content = outputContent(rest, item);
  if (name === undefined || !rawInput) return { title: titleOf(head) || 'Tool call', kind: 'other', content };
  const { command, file_path: path, pattern, url, query } = rawInput;
  const kind = KINDS_BY_TOOL.get(name) ?? 'other';
  const subject = kind === 'other' ? undefined : (path ?? pattern ?? url ?? query);
  const title = kind === 'execute' && command ? command : [name, subject].filter(Boolean).join(' ');
  const locations = path && kind !== 'other' ? [{ path: resolvePath(path) }] : undefined;
  return { title: titleOf(title), name, kind, rawInput, locations, content };
}

function describe(item: IShownItem, resolvePath: (path: string) => string): IDescription {
  const [head = '', ...lines] = item.text.split('\n');
  const rest = lines.join('\n');
  if (item.kind === 'tool') return describeTool(item, head, rest, resolvePath);
  if (item.kind === 'command') return { title: titleOf(head), kind: 'execute', content: outputContent(rest, item) };
  if (item.kind !== 'file-change') {
    const title = item.kind === 'subagent' ? `Subagent: ${head}` : head;
    return { title: titleOf(title), kind: 'other', content: rest ? [textContent(rest)] : [] };
  }
  // A cut text would give a diff that is not the real one.
  const diffs = item.isTruncated ? [] : diffsOfItem(item.text, item.files, resolvePath);
  const paths = item.files.map(({ path }) => path);
  return {
    title: titleOf(paths.length > 0 ? `Edit ${paths.join(', ')}` : head),
    kind: 'edit',
    locations: paths.map((path) => ({ path: resolvePath(path) })),
    content: [...diffs, ...outputContent(diffs.length > 0 ? '' : rest, item)],
  };
}

/** The whole tool call that an item stands for. */
export function toToolCall(item: IShownItem, resolvePath: (path: string) => string): ToolCall {
  return { toolCallId: item.callId ?? item.id, status: statusOf(item), ...describe(item, resolvePath) };
}

/** What an item adds to a call that an earlier item began. The call keeps its title and its input. */
export function toToolResult(
  item: IShownItem,
  resolvePath: (path: string) => string,
): Pick<ToolCall, 'status' | 'content'> {
  const content = item.kind === 'file-change' ? describe(item, resolvePath).content : outputContent(item.text, item);
  return { status: statusOf(item), content };
}
