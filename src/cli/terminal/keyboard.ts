import { spawn } from 'node:child_process';
import { openSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { ignore, onAbort } from '../../platform/async.ts';

// A shell does the reading because its read can be given up. Bun's own read of /dev/tty cannot: it would swallow the
// next line that is typed, and keep the process from exiting. Ctrl-C is left to the parent.
const READ_LINE = `trap '' INT; IFS= read -r line && printf '%s\\n' "$line"`;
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
  const script = `${isSecret ? HIDE_TYPING : ''} printf %s "$1" >&2; ${READ_LINE}`;
  const reader = spawn('/bin/sh', ['-c', script, 'sh', prompt], { stdio: [keyboard, 'pipe', 'inherit'] }).on(
    'error',
    ignore,
  );
  const stopWatching = onAbort(signal, () => reader.kill());
  const line = reader.stdout ? await text(reader.stdout) : '';
  stopWatching();
  if (line === '' || isSecret) process.stderr.write('\n');
  return line === '' ? undefined : line.slice(0, -1);
}
