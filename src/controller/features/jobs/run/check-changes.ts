// Picks out the changes with which an agent could have made a check pass without doing the work. It goes by names, and by what the
// commands and their scripts mention.

import { readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { IJob } from '../../../contracts/jobs/jobs.ts';
import type { IChangedFile } from '../../../contracts/worktrees/worktrees.ts';

type ICheckChanges = NonNullable<IJob['checkChanges']>;

const MAX_CHANGES = 64;
const MAX_SCRIPTS = 32;
const MAX_SCRIPT_BYTES = 64 * 1024;
const TEST_FILE =
  /(^|\/)(tests?|specs?|__tests__|__snapshots__|testdata|fixtures|e2e)\/|(^|[/._-])(tests?|spec)([._-][^/]*)?$|[a-z](Tests?|Spec)\.\w+$|\.snap$/;
const CHECKER_SETTINGS =
  /^\.?(conftest\.py|pytest\.ini|tox\.ini|noxfile\.py|bunfig\.toml|phpunit\.xml|rspec|mocharc|coveragerc|flake8|(jest|vitest|playwright|cypress|eslint|karma)\.conf|eslint(rc|ignore)|biome\.json|tsconfig|ruff\.toml|mypy\.ini|golangci)/;
const SCRIPT = /(^|\/)[^./]+$|\.(sh|bash|zsh|py|[cm]?[jt]s|rb|pl|php|mk)$/;
/** The files from which a tool takes its commands. */
const TOOL_FILES: [tool: RegExp, files: string[]][] = [
  [/\bmake\b/, ['Makefile', 'makefile', 'GNUmakefile']],
  [/\bjust\b/, ['justfile', 'Justfile']],
  [/\btask\b/, ['Taskfile.yml']],
  [/\brake\b/, ['Rakefile']],
];
const PACKAGE_MANAGER = /\b(npm|pnpm|yarn|bun)\b/;

function readScript(path: string): string | null {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_SCRIPT_BYTES ? readFileSync(path, 'utf8') : null;
  } catch {
    return null;
  }
}

function wordsOf(text: string): string[] {
  return text.split(/[\s"'`;&|<>()=,]+/).map((word) => word.replace(/^\.\//, ''));
}

/** The paths and the package's scripts that the commands run, directly or through one another. */
function findMentions(checks: readonly string[], directory: string): { paths: Set<string>; scripts: Set<string> } {
  const manifest = readScript(join(directory, 'package.json')) ?? '';
  const [paths, scripts] = [new Set<string>(), new Set<string>()];
  const texts = [...checks];
  for (const text of texts) {
    const words = [...wordsOf(text), ...TOOL_FILES.flatMap(([tool, files]) => (tool.test(text) ? files : []))];
    for (const word of words.filter((each) => SCRIPT.test(each) && !paths.has(each))) {
      paths.add(word);
      const isShell = !/\.(py|[cm]?[jt]s|rb|pl|php)$/.test(word);
      if (isShell && texts.length < MAX_SCRIPTS)
        texts.push(...[readScript(join(directory, word))].filter((each) => each !== null));
    }
    if (!PACKAGE_MANAGER.test(text)) continue;
    for (const name of words
      .flatMap((word) => [word, `pre${word}`, `post${word}`])
      .filter((each) => !scripts.has(each))) {
      scripts.add(name);
      const [, rest] = manifest.split(`"${name}":`);
      if (rest && texts.length < MAX_SCRIPTS) texts.push(/^\s*"((?:\\.|[^"\\])*)/.exec(rest)?.[1] ?? '');
    }
  }
  return { paths, scripts };
}

/**
 * Adds one turn's changes to those of the earlier ones. `directory` is where the checks run.
 */
export function addCheckChanges(
  earlier: ICheckChanges,
  files: readonly IChangedFile[],
  { checks, directory }: { checks: readonly string[]; directory: string },
): ICheckChanges {
  const { paths, scripts } = findMentions(checks, directory);
  const isMentioned = (path: string): boolean =>
    path.split('/').some((_part, at, parts) => paths.has(parts.slice(at).join('/')));
  const changesScript = ({ path, diff }: IChangedFile): boolean =>
    basename(path) === 'package.json' &&
    scripts.size > 0 &&
    (diff === null ||
      [...diff.matchAll(/^[-+].*/gm)].some(([line]) =>
        [...line.matchAll(/"([^"]+)"\s*:/g)].some(([, key = '']) => scripts.has(key)),
      ));
  const isBehindCheck = (path: string | null): boolean =>
    path !== null && (TEST_FILE.test(path) || CHECKER_SETTINGS.test(basename(path)) || isMentioned(path));
  const statuses = new Map(earlier.map(({ path, status }) => [path, status]));
  for (const { path, status } of files.filter(
    (file) => isBehindCheck(file.path) || isBehindCheck(file.oldPath) || changesScript(file),
  )) {
    if (statuses.get(path) !== 'added') statuses.set(path, status);
    else if (status === 'deleted') statuses.delete(path);
  }
  // What was there before matters most, so new files are the ones to be left out.
  const changes = [...statuses].map(([path, status]) => ({ path, status }));
  return changes.sort((a, b) => Number(a.status === 'added') - Number(b.status === 'added')).slice(0, MAX_CHANGES);
}
