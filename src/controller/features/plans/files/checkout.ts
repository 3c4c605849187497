import { createHash } from 'node:crypto';
import { constants } from 'node:fs';
import { lstat, open, readlink } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { HqError, invalidRequest } from '../../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../../shared/node/environment.ts';
import { realPathOf, systemCode } from '../../../../shared/node/files.ts';
import { isEvidencePath } from '../../../contracts/plans/evidence-paths.ts';
import type { ICheckoutClaim, ICheckoutEvidence } from '../../../contracts/plans/values.ts';
import type { ICore } from '../../../core/index.ts';
import { authorizeWorkspace } from '../../../core/index.ts';
import { isInRepository, readFromGit } from '../../../system/read-from-git.ts';

type IFingerprint = ICheckoutEvidence['files'][number];

async function fingerprint(directory: string, path: string): Promise<IFingerprint> {
  const whole = join(directory, path);
  const parent = relative(directory, await realPathOf(dirname(whole)));
  if (parent !== '' && !isEvidencePath(parent))
    throw invalidRequest(`The path ${path} leads through a link to a place outside its checkout's files.`);
  try {
    const stats = await lstat(whole);
    if (stats.isSymbolicLink()) return { kind: 'link', path, target: await readlink(whole) };
    if (!stats.isFile()) throw invalidRequest(`The path ${path} is not a file. Name each file.`);
    const file = await open(whole, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const hash = createHash('sha256');
    let byteCount = 0;
    for await (const chunk of file.createReadStream()) {
      hash.update(chunk);
      byteCount += chunk.length;
    }
    return { kind: 'file', path, sha256: hash.digest('hex'), byteCount };
  } catch (error) {
    const code = systemCode(error);
    if (code === 'ENOENT' || code === 'ENOTDIR') return { kind: 'deleted', path };
    throw error instanceof HqError ? error : invalidRequest(`The path ${path} cannot be read (${code}).`);
  }
}

/** Captures the current content of the claimed files, without changing them or the repository. */
export async function captureCheckouts(
  { allowedRoots, folders, env }: Pick<ICore, 'allowedRoots' | 'folders'> & { env: IEnvironment },
  claims: readonly ICheckoutClaim[],
): Promise<ICheckoutEvidence[]> {
  const captured: ICheckoutEvidence[] = [];
  for (const { paths, ...claim } of claims) {
    const directory = await authorizeWorkspace(folders.expand(allowedRoots), claim.directory);
    const ask = async (...args: string[]): Promise<string | null> =>
      isInRepository(directory) ? ((await readFromGit(directory, args, env))?.trim() ?? null) : null;
    const [branch, head] = await Promise.all([
      ask('symbolic-ref', '-q', '--short', 'HEAD'),
      ask('rev-parse', '-q', '--verify', 'HEAD'),
    ]);
    const files: IFingerprint[] = [];
    for (const path of new Set(paths)) files.push(await fingerprint(directory, path));
    captured.push({ ...claim, directory, branch, head, files });
  }
  return captured;
}
