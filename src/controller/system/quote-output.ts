import { stripVTControlCharacters } from 'node:util';
import { cutText, lastOfText } from '../../shared/base/text.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { Redactor } from '../../shared/node/redact.ts';

const QUOTE_CHARACTERS = 700;
const STACK_FRAME = /^[ \t]+at .*$/gm;
/** White space, control characters, and the marks that reorder text. */
const NOT_TEXT = /[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu;

/**
 * What a program said, made fit for an error message: one bounded line of plain text, without what looks like a
 * credential or is a secret of `env`. A long text keeps both ends, since programs put the cause first or last.
 */
export function quoteOutput(text: string, env: IEnvironment): string {
  const redacted = new Redactor(env).whole(stripVTControlCharacters(text));
  const line = redacted.replace(STACK_FRAME, '').replace(NOT_TEXT, ' ').trim();
  if (line.length <= QUOTE_CHARACTERS) return line;
  return `${cutText(line, QUOTE_CHARACTERS / 2)}…${lastOfText(line, QUOTE_CHARACTERS / 2 - 1)}`;
}
