/** Control characters other than tab and line feed, and the marks that reorder text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text that cannot drive a terminal. What could is spelled out, so that a command to approve hides nothing. */
export function plain(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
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
