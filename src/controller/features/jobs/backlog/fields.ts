// What the formats of a backlog share: an entry's fields, and their meaning.

import { cutText } from '../../../../shared/base/text.ts';
import { parseLimits } from '../../../contracts/jobs/amounts.ts';
import type { IJobLimits } from '../../../contracts/jobs/options.ts';
import { JOB_LIMITS, LIMITS } from '../../../contracts/limits.ts';
import { ThreadNameSchema } from '../../../contracts/primitives.ts';
import { ShellCommandSchema } from '../../../contracts/worktrees/worktrees.ts';

/** A mistake in a backlog. Its message is whole sentences. */
export class BacklogError extends Error {
  readonly line: number;

  constructor(line: number, message: string) {
    super(message);
    this.line = line;
  }
}

/** One `key: value` as it was written. A list gives several values. */
export interface IField {
  key: string;
  values: string[];
  line: number;
}

export interface IWrittenEntry {
  line: number;
  fields: IField[];
  /** Whether it is ticked off. It then does not run, and counts as passed for those that need it. */
  isDone?: boolean;
}

export interface IWrittenBacklog {
  /** The fields that apply to every entry. */
  defaults: IField[];
  entries: IWrittenEntry[];
}

const SPELLINGS = {
  prompt: ['prompt', 'task'],
  name: ['name', 'id'],
  needs: ['needs', 'need', 'after', 'depends', 'dependson', 'requires'],
  check: ['check', 'checks'],
  retries: ['retries'],
  agent: ['agent', 'provider'],
  maxCost: ['maxcost'],
  maxTokens: ['maxtokens'],
  timeLimit: ['timelimit', 'timeout'],
} as const;
type IKey = keyof typeof SPELLINGS;

/** What only the person who runs a backlog may choose. */
const PERSONS_KEYS = [
  'allow',
  'deny',
  'rules',
  'unmatched',
  'permissionmode',
  'sandbox',
  'profile',
  'account',
  'env',
  'fallback',
];

function spell(key: string): string {
  return key.toLowerCase().replace(/[-_\s]/g, '');
}

export function keyFor(written: string): IKey | undefined {
  const spelled = spell(written);
  return (Object.keys(SPELLINGS) as IKey[]).find((key) => SPELLINGS[key].some((each) => each === spelled));
}

/** Whether a word is a key with two letters swapped, one missing or one too many. */
export function isMistypedKey(written: string): boolean {
  const spelled = spell(written);
  const shortened = (word: string): string[] => [...word].map((_letter, at) => word.slice(0, at) + word.slice(at + 1));
  const sorted = (word: string): string => [...word].sort().join('');
  return Object.keys(SPELLINGS)
    .map(spell)
    .some(
      (key) =>
        key.length > 4 &&
        key !== 'prompt' &&
        (sorted(key) === sorted(spelled) || shortened(key).includes(spelled) || shortened(spelled).includes(key)),
    );
}

export function isPersonsKey(written: string): boolean {
  return PERSONS_KEYS.includes(spell(written));
}

export interface IEntryFields {
  prompt?: string;
  name?: string;
  /** Each name with the line that gives it. */
  needs: [name: string, line: number][];
  checks: string[];
  retries?: number;
  agent?: string;
  limits: IJobLimits;
}

function readName(text: string, line: number): string {
  const name = text
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, '-');
  if (ThreadNameSchema.safeParse(name).success) return name;
  throw new BacklogError(
    line,
    `"${cutText(text, 80)}" is no name. A name has up to 32 ASCII letters, digits and hyphens.`,
  );
}

function readValue(entry: IEntryFields, key: IKey, text: string, { key: written, line }: IField): void {
  const refuse = (problem: string): never => {
    throw new BacklogError(line, problem);
  };
  if (text.includes('\0') || !text.isWellFormed()) refuse(`${written} has a character that no text may have.`);
  if (key === 'prompt')
    entry.prompt =
      text.length <= LIMITS.textCharacters ? text : refuse(`A prompt has at most ${LIMITS.textCharacters} characters.`);
  else if (key === 'name') entry.name = readName(text, line);
  else if (key === 'needs')
    for (const each of text.split(',').filter((part) => part.trim())) entry.needs.push([readName(each, line), line]);
  else if (key === 'check')
    entry.checks.push(ShellCommandSchema.safeParse(text).data ?? refuse('That check is too long.'));
  else if (key === 'agent')
    entry.agent = text.includes('@') ? refuse('A backlog cannot choose an account. Give that when you run it.') : text;
  else if (key === 'retries')
    entry.retries =
      /^\d+$/.test(text) && Number(text) <= JOB_LIMITS.retries
        ? Number(text)
        : refuse(`${written} takes a number from 0 to ${JOB_LIMITS.retries}.`);
  else
    try {
      Object.assign(
        entry.limits,
        parseLimits({ [key]: text }, () => written),
      );
    } catch (error) {
      refuse((error as Error).message);
    }
}

export function readFields(fields: IField[]): IEntryFields {
  const entry: IEntryFields = { needs: [], checks: [], limits: {} };
  const seen = new Set<IKey>();
  for (const field of fields) {
    const { key: written, line } = field;
    const key = keyFor(written);
    if (isPersonsKey(written))
      throw new BacklogError(
        line,
        `A backlog cannot set ${written}. Give that when you run it, or in the configuration.`,
      );
    if (!key)
      throw new BacklogError(
        line,
        `There is no key "${cutText(written, 80)}". An entry has prompt, name, needs, check, retries, agent, max-cost, max-tokens and time-limit. In YAML, a prompt with a colon needs quotes.`,
      );
    const values = field.values.map((value) => value.trim()).filter(Boolean);
    if (key !== 'needs' && key !== 'check' && (seen.has(key) || values.length > 1))
      throw new BacklogError(line, `${written} is given more than once.`);
    seen.add(key);
    for (const value of values) readValue(entry, key, value, field);
    if (entry.checks.length > JOB_LIMITS.checks || entry.needs.length > JOB_LIMITS.needs)
      throw new BacklogError(
        line,
        `An entry has at most ${JOB_LIMITS.checks} checks, and needs at most ${JOB_LIMITS.needs} others.`,
      );
  }
  return entry;
}
