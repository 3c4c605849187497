// Reads a backlog that is a Markdown list. Each item of a top-level list is an entry, and whatever else the file has is left out.
import { loadMarkdownIt } from '../../../../shared/node/lazy-libraries.ts';
import type { IField, IWrittenBacklog, IWrittenEntry } from './fields.ts';
import { BacklogError, isPersonsKey, keyFor } from './fields.ts';
import { readYamlFields } from './yaml.ts';

const FRONT_MATTER = /^---[ \t]*\n((?:[\w -]+:.*\n)(?:.*\n)*?)---[ \t]*(?:\n|$)/;
const MARKER = /^\s*(?:[-*+]|\d+[.)])[ \t]?/;

/** The field that an item under an entry gives. Null for one that is part of the prompt. */
function fieldIn(text: string, line: number): IField | null {
  const [, key = '', value = ''] = /^\s*([A-Za-z][\w -]{0,20}):\s(.*)$/s.exec(text.replace(MARKER, '')) ?? [];
  const meant = keyFor(key);
  if (meant === 'prompt' || (!meant && !isPersonsKey(key))) return null;
  const code = /^(`+)(?!`)(.*)(?<!`)\1$/s.exec(value.trim())?.[2];
  // Prose such as "Check: the button is blue" must never be run as a command.
  if (meant === 'check' && code === undefined)
    throw new BacklogError(
      line,
      'Put the command of a check in backticks or, if this is part of the prompt, word it differently.',
    );
  return { key, values: [meant === 'check' ? (code ?? '') : value.replaceAll('`', '')], line };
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
  const body = whole.replace(/[^\n]/g, '') + text.slice(whole.length);
  const lines = body.split('\n');
  const MarkdownIt = loadMarkdownIt();
  const items: { range: [number, number]; subitems: [number, number][] }[] = [];
  let isInEntry = false;
  for (const { type, level, map } of new MarkdownIt({ html: true }).disable('inline').parse(body, {})) {
    if (level === 1 && type.startsWith('list_item_')) isInEntry = type === 'list_item_open';
    if (type !== 'list_item_open' || !map) continue;
    if (level === 1) items.push({ range: map, subitems: [] });
    else if (level === 3 && isInEntry) items.at(-1)?.subitems.push(map);
  }
  return {
    defaults: frontMatter ? readYamlFields(`\n${frontMatter}`) : [],
    entries: items.map(({ range, subitems }) => toEntry(lines, range, subitems)),
  };
}
