import { spawn } from 'node:child_process';
import { openSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { ignore, onAbort } from '../../shared/base/async.ts';

// A shell does the reading because its read can be given up. Bun's own read of /dev/tty cannot: it would swallow the
// next line that is typed, and keep the process from exiting. Ctrl-C is left to the parent.
const READ_LINE = `IFS= read -r line && printf '%s\\n' "$line"`;
// What was typed before the question was shown is no answer to it.
const DROP_TYPEAHEAD = `modes=$(stty -g); stty -icanon min 0 time 0; cat >/dev/null; stty "$modes";`;
const HIDE_TYPING = `trap 'stty echo' EXIT; trap exit TERM; stty -echo;`;

/** The descriptor to read a person's answers from, or null when nobody is there. Piped input leaves /dev/tty. */
export function openKeyboard(): number | null {
  if (!isatty(2)) return null;
  try {
    return isatty(0) ? 0 : openSync('/dev/tty', 'r');
  } catch {
    return null;
  }
}

/** Gives undefined at the end of input, or when the signal aborts. */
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
