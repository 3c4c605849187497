import { fstatSync } from 'node:fs';
import { isatty } from 'node:tty';
import { invalidRequest } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import { printNote } from './output.ts';
import { readStdin } from './stdin.ts';

const SILENT_INPUT_MS = 2000;

/**
 * A shell's pipe is read to its end, however slow. A socket is what Node and Bun give a child by default, often never
 * to be closed, so when there is a prompt already, one that stays silent is given up on.
 */
async function readPiped(hasPrompt: boolean): Promise<string> {
  if (isatty(0)) return '';
  let isGivenUp = false;
  const timer = setTimeout((): void => {
    isGivenUp = hasPrompt && fstatSync(0).isSocket();
    printNote(
      isGivenUp ? 'Standard input is open but silent, so only the prompt is sent.' : 'Waiting for piped input.',
    );
    if (isGivenUp) process.stdin.destroy();
  }, SILENT_INPUT_MS);
  try {
    return await readStdin(() => clearTimeout(timer));
  } catch (error) {
    if (isGivenUp) return '';
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

/** The words of the command line, then a blank line, then whatever is piped in. */
export async function readPrompt(words: string[]): Promise<string> {
  const prompt = words.join(' ');
  const text = [prompt, await readPiped(prompt !== '')].filter((part) => part.trim() !== '').join('\n\n');
  if (text === '') throw invalidRequest('There is nothing to send. Give a prompt, or pipe text in.');
  if (text.length > LIMITS.textCharacters) {
    throw invalidRequest(
      `The prompt has ${text.length} characters, and the limit is ${LIMITS.textCharacters}. Send less text.`,
    );
  }
  return text;
}
