import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { isInside } from '../../../../shared/node/files.ts';

/**
 * Matches the folders in which a write changes what Git or the agent itself will run, as through a hook or a setting.
 */
const GUARDED_FOLDER = /(^|\/)\.(git|claude|codex)(\/|$)/i;
const GLOB_SYNTAX = /[*?{}\\]/g;
/**
 * Matches the characters that would, unescaped, make a `file:` rule look like a list of several files. Such a rule is
 * refused.
 */
const LIST_SEPARATOR = /[,\s](?=\.)|\|/g;
/**
 * The characters that are special to picomatch and literal in our patterns, since projects have folders named `[id]`
 * and `(auth)`.
 */
const LITERAL_TO_US = /\\.|[[\]()!+@|]/g;

/** A path that an agent wants to use, both as it was spelled and with its links resolved. */
export interface IRulePath {
  spelled: string;
  /** The path with its links resolved. Null when that cannot be done, as for a link to nothing. */
  real: string | null;
  workspaceRoot: string;
}

function realPathOf(path: string): string | null {
  try {
    if (lstatSync(path, { throwIfNoEntry: false })) return realpathSync.native(path);
  } catch {
    return null;
  }
  const parent = realPathOf(dirname(path));
  return parent && join(parent, basename(path));
}

export function toRulePath(workspaceRoot: string, path: string): IRulePath {
  const spelled = resolve(workspaceRoot, path);
  // After a link, ".." means one place to the kernel and another to a program that tidies the path first.
  const isAmbiguous = path.startsWith('~') || path.split('/').includes('..');
  return { spelled, real: isAmbiguous ? null : realPathOf(spelled), workspaceRoot };
}

export function isOrdinaryFile({ spelled, real, workspaceRoot }: IRulePath): boolean {
  return (
    real !== null &&
    isInside(workspaceRoot, real) &&
    ![spelled, real].some((path) => GUARDED_FOLDER.test(relative(workspaceRoot, path)))
  );
}

function isGlob(pattern: string): boolean {
  return /[*?{]/.test(pattern.replace(/\\./g, ''));
}

function withAncestors(path: string): string[] {
  return path === dirname(path) ? [] : [path, ...withAncestors(dirname(path))];
}

export function expandHome(path: string, home: string | undefined): string {
  return home === undefined ? path : path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => home);
}

/** Expands `~` in a pattern, and escapes any glob characters in the home folder's own path. */
export function withHome(pattern: string, home: string): string {
  return expandHome(pattern, (realPathOf(home) ?? home).normalize().replace(GLOB_SYNTAX, '\\$&'));
}

/**
 * The globs that a pattern may mean. Brackets can be part of a folder's name, as in `app/[id]`, or a choice of letters,
 * as in `*.[ch]`. A denial is read both ways. An allowance is read as a choice of letters only in a name with a star.
 */
function globsOf(pattern: string, isDenial: boolean): { glob: string; isLiteral: boolean }[] {
  const path = pattern.replace(/^(\.\/)+|(?<=.)\/+$|(?<=\/)(\.?\/)+/g, '');
  const literally = (text: string): string =>
    text.replace(LITERAL_TO_US, (token) => (token.length > 1 ? token : `\\${token}`));
  const withChoices = path
    .split('/')
    .map((name) =>
      isDenial || name.includes('*')
        ? literally(name).replace(/\\\[((?:\\!)?[^\\]+)\\\]/g, (_all, set: string) => `[${set.replace('\\!', '^')}]`)
        : literally(name),
    )
    .join('/');
  const literal = { glob: literally(path), isLiteral: !isGlob(path) };
  return withChoices === literal.glob ? [literal] : [literal, { glob: withChoices, isLiteral: false }];
}

/**
 * Whether a path matches a pattern. A leading slash may mean the file system's root or, as in .gitignore, the
 * workspace's, so both are tried.
 */
function matches(pattern: string, path: string, workspaceRoot: string, isDenial: boolean): boolean {
  const inWorkspace = relative(workspaceRoot, path);
  const subjects = (isAbsolute(pattern) ? [path, `/${inWorkspace}`] : [inWorkspace]).map((each) => each.normalize());
  const spell = (text: string): string => (isDenial ? text.toLowerCase() : text);
  return globsOf(pattern, isDenial).some(({ glob, isLiteral }) =>
    subjects.some(
      (subject) =>
        subject !== '' &&
        (isLiteral
          ? spell(subject) === spell(glob.replace(/\\(.)/g, '$1'))
          : picomatch.isMatch(subject, glob, { dot: true, nocase: isDenial })),
    ),
  );
}

/**
 * Whether an allowance covers a file. A glob with no slash matches a name at any depth, and a folder's path covers its
 * contents.
 */
export function allowsFile(pattern: string, file: IRulePath): boolean {
  const { real, workspaceRoot } = file;
  if (real === null) return false;
  if (isGlob(pattern))
    return isOrdinaryFile(file) && matches(pattern, real, pattern.includes('/') ? workspaceRoot : dirname(real), false);
  const covered = isOrdinaryFile(file) ? withAncestors(real) : [real];
  return covered.some((path) => matches(pattern, path, workspaceRoot, false));
}

/**
 * Whether a denial covers a file, as spelled or as resolved, in any letter case. A folder's path covers its contents,
 * and a bare name matches at any depth.
 */
export function deniesFile(pattern: string, { spelled, real, workspaceRoot }: IRulePath): boolean {
  const isBareName = !/\/./.test(pattern);
  const paths = [spelled, real ?? spelled]
    .flatMap(withAncestors)
    .filter((path) => !isBareName || !isInside(path, workspaceRoot));
  return paths.some((path) => matches(pattern, path, isBareName ? dirname(path) : workspaceRoot, true));
}

/** The pattern that matches only this file, or null when its links cannot be resolved. */
export function exactFilePattern({ real, workspaceRoot }: IRulePath): string | null {
  const path = real && (isInside(workspaceRoot, real) ? relative(workspaceRoot, real) : real);
  return path?.replace(GLOB_SYNTAX, '\\$&').replace(LIST_SEPARATOR, '\\$&') ?? null;
}
