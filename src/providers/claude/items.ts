import { z } from 'zod';
import type { IProviderItem } from '../port.ts';
import { countHunks, countLines, knownMembers, optionalText } from '../wire.ts';
import { ContentSchema, type IBlock, type IMessageFrame } from './frames.ts';

export type IItemContent = Omit<IProviderItem, 'id' | 'turnId'>;

const HIDDEN_BLOCKS = new Set(['thinking', 'redacted_thinking']);

const FileResultSchema = z.object({
  filePath: z.string(),
  structuredPatch: z.array(z.object({ lines: knownMembers(z.string()) })),
  content: optionalText,
});

function blockText(block: IBlock): string {
  if (block.type === 'tool_use') return `${block.name} ${JSON.stringify(block.input)}`;
  if (block.type === 'tool_result') return ContentSchema.parse(block.content).map(blockText).join('\n');
  return block.type === 'text' ? (block.text ?? '') : `[${block.type}]`;
}

function fileChange(toolResult: unknown): Pick<IItemContent, 'kind' | 'text' | 'files'> | null {
  const { data } = FileResultSchema.safeParse(toolResult);
  if (!data) return null;
  const { filePath: path, content = '' } = data;
  const lines = data.structuredPatch.flatMap((hunk) => hunk.lines);
  return lines.length > 0
    ? { kind: 'file-change', text: [path, ...lines].join('\n'), files: [countHunks(path, lines)] }
    : { kind: 'file-change', text: `${path}\n${content}`, files: [{ path, added: countLines(content), removed: 0 }] };
}

function presentUserText(text: string): IItemContent | null {
  if (text.startsWith('<task-notification>')) return null;
  const command = text.match(/^<command-(?:message|name)>/) && text.match(/<command-name>(.*?)<\/command-name>/)?.[1];
  if (command)
    return {
      kind: 'user-message',
      text: `${command} ${text.match(/<command-args>(.*)<\/command-args>/s)?.[1] ?? ''}`.trim(),
    };
  const isNotice = text.startsWith('[Request interrupted by user') || text.startsWith('<local-command-stdout>');
  return {
    kind: isNotice ? 'notice' : 'user-message',
    text: isNotice ? text.replace(/<\/?local-command-stdout>/g, '') : text,
  };
}

/** A message as the CLI would show it, or null for one that it hides. */
export function presentMessage(frame: IMessageFrame): IItemContent | null {
  const blocks = (frame.message?.content ?? []).filter(({ type }) => !HIDDEN_BLOCKS.has(type));
  if (blocks.length === 0 || frame.isSynthetic) return null;
  const text = blocks.map(blockText).join('\n');
  const calls = blocks.filter(({ type }) => type === 'tool_use');
  const results = blocks.filter(({ type }) => type === 'tool_result');
  if (calls.length > 0) return { kind: 'tool', text, callId: calls.length === 1 ? calls[0]?.id : null };
  if (results.length > 0) {
    return {
      kind: 'tool',
      text,
      callId: results.length === 1 ? results[0]?.tool_use_id : null,
      outcome: results.some(({ is_error }) => is_error) ? 'failed' : 'succeeded',
      ...fileChange(frame.tool_use_result),
    };
  }
  if (frame.type === 'user') return presentUserText(text);
  return { kind: frame.is_api_error_message ? 'notice' : 'agent-message', text };
}
