import type { MarkdownIt } from 'markdown-it';
import { loadMarkdownIt } from '../../../../shared/node/lazy-libraries.ts';
import { PLAN_LIMITS as LIMITS } from '../../../contracts/limits.ts';
import type { IPlanFileName } from '../../../contracts/plans/records.ts';
import type { IFrontMatter } from './front-matter.ts';
import { invalidFile } from './problems.ts';

/** A top-level Markdown block. The content of a code fence, a quote or a comment is never one. */
export interface IBlock {
  kind: 'heading' | 'paragraph' | 'table' | 'list' | 'other';
  /** Indexes into the body's lines. `end` is exclusive. */
  start: number;
  end: number;
  /** A heading's level. */
  depth: number;
  /** A heading's text, a table's column names, or the first paragraph of each item of a list, with its line. */
  parts: { text: string; line: number }[];
}

const KINDS: Record<string, IBlock['kind']> = {
  heading_open: 'heading',
  paragraph_open: 'paragraph',
  table_open: 'table',
  bullet_list_open: 'list',
  ordered_list_open: 'list',
};

let parser: MarkdownIt | undefined;

function createParser(): MarkdownIt {
  const created = new (loadMarkdownIt())({ html: true, maxNesting: LIMITS.depth });
  // Only the block structure matters, and the inline rules are where parsing is slow.
  created.core.ruler.enableOnly(['normalize', 'block']);
  return created;
}

export function outline(file: IPlanFileName, { body, bodyStart }: IFrontMatter): IBlock[] {
  const blocks: IBlock[] = [];
  parser ??= createParser();
  const tokens = parser.parse(body.join(''), {});
  for (const [index, { type, tag, level, map, content }] of tokens.entries()) {
    const [start = 0, end = 0] = map ?? [];
    // At its limit the parser skips what follows, which could hide a milestone.
    if (map && level >= LIMITS.depth - 1)
      throw invalidFile(file, 'Lists or quotes are nested too deeply.', bodyStart + start + 1);
    if (level === 0 && map) blocks.push({ kind: KINDS[type] ?? 'other', start, end, depth: Number(tag[1]), parts: [] });
    const isItemText = level === 3 && tokens[index - 2]?.type === 'list_item_open';
    const isNamed = isItemText || tokens[index - 1]?.type === 'th_open' || tokens[index - 1]?.type === 'heading_open';
    if (type === 'inline' && isNamed) blocks.at(-1)?.parts.push({ text: content, line: start });
  }
  return blocks;
}

export function headingText({ kind, parts }: IBlock): string {
  return kind === 'heading' ? (parts[0]?.text ?? '') : '';
}

export function startsSection({ kind, depth }: IBlock): boolean {
  return kind === 'heading' && depth <= 2;
}

/** The blocks under the first `##` heading of this name, in any letter case. Undefined when there is none. */
export function sectionOf(blocks: readonly IBlock[], name: string): IBlock[] | undefined {
  const index = blocks.findIndex(
    (block) => block.depth === 2 && headingText(block).toLowerCase() === name.toLowerCase(),
  );
  if (index === -1) return undefined;
  const rest = blocks.slice(index + 1);
  const end = rest.findIndex(startsSection);
  return end === -1 ? rest : rest.slice(0, end);
}
