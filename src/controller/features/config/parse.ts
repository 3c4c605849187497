// Turns the text of a configuration file into its settings, or into an error that names a line.

import type { Document, LineCounter } from 'yaml';
import type { z } from 'zod';
import { HqError } from '../../../shared/base/errors.ts';
import { loadYaml } from '../../../shared/node/lazy-libraries.ts';
import { ConfigFileSchema, type IConfigFile, RunDefaultsSchema } from '../../contracts/config/config.ts';

type IPath = readonly PropertyKey[];

/** One value of a file. A list or a table gives one for each of its entries. */
export interface ISetting {
  /** `run`, `rules`, `worktree`, or `profiles.` and a profile's name. */
  section: string;
  name: string;
  /** The entry's name, in a table such as `env`. */
  entry?: string | undefined;
  value: unknown;
  line: number;
}

/** The tables and lists whose values are text, even where YAML would read a number or a boolean. */
const TEXT_KEYS = ['env', 'metadata', 'args', 'headers', 'setup', 'cleanup', 'command', 'model', 'base'];
const KEYS = [
  ConfigFileSchema,
  RunDefaultsSchema,
  ConfigFileSchema.shape.rules.unwrap(),
  ConfigFileSchema.shape.worktree.unwrap(),
  ConfigFileSchema.shape.notify.unwrap(),
  ConfigFileSchema.shape.prices.unwrap().valueType,
].flatMap(({ shape }) => Object.keys(shape));

export function invalidConfig(file: string, problem: string, line?: number): HqError {
  return new HqError('JG_AGENT_HQ_CONFIG_INVALID', `${file}${line ? `:${line}` : ''}: ${problem}`);
}

/** The line of the key or the item at a path or, where there is none, of the nearest one above it. */
function lineOf(document: Document, lines: LineCounter, path: IPath): number {
  const { isMap, isNode, isScalar, isSeq } = loadYaml();
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    const marker = pair?.key ?? (isSeq(node) ? node.items[Number(step)] : undefined);
    if (!isNode(marker)) break;
    offset = marker.range?.[0] ?? offset;
    node = pair ? pair.value : marker;
  }
  return lines.linePos(offset).line;
}

/** Drops each key that has no value, as when all under it is commented out, and keeps text as it was typed. */
function tidy(document: Document): void {
  const { isPair, isScalar, visit } = loadYaml();
  visit(document, {
    Pair: (_key, { value }) => (value === null || (isScalar(value) && value.value === null) ? visit.REMOVE : undefined),
    Scalar: (key, scalar, path): void => {
      const keys = path.filter(isPair).map((pair) => String(pair.key));
      if (key !== 'key' && keys.slice(keys[0] === 'profiles' ? 2 : 1).some((each) => TEXT_KEYS.includes(each)))
        scalar.value = scalar.source ?? scalar.value;
    },
  });
}

function describeIssue(issue: z.core.$ZodIssue): { path: IPath; problem: string } {
  if (issue.code !== 'unrecognized_keys')
    return { path: issue.path, problem: `${issue.path.join('.') || 'The file'}: ${issue.message}.` };
  const [key = ''] = issue.keys;
  const spell = (text: string): string => text.replace(/[-_ ]/g, '').replace(/s$/i, '').toLowerCase();
  const meant = KEYS.find((each) => each !== key && spell(each) === spell(key));
  const advice = meant ? `Did you mean ${meant}?` : '"jg-agent-hq config schema" has the keys.';
  const path = [...issue.path, key];
  return { path, problem: `There is no key ${path.join('.')}. ${advice}` };
}

function listSettings({ profiles = {}, ...others }: IConfigFile, findLine: (path: IPath) => number): ISetting[] {
  const sections: [string[], object | undefined][] = [
    ...Object.entries(others).map(([name, values]): [string[], object | undefined] => [[name], values]),
    ...Object.entries(profiles).map(([name, values]): [string[], object] => [['profiles', name], values]),
  ];
  return sections.flatMap(([path, values = {}]) =>
    Object.entries(values).flatMap(([name, given]: [string, unknown]): ISetting[] => {
      const section = path.join('.');
      if (typeof given !== 'object' || given === null)
        return [{ section, name, value: given, line: findLine([...path, name]) }];
      return Object.entries(given).map(([key, value]) => ({
        section,
        name,
        entry: Array.isArray(given) ? undefined : key,
        value,
        line: findLine([...path, name, key]),
      }));
    }),
  );
}

export function parseConfig(file: string, text: string): ISetting[] {
  const { LineCounter, parseDocument } = loadYaml();
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const [error] = [...document.errors, ...document.warnings];
  if (error)
    throw invalidConfig(file, `This is not valid YAML: ${error.message}.`, lineCounter.linePos(error.pos[0]).line);
  const { visit } = loadYaml();
  visit(document, {
    Alias: (_key, alias): void => {
      const problem = `YAML takes *${alias.source} for a reference. Put quotes around a value that starts with a star.`;
      if (!alias.resolve(document)) throw invalidConfig(file, problem, lineCounter.linePos(alias.range?.[0] ?? 0).line);
    },
  });
  const findLine = (path: IPath): number => lineOf(document, lineCounter, path);
  let data: unknown;
  try {
    tidy(document);
    data = document.toJS() ?? {};
  } catch (cause) {
    throw invalidConfig(file, `This is not valid YAML: ${(cause as Error).message}.`);
  }
  const parsed = ConfigFileSchema.safeParse(data);
  if (parsed.success) return listSettings(parsed.data, findLine);
  const { path, problem } = describeIssue(parsed.error.issues[0] as z.core.$ZodIssue);
  throw invalidConfig(file, problem, findLine(path));
}
