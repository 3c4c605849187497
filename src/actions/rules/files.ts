import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { isInside } from '../../platform/files.ts';

/** Writing here changes what Git or the agent itself will run. */
const GUARDED_FOLDER = /(^|\/)\.(git|claude|codex)(\/|$)/i;
const GLOB_SYNTAX = /[*?[\]{}()!+@|\\]/g;

/** A path that an agent wants, as it spelled it and as it really leads. */
export interface IRulePath {
  spelled: string;
  /** Null when that cannot be told, as for a link to nothing. */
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
  return /[*?[{(!|]/.test(pattern.replace(/\\./g, ''));
}

/** As in .gitignore, a glob with no slash matches a file's name at any depth. */
function matches(pattern: string, path: string, workspaceRoot: string, nocase: boolean): boolean {
  if (!isGlob(pattern)) {
    const named = resolve(workspaceRoot, pattern.replace(/\\(.)/g, '$1'));
    return nocase ? named.toLowerCase() === path.toLowerCase() : named === path;
  }
  const subject = isAbsolute(pattern) ? path : pattern.includes('/') ? relative(workspaceRoot, path) : basename(path);
  return picomatch.isMatch(subject, pattern, { dot: true, nocase });
}

export function allowsFile(pattern: string, file: IRulePath): boolean {
  return (
    file.real !== null &&
    matches(pattern, file.real, file.workspaceRoot, false) &&
    (!isGlob(pattern) || isOrdinaryFile(file))
  );
}

/** A denial goes by either spelling, in any letter case, and a bare name is denied at any depth. */
export function deniesFile(pattern: string, { spelled, real, workspaceRoot }: IRulePath): boolean {
  return [spelled, real ?? spelled].some((path) =>
    matches(pattern, path, pattern.includes('/') ? workspaceRoot : dirname(path), true),
  );
}

/** The pattern for this one file, or null when its place cannot be told. */
export function exactFilePattern({ real, workspaceRoot }: IRulePath): string | null {
  return real && (isInside(workspaceRoot, real) ? relative(workspaceRoot, real) : real).replace(GLOB_SYNTAX, '\\$&');
}
