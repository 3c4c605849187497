import { parse as parseShell } from 'shell-quote';

const SYSTEM_SHELL = /^(\/usr|\/usr\/local|\/opt\/homebrew)?\/bin\/(ba|z|da)?sh$/;

/**
 * The script inside Codex's shell wrapper. The model can choose the shell, so only one of the system's own is
 * unwrapped.
 */
export function unwrapShell(command: string): string {
  const [shell, flag, script, ...rest] = wordsOf(command);
  const isWrapper =
    typeof shell === 'string' && SYSTEM_SHELL.test(shell) && (flag === '-c' || flag === '-lc') && rest.length === 0;
  return isWrapper && typeof script === 'string' ? script : command;
}

function wordsOf(command: string): unknown[] {
  try {
    return parseShell(command, (name: string) => `$${name}`);
  } catch {
    return [];
  }
}
