const BOM = '\uFEFF';

/** Splits text into lines that keep their line ends, so that joining them restores the text. */
export function splitLines(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+/g) ?? [];
}

/** The form in which a file is parsed and digested, whichever system saved it. */
export function normalize(source: string): string {
  return (source.startsWith(BOM) ? source.slice(1) : source).replace(/\r\n?/g, '\n');
}

/** A change to a normalized text. */
export interface IEdit {
  /** The line's index, from 0. */
  line: number;
  column: number;
  /** How many characters of that line are replaced. */
  length: number;
  text: string;
}

/** Applies edits to a file as it was saved, at most one to a line. New lines end as their neighbours do. */
export function applyEdits(source: string, edits: readonly IEdit[]): string {
  const mark = source.startsWith(BOM) ? BOM : '';
  const lines = splitLines(source.slice(mark.length));
  const endOf = (line: number): string | undefined => lines[line]?.slice(-2).match(/\r\n|[\r\n]$/)?.[0];
  for (const { line, column, length, text } of edits) {
    const old = lines[line] ?? '';
    const inserted = text.replaceAll('\n', endOf(line) ?? endOf(line - 1) ?? '\n');
    lines[line] = old.slice(0, column) + inserted + old.slice(column + length);
  }
  return mark + lines.join('');
}
