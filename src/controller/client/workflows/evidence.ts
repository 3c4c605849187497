// Lists the uncommitted files that a milestone's evidence covers.

import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { isEvidencePath } from '../../contracts/plans/evidence-paths.ts';
import type { ICheckoutClaim } from '../../contracts/plans/values.ts';
import { isInRepository, readFromGit } from '../../system/read-from-git.ts';
import type { IWorkflowOptions } from './options.ts';

/**
 * The most paths to list as a milestone's evidence. It is below what the controller accepts, so that the record of a
 * long plan stays within its size limit.
 */
const CLAIMED_PATHS = 128;

/**
 * Lists the files that differ from the last commit. Outside a Git repository the list is empty. It throws if Git fails.
 */
export async function claimCheckout(
  directory: string,
  { env = process.env, onEvent }: IWorkflowOptions = {},
): Promise<ICheckoutClaim> {
  if (!isInRepository(directory))
    return { repository: directory, directory, claimReference: 'No files, since this is no Git repository', paths: [] };
  const list = async (...args: string[]): Promise<string[]> =>
    (await readFromGit(directory, args, env))?.split('\0') ?? [];
  const [modified, staged, untracked] = await Promise.all([
    list('ls-files', '-z', '--modified'),
    list('diff', '-z', '--cached', '--name-only', '--no-renames', '--relative'),
    list('ls-files', '-z', '--others', '--exclude-standard'),
  ]);
  // Untracked files of small folders come first, so that a large folder that should be ignored cannot crowd out the
  // work.
  const folderOf = (path: string): string => path.split('/', 1)[0] ?? '';
  const sizes = new Map<string, number>();
  for (const path of untracked) sizes.set(folderOf(path), (sizes.get(folderOf(path)) ?? 0) + 1);
  const sparsestFirst = untracked.toSorted((a, b) => (sizes.get(folderOf(a)) ?? 0) - (sizes.get(folderOf(b)) ?? 0));
  const changed = [...new Set([...modified, ...staged, ...sparsestFirst])].filter(isEvidencePath);
  const first = changed.slice(0, CLAIMED_PATHS);
  const stats = await Promise.all(first.map((path) => lstat(join(directory, path)).catch(() => null)));
  const paths = first.filter((_path, index) => !stats[index]?.isDirectory());
  if (changed.length > CLAIMED_PATHS)
    onEvent?.({
      type: 'warning',
      message: `Git shows ${changed.length} uncommitted files. The evidence covers ${CLAIMED_PATHS}, tracked ones first.`,
    });
  const claimReference = `${paths.length} of the ${changed.length} files that Git shows as uncommitted`;
  return { repository: directory, directory, claimReference, paths };
}
