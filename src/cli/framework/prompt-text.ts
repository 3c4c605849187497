// Reads a command's prompt from its arguments and standard input.
//
// A shell's pipe is read to its end, however slow. A socket is what Node and Bun give a child by default, and nothing
// tells one that will never be written to from one whose writer is slow. So a command that has a prompt already goes
// ahead when its socket stays silent, keeps listening, and exits as uncertain if input comes after the prompt was sent.

import { fstatSync } from 'node:fs';
import { isatty } from 'node:tty';
import { inDoubt } from '../../controller/contracts/doubt.ts';
import { LIMITS } from '../../controller/contracts/limits.ts';
import { deferred, ignore, settlesWithin } from '../../shared/base/async.ts';
import { invalidRequest } from '../../shared/base/errors.ts';
import { printNote } from './output.ts';
import { lastRecorded } from './sent.ts';
import { readStdin } from './stdin.ts';
import { TimeUp, timeLeftMs } from './time-limit.ts';

const SILENT_INPUT_MS = 2000;
/** The least time for which a command that went ahead without its input keeps listening for it. */
const LATE_INPUT_MS = 4000;
/** The least time that input gets to arrive, however short `--timeout` is. */
const MIN_INPUT_MS = 1000;

class PipedInput {
  /** Whether the command has gone ahead without the input. */
  isSkipped = false;
  hasText = false;
  readonly #text: Promise<string>;
  readonly #firstText = deferred();
  readonly #firstBytes = deferred();
  #listening: Promise<unknown> | undefined;

  constructor() {
    this.#text = readStdin((chunk: Buffer): void => {
      this.#firstBytes.resolve();
      if (this.hasText || chunk.toString().trim() === '') return;
      this.hasText = true;
      this.#firstText.resolve();
    });
    for (const arrival of [this.#firstBytes, this.#firstText]) this.#text.catch(ignore).then(() => arrival.resolve());
  }

  async read(hasPrompt: boolean): Promise<string> {
    if (this.isSkipped && !this.hasText) return '';
    if (this.isSkipped) printNote('Input has come in time after all, and is sent with the prompt.');
    this.isSkipped = false;
    if (!(await settlesWithin(this.#firstBytes.promise, Math.min(SILENT_INPUT_MS, timeLeftMs(MIN_INPUT_MS))))) {
      if (hasPrompt && fstatSync(0).isSocket()) return this.#skip();
      printNote('Waiting for piped input.');
    }
    if (await settlesWithin(this.#text, timeLeftMs(MIN_INPUT_MS))) return this.#text;
    throw new TimeUp(
      'The time ran out while standard input was still open. Nothing was sent. Close it once it is written.',
    );
  }

  /** Resolves once text has arrived, the input has ended, or `LATE_INPUT_MS` has passed. */
  async listened(): Promise<void> {
    await this.#listening;
  }

  close(): void {
    process.stdin.destroy();
    this.#firstText.resolve();
  }

  #skip(): string {
    printNote('Standard input is open but silent, so the prompt goes without it. Close it to save this wait.');
    this.isSkipped = true;
    this.#listening = settlesWithin(this.#firstText.promise, Math.min(LATE_INPUT_MS, timeLeftMs()));
    return '';
  }
}

let input: PipedInput | undefined;

/**
 * Joins the words of the command line, a blank line and any piped input. Call it again just before sending, to include
 * input that has arrived since.
 */
export async function readPrompt(words: string[]): Promise<string> {
  const prompt = words.join(' ');
  if (!isatty(0)) input ??= new PipedInput();
  const text = [prompt, (await input?.read(prompt !== '')) ?? ''].filter((part) => part.trim() !== '').join('\n\n');
  if (text === '') throw invalidRequest('There is nothing to send. Give a prompt, or pipe text in.');
  if (text.length > LIMITS.textCharacters) {
    throw invalidRequest(
      `The prompt has ${text.length} characters, and the limit is ${LIMITS.textCharacters}. Send less text.`,
    );
  }
  return text;
}

/** Runs a command, and turns its success into an uncertain exit if input arrived after its prompt was sent. */
export async function refusingLateInput(run: () => Promise<number | undefined>): Promise<number | undefined> {
  try {
    const status = await run();
    if (!status && input?.isSkipped) await input.listened();
    if (!input?.isSkipped || !input.hasText) return status;
    const problem =
      'Text came on standard input too late, so the agent was not given it. Write to it within two seconds, or put the whole prompt there.';
    if (!status) throw inDoubt(invalidRequest(problem), lastRecorded());
    printNote(problem);
    return status;
  } finally {
    input?.close();
  }
}
