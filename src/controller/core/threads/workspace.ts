import { stat } from 'node:fs/promises';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import { isInsideAny, realPathOf } from '../../../shared/node/files.ts';

/**
 * Resolves every link in a path and checks that it is inside the roots. The path need not exist, so that a refusal
 * reveals nothing about what lies outside.
 */
export async function resolveInside(allowedRoots: readonly string[], path: string, subject: string): Promise<string> {
  const real = await realPathOf(path);
  if (isInsideAny(allowedRoots, real)) return real;
  const message = `The ${subject} resolves outside the allowed roots (${allowedRoots.join(', ')}). Start a controller with --workspace-root for it.`;
  throw new HqError('JG_AGENT_HQ_ACCESS_DENIED', message);
}

/** Gives the canonical path of a directory inside an allowed root. */
export async function authorizeWorkspace(allowedRoots: readonly string[], path: string): Promise<string> {
  const [real, stats] = await Promise.all([
    resolveInside(allowedRoots, path, `workspace ${path}`),
    stat(path).catch(() => null),
  ]);
  if (!stats?.isDirectory())
    throw invalidRequest(`The workspace ${path} ${stats ? 'is not a directory' : 'does not exist'}.`);
  return real;
}
