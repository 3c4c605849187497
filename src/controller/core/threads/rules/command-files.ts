// The files that a shell command names. Codex reads through commands alone, so a `file:` denial must see these.

import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { expandHome } from './files.ts';

/**
 * The most folders that are tracked from a command's `cd`s. Every word of the command is tried as a path from each of
 * them.
 */
const MAX_FOLDERS = 8;
const MAX_PATH_CHARACTERS = 1024;
/** The most folders that are searched at each level of a glob. */
const MAX_GLOB_FOLDERS = 1024;
const GLOB = /[*?[{]/;
const PRESENT_FOLDER = /\$PWD\b|\$\{PWD\}|\$\(pwd\)|`pwd`/g;
/**
 * Matches a shell word with its quoted parts. The next pattern splits a word into pieces that may be paths, as in
 * `--file=.env`, `open('.env')` or `HEAD:.env`.
 */
const WORD = /(?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()`'"\\])+/gs;
const PIECE = /[^\s;&|<>()`'"=,:@]+/g;

function unquoted(word: string): string {
  return word.replace(/\\(.)|['"]/gs, '$1');
}

function matchesIn(folder: string, glob: string): string[] {
  try {
    const isMatch = picomatch(glob);
    return readdirSync(folder).flatMap((entry) => (isMatch(entry) ? [join(folder, entry)] : []));
  } catch {
    // The shell's glob would match no files either in a folder that cannot be listed.
    return [];
  }
}

/** The paths that the shell would make of the globs in any part of an absolute path. */
function expandGlobs(path: string): string[] {
  if (!GLOB.test(path)) return [];
  let found = ['/'];
  for (const name of path.split('/')) {
    const next = (folder: string): string[] => [
      join(folder, name),
      ...(GLOB.test(name) ? matchesIn(folder, name) : []),
    ];
    found = found.slice(0, MAX_GLOB_FOLDERS).flatMap(next);
  }
  return found;
}

/** Every path that a word of the command could stand for, from `cwd` or from a folder that the command changes to. */
export function filesNamedIn(given: string, cwd: string, home: string | undefined): string[] {
  const command = given.replace(PRESENT_FOLDER, '.');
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
  return [...new Set([...paths, ...paths.flatMap(expandGlobs)])];
}
