// Reads a backlog that is a Markdown list. Each item of a top-level list is an entry, and whatever else the file has is left out.
import { loadMarkdownIt } from '../../../../shared/node/lazy-libraries.ts';
import type { IField, IWrittenBacklog, IWrittenEntry } from './fields.ts';
import { BacklogError, isMistypedKey, isPersonsKey, keyFor } from './fields.ts';
import { readYamlFields } from './yaml.ts';

const FRONT_MATTER = /^---[ \t]*\n((?:[\w -]+:.*\n)(?:.*\n)*?)---[ \t]*(?:\n|$)/;
/** A line's indent and its marker, where text that was pasted from a page has no-break spaces. */
const INDENT = /^[ \u00a0]*(?:(?:[-*+]|\d+[.)])[ \u00a0]+)?/gm;
const MARKER = /^\s*(?:[-*+]|\d+[.)])[ \t]?/;

/** Splits `key: value`, where the key may be in bold. */
function splitField(text: string): [key: string, value: string] {
  const [, key = '', value = ''] = /^\s*[*_]{0,2}([A-Za-z][\w -]{0,20}?)[*_]{0,2}:[*_]{0,2}\s(.*)$/s.exec(text) ?? [];
  return [key, value];
}

/** The field that an item under an entry gives. Null for one that is part of the prompt. */
function fieldIn(text: string, line: number): IField | null {
  const [key, value] = splitField(text.replace(MARKER, ''));
  const meant = keyFor(key);
  if (meant === 'prompt' || (!meant && !isPersonsKey(key) && !isMistypedKey(key))) return null;
  const [, fence = '`', code] = /^(`+)(?!`)(.*)(?<!`)\1$/s.exec(value.trim()) ?? [];
  // Prose such as "Check: the button is blue" must never be run as a command.
  if (meant === 'check' && (code === undefined || code.match(/`+/g)?.includes(fence)))
    throw new BacklogError(
      line,
      'Put the command of a check in backticks, with one check in each item. If this is part of the prompt, word it differently.',
    );
  return { key, values: [meant === 'check' ? (code ?? '') : value.replaceAll('`', '')], line };
}

/** Refuses a line of a prompt that reads as a field, since a check or a dependency would be lost in silence. */
function refuseStrayField(text: string, line: number): void {
  const [key, value] = splitField(text.replace(MARKER, ''));
  const meant = keyFor(key);
  const looksLikeValue = meant === 'check' ? /^`.*`$/.test(value.trim()) : /^[^\s,]+(,\s*[^\s,]+)*$/.test(value.trim());
  if (meant && meant !== 'prompt' && looksLikeValue)
    throw new BacklogError(
      line,
      `"${key}" is no field here. Write a field as an item under its entry, with its dash below the first letter of the entry's text.`,
    );
}

function toEntry(lines: string[], [start, end]: [number, number], subitems: [number, number][]): IWrittenEntry {
  const own: (string | null)[] = lines.slice(start, end);
  const fields = subitems.flatMap(([from, to]): IField[] => {
    const field = fieldIn(lines.slice(from, to).join('\n'), from + 1);
    if (field) own.fill(null, from - start, to - start);
    return field ? [field] : [];
  });
  const [first = '', ...rest] = own.filter((line) => line !== null);
  const indent = rest.reduce(
    (least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least),
    Number.POSITIVE_INFINITY,
  );
  const [, box, opening = ''] = /^\s*(?:\[([ xX])\](?:\s|$))?(.*)$/s.exec(first.replace(MARKER, '')) ?? [];
  const prompt = [opening, ...rest.map((line) => line.slice(indent))].map((line) => line.trimEnd()).join('\n');
  return {
    line: start + 1,
    isDone: box?.toLowerCase() === 'x',
    fields: [{ key: 'prompt', values: [prompt], line: start + 1 }, ...fields],
  };
}

export function readMarkdown(text: string): IWrittenBacklog {
  const [whole = '', frontMatter] = FRONT_MATTER.exec(text) ?? [];
  const body =
    whole.replace(/[^\n]/g, '') + text.slice(whole.length).replace(INDENT, (start) => start.replaceAll('\u00a0', ' '));
  const lines = body.split('\n');
  const MarkdownIt = loadMarkdownIt();
  const items: { range: [number, number]; subitems: [number, number][] }[] = [];
  let isInEntry = false;
  for (const { type, level, map } of new MarkdownIt({ html: true }).disable('inline').parse(body, {})) {
    if (level === 1 && type.startsWith('list_item_')) isInEntry = type === 'list_item_open';
    if (type === 'paragraph_open' && map && (level === 0 || (level === 2 && isInEntry)))
      for (let at = map[0]; at < map[1]; at++)
        if (level > 0 || /^\s/.test(lines[at] ?? '')) refuseStrayField(lines[at] ?? '', at + 1);
    if (type !== 'list_item_open' || !map) continue;
    if (level === 1) items.push({ range: map, subitems: [] });
    else if (level === 3 && isInEntry) items.at(-1)?.subitems.push(map);
  }
  return {
    defaults: frontMatter ? readYamlFields(`\n${frontMatter}`) : [],
    entries: items.map(({ range, subitems }) => toEntry(lines, range, subitems)),
  };
}
