import { z } from 'zod';
import { editedFile, type IFileDiff, wholeFile, withoutDiff } from '../diffs.ts';
import type { IItemContent } from '../stored-items.ts';
import { knownMembers, optional, optionalNumber, optionalText } from '../wire.ts';
import { firstText, joinTextParts } from './mentions.ts';
import { unwrapShell } from './shell.ts';

const ChangeSchema = z.object({
  path: z.string(),
  diff: z.string().catch(''),
  kind: optional(z.object({ type: z.string(), move_path: optionalText })),
});
export type IChange = z.infer<typeof ChangeSchema>;

/** A part of a user's message or of a tool's result. */
export const PartSchema = z.object({
  type: z.string(),
  text: optionalText,
  path: optionalText,
  url: optionalText,
  imageUrl: optionalText,
  data: optionalText,
});
export type IPart = { type: string } & Partial<z.infer<typeof PartSchema>>;

export const ItemSchema = z.object({
  type: z.string(),
  id: z.string(),
  status: optionalText,
  text: optionalText,
  phase: optionalText,
  clientId: optionalText,
  content: knownMembers(PartSchema),
  command: optionalText,
  aggregatedOutput: optionalText,
  exitCode: optionalNumber,
  durationMs: optionalNumber,
  changes: knownMembers(ChangeSchema),
  server: optionalText,
  tool: optionalText,
  arguments: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.unknown().optional(),
  contentItems: knownMembers(PartSchema),
  query: optionalText,
  receiverThreadIds: knownMembers(z.string()),
  path: optionalText,
});
export type IItem = z.infer<typeof ItemSchema>;

/** What Codex puts in place of the middle of a long output. */
const CUT_OUTPUT = /(…|\.\.\.) ?[\w ]{0,40}(truncated|omitted)[\w ]{0,40}(…|\.\.\.)/;

const OUTCOMES: Partial<Record<string, 'succeeded' | 'failed'>> = {
  completed: 'succeeded',
  failed: 'failed',
  declined: 'failed',
};

/** An added or deleted file comes as its bare content, and an edit as hunks. */
export function diffOf({ path, diff, kind }: IChange): IFileDiff {
  if (kind?.type === 'add' || kind?.type === 'delete') return wholeFile(path, diff, kind.type === 'add' ? '+' : '-');
  return editedFile(path, diff.slice(Math.max(0, diff.indexOf('@@'))));
}

export function describeChanges(changes: readonly IChange[]): string {
  return changes.map(({ path, diff }) => `${path}\n${diff}`).join('\n');
}

/** An item as the CLI would show it, or null for one that it hides. */
export function presentItem(item: IItem): IItemContent | null {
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
        sentText: firstText(item.content.flatMap(({ text }) => text ?? [])),
      };
    case 'agentMessage':
    case 'plan':
      return { kind: 'agent-message', text: item.text ?? '' };
    case 'commandExecution':
      return {
        kind: 'command',
        text: [unwrapShell(item.command ?? ''), item.aggregatedOutput].filter(Boolean).join('\n'),
        outcome,
        isPreview: CUT_OUTPUT.test(item.aggregatedOutput ?? ''),
      };
    case 'fileChange':
      return {
        kind: 'file-change',
        text: describeChanges(item.changes),
        files: item.changes.map(diffOf).map(withoutDiff),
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
