import type { LineCounter, YAMLMap } from 'yaml';
import { loadYaml } from '../../../../shared/node/lazy-libraries.ts';
import { PLAN_LIMITS as LIMITS } from '../../../contracts/limits.ts';
import type { IPlanFileName } from '../../../contracts/plans/records.ts';
import { type IEdit, splitLines } from './lines.ts';
import { invalidFile } from './problems.ts';

export type IJsonValue = null | boolean | number | string | IJsonValue[] | { [key: string]: IJsonValue };
export type IMetadata = Record<string, IJsonValue>;

const FENCE = /^\uFEFF?---[ \t]*[\r\n]*$/;

export interface IFrontMatter {
  metadata: IMetadata;
  /** The lines after the front matter. `bodyStart` is the index of the first of them in the file. */
  body: string[];
  bodyStart: number;
  /** The line, from 1, of a top-level field. */
  lineOf(key: string): number;
  /** The edit that gives a top-level field this value, which must be a YAML scalar. */
  setField(key: string, value: string): IEdit;
}

/** Throws a TypeError for whatever JSON would drop, round or loop on. */
export function toJsonValue(value: unknown, depth: number = 0): IJsonValue {
  if (depth > LIMITS.depth) throw new TypeError(`is nested more than ${LIMITS.depth} deep`);
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return value;
  if (typeof value === 'number' && Number.isFinite(value)) return value;
  if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) return Number(value);
  if (Array.isArray(value)) return Array.from(value, (each) => toJsonValue(each, depth + 1));
  const isPlain = typeof value === 'object' && [Object.prototype, null].includes(Object.getPrototypeOf(value));
  const entries = value instanceof Map ? [...value] : isPlain ? Object.entries(value) : undefined;
  if (!entries) throw new TypeError('holds a value that JSON cannot. Put it in quotes');
  if (entries.some(([key]) => typeof key !== 'string'))
    throw new TypeError('has a key that is not text. Put it in quotes');
  return Object.fromEntries(entries.map(([key, each]) => [key, toJsonValue(each, depth + 1)]));
}

function parseYaml(
  file: IPlanFileName,
  text: string,
  lineCounter: LineCounter,
): { metadata: IMetadata; map?: YAMLMap } {
  if (text.length > LIMITS.frontMatterCharacters)
    throw invalidFile(file, `The front matter is longer than ${LIMITS.frontMatterCharacters} characters.`);
  const { isMap, parseDocument } = loadYaml();
  const document = parseDocument(text, { lineCounter, intAsBigInt: true, prettyErrors: false });
  const [error] = [...document.errors, ...document.warnings];
  if (error)
    throw invalidFile(
      file,
      `The front matter is not valid YAML: ${error.message}.`,
      lineCounter.linePos(error.pos[0]).line + 1,
    );
  const map = document.contents;
  if (map === null) return { metadata: {} };
  if (!isMap(map)) throw invalidFile(file, 'The front matter must be fields of the form "name: value".', 2);
  try {
    return { metadata: toJsonValue(document.toJS({ mapAsMap: true })) as IMetadata, map };
  } catch (cause) {
    const { message } = cause as Error;
    throw invalidFile(
      file,
      `The front matter ${cause instanceof TypeError ? message : `cannot be read: ${message}`}.`,
      2,
    );
  }
}

/** Parses a file's front matter, which may follow blank lines. A file without any has no metadata. */
export function readFrontMatter(file: IPlanFileName, text: string): IFrontMatter {
  const lines = splitLines(text);
  if (lines.length > LIMITS.documentLines) throw invalidFile(file, `It has more than ${LIMITS.documentLines} lines.`);
  const first = lines.findIndex((line) => line.trim() !== '');
  const none: IFrontMatter = {
    metadata: {},
    body: lines,
    bodyStart: 0,
    lineOf: () => 1,
    setField: (key, value) => ({ line: 0, column: 0, length: 0, text: `---\n${key}: ${value}\n---\n` }),
  };
  if (!FENCE.test(lines[first] ?? '')) return none;
  const last = lines.findIndex((line, index) => index > first && FENCE.test(line));
  if (last === -1) throw invalidFile(file, 'The front matter has no closing "---" line.', first + 1);
  const { isNode, isScalar, LineCounter } = loadYaml();
  const lineCounter = new LineCounter();
  // Leading blank lines are kept, so that the YAML parser's line numbers count from the file's second line.
  const yaml = '\n'.repeat(first) + lines.slice(first + 1, last).join('');
  const { metadata, map } = parseYaml(file, yaml, lineCounter);
  // Text between two `---` lines that holds no YAML mapping is not front matter. It may be a Markdown heading, which
  // YAML reads as a comment.
  if (!map && yaml.trim() !== '') return none;
  const placeOf = (offset: number): Pick<IEdit, 'line' | 'column'> => {
    const { line, col } = lineCounter.linePos(offset);
    return { line, column: col - 1 };
  };
  const rangeOf = (node: unknown): number[] => (isNode(node) && node.range) || [];
  const pairOf = (name: string): YAMLMap['items'][number] | undefined =>
    map?.items.find(({ key }) => isScalar(key) && key.value === name);
  const [mapStart = 0] = rangeOf(map);
  return {
    metadata,
    body: lines.slice(last + 1),
    bodyStart: last + 1,
    lineOf: (key) => placeOf(rangeOf(pairOf(key)?.key)[0] ?? 0).line + 1,
    setField: (key, value): IEdit => {
      const [start, end = 0] = rangeOf(pairOf(key)?.value);
      if (start !== undefined) {
        const padded = `${yaml[start - 1] === ':' ? ' ' : ''}${value}${yaml[end] === '#' ? ' ' : ''}`;
        return { ...placeOf(start), length: end - start, text: padded };
      }
      if (map?.flow) return { ...placeOf(mapStart + 1), length: 0, text: `${key}: ${value}, ` };
      return { line: last, column: 0, length: 0, text: `${' '.repeat(placeOf(mapStart).column)}${key}: ${value}\n` };
    },
  };
}
