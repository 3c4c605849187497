import { spawn } from 'node:child_process';
import { openSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { ignore, onAbort } from '../../shared/base/async.ts';

// A child shell reads the line, because it can be killed. Bun cannot cancel its own read of /dev/tty, which would
// swallow the next line and keep the process from exiting. The child ignores Ctrl-C, and leaves it to this process.
const READ_LINE = `IFS= read -r line && printf '%s\\n' "$line"`;
// Discards whatever was typed before the question appeared, so that it is not taken for the answer.
const DROP_TYPEAHEAD = `modes=$(stty -g); stty -icanon min 0 time 0; cat >/dev/null; stty "$modes";`;
const HIDE_TYPING = `trap 'stty echo' EXIT; trap exit TERM; stty -echo;`;

/**
 * The file descriptor from which to read a person's answers, or null without a terminal. If standard input is a pipe,
 * it opens /dev/tty.
 */
export function openKeyboard(): number | null {
  if (!isatty(2)) return null;
  try {
    return isatty(0) ? 0 : openSync('/dev/tty', 'r');
  } catch {
    return null;
  }
}

/** Shows a prompt and reads one line. It gives undefined at the end of input, or when the signal aborts. */
export async function readLine(
  keyboard: number,
  prompt: string,
  signal: AbortSignal,
  isSecret: boolean = false,
): Promise<string | undefined> {
  const script = `trap '' INT; ${DROP_TYPEAHEAD} ${isSecret ? HIDE_TYPING : ''} printf %s "$1" >&2; ${READ_LINE}`;
  const reader = spawn('/bin/sh', ['-c', script, 'sh', prompt], { stdio: [keyboard, 'pipe', 'inherit'] }).on(
    'error',
    ignore,
  );
  const stopWatching = onAbort(signal, (): void => {
    reader.kill();
    process.stderr.write('\n');
  });
  const line = reader.stdout ? await text(reader.stdout) : '';
  stopWatching();
  if ((line === '' || isSecret) && !signal.aborted) process.stderr.write('\n');
  return line === '' ? undefined : line.slice(0, -1);
}

/** Asks a question whose default answer is no. The end of input is also a no. */
export async function askYesOrNo(keyboard: number, question: string): Promise<boolean> {
  const typed = await readLine(keyboard, `${question} [y/N] `, new AbortController().signal);
  return /^\s*y(es)?\s*$/i.test(typed ?? '');
}
