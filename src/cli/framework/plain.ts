import { spelledOut } from '../../shared/base/revealed.ts';

/** Control characters other than tab and line feed, the marks that reorder text, and the tags that spell unseen words. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;

/** Text that cannot drive a terminal. What could is spelled out. What is to be approved needs `revealed`. */
export function plain(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, spelledOut);
}

/** `plain`, on one line of at most `width` characters. */
export function oneLine(text: string, width: number): string {
  const characters = [
    ...plain(text.slice(0, width * 4))
      .replace(/\s+/g, ' ')
      .trim(),
  ];
  return characters.length > width ? `${characters.slice(0, width - 1).join('')}…` : characters.join('');
}
