import type { IQuestion } from '../../controller/contracts/threads/approvals.ts';

/**
 * Parses what a person typed in answer to a question. A number picks that option, and commas separate choices where
 * several are allowed.
 */
export function readAnswer({ options, allowsMultiple }: IQuestion, typed: string): string[] {
  const isLabel = (text: string): boolean =>
    options.some(({ label }) => label.toLowerCase() === text.trim().toLowerCase());
  const parts = allowsMultiple && !isLabel(typed) ? typed.split(',') : [typed];
  return parts
    .map((part) => part.trim())
    .filter((part) => part !== '')
    .map((part) => (isLabel(part) || !/^\d+$/.test(part) ? part : (options[Number(part) - 1]?.label ?? part)));
}
