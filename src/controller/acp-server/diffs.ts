// Turns unified diffs into the protocol's own, which are pairs of an old and a new text.

import type { ToolCallContent } from '@agentclientprotocol/sdk';
import type { IItemFile } from '../contracts/threads/items.ts';

function sideOf(lines: readonly string[], otherSign: '+' | '-'): string {
  const kept = lines.flatMap((line, index) => {
    if (line.startsWith(otherSign) || line.startsWith('\\')) return [];
    // A line that starts with a backslash says that the one before it has no line end.
    return lines[index + 1]?.startsWith('\\') ? line.slice(1) : `${line.slice(1)}\n`;
  });
  return kept.join('');
}

/** One diff for each hunk, with only the lines of that hunk. `path` must be absolute. */
export function diffsOfHunks(path: string, hunks: string, isNewFile: boolean): ToolCallContent[] {
  return hunks
    .split(/(?<=^|\n)@@ -[^\n]*\n/)
    .filter((hunk) => hunk !== '')
    .map((hunk): ToolCallContent => {
      const lines = hunk.replace(/\n$/, '').split('\n');
      return { type: 'diff', path, oldText: isNewFile ? null : sideOf(lines, '+'), newText: sideOf(lines, '-') };
    });
}

function diffsOfFile(path: string, { added, removed }: IItemFile, body: string): ToolCallContent[] {
  // Claude Code's item has a new file as its bare content, which has no line for a hunk's header or for context.
  const isBareContent = removed === 0 && body.replace(/\n$/, '').split('\n').length === added;
  if (isBareContent) return [{ type: 'diff', path, oldText: null, newText: body }];
  return diffsOfHunks(path, body, body.startsWith('@@ -0,0 '));
}

/** The diffs in the text of a `file-change` item, which has each file's path on a line and then its changes. */
export function diffsOfItem(
  text: string,
  files: readonly IItemFile[],
  resolvePath: (path: string) => string,
): ToolCallContent[] {
  let rest = text;
  return files.flatMap((file, index) => {
    if (!rest.startsWith(`${file.path}\n`)) return [];
    const next = files[index + 1];
    const start = file.path.length + 1;
    const end = next ? rest.indexOf(`\n${next.path}\n`, start - 1) : -1;
    const body = rest.slice(start, end < 0 ? undefined : end);
    rest = end < 0 ? '' : rest.slice(end + 1);
    return diffsOfFile(resolvePath(file.path), file, body);
  });
}
