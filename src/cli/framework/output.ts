import { isatty } from 'node:tty';
import { ignore } from '../../shared/base/async.ts';
import type { IErrorBody } from '../../shared/base/errors.ts';
import { printableJson } from '../../shared/base/text.ts';
import { systemCode } from '../../shared/node/files.ts';
import type { Invocation } from './command.ts';
import { plain } from './plain.ts';
import { lastRecorded, UNCERTAIN_STATUS } from './sent.ts';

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
    // The command's own status is set later, and must not hide this.
    process.once('exit', (): void => {
      process.exitCode ||= id ? UNCERTAIN_STATUS : 1;
    });
  }
  onReaderGone();
});

/** For a command that prints without end: called when its output is closed, as `| head` does. */
export function whenReaderGone(listener: () => void): void {
  onReaderGone = listener;
}

export function printText(text: string): undefined {
  process.stdout.write(text);
}

export function printJson(value: unknown): void {
  printText(`${printableJson(value)}\n`);
}

export function wantsJson(invocation: Invocation): boolean {
  return invocation.has('json') || !isatty(1);
}

/** One line of JSON or, on a terminal, what `describe` says. Without that, the result is laid out by its shape. */
export async function printResult(
  invocation: Invocation,
  kind: string,
  result: unknown,
  describe?: () => string,
): Promise<undefined> {
  if (wantsJson(invocation)) printJson({ schemaVersion: 1, kind, result });
  else printText(`${describe ? plain(describe()) : (await import('../terminal/layout.ts')).layOut(kind, result)}\n`);
}

/** Progress and advice, for a person. */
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

export async function printStream(
  events: AsyncIterable<unknown>,
  print: (event: never) => void = printJson,
): Promise<undefined> {
  const iterator = events[Symbol.asyncIterator]();
  whenReaderGone(() => void iterator.return?.());
  for (let next = await iterator.next(); !next.done; next = await iterator.next()) {
    print(next.value as never);
    // Waiting here passes a slow reader's pace on to the controller, which bounds what is kept for it.
    if (process.stdout.writableNeedDrain) await new Promise((resolve) => process.stdout.write('', resolve));
  }
}
