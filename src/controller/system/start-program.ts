import { existsSync, realpathSync } from 'node:fs';
import { printableJson } from '../../shared/base/text.ts';
import { systemCode } from '../../shared/node/files.ts';
import { openFile, readBytes } from '../../shared/node/regular-file.ts';

const FIRST_LINE_BYTES = 256;

/**
 * Starts a program and, if it is a script with no #! line, runs it with /bin/sh. A shell does that, and so does Node on
 * Linux, but Bun throws.
 */
export function startAsShellWould<Child>(
  command: string,
  args: string[],
  start: (command: string, args: string[]) => Child,
): Child {
  try {
    return start(command, args);
  } catch (error) {
    if (systemCode(error) !== 'ENOEXEC') throw error;
    return start('/bin/sh', [command, ...args]);
  }
}

function interpreterOf(path: string): string | undefined {
  try {
    using file = openFile(realpathSync(path));
    // A carriage return is kept, since the kernel takes it as part of the interpreter's name.
    return readBytes(file, { start: 0, length: FIRST_LINE_BYTES })
      .toString()
      .match(/^#![ \t]*([^ \t\n]+)/)?.[1];
  } catch {
    return undefined;
  }
}

/**
 * Says why a program could not be started, to complete a sentence that begins with its name.
 * The system gives the same code, ENOENT, for a missing program, working directory, interpreter and loader.
 */
export function describeSpawnFailure(error: unknown, command: string, cwd: string): string {
  const code = systemCode(error);
  const failure = `could not be started (${code})`;
  if (code !== 'ENOENT') return failure;
  if (!existsSync(cwd)) return `${failure}: the folder ${cwd} does not exist`;
  if (!existsSync(command)) return `${failure}: ${command} does not exist`;
  const interpreter = interpreterOf(command);
  if (!interpreter) return `${failure}: ${command} needs a loader that this system lacks, such as another C library's`;
  const advice = interpreter.endsWith('\r') ? 'Save it with LF line ends' : 'Install that, or correct the line';
  return `${failure}: the #! line of ${command} names the interpreter ${printableJson(interpreter)}, which is missing or cannot run. ${advice}`;
}
