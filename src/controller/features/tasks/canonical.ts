import { join, relative } from 'node:path';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { printedBytes } from '../../../shared/base/text.ts';
import { isInside, realPathOf } from '../../../shared/node/files.ts';
import { COLLABORATION_LIMITS as LIMITS } from '../../contracts/limits.ts';
import type { IChangeKind, ICollaborationCommand } from '../../contracts/tasks/commands.ts';
import type { IScope } from '../../contracts/tasks/values.ts';
import { authorizeWorkspace, resolveInside } from '../../core/index.ts';
import { forbidden } from './store/refusals.ts';

type IChange = ICollaborationCommand<IChangeKind>;

/** Resolves the links in a scope's path, so that a link under an allowed prefix is no way out of it. */
async function canonicalScope(allowedRoots: readonly string[], scope: IScope): Promise<IScope> {
  const workspaceRoot = await authorizeWorkspace(allowedRoots, scope.workspaceRoot);
  const path = await realPathOf(join(workspaceRoot, scope.pathPrefix));
  if (!isInside(workspaceRoot, path)) throw forbidden(`The scope ${scope.pathPrefix} leads out of its workspace.`);
  return { workspaceRoot, pathPrefix: relative(workspaceRoot, path) };
}

/**
 * Resolves the paths in a command, found by their field names. That is safe because commands are strict and shallow,
 * and each name means the same in all of them.
 */
async function canonicalValue(allowedRoots: readonly string[], value: unknown, field: string): Promise<unknown> {
  if (Array.isArray(value)) return Promise.all(value.map((each) => canonicalValue(allowedRoots, each, field)));
  if (field === 'scopes' && value) return canonicalScope(allowedRoots, value as IScope);
  if (typeof value === 'string' && field.startsWith('workspaceRoot')) return authorizeWorkspace(allowedRoots, value);
  if (typeof value === 'string' && field === 'directory') return resolveInside(allowedRoots, value, `plan ${value}`);
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).map(async ([key, each]) => [
    key,
    await canonicalValue(allowedRoots, each, key),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

/**
 * Refuses a change that is too large. Whatever is stored must fit into a response again, beside the records that a read
 * joins it with.
 */
function checkSizes(command: IChange): void {
  const parts: [subject: string, value: unknown, limit: number][] = [
    ['The command', command, LIMITS.commandBytes],
    ['The policy', 'policy' in command && [command.policy, 'plan' in command && command.plan], LIMITS.termsBytes],
    ['The permissions', 'permissions' in command && command.permissions, LIMITS.termsBytes],
    ['The grant', 'scopes' in command && command, LIMITS.termsBytes],
    ['The request', 'request' in command && command.request, LIMITS.requestBytes],
  ];
  for (const [subject, value, limit] of parts) {
    const bytes = printedBytes(value ?? null);
    if (bytes > limit) throw invalidRequest(`${subject} takes ${bytes} bytes as JSON, and the limit is ${limit}.`);
  }
}

/** The change with every path resolved inside the allowed roots. Throws if one is outside, or the change too large. */
export async function canonicalChange(allowedRoots: readonly string[], command: IChange): Promise<IChange> {
  const canonical = (await canonicalValue(allowedRoots, command, '')) as IChange;
  checkSizes(canonical);
  return canonical;
}
