// Turns the hunks of a patch into rows with line numbers, for one column or two.

/** `side` says which version of the file `number` counts in. An unchanged line counts in the new one. */
export interface IDiffLine {
  kind: 'added' | 'removed' | 'same' | 'hunk';
  side: 'old' | 'new';
  number: number;
  /** An unchanged line's number in the old version. */
  oldNumber: number;
  text: string;
}

export function parseHunks(hunks: string): IDiffLine[] {
  const next = { old: 0, new: 0 };
  return hunks
    .replace(/\n$/, '')
    .split('\n')
    .map((line): IDiffLine => {
      const [, oldStart, newStart] = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line) ?? [];
      if (oldStart) Object.assign(next, { old: Number(oldStart), new: Number(newStart) });
      const [oldNumber, text] = [next.old, line.slice(1)];
      if (line.startsWith('+')) return { kind: 'added', side: 'new', number: next.new++, oldNumber, text };
      if (line.startsWith('-')) return { kind: 'removed', side: 'old', number: next.old++, oldNumber, text };
      if (!line.startsWith(' ')) return { kind: 'hunk', side: 'new', number: 0, oldNumber, text: line };
      return { kind: 'same', side: 'new', number: next.new++, oldNumber: next.old++, text };
    });
}

/** Puts each removed line beside the added one that replaced it. Any other line stands on both sides. */
export function sideBySide(lines: IDiffLine[]): [old: IDiffLine | null, now: IDiffLine | null][] {
  const rows: [IDiffLine | null, IDiffLine | null][] = [];
  let firstUnpaired = 0;
  for (const [at, line] of lines.entries()) {
    // The remark that the old version has no last line feed would part a removed line from its replacement.
    if (line.text.startsWith('\\') && line.kind === 'hunk' && lines[at + 1]?.kind === 'added') continue;
    const unpaired = line.kind === 'added' ? rows[firstUnpaired] : undefined;
    if (unpaired) unpaired[1] = line;
    else rows.push([line.kind === 'added' ? null : line, line.kind === 'removed' ? null : line]);
    if (line.kind !== 'removed') firstUnpaired = unpaired ? firstUnpaired + 1 : rows.length;
  }
  return rows;
}
