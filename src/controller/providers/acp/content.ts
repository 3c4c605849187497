// Turns ACP content blocks into text.
import type { IBlock, IToolCall } from './frames.ts';

/**
 * For each kind of content block, a function that gives its text. A block with no text is shown as its kind's name in
 * brackets.
 */
export const CONTENT_KINDS: ReadonlyMap<string, (block: IBlock) => string | undefined> = new Map([
  ['text', ({ text }: IBlock) => text],
  ['image', ({ uri }: IBlock) => `[${uri ?? 'image'}]`],
  ['audio', () => '[audio]'],
  ['resource_link', ({ name, uri }: IBlock) => (name && uri ? `[${name}](${uri})` : uri && `[${uri}]`)],
  ['resource', ({ resource }: IBlock) => resource?.text ?? (resource?.uri && `[${resource.uri}]`)],
]);

export function blockText(block: IBlock): string {
  return CONTENT_KINDS.get(block.type)?.(block) ?? block.text ?? `[${block.type}]`;
}

export function textOf({ content = [] }: IToolCall): string {
  return content.flatMap((each) => (each?.type === 'content' ? blockText(each.content) : [])).join('\n');
}
