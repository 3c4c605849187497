// Turns the text of a backlog into its entries, in an order in which they can run.

import { extname } from 'node:path';
import { sha256 } from '../../../../shared/node/hash.ts';
import type { IBacklogFormat } from '../../../contracts/jobs/options.ts';
import { JOB_LIMITS } from '../../../contracts/limits.ts';
import { withSuffix } from '../../../core/store.ts';
import { nameFrom } from '../names.ts';
import type { IEntryFields, IWrittenBacklog } from './fields.ts';
import { BacklogError, keyFor, readFields } from './fields.ts';
import { readJsonLines } from './json-lines.ts';
import { readMarkdown } from './markdown.ts';
import { readYaml } from './yaml.ts';

const READERS: Record<IBacklogFormat, (text: string) => IWrittenBacklog> = {
  markdown: readMarkdown,
  yaml: readYaml,
  jsonl: readJsonLines,
};
const FORMATS: Partial<Record<string, IBacklogFormat>> = {
  '.md': 'markdown',
  '.markdown': 'markdown',
  '.yaml': 'yaml',
  '.yml': 'yaml',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
};

export interface IEntry extends Omit<IEntryFields, 'needs' | 'prompt' | 'name'> {
  name: string;
  prompt: string;
  /** What identifies it from one run of the backlog to the next: its own name, or else its prompt. */
  entryKey: string;
  needs: string[];
  line: number;
}

type INamedEntry = Omit<IEntry, 'needs'> & Pick<IEntryFields, 'needs'> & { isDone: boolean };

export function formatOf(source: string | null, text: string): IBacklogFormat {
  const known = FORMATS[extname(source ?? '').toLowerCase()];
  if (known) return known;
  const start =
    text
      .trimStart()
      .split(/[\r\n]/, 1)[0]
      ?.trim() ?? '';
  if (/^(\{.*\}|".*")$/.test(start)) return 'jsonl';
  // JSON is YAML too.
  return /^[[{]/.test(start) ||
    /^(jobs|tasks|entries):\s*$|^\s*-\s+(prompt|task|name|id):\s.*\s+[\w-]+:\s|^-\s+prompt:\s/im.test(text.trimStart())
    ? 'yaml'
    : 'markdown';
}

function nameEntries({ defaults: given, entries }: IWrittenBacklog): INamedEntry[] {
  const misplaced = given.find(({ key }) => ['prompt', 'name', 'needs'].includes(keyFor(key) ?? ''));
  if (misplaced) throw new BacklogError(misplaced.line, `${misplaced.key} belongs to one entry.`);
  const defaults = readFields(given);
  const read = entries.map(({ fields, line, isDone = false }) => ({ ...readFields(fields), line, isDone }));
  const taken = new Set<string>();
  for (const { name, line } of read) {
    if (name && taken.has(name)) throw new BacklogError(line, `An earlier entry has the name ${name} too.`);
    if (name) taken.add(name);
  }
  const counts = new Map<string, number>();
  const nextOf = (key: string): number => counts.set(key, (counts.get(key) ?? 0) + 1).get(key) ?? 1;
  return read.map((entry): INamedEntry => {
    const { prompt, line } = entry;
    if (!prompt) throw new BacklogError(line, 'This entry has no prompt.');
    const base = nameFrom(prompt.split('\n', 1)[0] ?? '') || 'job';
    let name = entry.name ?? base;
    while (!entry.name && taken.has(name)) name = withSuffix(base, String(nextOf(base) + 1));
    taken.add(name);
    const hash = `#${sha256(prompt).slice(0, 32)}`;
    const merged = { checks: [...defaults.checks, ...entry.checks], limits: { ...defaults.limits, ...entry.limits } };
    return { ...defaults, ...entry, ...merged, prompt, name, entryKey: entry.name ?? `${hash}/${nextOf(hash)}` };
  });
}

/** Keeps the file's order, except that an entry comes after those that it needs. */
function inOrder(entries: INamedEntry[]): IEntry[] {
  const byName = new Map(entries.map((entry) => [entry.name, entry]));
  const placed = new Map<string, IEntry>();
  const isOpen = ([name, line]: [string, number]): boolean => {
    if (!byName.has(name))
      throw new BacklogError(line, `No entry has the name ${name}. Give one that name with "name: ${name}".`);
    return !byName.get(name)?.isDone;
  };
  for (const first of entries.filter(({ isDone }) => !isDone)) {
    const trail = [first];
    const onTrail = new Set([first.name]);
    for (let entry = trail.at(-1); entry; entry = trail.at(-1)) {
      const needs = entry.needs.filter(isOpen);
      const [name, line = 0] = needs.find(([needed]) => !placed.has(needed)) ?? [];
      if (name === undefined) {
        const { isDone: _isDone, ...rest } = entry;
        placed.set(entry.name, { ...rest, needs: [...new Set(needs.map(([needed]) => needed))] });
        onTrail.delete(trail.pop()?.name ?? '');
      } else if (onTrail.has(name)) {
        throw new BacklogError(
          line,
          name === entry.name
            ? `${name} needs itself.`
            : `${entry.name} needs ${name}, which in the end needs ${entry.name}.`,
        );
      } else {
        trail.push(byName.get(name) as INamedEntry);
        onTrail.add(name);
      }
    }
  }
  return [...placed.values()];
}

/** It throws a `BacklogError` at the first mistake. */
export function readBacklog(text: string, format: IBacklogFormat): IEntry[] {
  const written = READERS[format](text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'));
  if (written.entries.length === 0)
    throw new BacklogError(
      1,
      `The backlog has no entry.${format === 'markdown' ? ' Each is an item of a list, as in "- Fix the typo".' : ''}`,
    );
  const excess = written.entries[JOB_LIMITS.entries];
  if (excess) throw new BacklogError(excess.line, `A backlog has at most ${JOB_LIMITS.entries} entries.`);
  return inOrder(nameEntries(written));
}
