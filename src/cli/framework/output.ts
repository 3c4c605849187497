// Writes results to standard output, and notes and errors to standard error.

import { isatty } from 'node:tty';
import { ignore } from '../../shared/base/async.ts';
import type { IErrorBody } from '../../shared/base/errors.ts';
import { printableJson } from '../../shared/base/text.ts';
import { systemCode } from '../../shared/node/files.ts';
import type { IInvocation } from './command.ts';
import { EXIT } from './exit-status.ts';
import { plain } from './plain.ts';
import { lastRecorded } from './sent.ts';

let hasLostOutput = false;
let onReaderGone: () => void = ignore;

process.stderr.on('error', ignore);
process.stdout.on('error', (error: Error): void => {
  if (systemCode(error) !== 'EPIPE' && !hasLostOutput) {
    hasLostOutput = true;
    const id = lastRecorded();
    printNote(
      `The output could not be written (${systemCode(error)}).${id ? ` Action ${id} was recorded all the same.` : ''}`,
    );
    // Set the status at exit, since the command may yet finish with status 0, which would hide that its output was
    // lost.
    process.once('exit', (): void => {
      process.exitCode ||= id ? EXIT.uncertain : EXIT.failed;
    });
  }
  onReaderGone();
});

/** Sets what is called when standard output is closed, as `| head` does. It is for commands that print without end. */
export function whenReaderGone(listener: () => void): void {
  onReaderGone = listener;
}

/** Writes text exactly as it is. Text from a person or an agent must go through `plain` first. */
export function printText(text: string): undefined {
  process.stdout.write(text);
}

export function printJson(value: unknown): void {
  printText(`${printableJson(value)}\n`);
}

/** Whether the result is to be JSON: with `--json`, or when standard output is not a terminal. */
export function wantsJson({ isJson }: IInvocation): boolean {
  return isJson || !isatty(1);
}

/** Prints a result as the one line of JSON that programs read. */
export function printEnvelope(kind: string, result: unknown): undefined {
  printJson({ schemaVersion: 1, kind, result });
}

/** Prints a result as JSON or, on a terminal, as the sentences that `describe` gives. */
export function printResult(invocation: IInvocation, kind: string, result: unknown, describe: () => string): undefined {
  return wantsJson(invocation) ? printEnvelope(kind, result) : printText(`${plain(describe())}\n`);
}

/** Writes a line of progress or advice to standard error. */
export function printNote(text: string): void {
  process.stderr.write(`${plain(text)}\n`);
}

export function printWarning(message: string): void {
  printNote(`Warning: ${message}`);
}

export function printError(error: IErrorBody, isJson: boolean): void {
  if (isJson || !isatty(2)) process.stderr.write(`${printableJson({ schemaVersion: 1, error })}\n`);
  else printNote(`Error: ${error.message} (${error.code})`);
}

/** Prints each item as it arrives, until the stream ends or the reader closes standard output. */
export async function printStream<Item>(
  events: AsyncIterable<Item>,
  print: (event: Item) => void = printJson,
): Promise<undefined> {
  const iterator = events[Symbol.asyncIterator]();
  whenReaderGone(() => void iterator.return?.());
  for (let next = await iterator.next(); !next.done; next = await iterator.next()) {
    print(next.value);
    // Waiting for the pipe to drain applies back-pressure to the controller, which limits what it buffers.
    if (process.stdout.writableNeedDrain) await new Promise((resolve) => process.stdout.write('', resolve));
  }
}
