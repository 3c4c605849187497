// The files that a shell command names. Codex reads through commands alone, so a `file:` denial must see these.

import { readdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { expandHome } from './files.ts';

/** With these, each `cd` would double the work. */
const MAX_FOLDERS = 8;
const MAX_PATH_CHARACTERS = 1024;
/** A word with its quoted parts, and the pieces of one, as in `--file=.env`, `open('.env')` or `HEAD:.env`. */
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()`'"\\])+/gs;
const PIECE = /[^\s;&|<>()`'"=,:@]+/g;

function unquoted(word: string): string {
  return word.replace(/\\(.)|['"]/gs, '$1');
}

/** What the shell would make of a glob in the last part of a path. */
function expandGlob(path: string): string[] {
  const [folder, name] = [dirname(path), basename(path)];
  if (!/[*?[{]/.test(name)) return [];
  try {
    const isMatch = picomatch(name);
    return readdirSync(folder).flatMap((entry) => (isMatch(entry) ? [join(folder, entry)] : []));
  } catch {
    // A folder that cannot be listed gives the shell no files either.
    return [];
  }
}

/** Every path that a word of the command could stand for, from `cwd` or from a folder that the command changes to. */
export function filesNamedIn(command: string, cwd: string, home: string | undefined): string[] {
  const words = (command.match(WORD) ?? []).map(unquoted);
  const folders = [cwd];
  for (const [index, word] of words.entries()) {
    const isEntered = ['cd', 'pushd', '-C'].includes(words[index - 1] ?? '') && folders.length < MAX_FOLDERS;
    if (isEntered) folders.push(resolve(folders.at(-1) ?? cwd, expandHome(word, home)));
  }
  const names = [...new Set([...words, ...(command.match(PIECE) ?? [])])].filter(
    (name) => name !== '' && name.length <= MAX_PATH_CHARACTERS && !/[\0\n]/.test(name),
  );
  const paths = folders.flatMap((folder) => names.map((name) => resolve(folder, expandHome(name, home))));
  return [...new Set([...paths, ...paths.flatMap(expandGlob)])];
}
