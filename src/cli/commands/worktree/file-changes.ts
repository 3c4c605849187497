// How a terminal shows changed files, and asks before a merge, an undo or a removal.

import { colors } from 'consola/utils';
import { quote } from 'shell-quote';
import { counted, describeKept } from '../../../controller/contracts/worktrees/files-changes.ts';
import type {
  IChangedFile,
  ICommitSummary,
  IComparison,
  IFilesChange,
  IMergePreview,
  IRemovalPreview,
  IUndoPreview,
} from '../../../controller/contracts/worktrees/worktrees.ts';
import { revealed, revealedLine } from '../../../shared/base/revealed.ts';
import { oneLine, plain, printText } from '../../framework/index.ts';
import { choose } from '../common/index.ts';

const SUBJECT_WIDTH = 200;
const COLORS: [start: RegExp, paint: (line: string) => string][] = [
  [/^(diff --git|\+\+\+|---) /, colors.bold],
  [/^@@/, colors.cyan],
  [/^\+/, colors.green],
  [/^-/, colors.red],
];

export function describeFiles(files: IChangedFile[]): string {
  const lines = files.map(({ status, path, oldPath, isBinary, added, removed }): string => {
    const name = revealedLine(oldPath === null ? path : `${oldPath} -> ${path}`);
    return `${status.padEnd(8)}  ${name}  ${isBinary ? '(binary)' : `+${added} -${removed}`}\n`;
  });
  return lines.join('');
}

export function paint(patch: string): string {
  return revealed(patch.replaceAll('\r\n', '\n'))
    .split('\n')
    .map((line) => COLORS.find(([start]) => start.test(line))?.[1](line) ?? line)
    .join('\n');
}

export function patchOf({ files }: IComparison): string {
  return files.map((file) => file.diff ?? '').join('');
}

/** Says that a diff was truncated, and gives the Git command that prints all of it. */
export function describeCut({ gitDirectory, fromTree, toTree }: IComparison): string {
  return `Some of it was left out for size. This shows all: git --git-dir ${quote([gitDirectory ?? ''])} diff ${fromTree} ${toTree}`;
}

function describeComparison(comparison: IComparison): string {
  return (
    describeFiles(comparison.files) +
    (comparison.fileCount > comparison.files.length ? `${describeCut(comparison)}\n` : '')
  );
}

function describeCommits(commits: ICommitSummary[]): string {
  return commits
    .map(
      ({ id, author, subject }) =>
        `commit    ${id.slice(0, 12)}  ${oneLine(`${subject} (${author})`, SUBJECT_WIDTH)}\n`,
    )
    .join('');
}

function listed(heading: string, paths: string[]): string {
  return paths.length === 0 ? '' : `${heading}:\n${paths.map((path) => `  ${revealedLine(path)}\n`).join('')}`;
}

function describeMerge(preview: IMergePreview): string {
  return describeCommits(preview.commits) + describeComparison(preview);
}

function describeUndo(preview: IUndoPreview): string {
  const kept = describeKept(preview.kept).map((sentence) => `${sentence}\n`);
  return (
    describeComparison(preview) +
    listed('The agent is not known to have written these', preview.unattributed) +
    kept.join('')
  );
}

function describeRemoval({ uncommitted, ignored, repositories, commits }: IRemovalPreview): string {
  const lists = [
    listed('Uncommitted', uncommitted),
    listed('Ignored by Git', ignored),
    listed('With commits that no remote has', repositories),
  ];
  return (
    lists.join('') +
    (commits.length > 0 ? `Not merged, ${counted(commits.length, 'commit')}:\n${describeCommits(commits)}` : '')
  );
}

function describeTouched(change: IFilesChange): string {
  if (change.kind === 'worktree-merge') return describeMerge(change);
  return change.kind === 'thread-undo' ? describeUndo(change) : describeRemoval(change);
}

/** Lists everything that a merge, an undo or a removal touches, and its warnings. Each line ends with a line feed. */
export function describeChange(change: IFilesChange): string {
  return describeTouched(change) + change.warnings.map((warning) => `${revealedLine(warning)}\n`).join('');
}

/** Shows a change, and gives the word of the choice that the person made. The end of input is a no. */
export async function askAbout(
  change: IFilesChange,
  question: string,
  more: Record<string, string> = {},
): Promise<string> {
  const choices = { yes: '[y]es', no: '[n]o', ...more, ...('files' in change && { diff: '[d]iff' }) };
  printText(plain(describeChange(change)));
  for (;;) {
    const word = await choose(question, choices);
    if (word !== 'diff') return word;
    if ('files' in change) printText(paint(patchOf(change)) + (change.isTruncated ? `${describeCut(change)}\n` : ''));
  }
}
