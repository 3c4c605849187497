// Reads a command line with a Bash parser, so that rules can judge each command and each redirection in it.

import type { Command, Redirection, SyntaxNode, Word, WordPart } from 'unbash';
import { loadUnbash } from '../../../../shared/node/lazy-libraries.ts';

const MAX_CHARACTERS = 16_384;
/** Shells disagree on control characters, other than tabs and line feeds. */
const CONTROL_CHARACTER = /[^\P{Cc}\t\n]/u;

export interface IShellParts {
  /** Each command as it is written, with single spaces between its words, and without its redirections. */
  commands: { text: string; words: string[] }[];
  /** The files that it redirects to or from, without quotes. `/dev/null` is left out. */
  targets: string[];
}

/** Whether a part of a word runs nothing and takes its text from nowhere else. The last exit status is only a number. */
function isPlain(part: WordPart): boolean {
  if (part.type === 'SimpleExpansion') return part.text === '$?';
  const isKnown = ['Literal', 'SingleQuoted', 'DoubleQuoted', 'Glob', 'BraceExpansion'].includes(part.type);
  return isKnown && (!('parts' in part) || (part.parts ?? []).every(isPlain));
}

/** Whether a word stands for exactly its `value`. */
function isLiteral({ parts = [], text }: Word): boolean {
  return parts.every((part) => isPlain(part) && !/Glob|Expansion/.test(part.type)) && !text.includes('$?');
}

function addRedirection(redirection: Redirection, { targets }: IShellParts): boolean {
  if (redirection.type !== 'Redirect' || redirection.descriptor?.type === 'FileDescriptorVariable') return false;
  const { operator, target } = redirection;
  if (!target || !isLiteral(target)) return false;
  const isDescriptor = operator.endsWith('&') && /^(\d+|-)$/.test(target.text);
  if (!isDescriptor && target.value !== '/dev/null') targets.push(target.value);
  return true;
}

function wordsOf({ name, args }: Command): string[] {
  return [...(name ? [name] : []), ...args].map((each) => (each.type === 'Word' ? each.value : each.text));
}

function addCommand(command: Command, parts: IShellParts): boolean {
  const { prefix, name, args, redirects } = command;
  const pieces = [...prefix.filter((each) => each.type === 'Assignment'), ...(name ? [name] : []), ...args];
  const words = pieces.map((each) => (each.type === 'Word' ? each : !each.index && each.value));
  if (!words.every((word) => word && word.type === 'Word' && (word.parts ?? []).every(isPlain))) return false;
  parts.commands.push({ text: pieces.map(({ text }) => text).join(' '), words: wordsOf(command) });
  return pieces.length > 0 && redirects.every((each) => addRedirection(each, parts));
}

/** Adds the commands and redirections of a node. Returns false for any syntax but pipes, chains and groups. */
function addParts(node: SyntaxNode, parts: IShellParts): boolean {
  switch (node.type) {
    case 'Command':
      return addCommand(node, parts);
    case 'Script':
    case 'CompoundList':
    case 'AndOr':
      return node.commands.every((each) => addParts(each, parts));
    case 'Pipeline':
      return node.prefixes.length === 0 && node.commands.every((each) => addParts(each, parts));
    case 'Statement':
      return !node.background && addParts(node.command, parts);
    case 'Subshell':
    case 'BraceGroup':
      return addParts(node.body, parts);
    case 'Redirected':
      return addParts(node.command, parts) && node.redirects.every((each) => addRedirection(each, parts));
    default:
      return false;
  }
}

/** Splits a command line into its parts. Null if it has a substitution, a variable or anything else that is not understood. */
export function splitCommand(line: string): IShellParts | null {
  if (line.length > MAX_CHARACTERS || CONTROL_CHARACTER.test(line)) return null;
  const script = loadUnbash().parse(line);
  const parts: IShellParts = { commands: [], targets: [] };
  return addParts(script, parts) && !script.errors?.length && parts.commands.length > 0 ? parts : null;
}

/** Every command in a line, substitutions and loops included, with its quotes and escapes resolved. */
export function commandsAnywhereIn(line: string): string[] {
  const { forEachChild, parse } = loadUnbash();
  const found: string[] = [];
  const visit = (node: SyntaxNode): void => {
    if (node.type === 'Command') found.push(wordsOf(node).join(' '));
    forEachChild(node, visit);
  };
  if (line.length <= MAX_CHARACTERS) visit(parse(line));
  return found;
}
