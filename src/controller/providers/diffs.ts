import { structuredPatch } from 'diff';
import type { IItemDetail } from '../contracts/history/history.ts';
import type { IItemFile } from '../contracts/threads/items.ts';

/** Past this many changed lines, finding the shortest diff would hold up every thread. */
const MAX_EDIT_LINES = 2000;

export type IFileDiff = IItemDetail['files'][number];

/** The diff of an edited file. `hunks` are those of a unified diff, without the lines that name its files. */
export function editedFile(path: string, hunks: string): IFileDiff {
  const count = (sign: RegExp): number => hunks.match(sign)?.length ?? 0;
  return { path, added: count(/(?:^|\n)\+/g), removed: count(/(?:^|\n)-/g), diff: hunks };
}

/** The diff of a file that was created (`+`) or deleted (`-`). */
export function wholeFile(path: string, content: string, sign: '+' | '-'): IFileDiff {
  const lines = content === '' ? [] : content.replace(/\n$/, '').split('\n');
  const header = sign === '+' ? `@@ -0,0 +1,${lines.length} @@` : `@@ -1,${lines.length} +0,0 @@`;
  return editedFile(path, lines.length === 0 ? '' : `${[header, ...lines.map((line) => sign + line)].join('\n')}\n`);
}

export function diffTexts(path: string, oldText: string, newText: string): IFileDiff {
  if (oldText === '') return wholeFile(path, newText, '+');
  const patch = structuredPatch('', '', oldText, newText, '', '', { maxEditLength: MAX_EDIT_LINES });
  if (!patch) return editedFile(path, wholeFile(path, oldText, '-').diff + wholeFile(path, newText, '+').diff);
  const hunks = patch.hunks.map(
    ({ oldStart, oldLines, newStart, newLines, lines }) =>
      `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@\n${lines.join('\n')}\n`,
  );
  return editedFile(path, hunks.join(''));
}

export function withoutDiff({ diff: _diff, ...file }: IFileDiff): IItemFile {
  return file;
}
