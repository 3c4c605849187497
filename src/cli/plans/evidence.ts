import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { PLAN_LIMITS } from '../../contracts/limits.ts';
import { type ICheckoutClaim, type IPlanCheck, isEvidencePath } from '../../contracts/plans/values.ts';
import { askGit } from '../../platform/git.ts';
import { lastOfText } from '../../platform/text.ts';
import { printNote } from '../output.ts';
import { plain } from '../terminal/plain.ts';

const KEPT_OUTPUT_CHARACTERS = 8000;

export interface IFailedCheck {
  command: string;
  /** Or the signal that ended it. */
  exitCode: number | string;
  /** The end of what it printed. */
  output: string;
}

/** Runs the operator's commands, and stops at the first that fails. Their output goes to standard error. */
export async function runChecks(commands: readonly string[], cwd: string): Promise<IPlanCheck[] | IFailedCheck> {
  const passed: IPlanCheck[] = [];
  for (const command of commands) {
    printNote(`Checking: ${command}`);
    const child = spawn('/bin/sh', ['-c', command], { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
    const hash = createHash('sha256');
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string): void => {
        hash.update(text);
        output = lastOfText(output + text, KEPT_OUTPUT_CHARACTERS);
        process.stderr.write(plain(text));
      });
    }
    const [exitCode, signal] = await once(child, 'close');
    if (exitCode !== 0) return { command, exitCode: exitCode ?? signal, output };
    passed.push({
      command,
      exitCode,
      reference: `Run at ${new Date().toISOString()}. Its output has the SHA-256 ${hash.digest('hex')}`,
    });
  }
  return passed;
}

/** The files that differ from the last commit. Outside Git, none is claimed. */
export async function claimCheckout(directory: string): Promise<ICheckoutClaim> {
  const list = async (...args: string[]): Promise<string[]> =>
    (await askGit(directory, args, process.env))?.split('\0') ?? [];
  const lists = await Promise.all([
    list('ls-files', '-z', '--modified', '--others', '--exclude-standard'),
    list('diff', '-z', '--cached', '--name-only', '--no-renames', '--relative'),
  ]);
  const isFile = (path: string): boolean => !lstatSync(join(directory, path), { throwIfNoEntry: false })?.isDirectory();
  const changed = [...new Set(lists.flat())].filter((path) => isEvidencePath(path) && isFile(path));
  const paths = changed.slice(0, PLAN_LIMITS.checkoutPaths);
  const claimReference = `${paths.length} of the ${changed.length} files that Git shows as uncommitted`;
  return { repository: directory, directory, claimReference, paths };
}
