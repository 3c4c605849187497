import type { IReport } from './milestone.ts';
import type { IBlock } from './outline.ts';

const MILESTONE_HEADING = /^ {0,3}##[ \t]+milestone[ \t]+(\d+)/i;
const MARKDOWN_FENCE = /^ {0,3}(`{3,}|~{3,})[ \t]*(md|markdown)\b/i;

/** A kind of block that runs on, over blank lines and headings, until its own closing mark. */
interface IEnclosure {
  name: string;
  closer: RegExp;
  /** A line that was meant to open another block of the kind, and so shows that this one was meant to have ended. */
  opener: RegExp;
}

const HTML_ENCLOSURES: readonly IEnclosure[] = [
  { name: 'comment', opener: /<!--/, closer: /-->/ },
  {
    name: 'HTML element',
    opener: /<(script|pre|style|textarea)(\s|>|$)/i,
    closer: /<\/(script|pre|style|textarea)>/i,
  },
  { name: '"<?"', opener: /<\?/, closer: /\?>/ },
  { name: 'CDATA section', opener: /<!\[CDATA\[/, closer: /\]\]>/ },
  { name: '"<!"', opener: /<![A-Z]/i, closer: />/ },
];

/** Identifies a block's kind from its first line, and whether its last line closes it. */
function enclosureOf(lines: readonly string[]): (IEnclosure & { isClosed: boolean }) | undefined {
  const first = lines[0] ?? '';
  const last = lines.at(-1) ?? '';
  const fence = first.match(/^ {0,3}(`{3,}|~{3,})/)?.[1];
  if (fence) {
    const mark = `^ {0,3}${fence}${fence[0]}*`;
    const closer = new RegExp(`${mark}\\s*$`);
    const opener = new RegExp(`${mark}[ \\t]*[^\\s${fence[0]}]`);
    return { name: 'code fence', opener, closer, isClosed: lines.length > 1 && closer.test(last) };
  }
  const html = HTML_ENCLOSURES.find(({ opener }) => first.trimStart().search(opener) === 0);
  return html && { ...html, isClosed: html.closer.test(last) };
}

function milestoneNumberOf(line: string | undefined): number | undefined {
  const digits = line?.match(MILESTONE_HEADING)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/**
 * Finds a heading in a code fence whose number fits between those of the milestones around the fence. Two fences that
 * were both left open read as one closed fence, and a milestone missing from the sequence is the only sign of it.
 */
function findMissingMilestone(
  blocks: readonly IBlock[],
  body: readonly string[],
  start: number,
  lines: readonly string[],
): string | undefined {
  const numbersIn = (some: readonly IBlock[]): number[] =>
    some.flatMap((block) => (block.kind === 'heading' ? (milestoneNumberOf(body[block.start]) ?? []) : []));
  const previous = numbersIn(blocks.filter((block) => block.start < start)).at(-1) ?? 0;
  const next = numbersIn(blocks.filter((block) => block.start > start))[0] ?? Number.POSITIVE_INFINITY;
  return lines.find((line): boolean => {
    const number = milestoneNumberOf(line);
    return number !== undefined && previous < number && number < next;
  });
}

/**
 * Reports each code fence, comment or the like that swallows a milestone because it was not closed. Such a block runs to
 * the end of the file, or takes a later block's mark for its own. One that is closed may well hold an example.
 */
export function checkUnclosed(blocks: readonly IBlock[], body: readonly string[], report: IReport): void {
  const enclosed = blocks.flatMap(({ kind, start, end }) => {
    const lines = body.slice(start, end);
    const enclosure = kind === 'other' ? enclosureOf(lines) : undefined;
    return enclosure ? { ...enclosure, start, lines } : [];
  });
  const last = enclosed.at(-1);
  for (const { name, opener, isClosed, start, lines } of enclosed) {
    const hidden = lines.findIndex((line) => MILESTONE_HEADING.test(line));
    if (hidden === -1) continue;
    const tookAnotherMark =
      lines.slice(hidden).some((line) => opener.test(line)) || (last?.name === name && !last.isClosed);
    const describe = (heading: string | undefined): string =>
      `This ${name} is not closed, so it hides "${heading?.trim().slice(0, 80)}". Close it, and every later one.`;
    if (!isClosed || tookAnotherMark) {
      report(start, describe(lines[hidden]));
    } else if (name === 'code fence' && !MARKDOWN_FENCE.test(lines[0] ?? '')) {
      const missing = findMissingMilestone(blocks, body, start, lines);
      if (missing)
        report(start, `${describe(missing)} If that heading is only an example, label the fence "markdown".`);
    }
  }
}
