import { realpath, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { HqError, invalidRequest } from '../contracts/errors.ts';
import { isInside } from '../platform/files.ts';

async function nearestRealPath(path: string): Promise<string> {
  return realpath(path).catch(() => nearestRealPath(dirname(path)));
}

/**
 * Resolves every link in a workspace's path, and requires a directory inside an allowed root. The roots come first,
 * so that the answer says nothing about what exists outside them.
 */
export async function authorizeWorkspace(allowedRoots: readonly string[], path: string): Promise<string> {
  const real = await nearestRealPath(path);
  if (!allowedRoots.some((root) => isInside(root, real))) {
    const message = `The workspace ${path} resolves outside the allowed roots (${allowedRoots.join(', ')}). Start a controller with --workspace-root for it.`;
    throw new HqError('JG_AGENT_HQ_ACCESS_DENIED', message);
  }
  const stats = await stat(path).catch(() => null);
  if (!stats?.isDirectory())
    throw invalidRequest(`The workspace ${path} ${stats ? 'is not a directory' : 'does not exist'}.`);
  return real;
}
