// Which files an agent is known to have written, going by what its CLI reports of its edits and commands. Anything else
// that changes during a turn may be a person's.

import { basename, resolve } from 'node:path';
import { parse } from 'shell-quote';
import type { ILiveItem } from '../../contracts/threads/items.ts';

/** Programs that write every file among their arguments, and those that write only the last. */
const WRITE_ALL = new Set(['touch', 'tee', 'truncate', 'chmod']);
const WRITE_LAST = new Set(['cp', 'mv', 'ln', 'install']);
/** Claude Code's tools that write no file, or only the one that their input names. */
const PREDICTABLE_TOOL = /^(Read|Grep|Glob|WebFetch|WebSearch|TodoWrite|AskUserQuestion|Write|Edit|NotebookEdit)\b/;

function writtenBy([program = '', ...args]: string[]): string[] {
  const name = basename(program);
  const operands = args.filter((each) => !each.startsWith('-'));
  if (name === 'git' && operands[0] === 'mv') return operands.slice(-1);
  const isInPlace = name === 'sed' && args.some((each) => /^(-[a-zA-Z]*i|--in-place)/.test(each));
  return WRITE_ALL.has(name) || isInPlace ? operands : WRITE_LAST.has(name) ? operands.slice(-1) : [];
}

/**
 * Lists the files that a command line clearly writes. It stops at a `cd`, after which a relative name could mean any
 * file.
 */
function writtenByCommand(line: string): string[] {
  const written: string[] = [];
  let words: string[] = [];
  let redirection: string | undefined;
  let tokens: ReturnType<typeof parse>;
  try {
    // A variable stays unexpanded, so that it names no file.
    tokens = parse(line, (name: string): string => `$${name}`);
  } catch {
    return [];
  }
  for (const token of [...tokens, { op: ';' }]) {
    if (typeof token === 'string') {
      if (redirection === undefined) words.push(token);
      else if (redirection === '>' || redirection === '>>') written.push(token);
      redirection = undefined;
    } else if ('op' in token && /^[<>]/.test(String(token.op))) {
      redirection = String(token.op);
    } else if ('op' in token && token.op !== 'glob') {
      if (words[0] === 'cd' || words[0] === 'pushd') break;
      written.push(...writtenBy(words));
      words = [];
    }
  }
  return written;
}

/** Reads one field of a tool call's input. The JSON may be truncated, so it is not parsed whole. */
function inputOf(call: string, field: string): string {
  try {
    return JSON.parse(call.match(new RegExp(`[{,]"${field}":("(?:[^"\\\\]|\\\\.)*")`))?.[1] ?? '""');
  } catch {
    return '';
  }
}

/** Claude Code's commands, and its subagents' edits, come as calls: the tool's name, and then its input as JSON. */
function writtenByItem({ kind, text, files }: ILiveItem): string[] {
  const tool = kind === 'tool' ? text.match(/^(\w+) \{/)?.[1] : undefined;
  if (tool === 'Write' || tool === 'Edit') return [inputOf(text, 'file_path')];
  if (tool === 'NotebookEdit') return [inputOf(text, 'notebook_path')];
  const command = tool === 'Bash' ? inputOf(text, 'command') : kind === 'command' ? text : '';
  // Later lines may be the command's output, or a here-document.
  return [...files.map(({ path }) => path), ...writtenByCommand(command.split('\n', 1)[0] ?? '')];
}

/** Collects the files that one turn's items report as written. */
export class Attribution {
  readonly #workingDirectory: string;
  /** The written paths by call ID, so that those of a denied or failed call can be dropped. */
  readonly #claims = new Map<string, string[]>();
  /** Whether each tool call can write files that it does not name, by call ID. */
  readonly #isOpenEnded = new Map<string, boolean>();

  constructor(workingDirectory: string) {
    this.#workingDirectory = workingDirectory;
  }

  note(item: ILiveItem): void {
    const { id, callId, kind, outcome } = item;
    const call = callId ?? id;
    if (outcome === 'denied') this.#isOpenEnded.set(call, false);
    else if (['command', 'tool', 'subagent'].includes(kind) && !this.#isOpenEnded.has(call))
      this.#isOpenEnded.set(call, kind !== 'tool' || !PREDICTABLE_TOOL.test(item.text));
    // Skip a tool's result, whose text could look like a call.
    if (kind === 'tool' && outcome === 'succeeded') return;
    if (outcome === 'succeeded' || outcome === null) {
      const named = writtenByItem(item);
      if (named.length > 0) this.#claims.set(call, named);
    } else {
      this.#claims.delete(call);
    }
  }

  /** Whether the turn ran anything that may have written other files than `paths`. */
  hasRunCommands(): boolean {
    return [...this.#isOpenEnded.values()].includes(true);
  }

  /** The absolute paths that the turn is known to have written. */
  paths(): string[] {
    return [...new Set([...this.#claims.values()].flat().map((path) => resolve(this.#workingDirectory, path)))];
  }
}
