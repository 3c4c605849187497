import { resolve } from 'node:path';
import { z } from 'zod';
import { diffTexts, type IFileDiff, withoutDiff } from '../diffs.ts';
import type { IStoredDetail } from '../port-history.ts';
import { describeTodos, type ITodo } from '../readable.ts';
import type { IItemContent } from '../stored-items.ts';
import { textOf } from './content.ts';
import type { IDialect } from './dialects.ts';
import type { IToolCall } from './frames.ts';
import { TodoInputSchema } from './frames.ts';

const ExitSchema = z.object({ metadata: z.object({ exit: z.int() }) });

export type IEntryContent = IItemContent & Partial<Omit<IStoredDetail, 'item' | 'files'>> & { diffs?: IFileDiff[] };

/** The kind of item that each kind of call becomes. One that is not listed is a `tool`. */
export const TOOL_KINDS: ReadonlyMap<string | undefined, 'command' | 'file-change' | 'tool'> = new Map([
  ['execute', 'command'],
  ['edit', 'file-change'],
  ['delete', 'file-change'],
  ['move', 'file-change'],
  ['read', 'tool'],
  ['search', 'tool'],
  ['think', 'tool'],
  ['fetch', 'tool'],
  ['switch_mode', 'tool'],
  ['other', 'tool'],
]);

export function changesFiles({ kind }: IToolCall): boolean {
  return TOOL_KINDS.get(kind) === 'file-change';
}

export function runsCommand({ kind }: IToolCall): boolean {
  return TOOL_KINDS.get(kind) === 'command';
}

export function isFinished({ status }: IToolCall): boolean {
  return status === 'completed' || status === 'failed';
}

/**
 * Applies an update to a tool call. It replaces the fields that it has, but a diff is kept, since some agents send it
 * only with their permission request.
 */
export function mergeCall(known: IToolCall | undefined, update: IToolCall): IToolCall {
  const merged: IToolCall = {
    ...known,
    ...(Object.fromEntries(Object.entries(update).filter(([, value]) => value !== undefined)) as IToolCall),
  };
  const diffsIn = (call?: IToolCall): IToolCall['content'] => call?.content?.filter((each) => each?.type === 'diff');
  if (!update.content || diffsIn(update)?.length) return merged;
  return { ...merged, content: [...(diffsIn(known) ?? []), ...update.content] };
}

export function diffsOf({ content = [] }: IToolCall, cwd: string): IFileDiff[] {
  return content.flatMap((each) =>
    each?.type === 'diff' ? diffTexts(resolve(cwd, each.path), each.oldText ?? '', each.newText) : [],
  );
}

export function describeDiffs(diffs: IFileDiff[]): string {
  return diffs.map(({ path, diff }) => `${path}\n${diff}`).join('\n');
}

export function presentCall(call: IToolCall, dialect: IDialect, cwd: string): IEntryContent {
  const { toolCallId: callId, title = '', status, rawInput, rawOutput } = call;
  const exitCode = ExitSchema.safeParse(rawOutput).data?.metadata.exit ?? null;
  const outcome = isFinished(call) ? (status === 'failed' || exitCode ? 'failed' : 'succeeded') : null;
  const output = textOf(call);
  const join = (...parts: string[]): string => parts.filter(Boolean).join('\n');
  if (runsCommand(call)) {
    const command = dialect.shellCallOf(call)?.command ?? title;
    const detail = { command, output, exitCode, durationMs: null };
    return { kind: 'command', text: join(command, output), callId, outcome, command: detail };
  }
  if (changesFiles(call)) {
    const diffs = status === 'failed' ? [] : diffsOf(call, cwd);
    const text = describeDiffs(diffs) || join(title, output);
    return { kind: 'file-change', text, callId, outcome, files: diffs.map(withoutDiff), diffs };
  }
  const todos = status === 'failed' ? undefined : todosIn(call);
  if (todos) return { kind: 'todo-list', text: describeTodos(todos) };
  const input = rawInput === undefined ? null : JSON.stringify(rawInput);
  const images = (call.content ?? []).flatMap((each) =>
    each?.type === 'content' && each.content.type === 'image' && each.content.data ? { data: each.content.data } : [],
  );
  const tool = { server: null, name: dialect.toolNameOf(call) ?? title, input, result: output };
  return { kind: 'tool', text: join(`${title} ${input ?? ''}`.trim(), output), callId, outcome, tool, images };
}

/** opencode sends no `plan`. Its to-do list is the input of a tool call. */
function todosIn({ name, title, rawInput }: IToolCall): ITodo[] | undefined {
  return /todo/i.test(name ?? title ?? '') ? TodoInputSchema.safeParse(rawInput).data?.todos : undefined;
}
