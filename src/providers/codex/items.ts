import { z } from 'zod';
import type { IItemFile } from '../../contracts/items.ts';
import type { IProviderItem } from '../port.ts';
import { countHunks, countLines, knownMembers, optional, optionalText } from '../wire.ts';
import { joinTextParts } from './mentions.ts';
import { unwrapShell } from './shell.ts';

const ChangeSchema = z.object({
  path: z.string(),
  diff: z.string().catch(''),
  kind: optional(z.object({ type: z.string(), move_path: optionalText })),
});
export type IChange = z.infer<typeof ChangeSchema>;

export const ItemSchema = z.object({
  type: z.string(),
  id: z.string(),
  status: optionalText,
  text: optionalText,
  phase: optionalText,
  content: knownMembers(z.object({ type: z.string(), text: optionalText })),
  command: optionalText,
  aggregatedOutput: optionalText,
  changes: knownMembers(ChangeSchema),
  server: optionalText,
  tool: optionalText,
  arguments: z.unknown().optional(),
  query: optionalText,
  receiverThreadIds: knownMembers(z.string()),
  path: optionalText,
});
export type IItem = z.infer<typeof ItemSchema>;

const OUTCOMES: Partial<Record<string, 'succeeded' | 'failed'>> = {
  completed: 'succeeded',
  failed: 'failed',
  declined: 'failed',
};

/** An added or deleted file comes as its bare content, and an edit as hunks. */
function countChange({ path, diff, kind }: IChange): IItemFile {
  if (kind?.type === 'add') return { path, added: countLines(diff), removed: 0 };
  if (kind?.type === 'delete') return { path, added: 0, removed: countLines(diff) };
  return countHunks(path, diff.slice(Math.max(0, diff.indexOf('@@'))).split('\n'));
}

export function describeChanges(changes: readonly IChange[]): string {
  return changes.map(({ path, diff }) => `${path}\n${diff}`).join('\n');
}

/** An item as the CLI would show it, or null for one that it hides. */
export function presentItem(item: IItem): Omit<IProviderItem, 'id' | 'turnId'> | null {
  const outcome = OUTCOMES[item.status ?? ''] ?? null;
  switch (item.type) {
    case 'reasoning':
      return null;
    case 'userMessage':
      return {
        kind: 'user-message',
        text: joinTextParts(
          item.content.filter(({ type }) => type !== 'skill').map(({ type, text }) => text ?? `[${type}]`),
        ),
      };
    case 'agentMessage':
      return { kind: 'agent-message', text: item.text ?? '' };
    case 'commandExecution':
      return {
        kind: 'command',
        text: [unwrapShell(item.command ?? ''), item.aggregatedOutput].filter(Boolean).join('\n'),
        outcome,
      };
    case 'fileChange':
      return {
        kind: 'file-change',
        text: describeChanges(item.changes),
        files: item.changes.map(countChange),
        outcome,
      };
    case 'mcpToolCall':
    case 'dynamicToolCall':
      return {
        kind: 'tool',
        text: `${[item.server, item.tool].filter(Boolean).join('.')} ${JSON.stringify(item.arguments)}`,
        outcome,
      };
    case 'webSearch':
    case 'imageView':
      return { kind: 'tool', text: item.query ?? item.path ?? '', outcome };
    case 'contextCompaction':
      return { kind: 'notice', text: '' };
    default:
      return { kind: 'unsupported', text: item.type };
  }
}
