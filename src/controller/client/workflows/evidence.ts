import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { printNote, printWarning } from '../../../cli/framework/output.ts';
import { plain } from '../../../cli/framework/plain.ts';
import { ignore, settlesWithin } from '../../../shared/base/async.ts';
import { lastOfText } from '../../../shared/base/text.ts';
import type { IMilestone } from '../../contracts/plans/records.ts';
import { type ICheckoutClaim, type IPlanCheck, isEvidencePath } from '../../contracts/plans/values.ts';
import { prepareAgentMark, startAsAgent } from '../../system/agent-mark.ts';
import { isInRepository, readFromGit } from '../../system/read-from-git.ts';

const KEPT_OUTPUT_CHARACTERS = 8000;
/** What a check leaves running in the background may hold its output open for ever. */
const OUTPUT_GRACE_MS = 500;
/** Fewer than a claim may have, so that a long plan's record stays within its limit. */
const CLAIMED_PATHS = 128;

export interface IFailedCheck {
  command: string;
  /** Or the signal that ended it. */
  exitCode: number | string;
  /** The end of what it printed. */
  output: string;
}

/** Runs the operator's commands, and stops at the first that fails. Their output goes to standard error. */
export async function runChecks(
  commands: readonly string[],
  cwd: string,
  milestone: IMilestone | undefined,
): Promise<IPlanCheck[] | IFailedCheck> {
  const env = { ...process.env, JG_AGENT_HQ_MILESTONE: String(milestone?.ordinal ?? '') };
  const passed: IPlanCheck[] = [];
  await prepareAgentMark();
  for (const command of commands) {
    printNote(`Checking: ${command}`);
    const child = startAsAgent(env, (marked) =>
      spawn('/bin/sh', ['-c', command], { cwd, env: marked, stdio: ['ignore', 'pipe', 'pipe'] }),
    );
    const hash = createHash('sha256');
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string): void => {
        hash.update(text);
        output = lastOfText(output + text, KEPT_OUTPUT_CHARACTERS);
        process.stderr.write(plain(text));
      });
    }
    const closed = once(child, 'close').catch(ignore);
    const [exitCode, signal] = await once(child, 'exit');
    await settlesWithin(closed, OUTPUT_GRACE_MS);
    for (const stream of [child.stdout, child.stderr]) stream.destroy();
    if (exitCode !== 0) return { command, exitCode: exitCode ?? signal, output };
    passed.push({
      command,
      exitCode,
      reference: `Run at ${new Date().toISOString()}. Its output has the SHA-256 ${hash.digest('hex')}`,
    });
  }
  return passed;
}

/** The files that differ from the last commit. Outside Git, none is claimed. A failure of Git throws. */
export async function claimCheckout(directory: string): Promise<ICheckoutClaim> {
  if (!isInRepository(directory))
    return { repository: directory, directory, claimReference: 'No files, since this is no Git repository', paths: [] };
  const list = async (...args: string[]): Promise<string[]> =>
    (await readFromGit(directory, args, process.env))?.split('\0') ?? [];
  const [modified, staged, untracked] = await Promise.all([
    list('ls-files', '-z', '--modified'),
    list('diff', '-z', '--cached', '--name-only', '--no-renames', '--relative'),
    list('ls-files', '-z', '--others', '--exclude-standard'),
  ]);
  // A crowded folder that should have been ignored must not push the work out.
  const folderOf = (path: string): string => path.split('/', 1)[0] ?? '';
  const sizes = new Map<string, number>();
  for (const path of untracked) sizes.set(folderOf(path), (sizes.get(folderOf(path)) ?? 0) + 1);
  const sparsestFirst = untracked.toSorted((a, b) => (sizes.get(folderOf(a)) ?? 0) - (sizes.get(folderOf(b)) ?? 0));
  const changed = [...new Set([...modified, ...staged, ...sparsestFirst])].filter(isEvidencePath);
  const first = changed.slice(0, CLAIMED_PATHS);
  const stats = await Promise.all(first.map((path) => lstat(join(directory, path)).catch(() => null)));
  const paths = first.filter((_path, index) => !stats[index]?.isDirectory());
  if (changed.length > CLAIMED_PATHS)
    printWarning(
      `Git shows ${changed.length} uncommitted files. The evidence covers ${CLAIMED_PATHS}, tracked ones first.`,
    );
  const claimReference = `${paths.length} of the ${changed.length} files that Git shows as uncommitted`;
  return { repository: directory, directory, claimReference, paths };
}
