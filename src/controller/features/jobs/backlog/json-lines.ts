// Reads a backlog that has one entry on each line, as a JSON object or a string.

import { cutText } from '../../../../shared/base/text.ts';
import type { IField, IWrittenBacklog, IWrittenEntry } from './fields.ts';
import { BacklogError } from './fields.ts';

function toEntry(text: string, line: number): IWrittenEntry {
  let parsed: unknown;
  try {
    parsed = JSON.parse(text);
  } catch {
    throw new BacklogError(line, 'This line is not valid JSON. Each entry has to be on one line.');
  }
  const entry = typeof parsed === 'string' ? { prompt: parsed } : parsed;
  if (typeof entry !== 'object' || entry === null || Array.isArray(entry))
    throw new BacklogError(line, 'An entry is an object or a string.');
  const fields = Object.entries(entry).map(([key, given]): IField => {
    const values: unknown[] = [given ?? []].flat();
    if (values.some((value) => typeof value === 'object'))
      throw new BacklogError(line, `${cutText(key, 80)} takes text or a number.`);
    return { key, values: values.map(String), line };
  });
  return { line, fields };
}

export function readJsonLines(text: string): IWrittenBacklog {
  return { defaults: [], entries: text.split('\n').flatMap((line, at) => (line.trim() ? toEntry(line, at + 1) : [])) };
}
