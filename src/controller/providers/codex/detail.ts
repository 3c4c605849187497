import { z } from 'zod';
import type { IImageSource, IStoredDetail } from '../port-history.ts';
import { knownMembers, optional, optionalText } from '../wire.ts';
import { diffOf, type IItem, type IPart, PartSchema } from './items.ts';
import { unwrapShell } from './shell.ts';

const McpResultSchema = z.object({ content: knownMembers(PartSchema), structuredContent: z.unknown().optional() });
const McpErrorSchema = optional(z.object({ message: optionalText }));

/** A tool's result: its text if it has nothing else, and otherwise all of it as JSON. */
function resultOf(item: IItem): string | null {
  const { result, error, contentItems } = item;
  const failure = McpErrorSchema.parse(error);
  const parts = resultParts(item);
  const isOnlyText = parts.length > 0 && parts.every(({ text }) => text !== undefined);
  if (!failure && isOnlyText && !McpResultSchema.safeParse(result).data?.structuredContent) return resultText(item);
  const value = failure ?? result ?? (contentItems.length > 0 ? contentItems : null);
  return value === null ? null : JSON.stringify(value);
}

function resultParts({ result, contentItems }: IItem): IPart[] {
  return [...(McpResultSchema.safeParse(result).data?.content ?? []), ...contentItems];
}

/** The text of a tool's result, which the item's own text leaves out. */
export function resultText(item: IItem): string {
  return resultParts(item)
    .flatMap(({ text }) => text ?? [])
    .join('\n');
}

function imageOf({ type, path, url, imageUrl, data }: IPart): IImageSource[] {
  if (type === 'localImage') return [path === undefined ? null : { path }];
  if (type !== 'image' && type !== 'inputImage') return [];
  const link = url ?? imageUrl ?? '';
  const base64 = data ?? (/^data:[^,]*;base64,/.test(link) ? link.slice(link.indexOf(',') + 1) : undefined);
  return [base64 === undefined ? null : { data: base64 }];
}

export function detailOf(item: IItem): Omit<IStoredDetail, 'item'> {
  const { type, command = '', aggregatedOutput = null, exitCode = null, durationMs = null, path } = item;
  const isToolCall = type === 'mcpToolCall' || type === 'dynamicToolCall';
  const viewed = type === 'imageView' ? [{ type: 'localImage', path }] : [];
  return {
    command:
      type === 'commandExecution'
        ? { command: unwrapShell(command), output: aggregatedOutput, exitCode, durationMs }
        : null,
    tool: isToolCall
      ? {
          server: item.server ?? null,
          name: item.tool ?? null,
          input: JSON.stringify(item.arguments ?? null),
          result: resultOf(item),
        }
      : null,
    files: item.changes.map(diffOf),
    images: [...viewed, ...item.content, ...resultParts(item)].flatMap(imageOf),
  };
}
