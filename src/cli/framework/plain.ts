import { spelledOut } from '../../shared/base/revealed.ts';

/** Control characters other than tab and line feed, bidirectional overrides, and invisible Unicode tag characters. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;

/**
 * Makes text safe for a terminal, by writing each unsafe character as an escape such as `\u001b`. For text that a
 * person is to approve, use `revealed`, which also exposes invisible characters.
 */
export function plain(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, spelledOut);
}

/** Like `plain`, but collapses white space and cuts the text to `width` characters. */
export function oneLine(text: string, width: number): string {
  const characters = [
    ...plain(text.slice(0, width * 4))
      .replace(/\s+/g, ' ')
      .trim(),
  ];
  return characters.length > width ? `${characters.slice(0, width - 1).join('')}…` : characters.join('');
}
