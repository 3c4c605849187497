// Decides whether allowances cover a command line: each command in it, and each file that it redirects.

import { isAbsolute, resolve } from 'node:path';
import { type IShellParts, splitCommand } from './shell-syntax.ts';
import { hasWildcard, matchesWildcard } from './wildcard.ts';

const MAX_FOLDERS = 16;
/** The shell's own commands that may change its folder. */
const MOVES = /^(cd|pushd|popd|builtin|command|eval|source|\.)$/;

export interface IAllowanceFinders {
  /** The first allowance for commands whose pattern passes the test. */
  forCommand(test: (pattern: string) => boolean): string | undefined;
  forFile(path: string): string | undefined;
}

/** Every folder that the shell may be in at some point of the line. Null if that cannot be told. */
function foldersOf({ commands }: IShellParts, cwd: string): string[] | null {
  let folders = [cwd];
  for (const { words } of commands) {
    const [program = '', target = '', ...rest] = words;
    if (!MOVES.test(program)) continue;
    if (program !== 'cd' || rest.length > 0 || /^$|^[-~]|[*?[{]|\.\./.test(target) || folders.length >= MAX_FOLDERS)
      return null;
    folders = [...new Set([...folders, ...folders.map((folder) => resolve(folder, target))])];
  }
  return folders;
}

/** The rule for each place that a redirection may lead to, with undefined for one that no rule allows. */
function rulesForTargets(parts: IShellParts, cwd: string, { forFile }: IAllowanceFinders): (string | undefined)[] {
  const folders = foldersOf(parts, cwd);
  return parts.targets.flatMap((target): (string | undefined)[] => {
    if (isAbsolute(target)) return [forFile(target)];
    return folders && !target.startsWith('~') ? folders.map((folder) => forFile(`${folder}/${target}`)) : [undefined];
  });
}

/**
 * The rules that together allow a command line, or undefined. `forAnyCommand` is a rule that allows each of its commands,
 * such as one for the tool that runs them.
 */
export function allowCommand(
  given: string,
  cwd: string,
  finders: IAllowanceFinders,
  forAnyCommand: string | undefined,
): string | undefined {
  const line = given.normalize().trim();
  const exact = finders.forCommand((pattern) => !hasWildcard(pattern) && matchesWildcard(pattern, line));
  const parts = exact ? null : splitCommand(given.normalize());
  if (!parts) return exact;
  const rules = [
    ...parts.commands.map(
      ({ text }) => finders.forCommand((pattern) => matchesWildcard(pattern, text)) ?? forAnyCommand,
    ),
    ...rulesForTargets(parts, cwd, finders),
  ];
  return rules.every(Boolean) ? [...new Set(rules)].join(', ') : undefined;
}
